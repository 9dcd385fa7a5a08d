//! HorizontalPodAutoscalers.

use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

/// Each type of metric, with the field that describes it.
const SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

pub(super) fn autoscaler(object: Field) {
    let spec = object.get("spec");
    let target = reference(spec.get("scaleTargetRef"));
    let api_version = target.get("apiVersion");
    if object.release() >= 34 && target.get("kind").text() != "ReplicationController" {
        let has_group = api_version.required().text().split_once('/').is_some_and(|(group, _)| !group.is_empty());
        if !has_group {
            api_version.report(Rule::Format, "must name a group, as in `apps/v1`").depends_on(&[target]).send();
        }
    }
    let most = spec.get("maxReplicas").required().at_least(1);
    let least = spec.get("minReplicas").at_least(0);
    let scales_from_outside = spec.get("metrics").children().any(|it| matches!(it.get("type").text(), "Object" | "External"));
    if least.int() == Some(0) {
        // A gate allows it for these metrics.
        let report = least.report(Rule::Range, "must be at least 1, unless the cluster can scale to zero");
        report.error_if(!scales_from_outside).send();
    }
    if most.int().is_some() && least.int() > most.int() {
        least.conflict(&[], "is more than `maxReplicas`");
    }
    spec.get("targetCPUUtilizationPercentage").at_least(1);
    spec.get("metrics").each(metric);
    spec.get("behavior").each(scaling_rules);
}

fn reference(reference: Field) -> Field {
    for key in ["kind", "name"] {
        reference.get(key).required().form(&forms::PATH_SEGMENT);
    }
    reference
}

fn metric(metric: Field) {
    let kind = metric.get("type").required().choice("Resource ContainerResource Pods Object External");
    for (name, key) in SOURCES {
        let source = metric.get(key).only_with(kind, "", name);
        if kind.text() == name {
            check_source(source.required(), key);
        }
    }
}

fn check_source(source: Field, key: &str) {
    let target = source.get("target");
    target.get("type").required().choice("Utilization Value AverageValue");
    target.get("value").positive_quantity();
    target.get("averageValue").positive_quantity();
    target.get("averageUtilization").at_least(1);
    match key {
        "resource" | "containerResource" => {
            source.requires("name");
            target.exactly_one_of("averageUtilization averageValue")
        }
        "pods" => target.requires("averageValue"),
        "object" => {
            reference(source.get("describedObject"));
            target.at_least_one_of("value averageValue")
        }
        _ => target.exactly_one_of("value averageValue"),
    };
    match key {
        "resource" => {}
        "containerResource" => {
            source.get("container").required().form(&forms::DNS_LABEL);
            let name = source.get("name").form(&forms::QUALIFIED);
            if !name.text().contains('/') && !name.text().starts_with("hugepages-") {
                name.choice(super::resources::OF_CONTAINERS);
            }
        }
        _ => _ = source.at("metric.name").required().form(&forms::PATH_SEGMENT),
    }
}

fn scaling_rules(rules: Field) {
    rules.get("stabilizationWindowSeconds").within(0..=3600);
    rules.get("selectPolicy").not_empty().choice("Max Min Disabled");
    for policy in rules.get("policies").not_empty().children() {
        policy.get("type").required().choice("Pods Percent");
        policy.get("value").required().at_least(1);
        policy.get("periodSeconds").required().within(1..=1800);
    }
}
