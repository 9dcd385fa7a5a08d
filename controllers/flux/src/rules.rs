//! What kustomize-controller and helm-controller apply of their output, and what they remove.

use base::{Diagnostic, Result};
use cluster::{Cluster, Fault};
use engine::{Applied, DeployRules, Inventory, Verdict};
use k8s::{Identity, Object};
use manifest::{Manifest, Path};
use release::HelmRules;
use yaml::Node;

use crate::kinds::{HELM_RELEASE, KUSTOMIZATION};
use crate::{drift, unsubstituted};

/// A label or an annotation with such a value keeps kustomize-controller from writing the object.
const NEVER_WRITTEN: [(&str, &str); 2] = [
    ("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
    ("kustomize.toolkit.fluxcd.io/ssa", "ignore"),
];
/// With these, it leaves an object that is there, or the fields of others in it.
const SHARED: [(&str, &str); 2] = [
    ("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent"),
    ("kustomize.toolkit.fluxcd.io/ssa", "merge"),
];
const NEVER_PRUNED: (&str, &str) = ("kustomize.toolkit.fluxcd.io/prune", "disabled");
const FORCED: (&str, &str) = ("kustomize.toolkit.fluxcd.io/force", "enabled");

pub struct KustomizationRules {
    pub id: Identity,
    pub prunes: bool,
    /// Whether its objects go when it is deleted, which its `deletionPolicy` says.
    pub deletes_with_itself: bool,
    pub forces: bool,
    pub substitutes: bool,
    /// Its `ignore`.
    pub drift_rules: Option<Node>,
}

pub struct ReleaseRules {
    pub id: Identity,
    pub helm: HelmRules,
    pub creates_namespace: bool,
    /// Its `driftDetection.ignore`.
    pub drift_rules: Option<Node>,
}

impl DeployRules for KustomizationRules {
    /// Only the build sets namespaces.
    fn namespace_of(&self, object: &Object, _: bool) -> Result<String> {
        Ok(object.id.namespace.clone())
    }

    fn verdict(&self, object: &Object) -> Verdict {
        if has_any(object, &NEVER_WRITTEN) {
            Verdict::Omit
        } else {
            Verdict::Apply
        }
    }

    fn shares(&self, object: &Object) -> bool {
        has_any(object, &SHARED)
    }

    fn lints(&self, object: &Object) -> Vec<Diagnostic> {
        if self.substitutes || has_any(object, &[(kustomize::flux::SWITCH, "disabled")]) {
            return Vec::new();
        }
        unsubstituted::variables(object)
    }

    fn prunes(&self, object: &Manifest) -> Option<bool> {
        Some(self.prunes && !is_marked(object, NEVER_PRUNED))
    }

    fn deletes_with_owner(&self, object: &Manifest) -> Option<bool> {
        Some(self.deletes_with_itself && !is_marked(object, NEVER_PRUNED))
    }

    fn recreates(&self, object: &Manifest) -> bool {
        self.forces || is_marked(object, FORCED)
    }

    fn ignored_fields(&self, objects: &[Manifest]) -> Result<Vec<Vec<Path>>> {
        drift::ignored_fields(self.drift_rules.as_ref(), objects)
    }

    fn inventory(&self, cluster: &Cluster, _: &[&Manifest]) -> Result<Inventory, Fault> {
        Ok(listed_in_status(
            &cluster.object_in_any(KUSTOMIZATION.api_versions, &self.id)?,
            self.prunes,
        ))
    }
}

impl DeployRules for ReleaseRules {
    fn namespace_of(&self, object: &Object, is_namespaced: bool) -> Result<String> {
        self.helm.namespace_of(object, is_namespaced)
    }

    fn verdict(&self, object: &Object) -> Verdict {
        self.helm.verdict(object)
    }

    fn made_namespaces(&self) -> Vec<String> {
        Vec::from_iter(self.creates_namespace.then(|| self.helm.namespace.clone()))
    }

    fn shares(&self, object: &Object) -> bool {
        self.helm.shares(object)
    }

    fn prunes(&self, object: &Manifest) -> Option<bool> {
        self.helm.prunes(object)
    }

    fn recreates(&self, object: &Manifest) -> bool {
        self.helm.recreates(object)
    }

    fn ignored_fields(&self, objects: &[Manifest]) -> Result<Vec<Vec<Path>>> {
        drift::ignored_fields(self.drift_rules.as_ref(), objects)
    }

    /// Helm's own record has the applied fields too, but it is a Secret, which the user may be unable to read.
    fn inventory(&self, cluster: &Cluster, live: &[&Manifest]) -> Result<Inventory, Fault> {
        let stored = self.helm.inventory(cluster, live);
        if !matches!(stored, Ok(Inventory::Found(_)))
            && let Ok(release) = cluster.object_in_any(HELM_RELEASE.api_versions, &self.id)
            && let found @ Inventory::Found(_) = listed_in_status(&release, true)
        {
            return Ok(found);
        }
        stored
    }
}

/// Whether it has one of these as a label or an annotation.
fn has_any(object: &Object, marks: &[(&str, &str)]) -> bool {
    marks.iter().any(|(key, value)| {
        ["labels", "annotations"].iter().any(|section| {
            let own = object.node.text_at(&["metadata", section, key]);
            own.eq_ignore_ascii_case(value)
        })
    })
}

fn is_marked(object: &Manifest, (key, value): (&str, &str)) -> bool {
    let has = |section| object.mark(section, key).eq_ignore_ascii_case(value);
    has("labels") || has("annotations")
}

/// The cluster that an object's `kubeConfig` leads to.
pub fn destination(object: &Object) -> Option<String> {
    let config = object.spec("kubeConfig")?;
    let name = config
        .get("secretRef")
        .or(config.get("configMapRef"))?
        .text_at(&["name"]);
    Some(format!("{}/{name}", object.id.namespace))
}

pub fn listed_in_status(object: &Object, is_pruned: bool) -> Inventory {
    let entries = object
        .node
        .get("status")
        .and_then(|status| status.get("inventory")?.get("entries"));
    let Some(entries) = entries else {
        return Inventory::NotFound;
    };
    Inventory::Found(
        entries
            .items()
            .into_iter()
            .flatten()
            .filter_map(|entry| applied(entry, is_pruned))
            .collect(),
    )
}

/// An `id` is `NAMESPACE_NAME_GROUP_KIND`, where two underscores in the name stand for a colon.
fn applied(entry: &Node, is_pruned: bool) -> Option<Applied> {
    let (namespace, rest) = entry.text_at(&["id"]).split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    let version = entry.text_at(&["v"]);
    let api_version = if group.is_empty() {
        version.into()
    } else {
        format!("{group}/{version}")
    };
    let id = Identity::new(&api_version, kind, namespace, &name.replace("__", ":"));
    Some(Applied {
        api_version,
        id,
        content: None,
        is_pruned,
    })
}
