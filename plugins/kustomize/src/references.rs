//! Brings references up to date, once every object has its final name.

use std::collections::HashMap;

use base::{Diagnostic, Result, Span};
use yaml::{Kind, Node};

use crate::config::{Config, FieldSpec, Leaf, Referenced, Row, covers};
use crate::node::{self, Edit};
use crate::resource::{CLUSTER, Resource};

pub fn update(resources: &mut [Resource], config: &Config) -> Result<()> {
    let heads: Vec<_> = resources.iter().map(Resource::head).collect();
    let mut by_former_name: HashMap<&str, Vec<&Resource>> = HashMap::new();
    for head in &heads {
        for id in head.former_ids() {
            let bearers = by_former_name.entry(id.name).or_default();
            bearers.extend(
                bearers
                    .last()
                    .is_none_or(|last| !std::ptr::eq(*last, head))
                    .then_some(head),
            );
        }
    }
    for (resource, head) in resources.iter_mut().zip(&heads) {
        let (id, subject_namespaces) = (head.first_id(), subject_namespaces(resource)?);
        for referenced in config.name_reference.iter() {
            for spec in referenced
                .field_specs
                .iter()
                .filter(|spec| spec.is_for(&id))
            {
                let search = Search {
                    referrer: head,
                    referenced,
                    spec,
                    subject_namespaces: &subject_namespaces,
                    all: &heads,
                    by_former_name: &by_former_name,
                };
                spec.visit(
                    resource,
                    Leaf::Existing,
                    &mut |field| match &mut field.kind {
                        Kind::List(items) => {
                            items.iter_mut().try_for_each(|item| search.update(item))
                        }
                        _ => search.update(field),
                    },
                )?;
            }
        }
    }
    Ok(())
}

/// A RoleBinding may refer to service accounts of other namespaces.
fn subject_namespaces(resource: &Resource) -> Result<Vec<String>> {
    let subjects = resource
        .node
        .field("subjects")
        .filter(|_| resource.id().kind == "RoleBinding");
    let accounts = subjects
        .and_then(Node::items)
        .into_iter()
        .flatten()
        .filter(|it| it.text_of("kind") == "ServiceAccount");
    let text = |namespace: &Node| match namespace.is_string() {
        true => Ok(namespace.text_or_empty().to_owned()),
        false => Err(resource.blame(namespace.expected("the subject's namespace"))),
    };
    accounts
        .filter_map(|account| account.field("namespace"))
        .map(text)
        .collect()
}

struct Search<'a> {
    referrer: &'a Resource,
    referenced: &'a Referenced,
    spec: &'a FieldSpec,
    subject_namespaces: &'a [String],
    all: &'a [Resource],
    by_former_name: &'a HashMap<&'a str, Vec<&'a Resource>>,
}

impl Search<'_> {
    /// A reference is a name, or a map with a `name` and perhaps a `namespace`.
    fn update(&self, reference: &mut Node) -> Result<()> {
        let is_map = reference.is_map();
        let name = if is_map {
            reference.field("name")
        } else {
            Some(&*reference)
        };
        let name = name
            .filter(|name| name.text().is_some())
            .ok_or_else(|| reference.expected("a reference with a `name`"))?;
        let span = name.span.clone();
        let Some(found) = self.find(name, reference.field("namespace"), is_map, &span)? else {
            return Ok(());
        };
        let id = found.id();
        if !is_map {
            return reference.set_string(id.name, &span);
        }
        reference.set("name", node::string(id.name, &span))?;
        if id.namespace.is_empty() {
            Ok(())
        } else {
            reference.set("namespace", node::string(id.namespace, &span))
        }
    }

    fn find(
        &self,
        name: &Node,
        namespace: Option<&Node>,
        is_map: bool,
        span: &Span,
    ) -> Result<Option<&Resource>> {
        let Some(bearers) = self.by_former_name.get(name.text_or_empty()) else {
            return Ok(None);
        };
        let role = self
            .referrer
            .node
            .field("roleRef")
            .filter(|_| self.spec.path.ends_with("roleRef/name"));
        let home = self.referrer.id().home;
        let mut found = bearers.clone();
        found.retain(|it| {
            let was = |wanted| {
                it.former_ids()
                    .any(|id| covers(wanted, [id.kind, id.group, id.version]))
            };
            was(self.referenced.type_names())
                && role.is_none_or(|role| was([role.text_of("kind"), role.text_of("apiGroup"), ""]))
                && self.is_in_sight(it)
                && (home == CLUSTER
                    || [home, CLUSTER].contains(&it.id().home)
                    || it.id().kind == "ServiceAccount")
        });
        if let Some(wanted) = namespace.and_then(Node::text).filter(|_| !found.is_empty()) {
            // The namespace is taken for an original one if any object began there.
            let is_original = self
                .all
                .iter()
                .any(|it| it.first_id().home == wanted && self.is_in_sight(it));
            found.retain(|it| wanted == if is_original { it.first_id() } else { it.id() }.home);
        }
        // Among several, it is the one that went through the same overlays as the referrer.
        for empty_fits in [true, false] {
            let (own, fits) = (&self.referrer.history, |a, b| end_alike(a, b, empty_fits));
            if found.len() > 1 {
                found.retain(|it| {
                    fits(&it.history.prefixes, &own.prefixes)
                        && fits(&it.history.suffixes, &own.suffixes)
                });
            }
        }
        let Some(first) = found.first() else {
            return Ok(None);
        };
        let differs = |it: &&&Resource| {
            it.id().name != first.id().name || is_map && it.id().namespace != first.id().namespace
        };
        match found.iter().find(differs) {
            Some(other) => Err(Diagnostic::new(format!(
                "this could refer to {} or to {}",
                first.id(),
                other.id()
            ))
            .at(span.clone())),
            None => Ok(Some(first)),
        }
    }

    fn is_in_sight(&self, other: &Resource) -> bool {
        let (home, other) = (self.referrer.id().home, other.id());
        home == CLUSTER
            || [home, CLUSTER].contains(&other.home)
            || self
                .subject_namespaces
                .iter()
                .any(|it| it == other.namespace)
    }
}

fn end_alike(a: &[String], b: &[String], empty_fits: bool) -> bool {
    if a.is_empty() != b.is_empty() {
        empty_fits
    } else {
        a.ends_with(b) || b.ends_with(a)
    }
}
