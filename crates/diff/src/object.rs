//! An object on one side of a comparison.

use std::collections::HashSet;
use std::sync::Arc;

use k8s::Identity;
use manifest::{Manifest, Path};
use serde_json::{Map, Value};

use crate::applied::Record;
use crate::{Base, Ignore};

#[derive(Clone)]
pub struct Object {
    pub manifest: Manifest,
    /// The object, or the input file, whose render printed it.
    pub owner: Option<Identity>,
    /// The cluster that it goes to, unless that is the one that the inputs are in.
    pub cluster: Option<String>,
    /// Whether the controller deletes it if the later side lacks it. `None` if that cannot be told.
    pub is_pruned: Option<bool>,
    /// Whether the controller makes it anew if it cannot be changed.
    pub is_recreated: bool,
    /// For a live object, this is the object as it was last applied, if the caller knows that.
    pub applied: Option<Value>,
    /// For a live custom resource, these are the [`defaulted_keys`] of its definition, if the caller has that.
    pub defaulted_keys: Option<Arc<HashSet<String>>>,
    /// A live object's own record is kept here, because the fields that hold it may be ignored.
    own_record: Option<Record>,
}

impl Object {
    pub fn new(manifest: Manifest, owner: Option<Identity>) -> Self {
        Self {
            manifest,
            owner,
            cluster: None,
            is_pruned: None,
            is_recreated: false,
            applied: None,
            defaulted_keys: None,
            own_record: None,
        }
    }

    pub fn in_cluster(self, cluster: Option<&str>) -> Self {
        Self {
            cluster: cluster.map(Into::into),
            ..self
        }
    }

    /// Leaves a field out of the comparison.
    pub fn remove(&mut self, field: &Path) {
        self.keep_own_record();
        self.manifest.remove(field);
    }

    /// `None` if all of the object is ignored.
    pub(crate) fn normalized(mut self, base: Base, ignored: &[Ignore]) -> Option<Self> {
        if base == Base::Cluster {
            self.keep_own_record();
        }
        for ignore in ignored {
            if ignore.drops(&self.manifest.id) {
                return None;
            }
            if let Some(field) = ignore.field_of(&self.manifest.id) {
                self.manifest.remove(field);
            }
        }
        let is_custom = k8s::is_namespaced_built_in(&self.manifest.id).is_none();
        match &mut self.manifest.content {
            Value::Object(fields) => fields.retain(|key, value| {
                // A null in a custom resource has a meaning: in a release's values it deletes a default.
                is_set(
                    key,
                    value,
                    is_custom && key != "metadata" && key != "status",
                )
            }),
            other => drop_unset(other, false),
        }
        Some(self)
    }

    /// What was last applied to this live object.
    pub(crate) fn record(&self) -> Option<Record> {
        match &self.applied {
            Some(applied) => Some(Record::of_object(&self.manifest, applied.clone())),
            None => self.own_record.clone(),
        }
    }

    fn keep_own_record(&mut self) {
        if self.own_record.is_none() {
            self.own_record = Record::find(&self.manifest);
        }
    }
}

/// To Kubernetes, a null is no field at all, and nor is an empty map of labels or annotations.
fn is_set(key: &str, value: &mut Value, keeps_nulls: bool) -> bool {
    drop_unset(value, keeps_nulls);
    if value.is_null() {
        return keeps_nulls;
    }
    let is_empty = value.as_object().is_some_and(Map::is_empty);
    !(is_empty && matches!(key, "labels" | "annotations" | "metadata"))
}

fn drop_unset(value: &mut Value, keeps_nulls: bool) {
    match value {
        Value::Array(items) => {
            for item in items {
                drop_unset(item, keeps_nulls);
            }
        }
        Value::Object(fields) => fields.retain(|key, inner| is_set(key, inner, keeps_nulls)),
        _ => {}
    }
}

/// The names of the properties to which a CustomResourceDefinition gives a default, at any depth.
pub fn defaulted_keys(definition: &Value) -> HashSet<String> {
    let mut keys = HashSet::new();
    let mut pending = vec![definition];
    while let Some(value) = pending.pop() {
        pending.extend(value.as_array().into_iter().flatten());
        for (key, inner) in value.as_object().into_iter().flatten() {
            if inner.get("default").is_some() {
                keys.insert(key.clone());
            }
            pending.push(inner);
        }
    }
    keys
}
