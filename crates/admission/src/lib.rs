//! The API server's verdict on a new object, without a cluster.
//!
//! Invariant: a false alarm is worse than a miss. Where the answer depends on the cluster, on a placeholder or on a
//! release that is newer than our data, a fault is a warning or is left out.
//!
//! Invariant: a message names fields and types, and never quotes the value at fault, which may be secret.

mod fault;
mod field;
mod names;
mod rules;
mod tree;

use std::collections::HashMap;

use k8s::{Identity, KubeVersion};
use serde_json::Value;
use yaml::{Node, Preset};

pub use fault::{Fault, Part, RULES};
use tree::Tree;

/// Knows the kinds of one cluster. It can judge from many threads at once.
pub struct Validator {
    release: u64,
    /// By group and kind.
    schemas: HashMap<(String, String), Value>,
}

#[derive(Debug)]
pub enum Verdict {
    /// Nothing defines this kind, so the object was not checked.
    NoSchema,
    /// Empty if the server would accept the object without a warning.
    Checked(Vec<Fault>),
}

impl Validator {
    pub fn new(version: &KubeVersion) -> Self {
        Self {
            release: version.numbers[1],
            schemas: HashMap::new(),
        }
    }

    /// Learns a kind from its CustomResourceDefinition, and ignores any other object.
    ///
    /// It replaces an earlier definition of that kind, and goes before a JSON Schema and a built-in schema.
    pub fn add_definition(&mut self, definition: &Node) {
        if let Ok(definition) = yaml::to_json(definition, &Preset::KUBERNETES) {
            self.add_definition_json(definition);
        }
    }

    /// As [`Self::add_definition`], for a definition that a cluster sent.
    pub fn add_definition_json(&mut self, definition: Value) {
        let spec = &definition["spec"];
        if let (Some(group), Some(kind)) = (spec["group"].as_str(), spec["names"]["kind"].as_str())
        {
            self.schemas.insert((group.into(), kind.into()), definition);
        }
    }

    /// Learns one version of a custom kind from a JSON Schema, as kubeconform's users keep them.
    ///
    /// The case of `kind` does not count, since it comes from a file's name. Nor need that name hold the whole group: `group`
    /// may be only its first label, or empty for any group.
    pub fn add_json_schema(&mut self, group: &str, _version: &str, kind: &str, schema: Value) {
        self.schemas.insert((group.into(), kind.into()), schema);
    }

    /// Whether [`Self::judge`] would check an object of this kind.
    pub fn knows(&self, api_version: &str, kind: &str) -> bool {
        let id = Identity::new(api_version, kind, "", "");
        k8s::is_namespaced_built_in(&id).is_some()
            || self.schemas.contains_key(&(id.group, id.kind))
    }

    /// `object` is one object, and not a list of them.
    pub fn judge(&self, object: &Node) -> Verdict {
        if !self.knows(object.text_at(&["apiVersion"]), object.text_at(&["kind"])) {
            return Verdict::NoSchema;
        }
        let tree = Tree::read(object, self.release);
        rules::metadata(tree.root());
        Verdict::Checked(tree.into_faults())
    }
}
