//! An object, with what the build remembers of it.

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use base::{Diagnostic, Result, Span};
use yaml::{Kind, Node};

use crate::node::{self, Edit};
use crate::provenance::Provenance;

/// The [`Id::home`] of an object that belongs to no namespace.
pub const CLUSTER: &str = "_non_namespaceable_";

#[derive(Clone)]
pub struct Resource {
    pub node: Node,
    pub history: History,
    /// Whether an `openapi` file says that its kind has no namespace.
    pub is_declared_cluster_scoped: bool,
    /// How many anchors are given out, and whether one stands in several places; see [`node::spread_edits`].
    pub anchors: usize,
    pub has_shared_values: bool,
    /// The vars that take their value from it.
    pub vars: Vec<String>,
}

/// kustomize keeps these in annotations, so a patch that drops all annotations drops them too.
#[derive(Clone, Default, PartialEq)]
pub struct History {
    /// Oldest first.
    former: Vec<Former>,
    pub prefixes: Vec<String>,
    pub suffixes: Vec<String>,
    pub is_generated: bool,
    pub needs_hash: bool,
    pub is_from_chart: bool,
    /// Where it came from, and then what transformed it. Empty without `buildMetadata`.
    pub provenance: Vec<Rc<Provenance>>,
}

#[derive(Clone, PartialEq)]
struct Former {
    kind: String,
    name: String,
    home: String,
}

#[derive(Clone, Copy)]
pub struct Id<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
    /// As written.
    pub namespace: &'a str,
    /// The namespace that counts: [`CLUSTER`], or `default` if none is written.
    pub home: &'a str,
}

impl Resource {
    pub fn new(node: Node) -> Self {
        let (history, is_declared_cluster_scoped, anchors, has_shared_values, vars) =
            Default::default();
        Self {
            node,
            history,
            is_declared_cluster_scoped,
            anchors,
            has_shared_values,
            vars,
        }
    }

    /// A copy with only the fields that say what it is, and to which role it binds.
    pub fn head(&self) -> Self {
        let is_needed = |key: &Node| {
            matches!(
                key.text(),
                Some("apiVersion" | "kind" | "metadata" | "roleRef")
            )
        };
        let pairs = self
            .node
            .pairs()
            .iter()
            .filter(|(key, _)| is_needed(key))
            .cloned()
            .collect();
        let node = node::new(Kind::Map(pairs), &self.node.span);
        Self {
            node,
            history: self.history.clone(),
            vars: self.vars.clone(),
            ..*self
        }
    }

    pub fn id(&self) -> Id<'_> {
        let (group, version) = split_api_version(self.node.text_of("apiVersion"));
        let metadata = self.node.field("metadata");
        let [name, namespace] =
            ["name", "namespace"].map(|key| metadata.map_or("", |it| it.text_of(key)));
        let kind = self.node.text_of("kind");
        let has_no_namespace =
            self.is_declared_cluster_scoped || k8s::is_cluster_scoped(group, version, kind);
        Id {
            group,
            version,
            kind,
            name,
            namespace,
            home: if has_no_namespace {
                CLUSTER
            } else {
                or_default(namespace)
            },
        }
    }

    pub fn former_ids(&self) -> impl Iterator<Item = Id<'_>> {
        self.history
            .former
            .iter()
            .map(|Former { kind, name, home }| {
                let (group, version) = split_api_version(self.node.text_of("apiVersion"));
                Id {
                    group,
                    version,
                    kind,
                    name,
                    namespace: home,
                    home,
                }
            })
    }

    /// Oldest first.
    pub fn ids(&self) -> impl Iterator<Item = Id<'_>> {
        self.former_ids().chain([self.id()])
    }

    pub fn first_id(&self) -> Id<'_> {
        self.former_ids().next().unwrap_or_else(|| self.id())
    }

    /// To be called before the kind, name or namespace changes, so that references can follow.
    pub fn remember_id(&mut self) {
        let Id {
            kind, name, home, ..
        } = self.id();
        let former = Former {
            kind: kind.into(),
            name: name.into(),
            home: home.into(),
        };
        self.history.former.push(former);
    }

    pub fn metadata(&self, key: &str) -> Option<&Node> {
        self.node.field("metadata")?.field(key)
    }

    pub fn metadata_mut(&mut self) -> Result<&mut Node> {
        let span = self.node.span.clone();
        self.node.field_or("metadata", || node::empty_map(&span))
    }

    /// The span of its name.
    pub fn span(&self) -> Span {
        self.metadata("name").unwrap_or(&self.node).span.clone()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata("annotations")?.field(key)?.text()
    }

    /// Sets one of the `labels` or `annotations`.
    pub fn set_in(&mut self, section: &str, key: &str, value: Node) -> Result<()> {
        let map = self
            .metadata_mut()?
            .field_or(section, || node::empty_map(&value.span))?;
        if map.is_null() {
            *map = node::empty_map(&value.span);
        }
        map.set(key, value)
    }

    /// Makes each of the `labels` or `annotations` the string that is written there, even `null`.
    pub fn make_strings(&mut self, section: &str) -> Result<()> {
        let metadata = self.metadata_mut()?;
        let Some(old) = metadata
            .remove(section)
            .filter(|old| !old.pairs().is_empty())
        else {
            return Ok(());
        };
        let mut new = node::empty_map(&old.span);
        let mut seen = foldhash::HashSet::default();
        for (key, value) in old.pairs().iter().rev() {
            let name = key.text().unwrap_or_default();
            if seen.insert(name) {
                let text = node::string(value.text().unwrap_or_default(), &value.span);
                new.pairs_mut()?
                    .push((node::string(name, &value.span), text));
            }
        }
        metadata.set(section, new)
    }

    pub fn spread_edits(&mut self) -> Result<()> {
        if self.has_shared_values {
            node::spread_edits(&mut self.node)
        } else {
            Ok(())
        }
    }

    /// Adds to an error which object was being changed.
    pub fn blame(&self, error: Diagnostic) -> Diagnostic {
        error.with_note_at(format!("in {}, from", self.id()), self.span())
    }
}

impl Id<'_> {
    fn key(&self) -> [&str; 5] {
        [self.name, self.kind, self.home, self.group, self.version]
    }
}

impl PartialEq for Id<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        k8s::Identity::new("", self.kind, self.namespace, self.name).fmt(f)
    }
}

pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

pub fn or_default(namespace: &str) -> &str {
    if namespace.is_empty() {
        "default"
    } else {
        namespace
    }
}

pub fn check_unique(resources: &[Resource]) -> Result<()> {
    let ids: Vec<_> = resources.iter().map(Resource::id).collect();
    let mut seen = HashMap::with_capacity(ids.len());
    for (id, resource) in ids.iter().zip(resources) {
        if let Some(first) = seen.insert(id.key(), resource) {
            let error = Diagnostic::new(format!("{id} is there twice")).at(resource.span());
            return Err(error.with_note_at("the first comes from", first.span()));
        }
    }
    Ok(())
}
