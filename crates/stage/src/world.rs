//! A stage's only door to the outside.
//!
//! Within a run every answer stays the same, the clock and the seed too, so that a pipeline can be
//! run again with recording on and give the same text.

use base::{Diagnostic, Result};
use go::time::Time;
use k8s::{Identity, KubeVersion, Object};

use crate::ClusterFacts;

pub trait World: Send + Sync {
    /// A Secret's values are masked in messages from then on.
    fn object(&self, id: &Identity) -> Result<Object, Missing>;

    /// Every object of `like`'s group and kind, in its namespace unless that is empty.
    fn list(&self, like: &Identity) -> Result<Vec<Object>>;

    /// What the user said about the cluster.
    fn facts(&self) -> &ClusterFacts;

    /// The start of the run, in the local time zone.
    fn now(&self) -> Time;

    /// Drawn from the system for each run.
    fn seed(&self) -> [u8; 32];

    /// For an input that asks for the cluster's version.
    fn kube_version(&self) -> Result<KubeVersion> {
        let version = self.facts().kube_version.as_ref().map(KubeVersion::cut);
        version.ok_or_else(|| unknown("the cluster's Kubernetes version", "--kube-version"))
    }

    fn api_versions(&self) -> Result<Vec<String>> {
        self.facts().api_versions.clone().ok_or_else(|| unknown("the cluster's APIs", "--api-versions"))
    }

    fn kapp_controller_version(&self) -> Result<String> {
        let version = self.facts().kapp_controller_version.clone();
        version.ok_or_else(|| unknown("kapp-controller's version", "--kapp-controller-version"))
    }
}

/// Why the World has no object to give.
#[derive(Debug)]
pub enum Missing {
    /// Some callers carry on without it. The others report this.
    NotFound(Diagnostic),
    Failed(Diagnostic),
}

impl From<Missing> for Diagnostic {
    fn from(missing: Missing) -> Self {
        let (Missing::NotFound(error) | Missing::Failed(error)) = missing;
        error
    }
}

fn unknown(fact: &str, flag: &str) -> Diagnostic {
    Diagnostic::new(format!("this asks for {fact}, which nothing gives")).with_help(format!("pass `{flag}`"))
}
