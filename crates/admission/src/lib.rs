//! The API server's verdict on a new object, without a cluster.
//!
//! An object is read into a [`Tree`]. `apis` says whether its kind is served. A built-in kind is then held to its
//! type (`shape`) and to the server's `rules`, and a `custom` one to its schema. All of them report through a `Field`.
//!
//! Invariant: a false alarm is worse than a miss. Where the answer depends on the cluster, on a placeholder or on a
//! release that is newer than our data, a fault is a warning or is left out.
//!
//! Invariant: a message names fields and types, and never quotes the value at fault, which may be secret.

mod apis;
mod checks;
mod custom;
mod fault;
mod field;
mod forms;
mod rules;
mod shape;
mod tree;
mod types;

use k8s::KubeVersion;
use serde_json::Value;
use yaml::{Node, Preset};

use apis::Api;
use custom::Schemas;
pub use fault::{Fault, Part, RULES};
use tree::Tree;

/// Knows the kinds of one cluster. It can judge from many threads at once.
pub struct Validator {
    release: u64,
    schemas: Schemas,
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
            schemas: Schemas::default(),
        }
    }

    /// Learns a kind from its CustomResourceDefinition, and ignores any other object.
    ///
    /// It replaces an earlier definition of that kind, and goes before a JSON Schema and a built-in schema.
    pub fn add_definition(&mut self, definition: &Node) {
        if k8s::defined_kind(definition).is_some()
            && let Ok(definition) = yaml::to_json(definition, &Preset::KUBERNETES)
        {
            self.add_definition_json(definition);
        }
    }

    /// As [`Self::add_definition`], for a definition that a cluster sent.
    pub fn add_definition_json(&mut self, definition: Value) {
        self.schemas.add_definition(definition);
    }

    /// Learns one version of a custom kind from a JSON Schema, as kubeconform's users keep them.
    ///
    /// The case of `kind` does not count, since it comes from a file's name. Nor need that name hold the whole group: `group`
    /// may be only its first label, or empty for any group.
    pub fn add_json_schema(&mut self, group: &str, version: &str, kind: &str, schema: Value) {
        self.schemas.add_json_schema(group, version, kind, schema);
    }

    /// Whether [`Self::judge`] would check an object of this kind.
    pub fn knows(&self, api_version: &str, kind: &str) -> bool {
        let api = Api::new(api_version, kind);
        api.is_built_in() || self.schemas.find(api).is_some() || !api.may_be_custom()
    }

    /// `object` is one object, and not a list of them.
    pub fn judge(&self, object: &Node) -> Verdict {
        let api = Api::new(object.text_at(&["apiVersion"]), object.text_at(&["kind"]));
        let custom = match api.is_built_in() {
            true => None,
            false => self.schemas.find(api),
        };
        if custom.is_none() && api.may_be_custom() {
            return Verdict::NoSchema;
        }
        let mut tree = Tree::read(object, self.release);
        match custom {
            Some(custom) => custom.judge(api, &mut tree),
            None => judge_built_in(api, &mut tree),
        }
        Verdict::Checked(tree.into_faults())
    }
}

fn judge_built_in(api: Api, tree: &mut Tree) {
    if !apis::is_served(api, tree.root()) {
        return;
    }
    match types::of_kind(api) {
        Some(name) => {
            shape::check(tree, Tree::ROOT, name);
            rules::check(api, tree.root());
        }
        // The data has no type for the beta versions of old releases.
        None => {
            shape::check_metadata(tree, Tree::ROOT);
            rules::metadata::check(api, tree.root());
        }
    }
}
