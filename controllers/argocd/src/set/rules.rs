//! What the controller applies for a set, and what it removes.

use base::Result;
use cluster::{Cluster, Fault};
use engine::{Applied, DeployRules, Inventory};
use k8s::{Identity, Object};
use manifest::Manifest;
use yaml::Node;

use crate::{APPLICATION, APPLICATION_SET};

pub struct SetRules {
    pub id: Identity,
    /// Whether an Application goes when its element does.
    pub deletes: bool,
}

impl DeployRules for SetRules {
    fn namespace_of(&self, object: &Object, _: bool) -> Result<String> {
        Ok(object.id.namespace.clone())
    }

    fn inventory(&self, cluster: &Cluster, _: &[&Manifest]) -> Result<Inventory, Fault> {
        let set = cluster.object_in_any(APPLICATION_SET.api_versions, &self.id)?;
        let Some(status) = set.node.get("status") else {
            return Ok(Inventory::NotFound);
        };
        let applied = |entry: &Node| Applied {
            api_version: APPLICATION.api_version().into(),
            id: APPLICATION.identity(&self.id.namespace, entry.text_at(&["name"])),
            content: None,
            is_pruned: self.deletes,
        };
        let listed = status
            .get("resources")
            .and_then(Node::items)
            .unwrap_or_default();
        Ok(Inventory::Found(listed.iter().map(applied).collect()))
    }
}
