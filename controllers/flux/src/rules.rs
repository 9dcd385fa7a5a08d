//! What kustomize-controller and helm-controller apply of their output, and what they remove.

use base::Result;
use cluster::{Cluster, Fault};
use engine::{Applied, DeployRules, Inventory, Verdict};
use k8s::{Identity, Object};
use manifest::{Manifest, Path};
use release::HelmRules;
use yaml::Node;

use crate::drift;
use crate::kinds::{HELM_RELEASE, KUSTOMIZATION};

/// A label or an annotation with such a value keeps kustomize-controller from writing the object.
const NEVER_WRITTEN: [(&str, &str); 2] = [
    ("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
    ("kustomize.toolkit.fluxcd.io/ssa", "ignore"),
];

pub struct KustomizationRules {
    pub id: Identity,
    pub prunes: bool,
    /// Its `ignore`.
    pub drift_rules: Option<Node>,
}

pub struct ReleaseRules {
    pub id: Identity,
    pub helm: HelmRules,
    /// Its `driftDetection.ignore`.
    pub drift_rules: Option<Node>,
}

impl DeployRules for KustomizationRules {
    /// Only the build sets namespaces.
    fn namespace_of(&self, object: &Object, _: bool) -> Result<String> {
        Ok(object.id.namespace.clone())
    }

    fn verdict(&self, object: &Object) -> Verdict {
        let has = |section, (key, value): (&str, &str)| {
            object
                .node
                .text_at(&["metadata", section, key])
                .eq_ignore_ascii_case(value)
        };
        let is_left_alone = NEVER_WRITTEN
            .into_iter()
            .any(|mark| has("labels", mark) || has("annotations", mark));
        if is_left_alone {
            Verdict::Omit
        } else {
            Verdict::Apply
        }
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
