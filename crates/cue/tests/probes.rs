//! Runs the probes in `testdata/cue/`, and checks that no text makes the evaluator panic.
//!
//! A probe is a CUE file with a field `x`. Under it stands `= ` and the JSON that CUE gives for `x`;
//! or, where CUE fails, `! ` and our message.

use std::fs;
use std::path::Path;

use base::{Budget, Result, Secrecy, Source};
use cue::{Files, Request};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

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

/// Each with its answer.
fn probes() -> Vec<(String, String)> {
    let folder =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/cue")).unwrap();
    let mut files: Vec<_> = folder.map(|file| file.unwrap().path()).collect();
    files.sort();
    let (mut probes, mut text) = (Vec::new(), String::new());
    for line in files
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect::<String>()
        .lines()
    {
        if line.starts_with("= ") || line.starts_with("! ") {
            probes.push((std::mem::take(&mut text).trim().to_owned(), line.to_owned()));
        } else {
            text.extend([line, "\n"]);
        }
    }
    assert!(
        !probes.is_empty() && text.trim().is_empty(),
        "the last probe has no answer"
    );
    probes
}

fn on_a_large_stack(test: fn()) {
    std::thread::Builder::new()
        .stack_size(base::STACK_BYTES)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn every_probe_gives_its_answer() {
    on_a_large_stack(|| {
        let mut failures = Vec::new();
        for (text, expected) in probes() {
            let answer = run(&text).map_or_else(
                |error| format!("! {}", error.message),
                |json| format!("= {json}"),
            );
            if answer != expected {
                failures.push(format!("{text}\n{expected}\n{answer}\n"));
            }
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    });
}

#[test]
fn a_lone_carriage_return_opens_no_string_of_several_lines() {
    assert!(run("x: \"\"\"\ré\n\"\"\"\n").is_err());
}

#[test]
fn no_damaged_probe_makes_the_evaluator_panic() {
    on_a_large_stack(|| {
        let texts: Vec<_> = probes().into_iter().map(|(text, _)| text).collect();
        let pieces = vec![
            "", "{", "}", "[", "]", "(", ")", "\"", "'", "\\(", "#", "_", "é", "*", "?", "!",
            "...", "\n", " | ", " & ", "x", "x.", "_|_", "-1", "0", "1e99", ", x: x", ", x",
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
    });
}
