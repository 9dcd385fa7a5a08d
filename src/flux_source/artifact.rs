//! The sources that give files: GitRepository, OCIRepository, Bucket and ExternalArtifact.

use std::collections::HashSet;

use base::{At, Diagnostic, Result, bail};
use k8s::{Identity, Object};
use stage::{Entry, RelPath};

use super::spec::{Bucket, GitRepository, Include, OciRepository, given};
use super::{Artifact, FluxSources, SourceRef, files};

const KINDS: [&str; 4] = [
    "GitRepository",
    "OCIRepository",
    "Bucket",
    "ExternalArtifact",
];
const MAX_INCLUDE_DEPTH: usize = 20;

impl FluxSources {
    pub fn artifact(&self, source: &SourceRef) -> Result<Artifact> {
        if !KINDS.contains(&source.kind.as_str()) {
            let error = Diagnostic::new(format!(
                "`{}` is not a kind of source that holds files",
                source.kind
            ));
            return Err(error
                .with_help(format!("the kinds are: {}", KINDS.join(", ")))
                .at(source.span.clone()));
        }
        self.artifact_of(&self.identity(source)).at(&source.span)
    }

    fn artifact_of(&self, id: &Identity) -> Result<Artifact> {
        self.artifacts.get(id.clone(), || {
            if self.is_generated(id) {
                return self.generate(id).map_err(|error| error.prefixed(id));
            }
            let object = self.object(id)?;
            let object = object.as_ref();
            let artifact = match id.kind.as_str() {
                "GitRepository" => self.git(id, object),
                "OCIRepository" => self.oci(id, object),
                "Bucket" => self.bucket(id, object),
                _ => self
                    .folder(id, object, None)?
                    .ok_or_else(|| "no folder stands for it".into()),
            };
            artifact.map_err(|error| error.prefixed(id))
        })
    }

    /// What `--source` gives for it. `pinned` is the revision that its `ref` names.
    fn folder(
        &self,
        id: &Identity,
        object: Option<&Object>,
        pinned: Option<String>,
    ) -> Result<Option<Artifact>> {
        let Some(folder) = self.folders.folder_for(&id.name) else {
            return Ok(None);
        };
        if let Some(field) = object
            .and_then(|it| it.node.get("spec")?.get("verify"))
            .filter(|it| !it.is_null())
        {
            self.warn_unverified(id, "`--source` gives its content", field);
        }
        let stored = object
            .and_then(|object| given(object.node.text_at(&["status", "artifact", "revision"])));
        Ok(Some(Artifact {
            tree: files::of_folder(&self.world.files, folder)?,
            revision: stored.map(Into::into).or(pinned),
        }))
    }

    fn git(&self, id: &Identity, object: Option<&Object>) -> Result<Artifact> {
        let spec: GitRepository = self.spec(object)?;
        self.check_includes(&mut vec![id.clone()], &mut HashSet::new(), &spec)?;
        let pinned = given(&spec.r#ref.commit).map(|commit| format!("sha1:{commit}"));
        let Artifact { mut tree, revision } = match self.implied(id)? {
            Some(replaced) => self.working_tree(replaced, false)?,
            None => self
                .folder(id, object, pinned)?
                .map_or_else(|| self.fetch_git(id, &spec), Ok)?,
        };
        if !spec.sparse_checkout.is_empty() {
            let folders = spec
                .sparse_checkout
                .iter()
                .map(|path| RelPath::new(path))
                .collect::<Result<Vec<_>>>()?;
            if let Some(absent) = folders
                .iter()
                .find(|folder| matches!(tree.entry(folder), Ok(None)))
            {
                bail!("it has no folder `{absent}`, which `sparseCheckout` names");
            }
            tree = files::only(&tree, |path| {
                folders.iter().any(|folder| folder.overlaps(path))
            })?;
        }
        for Include {
            repository,
            from_path,
            to_path,
        } in &spec.include
        {
            let other = self
                .artifact_of(&Identity {
                    name: repository.name.clone(),
                    ..id.clone()
                })?
                .tree;
            let (from, to) = (
                RelPath::new(from_path)?,
                RelPath::new(given(to_path).unwrap_or(&repository.name))?,
            );
            match other.entry(&from)? {
                None => bail!(
                    "it includes `{from}` of `{}`, which has no such path",
                    repository.name
                ),
                Some(Entry::File(file)) => tree.insert(to, file),
                Some(Entry::Folder) => {
                    for (path, file) in other.sorted(&from)? {
                        tree.insert(to.join(&path)?, file);
                    }
                }
            }
        }
        Ok(Artifact {
            tree: files::without_ignored(&tree, &spec.ignore)?,
            revision,
        })
    }

    /// Repositories that include each other would wait for each other for ever.
    fn check_includes(
        &self,
        way: &mut Vec<Identity>,
        sound: &mut HashSet<String>,
        spec: &GitRepository,
    ) -> Result<()> {
        for Include { repository, .. } in &spec.include {
            let id = Identity {
                name: repository.name.clone(),
                ..way[0].clone()
            };
            if way.contains(&id) {
                let names: Vec<_> = way.iter().chain([&id]).map(|id| id.name.as_str()).collect();
                bail!("`include` goes round: {}", names.join(" -> "));
            } else if way.len() > MAX_INCLUDE_DEPTH {
                bail!("`include` nests more than {MAX_INCLUDE_DEPTH} deep");
            } else if sound.insert(id.name.clone()) {
                let inner = self.spec(self.object(&id)?.as_ref())?;
                way.push(id);
                self.check_includes(way, sound, &inner)?;
                way.pop();
            }
        }
        Ok(())
    }

    fn oci(&self, id: &Identity, object: Option<&Object>) -> Result<Artifact> {
        let spec: OciRepository = self.spec(object)?;
        let is_copied = match spec.layer_selector.operation.as_str() {
            "" | "extract" => false,
            "copy" => true,
            other => {
                bail!("`layerSelector.operation` is `{other}`, and must be `extract` or `copy`")
            }
        };
        let pinned = given(&spec.r#ref.digest).map(Into::into);
        let artifact = self
            .folder(id, object, pinned)?
            .map_or_else(|| self.fetch_oci(id, &spec), Ok)?;
        if is_copied {
            return Ok(artifact);
        }
        Ok(Artifact {
            tree: files::without_ignored(&artifact.tree, &spec.ignore)?,
            ..artifact
        })
    }

    fn bucket(&self, id: &Identity, object: Option<&Object>) -> Result<Artifact> {
        let spec: Bucket = self.spec(object)?;
        let Some(artifact) = self.folder(id, object, None)? else {
            return self.fetch_bucket(id, &spec);
        };
        Ok(Artifact {
            tree: files::of_bucket(&artifact.tree, &spec.prefix, &spec.ignore)?,
            ..artifact
        })
    }
}
