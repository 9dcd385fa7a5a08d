//! Argo CD's Applications in a checkout, and with servers.

use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::diff::{commit, git};
use crate::sandbox::{CHART_YAML, Run, Sandbox};

const REPOSITORY: &str = "repoURL: 'git@git.example:team/fleet.git', targetRevision: HEAD";

fn application(name: &str, cluster: &str, source: &str) -> String {
    format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\n\
         spec:\n  destination: {{name: {cluster}, namespace: shop}}\n  {source}\n"
    )
}

fn folder(path: &str) -> String {
    format!("source: {{{REPOSITORY}, path: {path}, directory: {{recurse: true}}}}")
}

fn config_map(name: &str, size: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{size: {size}}}}}\n"
    )
}

fn check_in(sandbox: &Sandbox) {
    commit(sandbox);
    git(sandbox, "remote add origin https://git.example/team/fleet");
}

/// The exit status, and each change as "VERB NAME CLUSTER".
fn changes(sandbox: &Sandbox) -> (i32, Vec<String>) {
    let run = sandbox.run("diff -f apps --recursive --offline --base HEAD -o json");
    let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    let objects = report["objects"].as_array().unwrap().iter();
    let words = |change: &Value| {
        [&change["change"], &change["name"], &change["clusters"][0]]
            .map(|word| word.as_str().unwrap_or("-"))
            .join(" ")
    };
    let changed = objects
        .filter(|change| change["kind"] != "Application")
        .map(words);
    (run.status.unwrap(), changed.collect())
}

#[test]
fn a_diff_says_which_cluster_changes() {
    let sandbox = Sandbox::new();
    let both = application("east", "east", &folder("east"))
        + &application("west", "west", &folder("west"));
    sandbox.write("apps/all.yaml", &both);
    sandbox
        .write("east/a.yaml", config_map("a", "small"))
        .write("west/a.yaml", config_map("a", "small"));
    check_in(&sandbox);
    assert_eq!(changes(&sandbox), (0, vec![]));

    sandbox.write("east/a.yaml", config_map("a", "large"));
    assert_eq!(changes(&sandbox), (1, vec!["changed a east".into()]));
    let text = sandbox
        .run("diff -f apps --recursive --offline --base HEAD")
        .stdout;
    assert!(
        text.contains("Application argocd/east, in the cluster east:"),
        "{text}"
    );

    git(&sandbox, "checkout -q east");
    sandbox.write(
        "apps/all.yaml",
        both.replace(
            "{name: west, namespace: shop",
            "{name: north, namespace: shop",
        ),
    );
    assert_eq!(changes(&sandbox).1, ["added a north", "removed a west"]);
}

#[test]
fn a_remote_chart_is_fetched_only_if_its_values_change() {
    let sandbox = Sandbox::new();
    let chart = |name: &str| {
        let helm = format!("helm: {{valueFiles: [$values/values/{name}/*.yaml]}}");
        let chart = format!(
            "{{repoURL: 'https://charts.example', chart: {name}, targetRevision: 1.0.0, {helm}}}"
        );
        application(
            name,
            "in-cluster",
            &format!("sources: [{chart}, {{{REPOSITORY}, ref: values}}]"),
        )
    };
    sandbox.write(
        "apps/all.yaml",
        chart("web") + &chart("queue") + &application("plain", "in-cluster", &folder("plain")),
    );
    sandbox
        .write("values/web/a.yaml", "size: 1")
        .write("values/queue/a.yaml", "size: 1");
    check_in(sandbox.write("plain/a.yaml", config_map("a", "small")));

    sandbox.write("plain/a.yaml", config_map("a", "large"));
    assert_eq!(changes(&sandbox), (1, vec!["changed a -".into()]));
    for file in ["values/web/a.yaml", "values/web/more.yaml"] {
        git(&sandbox, "checkout -q .");
        let run = sandbox
            .write(file, "size: 2")
            .run("diff -f apps --recursive --offline --base HEAD");
        assert_eq!(run.status, Some(2), "{}", run.stderr);
        assert!(
            run.stdout.contains("! Application argocd/web") && !run.stdout.contains("queue"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn a_remote_chart_whose_values_hold_an_application_is_never_skipped() {
    let sandbox = Sandbox::new();
    let chart = "{repoURL: 'https://charts.example', chart: apps, targetRevision: 1.0.0, helm: {valueFiles: [$own/values.yaml]}}";
    sandbox.write(
        "apps/all.yaml",
        application(
            "apps",
            "in-cluster",
            &format!("sources: [{chart}, {{{REPOSITORY}, ref: own}}]"),
        ),
    );
    check_in(
        sandbox
            .write("values.yaml", folder("web"))
            .write("web/a.yaml", config_map("a", "small")),
    );
    sandbox.write("web/a.yaml", config_map("a", "large"));
    assert_eq!(changes(&sandbox), (2, vec![]));
}

#[test]
fn a_linked_folder_counts_only_once_it_is_a_real_one() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "apps/web.yaml",
        application("web", "in-cluster", &folder("web")),
    );
    sandbox
        .write("web/a.yaml", config_map("a", "small"))
        .write("shared/b.yaml", config_map("b", "small"));
    symlink("../shared", sandbox.path("web/more")).unwrap();
    check_in(&sandbox);
    assert!(
        !sandbox
            .render("-f apps --offline")
            .output()
            .contains("name: b")
    );

    std::fs::remove_file(sandbox.path("web/more")).unwrap();
    sandbox.write("web/more/b.yaml", config_map("b", "small"));
    assert_eq!(changes(&sandbox), (1, vec!["added b -".into()]));
}

#[test]
fn the_revision_is_the_commit_that_is_checked_out() {
    let sandbox = Sandbox::new();
    let helm = "helm: {parameters: [{name: size, value: at-$ARGOCD_APP_REVISION_SHORT}]}";
    sandbox.write(
        "apps/web.yaml",
        application(
            "web",
            "in-cluster",
            &format!("source: {{{REPOSITORY}, path: chart, {helm}}}"),
        ),
    );
    sandbox.write("chart/Chart.yaml", CHART_YAML).write(
        "chart/templates/a.yaml",
        config_map("a", "'{{ .Values.size }}'"),
    );
    check_in(&sandbox);
    git(&sandbox, "checkout -q --detach");
    let head = std::fs::read_to_string(sandbox.path(".git/HEAD")).unwrap();
    let output = sandbox.render("-f apps --offline").output();
    assert!(output.contains(&format!("'at-{}'", &head[..7])), "{output}");
}

#[test]
fn a_plugins_options_may_use_its_variables() {
    let sandbox = Sandbox::new();
    let plugin = "plugin: {env: [{name: STAGE, value: prod}]}";
    sandbox.write(
        "app.yaml",
        application(
            "web",
            "in-cluster",
            &format!("source: {{{REPOSITORY}, path: chart, {plugin}}}"),
        ),
    );
    sandbox
        .write("chart/Chart.yaml", CHART_YAML)
        .write("chart/prod.yaml", "size: large");
    sandbox.write(
        "chart/templates/a.yaml",
        config_map("'{{ .Release.Name }}'", "'{{ .Values.size }}'"),
    );
    let build = "helm --values $ARGOCD_ENV_STAGE.yaml --name-template=$ARGOCD_APP_NAMESPACE";
    let arguments = [
        "render",
        "-f",
        "app.yaml",
        "--source",
        ".",
        "--as-deployed=false",
        "--argocd-plugin",
        build,
    ];
    let output = Run::of(sandbox.command().args(arguments)).output();
    assert!(
        output.ends_with(&config_map("'shop'", "'large'")),
        "{output}"
    );
}

#[test]
fn the_example_renders_where_it_lies() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command();
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/argocd"));
    let output =
        Run::of(command.args("render -f root.yaml --recursive --source . --offline".split(' ')))
            .output();
    for line in [
        "tracking-id: shop:apps/Deployment:shop/shop",
        "replicas: 3",
        "image: registry.example/worker:1.4.0",
    ] {
        assert!(output.contains(line), "{output}");
    }
}
