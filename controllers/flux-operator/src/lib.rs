//! Flux Operator's kinds: ResourceSets with their input providers, and FluxInstances.

mod instance;
mod rules;
mod set;

use base::Result;
use engine::{Controller, KindInfo, Pipeline, Role, View};
use k8s::{Identity, Object};
use sources::SourceUse;

pub use instance::installed_features;

const GROUP: &str = "fluxcd.controlplane.io";
const VERSIONS: &[&str] = &["fluxcd.controlplane.io/v1"];

const RESOURCE_SET: KindInfo = KindInfo {
    is_followed: true,
    is_set: true,
    ..KindInfo::new(
        Role::Producer,
        "ResourceSet",
        VERSIONS,
        &["resourceset", "resourcesets", "rset"],
    )
};
const PROVIDER: KindInfo = KindInfo {
    reads_labels: true,
    ..KindInfo::new(Role::Reference, "ResourceSetInputProvider", VERSIONS, &[])
};
const INSTANCE: KindInfo = KindInfo {
    is_followed: true,
    publishes: true,
    ..KindInfo::new(
        Role::Producer,
        "FluxInstance",
        VERSIONS,
        &["fluxinstance", "fluxinstances"],
    )
};
const REPORT: KindInfo = KindInfo::new(Role::Reference, "FluxReport", VERSIONS, &[]);

pub struct FluxOperator;

impl Controller for FluxOperator {
    fn kinds(&self) -> &'static [KindInfo] {
        &[RESOURCE_SET, PROVIDER, INSTANCE, REPORT]
    }

    fn groups(&self) -> &'static [&'static str] {
        &[GROUP]
    }

    fn plan(&self, object: &Object, view: &View) -> Result<Pipeline> {
        if INSTANCE.is_kind_of(&object.id) {
            instance::plan(object, view)
        } else {
            set::plan(object, view)
        }
    }

    fn sources(&self, object: &Object, _: &dyn Fn(&Identity) -> Option<Object>) -> Vec<SourceUse> {
        Vec::from_iter(instance::source_use(object))
    }
}
