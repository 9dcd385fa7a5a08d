//! Each document in testdata/admission is a sound object with a list of `mistakes`, which is taken off it. A mistake is
//! a JSON pointer, the value to put there, and the rule that must refuse the result. A definition counts for the
//! documents after it. tests/e2e/verdicts.sh puts the same objects to a real server.
//!
//! The tests after that one cover what a server cannot tell us: messages, warnings and other releases.

use std::fs;
use std::path::Path;

use admission::{Fault, RULES, Validator, Verdict};
use base::{Secrecy, Source};
use serde_json::{Value, json};
use yaml::{Node, Preset};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn parse(text: &str) -> Vec<Node> {
    let documents = yaml::parse(&Source::new(
        "object.yaml",
        text.to_owned(),
        Secrecy::Public,
    ));
    documents
        .unwrap()
        .into_iter()
        .map(|document| document.root)
        .collect()
}

fn validator(version: &str) -> Validator {
    Validator::new(&version.parse().unwrap())
}

fn faults(validator: &Validator, text: &str) -> Vec<Fault> {
    match validator.judge(&parse(text)[0]) {
        Verdict::Checked(faults) => faults,
        Verdict::NoSchema => panic!("no schema for {text}"),
    }
}

/// `LINE LEVEL RULE: MESSAGE (HELP)` for each fault.
fn said(validator: &Validator, text: &str) -> Vec<String> {
    let line = |fault: Fault| {
        let level = if fault.is_error { "error" } else { "warning" };
        let help = fault
            .help
            .map(|help| format!(" ({help})"))
            .unwrap_or_default();
        format!(
            "{} {level} {}: {}{help}",
            fault.span.line(),
            fault.rule,
            fault.message
        )
    };
    faults(validator, text).into_iter().map(line).collect()
}

fn with_value(object: &Value, pointer: &str, value: &Value) -> Value {
    let mut object = object.clone();
    let (way, last) = pointer.rsplit_once('/').unwrap();
    match object.pointer_mut(way).unwrap() {
        Value::Array(items) => items[last.parse::<usize>().unwrap()] = value.clone(),
        map => map[last.replace("~1", "/")] = value.clone(),
    }
    object
}

#[test]
fn sound_objects_pass_and_each_mistake_breaks_its_rule() {
    let mut failures = Vec::new();
    let mut tried = 0;
    for file in fs::read_dir(Path::new(REPOSITORY).join("testdata/admission")).unwrap() {
        let mut validator = validator("1.34");
        for document in parse(&fs::read_to_string(file.unwrap().path()).unwrap()) {
            let mut object = yaml::to_json(&document, &Preset::KUBERNETES).unwrap();
            let mistakes = object.as_object_mut().unwrap().remove("mistakes").unwrap();
            let errors = |object: &Value| {
                let mut faults = faults(&validator, &object.to_string());
                faults.retain(|fault| fault.is_error);
                faults
            };
            failures.extend(
                errors(&object)
                    .into_iter()
                    .map(|fault| format!("{}: {}", object["kind"], fault.message)),
            );
            for mistake in mistakes.as_array().unwrap() {
                let found = errors(&with_value(
                    &object,
                    mistake[0].as_str().unwrap(),
                    &mistake[1],
                ));
                let rules: Vec<_> = found.iter().map(|fault| fault.rule).collect();
                if !rules.contains(&mistake[2].as_str().unwrap()) {
                    failures.push(format!("{} with {mistake}: {rules:?}", object["kind"]));
                }
                tried += 1;
            }
            validator.add_definition(&document);
        }
    }
    assert!(tried > 0 && failures.is_empty(), "{failures:#?}");
}

#[test]
fn a_fault_is_said_once_at_its_line_and_without_its_value() {
    let pod = "
apiVersion: v1
kind: Pod
metadata:
  name: web
  labels: {token: hunter2!, same: a, same: a, other: a, other: b}
spec:
  volums: [{name: data}]
  containers:
    - name: web
      ports: [{containerPort: '80'}]
      volumeMounts: [{name: data, mountPath: /data}]
";
    assert_eq!(
        said(&validator("1.34"), pod),
        [
            "6 error invalid-label: `metadata.labels.token` is not a valid label value (use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end)",
            "6 warning repeated-field: `metadata.labels.same` is given twice",
            "6 error repeated-field: `metadata.labels.other` is given twice",
            "8 error unknown-field: `spec.volums` is not a known field (did you mean `volumes`?)",
            "10 error missing-field: `spec.containers[0]` lacks `image`",
            "11 error wrong-type: `spec.containers[0].ports[0].containerPort` must be a whole number, but is a string (take the quotes away)",
        ]
    );
}

#[test]
fn a_merged_key_may_be_replaced() {
    let object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: &all {a: b}}, data: {<<: *all, a: c}}";
    assert_eq!(said(&validator("1.34"), object), [""; 0]);
}

#[test]
fn a_version_is_deprecated_and_then_removed() {
    let budget = "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a}}";
    assert_eq!(
        ["1.24", "1.25"].map(|version| said(&validator(version), budget).concat()),
        [
            "1 warning deprecated-api: `apiVersion` names a version of PodDisruptionBudget that is removed in Kubernetes 1.25 (use `policy/v1`)",
            "1 error unserved-api: `apiVersion` names a version of PodDisruptionBudget that was removed in Kubernetes 1.25 (use `policy/v1`)",
        ]
    );
    let optional = "{apiVersion: resource.k8s.io/v1beta1, kind: DeviceClass, metadata: {name: a}}";
    assert!(!faults(&validator("1.34"), optional)[0].is_error);
}

#[test]
fn a_field_is_judged_by_the_release() {
    let levels = |version, field: &str| {
        let service = format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: a}}, spec: {{clusterIP: None, {field}}}}}"
        );
        faults(&validator(version), &service)
            .iter()
            .map(|fault| fault.is_error)
            .collect::<Vec<_>>()
    };
    assert_eq!(levels("1.29", "trafficDistribution: PreferClose"), [true]);
    assert_eq!(
        levels("1.30", "trafficDistribution: PreferClose"),
        [false; 0]
    );
    assert_eq!(levels("1.34", "futureField: 1"), [true]);
    assert_eq!(levels("1.99", "futureField: 1"), [false]);
    assert_eq!(levels("1.99", "selectors: []"), [false]);
    assert_eq!(levels("1.99", "selecter: {}"), [true]);
}

#[test]
fn an_older_server_takes_a_faulty_stateful_set() {
    let object = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {selector: {matchLabels: {a: b}},
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a}]}}}}";
    assert_eq!(
        ["1.33", "1.34"].map(|version| faults(&validator(version), object)[0].is_error),
        [false, true]
    );
}

#[test]
fn a_placeholder_is_never_an_error() {
    let object = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: '${NAME}'}, spec: {replicas: placeholder-count,
        selector: {matchLabels: {app: placeholder-app}}, template: {metadata: {labels: {app: web}},
        spec: {containers: [{name: web, image: web}]}}}}";
    assert_eq!(
        said(&validator("1.34"), object),
        [
            "1 warning invalid-name: `metadata.name` is not a valid name (this is refused unless something replaces the variable first)"
        ]
    );
}

#[test]
fn a_controller_may_be_newer_than_its_built_in_schema() {
    let release = "
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web}
spec:
  interval: 1h
  futureField: 1
  valeus: {}
  chartRef: {kind: FutureRepository, name: web}
";
    let found = faults(&validator("1.34"), release);
    let found: Vec<_> = found
        .iter()
        .map(|fault| (fault.span.line(), fault.is_error))
        .collect();
    assert_eq!(found, [(7, false), (8, true), (9, false)]);

    let without_chart = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}, spec: {interval: 1h}}";
    assert_eq!(
        said(&validator("1.34"), without_chart),
        ["1 error missing-field: `spec` needs `chart` or `chartRef`"]
    );
    assert!(validator("1.34").knows("fluxcd.controlplane.io/v1", "ResourceSet"));
}

#[test]
fn an_app_may_use_our_own_steps() {
    let app = "{apiVersion: kappctrl.k14s.io/v1alpha1, kind: App, metadata: {name: a}, spec: {template: [kustomize: {path: a}], later: 1}}";
    let found = faults(&validator("1.34"), app);
    assert_eq!(
        found
            .iter()
            .map(|fault| fault.path.to_string())
            .collect::<Vec<_>>(),
        ["spec.later"]
    );
}

#[test]
fn a_json_schema_is_open_unless_it_says_otherwise() {
    let mut validator = validator("1.34");
    let gear = "{apiVersion: parts.example/v1, kind: Gear, metadata: {name: a}, other: 1, spec: {size: 0, inner: {sise: 1}}}";
    assert!(matches!(
        validator.judge(&parse(gear)[0]),
        Verdict::NoSchema
    ));
    let spec = json!({"type": "object", "additionalProperties": false, "properties": {
        "size": {"type": ["integer", "null"], "exclusiveMinimum": 0},
        "inner": {"$ref": "#/$defs/spec"},
    }});
    let schema = json!({"$defs": {"spec": spec}, "properties": {"spec": {"$ref": "#/$defs/spec"}}, "anyOf": [{"$ref": "#"}]});
    validator.add_json_schema("parts", "v1", "gear", schema);
    assert_eq!(
        said(&validator, gear),
        [
            "1 error out-of-range: `spec.size` must be more than 0",
            "1 error unknown-field: `spec.inner.sise` is not a known field (did you mean `size`?)",
        ]
    );
}

#[test]
fn a_rule_that_cannot_be_decided_passes() {
    let long_chain = format!("{}1 == 0", "1 + ".repeat(100_000));
    let endless = format!(
        "{}false{}",
        "[1, 2, 3, 4, 5, 6, 7, 8, 9].exists(a, ".repeat(12),
        ")".repeat(12)
    );
    for rule in [
        "futureFunction(self) || self.absent",
        "self ==",
        &long_chain,
        &endless,
        "false",
    ] {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-validations": [{"rule": rule}]}});
        let versions = json!([{"name": "v1", "served": true, "schema": schema}]);
        let mut validator = validator("1.34");
        validator.add_definition_json(json!({"spec": {"group": "parts.example", "names": {"kind": "Gear"}, "versions": versions}}));
        let found = faults(
            &validator,
            "{apiVersion: parts.example/v1, kind: Gear, metadata: {name: a}}",
        );
        assert_eq!(found.len(), usize::from(rule == "false"), "{rule:.40}");
    }
}

#[test]
fn the_manual_has_each_rule() {
    let manual =
        fs::read_to_string(Path::new(REPOSITORY).join("docs/reference/check-rules.md")).unwrap();
    for (name, summary) in RULES {
        assert!(
            manual.contains(&format!("| `{name}` | {summary} |")),
            "{name}"
        );
    }
}
