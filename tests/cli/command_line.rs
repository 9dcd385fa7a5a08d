//! Pipes, exit statuses, the example, and what cannot be a fixed answer.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::sandbox::{Run, Sandbox};

#[test]
fn the_example_gives_what_helm_gives() {
    let arguments = [
        "render",
        "-f",
        "examples/shop/app.yaml",
        "--source",
        "examples/shop",
    ];
    let run = Run::of(
        Sandbox::new()
            .command()
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args(arguments),
    );
    assert_eq!(
        run.output(),
        include_str!("../../testdata/shop.expected.yaml")
    );
}

#[test]
fn the_example_overlay_reaches_the_charts_container() {
    let arguments = "render shop --chart chart --ytt overlays --values production.yaml --set database.password=example";
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/shop");
    let output = Run::of(
        Sandbox::new()
            .command()
            .current_dir(folder)
            .args(arguments.split(' ')),
    )
    .output();
    assert!(
        output.contains("        resources:\n          limits:\n            memory: 256Mi\n"),
        "{output}"
    );
}

#[test]
fn a_printed_app_renders_from_stdin_as_its_flags_did() {
    let sandbox = Sandbox::with_template(
        "seen: {{ .Release.Name }} {{ .Release.Namespace }} {{ .Values.a }} {{ .Capabilities.KubeVersion }}",
    );
    let flags = "web --chart chart -n shop --values v.yaml --kube-version 1.30.2";
    let app = sandbox
        .write("v.yaml", "a: given")
        .render(&format!("{flags} --print-app"))
        .output();
    let from_app = Run::of(
        sandbox
            .command()
            .args(["render", "-f", "-", "--source", "."])
            .write_stdin(app),
    )
    .output();
    assert!(
        from_app.ends_with("seen: web shop given v1.30.2\n"),
        "{from_app}"
    );
    assert_eq!(from_app, sandbox.render(flags).output());
}

#[test]
fn a_chart_may_be_outside_the_working_directory() {
    let (here, elsewhere) = (Sandbox::new(), Sandbox::with_template("a: 1"));
    let run = Run::of(
        here.command()
            .args(["render", "--chart"])
            .arg(elsewhere.path("chart")),
    );
    assert!(run.output().ends_with("a: 1\n"));
}

#[test]
fn wrong_usage_has_status_2() {
    for arguments in [
        "",
        "-f a --nope",
        "-f a --print-app",
        "--chart a -o xml",
        "--chart a --kube-version one",
        "--chart a --stop-after 0",
    ] {
        let run = Sandbox::new().render(arguments);
        assert_eq!(
            (run.status, run.stdout.as_str()),
            (Some(2), ""),
            "{arguments}"
        );
    }
}

#[test]
fn a_missing_file_is_named() {
    Sandbox::new()
        .render("-f nope.yaml")
        .assert_refused("cannot read `nope.yaml`");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::with_template(r#"a: {{ repeat 1000000 "x" }}"#);
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-apptemplate"));
    command.args([
        Path::new("render"),
        Path::new("--chart"),
        &sandbox.path("chart"),
    ]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), output.stderr.as_slice()),
        (Some(0), &b""[..])
    );
}

#[test]
fn passwords_differ_between_files_and_between_runs() {
    let sandbox = Sandbox::with_template("a: {{ randAlphaNum 32 }}");
    sandbox.write("chart/templates/u.yaml", "a: {{ randAlphaNum 32 }}");
    let both = sandbox.render("--chart chart").output() + &sandbox.render("--chart chart").output();
    let passwords: std::collections::HashSet<_> = both
        .lines()
        .filter_map(|line| line.strip_prefix("a: "))
        .collect();
    assert_eq!(passwords.len(), 4, "{both}");
}

#[test]
fn the_run_that_records_origins_draws_the_same_random_numbers() {
    let sandbox =
        Sandbox::with_template(r#"a: {{ tpl (printf "{{ fail %q }}" (randAlpha 20)) . }}"#);
    sandbox
        .render("--chart chart")
        .assert_refused("--> chart/templates/t.yaml:1:12");
}

#[test]
fn the_example_of_the_whole_chain_renders_offline() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/whole-chain");
    let run = Run::of(Sandbox::new().command().current_dir(folder).args([
        "render",
        "-f.",
        "--source=source",
        "--offline",
    ]));
    assert_eq!(run.stderr, "");
    let output = run.output();
    for line in [
        "PASSWORD: only-an-example",
        "team: checkout",
        "image: registry.example/orders@sha256:0123",
    ] {
        assert!(output.contains(line), "{output}");
    }
}
