//! ResourceQuotas and LimitRanges.

use super::{resources, selectors};
use crate::field::Field;
use crate::forms;

const COUNTED: &str = "pods services replicationcontrollers resourcequotas secrets configmaps persistentvolumeclaims \
    services.nodeports services.loadbalancers";
const MEASURED: &str = "cpu memory ephemeral-storage requests.cpu requests.memory requests.storage requests.ephemeral-storage \
    limits.cpu limits.memory limits.ephemeral-storage";
const OF_PODS: &str = "pods cpu memory requests.cpu requests.memory limits.cpu limits.memory";
const SCOPES: &str = "Terminating NotTerminating BestEffort NotBestEffort PriorityClass CrossNamespacePodAffinity VolumeAttributesClass";

pub(super) fn quota(object: Field) {
    let spec = object.get("spec");
    let hard = spec.get("hard");
    let standard = format!("{COUNTED} {MEASURED}");
    for entry in hard.children() {
        resources::name(entry, &standard);
        resources::amount(entry);
        if COUNTED.split(' ').any(|name| name == entry.key()) {
            resources::whole_amount(entry);
        }
    }
    scopes(spec.get("scopes").children(), hard);
    let expressions = spec.at("scopeSelector.matchExpressions").children();
    scopes(expressions.clone().map(|expression| expression.get("scopeName")), hard);
    for expression in expressions {
        let operators = match expression.get("scopeName").text() {
            "Terminating" | "NotTerminating" | "BestEffort" | "NotBestEffort" | "CrossNamespacePodAffinity" => "Exists",
            _ => "In NotIn Exists DoesNotExist",
        };
        selectors::operator_and_values(expression, operators);
    }
}

fn scopes<'a>(scopes: impl Iterator<Item = Field<'a>> + Clone, hard: Field) {
    for scope in scopes.clone() {
        let name = scope.required().choice(SCOPES).text();
        let allowed = match name {
            "BestEffort" => "pods",
            "VolumeAttributesClass" => "persistentvolumeclaims requests.storage",
            _ if SCOPES.split(' ').any(|known| known == name) => OF_PODS,
            _ => continue,
        };
        for entry in hard.children().filter(|entry| !entry.key().contains('/')) {
            if !allowed.split(' ').any(|name| name == entry.key()) {
                entry.forbidden("in a quota with these scopes");
            }
        }
        if name.strip_prefix("Not").is_some_and(|opposite| scopes.clone().any(|other| other.text() == opposite)) {
            scope.conflict(&[], "is the opposite of another scope");
        }
    }
}

pub(super) fn limit_range(object: Field) {
    for item in object.at("spec.limits").unique_by("type").children() {
        let kind = item.get("type").required().form(&forms::QUALIFIED);
        if !kind.text().contains('/') {
            kind.choice("Container Pod PersistentVolumeClaim");
        }
        match kind.text() {
            "Pod" => {
                for defaults in [item.get("default"), item.get("defaultRequest")].into_iter().filter(|it| it.len() > 0) {
                    defaults.forbidden("for `type: Pod`");
                }
            }
            "PersistentVolumeClaim" if item.at("min.storage").is_absent() && item.at("max.storage").is_absent() => {
                item.conflict(&[item], "needs `storage` in `min` or in `max`");
            }
            _ => {}
        }
        let standard = match kind.text() {
            "Container" | "Pod" => resources::OF_CONTAINERS.into(),
            _ => format!("storage {COUNTED} {MEASURED}"),
        };
        item.each(|list| list.each(|entry| resources::name(entry, &standard)));
        bounds(item);
    }
}

fn bounds(item: Field) {
    const RISING: [&str; 4] = ["min", "defaultRequest", "default", "max"];
    for (at, lower) in RISING.into_iter().enumerate() {
        for entry in item.get(lower).children() {
            for higher in &RISING[at + 1..] {
                let bound = item.get(higher).get(entry.key()).quantity();
                if bound.is_some() && entry.quantity() > bound {
                    entry.conflict(&[], &format!("is more than that in `{higher}`"));
                }
            }
        }
    }
    for request in item.get("defaultRequest").children().filter(|it| !resources::can_be_overcommitted(it.key())) {
        let limit = item.get("default").get(request.key());
        if limit.is_set() && limit.quantity() != request.quantity() {
            request.conflict(&[limit], "must be the same as that in `default`");
        }
    }
    for ratio in item.get("maxLimitRequestRatio").children() {
        let bound = |list| item.get(list).get(ratio.key()).quantity().map(|amount| amount as f64);
        let widest = bound("max").zip(bound("min")).map_or(f64::INFINITY, |(most, least)| most / least * 1000.0);
        match ratio.quantity() {
            Some(..1000) => ratio.fault(crate::fault::Rule::Range, "must be at least 1"),
            Some(amount) if amount as f64 > widest + 1.0 => ratio.conflict(&[], "is more than `max` divided by `min`"),
            _ => {}
        }
    }
}
