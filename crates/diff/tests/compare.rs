//! Compares small sets of objects, and reads the reports.

use std::sync::Arc;

use base::{Secrecy, Source};
use diff::{Base, EncryptedChange, Failure, Object, Report, show};
use k8s::Identity;
use manifest::Manifest;
use redact::Redactor;
use serde_json::{Value, json};

fn stream(content: &Value) -> Source {
    Source::new("", content.to_string(), Secrecy::Objects)
}

fn object(content: &Value) -> Object {
    Object::new(
        Manifest::read_all(&stream(content)).unwrap().remove(0),
        None,
    )
}

fn release(name: &str) -> Identity {
    Identity::new("", "HelmRelease", "web", name)
}

fn owned(owner: &str, value: &str) -> Object {
    let mut object =
        object(&json!({"kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"v": value}}));
    object.owner = Some(release(owner));
    object
}

fn compare(before: Vec<Object>, after: Vec<Object>, base: Base) -> Report {
    diff::compare(before, after, base, &[], &Redactor::none())
}

/// Each changed field as `path: before -> after`.
fn fields(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for object in &report.objects {
        let diff::Change::Changed(fields) = &object.change else {
            panic!("{} is added or removed", object.id);
        };
        for field in fields {
            let [old, new] = [&field.before, &field.after]
                .map(|side| side.as_ref().map_or("none".into(), Value::to_string));
            lines.push(format!("{}: {old} -> {new}", field.path));
        }
    }
    lines
}

fn pod(spec: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec})
}

#[test]
fn a_null_counts_in_a_custom_resource_unless_the_cluster_pruned_it() {
    let custom = |spec| {
        vec![object(
            &json!({"apiVersion": "a.io/v1", "kind": "A", "metadata": {"name": "a"}, "spec": spec}),
        )]
    };
    let with_null = || custom(json!({"a": null}));
    let report = compare(custom(json!({})), with_null(), Base::Rendered);
    assert!(show::text(&report, false).ends_with("  spec.a\n+   null\n"));
    assert!(!compare(custom(json!({})), with_null(), Base::Cluster).has_changes());
    assert_eq!(
        fields(&compare(
            custom(json!({"a": 1})),
            with_null(),
            Base::Cluster
        )),
        ["spec.a: 1 -> null"]
    );
    let built_in = |spec| vec![object(&pod(spec))];
    assert!(
        !compare(
            built_in(json!({})),
            built_in(json!({"a": null})),
            Base::Rendered
        )
        .has_changes()
    );
}

#[test]
fn the_last_copy_counts_and_a_change_to_any_copy_shows() {
    let before = || vec![owned("x", "1"), owned("y", "2")];
    let swapped = compare(
        before(),
        vec![owned("y", "2"), owned("x", "1")],
        Base::Rendered,
    );
    assert_eq!(fields(&swapped), [r#"data.v: "2" -> "1""#]);
    let first = compare(
        before(),
        vec![owned("x", "3"), owned("y", "2")],
        Base::Rendered,
    );
    assert_eq!(fields(&first), [r#"data.v: "1" -> "3""#]);
    assert!(show::text(&first, false).contains("HelmRelease web/x:\n~ ConfigMap a\n"));
    let fought_over = compare(vec![owned("y", "2")], before(), Base::Cluster);
    assert_eq!(fields(&fought_over), [r#"data.v: "2" -> "1""#]);
}

#[test]
fn failures_come_first_in_every_format_and_fit_a_comment() {
    let mut report = Report::default();
    for index in 0..500 {
        report.failures.push(Failure {
            clusters: Vec::new(),
            owner: release(&index.to_string()),
            message: "``` broken\n".repeat(200),
        });
    }
    report.warnings.push("one\ntwo".into());
    assert!(!report.has_changes() && !show::markdown(&report).contains("No changes"));
    report.encrypted.push(EncryptedChange {
        file: "db.yaml".into(),
        field: "data.a".into(),
    });
    assert!(report.has_changes());
    let markdown = show::markdown(&report);
    assert!(
        markdown.starts_with("**500 failures")
            && markdown.contains("````diff\n")
            && markdown.len() < 65_536
    );
    for text in [markdown, show::text(&report, false)] {
        for part in [
            "! HelmRelease web/0\n",
            "! one\n  two\n",
            "~ db.yaml: data.a\n",
        ] {
            assert!(text.contains(part), "{part}");
        }
    }
    let json: Value = serde_json::from_str(&show::json(&report)).unwrap();
    assert_eq!(
        json["failures"][1]["owner"],
        json!({"kind": "HelmRelease", "namespace": "web", "name": "1"})
    );
    assert_eq!(
        (&json["warnings"][0], &json["encrypted"][0]["file"]),
        (&json!("one\ntwo"), &json!("db.yaml"))
    );
}

/// What was applied, what the cluster made of it, and the render that drops a field and a variable.
fn applied_live_and_rendered() -> [Value; 3] {
    let container = json!({"name": "c", "env": [{"name": "OLD", "value": "hunter2"}]});
    let mut applied =
        pod(json!({"hostNetwork": true, "securityContext": {}, "containers": [container]}));
    applied["metadata"]["labels"] = json!({"kapp.k14s.io/app": "1"});
    let mut live = applied.clone();
    live["spec"]["dnsPolicy"] = "ClusterFirst".into();
    live["spec"]["securityContext"]["fsGroup"] = 1.into();
    live["spec"]["containers"] = json!([container, {"name": "sidecar"}]);
    [applied, live, pod(json!({"containers": [{"name": "c"}]}))]
}

const REMOVED: [&str; 2] = [
    r#"spec.containers[name=c].env: [{"name":"OLD","value":"hunter2"}] -> none"#,
    "spec.hostNetwork: true -> none",
];

#[test]
fn each_record_of_the_last_apply_shows_the_same_removals() {
    let [applied, live, rendered] = applied_live_and_rendered();
    let mut given = object(&live);
    given.applied = Some(applied.clone());
    let mut annotated = live.clone();
    annotated["metadata"]["annotations"] = json!({"kapp.k14s.io/original": applied.to_string()});
    let env = json!({r#"k:{"name":"OLD"}"#: {".": {}, "f:name": {}, "f:value": {}}});
    let spec = json!({"f:hostNetwork": {}, "f:securityContext": {}, "f:containers": {r#"k:{"name":"c"}"#: {"f:name": {}, "f:env": env}}});
    let mut managed = live.clone();
    managed["metadata"]["managedFields"] = json!([
        {"manager": "helm", "operation": "Apply", "fieldsV1": {"f:spec": spec, "f:metadata": {"f:labels": {"f:kapp.k14s.io/app": {}}}}},
        {"manager": "helm", "operation": "Update", "fieldsV1": {"f:spec": {"f:dnsPolicy": {}}}},
    ]);
    for live in [given, object(&annotated), object(&managed)] {
        let report = compare(vec![live.clone()], vec![object(&rendered)], Base::Cluster);
        assert_eq!(fields(&report), REMOVED);
        assert!(report.warnings.is_empty());
        let ignored = ["metadata", "spec.hostNetwork"].map(|text| text.parse().unwrap());
        let report = diff::compare(
            vec![live],
            vec![object(&rendered)],
            Base::Cluster,
            &ignored,
            &Redactor::none(),
        );
        assert_eq!(fields(&report), REMOVED[..1]);
    }
    let report = compare(vec![object(&live)], vec![object(&rendered)], Base::Cluster);
    assert!(!report.has_changes() && report.warnings[0].contains("Pod a"));
}

#[test]
fn a_removed_value_is_masked_in_an_object_that_secrets_flow_into() {
    let [applied, live, mut rendered] = applied_live_and_rendered();
    let mut shadow = rendered.clone();
    rendered["spec"]["containers"][0]["image"] = "app:ab".into();
    shadow["spec"]["containers"][0]["image"] = "app:cd".into();
    let mut redactor = Redactor::new(&[], Arc::default());
    redactor.add_flow(&stream(&rendered), Some(&stream(&shadow)));
    let mut live = object(&live);
    live.applied = Some(applied);
    let report = diff::compare(
        vec![live],
        vec![object(&rendered)],
        Base::Cluster,
        &[],
        &redactor,
    );
    assert_eq!(report.images[0].after.as_deref(), Some("app:***"));
    assert_eq!(
        fields(&report)[1..],
        [
            r#"spec.containers[name=c].env: [{"name":"***","value":"***"}] -> none"#,
            REMOVED[1]
        ]
    );
}

fn with_spec(api_version: &str, kind: &str, spec: &Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": spec})
}

/// The object as a server-side apply leaves it, with these fields of its `spec` owned.
fn managed(mut live: Value, fields: Value) -> Object {
    let entry = json!({"manager": "kustomize-controller", "operation": "Apply", "fieldsV1": {"f:spec": fields}});
    live["metadata"]["managedFields"] = json!([entry]);
    object(&live)
}

fn against_cluster(live: Object, rendered: &Value) -> Vec<String> {
    fields(&compare(vec![live], vec![object(rendered)], Base::Cluster))
}

#[test]
fn an_empty_map_that_has_a_meaning_is_compared_with_the_cluster() {
    let pods = json!({"matchLabels": {"app": "web"}});
    let peer = |peer| json!({"ingress": [{"from": [peer]}]});
    let cases = [
        (
            "networking.k8s.io/v1",
            "NetworkPolicy",
            peer(json!({"podSelector": pods})),
            peer(json!({"podSelector": pods, "namespaceSelector": {}})),
            "spec.ingress[0].from[0].namespaceSelector",
        ),
        (
            "policy/v1",
            "PodDisruptionBudget",
            json!({}),
            json!({"selector": {}}),
            "spec.selector",
        ),
        (
            "argoproj.io/v1alpha1",
            "Application",
            json!({"syncPolicy": {}}),
            json!({"syncPolicy": {"automated": {}}}),
            "spec.syncPolicy.automated",
        ),
    ];
    for (api_version, kind, without, with, path) in cases {
        let without = with_spec(api_version, kind, &without);
        let with = with_spec(api_version, kind, &with);
        assert_eq!(
            against_cluster(object(&without), &with),
            [format!("{path}: none -> {{}}")]
        );
        let mut live = object(&with);
        live.applied = Some(with);
        assert_eq!(
            against_cluster(live, &without),
            [format!("{path}: {{}} -> none")]
        );
    }
    let dropped_by_server = pod(json!({"nodeSelector": {}}));
    assert!(against_cluster(object(&pod(json!({}))), &dropped_by_server).is_empty());
}

#[test]
fn a_field_that_leaves_an_item_of_an_atomic_list_is_removed_unless_it_is_a_default() {
    let policy = |rule| {
        with_spec(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            &json!({"ingress": [rule]}),
        )
    };
    let from = json!([{"ipBlock": {"cidr": "192.0.2.0/24"}}]);
    let live = policy(json!({"from": from, "ports": [{"port": 80, "protocol": "TCP"}]}));
    let live = managed(live, json!({"f:ingress": {}}));
    let unchanged = policy(json!({"from": from, "ports": [{"port": 80}]}));
    assert!(against_cluster(live.clone(), &unchanged).is_empty());
    assert_eq!(
        against_cluster(live, &policy(json!({"ports": [{"port": 80}]}))),
        [format!("spec.ingress[0].from: {from} -> none")]
    );

    let route = |rule| with_spec("a.example/v1", "Route", &json!({"rules": [rule]}));
    let live = route(json!({"to": "web", "host": "a.example", "weight": 1}));
    let mut live = managed(live, json!({"f:rules": {}}));
    let rendered = route(json!({"to": "web"}));
    assert_eq!(against_cluster(live.clone(), &rendered).len(), 2);
    let schema = json!({"items": {"properties": {"host": {}, "weight": {"default": 1}}}});
    live.defaulted_keys = Some(Arc::new(diff::defaulted_keys(&schema)));
    assert_eq!(
        against_cluster(live, &rendered),
        [r#"spec.rules[0].host: "a.example" -> none"#]
    );
}

#[test]
fn a_field_that_leaves_an_atomic_map_is_removed_unless_it_is_a_default() {
    let binding = |reference| {
        with_spec(
            "admissionregistration.k8s.io/v1",
            "ValidatingAdmissionPolicyBinding",
            &json!({"paramRef": reference}),
        )
    };
    let live = binding(json!({"apiVersion": "v1", "name": "a", "namespace": "shop"}));
    assert_eq!(
        against_cluster(
            managed(live, json!({"f:paramRef": {}})),
            &binding(json!({"name": "a"}))
        ),
        [r#"spec.paramRef.namespace: "shop" -> none"#]
    );
}
