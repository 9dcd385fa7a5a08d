//! Flux's sources: what source-controller would store for them.

mod artifact;
mod chart;
mod files;
mod generator;
mod login;
mod remote;
mod spec;
mod verify;

use base::{Result, Span};
use engine::View;
use k8s::{Identity, Object};
use serde::de::DeserializeOwned;
use stage::{Missing, World};
use yaml::Node;

use crate::Flux;
use crate::kinds::GIT_REPOSITORY;
pub use chart::{ChartRequest, Repository};

/// The name and the namespace of the GitRepository that `flux bootstrap` or Flux's operator makes.
pub const BOOTSTRAP: &str = "flux-system";

/// Flux's sources, as one render sees them.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    flux: &'a Flux,
    view: &'a View,
}

#[derive(Clone)]
pub struct SourceRef {
    pub id: Identity,
    pub span: Span,
}

/// A `verify` field, and the namespace of its Secret.
#[derive(Clone, Copy)]
struct Verify<'a> {
    field: &'a Node,
    namespace: &'a str,
}

impl Flux {
    pub(crate) fn sources<'a>(&'a self, view: &'a View) -> Sources<'a> {
        Sources { flux: self, view }
    }
}

impl Sources<'_> {
    /// A source's object may be absent if a folder or the checkout stands for it.
    fn object(&self, id: &Identity) -> Result<Option<Object>> {
        self.await_installer(id)?;
        if self.is_implied(id) && self.view.known(id)?.is_none() {
            return Ok(None);
        }
        match self.view.object(GIT_REPOSITORY.api_version(), id) {
            Ok(object) => Ok(Some(object)),
            Err(Missing::NotFound(_) | Missing::Unknown(_)) if self.has_folder(id) => Ok(None),
            Err(missing) => Err(missing.into()),
        }
    }

    /// The object that installs Flux also makes its root source. With `--recursive`, every output is waited for anyway.
    fn await_installer(&self, id: &Identity) -> Result<()> {
        if self.view.config().recursive || self.view.known(id)?.is_some() {
            return Ok(());
        }
        match (self.flux.installed)(self.view)?.version {
            Some(_) => self.view.await_publishers(),
            None => Ok(()),
        }
    }

    /// Whether it is the checkout because it is the bootstrap's source, and no input file says otherwise. An object
    /// that names no namespace may be relying on a kustomization for it.
    fn is_implied(&self, id: &Identity) -> bool {
        let is_in_place = || {
            id.namespace == BOOTSTRAP
                || id.namespace == self.view.default_namespace() && !self.is_defined_elsewhere(id)
        };
        is_bootstrap(id)
            && is_in_place()
            && !self.view.is_given(id)
            && !self.has_folder(id)
            && self.view.has_checkout()
    }

    fn is_defined_elsewhere(&self, id: &Identity) -> bool {
        self.view
            .known(&GIT_REPOSITORY.identity(BOOTSTRAP, &id.name))
            .is_ok_and(|found| found.is_some())
    }

    fn has_folder(&self, id: &Identity) -> bool {
        self.view.source_folder(Some(id), None).is_some()
    }

    fn spec<T: DeserializeOwned + Default>(&self, object: Option<&Object>) -> Result<T> {
        match object.and_then(|object| object.node.get("spec")) {
            Some(spec) => self.view.read(spec),
            None => Ok(T::default()),
        }
    }
}

pub fn is_bootstrap(id: &Identity) -> bool {
    GIT_REPOSITORY.is_kind_of(id) && id.name == BOOTSTRAP
}

fn folder_hint(id: &Identity) -> String {
    format!("`--source {}=DIR` takes a folder instead", id.name)
}
