//! `diff` against git revisions, and what a file case cannot show of its output.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::{CHART_YAML, Run, Sandbox};
use crate::server::{Reply, Server};

const NOTE: &str = "kind: Note\nmetadata: {name: a}\ntext: {{ .Values.text }}\n";

pub fn git(sandbox: &Sandbox, arguments: &str) {
    let settings = [
        "user.name=test",
        "user.email=test@example.com",
        "protocol.file.allow=always",
    ];
    let mut command = Command::new("git");
    command
        .current_dir(sandbox.path(""))
        .env("HOME", sandbox.path("home"))
        .env("GIT_CONFIG_NOSYSTEM", "1");
    let output = command
        .args(settings.map(|it| ["-c", it]).concat())
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "git {arguments}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}

pub fn commit(sandbox: &Sandbox) {
    for arguments in ["init -q", "add -A", "commit -qm change"] {
        git(sandbox, arguments);
    }
}

#[track_caller]
fn differences(run: Run) -> String {
    assert_eq!(run.status, Some(1), "{}", run.stderr);
    run.stdout
}

#[test]
fn every_input_of_the_checkout_is_read_at_the_revision() {
    let sandbox = Sandbox::with_template(NOTE);
    sandbox
        .write("values.yaml", "text: first")
        .write("chart/templates/gone.yaml", "kind: Gone");
    commit(&sandbox);
    sandbox.write("values.yaml", "text: second");
    commit(&sandbox);
    fs::remove_file(sandbox.path("chart/templates/gone.yaml")).unwrap();
    sandbox
        .write("chart/templates/new.yaml", "kind: New")
        .write("more.yaml", "text: third");

    let summary = "1 object changed, 1 added, 1 removed\nApp default/release-name:\n+ New\n~ Note default/a\n- Gone\n";
    let output = differences(
        sandbox.run("diff --chart chart --values values.yaml --values more.yaml --base HEAD~1"),
    );
    assert!(
        output.starts_with(summary) && output.ends_with("-   first\n+   third\n"),
        "{output}"
    );
    let mut elsewhere = sandbox.command();
    elsewhere
        .current_dir(sandbox.path("chart"))
        .args(["diff", "--base", "HEAD", "--chart", ".", "--values"]);
    let output = differences(Run::of(elsewhere.arg(sandbox.path("values.yaml"))));
    assert!(
        output.starts_with("1 object added, 1 removed\n"),
        "{output}"
    );
    assert_eq!(
        fs::read_to_string(sandbox.path("values.yaml")).unwrap(),
        "text: second"
    );
}

#[test]
fn random_values_and_the_clock_are_the_same_on_both_sides_and_new_for_each_run() {
    let random = "kind: Note\na: {{ randAlphaNum 20 }}\nb: {{ now | quote }}\nc: {{ (genCA \"ca\" 1).Cert | b64enc }}\n";
    let sandbox = Sandbox::with_template(random);
    commit(&sandbox);
    assert_eq!(sandbox.run("diff --chart chart --base HEAD").output(), "");
    sandbox.write(
        "chart/templates/z.yaml",
        "kind: More\na: {{ randAlphaNum 20 }}",
    );
    let [first, second] =
        [(); 2].map(|()| differences(sandbox.run("diff --chart chart --base HEAD")));
    assert!(first.starts_with("1 object added\n"), "{first}");
    assert_ne!(first, second);
}

#[test]
fn what_git_ignores_and_stdin_serve_both_sides() {
    let sandbox = Sandbox::with_template(NOTE);
    sandbox.write(".gitignore", "db/").write(
        "chart/charts/db/Chart.yaml",
        CHART_YAML.replace("shop", "db"),
    );
    sandbox.write("chart/charts/db/templates/t.yaml", "kind: Database");
    commit(&sandbox);
    let arguments = [
        "diff", "--chart", "chart", "--values", "-", "--base", "HEAD",
    ];
    let run = Run::of(sandbox.command().args(arguments).write_stdin("text: given"));
    assert!(
        run.stderr
            .contains("`chart/charts/db/Chart.yaml` and 1 more from the working tree"),
        "{}",
        run.stderr
    );
    assert_eq!(run.output(), "");
}

#[test]
fn an_input_that_is_new_is_all_added() {
    let app = |name| {
        let spec = format!(
            "{{fetch: [inline: {{paths: {{a.yml: 'kind: {name}'}}}}], template: [ytt: {{}}]}}"
        );
        format!(
            "{{apiVersion: kappctrl.k14s.io/v1alpha1, kind: App, metadata: {{name: {name}}}, spec: {spec}}}"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("apps/old.yaml", app("old"));
    commit(&sandbox);
    sandbox
        .write("apps/new.yaml", app("new"))
        .write("fresh/a.yml", "kind: new");
    for input in ["-f apps", "-f apps/new.yaml", "--ytt fresh"] {
        let output = differences(sandbox.run(&format!("diff {input} --base HEAD")));
        assert!(
            output.starts_with("1 object added\nApp default/") && output.contains(":\n+ new\n"),
            "{input}: {output}"
        );
    }
}

#[cfg(unix)]
#[test]
fn links_and_submodules_are_those_of_the_revision() {
    let (library, sandbox) = (Sandbox::new(), Sandbox::new());
    library.write("a.yml", "kind: Old");
    commit(&library);
    git(&sandbox, "init -q");
    git(
        &sandbox,
        &format!("submodule add -q {} library", library.path("").display()),
    );
    std::os::unix::fs::symlink("library", sandbox.path("link")).unwrap();
    commit(&sandbox);
    fs::remove_file(sandbox.path("link")).unwrap();
    sandbox
        .write("library/a.yml", "kind: Edited")
        .write("link/a.yml", "kind: New");
    let output = differences(sandbox.run("diff --ytt link --base HEAD"));
    assert!(
        output.starts_with("1 object added, 1 removed\nApp default/release-name:\n+ New\n- Old\n"),
        "{output}"
    );
}

#[test]
fn a_fault_of_the_revision_is_told_from_one_of_the_working_tree() {
    let sandbox = Sandbox::with_template("{{ broken }}");
    commit(&sandbox);
    sandbox.write("chart/templates/t.yaml", NOTE);
    let run = sandbox.run("diff --chart chart --base HEAD");
    assert!(run.stderr.contains("fails at `HEAD`"), "{}", run.stderr);
    assert!(differences(run).starts_with("1 object added\n"));

    let run = sandbox.run("diff --chart chart --base none");
    assert_eq!((run.status, run.stdout.as_str()), (Some(2), ""));
    assert!(
        run.stderr.contains("has no revision `none`"),
        "{}",
        run.stderr
    );
}

#[test]
fn each_form_of_a_saved_render_equals_the_render() {
    let sandbox = Sandbox::with_template(NOTE);
    let yaml = sandbox.render("--chart chart --set text=é").output();
    let utf_16: Vec<_> = format!("\u{feff}{yaml}")
        .replace('\n', "\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    sandbox.write("saved.yaml", utf_16).write(
        "saved.json",
        sandbox
            .render("--chart chart --set text=é -o json")
            .output(),
    );
    sandbox
        .render("--chart chart --set text=é --output-dir saved")
        .output();
    for saved in ["saved.yaml", "saved.json", "saved"] {
        assert_eq!(
            sandbox
                .run(&format!("diff --chart chart --set text=é --saved {saved}"))
                .output(),
            ""
        );
        differences(sandbox.run(&format!("diff --chart chart --set text=e --saved {saved}")));
    }
}

#[test]
fn markdown_fits_a_comment_and_puts_changes_first() {
    let many = "{{ range until 3000 }}\n---\nkind: Bulk\nmetadata: {name: n{{ . }}}\ntext: {{ repeat 500 \"é`\" }}{{ end }}";
    let sandbox = Sandbox::with_template(NOTE);
    sandbox.write("chart/templates/a.yaml", many).write(
        "saved.yaml",
        "kind: Note\nmetadata: {name: a, namespace: default}\ntext: old",
    );
    let output = differences(
        sandbox.run("diff --chart chart --set text=new --saved saved.yaml -o markdown"),
    );
    assert!(output.len() < 65_536, "{}", output.len());
    assert!(
        output.contains("-   old\n+   new\n")
            && output.ends_with("more do not fit in a comment.\n"),
        "{output}"
    );
}

#[test]
fn colour_is_used_only_where_it_is_wanted() {
    let sandbox = Sandbox::with_template("kind: Note");
    sandbox.write("saved.yaml", "");
    let arguments = ["diff", "--chart", "chart", "--saved", "saved.yaml"];
    let forced = differences(Run::of(
        sandbox.command().args(arguments).env("CLICOLOR_FORCE", "1"),
    ));
    assert!(forced.contains("\x1b[32m+ Note\x1b[0m"), "{forced}");
    assert!(!differences(Run::of(sandbox.command().args(arguments))).contains('\x1b'));
}

#[test]
fn fields_that_drift_detection_ignores_are_not_compared_with_the_cluster() {
    let server = Server::start(|request| {
        let stored =
            |name| json!({"metadata": {"name": name, "namespace": "default"}, "a/b": 9, "size": 9});
        let answer = match request.path.strip_prefix("/apis/example.com/v1") {
            Some("") => {
                json!({"resources": [{"name": "notes", "kind": "Note", "namespaced": true}]})
            }
            Some(path) if !path.ends_with("/new") => stored(path.rsplit('/').next()),
            _ => return Reply::status(404),
        };
        Reply::Body(answer.to_string().into())
    });
    let notes = "{{ range list \"web\" \"db\" \"old\" \"new\" }}\n---\n\
        {apiVersion: example.com/v1, kind: Note, metadata: {name: {{ . }} }, a/b: 1, size: 1}\n{{ end }}";
    let sandbox = Sandbox::with_template(notes);
    let cluster = format!(
        "clusters: [{{name: a, cluster: {{server: 'http://{}'}}}}]",
        server.address
    );
    sandbox.write(
        "kubeconfig",
        format!("{cluster}\ncontexts: [{{name: a, context: {{cluster: a}}}}]\ncurrent-context: a"),
    );
    let compare = |rules: &str| {
        let source = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: repo}, spec: {}}";
        let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop}\nspec:\n  \
            chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: repo}}}";
        sandbox.write(
            "flux.yaml",
            format!("{source}\n---\n{release}\n  driftDetection: {{ignore: [{rules}]}}"),
        );
        sandbox.run("diff -f flux.yaml --source repo=. --kubeconfig kubeconfig --ignore metadata.labels -o json")
    };
    let rules = "{paths: [/a~1b]}, {paths: [/size], target: {name: w.*}}, {paths: [''], target: {name: old}}";
    let report: Value = serde_json::from_str(&differences(compare(rules))).unwrap();
    let [changed, added] = &report["objects"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!(changed["name"], "db");
    assert_eq!(
        changed["fields"],
        json!([{"path": "size", "change": "changed", "before": 9, "after": 1}])
    );
    assert_eq!(
        (&added["name"], &added["object"]["a/b"]),
        (&json!("new"), &json!(1))
    );
    let refused = compare("{paths: [spec.size]}");
    assert!(
        refused.status == Some(2) && refused.stderr.contains("expected a JSON pointer"),
        "{}",
        refused.stderr
    );
}
