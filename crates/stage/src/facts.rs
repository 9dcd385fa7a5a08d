//! Facts about the cluster: as the user gives them, and as an App gives or asks for them.

use base::Result;
use k8s::KubeVersion;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterFacts {
    pub kube_version: Option<KubeVersion>,
    pub api_versions: Option<Vec<String>>,
    pub kapp_controller_version: Option<String>,
    pub helm_version: HelmVersion,
}

/// The cluster that a controller installs a chart into, beyond the built-in APIs of its version.
pub trait Discovery: Send + Sync {
    /// `None` if nothing tells it.
    fn kube_version(&self) -> Result<Option<KubeVersion>>;

    /// Whether the cluster itself is asked, so that it has no API but those given here.
    fn is_complete(&self) -> bool;

    /// `api` is `GROUP/VERSION` or `GROUP/VERSION/Kind`.
    fn serves(&self, api: &str) -> Result<bool>;

    fn apis(&self) -> Result<Vec<String>>;
}

/// The Helm that the cluster's controllers embed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum HelmVersion {
    Three,
    #[default]
    Four,
}

/// `kubernetesVersion` or `kappControllerVersion`. Left empty, it asks for the cluster's.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VersionField {
    pub version: String,
}

/// `kubernetesAPIs`. Left empty, it asks for the cluster's.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ApisField {
    pub group_versions: Vec<String>,
}
