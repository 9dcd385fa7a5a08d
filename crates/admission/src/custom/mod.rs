//! Custom kinds: where their schemas come from, and the server's steps with an object of one.
//!
//! `structure` finds unknown fields and wrong types, drops nulls and adds defaults. `values` then holds the result to
//! the schema's other keywords, and `cel` to its rules.

pub(crate) mod cel;
mod controllers;
mod formats;
mod library;
mod schema;
mod structure;
mod values;

use foldhash::HashMap;
use serde_json::Value as Json;

use crate::apis::Api;
use crate::checks::alternatives;
use crate::fault::Rule;
use crate::field::Field;
use crate::rules::metadata;
use crate::tree::Tree;
use crate::{forms, shape};
pub(crate) use schema::has_type;
use schema::{Origin, Schema};

/// Stands for the name that the server makes from a `generateName`.
static GENERATED_NAME: std::sync::LazyLock<Json> = std::sync::LazyLock::new(|| "placeholder-name".into());

#[derive(Default)]
pub(crate) struct Schemas {
    /// The spec of each definition, by `GROUP/Kind`.
    definitions: HashMap<String, Json>,
    /// By `GROUP/VERSION/kind`.
    json_schemas: HashMap<String, Json>,
}

/// What is known of a custom kind.
pub(crate) struct Custom<'a> {
    origin: Origin,
    /// A definition's spec, or a JSON Schema.
    document: &'a Json,
}

impl Schemas {
    pub fn add_definition(&mut self, mut definition: Json) {
        let spec = definition.get_mut("spec").map(Json::take).unwrap_or_default();
        if let (Some(group), Some(kind)) = (spec["group"].as_str(), spec["names"]["kind"].as_str()) {
            self.definitions.insert(format!("{group}/{kind}"), spec);
        }
    }

    pub fn add_json_schema(&mut self, group: &str, version: &str, kind: &str, schema: Json) {
        self.json_schemas.insert(json_schema_key(group, version, kind), schema);
    }

    pub fn find(&self, api: Api) -> Option<Custom<'_>> {
        let name = format!("{}/{}", api.group, api.kind);
        let custom = |origin, document| Custom { origin, document };
        if let Some(spec) = self.definitions.get(&name) {
            return Some(custom(Origin::Definition, spec));
        }
        let first_label = api.group.split('.').next().unwrap_or_default();
        let mut groups = [api.group, first_label, ""].into_iter();
        if let Some(schema) = groups.find_map(|group| self.json_schemas.get(&json_schema_key(group, api.version, api.kind))) {
            return Some(custom(Origin::JsonSchema, schema));
        }
        controllers::definition(&name).map(|spec| custom(Origin::BuiltIn, spec))
    }
}

fn json_schema_key(group: &str, version: &str, kind: &str) -> String {
    format!("{group}/{version}/{}", kind.to_lowercase())
}

impl<'a> Custom<'a> {
    pub fn judge(&self, api: Api, tree: &mut Tree<'a>) {
        shape::check_metadata(tree, Tree::ROOT);
        let is_namespaced = self.document["scope"] != "Cluster";
        metadata::common(tree.root().get("metadata"), &forms::SUBDOMAIN, is_namespaced);
        let (root, has_status) = match self.origin {
            Origin::JsonSchema => (self.document, true),
            _ => match self.version(api, tree.root()) {
                Some(version) => self.schema_of(version),
                None => return,
            },
        };
        // A definition of the old API prunes nothing unless it says so.
        let is_old = self.document.get("validation").is_some() && self.document["preserveUnknownFields"] != false;
        let origin = if is_old { Origin::JsonSchema } else { self.origin };
        let schema = Schema::root(root, origin);

        let metadata = tree.root().get("metadata");
        if metadata.is_set() && metadata.get("name").is_absent() && metadata.get("generateName").is_filled() {
            let index = metadata.index;
            tree.add_default(index, "name", &GENERATED_NAME);
        }
        structure::check(tree, schema, has_status);
        values::check(tree.root(), schema);
        // As on the server, rules run only on an object that is otherwise sound.
        if !tree.faults.borrow().iter().any(|fault| fault.is_error && fault.rule != Rule::UnknownField.name()) {
            cel::check(tree.root(), schema);
        }
        if self.origin == Origin::BuiltIn {
            controllers::check(api, tree.root());
        }
    }

    /// Its schema, and whether the server drops the status of a new object.
    fn schema_of(&self, version: &'a Json) -> (&'a Json, bool) {
        let either = |new: &'a Json, old: &'a Json| if new.is_null() { old } else { new };
        let schema = either(&version["schema"], &self.document["validation"]);
        let subresources = either(&version["subresources"], &self.document["subresources"]);
        (&schema["openAPIV3Schema"], subresources["status"].is_object())
    }

    /// It reports a version that is not served, or is deprecated.
    fn version(&self, api: Api, object: Field) -> Option<&'a Json> {
        let Some(versions) = self.document["versions"].as_array() else {
            return Some(&Json::Null);
        };
        let served = || versions.iter().filter(|version| version["served"] == true);
        let current: Vec<_> = served()
            .filter(|version| version["deprecated"] != true)
            .filter_map(|version| Some(format!("{}/{}", api.group, version["name"].as_str()?)))
            .collect();
        let help = || (!current.is_empty()).then(|| format!("use {}", alternatives(&current)));
        let field = object.get("apiVersion");
        let found = served().find(|version| version["name"] == api.version);
        match found {
            Some(version) if version["deprecated"] == true => {
                let complaint = format!("names a version of {} that is deprecated", api.kind);
                field.report(Rule::DeprecatedApi, &complaint).error_if(false).help(help()).send();
            }
            Some(_) => {}
            // The cluster may have another release of the controller.
            None if self.origin == Origin::BuiltIn => {
                let complaint = format!("names a version of {} that its controller's current release does not serve", api.kind);
                field.report(Rule::UnservedApi, &complaint).error_if(false).help(help()).send();
            }
            None => {
                let complaint = format!("names a version of {} that its definition does not serve", api.kind);
                field.report(Rule::UnservedApi, &complaint).help(help()).send();
            }
        }
        found
    }
}
