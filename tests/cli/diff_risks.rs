//! What `diff` lists as a risk.

use serde_json::Value;

use crate::diff::commit;
use crate::sandbox::{CHART_YAML, Sandbox};

const KUSTOMIZATION: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization";
const NOTHING: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: filler}\n";

fn object(kind: &str, annotations: &str, fields: &str) -> String {
    let (api_version, kind) = kind.split_once(' ').unwrap();
    let metadata = format!("{{name: a, namespace: shop, annotations: {{{annotations}}}}}");
    format!("---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {metadata}, {fields}}}\n")
}

fn claim(annotations: &str) -> String {
    object("v1 PersistentVolumeClaim", annotations, "")
}

fn kustomization(name: &str, fields: &str) -> String {
    let source = "sourceRef: {kind: GitRepository, name: repo}";
    let metadata = format!("metadata: {{name: {name}, namespace: shop}}");
    format!("---\n{KUSTOMIZATION}\n{metadata}\nspec: {{path: {name}, {source}, {fields}}}\n")
}

fn application(policy: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: repo, namespace: argocd}}\n\
         spec:\n  source: {{repoURL: 'https://git.example/fleet', path: app}}\n  \
         destination: {{name: in-cluster, namespace: shop}}\n  syncPolicy: {{{policy}}}\n"
    )
}

/// "RISK KIND" for each risk of a change that writes these files.
fn risks(before: &[(&str, &str)], after: &[(&str, &str)]) -> Vec<String> {
    let sandbox = Sandbox::new();
    for (name, text) in before {
        sandbox.write(name, text);
    }
    commit(&sandbox);
    for (name, text) in after {
        sandbox.write(name, text);
    }
    let run = sandbox.run("diff -f entry.yaml -R --source . --offline --base HEAD -o json");
    assert_eq!(run.status, Some(1), "{}", run.stderr);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let risks = report["risks"].as_array().unwrap().iter();
    risks
        .map(|risk| format!("{} {}", risk["risk"], risk["kind"]).replace('"', ""))
        .collect()
}

#[test]
fn only_a_change_that_the_server_refuses_is_a_risk() {
    let storage = |size| format!("spec: {{resources: {{requests: {{storage: {size}}}}}}}");
    let (small, large) = (storage("900Mi"), storage("1Gi"));
    for (kind, before, after, is_risk) in [
        (
            "apps/v1 Deployment",
            "spec: {selector: {matchLabels: {a: b}}}",
            "spec: {selector: {matchLabels: {a: c}}}",
            true,
        ),
        (
            "apps/v1 Deployment",
            "spec: {replicas: 1}",
            "spec: {replicas: 2}",
            false,
        ),
        (
            "parts.example/v1 Deployment",
            "spec: {selector: a}",
            "spec: {selector: b}",
            false,
        ),
        (
            "apps/v1 StatefulSet",
            "spec: {}",
            "spec: {podManagementPolicy: Parallel}",
            true,
        ),
        (
            "apps/v1 StatefulSet",
            "spec: {}",
            "spec: {podManagementPolicy: OrderedReady}",
            false,
        ),
        ("v1 Service", "spec: {}", "spec: {clusterIP: None}", true),
        (
            "v1 Service",
            "spec: {clusterIP: 10.0.0.1}",
            "spec: {}",
            false,
        ),
        ("v1 PersistentVolumeClaim", &large, &small, true),
        ("v1 PersistentVolumeClaim", &small, &large, false),
        (
            "v1 Secret",
            "immutable: true, stringData: {a: b}",
            "immutable: true, stringData: {a: c}",
            true,
        ),
        (
            "v1 ConfigMap",
            "data: {a: b}",
            "immutable: true, data: {a: c}",
            false,
        ),
    ] {
        let found = risks(
            &[
                ("entry.yaml", &kustomization("app", "")),
                ("app/a.yaml", &object(kind, "", before)),
            ],
            &[("app/a.yaml", &object(kind, "", after))],
        );
        assert_eq!(
            found.len(),
            usize::from(is_risk),
            "{kind}: {before} to {after}"
        );
    }
}

#[test]
fn what_is_made_anew_is_a_risk_only_if_it_holds_data() {
    let objects = |word: &str| {
        object(
            "batch/v1 Job",
            "",
            &format!("spec: {{template: {{spec: {{hostname: {word}}}}}}}"),
        ) + &object(
            "v1 PersistentVolumeClaim",
            "",
            &format!("spec: {{storageClassName: {word}}}"),
        )
    };
    let found = risks(
        &[
            ("entry.yaml", &kustomization("app", "force: true")),
            ("app/a.yaml", &objects("a")),
        ],
        &[("app/a.yaml", &objects("b"))],
    );
    assert_eq!(found, ["immutable PersistentVolumeClaim"]);
}

#[test]
fn a_removed_claim_goes_by_its_controllers_rules() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a}\n\
        spec: {chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: repo}}}}\n";
    let app = "apiVersion: kappctrl.k14s.io/v1alpha1\nkind: App\nmetadata: {name: a}\n\
        spec: {template: [ytt: {paths: [app]}]}\n";
    let (prunes, keeps) = (
        kustomization("app", "prune: true"),
        kustomization("app", "prune: false"),
    );
    let automated = application("automated: {prune: true}");
    for (owner, annotation, risk) in [
        (prunes.as_str(), "", "deleted"),
        (
            &prunes,
            "kustomize.toolkit.fluxcd.io/prune: disabled",
            "orphaned",
        ),
        (&keeps, "", "orphaned"),
        (release, "", "deleted"),
        (release, "helm.sh/resource-policy: keep", "orphaned"),
        (app, "", "deleted"),
        (app, "kapp.k14s.io/delete-strategy: orphan", "orphaned"),
        (&automated, "", "deleted"),
        (
            &automated,
            "argocd.argoproj.io/sync-options: Prune=false",
            "orphaned",
        ),
        (&application(""), "", "may-be-deleted"),
    ] {
        let claim = claim(annotation);
        let found = risks(
            &[
                ("entry.yaml", owner),
                ("app/a.yaml", &claim),
                ("chart/Chart.yaml", CHART_YAML),
                ("chart/templates/a.yaml", &claim),
            ],
            &[("app/a.yaml", NOTHING), ("chart/templates/a.yaml", NOTHING)],
        );
        assert_eq!(
            found,
            [format!("{risk} PersistentVolumeClaim")],
            "{owner}{annotation}"
        );
    }
}

#[test]
fn a_removed_owner_takes_its_claim_only_if_it_is_deleted_itself() {
    for (parent, child, risk) in [
        ("prune: true", "prune: true", "deleted"),
        ("prune: false", "prune: true", "orphaned"),
        (
            "prune: true",
            "prune: true, deletionPolicy: Orphan",
            "orphaned",
        ),
        (
            "prune: true",
            "prune: false, deletionPolicy: Delete",
            "deleted",
        ),
    ] {
        let found = risks(
            &[
                ("entry.yaml", &kustomization("parent", parent)),
                ("parent/a.yaml", &kustomization("app", child)),
                ("app/a.yaml", &claim("")),
            ],
            &[("parent/a.yaml", NOTHING)],
        );
        assert_eq!(
            found,
            [format!("{risk} PersistentVolumeClaim")],
            "{parent}; {child}"
        );
    }
}

#[test]
fn a_kept_claim_goes_with_its_namespace() {
    let objects = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n".to_owned()
        + &claim("kustomize.toolkit.fluxcd.io/prune: disabled");
    let found = risks(
        &[
            ("entry.yaml", &kustomization("app", "prune: true")),
            ("app/a.yaml", &objects),
        ],
        &[("app/a.yaml", NOTHING)],
    );
    assert_eq!(
        found,
        ["deleted Namespace", "deleted PersistentVolumeClaim"]
    );
}

#[test]
fn a_removed_install_with_noop_delete_leaves_its_claim() {
    let package = "apiVersion: data.packaging.carvel.dev/v1alpha1
kind: Package
metadata: {name: web.example.com.1.0.0, namespace: shop}
spec:
  refName: web.example.com
  version: 1.0.0
  template:
    spec:
      fetch: [inline: {paths: {a.yaml: '{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}}'}}]
      template: [ytt: {}]
";
    for (noop_delete, risk) in [(false, "deleted"), (true, "orphaned")] {
        let reference = "{refName: web.example.com, versionSelection: {constraints: 1.0.0}}";
        let spec = format!("spec: {{packageRef: {reference}, noopDelete: {noop_delete}}}");
        let install = object("packaging.carvel.dev/v1alpha1 PackageInstall", "", &spec);
        let found = risks(
            &[
                (
                    "entry.yaml",
                    &(kustomization("app", "prune: true") + "---\n" + package),
                ),
                ("app/a.yaml", &install),
            ],
            &[("app/a.yaml", NOTHING)],
        );
        assert_eq!(found, [format!("{risk} PersistentVolumeClaim")]);
    }
}
