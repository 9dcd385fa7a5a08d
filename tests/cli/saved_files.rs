//! Files as editors on any system save them give the same objects.

use crate::sandbox::{CHART_YAML, Run, Sandbox};

const FILES: [(&str, &str); 7] = [
    (
        "my app.yaml",
        "apiVersion: kappctrl.k14s.io/v1alpha1\nkind: App\nmetadata: {name: web}\nspec:\n  template:\n  - helmTemplate:\n      \
         valuesFrom:\n      - path: prod.yaml\n      - secretRef: {name: more}\n---\napiVersion: v1\nkind: Secret\n\
         metadata: {name: more}\nstringData:\n  values.yaml: |\n    from: secret\n",
    ),
    ("dépôt/Chart.yaml", CHART_YAML),
    ("dépôt/.helmignore", "ignored.yaml\nother\n"),
    ("dépôt/values.yaml", "text: |-\n  première\n  seconde\n"),
    (
        "dépôt/values.schema.json",
        "{\n\"required\": [\"text\"]\n}\n",
    ),
    ("dépôt/prod.yaml", "size: 3\n"),
    (
        "dépôt/templates/a.yaml",
        "kind: A\n{{- if true }}\nvalues: {{ toJson .Values }}\n{{- end }}\n",
    ),
];

fn objects(save: fn(&str) -> Vec<u8>) -> serde_json::Value {
    let sandbox = Sandbox::new();
    for (name, text) in FILES.iter() {
        _ = sandbox.write(name, save(text))
    }
    sandbox.write("dépôt/templates/ignored.yaml", "kind: B");
    let output = Run::of(sandbox.command().args([
        "render",
        "-f",
        "my app.yaml",
        "--source",
        "dépôt",
        "-o",
        "json",
    ]))
    .output();
    serde_json::from_str::<serde_json::Value>(&output).unwrap()["items"].take()
}

#[test]
fn each_way_of_saving() {
    let expected = serde_json::json!([{"kind": "A", "values": {"from": "secret", "size": 3, "text": "première\nseconde"}}]);
    assert_eq!(objects(|text| text.into()), expected);
    assert_eq!(objects(|text| text.trim_end().into()), expected);
    assert_eq!(objects(|text| text.replace('\n', "\r\n").into()), expected);
    assert_eq!(objects(|text| format!("\u{feff}{text}").into()), expected);
    assert_eq!(
        objects(|text| format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()),
        expected
    );
    assert_eq!(
        objects(|text| format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect()),
        expected
    );
}

#[test]
fn latin_1_is_refused_where_it_would_reach_an_object() {
    let sandbox = Sandbox::with_template("");
    assert!(
        sandbox
            .write("chart/templates/t.yaml", b"{{/* caf\xe9 */}}a: 1")
            .render("--chart chart")
            .output()
            .ends_with("a: 1\n")
    );
    sandbox
        .write("chart/templates/t.yaml", b"\na: caf\xe9")
        .render("--chart chart")
        .assert_refused("chart/templates/t.yaml:2:7");
    sandbox
        .write("chart/values.yaml", b"a: caf\xe9")
        .render("--chart chart")
        .assert_refused("chart/values.yaml:1:7");
}

type Save = fn(&str) -> Vec<u8>;

const WAYS: [Save; 4] = [
    |text| text.trim_end().into(),
    |text| text.replace('\n', "\r\n").into(),
    |text| format!("\u{feff}{text}").into(),
    utf_16,
];

fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

#[test]
fn a_flux_repository_saved_in_each_way() {
    let files = [
        (
            "mon dépôt/sync.yaml",
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}\nspec:\n  path: mes apps\n  \
             sourceRef: {kind: GitRepository, name: repo}\n  postBuild:\n    substitute: {word: première}\n",
        ),
        (
            "mon dépôt/mes apps/web.yaml",
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  \
             chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: repo}}}\n  values:\n    text: |-\n      ${word}\n      seconde\n",
        ),
        ("mon dépôt/chart/Chart.yaml", CHART_YAML),
        (
            "mon dépôt/chart/templates/t.yaml",
            "apiVersion: v1\nkind: A\nmetadata: {name: a}\ntext: {{ toJson .Values.text }}\n",
        ),
    ];
    for save in WAYS {
        let sandbox = Sandbox::new();
        for (name, text) in files.iter() {
            _ = sandbox.write(name, save(text))
        }
        let arguments = [
            "render",
            "hr/web",
            "-R",
            "-f",
            "mon dépôt/sync.yaml",
            "--source",
            "repo=mon dépôt",
            "-o",
            "json",
        ];
        let output = Run::of(sandbox.command().args(arguments)).output();
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(&output).unwrap()["items"][0]["text"],
            "première\nseconde"
        );
    }
}

#[test]
fn an_application_a_resource_set_and_the_project_file_saved_in_each_way() {
    let application = "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source:
    repoURL: https://git.example/shop
    path: chart
    helm:
      values: |
        text: |-
          première
          seconde
";
    let set = "apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: web, namespace: shop}
spec:
  inputs: [word: première]
  resourcesTemplate: |
    apiVersion: v1
    kind: FromSet
    metadata: {name: a}
    text: |-
      << inputs.word >>
      seconde
";
    let project = "version: 1
clusters:
  shop:
    roots:
    - société
    kubeVersion: 1.31.0
";
    let template = "apiVersion: v1
kind: FromChart
metadata: {name: a}
text: {{ toJson .Values.text }}
version: {{ .Capabilities.KubeVersion }}
";
    for save in WAYS {
        let sandbox = Sandbox::with_template(template);
        sandbox
            .write("société/application.yaml", save(application))
            .write("société/set.yaml", save(set))
            .write("apptemplate.yaml", save(project));
        crate::diff::git(&sandbox, "init");
        let output = sandbox.render("--offline --source . -o json").output();
        let output: serde_json::Value = serde_json::from_str(&output).unwrap();
        let items = output["items"].as_array().unwrap();
        let of_kind = |kind| items.iter().find(|item| item["kind"] == kind).unwrap();
        assert_eq!(of_kind("FromSet")["text"], "première\nseconde");
        assert_eq!(of_kind("FromChart")["text"], "première\nseconde");
        assert_eq!(of_kind("FromChart")["version"], "v1.31.0");
    }
}

#[test]
fn what_the_reference_tool_misreads_is_a_warning() {
    let sandbox = Sandbox::with_template("size: {{ len .Values.a }}");
    let warnings = |file: &str, content: Vec<u8>, arguments| {
        let run = sandbox.write(file, content).render(arguments);
        assert_eq!(run.status, Some(0), "{}", run.stderr);
        run.stderr
    };
    let (chart, line) = (
        "--chart chart --values v.yaml",
        format!("a: {}", "x".repeat(4093)),
    );
    assert!(
        warnings("v.yaml", line.clone().into(), chart)
            .contains("Helm loses the last line of `v.yaml`")
    );
    assert_eq!(warnings("v.yaml", format!("{line}\n").into(), chart), "");
    assert!(
        warnings("chart/values.yaml", utf_16("a: b"), "--chart chart")
            .contains("`chart/values.yaml`, which is in UTF-16")
    );
    assert!(
        warnings("t.yml", "\u{feff}a: b".into(), "--ytt t.yml").contains("ytt misreads `t.yml`")
    );
    assert_eq!(warnings("t.yml", "a: b".into(), "--ytt t.yml"), "");
}

#[test]
fn a_pasted_no_break_space_is_named() {
    let sandbox = Sandbox::with_template("a: {{ .Values.a }}");
    sandbox.write("chart/values.yaml", "a:\u{a0}1\nb: 2\n");
    sandbox
        .render("--chart chart")
        .assert_refused("chart/values.yaml:1:3 holds a no-break space");
    sandbox
        .write("chart/values.yaml", "a: 1\n")
        .write("chart/templates/t.yaml", "a: {{\u{a0}.Values.a }}");
    sandbox
        .render("--chart chart")
        .assert_refused("chart/templates/t.yaml:1:6 holds a no-break space");
}
