//! Seeded property tests: what is written reads back the same, and no input makes the parser panic.

use base::{Diagnostic, Secrecy, Source};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use yaml::Preset;

const PIECES: &[&str] = &[
    "a",
    "some longer words ",
    " ",
    "  ",
    "\n",
    "\n  ",
    "\r\n",
    "\t",
    ": ",
    ":",
    "- ",
    "-",
    "? ",
    "#",
    " #",
    ",",
    "[",
    "]",
    "{",
    "}",
    "\"",
    "'",
    "\\",
    "|",
    ">",
    "|2-\n",
    "&x ",
    "*x",
    "!!int ",
    "!t ",
    "<<: ",
    "---",
    "...",
    "%",
    "yes",
    "~",
    "0",
    "1.5",
    "0x",
    "_",
    "2020-01-02",
    "é",
    "😀",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{feff}",
    "\0",
    "\x7f",
];

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn text() -> impl Strategy<Value = String> {
    let of_pieces =
        |most| prop::collection::vec(select(PIECES), 0..most).prop_map(|pieces| pieces.concat());
    prop_oneof![of_pieces(4), of_pieces(30), any::<String>()]
}

fn value() -> impl Strategy<Value = Value> {
    let fraction = any::<f64>().prop_filter("whole floats read back as integers", |number| {
        number.fract() != 0.0
    });
    let leaf = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => fraction.prop_map(Value::from),
        8 => text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        let key = text().prop_filter("go-yaml does not quote the merge key", |key| key != "<<");
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// A fault must have a position that can be shown.
fn read(bytes: Vec<u8>) {
    let source = Source::new("input", bytes, Secrecy::Public);
    let read_all = || {
        yaml::parse(&source)?
            .iter()
            .try_for_each(|document| yaml::to_json(&document.root, &Preset::KUBERNETES).map(drop))
    };
    let result: Result<(), Diagnostic> = read_all();
    if let Err(error) = result {
        let span = error.span.as_ref().expect("a position");
        assert!(span.range.start <= span.range.end && span.range.end <= source.bytes().len());
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn what_is_written_reads_back_the_same(value in value()) {
        let starts_with_tab = value.to_string().contains(r#""\t"#);
        for preset in [&Preset::KUBERNETES].into_iter().chain((!starts_with_tab).then_some(&Preset::GO_V3)) {
            let written = yaml::to_yaml(&value, preset);
            let documents = yaml::parse(&Source::new("written", written.clone(), Secrecy::Public));
            let documents = documents.unwrap_or_else(|error| panic!("{error:?} in {written:?}"));
            prop_assert_eq!(documents.len(), 1, "{:?}", written);
            prop_assert_eq!(&yaml::to_json(&documents[0].root, preset).unwrap(), &value, "{:?}", written);
        }
    }

    #[test]
    fn no_text_makes_the_parser_panic(text in text()) {
        read(text.into());
    }

    #[test]
    fn no_damage_to_a_document_makes_the_parser_panic(value in value(), place: prop::sample::Index, piece in select(PIECES), byte: u8) {
        let mut bytes = yaml::to_yaml(&value, &Preset::KUBERNETES).into_bytes();
        let at = place.index(bytes.len());
        read([&bytes[..at], piece.as_bytes(), &bytes[at..]].concat());
        read(bytes[..at].to_vec());
        bytes[at] = byte;
        read(bytes);
    }
}
