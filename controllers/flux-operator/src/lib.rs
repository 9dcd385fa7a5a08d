//! Flux Operator's kinds: ResourceSets with their input providers, and FluxInstances.

mod instance;
mod rules;
mod set;

use base::Result;
use engine::{Controller, KindInfo, Pipeline, Role, View};
use k8s::{Identity, Object};
use sources::SourceUse;
use yaml::Node;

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

    /// The chart `flux-instance` makes a FluxInstance of its values, which stand in a HelmRelease or in a file.
    fn root_folder<'d>(&self, document: &'d Node) -> Option<&'d str> {
        let instance = if INSTANCE.is_kind_of(&manifest::identity(document)) {
            document.get("spec")?
        } else {
            document
                .get("spec")
                .and_then(|spec| spec.get("values"))
                .unwrap_or(document)
                .get("instance")?
        };
        let sync = instance
            .get("sync")
            .filter(|sync| sync.get("url").is_some())?;
        sync.get("path")?.text()
    }

    fn sources(&self, object: &Object, _: &dyn Fn(&Identity) -> Option<Object>) -> Vec<SourceUse> {
        Vec::from_iter(instance::source_use(object))
    }
}
