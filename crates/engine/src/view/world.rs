//! A view is the `World` of its render's stages.

use std::sync::Arc;

use base::{Budget, Diagnostic, Result};
use bytes::Bytes;
use cluster::{Cluster, Fault};
use go::time::Time;
use k8s::{Identity, KubeVersion, Object};
use sources::{Access, Address, Request};
use stage::{
    ClusterFacts, Finished, ImageAnswer, ImageQuery, KeyAgent, KeyFile, Missing, Placeholders,
    Remote, Tree, World,
};

use super::{View, own_keys, process};
use crate::catalog::Query;

impl World for View {
    fn object(&self, api_version: &str, id: &Identity) -> Result<Object, Missing> {
        let object = self.find(api_version, &id.or_in_namespace(self.default_namespace()))?;
        self.hand_out(object).map_err(Missing::Faulty)
    }

    fn key_secret(&self, id: &Identity) -> Result<Object, Missing> {
        let id = id.or_in_namespace(self.default_namespace());
        let secret = match self.find_key_secret(&id)? {
            Some(secret) => secret,
            None => {
                let secret = self.find_in_cluster("v1", &id)?;
                // What the cluster's key opens is the cluster's secret too.
                self.note(|record| record.has_cluster_secrets = true);
                secret
            }
        };
        self.hide_data(&secret).map_err(Missing::Faulty)?;
        Ok(secret)
    }

    fn list(&self, api_version: &str, like: &Identity) -> Result<Vec<Object>> {
        self.find_all(api_version, like)?
            .into_iter()
            .map(|object| self.hand_out(object))
            .collect()
    }

    fn facts(&self) -> &ClusterFacts {
        &self.side().facts
    }

    fn kube_version(&self) -> Result<KubeVersion> {
        let given = self.facts().kube_version.clone();
        Ok(self
            .fact(
                given,
                Cluster::kube_version,
                "the cluster's Kubernetes version",
                "--kube-version",
            )?
            .cut())
    }

    fn api_versions(&self) -> Result<Vec<String>> {
        let ask = Cluster::api_versions;
        let mut apis = self.fact(
            self.facts().api_versions.clone(),
            ask,
            "the cluster's APIs",
            "--api-versions",
        )?;
        for api in self.defined_api_versions() {
            if !apis.contains(&api) {
                apis.push(api);
            }
        }
        Ok(apis)
    }

    fn fetch(&self, remote: &Remote) -> Result<Tree> {
        let remote = remote.clone();
        let artifact = self.watch(move |view| {
            let request = Request {
                name: None,
                address: Address::Remote(&remote),
            };
            view.resolve(&request, None, || Ok(Access::default()))
        });
        Ok(artifact?.tree)
    }

    fn resolve_images(&self, queries: &[ImageQuery]) -> Vec<Result<ImageAnswer>> {
        let sent: Vec<_> = queries
            .iter()
            .map(|query| sources::image_as_sent(&query.image))
            .collect();
        match self.clear_requests(&sent) {
            Ok(()) => self.side().resolver.fetcher.resolve_images(queries),
            Err(refusal) => queries.iter().map(|_| Err(refusal.clone())).collect(),
        }
    }

    fn own_keys(&self) -> Result<Vec<KeyFile>> {
        own_keys::read(&self.config().pgp_keys)
    }

    fn key_agent(&self) -> Option<Arc<dyn KeyAgent>> {
        self.side().session.key_agent.clone()
    }

    fn print(&self, lines: &str) {
        self.note(|record| record.printed.push_str(lines));
    }

    fn placeholders(&self) -> Option<&Placeholders> {
        self.0.placeholders.as_ref()
    }

    fn secret(&self, value: Vec<u8>) -> Vec<u8> {
        if self.placeholders().is_some() && Placeholders::is_one(&value) {
            return value;
        }
        self.note(|record| record.has_secrets = true);
        match &self.mode().shadow {
            Some(shadow) => shadow.scramble(&value),
            None => {
                self.hide(value.clone());
                value
            }
        }
    }

    fn execute(&self, command: &[String], input: Bytes, budget: &Budget) -> Result<Finished> {
        self.note_disk_read();
        process::run(command, input, budget)
    }

    fn now(&self) -> Time {
        self.side().session.now()
    }

    fn seed(&self) -> [u8; 32] {
        self.side().session.seed()
    }
}

impl View {
    /// What the flag gives, or else the cluster.
    pub fn fact<T>(
        &self,
        given: Option<T>,
        ask: impl FnOnce(&Cluster) -> Result<T, Fault>,
        fact: &str,
        flag: &str,
    ) -> Result<T> {
        given
            .map_or_else(|| self.ask_cluster(ask), Ok)
            .map_err(|fault| {
                let error = match fault {
                    Fault::NoCluster => {
                        Diagnostic::new(format!("this asks for {fact}, which nothing gives"))
                    }
                    Fault::NotFound => Diagnostic::new(format!(
                        "this asks for {fact}, which was not found in the cluster"
                    )),
                    Fault::Failed(cause) => cause.prefixed(format!("this asks for {fact}")),
                };
                error.with_help(format!("pass `{flag}`"))
            })
    }

    /// Masks a credential in messages. Unlike a value that a stage reads, it flows into no output.
    pub fn hide(&self, value: Vec<u8>) {
        if self.placeholders().is_none() || !Placeholders::is_one(&value) {
            self.side().session.add_secret(value);
        }
    }

    pub(super) fn hide_data(&self, secret: &Object) -> Result<()> {
        for value in secret.data()?.into_values() {
            self.hide(value);
        }
        Ok(())
    }

    /// An encrypted Secret of keys is opened with the user's own, since it cannot open itself.
    fn find_key_secret(&self, id: &Identity) -> Result<Option<Object>, Missing> {
        let known = match self.ask(Query::Object(id.clone())).pop() {
            Some(known) => known,
            None if self.catalog().unopened.is_some() => return Ok(None),
            None => match self.find_known(id)? {
                Some(known) => known,
                None => return Ok(None),
            },
        };
        if let Some((printer, _)) = &known.printer {
            self.note(|record| record.has_cluster_secrets |= printer.record.has_cluster_secrets);
        }
        self.unscrambled(&known, &[])
            .map(Some)
            .map_err(Missing::Unknown)
    }
}
