//! Each document in testdata/admission is a sound object with a list of `mistakes`, which is taken off it. A mistake is
//! a JSON pointer, the value to put there, and the rule that must refuse the result. A definition counts for the
//! documents after it. tests/e2e/verdicts.sh puts the same objects to a real server.
//!
//! Each file is a test.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use admission::{Fault, Validator, Verdict};
use base::{Secrecy, Source};
use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;
use yaml::Preset;

fn main() -> ExitCode {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/admission");
    let mut trials = Vec::new();
    for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("admission/{}", file.file_name().display());
        trials.push(Trial::test(name, move || check(&file.path())));
    }
    assert!(!trials.is_empty());
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn check(path: &Path) -> Result<(), Failed> {
    let mut validator = Validator::new(&"1.34".parse().unwrap());
    let mut failures = Vec::new();
    let mut tried = 0;
    for document in parse(fs::read_to_string(path)?) {
        let mut object = yaml::to_json(&document.root, &Preset::KUBERNETES).unwrap();
        let mistakes = object.as_object_mut().unwrap().remove("mistakes").unwrap();
        for fault in errors(&validator, &object) {
            failures.push(format!("{}: {}", object["kind"], fault.message));
        }
        for mistake in mistakes.as_array().unwrap() {
            let mistaken = with_value(&object, mistake[0].as_str().unwrap(), &mistake[1]);
            let rules: Vec<_> = errors(&validator, &mistaken)
                .iter()
                .map(|fault| fault.rule)
                .collect();
            if !rules.contains(&mistake[2].as_str().unwrap()) {
                failures.push(format!("{} with {mistake}: {rules:?}", object["kind"]));
            }
            tried += 1;
        }
        validator.add_definition(&document.root);
    }
    assert!(tried > 0 && failures.is_empty(), "{failures:#?}");
    Ok(())
}

fn parse(text: String) -> Vec<yaml::Document> {
    yaml::parse(&Source::new("object.yaml", text, Secrecy::Public)).unwrap()
}

fn errors(validator: &Validator, object: &Value) -> Vec<Fault> {
    match validator.judge(&parse(object.to_string())[0].root) {
        Verdict::Checked(faults) => faults.into_iter().filter(|fault| fault.is_error).collect(),
        Verdict::NoSchema => panic!("no schema for {object}"),
    }
}

fn with_value(object: &Value, pointer: &str, value: &Value) -> Value {
    let mut object = object.clone();
    let (way, last) = pointer.rsplit_once('/').unwrap();
    match object.pointer_mut(way).unwrap() {
        Value::Array(items) => items[last.parse::<usize>().unwrap()] = value.clone(),
        map => map[last.replace("~1", "/")] = value.clone(),
    }
    object
}
