//! Commands that are given no input, and so work on the clusters of the checkout.

use std::fs;

use serde_json::{Value, json};

use crate::diff::{commit, git};
use crate::sandbox::{Run, Sandbox};

const URL: &str = "https://git.example/team/fleet";
const WEB: &str = "apiVersion: v1
kind: Pod
metadata: {name: web, namespace: default}
spec:
  containers: [{name: web, image: 'registry.example/web:1'}]
";

fn kustomization(name: &str, fields: &str) -> String {
    format!(
        "---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec: {{interval: 1m, prune: true, sourceRef: {{kind: GitRepository, name: flux-system}}, {fields}}}
"
    )
}

fn application(name: &str, path: &str, destination: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: {name}, namespace: argocd}}
spec:
  project: default
  destination: {{name: {destination}, namespace: default}}
  source: {{repoURL: '{URL}', path: {path}}}
"
    )
}

fn on_main(sandbox: Sandbox) -> Sandbox {
    commit(&sandbox);
    git(&sandbox, "branch -M main");
    git(&sandbox, &format!("remote add origin {URL}"));
    sandbox
}

/// Flux's bootstrap for `east` and `west`, which both apply the folder `apps`.
fn fleet() -> Sandbox {
    let sandbox = Sandbox::new();
    let source = format!(
        "apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {{name: flux-system, namespace: flux-system}}
spec: {{interval: 1m, url: '{URL}', ref: {{branch: main}}}}
"
    );
    let apps =
        "path: apps, postBuild: {substituteFrom: [{kind: ConfigMap, name: facts, optional: true}]}";
    for name in ["east", "west"] {
        let root = kustomization("flux-system", &format!("path: ./clusters/{name}"));
        sandbox
            .write(
                &format!("clusters/{name}/sync.yaml"),
                source.clone() + &root,
            )
            .write(
                &format!("clusters/{name}/apps.yaml"),
                kustomization("apps", apps),
            );
    }
    sandbox.write("apps/web.yaml", WEB);
    on_main(sandbox)
}

#[track_caller]
fn json_of(run: Run, status: i32) -> Value {
    assert_eq!(run.status, Some(status), "{}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

#[track_caller]
fn image_in(sandbox: &Sandbox, arguments: &str) -> Value {
    let list = json_of(
        sandbox.render(&format!("--offline --only pod -o json {arguments}")),
        0,
    );
    list["items"][0]["spec"]["containers"][0]["image"].clone()
}

#[test]
fn one_stream_is_for_one_cluster() {
    let sandbox = fleet();
    sandbox.render("--offline").assert_refused("east, west");
    sandbox
        .render("--offline --cluster est")
        .assert_refused("did you mean `east`?");
    assert_eq!(
        image_in(&sandbox, "--cluster east"),
        "registry.example/web:1"
    );
    sandbox.render("--offline --output-dir out").output();
    assert!(sandbox.path("out/east").is_dir() && sandbox.path("out/west").is_dir());
}

#[test]
fn the_clusters_are_the_same_from_any_folder() {
    let sandbox = fleet();
    let tree = "└─ Kustomization flux-system/flux-system (3 objects)
   └─ Kustomization flux-system/apps (1 object)
";
    let mut command = sandbox.command();
    command
        .current_dir(sandbox.path("apps"))
        .args(["list", "--offline"]);
    assert_eq!(
        Run::of(&mut command).output(),
        format!("cluster east\n{tree}cluster west\n{tree}")
    );
}

#[test]
fn a_diff_starts_where_the_branch_left_and_shows_a_shared_change_once() {
    let sandbox = fleet();
    git(&sandbox, "branch change");
    commit(sandbox.write("apps/later.yaml", WEB.replace("name: web,", "name: later,")));
    git(&sandbox, "checkout -q change");
    commit(sandbox.write("apps/web.yaml", WEB.replace("web:1", "web:2")));

    let report = json_of(sandbox.run("diff --offline -o json"), 1);
    assert_eq!(report["objects"].as_array().unwrap().len(), 1, "{report}");
    assert_eq!(report["objects"][0]["clusters"], json!(["east", "west"]));
    let images = |base| {
        sandbox
            .run(&format!("list images --offline --base {base}"))
            .output()
    };
    assert_eq!(images("main"), "registry.example/web:2\n");
    assert_eq!(images("HEAD"), "");
}

#[test]
fn a_change_cannot_hide_itself_by_the_project_file() {
    let sandbox = fleet();
    let project = "clusters: {east: {roots: [clusters/east]}}\ndiff: {ignore: [pod]}\n";
    sandbox
        .write("apptemplate.yaml", project)
        .write("apps/web.yaml", WEB.replace("web:1", "web:2"));
    let report = json_of(sandbox.run("diff --offline -o json"), 1);
    assert_eq!(report["objects"][0]["clusters"], json!(["east", "west"]));
}

#[test]
fn a_cluster_that_is_removed_shows_as_removed() {
    let sandbox = fleet();
    fs::remove_dir_all(sandbox.path("clusters/west")).unwrap();
    let run = sandbox.run("diff --offline");
    assert_eq!(run.status, Some(1), "{}", run.stderr);
    assert!(run.stdout.contains("- Pod default/web"), "{}", run.stdout);
}

#[test]
fn a_flag_wins_over_a_cluster_and_that_over_the_defaults() {
    let sandbox = fleet();
    let project = "defaults: {variables: {TAG: all}}\nclusters: {west: {variables: {TAG: own}}}\n";
    sandbox
        .write("apptemplate.yaml", project)
        .write("apps/web.yaml", WEB.replace("web:1", "web:${TAG}"));
    assert_eq!(
        image_in(&sandbox, "--cluster east"),
        "registry.example/web:all"
    );
    assert_eq!(
        image_in(&sandbox, "--cluster west"),
        "registry.example/web:own"
    );
    assert_eq!(
        image_in(&sandbox, "--cluster west --var TAG=flag"),
        "registry.example/web:flag"
    );
}

#[test]
fn a_project_file_as_people_save_it_gives_the_same() {
    let sandbox = fleet();
    sandbox.write("apps/web.yaml", WEB.replace("web:1", "web:${TAG}"));
    let text = "\u{feff}version: 1\r\ndefaults:\r\n  variables:\r\n    TAG: saved\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        sandbox.write("apptemplate.yaml", bytes);
        assert_eq!(
            image_in(&sandbox, "--cluster east"),
            "registry.example/web:saved"
        );
    }
}

#[test]
fn a_faulty_project_file_is_refused_at_its_line() {
    let sandbox = fleet();
    for (line, words) in [
        (
            "defaults: {kubeVerson: '1.30'}",
            "did you mean `kubeVersion`?",
        ),
        ("defaults: {kubeVersion: new}", "apptemplate.yaml:2"),
        (
            "defaults: {objects: [../outside.yaml]}",
            "apptemplate.yaml:2",
        ),
        ("defaults: {objects: [.git/config]}", "apptemplate.yaml:2"),
        (
            "defaults: {apiVersions: ['@/etc/hosts']}",
            "expected an API",
        ),
        ("defaults: {allowExec: true}", "apptemplate.yaml:2"),
        ("clusters: {eats: {}}", "did you mean `east`?"),
        ("clusters: {../up: {roots: [apps]}}", "a cluster's name"),
        ("version: 2", "only version 1"),
    ] {
        sandbox.write("apptemplate.yaml", format!("# The fleet\n{line}\n"));
        sandbox.run("list --offline").assert_refused(words);
    }
}

#[test]
fn check_says_a_shared_fault_once_and_the_project_file_can_silence_it() {
    let sandbox = fleet();
    sandbox.write("apps/web.yaml", WEB.replace("image:", "imag: a, image:"));
    let report = json_of(sandbox.run("check --offline -o json"), 1);
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 1, "{report}");
    let rule = findings[0]["rule"].as_str().unwrap();
    sandbox.write("apptemplate.yaml", format!("check: {{ignore: [{rule}]}}\n"));
    sandbox.run("check --offline").output();
}

#[test]
fn explain_needs_only_the_cluster() {
    let run = fleet().run("explain --offline --cluster east pod/web spec.containers");
    assert!(run.output().contains("apps/web.yaml:5"));
}

#[test]
fn the_root_is_the_application_that_no_other_applies() {
    let sandbox = Sandbox::new();
    // Argo CD's operator keeps the settings in an object that is read, and never rendered.
    let settings = "{apiVersion: argoproj.io/v1beta1, kind: ArgoCD, metadata: {name: main, namespace: argocd}}";
    sandbox
        .write("root.yaml", application("root", "apps", "in-cluster"))
        .write("apps/settings.yaml", settings)
        .write("apps/web.yaml", application("web", "web", "edge"))
        .write("web/web.yaml", WEB);
    let sandbox = on_main(sandbox);
    let tree = "cluster default
└─ File root.yaml (1 object)
   └─ Application argocd/root (2 objects)
      └─ Application argocd/web (1 object, to edge)
";
    assert_eq!(sandbox.run("list --offline").output(), tree);
    sandbox.render("--offline").assert_refused("default, edge");
    assert_eq!(
        image_in(&sandbox, "--cluster edge"),
        "registry.example/web:1"
    );
}

#[test]
fn a_checkout_without_a_root_says_what_to_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("web.yaml", WEB);
    on_main(sandbox)
        .render("")
        .assert_refused("no cluster starts in this checkout");
}

#[test]
fn every_cluster_gets_what_standard_input_gives() {
    let sandbox = Sandbox::new();
    let app = r##"apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata: {name: web}
spec:
  fetch: [inline: {paths: {a.yaml: "#@ load('@ytt:data', 'data')\n---\ndata: #@ data.values"}}]
  template: [ytt: {}]
"##;
    let project = "clusters: {east: {roots: [app.yaml]}, west: {roots: [app.yaml]}}";
    sandbox
        .write("app.yaml", app)
        .write("apptemplate.yaml", project);
    let sandbox = on_main(sandbox);
    let mut command = sandbox.command();
    command.args([
        "render",
        "--offline",
        "--values",
        "-",
        "--output-dir",
        "out",
    ]);
    Run::of(command.write_stdin("colour: red")).output();
    for cluster in ["east", "west"] {
        let path = sandbox.path(&format!("out/{cluster}/app_default_web/object.yaml"));
        assert!(
            fs::read_to_string(path).unwrap().contains("colour: red"),
            "{cluster}"
        );
    }
}
