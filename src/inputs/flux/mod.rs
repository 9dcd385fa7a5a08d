//! Flux's kinds, and the fields that they share.

mod controller;
mod edits;
pub mod helm_chart;
pub mod helm_release;
pub mod kustomization;

use std::collections::BTreeMap;

use base::{At, Diagnostic, Result};
use k8s::{Identity, Object};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use yaml::Spanned;

pub use controller::{Controller, FluxVersion, Gate};

use crate::flux_source::SourceRef;
use crate::world::RealWorld;

type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    #[serde(default)]
    _api_version: IgnoredAny,
    kind: String,
    name: Text,
    #[serde(default)]
    namespace: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dependency {
    name: Text,
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    _ready_expr: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CommonMetadata {
    labels: BTreeMap<String, Text>,
    annotations: BTreeMap<String, Text>,
}

impl Reference {
    fn seen_from(&self, namespace: &str) -> SourceRef {
        let namespace = if self.namespace.is_empty() {
            namespace
        } else {
            &self.namespace
        }
        .into();
        SourceRef {
            kind: self.kind.clone(),
            namespace,
            name: self.name.value.clone(),
            span: self.name.span.clone(),
        }
    }
}

/// The objects that `dependsOn` names. One that is malformed is reported when the object is lowered.
pub fn dependencies(object: &Object) -> Vec<Spanned<Identity>> {
    let listed = object
        .node
        .get("spec")
        .and_then(|spec| yaml::from_node::<Vec<Dependency>>(spec.get("dependsOn")?).ok());
    let identity = |Dependency {
                        name, namespace, ..
                    }| {
        let id = Identity {
            namespace,
            name: name.value,
            ..object.id.clone()
        };
        Spanned {
            value: id.or_in_namespace(&object.id.namespace),
            span: name.span,
        }
    };
    listed.into_iter().flatten().map(identity).collect()
}

/// Warns of unknown fields, which Flux may have gained since, and of `suspend`.
pub(super) fn spec_of<T: DeserializeOwned>(
    object: &Object,
    world: &RealWorld,
) -> Result<Spanned<T>> {
    let spec = object
        .node
        .get("spec")
        .ok_or_else(|| format!("{} has no `spec`", object.id))
        .at(&object.node.span)?;
    let value = world.notices.read(spec)?;
    if let Some(field) = spec
        .get("suspend")
        .filter(|field| yaml::from_node(field).unwrap_or(false))
    {
        let message = format!(
            "{} is suspended, so its controller leaves the cluster as it is",
            object.id
        );
        world
            .notices
            .warn(Diagnostic::new(message).at(field.span.clone()));
    }
    Ok(Spanned {
        value,
        span: spec.span.clone(),
    })
}

/// They name the object that a controller applied this one for.
fn origin_labels(object: &Object) -> Vec<(String, Text)> {
    let Identity {
        group,
        namespace,
        name,
        ..
    } = &object.id;
    let span = &object
        .node
        .get("metadata")
        .and_then(|metadata| metadata.get("name"))
        .unwrap_or(&object.node)
        .span;
    let label = |(key, text): (&str, &String)| {
        (
            format!("{group}/{key}"),
            Spanned {
                value: text.clone(),
                span: span.clone(),
            },
        )
    };
    [("name", name), ("namespace", namespace)].map(label).into()
}

/// A field's word, which must be one of `words`. Empty if the field is.
fn one_of<'a>(field: &'a Option<Text>, words: &[&str]) -> Result<&'a str> {
    match field {
        Some(word) if !word.is_empty() && !words.contains(&word.as_str()) => {
            Err(format!("`{}` is none of: {}", word.value, words.join(", "))).at(&word.span)
        }
        _ => Ok(field.as_ref().map_or("", |word| word)),
    }
}
