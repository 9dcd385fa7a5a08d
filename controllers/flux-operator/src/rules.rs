//! What the operator applies of its output, and what it removes.

use base::Result;
use cluster::{Cluster, Fault};
use engine::{DeployRules, Inventory};
use k8s::{Identity, Object};
use manifest::Manifest;

use crate::{RESOURCE_SET, VERSIONS};

pub struct OperatorRules(pub Identity);

impl DeployRules for OperatorRules {
    /// Only the templates set namespaces.
    fn namespace_of(&self, object: &Object, _: bool) -> Result<String> {
        Ok(object.id.namespace.clone())
    }

    /// An instance also lists Flux's own controllers, which are not rendered, and would all seem removed.
    fn inventory(&self, cluster: &Cluster, _: &[&Manifest]) -> Result<Inventory, Fault> {
        let mut inventory =
            flux::listed_in_status(&cluster.object_in_any(VERSIONS, &self.0)?, true);
        if let Inventory::Found(applied) = &mut inventory
            && !RESOURCE_SET.is_kind_of(&self.0)
        {
            applied.retain(|object| object.id.group.ends_with(".toolkit.fluxcd.io"));
        }
        Ok(inventory)
    }
}
