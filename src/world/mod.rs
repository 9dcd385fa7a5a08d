//! The real World: the `-f` files and then the cluster, the network, the user's keys, the clock and randomness.

mod given;
mod notices;
mod objects;
mod own_keys;
mod printed;
mod process;
mod working_tree;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use base::{Budget, Diagnostic, Result, locked};
use bytes::Bytes;
use cluster::{Cluster, Fault};
use fetch::{Fetcher, Login};
use go::time::{Time, Zone};
use k8s::{Identity, KubeVersion, Object};
use stage::{
    ClusterFacts, Finished, ImageAnswer, ImageQuery, KeyFile, Missing, Placeholders, Remote, Tree,
    World,
};

pub use given::{Given, GivenObjects};
pub use notices::Notices;
pub use printed::{Printed, content, is_not_yet, is_twin, made_secret};
pub use working_tree::{Replaced, WorkingTree};

pub struct RealWorld {
    pub files: vfs::FileSystem,
    pub given: GivenObjects,
    pub printed: Mutex<Printed>,
    /// The first answer to each question about objects. Only a recursive render keeps them.
    pub answers: Option<Mutex<HashMap<Identity, printed::Answer>>>,
    pub placeholders: Option<Placeholders>,
    pub default_namespace: String,
    pub facts: ClusterFacts,
    /// `None` when offline.
    pub cluster: Option<Cluster>,
    pub fetcher: Fetcher,
    pub working_tree: WorkingTree,
    pub pgp_keys: Vec<PathBuf>,
    /// The Secrets that the Apps' sops stages take their keys from.
    pub key_secrets: OnceLock<Vec<Identity>>,
    pub notices: Notices,
    pub now: OnceLock<Time>,
    pub seed: OnceLock<[u8; 32]>,
}

impl RealWorld {
    fn hand_out(&self, object: Object) -> Result<Object> {
        if object.id.is_secret() {
            self.hide(object.data()?.into_values().collect());
        }
        Ok(object)
    }

    pub fn ask_cluster<T>(
        &self,
        question: impl FnOnce(&Cluster) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.cluster
            .as_ref()
            .map_or(Err(Fault::NoCluster), question)
    }

    /// What the flag gives, or else the cluster.
    fn fact<T>(
        &self,
        given: Option<T>,
        ask: fn(&Cluster) -> Result<T, Fault>,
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

    /// A laptop rarely has the cluster's pull Secrets, so their absence is no error.
    pub fn login(&self, secret: &Identity) -> Result<Login> {
        match self.object("v1", secret) {
            Ok(object) => Ok(Login {
                name: secret.to_string(),
                data: object.data()?,
                ..Login::default()
            }),
            Err(Missing::Faulty(error)) => Err(error),
            Err(Missing::NotFound(cause) | Missing::Unknown(cause)) => {
                if self.cluster.is_some() {
                    let message = format!(
                        "fetching with your own logins, or with none, because {}",
                        cause.message
                    );
                    self.notices.warn(Diagnostic::new(message));
                }
                Ok(Login::default())
            }
        }
    }
}

impl World for RealWorld {
    fn object(&self, api_version: &str, id: &Identity) -> Result<Object, Missing> {
        let object = self.find(api_version, &id.or_in_namespace(&self.default_namespace))?;
        self.hand_out(object).map_err(Missing::Faulty)
    }

    fn list(&self, api_version: &str, like: &Identity) -> Result<Vec<Object>> {
        self.find_all(api_version, like)?
            .into_iter()
            .map(|object| self.hand_out(object))
            .collect()
    }

    fn facts(&self) -> &ClusterFacts {
        &self.facts
    }

    fn kube_version(&self) -> Result<KubeVersion> {
        let given = self.facts.kube_version.clone();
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
        self.fact(
            self.facts.api_versions.clone(),
            Cluster::api_versions,
            "the cluster's APIs",
            "--api-versions",
        )
    }

    fn kapp_controller_version(&self) -> Result<String> {
        let given = self.facts.kapp_controller_version.clone();
        self.fact(
            given,
            Cluster::kapp_controller_version,
            "kapp-controller's version",
            "--kapp-controller-version",
        )
    }

    fn is_namespaced(&self, api_version: &str, kind: &str) -> Option<bool> {
        let id = Identity::new(api_version, kind, "", "");
        let defined = self
            .given
            .all
            .iter()
            .rev()
            .find_map(|given| k8s::defined_scope(&given.object.node, &id));
        let printed = || {
            locked(&self.printed)
                .objects
                .values()
                .find_map(|object| k8s::defined_scope(&object.node, &id))
        };
        defined.or_else(printed).or_else(|| {
            self.ask_cluster(|cluster| cluster.is_namespaced(api_version, kind))
                .ok()
        })
    }

    fn fetch(&self, remote: &Remote) -> Result<Tree> {
        if let Some(replaced) = self.working_tree.for_app(remote, &self.fetcher) {
            return self.working_tree.read(replaced, &remote.sub_path, true);
        }
        let login = remote
            .secret
            .as_ref()
            .map(|secret| self.login(secret))
            .transpose()?;
        self.fetcher.fetch(remote, &login.unwrap_or_default())
    }

    fn resolve_images(&self, queries: &[ImageQuery]) -> Vec<Result<ImageAnswer>> {
        self.fetcher.resolve_images(queries)
    }

    fn own_keys(&self) -> Result<Vec<KeyFile>> {
        own_keys::read(&self.pgp_keys)
    }

    fn placeholders(&self) -> Option<&Placeholders> {
        self.placeholders.as_ref()
    }

    fn hide(&self, mut values: Vec<Vec<u8>>) {
        values.retain(|value| self.placeholders.is_none() || !Placeholders::is_one(value));
        self.notices.hide(values);
    }

    fn execute(&self, command: &[String], input: Bytes, budget: &Budget) -> Result<Finished> {
        process::run(command, input, budget)
    }

    fn now(&self) -> Time {
        self.now
            .get_or_init(|| Time::at(jiff::Timestamp::now(), Zone::Rules(local_zone())))
            .clone()
    }

    fn seed(&self) -> [u8; 32] {
        *self.seed.get_or_init(rand::random)
    }
}

fn local_zone() -> jiff::tz::TimeZone {
    jiff::tz::TimeZone::try_system().unwrap_or(jiff::tz::TimeZone::UTC)
}
