//! The fields that Flux's kinds share.

use std::collections::BTreeMap;

use base::{At, Diagnostic, Result};
use engine::View;
use k8s::{Identity, Object};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use yaml::Spanned;

use crate::kinds::GIT_REPOSITORY;
use crate::source::SourceRef;

pub type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reference {
    #[serde(default)]
    _api_version: IgnoredAny,
    kind: String,
    name: Text,
    #[serde(default)]
    namespace: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dependency {
    pub name: Text,
    #[serde(default)]
    pub namespace: String,
    #[serde(default)]
    _ready_expr: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CommonMetadata {
    pub labels: BTreeMap<String, Text>,
    pub annotations: BTreeMap<String, Text>,
}

impl Reference {
    pub fn seen_from(&self, namespace: &str) -> SourceRef {
        let id = Identity::new(
            GIT_REPOSITORY.api_version(),
            &self.kind,
            &self.namespace,
            &self.name,
        );
        SourceRef {
            id: id.or_in_namespace(namespace),
            span: self.name.span.clone(),
        }
    }
}

/// Warns of unknown fields, which Flux may have gained since, and of `suspend`.
pub fn spec_of<T: DeserializeOwned>(object: &Object, view: &View) -> Result<Spanned<T>> {
    let spec = view.read_spec(object)?;
    if let Some(field) = object
        .spec("suspend")
        .filter(|field| yaml::from_node(field).unwrap_or(false))
    {
        let warning = Diagnostic::listing(
            "the controller leaves the cluster as it is for what is suspended",
            [object.id.to_string()],
        );
        view.warn(warning.at(field.span.clone()));
    }
    Ok(spec)
}

/// They name the object that a controller applied this one for.
pub fn origin_labels(object: &Object) -> Vec<(String, Text)> {
    owner_labels(&object.id.group, object)
}

/// Like [`origin_labels`], with another prefix than the object's group.
pub fn owner_labels(prefix: &str, object: &Object) -> Vec<(String, Text)> {
    let Identity {
        namespace, name, ..
    } = &object.id;
    let span = &object
        .node
        .get("metadata")
        .and_then(|metadata| metadata.get("name"))
        .unwrap_or(&object.node)
        .span;
    let label = |(key, text): (&str, &String)| {
        (
            format!("{prefix}/{key}"),
            Spanned {
                value: text.clone(),
                span: span.clone(),
            },
        )
    };
    [("name", name), ("namespace", namespace)].map(label).into()
}

/// A field's word, which must be one of `words`. Empty if the field is.
pub fn one_of<'a>(field: &'a Option<Text>, words: &[&str]) -> Result<&'a str> {
    match field {
        Some(word) if !word.is_empty() && !words.contains(&word.as_str()) => {
            Err(format!("`{}` is none of: {}", word.value, words.join(", "))).at(&word.span)
        }
        _ => Ok(field.as_ref().map_or("", |word| word)),
    }
}
