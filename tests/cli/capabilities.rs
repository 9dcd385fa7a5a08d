//! A controller's release has the capabilities of its cluster, and `helm template` has Helm's own.

use crate::diff::commit;
use crate::sandbox::{CHART_YAML, Sandbox};

const GEAR: &str = "a.example/v1/Gear";
const CRD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gears.a.example}
spec:
  group: a.example
  names: {kind: Gear}
  versions: [{name: v1, served: true}, {name: v0, served: false}]
";

fn add_release(sandbox: &Sandbox, name: &str, template: &str) {
    let release = format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: {name}, namespace: flux-system}}
spec:
  chart: {{spec: {{chart: {name}, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}
"
    );
    sandbox
        .write(&format!("cluster/{name}.yaml"), release)
        .write(&format!("{name}/Chart.yaml"), CHART_YAML)
        .write(&format!("{name}/templates/t.yaml"), template);
}

fn question(api: &str) -> String {
    format!("(.Capabilities.APIVersions.Has `{api}`)")
}

/// A checkout whose release `asker` prints its answers on one line.
fn asking(apis: &[&str]) -> Sandbox {
    let answers: String = apis
        .iter()
        .map(|api| format!(" {{{{ {} }}}}", question(api)))
        .collect();
    let sandbox = Sandbox::new();
    add_release(
        &sandbox,
        "asker",
        &format!("apiVersion: v1\nkind: Note\nmetadata: {{name: a}}\nanswers: are{answers}\n"),
    );
    commit(&sandbox);
    sandbox
}

#[track_caller]
fn answers(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.render(&format!("{arguments} --offline")).output();
    let line = output
        .lines()
        .find_map(|line| line.strip_prefix("answers: are "));
    line.unwrap().into()
}

#[test]
fn a_release_has_the_built_in_apis_of_its_version() {
    let sandbox = asking(&[
        "policy/v1/PodDisruptionBudget",
        "policy/v1beta1",
        "apps/v1/Scale",
    ]);
    assert_eq!(answers(&sandbox, "-f cluster"), "true false true");
    assert_eq!(
        answers(&sandbox, "-f cluster --kube-version 1.20.0"),
        "false true true"
    );
    assert_eq!(answers(&sandbox, "--chart asker"), "false true false");
}

#[test]
fn a_crd_counts_wherever_it_is_in_the_run() {
    for place in [
        "asker/crds/a.yaml",
        "cluster/crd.yaml",
        "other/templates/crd.yaml",
        "other/crds/a.yaml",
    ] {
        let sandbox = asking(&[GEAR, "a.example/v1", "a.example/v0"]);
        add_release(&sandbox, "other", "");
        assert_eq!(answers(&sandbox, "-f cluster"), "false false false");
        sandbox.write(place, CRD);
        for flags in [
            "",
            "--as-deployed=false",
            "--recursive",
            "--recursive hr/asker",
        ] {
            assert_eq!(
                answers(&sandbox, &format!("-f cluster {flags}")),
                "true true false",
                "{place} {flags}"
            );
        }
    }
}

#[test]
fn a_chart_may_define_an_api_where_it_is_missing() {
    let sandbox = asking(&[]);
    let template = format!("{{{{ if not {} }}}}\n{CRD}{{{{ end }}}}", question(GEAR));
    add_release(&sandbox, "one", &template);
    add_release(&sandbox, "two", &template);
    let output = sandbox.render("-f cluster --recursive").output();
    assert_eq!(
        output.matches("name: gears.a.example").count(),
        2,
        "{output}"
    );
}

#[test]
fn a_new_crd_changes_the_releases_that_ask_for_it() {
    let sandbox = asking(&[GEAR]);
    sandbox.write("cluster/crd.yaml", CRD);
    let output = sandbox
        .run("diff -f cluster --recursive --base HEAD")
        .stdout;
    assert!(output.contains("-   are false\n+   are true\n"), "{output}");
}

#[test]
fn a_list_without_kinds_does_not_silence_the_warning() {
    let sandbox = asking(&[GEAR]);
    for input in ["-f cluster", "--chart asker"] {
        let warns = |apis| {
            sandbox
                .render(&format!("{input} --api-versions {apis}"))
                .stderr
                .contains(GEAR)
        };
        assert_eq!(
            [
                "a.example/v1",
                "a.example/v1,a.example/v1/Wheel",
                "b.example/v1"
            ]
            .map(warns),
            [true, false, false]
        );
    }
}

#[test]
fn a_version_of_kapp_controller_chooses_its_helm() {
    let sandbox = Sandbox::with_app("", "helmTemplate: {}");
    sandbox.write("chart/Chart.yaml", CHART_YAML).write(
        "chart/templates/t.yaml",
        "answers: are {{ .Capabilities.HelmVersion.Version }}",
    );
    let helm = |flags| answers(&sandbox, &format!("-f app.yaml --source chart {flags}"));
    assert_eq!(helm(""), "v4.2.0");
    assert_eq!(helm("--kapp-controller-version v0.53.1"), "v3.19.0");
    assert_eq!(
        helm("--kapp-controller-version v0.53.1 --helm-version 4"),
        "v4.2.0"
    );
}
