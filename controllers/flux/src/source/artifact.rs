//! The sources that give files: GitRepository, OCIRepository, Bucket and ExternalArtifact.

use std::collections::HashSet;

use base::{At, Diagnostic, Result, bail};
use k8s::{Identity, Object};
use sources::{Access, Address, Artifact, Place, Request};
use stage::{Entry, RelPath, Tree};

use super::spec::{Bucket, GitRepository, Include, OciRepository, given};
use super::{SourceRef, Sources, files};

const KINDS: [&str; 4] = [
    "GitRepository",
    "OCIRepository",
    "Bucket",
    "ExternalArtifact",
];
const MAX_INCLUDE_DEPTH: usize = 20;

impl Sources<'_> {
    pub fn artifact(&self, source: &SourceRef) -> Result<Artifact> {
        self.artifact_of(&source.id).at(&source.span)
    }

    pub fn artifact_of(&self, id: &Identity) -> Result<Artifact> {
        if !KINDS.contains(&id.kind.as_str()) {
            let error = Diagnostic::new(format!(
                "`{}` is not a kind of source that holds files",
                id.kind
            ));
            return Err(error.with_help(format!("the kinds are: {}", KINDS.join(", "))));
        }
        self.flux.artifacts.get(id.clone(), self.view, |view| {
            self.flux.sources(view).make(id)
        })
    }

    fn make(&self, id: &Identity) -> Result<Artifact> {
        if self.is_generated(id) {
            return self.generate(id).map_err(|error| error.prefixed(id));
        }
        let object = self.object(id)?;
        let artifact = match id.kind.as_str() {
            "GitRepository" => self.git(id, object.as_ref()),
            "OCIRepository" => self.oci(id, object.as_ref()),
            "Bucket" => self.bucket(id, object.as_ref()),
            _ => {
                let request = Request {
                    name: Some(id),
                    address: Address::Folder {
                        is_repository: true,
                    },
                };
                self.view.resolve(&request, None, || Ok(Access::default()))
            }
        };
        let mut artifact = artifact.map_err(|error| error.prefixed(id))?;
        if artifact.place == Place::Folder
            && let Some(object) = &object
        {
            artifact.revision = stated_revision(object);
            if let Some(field) = object.spec("verify") {
                self.warn_unverified(id, "`--source` gives its content", field);
            }
        }
        Ok(artifact)
    }

    fn git(&self, id: &Identity, object: Option<&Object>) -> Result<Artifact> {
        let spec: GitRepository = self.spec(object)?;
        self.check_includes(&mut vec![id.clone()], &mut HashSet::new(), &spec)?;
        // All are asked for first, so that a diff sees each local one even if another must be fetched.
        let include = |include: &Include| {
            self.artifact_of(&Identity {
                name: include.repository.name.clone(),
                ..id.clone()
            })
        };
        let included: Vec<_> = spec.include.iter().map(include).collect();
        let Artifact {
            mut tree,
            revision,
            place,
        } = self.resolve_git(id, &spec)?;
        // source-controller archives only files and folders.
        tree.drop_links();
        if !spec.sparse_checkout.is_empty() {
            tree = sparse(&tree, &spec.sparse_checkout)?;
        }
        for (include, other) in spec.include.iter().zip(included) {
            add_included(include, &other?.tree, &mut tree)?;
        }
        Ok(Artifact {
            tree: files::without_ignored(&tree, &spec.ignore)?,
            revision,
            place,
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
        let artifact = self.resolve_oci(id, &spec)?;
        if let (Place::WorkingTree(_), Some(field)) = (&artifact.place, &spec.verify) {
            self.warn_unverified(id, "the working tree stands for it", field);
        }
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
        let artifact = self.resolve_bucket(id, &spec)?;
        if artifact.place == Place::Network {
            return Ok(artifact);
        }
        Ok(Artifact {
            tree: files::of_bucket(&artifact.tree, &spec.prefix, &spec.ignore)?,
            ..artifact
        })
    }
}

/// Keeps only the folders that `sparseCheckout` names.
fn sparse(tree: &Tree, paths: &[String]) -> Result<Tree> {
    let folders = paths
        .iter()
        .map(|path| RelPath::new(path))
        .collect::<Result<Vec<_>>>()?;
    for folder in &folders {
        if matches!(tree.entry(folder), Ok(None)) {
            bail!("it has no folder `{folder}`, which `sparseCheckout` names");
        }
    }
    tree.filtered("`sparseCheckout` leaves it out", |path| {
        folders.iter().any(|folder| folder.overlaps(path))
    })
}

/// `other` has the files of the repository that is included.
fn add_included(include: &Include, other: &Tree, tree: &mut Tree) -> Result<()> {
    let name = &include.repository.name;
    let from = RelPath::new(&include.from_path)?;
    let to = RelPath::new(given(&include.to_path).unwrap_or(name))?;
    match other.entry(&from)? {
        None => bail!("it includes `{from}` of `{name}`, which has no such path"),
        Some(Entry::File(file)) => tree.insert(to, file),
        Some(Entry::Folder) => {
            for (path, file) in other.sorted(&from)? {
                tree.insert(to.join(&path)?, file);
            }
        }
    }
    Ok(())
}

/// The revision that a folder stands for, if the object's status or its `ref` tells it.
fn stated_revision(source: &Object) -> Option<String> {
    let field = |path: &[&str]| given(source.node.text_at(path)).map(str::to_owned);
    let commit = || field(&["spec", "ref", "commit"]).map(|commit| format!("sha1:{commit}"));
    field(&["status", "artifact", "revision"])
        .or_else(commit)
        .or_else(|| field(&["spec", "ref", "digest"]))
}
