//! The APIs of the cluster that a render is for: those of the run's CRDs, and those that the cluster itself lists.

use std::sync::Arc;

use base::Result;
use cluster::{Cluster, Fault};
use k8s::KubeVersion;
use stage::Discovery;

use super::View;
use crate::catalog::Destination;

struct Target {
    view: View,
    destination: Destination,
}

impl View {
    /// For the cluster that the object deploys to. `further` is as [`crate::Pipeline::destination`].
    pub fn discovery(&self, further: Option<String>) -> Arc<dyn Discovery> {
        Arc::new(Target {
            view: self.clone(),
            destination: self.job().target(further),
        })
    }

    /// The versions of groups that the run's CRDs define in the object's own cluster.
    pub(super) fn defined_api_versions(&self) -> Vec<String> {
        let mut apis = self.defined_apis(self.destination());
        apis.retain(|api| k8s::split_api(api).is_none());
        apis
    }

    fn defined_apis(&self, destination: &Destination) -> Vec<String> {
        let apis = self.catalog().apis(destination);
        self.note(|record| record.api_lists.push((destination.clone(), apis.clone())));
        apis
    }
}

impl Target {
    fn is_asked(&self) -> bool {
        self.destination.is_none() && self.view.config().uses_cluster()
    }

    fn ask<T>(&self, question: impl FnOnce(&Cluster) -> Result<T, Fault>) -> Result<T> {
        self.view
            .fact(None, question, "the cluster's APIs", "--api-versions")
    }

    /// As in Helm, a group whose own server does not answer has no kinds.
    fn kinds(&self, api_version: &str) -> Vec<String> {
        self.view
            .ask_cluster(|cluster| cluster.served_kinds(api_version))
            .unwrap_or_default()
    }
}

impl Discovery for Target {
    fn kube_version(&self) -> Result<Option<KubeVersion>> {
        let given = self.view.side().facts.kube_version.clone();
        if given.is_some() || !self.is_asked() {
            return Ok(given);
        }
        match self.view.ask_cluster(Cluster::kube_version) {
            Err(Fault::Failed(cause)) => Err(cause
                .prefixed("cannot get the cluster's Kubernetes version")
                .with_help("pass `--kube-version`")),
            answer => Ok(answer.ok()),
        }
    }

    fn is_complete(&self) -> bool {
        let has_discovery = || {
            !matches!(
                self.view.ask_cluster(Cluster::api_versions),
                Err(Fault::NotFound)
            )
        };
        self.is_asked() && self.view.side().facts.api_versions.is_none() && has_discovery()
    }

    fn serves(&self, api: &str) -> Result<bool> {
        if self.is_complete() {
            let (api_version, kind) = k8s::split_api(api).unzip();
            let api_version = api_version.unwrap_or(api);
            let is_served = |kind: &str| self.kinds(api_version).iter().any(|known| known == kind);
            if self
                .ask(Cluster::api_versions)?
                .iter()
                .any(|known| known == api_version)
                && kind.is_none_or(is_served)
            {
                return Ok(true);
            }
        }
        let is_defined = self.view.catalog().has_api(&self.destination, api);
        self.view.note(|record| {
            record
                .apis
                .push((self.destination.clone(), api.into(), is_defined))
        });
        Ok(is_defined)
    }

    fn apis(&self) -> Result<Vec<String>> {
        let mut apis = Vec::new();
        if self.is_complete() {
            apis = self.ask(Cluster::api_versions)?;
            for api_version in apis.clone() {
                apis.extend(
                    self.kinds(&api_version)
                        .iter()
                        .map(|kind| format!("{api_version}/{kind}")),
                );
            }
        }
        apis.extend(self.view.defined_apis(&self.destination));
        Ok(apis)
    }
}
