//! What `flux bootstrap` leaves in a repository, and what that tells of a cluster.

use engine::View;
use go::semver::Version;
use k8s::Object;
use yaml::Node;

use crate::FluxVersion;
use crate::kinds::KUSTOMIZATION;
use crate::source::BOOTSTRAP;

const TAG: &str = "flux-namespace";
const VERSION_LABEL: &str = "app.kubernetes.io/version";

/// The `path` of the Kustomization that applies the cluster's own folder.
pub fn root_folder(document: &Node) -> Option<&str> {
    let is_root = KUSTOMIZATION.is_kind_of(&manifest::identity(document))
        && document.text_at(&["metadata", "name"]) == BOOTSTRAP
        && document.text_at(&["spec", "sourceRef", "name"]) == BOOTSTRAP;
    is_root.then(|| document.text_at(&["spec", "path"]))
}

pub fn listed_paths(kustomization: &Node) -> Vec<String> {
    let lists = ["resources", "bases", "components"]
        .map(|key| kustomization.get(key).and_then(Node::items));
    lists
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(Node::text)
        .map(Into::into)
        .collect()
}

/// Flux labels its own Namespace with its version.
pub fn tag(object: &Object) -> Option<&'static str> {
    let is_own =
        object.id.kind == "Namespace" && object.label("app.kubernetes.io/part-of") == Some("flux");
    (is_own && object.label(VERSION_LABEL).is_some()).then_some(TAG)
}

pub fn version(view: &View) -> Option<FluxVersion> {
    let mut namespaces = view.tagged(TAG).into_iter().flatten();
    let version =
        namespaces.find_map(|namespace| Version::parse(namespace.label(VERSION_LABEL)?))?;
    Some(FluxVersion::nearest(&version))
}
