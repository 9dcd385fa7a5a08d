//! Charts of a HelmRepository.

use std::sync::Arc;

use base::{At, Diagnostic, Result, bail};
use fetch::Index;
use k8s::{Identity, Object};
use stage::{Entry, File, RelPath, Tree, World};

use super::login::Access;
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
                self.object(&id)
                    .and_then(|it| self.chart_of(&id, it.as_ref(), name, version, verify))
                    .at(&source.span)
            }
            ChartRepository::Url { url, namespace } => {
                let like = Identity::new(API_VERSION, KIND, namespace, "")
                    .or_in_namespace(&self.world.default_namespace);
                let has_url = |it: &Object| {
                    it.node.text_at(&["spec", "url"]).trim_end_matches('/')
                        == url.trim_end_matches('/')
                };
                match self
                    .world
                    .list(API_VERSION, &like)?
                    .into_iter()
                    .find(has_url)
                {
                    Some(object) => {
                        let id = Identity {
                            name: object.id.name.clone(),
                            ..like
                        };
                        self.chart_of(&id, Some(&object), name, version, verify)
                    }
                    None => {
                        let r#type = if url.starts_with("oci://") { "oci" } else { "" }.into();
                        let mut spec = HelmRepository::default();
                        (spec.url, spec.r#type) = (url.into(), r#type);
                        self.fetch_chart(&like.namespace, &spec, name, version, verify)
                    }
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
            let message =
                format!("`verify` needs a HelmRepository of `type: oci`, and {id} is not one");
            return Err(Diagnostic::new(message).at(verify.field.span.clone()));
        }
        let Some(folder) = self.folders.folder_for(&id.name) else {
            return self
                .fetch_chart(&id.namespace, &spec, name, version, verify)
                .map_err(|error| error.with_help(folder_hint(id)).prefixed(id));
        };
        if let Some(verify) = verify {
            self.warn_unverified(
                format!("the chart `{name}` of {id}"),
                "`--source` gives its content",
                verify.field,
            );
        }
        let indexed = self.indexes.get(folder.to_owned(), || {
            let tree = self.world.files.folder(folder)?;
            read_index(&tree).map(|index| (tree, Arc::new(index)))
        });
        let archive = indexed.and_then(|(tree, index)| archive_in(&tree, &index, name, version));
        archive.map_err(|error| error.prefixed(format!("cannot take the chart `{name}` from {id}")))
    }

    fn fetch_chart(
        &self,
        namespace: &str,
        spec: &HelmRepository,
        name: &str,
        version: &str,
        verify: Option<Verify>,
    ) -> Result<File> {
        let what = format!("the chart `{name}` of {}", fetch::public_url(&spec.url));
        let access = Access {
            url: &spec.url,
            secret: spec.secret_ref.as_ref(),
            certificates: spec.cert_secret_ref.as_ref(),
            proxy: None,
            is_insecure: spec.insecure,
        };
        let login = self.login(namespace, access)?;
        let fetcher = self.world.fetcher.flux(&login);
        let fetched = match spec.r#type.as_str() {
            "oci" => fetcher.chart_of_registry(
                &spec.url,
                name,
                version,
                self.policy(&what, verify)?.as_ref(),
            ),
            "" | "default" if spec.url.starts_with("oci://") => {
                bail!("an `oci://` URL needs `type: oci`")
            }
            "" | "default" if verify.is_some() => {
                bail!("{what} is not in a registry, so it cannot be verified")
            }
            "" | "default" => {
                fetcher.chart_of_index(&spec.url, name, version, spec.pass_credentials)
            }
            other => bail!("`type` is `{other}`, and must be `default` or `oci`"),
        };
        fetched.map_err(|error| error.prefixed(format!("cannot fetch {what}")))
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
    let path = if path.contains("://") {
        path.rsplit('/').next().unwrap_or(path)
    } else {
        path
    };
    file_in(
        folder,
        &percent_encoding::percent_decode_str(path).decode_utf8_lossy(),
    )
}

fn file_in(folder: &Tree, path: &str) -> Result<File> {
    let path = RelPath::new(path)?;
    match folder.entry(&path)? {
        Some(Entry::File(file)) => Ok(file),
        _ => bail!("there is no file `{}`", folder.name_of(&path)),
    }
}
