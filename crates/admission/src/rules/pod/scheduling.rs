//! Where a pod may run: affinities, tolerations and spreading.

use crate::field::Field;
use crate::forms;
use crate::rules::{metadata, selectors};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
pub(crate) const EFFECTS: &str = "NoSchedule PreferNoSchedule NoExecute";

pub(super) fn check(pod: Field) {
    metadata::labels(pod.get("nodeSelector"));
    pod.get("nodeName").form(&forms::SUBDOMAIN);
    pod.get("priorityClassName").form(&forms::SUBDOMAIN);
    pod.get("preemptionPolicy").not_empty().choice("PreemptLowerPriority Never");
    pod.get("schedulingGates").unique_by("name").each(|gate| gate.get("name").required().form(&forms::QUALIFIED));
    pod.get("tolerations").each(toleration);
    pod.get("affinity").if_set(affinity);
    let constraints = pod.get("topologySpreadConstraints").each(spread);
    constraints.unique_in("`topologyKey` and `whenUnsatisfiable`", |it| {
        Some((it.get("topologyKey").text(), it.get("whenUnsatisfiable").text()))
    });
}

pub(crate) fn toleration(toleration: Field) {
    // A gate in 1.35 adds operators.
    let operators = if toleration.release() < 35 { "Equal Exists" } else { "Equal Exists Lt Gt" };
    let operator = toleration.get("operator").choice(operators);
    let key = toleration.get("key").form(&forms::LABEL_KEY);
    if !key.is_filled() && operator.text() != "Exists" {
        toleration.conflict(&[key, operator], "needs a `key`, or else `operator: Exists`");
    }
    match operator.text() {
        "Exists" => toleration.get("value").forbidden("with `operator: Exists`"),
        "Lt" | "Gt" => operator,
        _ => toleration.get("value").form(&forms::LABEL_VALUE),
    };
    let effect = toleration.get("effect").choice(EFFECTS);
    toleration.get("tolerationSeconds").only_with(effect, "", "NoExecute");
}

fn affinity(affinity: Field) {
    let nodes = affinity.get("nodeAffinity");
    nodes.get(REQUIRED).if_set(selectors::nodes);
    nodes.get(PREFERRED).each(|term| selectors::node_term(weighted(term).get("preference")));
    for pods in [affinity.get("podAffinity"), affinity.get("podAntiAffinity")] {
        pods.get(REQUIRED).each(pod_term);
        pods.get(PREFERRED).each(|term| pod_term(weighted(term).get("podAffinityTerm")));
    }
}

fn weighted(term: Field) -> Field {
    term.get("weight").required().within(1..=100);
    term
}

fn pod_term(term: Field) {
    selectors::labels(term.get("labelSelector"));
    selectors::labels(term.get("namespaceSelector"));
    term.get("namespaces").each_form(&forms::DNS_LABEL);
    term.get("topologyKey").required().form(&forms::LABEL_KEY);
    if term.release() >= 31 {
        label_keys(term, "matchLabelKeys");
        label_keys(term, "mismatchLabelKeys");
        let opposite = term.get("mismatchLabelKeys");
        for key in term.get("matchLabelKeys").children().filter(|key| opposite.contains(key.text())) {
            key.conflict(&[], "is in `mismatchLabelKeys` too");
        }
    }
}

fn label_keys(owner: Field, key: &'static str) {
    let keys = owner.get(key).each_form(&forms::LABEL_KEY);
    if !owner.get("labelSelector").is_set() && !owner.holds_unreadable() {
        keys.forbidden("without a `labelSelector`");
    }
}

fn spread(constraint: Field) {
    constraint.get("maxSkew").required().at_least(1);
    constraint.get("topologyKey").required();
    let action = constraint.get("whenUnsatisfiable").required().choice("DoNotSchedule ScheduleAnyway");
    constraint.get("minDomains").at_least(1).only_with(action, "", "DoNotSchedule");
    constraint.get("nodeAffinityPolicy").not_empty().choice("Honor Ignore");
    constraint.get("nodeTaintsPolicy").not_empty().choice("Honor Ignore");
    if constraint.release() >= 27 {
        selectors::labels(constraint.get("labelSelector"));
        label_keys(constraint, "matchLabelKeys");
    }
}
