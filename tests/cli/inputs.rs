//! No input is ignored in silence, and no source stands for another.

use crate::archives::archive;
use crate::sandbox::Sandbox;
use crate::server::{Reply, Server};

const TEXT: &str = "kind: Note\ntext: {{ .Values.text }}";

fn note(name: &str) -> String {
    format!("{{apiVersion: v1, kind: Note, metadata: {{name: {name}}}}}\n")
}

/// A GitRepository `name`, and a Kustomization of the same name that builds its folder `apps`.
fn flux_objects(name: &str) -> String {
    format!(
        "---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {{name: {name}, namespace: flux}}
spec: {{url: 'https://git.example/{name}'}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux}}
spec: {{path: apps, sourceRef: {{kind: GitRepository, name: {name}}}}}
"
    )
}

#[test]
fn a_file_without_objects_holds_the_values_of_a_tool() {
    let sandbox = Sandbox::with_template(TEXT);
    sandbox
        .write("first.yaml", "text: first")
        .write("second.yaml", "text: second")
        .write("ytt/values.yaml", "#@data/values\n---\ntext: none")
        .write(
            "ytt/note.yaml",
            "#@ load('@ytt:data', 'data')\n---\nkind: Note\ntext: #@ data.values.text",
        );
    for tool in ["--chart chart", "--ytt ytt"] {
        let output = sandbox
            .render(&format!("{tool} -f first.yaml -f second.yaml"))
            .output();
        assert!(output.contains("text: second"), "{output}");
    }
}

#[test]
fn a_values_file_beside_an_app_is_refused() {
    Sandbox::with_app("inline: {paths: {a.yml: 'kind: Note'}}", "ytt: {}")
        .write("values.yaml", "text: first")
        .render("-f app.yaml -f values.yaml")
        .assert_refused("--values");
}

#[test]
fn an_encrypted_values_file_without_its_key_is_refused() {
    let encrypted = include_str!("../../testdata/planted/source/values.sops.yaml");
    let sandbox = Sandbox::with_template("kind: Note\nvalues: {{ toJson .Values }}");
    sandbox.write("values.yaml", encrypted);
    sandbox
        .render("--chart chart --values values.yaml")
        .assert_refused("values.yaml");
}

#[test]
fn a_source_folder_replaces_the_fetched_entries_and_keeps_the_inline_ones() {
    let fetch = "{git: {url: 'https://git.example/a'}}, {inline: {paths: {b.yml: 'kind: Inline'}}}";
    let sandbox = Sandbox::with_app(fetch, "ytt: {}");
    sandbox.write("source/a.yml", "kind: Fetched");
    assert_eq!(
        sandbox
            .render("-f app.yaml --source source --as-deployed=false")
            .output(),
        "kind: Fetched\n---\nkind: Inline\n"
    );
}

#[test]
fn an_unknown_kind_of_a_controllers_group_is_an_error() {
    let misspelt = flux_objects("a").replace("kind: Kustomization", "kind: Kustomisation");
    let sandbox = Sandbox::new();
    sandbox
        .write("flux.yaml", misspelt + &flux_objects("b"))
        .write("apps/a.yaml", note("a"));
    sandbox
        .render("-f flux.yaml --source . --offline")
        .assert_refused("did you mean `Kustomization`");
}

#[test]
fn a_bare_source_stands_for_one_repository_and_others_are_named() {
    let sandbox = Sandbox::new();
    sandbox
        .write("flux.yaml", flux_objects("a") + &flux_objects("b"))
        .write("one/apps/a.yaml", note("one"))
        .write(
            "two.tgz",
            archive(&[("apps/a.yaml", note("two").as_bytes())]),
        );
    sandbox
        .render("-f flux.yaml --source one --offline")
        .assert_refused("several sources");

    let sources = "--source gitrepository/flux/a=one --source https://git.example/b=two.tgz";
    let output = sandbox
        .render(&format!("-f flux.yaml {sources} --offline"))
        .output();
    assert!(
        output.contains("name: one") && output.contains("name: two"),
        "{output}"
    );
}

#[test]
fn a_source_in_another_namespace_is_not_found() {
    let elsewhere = flux_objects("a").replacen("namespace: flux", "namespace: other", 1);
    Sandbox::new()
        .write("flux.yaml", elsewhere)
        .render("-f flux.yaml --offline")
        .assert_refused("GitRepository flux/a");
}

#[test]
fn the_group_of_a_selection_counts() {
    let sandbox = Sandbox::new();
    sandbox
        .write("flux.yaml", flux_objects("a"))
        .write("apps/a.yaml", note("a"));
    let render = |kind| sandbox.render(&format!("-f flux.yaml --source . {kind}/a"));
    assert!(
        render("kustomization.kustomize.toolkit.fluxcd.io")
            .output()
            .contains("kind: Note")
    );
    render("kustomization.other.example").assert_refused("kustomization.other.example");
}

#[test]
fn the_objects_of_a_folder_are_printed_and_those_of_a_named_file_are_not() {
    let sandbox = Sandbox::new();
    sandbox
        .write("cluster/flux.yaml", flux_objects("a"))
        .write("cluster/note.yaml", note("entry"))
        .write("reference.yaml", note("reference"))
        .write("apps/a.yaml", note("child"));
    let output = sandbox
        .render("-f cluster -f reference.yaml --source . --recursive")
        .output();
    let printed =
        ["entry", "child", "reference"].map(|name| output.contains(&format!("name: {name}")));
    assert_eq!(printed, [true, true, false], "{output}");
}

#[test]
fn a_program_that_fetched_content_names_is_not_run() {
    let child = "apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata: {name: child}
spec:
  fetch: [inline: {paths: {a.yml: 'kind: Note'}}]
  template: [exec: {command: [/usr/bin/touch, MARK]}]
";
    let marks = Sandbox::new();
    let child = child.replace("MARK", marks.path("ran").to_str().unwrap());
    let content = archive(&[("child.yaml", child.as_bytes())]);
    let server = Server::start(move |_| Reply::Body(content.clone()));
    Sandbox::with_app(
        &format!("http: {{url: 'http://{}/apps.tgz'}}", server.address),
        "ytt: {}",
    )
    .render("-f app.yaml --recursive --allow-exec")
    .assert_refused("fetched");
    assert!(!marks.path("ran").exists());
}
