//! Runs the probes in `testdata/cue/`, and checks that no text makes the evaluator panic.
//!
//! A probe is a CUE file with a field `x`. Under it stands `= ` and the JSON that CUE gives for `x`;
//! or, where CUE fails, `! ` and our message. Each probe is a test that is named for its file and the line of
//! its answer, such as `cycles.txt:2`.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use base::{Budget, Result, Secrecy, Source};
use cue::{Files, Request};
use libtest_mimic::{Arguments, Trial};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn main() -> ExitCode {
    let mut trials = vec![
        trial(
            "a_lone_carriage_return_opens_no_string_of_several_lines",
            a_lone_carriage_return_opens_no_string_of_several_lines,
        ),
        trial(
            "no_damaged_probe_makes_the_evaluator_panic",
            no_damaged_probe_makes_the_evaluator_panic,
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

struct OneFile<'t>(&'t str);

impl Files for OneFile<'_> {
    fn read_bytes(&self, path: &str) -> Result<Option<Source>> {
        Ok((path == "probe.cue").then(|| Source::new(path, self.0.to_owned(), Secrecy::Public)))
    }

    fn list(&self, _: &str, _: bool) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

fn run(text: &str) -> Result<String> {
    let request = Request {
        paths: vec![("probe.cue", None)],
        expression: Some(Source::new(
            "expression",
            "json.Marshal(x)",
            Secrecy::Public,
        )),
        ..Request::default()
    };
    let output = cue::export(&request, &OneFile(text), &Budget::default())?;
    let documents = yaml::parse(&Source::new("output", output, Secrecy::Public))?;
    Ok(documents[0].root.text().expect("a string").to_owned())
}

struct Probe {
    name: String,
    text: String,
    answer: String,
}

fn probes() -> Vec<Probe> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/cue");
    let mut files: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    files.sort();
    let mut probes = Vec::new();
    for file in files {
        let name = file.file_name().unwrap().display();
        let mut text = String::new();
        for (line, number) in fs::read_to_string(&file).unwrap().lines().zip(1..) {
            if line.starts_with("= ") || line.starts_with("! ") {
                probes.push(Probe {
                    name: format!("{name}:{number}"),
                    text: std::mem::take(&mut text).trim().to_owned(),
                    answer: line.to_owned(),
                });
            } else {
                text.extend([line, "\n"]);
            }
        }
        assert!(
            text.trim().is_empty(),
            "the last probe of {name} has no answer"
        );
    }
    assert!(!probes.is_empty());
    probes
}

fn check(probe: &Probe) {
    let answer = match run(&probe.text) {
        Ok(json) => format!("= {json}"),
        Err(error) => format!("! {}", error.message),
    };
    assert_eq!(answer, probe.answer, "{}", probe.text);
}

fn a_lone_carriage_return_opens_no_string_of_several_lines() {
    assert!(run("x: \"\"\"\ré\n\"\"\"\n").is_err());
}

fn no_damaged_probe_makes_the_evaluator_panic() {
    let texts: Vec<_> = probes().into_iter().map(|probe| probe.text).collect();
    let pieces = vec![
        "", "{", "}", "[", "]", "(", ")", "\"", "'", "\\(", "#", "_", "é", "*", "?", "!", "...",
        "\n", " | ", " & ", "x", "x.", "_|_", "-1", "0", "1e99", ", x: x", ", x",
    ];
    let config = ProptestConfig {
        cases: 10_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(text in select(texts), place: prop::sample::Index, cut in 0..4usize, piece in select(pieces))| {
        let mut characters: Vec<char> = text.chars().collect();
        let at = place.index(characters.len());
        characters.splice(at..characters.len().min(at + cut), piece.chars());
        if let Err(error) = run(&characters.into_iter().collect::<String>()) {
            prop_assert!(error.span.as_ref().is_none_or(|span| span.range.end <= span.source.bytes().len()), "{:?}", error);
        }
    });
}
