//! `testdata/planted` has a marked secret in each kind of source. None may show in an answer or a message.

use std::path::Path;

use data_encoding::BASE64;

use crate::sandbox::{Run, Sandbox};

const MARK: &str = "planted";
const KEY: &str = "../../examples/whole-chain/demonstration-key.yaml";

/// Each input with its flags, the secrets that it renders, and whether it takes values.
const INPUTS: [(&str, &[&str], bool); 5] = [
    (
        "app/chain --source source",
        &[
            "in-values",
            "in-a-sops-file",
            "in-a-sops-secret",
            "in-an-overlay",
            "for-lookup",
            "in-a-template",
        ],
        true,
    ),
    ("app/inline", &["in-a-fetch"], true),
    ("pkgi/package --source source", &["in-values"], true),
    (
        "helmrelease/release --source repo=source",
        &["in-values", "in-one-key", "for-lookup"],
        true,
    ),
    (
        "kustomization/folder --source repo=source",
        &["in-one-key", "in-a-sops-object", "in-a-generator"],
        false,
    ),
];

fn run(subcommand: &str, input: &str, rest: &str) -> Run {
    let (folder, sandbox) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/planted"),
        Sandbox::new(),
    );
    let key = std::fs::read_to_string(folder.join(KEY)).unwrap();
    let key = key
        .split_whitespace()
        .find(|word| word.starts_with("AGE-SECRET-KEY-"))
        .unwrap();
    let line = format!("{subcommand} {input} -f inputs -f {KEY} --lookup --offline {rest}");
    Run::of(
        sandbox
            .command()
            .current_dir(folder)
            .env("SOPS_AGE_KEY", key)
            .args(line.split_whitespace())
            .write_stdin(""),
    )
}

#[track_caller]
fn assert_hidden(run: &Run, status: i32) {
    let text = format!("{}{}", run.stdout, run.stderr);
    assert_eq!(run.status, Some(status), "{text}");
    // In base64 the mark may start at any of three places in a group.
    let encoded =
        (0..3).map(|skipped| BASE64.encode(&format!("{MARK}-").as_bytes()[skipped..skipped + 6]));
    for spelling in encoded.chain([MARK.into(), MARK.to_uppercase()]) {
        assert!(!text.contains(&spelling), "`{spelling}` shows in:\n{text}");
    }
}

#[test]
fn explain_and_diff_show_a_secret_only_when_asked_to() {
    for (input, secrets, takes_values) in INPUTS {
        let questions = ["", "*/*", "*/* .", "*/* data.*", "values"]
            .into_iter()
            .filter(|it| takes_values || *it != "values");
        for question in questions {
            for format in ["text", "json"] {
                assert_hidden(
                    &run("explain", input, &format!("{question} -o {format}")),
                    0,
                );
            }
        }
        for format in ["text", "json", "markdown"] {
            assert_hidden(&run("diff", input, &format!("--saved - -o {format}")), 1);
        }
        for shown in [
            run("explain", input, "*/* . --show-secrets"),
            run("diff", input, "--saved - --show-secrets"),
        ] {
            for secret in secrets {
                assert!(
                    shown.stdout.contains(&format!("{MARK}-{secret}")),
                    "{secret}:\n{}",
                    shown.stdout
                );
            }
        }
    }
}

#[test]
fn a_failed_run_masks_the_secrets_that_its_message_holds() {
    let asked_to_fail = INPUTS
        .iter()
        .filter(|input| input.2)
        .map(|input| (input.0, "--set fail=true"));
    let broken_yaml = [
        (INPUTS[0].0, "--set break=true"),
        (INPUTS[3].0, "--set break=true"),
        ("kustomization/broken --source repo=source", ""),
    ];
    for (input, flags) in asked_to_fail.chain(broken_yaml) {
        for (subcommand, more, status) in [
            ("render", "", 1),
            ("explain", "", 1),
            ("diff", "--saved -", 2),
        ] {
            let failed = run(subcommand, input, &format!("{flags} {more}"));
            assert_hidden(&failed, status);
            assert!(failed.stderr.contains("***"), "{}", failed.stderr);
        }
    }
}

#[test]
fn show_secrets_lifts_the_mask_from_messages() {
    for (subcommand, more) in [("explain", ""), ("diff", "--saved -")] {
        let flags = format!("--set fail=true --show-secrets {more}");
        let failed = run(subcommand, INPUTS[0].0, &flags);
        assert!(failed.stderr.contains(MARK), "{}", failed.stderr);
    }
}
