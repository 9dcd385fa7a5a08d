//! Runs the probes in `testdata/gotemplate/`, and checks that no template makes the engine panic.
//!
//! A probe is a line of template text. Under it stands `= ` and what Helm prints for it, with `⏎`
//! for a line feed; or, where Helm fails, `! ` and our message. A line that starts with `#` is a comment.
//! Each probe is a test that is named for its file and line, such as `dates.txt:4`.

use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::sync::LazyLock;

use base::{Budget, Result, Secrecy, Source};
use go::time::{Time, Zone};
use gotemplate::{Host, Library, Machine, Template, TemplateSet, Text};
use libtest_mimic::{Arguments, Trial};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const DOT: &str = r#"{"Values": {"n": 3, "big": 1000000, "s": "hello", "l": ["a", 1, null], "m": {"b": 1, "a": {"x": 2}}}}"#;

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut library = Library::standard();
    gotemplate::sprig::register(&mut library);
    library
});

fn main() -> ExitCode {
    let mut trials = vec![
        trial(
            "one_seed_gives_one_certificate",
            one_seed_gives_one_certificate,
        ),
        trial(
            "no_damaged_probe_makes_the_engine_panic",
            no_damaged_probe_makes_the_engine_panic,
        ),
    ];
    for probe in probes() {
        trials.push(trial(probe.name.clone(), move || check(&probe)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// The test runs on a stack as large as a render's.
fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        let outcome = base::render_thread().spawn(test)?.join();
        outcome.map_err(|panic| std::panic::resume_unwind(panic))
    })
}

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

struct Probe {
    name: String,
    text: String,
    answer: String,
}

fn probes() -> Vec<Probe> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/gotemplate");
    let mut files: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    files.sort();
    let mut probes = Vec::new();
    for file in files {
        let content = fs::read_to_string(&file).unwrap();
        let mut lines = content
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        while let Some((text, number)) = lines.next() {
            probes.push(Probe {
                name: format!("{}:{number}", file.file_name().unwrap().display()),
                text: text.replace('⏎', "\n"),
                answer: lines.next().expect("an answer").0.to_owned(),
            });
        }
    }
    assert!(!probes.is_empty());
    probes
}

fn check(probe: &Probe) {
    for recording in [false, true] {
        let answer = match run(&probe.text, recording) {
            Ok(output) => format!("= {output}"),
            Err(error) => format!("! {}", error.message),
        };
        assert_eq!(answer.replace('\n', "⏎"), probe.answer, "{}", probe.text);
    }
}

fn one_seed_gives_one_certificate() {
    const TEXT: &str = r#"{{ (genCAWithKey "ca" 1 (genPrivateKey "ecdsa")).Cert }}"#;
    let first = run(TEXT, false).unwrap();
    assert!(first.starts_with("-----BEGIN CERTIFICATE-----\n"));
    assert_eq!(first, run(TEXT, false).unwrap());
}

fn no_damaged_probe_makes_the_engine_panic() {
    let is_slow = |text: &String| {
        ["gen", "bcrypt", "htpasswd", "derive"]
            .iter()
            .any(|name| text.contains(name))
    };
    let texts: Vec<_> = probes()
        .into_iter()
        .map(|probe| probe.text)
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
