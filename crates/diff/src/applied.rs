//! Tells which fields of a live object were applied, as opposed to defaulted or added by others.

use k8s::Identity;
use manifest::{Manifest, Step, items};
use serde_json::{Map, Value};

use crate::stored::{counts_when_empty, is_blank};

const MANAGERS: [&str; 7] = [
    "argocd-controller",
    "helm",
    "helm-controller",
    "kapp",
    "kapp-controller",
    "kubectl",
    "kustomize-controller",
];
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const COPIES: [&str; 2] = [LAST_APPLIED, "kapp.k14s.io/original"];
/// A controller adds these labels and annotations to what it applies, so no render sets them.
const CONTROLLER_PREFIXES: [&str; 3] = ["kapp.k14s.io/", "kbld.k14s.io/", "meta.helm.sh/"];
const CONTROLLER_KEYS: [&str; 7] = [
    "app.kubernetes.io/managed-by",
    "argocd.argoproj.io/tracking-id",
    "helm.toolkit.fluxcd.io/name",
    "helm.toolkit.fluxcd.io/namespace",
    "kustomize.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/namespace",
    LAST_APPLIED,
];
/// The server sets these fields of `metadata`, though an applied copy may hold them.
const SERVER_METADATA: [&str; 6] = [
    "creationTimestamp",
    "generation",
    "managedFields",
    "namespace",
    "resourceVersion",
    "uid",
];

/// The record of the last apply.
#[derive(Clone)]
pub enum Record {
    Object(Value),
    /// The union of the managers' `fieldsV1`. An `Update` entry is no part of it, because it holds defaults.
    Fields(Value),
}

/// The part of a record that describes one field or item.
#[derive(Clone, Copy)]
pub enum Applied<'a> {
    Object(&'a Value),
    Fields(&'a Value),
    /// The value is owned as a whole and has no defaults, so all that it holds was applied.
    Whole,
    /// The value lies in a list or a map that is owned as a whole. All that it holds was applied, except for the defaults.
    WholeButDefaults(IsDefault<'a>),
}

/// Tells by its key and its live value whether the server may have filled in a field.
pub type IsDefault<'a> = &'a dyn Fn(&str, &Value) -> bool;

impl Record {
    pub fn find(live: &Manifest) -> Option<Self> {
        let metadata = live.content.get("metadata")?;
        let mut fields = Value::Null;
        for entry in metadata["managedFields"].as_array().into_iter().flatten() {
            let is_known = MANAGERS.iter().any(|manager| entry["manager"] == *manager);
            let is_main = entry["subresource"].as_str().is_none_or(str::is_empty);
            if is_known && is_main && entry["operation"] == "Apply" {
                unite(&mut fields, &entry["fieldsV1"]);
            }
        }
        if let Value::Object(top) = &mut fields {
            if live.id.is_secret()
                && let Some(plain) = top.remove("f:stringData")
            {
                unite(top.entry("f:data").or_insert(Value::Null), &plain);
            }
            top.remove("f:status");
            return Some(Self::Fields(fields));
        }
        COPIES.iter().find_map(|annotation| {
            let copy: Map<_, _> =
                serde_json::from_str(metadata["annotations"][annotation].as_str()?).ok()?;
            Some(Self::of_object(live, copy.into()))
        })
    }

    pub fn of_object(live: &Manifest, applied: Value) -> Self {
        let mut content = Manifest::new(live.id.clone(), &live.api_version, applied).content;
        if let Some(top) = content.as_object_mut() {
            top.remove("status");
        }
        if let Some(Value::Object(metadata)) = content.get_mut("metadata") {
            metadata.retain(|key, _| !SERVER_METADATA.contains(&key.as_str()));
        }
        Self::Object(content)
    }

    pub fn root(&self) -> Applied<'_> {
        match self {
            Self::Object(content) => Applied::Object(content),
            Self::Fields(fields) => Applied::Fields(fields),
        }
    }
}

impl Applied<'_> {
    /// `live` is the value that the live object has under `key`.
    pub fn field(self, key: &str, live: &Value) -> Option<Self> {
        if CONTROLLER_KEYS.contains(&key)
            || CONTROLLER_PREFIXES
                .iter()
                .any(|prefix| key.starts_with(prefix))
        {
            return None;
        }
        match self {
            Self::Whole => Some(Self::Whole),
            Self::WholeButDefaults(is_default) => (!is_default(key, live)).then_some(self),
            Self::Object(value) => {
                let inner = value.get(key)?;
                // The server filled in what the live object has here.
                let was_left_open =
                    inner.is_null() || is_blank(inner) || key == "nodePort" && inner == 0;
                if was_left_open {
                    None
                } else {
                    Some(Self::Object(inner))
                }
            }
            Self::Fields(fields) => {
                let inner = fields.get(format!("f:{key}"))?;
                Some(if is_blank(inner) && is_atomic_map(key) {
                    Self::Whole
                } else {
                    Self::Fields(inner)
                })
            }
        }
    }

    /// `item` is one of the `live` items, and `step` is how the comparison names it.
    pub fn item(self, live: &[Value], item: &Value, step: &Step) -> Option<Self> {
        match self {
            Self::Whole | Self::WholeButDefaults(_) => Some(self),
            Self::Object(value) => {
                applied_item(value.as_array()?, live, item, step).map(Self::Object)
            }
            Self::Fields(fields) => {
                let (_, inner) = fields
                    .as_object()?
                    .iter()
                    .find(|(key, _)| names_item(key, item))?;
                Some(if is_blank(inner) {
                    Self::Whole
                } else {
                    Self::Fields(inner)
                })
            }
        }
    }

    /// Whether `fieldsV1` names this list or map, and nothing in it. Either it is owned as a whole, or it was applied empty.
    pub fn names_no_part(self) -> bool {
        matches!(self, Self::Fields(set) if is_blank(set))
    }

    /// Like [`Self::part_of`], for the field `key`.
    pub fn part_of_field(self, id: &Identity, key: &str, live: &Value) -> Option<Value> {
        let is_empty_map = live.as_object().is_some_and(Map::is_empty);
        if is_empty_map && counts_when_empty(id, key) {
            let was_applied = match self {
                Self::Object(value) => value[key].is_object(),
                _ => self.field(key, live).is_some(),
            };
            return was_applied.then(|| live.clone());
        }
        match self.field(key, live)? {
            Self::Fields(set) if is_blank(set) && is_atomic_structure(key) => {
                Self::Whole.part_of(id, live)
            }
            field => field.part_of(id, live),
        }
    }

    /// The part of a live value of the object `id` that was applied, unless that part is null or empty.
    pub fn part_of(self, id: &Identity, live: &Value) -> Option<Value> {
        let part = match (live, self) {
            (Value::Object(fields), _) => {
                let applied = |(key, inner): (&String, &Value)| {
                    Some((key.clone(), self.part_of_field(id, key, inner)?))
                };
                Value::Object(fields.iter().filter_map(applied).collect())
            }
            (Value::Array(_), Self::Fields(set)) if is_blank(set) => live.clone(),
            (Value::Array(list), _) => {
                let names = items::keys_of(list, items::BY_NAME);
                let applied = |(index, item): (usize, &Value)| {
                    let step = names
                        .as_ref()
                        .map_or(Step::Index(index), |names| names[index].clone());
                    self.item(list, item, &step)?.part_of(id, item)
                };
                list.iter().enumerate().filter_map(applied).collect()
            }
            _ => live.clone(),
        };
        if part.is_null() || is_blank(&part) {
            None
        } else {
            Some(part)
        }
    }
}

/// For most maps, an empty set of fields means that `{}` was applied, and the server filled in the rest.
fn is_atomic_map(key: &str) -> bool {
    key == "selector" || key == "matchLabels" || key.ends_with("Selector")
}

/// `fieldsV1` does not say what these hold, since each is owned as a whole. Some have defaults within.
fn is_atomic_structure(key: &str) -> bool {
    key.ends_with("Ref")
        || matches!(
            key,
            "dataSource"
                | "matchConstraints"
                | "matchResources"
                | "paramKind"
                | "requiredDuringSchedulingIgnoredDuringExecution"
                | "resource"
        )
}

fn applied_item<'a>(
    applied: &'a [Value],
    live: &[Value],
    item: &Value,
    step: &Step,
) -> Option<&'a Value> {
    if let Step::Where(keys) = step {
        let has_keys = |other: &&Value| {
            items::has_fields(other, keys)
                && items::key_text(other, "protocol") == items::key_text(item, "protocol")
        };
        return applied.iter().find(has_keys);
    }
    if !item.is_object() {
        return applied.iter().find(|other| *other == item);
    }
    if applied.len() != live.len() {
        return None;
    }
    applied.get(live.iter().position(|other| std::ptr::eq(other, item))?)
}

/// `k:` names an item by some of its fields, and `v:` by its value.
fn names_item(key: &str, item: &Value) -> bool {
    let Some((prefix, json)) = key.split_once(':') else {
        return false;
    };
    match (prefix, serde_json::from_str(json)) {
        ("k", Ok(Value::Object(fields))) => fields.iter().all(|(name, value)| item[name] == *value),
        ("v", Ok(value)) => value == *item,
        _ => false,
    }
}

fn unite(all: &mut Value, more: &Value) {
    let Value::Object(more) = more else {
        return;
    };
    if all.is_null() {
        *all = Map::new().into();
    }
    for (key, inner) in more {
        unite(&mut all[key], inner);
    }
}
