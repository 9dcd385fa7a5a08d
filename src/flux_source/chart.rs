//! Charts of a HelmRepository.

use std::sync::Arc;

use base::{At, Diagnostic, Result, bail};
use fetch::Index;
use k8s::{Identity, Object};
use stage::{Entry, File, RelPath, Tree, World};

use super::spec::HelmRepository;
use super::{API_VERSION, ChartRepository, FluxSources, Verify, folder_hint};

const KIND: &str = "HelmRepository";

impl FluxSources {
    /// The chart's archive, still packed.
    pub fn chart(
        &self,
        repository: ChartRepository,
        name: &str,
        version: &str,
        verify: Option<Verify>,
    ) -> Result<File> {
        match repository {
            ChartRepository::Object(source) => {
                let id = self.identity(source);
                self.object(&id).and_then(|it| self.chart_of(&id, it.as_ref(), name, version, verify)).at(&source.span)
            }
            ChartRepository::Url { url, namespace } => {
                let like =
                    Identity::new(API_VERSION, KIND, namespace, "").or_in_namespace(&self.world.default_namespace);
                let has_url =
                    |it: &Object| it.node.text_at(&["spec", "url"]).trim_end_matches('/') == url.trim_end_matches('/');
                match self.world.list(API_VERSION, &like)?.into_iter().find(has_url) {
                    Some(object) => {
                        let id = Identity { name: object.id.name.clone(), ..like };
                        self.chart_of(&id, Some(&object), name, version, verify)
                    }
                    None => bail!("cannot fetch the chart `{name}` of {url}: that is not implemented"),
                }
            }
        }
    }

    fn chart_of(
        &self,
        id: &Identity,
        object: Option<&Object>,
        name: &str,
        version: &str,
        verify: Option<Verify>,
    ) -> Result<File> {
        let spec: HelmRepository = self.spec(object)?;
        if let Some(verify) = verify.filter(|_| object.is_some() && spec.r#type != "oci") {
            let message = format!("`verify` needs a HelmRepository of `type: oci`, and {id} is not one");
            return Err(Diagnostic::new(message).at(verify.field.span.clone()));
        }
        let Some(folder) = self.folders.folder_for(&id.name) else {
            return Err(Diagnostic::new(format!("{id}: fetching it is not implemented")).with_help(folder_hint(id)));
        };
        if let Some(verify) = verify {
            self.warn_unverified(format!("the chart `{name}` of {id}"), "`--source` gives its content", verify.field);
        }
        let indexed = self.indexes.get(folder.to_owned(), || {
            let tree = Tree::on_disk(folder)?;
            read_index(&tree).map(|index| (tree, Arc::new(index)))
        });
        let archive = indexed.and_then(|(tree, index)| archive_in(&tree, &index, name, version));
        archive.map_err(|error| error.prefixed(format!("cannot take the chart `{name}` from {id}")))
    }
}

/// As [`FluxSources::chart`], from a folder with an `index.yaml`.
pub fn chart_in_folder(folder: &Tree, name: &str, version: &str) -> Result<File> {
    archive_in(folder, &read_index(folder)?, name, version)
        .map_err(|error| error.prefixed(format!("cannot find the chart `{name}`")))
}

fn read_index(folder: &Tree) -> Result<Index> {
    Index::read(&file_in(folder, "index.yaml")?.text()?)
}

/// Of an absolute URL, only the last segment counts.
fn archive_in(folder: &Tree, index: &Index, name: &str, version: &str) -> Result<File> {
    let url = &index.choose_as_flux(name, version)?.url;
    let path = url.split(['?', '#']).next().unwrap_or(url);
    let path = if path.contains("://") { path.rsplit('/').next().unwrap_or(path) } else { path };
    file_in(folder, &percent_encoding::percent_decode_str(path).decode_utf8_lossy())
}

fn file_in(folder: &Tree, path: &str) -> Result<File> {
    let path = RelPath::new(path)?;
    match folder.entry(&path)? {
        Some(Entry::File(file)) => Ok(file),
        _ => bail!("there is no file `{}`", folder.name_of(&path)),
    }
}
