//! The transformers that set one kind of field.

mod comments;
mod embedded;
pub mod field_path;
mod images;
mod namespace;
mod replacements;
mod value_add;

use std::rc::Rc;

use base::{Diagnostic, Result, Span, did_you_mean};
use schemars::JsonSchema;
use serde::Deserialize;
use yaml::Node;

use crate::config::{FieldSpec, Leaf, visit_all};
use crate::kustomization::{Pairs, Text};
use crate::node::{self, Edit};
use crate::provenance::Provenance;
use crate::resource::Resource;
use crate::roster::Roster;
pub use images::{Image, ImageHolders};
pub use namespace::Namespace;
pub use replacements::{Replacement, replace_each};
pub use value_add::ValueAdd;

/// To be called after each transformer. Every object lists it, changed or not.
pub fn note(all: &mut [Resource], transformer: Option<Rc<Provenance>>) {
    let Some(transformer) = transformer else {
        return;
    };
    for resource in all.iter_mut() {
        resource.history.provenance.push(transformer.clone());
    }
}

/// Labels or annotations.
pub fn add_pairs(pairs: &Pairs, specs: &[FieldSpec], all: &mut [Resource]) -> Result<()> {
    for resource in all {
        let first = resource.anchors;
        let value = |(index, (_, text)): (usize, (_, &Text))| Node {
            anchor: Some((first + index).to_string().into()),
            ..node::string(&**text, &text.span)
        };
        let (values, mut places) = (pairs.iter().enumerate().map(value).collect::<Vec<_>>(), 0);
        visit_all(
            specs.iter().filter(|_| !pairs.is_empty()),
            resource,
            Leaf::Map,
            &mut |map| {
                places += 1;
                let present = pairs
                    .keys()
                    .zip(&values)
                    .filter(|_| !map.is_null())
                    .collect::<Vec<_>>();
                present
                    .into_iter()
                    .try_for_each(|(key, value)| map.set(key, value.clone()))
            },
        )?;
        resource.anchors += pairs.len();
        resource.has_shared_values |= places > 1;
        resource.spread_edits()?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub enum Affix {
    Prefix,
    Suffix,
}

impl Affix {
    pub fn apply(self, affix: &Text, specs: &[FieldSpec], all: &mut [Resource]) -> Result<()> {
        for resource in all {
            let (id, first) = (resource.id(), resource.first_id());
            if let (_, "CustomResourceDefinition" | "Namespace")
            | ("apiregistration.k8s.io", "APIService") = (first.group, first.kind)
            {
                continue;
            }
            for spec in specs
                .iter()
                .filter(|spec| spec.is_for(&first) && spec.is_for(&id))
                .collect::<Vec<_>>()
            {
                if spec.path == "metadata/name" {
                    resource.remember_id();
                    match self {
                        Self::Prefix => resource.history.prefixes.push(affix.value.clone()),
                        Self::Suffix => resource.history.suffixes.push(affix.value.clone()),
                    }
                }
                spec.visit(resource, Leaf::Scalar, &mut |field| {
                    let old = field.text().unwrap_or_default();
                    let parts = match self {
                        Self::Prefix => [affix.as_str(), old],
                        Self::Suffix => [old, affix.as_str()],
                    };
                    field.set_string(parts.concat(), &field.span.clone())
                })?;
            }
        }
        Ok(())
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Replicas {
    pub name: String,
    pub count: i64,
}

impl Replicas {
    pub fn apply(&self, span: &Span, specs: &[FieldSpec], all: &mut Roster) -> Result<()> {
        let is_scaled = |resource: &Resource| {
            resource
                .ids()
                .any(|id| specs.iter().any(|spec| spec.is_for(&id)))
        };
        let mut is_found = false;
        for place in all.named(&self.name) {
            let resource = &all[place];
            if !resource.ids().any(|id| id.name == self.name) || !is_scaled(resource) {
                continue;
            }
            is_found = true;
            let mut scale = |field: &mut Node| {
                field.text().ok_or_else(|| field.expected("a number"))?;
                field.overwrite(node::plain(self.count.to_string(), span));
                Ok(())
            };
            all.change(place, |resource| {
                visit_all(specs, resource, Leaf::Scalar, &mut scale)
            })?;
        }
        let names = all
            .iter()
            .filter(|it| is_scaled(it))
            .map(|resource| resource.first_id().name);
        let error = || {
            Diagnostic::new(format!(
                "no object with replicas has the name `{}`",
                self.name
            ))
            .at(span.clone())
        };
        if is_found {
            Ok(())
        } else {
            Err(error().with_optional_help(did_you_mean(&self.name, names)))
        }
    }
}
