//! Completion, and the App's schema.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

fn offers(words: &[&str]) -> Vec<String> {
    let output = Run::of(Sandbox::new().command().arg("__complete").args(words)).output();
    output
        .lines()
        .map(|line| line.split('\t').next().unwrap().to_owned())
        .collect()
}

#[test]
fn kubectl_is_offered_commands_flags_values_or_files() {
    assert_eq!(offers(&["re"]), ["render", ":4"]);
    assert_eq!(offers(&["cache", "cl"]), ["clean", ":4"]);
    assert_eq!(
        offers(&["render", "-f", "a.yaml", "--kube"]),
        ["--kube-version", "--kubeconfig", ":4"]
    );
    assert_eq!(
        offers(&["diff", "-o", ""]),
        ["text", "markdown", "json", ":4"]
    );
    assert_eq!(offers(&["render", "--output=j"]), ["json", ":4"]);
    assert_eq!(offers(&["render", "-f", ""]), [":0"]);
}

#[test]
fn each_shell_gets_a_script_with_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            Sandbox::new()
                .run(&format!("completion {shell}"))
                .output()
                .contains("placeholder-secrets")
        );
    }
}

#[test]
fn the_schema_takes_the_examples_and_refuses_a_misspelt_field() {
    let schema: Value = serde_json::from_str(&Sandbox::new().run("schema").output()).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let examples = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples")).unwrap();
    let files =
        examples.filter_map(|example| fs::read(example.unwrap().path().join("app.yaml")).ok());
    let read = |bytes| {
        yaml::parse_first(&base::Source::new("app", bytes, base::Secrecy::Public))
            .unwrap()
            .unwrap()
    };
    let mut apps: Vec<_> = files
        .map(|bytes| yaml::to_json(&read(bytes), &yaml::Preset::KUBERNETES).unwrap())
        .collect();
    assert!(apps.len() >= 7);
    for app in apps.iter() {
        validator.validate(app).unwrap();
    }

    let mut is_valid = |stage: Value| {
        apps[0]["spec"]["template"] = json!([stage]);
        validator.is_valid(&apps[0])
    };
    assert!(is_valid(
        json!({"kustomize": {"images": [{"name": "a", "newTag": "b"}]}})
    ));
    assert!(!is_valid(
        json!({"kustomize": {"images": [{"name": "a", "newtga": "b"}]}})
    ));
    assert!(!is_valid(
        json!({"ytt": {"valuesFrom": [{"secret": {"name": "a"}}]}})
    ));
    assert!(!is_valid(json!({"helm": {}})));
}
