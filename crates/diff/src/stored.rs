//! What an API server does to a field as it stores it, which is therefore no difference.

use std::borrow::Cow;

use k8s::Identity;
use manifest::{Manifest, Path, Step};
use serde_json::Value;

/// Fields of built-in kinds that are left out when they are false or 0. For most others, such as
/// `runAsUser`, that is not the same as unset.
const OMITTED_WHEN_ZERO: [&str; 15] = [
    "globalDefault",
    "healthCheckNodePort",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "hostPort",
    "initialDelaySeconds",
    "minReadySeconds",
    "paused",
    "preserveUnknownFields",
    "publishNotReadyAddresses",
    "readOnly",
    "stdin",
    "stdinOnce",
    "tty",
];
/// Left empty for the server or a controller to fill.
const FILLED_IN: [&str; 3] = ["caBundle", "clusterIP", "nodePort"];
const MAPS_OF_STRINGS: [&str; 6] = [
    "annotations",
    "data",
    "labels",
    "matchLabels",
    "nodeSelector",
    "selector",
];
const MAPS_OF_QUANTITIES: [&str; 10] = [
    "capacity",
    "default",
    "defaultRequest",
    "hard",
    "limits",
    "max",
    "maxLimitRequestRatio",
    "min",
    "podFixed",
    "requests",
];
const QUANTITIES: [&str; 3] = ["averageValue", "divisor", "sizeLimit"];

/// The field at the top of this object that a controller fills.
pub fn filled_list(object: &Manifest) -> Option<&'static str> {
    match &*object.id.kind {
        "ClusterRole" if object.content.get("aggregationRule").is_some() => Some("rules"),
        "ServiceAccount" => Some("secrets"),
        _ => None,
    }
}

/// The object's content, with what a server derives for a LimitRange's containers. These defaults have no fixed value,
/// so a live one cannot be told from one that was applied.
pub fn with_derived_limits(object: &Manifest) -> Cow<'_, Value> {
    const DERIVED: [(&str, &str); 3] = [
        ("default", "max"),
        ("defaultRequest", "default"),
        ("defaultRequest", "min"),
    ];
    if !object.id.group.is_empty() || object.id.kind != "LimitRange" {
        return Cow::Borrowed(&object.content);
    }
    let mut content = object.content.clone();
    let limits = content
        .pointer_mut("/spec/limits")
        .and_then(Value::as_array_mut);
    for limit in limits
        .into_iter()
        .flatten()
        .filter(|limit| limit["type"] == "Container")
    {
        for (field, source) in DERIVED {
            let mut amounts = limit[source].as_object().cloned().unwrap_or_default();
            amounts.extend(limit[field].as_object().cloned().unwrap_or_default());
            if !amounts.is_empty() && (limit[field].is_object() || limit[field].is_null()) {
                limit[field] = amounts.into();
            }
        }
    }
    Cow::Owned(content)
}

/// Whether a server that was given `set` for this field may answer with `stored`.
pub fn is_same(id: &Identity, path: &Path, stored: Option<&Value>, set: &Value) -> bool {
    let key = |up: usize| {
        if let Some(Step::Key(key)) = path.0.iter().nth_back(up) {
            key.as_str()
        } else {
            ""
        }
    };
    let name = key(0);
    let parent = key(1);
    match stored {
        // The namespace is what the object was looked up by.
        _ if (path.0.len(), name) == (1, "status")
            || (path.0.len(), parent, name) == (2, "metadata", "namespace") =>
        {
            true
        }
        _ if MAPS_OF_STRINGS.contains(&parent) && set.is_string() => false,
        None => !name.is_empty() && is_omitted(id, name, set),
        Some(_) if FILLED_IN.contains(&name) && (is_blank(set) || set == 0) => true,
        Some(stored) if is_quantity(id, parent, name) => {
            thousandths(stored).is_some_and(|amount| Some(amount) == thousandths(set))
        }
        Some(_) => false,
    }
}

/// Whether a server may have filled in this field of a built-in kind, within a list or a map that is applied as a whole.
pub fn is_default(id: &Identity, key: &str, value: &Value) -> bool {
    match key {
        "allocationMode" => value == "ExactCount",
        "apiGroup" => value == "rbac.authorization.k8s.io",
        "apiVersion" => value == "v1",
        "count" => value == 1,
        "divisor" => value == "0",
        "expirationSeconds" => value == 3600,
        "kind" => id.kind == "StatefulSet",
        "matchPolicy" => value == "Equivalent",
        "operator" => id.group == "resource.k8s.io",
        "protocol" => value == "TCP",
        "scope" => value == "*",
        "status" => id.kind == "StatefulSet" || id.group == "batch" && value == "True",
        "volumeMode" => value == "Filesystem",
        _ => false,
    }
}

/// Whether `{}` under this key says something that no field at all does not: `namespaceSelector: {}` selects every
/// namespace, and `automated: {}` turns syncs on. A server keeps each empty map of a custom resource.
pub fn counts_when_empty(id: &Identity, key: &str) -> bool {
    match key {
        // The server gives an admission rule an empty selector by default.
        "namespaceSelector" if id.group == "admissionregistration.k8s.io" => false,
        "emptyDir" | "labelSelector" | "namespaceSelector" | "podSelector" => true,
        "selector" if id.kind == "PodDisruptionBudget" => true,
        "status" if id.is_definition() => true,
        _ => k8s::is_namespaced_built_in(id).is_none(),
    }
}

fn is_quantity(id: &Identity, parent: &str, name: &str) -> bool {
    MAPS_OF_QUANTITIES.contains(&parent)
        || QUANTITIES.contains(&name)
        || id.group == "autoscaling" && (parent, name) == ("target", "value")
}

fn is_omitted(id: &Identity, name: &str, value: &Value) -> bool {
    match value {
        // The server prunes a null, except where a schema preserves unknown fields.
        Value::Null => true,
        _ if name == "storageClassName" => false,
        Value::Object(_) if counts_when_empty(id, name) => false,
        Value::Object(fields) if !MAPS_OF_STRINGS.contains(&name) => fields
            .iter()
            .all(|(name, value)| is_omitted(id, name, value)),
        Value::Object(fields) => fields.values().all(Value::is_null),
        _ => is_blank(value) || OMITTED_WHEN_ZERO.contains(&name) && (value == 0 || value == false),
    }
}

pub fn is_blank(value: &Value) -> bool {
    value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|map| map.is_empty())
}

/// A quantity such as `0.5`, `500m` or `1Gi`, rounded up as the server rounds resources.
pub fn thousandths(quantity: &Value) -> Option<u128> {
    let text = manifest::scalar_text(quantity);
    let (number, suffix) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let rank = |units: &[&str]| {
        units
            .iter()
            .position(|unit| *unit == suffix)
            .map(|rank| rank as u32)
    };
    let (factor, exponent) = match rank(&["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        Some(rank) => (1024u128.pow(rank), 0),
        None => match rank(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
            Some(rank) => (1, 3 * i64::from(rank) - 9),
            None => (
                1,
                suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into(),
            ),
        },
    };
    let digits = format!("{whole}{fraction}")
        .parse::<u128>()
        .ok()?
        .checked_mul(factor)?;
    let shift = exponent + 3 - fraction.len() as i64;
    let scale = 10u128.checked_pow(shift.unsigned_abs().try_into().ok()?)?;
    if shift < 0 {
        Some(digits.div_ceil(scale))
    } else {
        digits.checked_mul(scale)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn same(path: &str, stored: Option<Value>, set: Value) -> bool {
        let id = Identity::new("v1", "Pod", "shop", "web");
        is_same(&id, &path.parse().unwrap(), stored.as_ref(), &set)
    }

    #[test]
    fn quantities_are_compared_by_amount() {
        for (stored, set) in [
            ("500m", json!(0.5)),
            ("1", json!("1000m")),
            ("1536Mi", json!("1.5Gi")),
            ("1k", json!("1e3")),
        ] {
            assert!(same("limits.cpu", Some(stored.into()), set), "{stored}");
        }
        assert!(!same("limits.memory", Some("1Gi".into()), "1G".into()));
        assert!(!same("env.value", Some("1".into()), "1000m".into()));
    }

    #[test]
    fn only_a_role_that_aggregates_has_its_rules_filled_in() {
        let changes = |mut content: Value| {
            let id = k8s::Identity::new("rbac.authorization.k8s.io/v1", "ClusterRole", "", "a");
            let object = |content| Manifest {
                id: id.clone(),
                api_version: "v1".into(),
                content,
            };
            let set = object(content.clone());
            content["rules"] = json!([{"verbs": ["get"]}]);
            let live = crate::Object::new(object(content), None);
            crate::fields::compare_with_live(&live, None, &set).len()
        };
        assert_eq!(
            [
                json!({"rules": []}),
                json!({"rules": [], "aggregationRule": {}})
            ]
            .map(changes),
            [1, 0]
        );
    }

    #[test]
    fn a_zero_counts_where_the_server_would_keep_it() {
        assert!(
            same("spec.hostNetwork", None, false.into())
                && same("spec.tolerations", None, json!([]))
        );
        assert!(
            !same("securityContext.runAsUser", None, 0.into())
                && !same("metadata.labels.a", None, "".into())
        );
    }
}
