//! ArtifactGenerators. Each artifact holds a chart that prints its own files and values.

use serde_json::{Value, json};

use crate::sandbox::{CHART_YAML, Run, Sandbox};

const TEMPLATE: &str = r#"{apiVersion: v1, kind: Note, metadata: {name: a}, version: "{{ .Chart.Version }}",
values: {{ toJson .Values }}, files: "{{ range $path, $_ := .Files }}{{ $path }} {{ end }}"}"#;
const RELEASE: &str = "---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop}
spec: {chartRef: {kind: ExternalArtifact, name: made}}
";
const REPOSITORY: &str = "{alias: r, kind: GitRepository, name: repo}";
const CHART: &str = "{from: '@r/chart/**', to: '@artifact/'}";

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/chart/Chart.yaml", CHART_YAML)
        .write("repo/chart/templates/t.yaml", TEMPLATE);
    for file in ["top.txt", "d/a.txt", "d/b.md", "d/e/c.txt", "d/e/f.md"] {
        sandbox.write(&format!("repo/{file}"), "");
    }
    sandbox
}

fn generator(name: &str, spec: &str) -> String {
    let header = "apiVersion: source.extensions.fluxcd.io/v1beta1\nkind: ArtifactGenerator";
    format!("---\n{header}\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n")
}

fn render(sandbox: &Sandbox, objects: &str) -> Run {
    sandbox
        .write("flux.yaml", format!("{objects}{RELEASE}"))
        .render("-f flux.yaml --source repo=repo --offline -o json")
}

fn copying(sandbox: &Sandbox, operations: &str) -> Run {
    let spec = format!(
        "sources: [{REPOSITORY}], artifacts: [{{name: made, copy: [{CHART}, {operations}]}}]"
    );
    render(sandbox, &generator("g", &spec))
}

#[track_caller]
fn printed(run: Run, field: &str) -> Value {
    serde_json::from_str::<Value>(&run.output()).unwrap()["items"][0][field].take()
}

#[test]
fn files_land_where_the_controller_puts_them() {
    let sandbox = repository();
    for (operation, files) in [
        (
            "from: '@r/d/**', to: '@artifact/x'",
            "x/a.txt x/b.md x/e/c.txt x/e/f.md ",
        ),
        ("from: '@r/d/e', to: '@artifact/x'", "x/e/c.txt x/e/f.md "),
        ("from: '@r/d/e/', to: '@artifact/'", "e/c.txt e/f.md "),
        ("from: '@r/top.txt', to: '@artifact/x'", "x "),
        ("from: '@r/top.txt', to: '@artifact/x/'", "x/top.txt "),
        (
            "from: '@r/d/e', to: '@artifact/'}, {from: '@r/top.txt', to: '@artifact/e'",
            "e/c.txt e/f.md e/top.txt ",
        ),
        ("from: '@r/d/*.txt', to: '@artifact/x/'", "x/d/a.txt "),
        ("from: '@r/**/*.txt', to: '@artifact/'", "d/a.txt "),
        (
            "from: '@r/d/**', to: '@artifact/', exclude: ['*.md']",
            "a.txt e/c.txt ",
        ),
        (
            "from: '@r/d/**', to: '@artifact/', exclude: [e/c.txt, 'd/{a,z}.txt']",
            "b.md e/f.md ",
        ),
        (
            "from: '@r/d', to: '@artifact/', exclude: ['**/e/**']",
            "d/a.txt d/b.md ",
        ),
        ("from: '@r/top.txt', to: '@artifact/picture.png'", ""),
    ] {
        assert_eq!(
            printed(copying(&sandbox, &format!("{{{operation}}}")), "files"),
            files,
            "{operation}"
        );
    }
}

#[test]
fn a_later_file_replaces_an_earlier_one_or_is_merged_into_it() {
    let sandbox = repository();
    sandbox
        .write("repo/chart/values.yaml", "a: {b: 1, c: [1]}\nd: yes")
        .write("repo/live.yaml", "a: {c: [2]}");
    let values = |strategy| {
        let operation =
            format!("{{from: '@r/live.yaml', to: '@artifact/values.yaml', strategy: {strategy}}}");
        printed(copying(&sandbox, &operation), "values")
    };
    assert_eq!(values("Overwrite"), json!({"a": {"c": [2]}}));
    assert_eq!(values("Merge"), json!({"a": {"b": 1, "c": [2]}, "d": true}));
}

#[test]
fn archives_are_extracted() {
    let (sandbox, mut archive, mut header) = (
        repository(),
        tar::Builder::new(Vec::new()),
        tar::Header::new_gnu(),
    );
    header.set_size(0);
    archive
        .append_data(&mut header, "inner/g.txt", std::io::empty())
        .unwrap();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, &archive.into_inner().unwrap()).unwrap();
    sandbox.write("repo/d/e/g.tgz", packed.finish().unwrap());
    for from in ["d/e/g.tgz", "**/*"] {
        let operation = format!("{{from: '@r/{from}', to: '@artifact/x', strategy: Extract}}");
        assert_eq!(
            printed(copying(&sandbox, &operation), "files"),
            "x/inner/g.txt ",
            "{from}"
        );
    }
}

#[test]
fn a_faulty_copy_is_refused_at_its_line() {
    let sandbox = repository();
    for (operation, words) in [
        (
            "from: '@r/absent', to: '@artifact/'",
            "the source has no `absent`",
        ),
        (
            "from: '@r/d/*.yaml', to: '@artifact/'",
            "nothing in the source matches",
        ),
        (
            "from: '@r/d/*.md', to: '@artifact/', exclude: [b.md]",
            "`exclude` leaves nothing",
        ),
        ("from: '@r/d/[', to: '@artifact/'", "is malformed"),
        (
            "from: '@q/d', to: '@artifact/'",
            "no source has the alias `q`",
        ),
        ("from: 'd', to: '@artifact/'", "must start with `@`"),
        ("from: '@r/d', to: x", "must start with `@artifact/`"),
        ("from: '@r/../flux.yaml', to: '@artifact/'", "leads outside"),
        ("from: '@r/d', to: '@artifact/../x'", "leads outside"),
        (
            "from: '@r/d', to: '@artifact/Chart.yaml'",
            "both a file and a folder",
        ),
        (
            "from: '@r/d', to: '@artifact/', strategy: Extract",
            "needs a .tar.gz or .tgz",
        ),
        ("from: '@r/d', to: '@artifact/', strategy: Patch", "Patch"),
    ] {
        let run = copying(&sandbox, &format!("{{{operation}}}"));
        assert!(run.stderr.contains("flux.yaml:5:"), "{}", run.stderr);
        run.assert_refused(words);
    }
}

#[test]
fn an_artifact_may_be_made_of_another_but_not_of_itself() {
    let sandbox = repository();
    let made_of = |name: &str, other: &str| {
        let source = format!("{{alias: e, kind: ExternalArtifact, name: {other}}}");
        let artifact = format!(
            "{{name: {name}, revision: '@e', copy: [{{from: '@e/**', to: '@artifact/'}}]}}"
        );
        generator(
            name,
            &format!("sources: [{source}], artifacts: [{artifact}]"),
        )
    };
    let spec = format!(
        "sources: [{REPOSITORY}], artifacts: [{{name: inner, revision: '@r', copy: [{CHART}]}}]"
    );
    let source = "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: repo},
        status: {artifact: {revision: 'main@sha1:0123456789abcdef0123456789abcdef01234567'}}}\n";
    let objects = made_of("made", "inner") + &generator("g", &spec) + source;
    assert_eq!(
        printed(render(&sandbox, &objects), "version"),
        "1.0.0+0123456789ab"
    );
    render(
        &sandbox,
        &(made_of("made", "inner") + &made_of("inner", "made")),
    )
    .assert_refused("made -> inner -> made");
    render(&sandbox, &(objects + &made_of("inner", "other"))).assert_refused("it is made twice");
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let (sandbox, artifact) = (
        repository(),
        format!("artifacts: [{{name: made, copy: [{CHART}]}}]"),
    );
    for (fields, words) in [
        (
            format!("sources: [{REPOSITORY}], pathPattern: '@r/{{app}}'"),
            "`pathPattern` is not supported",
        ),
        (
            "sources: [{alias: r, kind: HelmChart, name: repo}]".into(),
            "a HelmChart as the source",
        ),
    ] {
        render(&sandbox, &generator("g", &format!("{fields}, {artifact}"))).assert_refused(words);
    }
    render(&sandbox, "").assert_refused("no ArtifactGenerator in its namespace makes it");
}

#[test]
fn a_generator_that_is_rendered_later_serves_too() {
    let sandbox = repository();
    let kustomization = |name: &str| {
        format!(
            "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: {name}}},
            spec: {{path: {name}, sourceRef: {{kind: GitRepository, name: repo}}}}}}\n"
        )
    };
    let spec = format!("sources: [{REPOSITORY}], artifacts: [{{name: made, copy: [{CHART}]}}]");
    sandbox
        .write("repo/outer/k.yaml", kustomization("inner"))
        .write("repo/inner/g.yaml", generator("g", &spec));
    sandbox.write("flux.yaml", kustomization("outer") + RELEASE);
    assert!(
        sandbox
            .render("-f flux.yaml -R --source repo=repo --offline")
            .output()
            .contains("kind: Note")
    );
}
