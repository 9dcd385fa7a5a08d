//! Files that an App holds itself, or takes from Secrets and ConfigMaps.

use std::collections::BTreeMap;

use base::{At, Diagnostic, Result, Secrecy};
use k8s::Identity;
use schemars::JsonSchema;
use serde::Deserialize;
use yaml::Spanned;

use crate::{File, RelPath, World, data_file};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Inline {
    paths: BTreeMap<String, Spanned<String>>,
    paths_from: Vec<Spanned<PathsFrom>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct PathsFrom {
    secret_ref: Option<Reference>,
    config_map_ref: Option<Reference>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Reference {
    name: Spanned<String>,
    #[serde(default)]
    directory_path: String,
}

impl Inline {
    /// A later file replaces an earlier one of the same path.
    pub fn files(
        &self,
        folder: &RelPath,
        world: &dyn World,
        owner: &Identity,
    ) -> Result<Vec<(RelPath, File)>> {
        let mut files = Vec::new();
        for (name, text) in &self.paths {
            let path = folder.join(name).at(&text.span)?;
            files.push((
                path.clone(),
                File::in_memory(path.as_str(), text.value.clone(), Secrecy::Public),
            ));
        }
        for entry in &self.paths_from {
            let (kind, reference) = match (&entry.secret_ref, &entry.config_map_ref) {
                (Some(reference), None) => ("Secret", reference),
                (None, Some(reference)) => ("ConfigMap", reference),
                _ => {
                    return Err(
                        Diagnostic::new("expected one of `secretRef` and `configMapRef`")
                            .at(entry.span.clone()),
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

/// A file for each key of a Secret or ConfigMap in the owner's namespace, in byte order of the keys.
fn data_files(
    kind: &str,
    name: &Spanned<String>,
    world: &dyn World,
    owner: &Identity,
) -> Result<Vec<(String, File)>> {
    let id = Identity::new("v1", kind, &owner.namespace, name);
    let data = world.object("v1", &id).at(&name.span)?.data()?;
    Ok(data
        .into_iter()
        .map(|(key, bytes)| (key.clone(), data_file(&id, &key, bytes)))
        .collect())
}
