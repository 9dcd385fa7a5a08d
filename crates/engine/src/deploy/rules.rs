//! What a controller does with a pipeline's output, and `kubectl apply` would not.

use base::{Diagnostic, Result};
use cluster::{Cluster, Fault};
use k8s::{Identity, Object};
use manifest::{Manifest, Path};
use serde_json::Value;
use yaml::Node;

pub trait DeployRules: Send + Sync {
    /// Where an object ends up. The empty name leaves it without a namespace.
    fn namespace_of(&self, object: &Object, is_namespaced: bool) -> Result<String>;

    fn verdict(&self, _object: &Object) -> Verdict {
        Verdict::Apply
    }

    /// The objects that one document of the output stands for.
    fn objects_in(&self, document: Node) -> Result<Vec<Node>> {
        Ok(k8s::flatten_lists(document))
    }

    /// The labels and annotations that the controller sets on an object, which ends up in `namespace`.
    fn marks(&self, _object: &Object, _namespace: &str) -> Result<Vec<Mark>> {
        Ok(Vec::new())
    }

    /// The namespaces that the controller makes, although the output does not hold them.
    fn made_namespaces(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether the controller lets another owner have this object too.
    fn shares(&self, _object: &Object) -> bool {
        false
    }

    /// What looks like a slip in an object of the output. Each is of a [`base::Kind::Lint`].
    fn lints(&self, _object: &Object) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Whether only the last of several objects with one identity is applied.
    fn keeps_last_copy(&self) -> bool {
        false
    }

    /// Whether the output stays in the order of its last stage, since no controller applies it.
    fn keeps_order(&self) -> bool {
        false
    }

    /// Whether the rules change nothing, so that the output need not even be YAML.
    fn is_idle(&self) -> bool {
        false
    }

    /// For each object, the fields that the controller leaves to others. The empty path is the whole object.
    fn ignored_fields(&self, objects: &[Manifest]) -> Result<Vec<Vec<Path>>> {
        Ok(vec![Vec::new(); objects.len()])
    }

    /// More such fields, which only the cluster's copy of an object tells.
    fn ignored_live_fields(&self, _live: &Manifest) -> Vec<Path> {
        Vec::new()
    }

    /// Whether the controller deletes an object that is no longer rendered. `None` if that cannot be told.
    fn prunes(&self, _object: &Manifest) -> Option<bool> {
        None
    }

    /// Like [`Self::prunes`], for when the controller's own object is deleted.
    fn deletes_with_owner(&self, object: &Manifest) -> Option<bool> {
        self.prunes(object)
    }

    /// Whether the controller deletes the object and makes it anew, if it cannot be changed.
    fn recreates(&self, _object: &Manifest) -> bool {
        false
    }

    /// What the controller has applied before. `live` is what the cluster has of the present objects.
    fn inventory(&self, _cluster: &Cluster, _live: &[&Manifest]) -> Result<Inventory, Fault> {
        Ok(Inventory::NotFound)
    }
}

pub struct Mark {
    /// `labels` or `annotations`.
    pub section: &'static str,
    pub key: String,
    pub value: String,
}

pub enum Verdict {
    Apply,
    ApplyWith(Remark),
    /// The controller never writes it.
    Omit,
    OmitWith(Remark),
}

impl Verdict {
    pub(super) fn is_applied(&self) -> bool {
        matches!(self, Self::Apply | Self::ApplyWith(_))
    }
}

/// A note or a warning about one object. Remarks with one heading are said in one line.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub is_warning: bool,
    pub heading: &'static str,
    pub item: String,
}

pub enum Inventory {
    /// The cluster has no record of it.
    NotFound,
    Found(Vec<Applied>),
}

pub struct Applied {
    pub api_version: String,
    pub id: Identity,
    /// The object as it was applied, if the record holds that.
    pub content: Option<Value>,
    /// Whether the controller deletes it once it is no longer rendered.
    pub is_pruned: bool,
}

/// For output that no controller applies. It stays its tool's own, but for the namespace that `-n` gives.
pub struct KubectlRules {
    pub namespace: Option<String>,
    pub keeps_order: bool,
}

impl DeployRules for KubectlRules {
    fn namespace_of(&self, object: &Object, is_namespaced: bool) -> Result<String> {
        Ok(match &self.namespace {
            Some(given) if is_namespaced => object.id.or_in_namespace(given).namespace,
            _ => object.id.namespace.clone(),
        })
    }

    fn keeps_order(&self) -> bool {
        self.keeps_order
    }

    fn is_idle(&self) -> bool {
        self.keeps_order && self.namespace.is_none()
    }
}
