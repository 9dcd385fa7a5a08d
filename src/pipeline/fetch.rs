//! Makes the root that the stages see.

use std::collections::BTreeMap;

use base::{At, Diagnostic, Result, Secrecy};
use k8s::Identity;
use serde::Deserialize;
use stage::{File, RelPath, Tree, World};
use yaml::Spanned;

use super::values::data_files;

pub enum Fetch {
    Folder(Tree),
    /// Each with the folder that it fills.
    Inline(Vec<(RelPath, Spanned<Inline>)>),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Inline {
    paths: BTreeMap<String, Spanned<String>>,
    paths_from: Vec<Spanned<PathsFrom>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct PathsFrom {
    secret_ref: Option<Reference>,
    config_map_ref: Option<Reference>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Reference {
    name: Spanned<String>,
    #[serde(default)]
    directory_path: String,
}

impl Fetch {
    pub fn run(&self, world: &dyn World, owner: &Identity) -> Result<Tree> {
        let entries = match self {
            Self::Folder(tree) => return Ok(tree.clone()),
            Self::Inline(entries) => entries,
        };
        let mut root = Tree::default();
        for (folder, inline) in entries {
            let files = inline.files(folder, world, owner)?;
            if files.is_empty() {
                return Err("this source holds no file").at(&inline.span);
            }
            files.into_iter().for_each(|(path, file)| root.insert(path, file));
        }
        Ok(root)
    }
}

impl Inline {
    /// A later file replaces an earlier one of the same path.
    fn files(&self, folder: &RelPath, world: &dyn World, owner: &Identity) -> Result<Vec<(RelPath, File)>> {
        let mut files = Vec::new();
        for (name, text) in &self.paths {
            let path = folder.join(name).at(&text.span)?;
            files.push((path.clone(), File::in_memory(path.as_str(), text.value.clone(), Secrecy::Public)));
        }
        for entry in &self.paths_from {
            let (kind, reference) = match (&entry.secret_ref, &entry.config_map_ref) {
                (Some(reference), None) => ("Secret", reference),
                (None, Some(reference)) => ("ConfigMap", reference),
                _ => {
                    return Err(
                        Diagnostic::new("expected one of `secretRef` and `configMapRef`").at(entry.span.clone())
                    );
                }
            };
            let inner = folder.join(&reference.directory_path).at(&entry.span)?;
            for (key, file) in data_files(kind, &reference.name, world, owner)? {
                files.push((inner.join(&key).at(&entry.span)?, file));
            }
        }
        Ok(files)
    }
}
