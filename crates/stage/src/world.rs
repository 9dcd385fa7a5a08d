//! A stage's only door to the outside.
//!
//! Within a render every answer stays the same, the clock and the seed too, so that a pipeline can be
//! run again with recording on and give the same text.

use std::process::ExitStatus;
use std::sync::Arc;

use base::{Budget, Diagnostic, Result};
use bytes::Bytes;
use go::time::Time;
use k8s::{Identity, KubeVersion, Object};
use zeroize::Zeroizing;

use crate::{ClusterFacts, ImageAnswer, ImageQuery, KeyAgent, Placeholders, Remote, Tree};

pub trait World: Send + Sync {
    /// From the user's files, or else from the cluster. A Secret's values are masked in messages from then on.
    fn object(&self, api_version: &str, id: &Identity) -> Result<Object, Missing>;

    /// A Secret that holds keys for decryption. Unlike its data elsewhere, these are never scrambled.
    fn key_secret(&self, id: &Identity) -> Result<Object, Missing>;

    /// Every object of `like`'s group and kind, in its namespace unless that is empty.
    fn list(&self, api_version: &str, like: &Identity) -> Result<Vec<Object>>;

    /// What the user said about the cluster.
    fn facts(&self) -> &ClusterFacts;

    /// For an input that asks for the cluster's version. It is cut to three numbers.
    fn kube_version(&self) -> Result<KubeVersion>;

    fn api_versions(&self) -> Result<Vec<String>>;

    /// The files stay in memory.
    fn fetch(&self, remote: &Remote) -> Result<Tree>;

    /// One answer for each query, in their order.
    fn resolve_images(&self, queries: &[ImageQuery]) -> Vec<Result<ImageAnswer>>;

    /// The user's own keys for sops.
    fn own_keys(&self) -> Result<Vec<KeyFile>>;

    /// It is asked only for what those keys do not open as they are.
    fn key_agent(&self) -> Option<Arc<dyn KeyAgent>> {
        None
    }

    /// Takes the lines that a template has printed for the user. They are masked before they are shown.
    fn print(&self, _lines: &str) {}

    /// Set if they are to stand for secret values. Nothing is decrypted then.
    fn placeholders(&self) -> Option<&Placeholders>;

    /// Declares a value secret, and gives what the stage must use in its place.
    ///
    /// That is the value itself, except in the second render that finds out where secrets flow.
    fn secret(&self, value: Vec<u8>) -> Vec<u8>;

    /// Runs a program, with no shell, and ends it when the budget's time is up. Each call runs it anew.
    fn execute(&self, command: &[String], input: Bytes, budget: &Budget) -> Result<Finished>;

    /// The start of the run, in the local time zone.
    fn now(&self) -> Time;

    /// Drawn from the system for each run.
    fn seed(&self) -> [u8; 32];
}

/// Text that holds private keys.
pub struct KeyFile {
    pub name: String,
    pub bytes: Zeroizing<Vec<u8>>,
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: Bytes,
    pub stderr: Bytes,
}

/// Why the World has no object to give.
#[derive(Clone, Debug)]
pub enum Missing {
    /// Some callers carry on without it. The others report this.
    NotFound(Diagnostic),
    /// The files lack it, and the cluster forbids the question, does not answer, or has yet to make it.
    Unknown(Diagnostic),
    /// It is there, and cannot be used.
    Faulty(Diagnostic),
}

impl From<Missing> for Diagnostic {
    fn from(missing: Missing) -> Self {
        let (Missing::NotFound(error) | Missing::Unknown(error) | Missing::Faulty(error)) = missing;
        error
    }
}
