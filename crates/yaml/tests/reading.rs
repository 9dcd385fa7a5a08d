//! What the tree keeps, and how each preset types it.

use base::{Secrecy, Source};
use serde_json::{Value, json};
use yaml::parser::Problem;
use yaml::{Document, Preset, Style};

fn parse(text: &'static str) -> Result<Vec<Document>, yaml::parser::Error> {
    yaml::parse(&Source::new("f", text, Secrecy::Public))
}

fn read(text: &'static str, preset: &Preset) -> Value {
    parse(text)
        .unwrap()
        .iter()
        .map(|document| yaml::to_json(&document.root, preset).unwrap())
        .collect()
}

#[test]
fn nodes_keep_their_text_style_tag_and_position() {
    let documents = parse("é: !!str &n 0x10\nb:\n  - 'it''s'\n").unwrap();
    let (first, item) = (
        documents[0].root.get("é").unwrap(),
        &documents[0].root.get("b").unwrap().items().unwrap()[0],
    );
    assert_eq!(
        (first.text(), first.tag.as_deref(), first.anchor.as_deref()),
        (Some("0x10"), Some("!!str"), Some("n"))
    );
    assert_eq!(
        (item.text(), item.style, item.span.bytes()),
        (Some("it's"), Style::SingleQuoted, &b"'it''s'"[..])
    );
    assert_eq!(
        [first.span.to_string(), item.span.to_string()],
        ["f:1:13", "f:3:5"]
    );
}

#[test]
fn comments_belong_to_their_document() {
    let documents =
        parse("#@ above\n---\na: |  # beside\n  # text\n# last\n--- # second\nb: x#y\n").unwrap();
    let comments = |index: usize| {
        documents[index]
            .comments
            .iter()
            .map(|c| (c.span.line(), c.on_own_line))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (comments(0), comments(1)),
        (vec![(1, true), (3, false), (5, true)], vec![(6, false)])
    );
    assert_eq!(documents[0].marker.as_ref().unwrap().line(), 2);
}

#[test]
fn presets_disagree_only_on_the_old_booleans() {
    const TEXT: &str = "[yes, 'yes', true, 0644, 1_000, 1e3, 08, 2020-01-02, ~, !!binary aGk=]";
    let typed = |first: Value| {
        json!([[
            first,
            "yes",
            true,
            420,
            1000,
            1000,
            8,
            "2020-01-02",
            null,
            "hi"
        ]])
    };
    assert_eq!(read(TEXT, &Preset::KUBERNETES), typed(json!(true)));
    assert_eq!(read(TEXT, &Preset::GO_V3), typed(json!("yes")));
}

#[test]
fn a_merge_replaces_the_keys_before_it_and_not_those_after() {
    let merged = read(
        "- &a {x: a, z: a}\n- &b {x: b, w: b}\n- {w: own, <<: [*a, *b], z: own}",
        &Preset::KUBERNETES,
    );
    assert_eq!(merged[0][2], json!({"w": "b", "x": "a", "z": "own"}));
}

#[test]
fn folding_and_chomping() {
    let text = "a: >\n  one\n  two\n\n    kept\n  three\nb: |+\n  x\n\nc: plain\n  on\n\n  lines\nd: \"a \\\n  b\nunder-indented\"";
    let expected = json!([{"a": "one two\n\n  kept\nthree\n", "b": "x\n\n", "c": "plain on\nlines", "d": "a b under-indented"}]);
    assert_eq!(read(text, &Preset::KUBERNETES), expected);
}

#[test]
fn faults_are_found_at_their_line() {
    let cases = [
        ("a: 1\nb: c: d", Problem::MisplacedColon),
        ("a: 1\nb", Problem::ExpectedColon),
        ("a: 1\n- b", Problem::ExpectedKey),
        ("a: 1\nb: 'x\n\n", Problem::UnclosedQuote),
        ("a: &x [\n*x]", Problem::UnknownAnchor("x".into())),
        ("a: 1\nb: \x07", Problem::ControlCharacter),
        (" a: 1\nb: 2", Problem::TextAfterDocument),
    ];
    for (text, problem) in cases {
        let error = parse(text).unwrap_err();
        assert_eq!((error.problem, error.span.line()), (problem, 2), "{text}");
    }
}
