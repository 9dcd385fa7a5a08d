//! The default output is what a controller writes to the cluster.

use serde_json::Value;

use crate::sandbox::{CHART_YAML, Run, Sandbox};

const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: repo}}}
";
const KUSTOMIZATION: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {path: apps, sourceRef: {kind: GitRepository, name: repo}}
";
const KUBECONFIG: &str = "current-context: c
contexts: [{name: c, context: {cluster: c, namespace: team}}]
clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1'}}]
";

fn object(kind: &str, name: &str, annotations: &str) -> String {
    let metadata = format!("{{name: {name}, annotations: {{{annotations}}}}}");
    format!("---\napiVersion: v1\nkind: {kind}\nmetadata: {metadata}\n")
}

fn hooks() -> String {
    let events = [
        "pre-install",
        "post-upgrade",
        "pre-delete",
        "post-rollback",
        "test",
        "pre-install,pre-delete",
    ];
    let hook = |event: &str| {
        let annotation = format!("helm.sh/hook: '{event}'");
        object("Pod", &event.replace(',', "."), &annotation)
    };
    events.map(hook).concat()
}

/// `NAMESPACE/NAME` of each object of a run with `-o json`.
#[track_caller]
fn places(run: Run) -> Vec<String> {
    let list: Value = serde_json::from_str(&run.output()).unwrap();
    let place = |object: &Value| {
        let field = |name| object["metadata"][name].as_str().unwrap_or_default();
        format!("{}/{}", field("namespace"), field("name"))
    };
    list["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(place)
        .collect()
}

#[test]
fn a_chart_prints_only_the_hooks_of_an_install_or_an_upgrade() {
    let sandbox = Sandbox::with_template(&hooks());
    let run = sandbox.render("--chart chart -n shop -o json");
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    assert!(run.stderr.contains("pre-delete"), "{}", run.stderr);
    assert_eq!(
        places(run),
        [
            "shop/pre-install",
            "shop/post-upgrade",
            "shop/pre-install.pre-delete"
        ]
    );

    let undeployed = places(sandbox.render("--chart chart -o json --as-deployed=false"));
    assert!(undeployed.contains(&"/pre-delete".into()), "{undeployed:?}");
}

#[test]
fn a_release_prints_its_tests_only_if_it_runs_them() {
    let sandbox = Sandbox::with_template(&hooks());
    let arguments = "-f release.yaml --source . -o json";
    sandbox.write("release.yaml", RELEASE);
    assert_eq!(
        places(sandbox.render(arguments)),
        [
            "shop/pre-install",
            "shop/post-upgrade",
            "shop/pre-install.pre-delete"
        ]
    );

    sandbox.write(
        "release.yaml",
        format!("{RELEASE}  test: {{enable: true}}\n"),
    );
    assert!(places(sandbox.render(arguments)).contains(&"shop/test".into()));
}

#[test]
fn an_app_keeps_its_delete_hooks_with_a_warning() {
    let sandbox = Sandbox::with_app("", "helmTemplate: {}");
    sandbox
        .write("chart/Chart.yaml", CHART_YAML)
        .write("chart/templates/t.yaml", hooks());
    let run = sandbox.render("-f app.yaml --source chart -o json");
    assert!(
        run.stderr.starts_with("warning") && run.stderr.contains("pre-delete"),
        "{}",
        run.stderr
    );
    assert!(places(run).contains(&"default/pre-delete".into()));
}

#[test]
fn what_a_controller_never_writes_is_left_out() {
    let kapp = [
        object("Pod", "kept", ""),
        object("Pod", "noop", "kapp.k14s.io/noop: ''"),
        object("Pod", "exists", "kapp.k14s.io/exists: ''"),
        "---\napiVersion: kapp.k14s.io/v1alpha1\nkind: Config\n".into(),
        "---\napiVersion: kbld.k14s.io/v1alpha1\nkind: Config\n".into(),
    ];
    let flux = [
        object("Pod", "kept", ""),
        object(
            "Pod",
            "paused",
            "kustomize.toolkit.fluxcd.io/reconcile: disabled",
        ),
        object("Pod", "ignored", "kustomize.toolkit.fluxcd.io/ssa: Ignore"),
    ];
    let sandbox = Sandbox::with_app("", "ytt: {}");
    sandbox
        .write("kapp/a.yaml", kapp.concat())
        .write("flux.yaml", KUSTOMIZATION)
        .write("flux/apps/a.yaml", flux.concat());
    assert_eq!(
        places(sandbox.render("-f app.yaml --source kapp -o json")),
        ["default/kept"]
    );
    assert_eq!(
        places(sandbox.render("-f flux.yaml --source flux -o json")),
        ["/kept"]
    );
}

#[test]
fn a_chart_takes_the_namespace_of_the_context_and_keeps_its_comments() {
    let template =
        "# {{ .Release.Namespace }}\napiVersion: v1\nkind: Pod\nmetadata:\n  name: a # kept\n";
    let sandbox = Sandbox::with_template(template);
    sandbox.write("home/.kube/config", KUBECONFIG);
    assert_eq!(
        sandbox.render("--chart chart").output(),
        "---\n# Source: shop/templates/t.yaml\n# team\napiVersion: v1\nkind: Pod\nmetadata:\n  name: a # kept\n  namespace: team\n"
    );
}

#[test]
fn a_tool_alone_sets_only_a_namespace_that_is_given() {
    let sandbox = Sandbox::new();
    sandbox
        .write("home/.kube/config", KUBECONFIG)
        .write("base/kustomization.yaml", "resources: [a.yaml]")
        .write("base/a.yaml", object("Pod", "a", ""));
    for input in ["-k base", "--ytt base/a.yaml"] {
        assert_eq!(places(sandbox.render(&format!("{input} -o json"))), ["/a"]);
        assert_eq!(
            places(sandbox.render(&format!("{input} -o json -n shop"))),
            ["shop/a"]
        );
    }
}

#[test]
fn namespaces_and_definitions_come_first_and_can_be_printed_alone() {
    let definition = "---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: regions.a.example}
spec: {group: a.example, names: {kind: Region}, scope: Cluster}
";
    let objects = [
        "apiVersion: a.example/v1\nkind: Region\nmetadata: {name: north}\n",
        "---\napiVersion: b.example/v1\nkind: Unknown\nmetadata: {name: u}\n",
        &object("Namespace", "shop", ""),
        definition,
    ];
    let sandbox = Sandbox::with_app("", "ytt: {}");
    sandbox.write("source/a.yaml", objects.concat());
    let run = sandbox.render("-f app.yaml --source source -o json");
    assert_eq!(run.stderr, "");
    assert_eq!(
        places(run),
        ["/shop", "/regions.a.example", "/north", "default/u"]
    );
    assert_eq!(
        places(sandbox.render("-f app.yaml --source source -o json --only namespace,crd")),
        ["/shop", "/regions.a.example"]
    );
    let run = sandbox.render("-f app.yaml --source source --only namspace");
    assert!(
        run.stdout.is_empty() && run.stderr.contains("no object is of a kind"),
        "{}",
        run.stderr
    );
}
