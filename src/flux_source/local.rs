//! The sources that take no network.

use base::Result;
use k8s::Identity;
use stage::RelPath;

use super::spec::GitRepository;
use super::{Artifact, FluxSources, SourceRef};
use crate::world::Replaced;

impl FluxSources {
    /// By the objects that are known so far.
    pub fn is_at_hand(&self, source: &SourceRef) -> bool {
        self.is_local(source)
            || source.kind == "ExternalArtifact"
                && self.is_generated_locally(&self.identity(source))
    }

    /// Whether a folder or the working tree stands for it.
    pub(super) fn is_local(&self, source: &SourceRef) -> bool {
        let id = self.identity(source);
        let is_working_tree = || match self.world.at_hand(&id).ok()? {
            None => self.world.working_tree.for_undefined(&id),
            Some(object) => {
                let spec: GitRepository = yaml::from_node_lenient(object.node.get("spec")?).ok()?.0;
                let replaced = self.world.working_tree.for_flux(
                    &id.name,
                    &spec.url,
                    spec.r#ref.chosen(),
                    &self.world.fetcher,
                );
                replaced.filter(|_| spec.include.is_empty())
            }
        };
        self.folders.folder_for(&id.name).is_some()
            || id.kind == "GitRepository" && is_working_tree().is_some()
    }

    /// `Some` if nothing defines this source, and it is taken to be the checkout.
    pub(super) fn implied(&self, id: &Identity) -> Result<Option<Replaced>> {
        let replaced = self
            .world
            .working_tree
            .for_undefined(id)
            .filter(|_| self.folders.folder_for(&id.name).is_none());
        Ok(if replaced.is_some() && self.world.defines(id)? {
            None
        } else {
            replaced
        })
    }

    /// No commit holds these files, so they have no revision.
    pub(super) fn working_tree(
        &self,
        replaced: Replaced,
        has_submodules: bool,
    ) -> Result<Artifact> {
        let tree = self
            .world
            .working_tree
            .read(replaced, &RelPath::default(), has_submodules)?;
        Ok(Artifact {
            tree,
            revision: None,
        })
    }
}
