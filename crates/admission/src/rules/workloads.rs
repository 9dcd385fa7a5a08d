//! The kinds that keep pods running, and their budgets for disruptions.

use super::{metadata, pod, selectors, storage};
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

const DEFAULT_PROGRESS_SECONDS: i64 = 600;

pub(super) fn replica_set(object: Field) {
    let spec = object.get("spec");
    selectors::of_workload(spec.get("selector"), spec.get("template"));
    common(spec);
}

pub(super) fn replication_controller(object: Field) {
    let spec = object.get("spec");
    let labels = spec.at("template.metadata.labels");
    let selector = spec.get("selector");
    // The template's labels are the default.
    if selector.len() + labels.len() == 0 {
        selector.report(Rule::Required, "must not be empty").depends_on(&[labels]).send();
    }
    selectors::equal_labels(selector, labels);
    common(spec);
}

fn common(spec: Field) {
    spec.get("replicas").at_least(0);
    spec.get("minReadySeconds").at_least(0);
    let template = spec.get("template");
    template.at("spec.restartPolicy").choice("Always");
    template.at("spec.activeDeadlineSeconds").forbidden("in pods that keep running");
    pod::template(template);
}

pub(super) fn deployment(object: Field) {
    replica_set(object);
    let spec = object.get("spec");
    spec.get("revisionHistoryLimit").at_least(0);
    let deadline = spec.get("progressDeadlineSeconds").at_least(0);
    let ready = spec.get("minReadySeconds");
    if deadline.int().unwrap_or(DEFAULT_PROGRESS_SECONDS) <= ready.int().unwrap_or(0) {
        deadline.conflict(&[ready], "must be more than `minReadySeconds`");
    }
    let kind = spec.at("strategy.type").choice("RollingUpdate Recreate");
    let update = spec.at("strategy.rollingUpdate").only_with(kind, "RollingUpdate", "RollingUpdate");
    let unavailable = share(update.get("maxUnavailable"));
    if amount(update.get("maxSurge")) == Some(0) && unavailable == Some(0) {
        update.conflict(&[], "cannot have both `maxSurge` and `maxUnavailable` at 0");
    }
}

pub(super) fn daemon_set(object: Field) {
    replica_set(object);
    let spec = object.get("spec");
    spec.get("revisionHistoryLimit").at_least(0);
    let kind = spec.at("updateStrategy.type").choice("RollingUpdate OnDelete");
    if kind.text_or("RollingUpdate") == "RollingUpdate" {
        let update = spec.at("updateStrategy.rollingUpdate");
        let surges = share(update.get("maxSurge")).unwrap_or(0) != 0;
        let removes = share(update.get("maxUnavailable")).unwrap_or(1) != 0;
        if surges == removes {
            update.conflict(&[update, kind], "must have one of `maxSurge` and `maxUnavailable` at 0, and not the other");
        }
    }
}

pub(super) fn stateful_set(object: Field) {
    let spec = object.get("spec");
    let template = spec.get("template");
    selectors::of_workload(spec.get("selector"), template);
    // Earlier releases take a faulty template, and then fail to make its pods.
    if object.release() >= 34 {
        common(spec);
        spec.get("volumeClaimTemplates").each(storage::claim);
    } else {
        spec.get("replicas").at_least(0);
        spec.get("minReadySeconds").at_least(0);
        template.at("spec.restartPolicy").choice("Always");
        metadata::labels_and_annotations(template.get("metadata"));
    }
    if object.release() >= 33 {
        spec.get("serviceName").form(&forms::DNS_LABEL);
    }
    spec.get("podManagementPolicy").choice("OrderedReady Parallel");
    spec.at("ordinals.start").at_least(0);
    spec.get("persistentVolumeClaimRetentionPolicy").each(|policy| policy.choice("Retain Delete"));
    let kind = spec.at("updateStrategy.type");
    // A gate in later releases may add a strategy.
    if object.release() < 36 || kind.text() != "Recreate" {
        kind.choice("RollingUpdate OnDelete");
    }
    let update = spec.at("updateStrategy.rollingUpdate").only_with(kind, "RollingUpdate", "RollingUpdate");
    update.get("partition").at_least(0);
}

pub(super) fn disruption_budget(object: Field) {
    let spec = object.get("spec").at_most_one_of("minAvailable maxUnavailable");
    share(spec.get("minAvailable"));
    share(spec.get("maxUnavailable"));
    selectors::labels(spec.get("selector"));
    spec.get("unhealthyPodEvictionPolicy").not_empty().choice("IfHealthyBudget AlwaysAllow");
}

/// A number of pods, or a percentage.
fn amount(field: Field) -> Option<i64> {
    field.at_least(0).not_empty().form(&forms::PERCENTAGE);
    field.int().or(forms::percentage(field.text()))
}

/// As [`amount`], up to all of the pods.
fn share(field: Field) -> Option<i64> {
    if forms::percentage(field.text()) > Some(100) {
        field.fault(Rule::Range, "must not be more than 100%");
    }
    amount(field)
}
