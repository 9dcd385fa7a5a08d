//! Runs the probes in `testdata/gotemplate/`, and checks that no template makes the engine panic.
//!
//! A probe is a line of template text. Under it stands `= ` and what Helm prints for it, with `⏎`
//! for a line feed; or, where Helm fails, `! ` and our message. A line that starts with `#` is a comment.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use base::{Budget, Result, Secrecy, Source};
use go::time::{Time, Zone};
use gotemplate::{Host, Library, Machine, Template, TemplateSet, Text};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const DOT: &str = r#"{"Values": {"n": 3, "big": 1000000, "s": "hello", "l": ["a", 1, null], "m": {"b": 1, "a": {"x": 2}}}}"#;

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut library = Library::standard();
    gotemplate::sprig::register(&mut library);
    library
});

struct FixedHost;

impl Host for FixedHost {
    fn now(&self) -> Time {
        Time::at(jiff::Timestamp::constant(1_700_000_000, 0), Zone::UTC)
    }

    fn seed_for(&self, _: &Text) -> [u8; 32] {
        [7; 32]
    }
}

fn run(text: &str, recording: bool) -> Result<String> {
    let (mut templates, budget, name) = (
        TemplateSet::default(),
        Budget::default(),
        Text::from("probe"),
    );
    templates.add(
        name.clone(),
        &Template::parse(
            &Source::new("probe", text.to_owned(), Secrecy::Public),
            &LIBRARY,
        )?,
    );
    let dot = gotemplate::json::decode(DOT.as_bytes())?;
    Machine::new(&templates, &FixedHost, &budget, recording)
        .run_file(&name, dot)
        .map(|text| text.to_string())
}

/// Each with its answer.
fn probes() -> Vec<(String, String)> {
    let files =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/gotemplate"))
            .unwrap();
    let all: String = files
        .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    let lines: Vec<_> = all
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();
    lines
        .chunks(2)
        .map(|pair| (pair[0].replace('⏎', "\n"), pair[1].to_owned()))
        .collect()
}

#[test]
fn every_probe_gives_its_answer_with_and_without_recording() {
    let probes = probes();
    assert!(!probes.is_empty());
    let mut failures = Vec::new();
    for ((text, expected), recording) in probes
        .iter()
        .flat_map(|probe| [(probe, false), (probe, true)])
    {
        let answer = run(text, recording).map_or_else(
            |error| format!("! {}", error.message),
            |out| format!("= {out}"),
        );
        if answer.replace('\n', "⏎") != *expected {
            failures.push(format!("{text}\n{expected}\n{answer}\n"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn one_seed_gives_one_certificate() {
    const TEXT: &str = r#"{{ (genCAWithKey "ca" 1 (genPrivateKey "ecdsa")).Cert }}"#;
    let first = run(TEXT, false).unwrap();
    assert!(first.starts_with("-----BEGIN CERTIFICATE-----\n"));
    assert_eq!(first, run(TEXT, false).unwrap());
}

#[test]
fn no_damaged_probe_makes_the_engine_panic() {
    std::thread::Builder::new()
        .stack_size(base::STACK_BYTES)
        .spawn(run_damaged_probes)
        .unwrap()
        .join()
        .unwrap();
}

fn run_damaged_probes() {
    let is_slow = |text: &String| {
        ["gen", "bcrypt", "htpasswd", "derive"]
            .iter()
            .any(|name| text.contains(name))
    };
    let texts: Vec<_> = probes()
        .into_iter()
        .map(|(text, _)| text)
        .filter(|text| !is_slow(text))
        .collect();
    let pieces = vec![
        "",
        "{{",
        "}}",
        " -",
        "(",
        ")",
        "|",
        "$",
        ".",
        "\"",
        "'",
        "\\",
        "%",
        "é",
        " nil ",
        " 0 ",
        "-9223372036854775808 ",
        " \"\" ",
    ];
    let config = ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(text in select(texts), place: prop::sample::Index, cut in 0..4usize, piece in select(pieces))| {
        let mut characters: Vec<char> = text.chars().collect();
        let at = place.index(characters.len());
        characters.splice(at..characters.len().min(at + cut), piece.chars());
        if let Err(error) = run(&characters.into_iter().collect::<String>(), true) {
            prop_assert!(error.span.as_ref().is_some_and(|span| span.range.end <= span.source.bytes().len()), "{:?}", error);
        }
    });
}
