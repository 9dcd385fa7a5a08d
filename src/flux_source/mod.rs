//! Flux's sources: what source-controller would store for them, from `--source` or from the network.

mod artifact;
mod chart;
mod files;
mod generator;
mod local;
mod login;
mod remote;
mod spec;
mod verify;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use base::{Memo, Result, Secrecy, Span};
use fetch::{Index, Login};
use k8s::{Identity, Object};
use serde::de::DeserializeOwned;
use stage::{File, Missing, Tree, World};
use yaml::Node;

use crate::inputs::Sources;
use crate::world::RealWorld;
pub use chart::chart_in_folder;

const API_VERSION: &str = "source.toolkit.fluxcd.io/v1";

/// One for a run. It fetches each source, and reads each index, once.
pub struct FluxSources {
    world: Arc<RealWorld>,
    folders: Sources,
    skip_verify: bool,
    artifacts: Memo<Identity, Result<Artifact>>,
    indexes: Memo<PathBuf, Result<(Tree, Arc<Index>)>>,
}

pub struct SourceRef {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub span: Span,
}

impl std::fmt::Display for SourceRef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

#[derive(Clone)]
pub struct Artifact {
    pub tree: Tree,
    /// Such as `main@sha1:…`. That of a folder may be unknown.
    pub revision: Option<String>,
}

pub enum ChartRepository<'a> {
    Object(&'a SourceRef),
    /// A dependency's. The namespace's HelmRepository with this URL serves, if there is one.
    Url {
        url: &'a str,
        namespace: &'a str,
    },
}

/// A `verify` field, and the namespace of its Secret.
#[derive(Clone, Copy)]
pub struct Verify<'a> {
    pub field: &'a Node,
    pub namespace: &'a str,
}

impl FluxSources {
    pub fn new(world: Arc<RealWorld>, folders: Sources, skip_verify: bool) -> Self {
        Self {
            world,
            folders,
            skip_verify,
            artifacts: Memo::default(),
            indexes: Memo::default(),
        }
    }

    /// The objects that they lacked may be known by now.
    pub fn forget_failures(&self) {
        self.artifacts.forget_failures();
    }

    /// One file, still packed. `login` has the keys of a source's Secret.
    pub fn download(&self, url: &str, login: BTreeMap<String, Vec<u8>>) -> Result<File> {
        let name = fetch::public_url(url);
        self.world.hide(login.values().cloned().collect());
        let mut login = Login {
            name: "its login".into(),
            data: login,
            ..Login::default()
        };
        let fetched = login::tls_of(&login, url).and_then(|connection| {
            login.connection = connection;
            self.world.fetcher.flux(&login).file(url)
        });
        let bytes = fetched.map_err(|error| error.prefixed(format!("cannot fetch {name}")))?;
        Ok(File::in_memory(name, bytes, Secrecy::Public))
    }

    fn identity(&self, source: &SourceRef) -> Identity {
        Identity::new(API_VERSION, &source.kind, &source.namespace, &source.name)
            .or_in_namespace(&self.world.default_namespace)
    }

    /// It may be absent if a folder or the working tree stands for it.
    fn object(&self, id: &Identity) -> Result<Option<Object>> {
        if self.implied(id)?.is_some() {
            return Ok(None);
        }
        match self.world.object(API_VERSION, id) {
            Ok(object) => Ok(Some(object)),
            Err(Missing::NotFound(_) | Missing::Unknown(_))
                if self.folders.folder_for(&id.name).is_some() =>
            {
                Ok(None)
            }
            Err(missing) => Err(missing.into()),
        }
    }

    fn spec<T: DeserializeOwned + Default>(&self, object: Option<&Object>) -> Result<T> {
        object
            .and_then(|object| object.node.get("spec"))
            .map_or_else(|| Ok(T::default()), |spec| self.world.notices.read(spec))
    }
}

fn folder_hint(id: &Identity) -> String {
    format!("`--source {}=DIR` takes a folder instead", id.name)
}
