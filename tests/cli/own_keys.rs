//! Each place where the user's own sops keys are looked for. `testdata/keys` has the keys, and the files that they open.

use crate::sandbox::{Run, Sandbox};

const AGE_SECRET: &str = include_str!("../../examples/whole-chain/demonstration-key.yaml");
const SSH: &str = include_str!("../../testdata/keys/ssh");
const PGP: &str = include_str!("../../testdata/keys/pgp.asc");

fn age_key() -> &'static str {
    AGE_SECRET.split_whitespace().last().unwrap()
}

fn with_encrypted_values() -> Sandbox {
    let sandbox = Sandbox::with_template("password: {{ .Values.password }}");
    sandbox.write(
        "values.yaml",
        include_str!("../../testdata/keys/any-of-three.sops.yaml"),
    );
    sandbox
}

fn render(sandbox: &Sandbox, flags: &str, variables: &[(&str, &str)]) -> Run {
    let arguments = format!("render --chart chart --values values.yaml --offline {flags}");
    Run::of(
        sandbox
            .command()
            .args(arguments.split_whitespace())
            .envs(variables.iter().copied()),
    )
}

#[track_caller]
fn assert_opened(run: Run) {
    assert!(run.output().contains("password: opensesame"));
}

#[test]
fn a_key_command_gets_the_recipient() {
    let sandbox = with_encrypted_values();
    let script = format!("echo \"$1 $SOPS_AGE_RECIPIENT\" >>runs; echo {}", age_key());
    sandbox.write_script("key", &script);
    assert_opened(render(&sandbox, "", &[("SOPS_AGE_KEY_CMD", "./key 'a b'")]));
    let runs = std::fs::read_to_string(sandbox.path("runs")).unwrap();
    assert!(
        runs.starts_with("a b age1") && runs.lines().count() == 1,
        "{runs}"
    );
}

#[test]
fn a_key_command_that_fails_is_named() {
    let sandbox = with_encrypted_values();
    sandbox.write_script("key", "exit 3");
    for (command, words) in [
        ("./key", "SOPS_AGE_KEY_CMD"),
        ("./absent", "cannot run SOPS_AGE_KEY_CMD"),
        ("'./key", "a quote that is not closed"),
    ] {
        render(&sandbox, "", &[("SOPS_AGE_KEY_CMD", command)]).assert_refused(words);
    }
}

#[test]
fn an_age_plugin_that_is_not_installed_is_named() {
    let sandbox = with_encrypted_values();
    render(
        &sandbox,
        "",
        &[
            ("SOPS_AGE_KEY", "AGE-PLUGIN-ABSENT-1QQQQQQQQ2FCXDE"),
            ("PATH", "absent"),
        ],
    )
    .assert_refused("`age-plugin-absent` is not on the PATH");
}

#[test]
fn an_ssh_key_comes_from_a_file_a_command_or_the_home_folder() {
    let sandbox = with_encrypted_values();
    sandbox.write("key", SSH);
    assert_opened(render(
        &sandbox,
        "",
        &[("SOPS_AGE_SSH_PRIVATE_KEY_FILE", "key")],
    ));
    assert_opened(render(
        &sandbox,
        "",
        &[("SOPS_AGE_SSH_PRIVATE_KEY_CMD", "/bin/cat key")],
    ));
    render(&sandbox, "", &[]).assert_refused("ssh-ed25519");
    assert_opened(render(sandbox.write("home/.ssh/id_ed25519", SSH), "", &[]));
}

#[test]
fn a_passphrase_is_asked_for_only_on_a_terminal() {
    let sandbox = with_encrypted_values();
    sandbox.write(
        "home/.ssh/id_ed25519",
        include_str!("../../testdata/keys/ssh-with-passphrase"),
    );
    render(&sandbox, "", &[]).assert_refused("which is asked for only on a terminal");
}

#[test]
fn gpg_gets_the_sealed_key_on_stdin_and_only_with_a_keyring() {
    let sandbox = with_encrypted_values();
    sandbox.write_script("gpg", "/bin/cat >given; exit 2");
    let variables = [("SOPS_GPG_EXEC", "./gpg")];
    render(&sandbox, "", &variables).assert_refused("cannot decrypt");
    assert!(!sandbox.path("given").exists());

    sandbox.write("home/.gnupg/private-keys-v1.d/a.key", "");
    sandbox.write("home/.gnupg/pubring.kbx", "");
    render(&sandbox, "", &variables).assert_refused("cannot decrypt");
    let given = std::fs::read_to_string(sandbox.path("given")).unwrap();
    assert!(given.starts_with("-----BEGIN PGP MESSAGE-----"));
}

#[test]
fn key_groups_need_as_many_keys_as_their_threshold() {
    let sandbox = with_encrypted_values();
    sandbox.write("key.asc", PGP);
    assert_opened(render(&sandbox, "--pgp-key key.asc", &[]));

    sandbox.write(
        "values.yaml",
        include_str!("../../testdata/keys/two-of-three.sops.yaml"),
    );
    render(&sandbox, "--pgp-key key.asc", &[]).assert_refused("group");
    assert_opened(render(
        &sandbox,
        "--pgp-key key.asc",
        &[("SOPS_AGE_KEY", age_key())],
    ));
}
