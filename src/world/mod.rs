//! The real World: the `-f` files and then the cluster, the network, the user's keys, the clock and randomness.

mod given;
mod notices;
mod own_keys;
mod process;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use base::{Budget, Diagnostic, Result};
use bytes::Bytes;
use cluster::{Cluster, Fault};
use fetch::{Fetcher, Login};
use go::time::{Time, Zone};
use k8s::{Identity, KubeVersion, Object};
use stage::{ClusterFacts, Finished, ImageAnswer, ImageQuery, KeyFile, Missing, Remote, Tree, World};

pub use given::{Given, GivenObjects};
pub use notices::Notices;

pub struct RealWorld {
    pub given: GivenObjects,
    pub default_namespace: String,
    pub facts: ClusterFacts,
    /// `None` when offline.
    pub cluster: Option<Cluster>,
    pub fetcher: Fetcher,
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
            self.notices.hide(object.data()?.into_values());
        }
        Ok(object)
    }

    pub fn ask_cluster<T>(&self, question: impl FnOnce(&Cluster) -> Result<T, Fault>) -> Result<T, Fault> {
        self.cluster.as_ref().map_or(Err(Fault::NoCluster), question)
    }

    /// The objects whose kind or name was encrypted, by their real identity.
    fn undisguised(&self) -> Result<Vec<(Identity, Object)>> {
        let plain = self.given.all.iter().filter(|given| given.is_disguised()).map(|given| given.plain(self));
        plain.map(|object| object.map(|object| (object.id.or_in_namespace(&self.default_namespace), object))).collect()
    }

    fn in_files(&self, id: &Identity) -> Result<Option<Object>> {
        match self.given.get(id) {
            Some(given) => given.plain(self).map(Some),
            None => Ok(self.undisguised()?.into_iter().rfind(|(found, _)| found == id).map(|(_, object)| object)),
        }
    }

    /// What the flag gives, or else the cluster.
    fn fact<T>(&self, given: Option<T>, ask: fn(&Cluster) -> Result<T, Fault>, fact: &str, flag: &str) -> Result<T> {
        given.map_or_else(|| self.ask_cluster(ask), Ok).map_err(|fault| {
            let error = match fault {
                Fault::NoCluster => Diagnostic::new(format!("this asks for {fact}, which nothing gives")),
                Fault::NotFound => Diagnostic::new(format!("this asks for {fact}, which was not found in the cluster")),
                Fault::Failed(cause) => cause.prefixed(format!("this asks for {fact}")),
            };
            error.with_help(format!("pass `{flag}`"))
        })
    }

    /// A laptop rarely has the cluster's pull Secrets, so their absence is no error.
    pub fn login(&self, secret: &Identity) -> Result<Login> {
        match self.object("v1", secret) {
            Ok(object) => Ok(Login { name: secret.to_string(), data: object.data()?, ..Login::default() }),
            Err(Missing::Faulty(error)) => Err(error),
            Err(Missing::NotFound(cause) | Missing::Unknown(cause)) => {
                if self.cluster.is_some() {
                    let message = format!("fetching with your own logins, or with none, because {}", cause.message);
                    self.notices.warn(Diagnostic::new(message));
                }
                Ok(Login::default())
            }
        }
    }
}

impl World for RealWorld {
    fn object(&self, api_version: &str, id: &Identity) -> Result<Object, Missing> {
        let id = id.or_in_namespace(&self.default_namespace);
        let found = self.in_files(&id).map_err(Missing::Faulty)?;
        let object = found.map_or_else(|| self.ask_cluster(|cluster| cluster.object(api_version, &id)), Ok);
        let object = object.map_err(|fault| {
            let error = |more: &str| {
                Diagnostic::new(format!("{id} is in none of the files{more}")).with_help(self.given.hint(&id))
            };
            match fault {
                Fault::NoCluster => Missing::NotFound(error("")),
                Fault::NotFound => Missing::NotFound(error(", and was not found in the cluster")),
                Fault::Failed(cause) => Missing::Unknown(error(&format!(", and {}", cause.message))),
            }
        })?;
        self.hand_out(object).map_err(Missing::Faulty)
    }

    fn list(&self, api_version: &str, like: &Identity) -> Result<Vec<Object>> {
        let fits = |id: &Identity| {
            (&id.group, &id.kind) == (&like.group, &like.kind)
                && (like.namespace.is_empty() || id.namespace == like.namespace)
        };
        let stored = match self.ask_cluster(|cluster| cluster.list(api_version, like)) {
            Err(Fault::Failed(cause)) => return Err(cause.prefixed(format!("cannot list each {}", like.kind))),
            listed => listed.unwrap_or_default(),
        };
        let mut found: Vec<_> =
            stored.into_iter().map(|it| (it.id.or_in_namespace(&self.default_namespace), it)).collect();
        found.extend(self.undisguised()?.into_iter().filter(|(id, _)| fits(id)));
        for id in self.given.identities().filter(|id| fits(id)) {
            found.extend(self.in_files(id)?.map(|object| (id.clone(), object)));
        }
        let sorted: BTreeMap<_, _> = found.into_iter().map(|(id, object)| ((id.namespace, id.name), object)).collect();
        sorted.into_values().map(|object| self.hand_out(object)).collect()
    }

    fn facts(&self) -> &ClusterFacts {
        &self.facts
    }

    fn kube_version(&self) -> Result<KubeVersion> {
        let given = self.facts.kube_version.clone();
        Ok(self.fact(given, Cluster::kube_version, "the cluster's Kubernetes version", "--kube-version")?.cut())
    }

    fn api_versions(&self) -> Result<Vec<String>> {
        self.fact(self.facts.api_versions.clone(), Cluster::api_versions, "the cluster's APIs", "--api-versions")
    }

    fn kapp_controller_version(&self) -> Result<String> {
        let given = self.facts.kapp_controller_version.clone();
        self.fact(given, Cluster::kapp_controller_version, "kapp-controller's version", "--kapp-controller-version")
    }

    fn is_namespaced(&self, api_version: &str, kind: &str) -> Option<bool> {
        let id = Identity::new(api_version, kind, "", "");
        let defined = self.given.all.iter().rev().find_map(|given| k8s::defined_scope(&given.object.node, &id));
        defined.or_else(|| self.ask_cluster(|cluster| cluster.is_namespaced(api_version, kind)).ok())
    }

    fn fetch(&self, remote: &Remote) -> Result<Tree> {
        let login = remote.secret.as_ref().map(|secret| self.login(secret)).transpose()?;
        self.fetcher.fetch(remote, &login.unwrap_or_default())
    }

    fn resolve_images(&self, queries: &[ImageQuery]) -> Vec<Result<ImageAnswer>> {
        self.fetcher.resolve_images(queries)
    }

    fn own_keys(&self) -> Result<Vec<KeyFile>> {
        own_keys::read(&self.pgp_keys)
    }

    fn hide(&self, values: Vec<Vec<u8>>) {
        self.notices.hide(values);
    }

    fn execute(&self, command: &[String], input: Bytes, budget: &Budget) -> Result<Finished> {
        process::run(command, input, budget)
    }

    fn now(&self) -> Time {
        self.now.get_or_init(|| Time { instant: jiff::Timestamp::now(), zone: Zone::Rules(local_zone()) }).clone()
    }

    fn seed(&self) -> [u8; 32] {
        *self.seed.get_or_init(rand::random)
    }
}

fn local_zone() -> jiff::tz::TimeZone {
    jiff::tz::TimeZone::try_system().unwrap_or(jiff::tz::TimeZone::UTC)
}
