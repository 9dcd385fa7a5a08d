//! `valuesFrom`: where a step's values come from. Each source gives files, which the stage merges.

use base::{At, Diagnostic, Result, bail};
use k8s::{Identity, Object};
use serde::Deserialize;
use stage::{Entry, FileSet, RelPath, Values, World, data_files};
use yaml::{Node, Spanned};

use super::downward::DownwardApi;

pub enum ValuesSource {
    /// A Secret or a ConfigMap, by kind and name.
    Data(&'static str, Spanned<String>),
    /// A file of the root, or `-` for the stream.
    Path(Spanned<String>),
    /// With the object whose fields it reads.
    Downward(DownwardApi, Node),
    /// From a flag.
    Given(Values),
}

/// An entry as an App has it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ValuesFrom {
    secret_ref: Option<Reference>,
    config_map_ref: Option<Reference>,
    path: Option<Spanned<String>>,
    #[serde(rename = "downwardAPI")]
    downward_api: Option<DownwardApi>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reference {
    name: Spanned<String>,
}

impl ValuesFrom {
    pub fn into_source(self, app: &Object) -> Result<ValuesSource> {
        match (self.secret_ref, self.config_map_ref, self.path.filter(|path| !path.is_empty()), self.downward_api) {
            (Some(secret), None, None, None) => Ok(ValuesSource::Data("Secret", secret.name)),
            (None, Some(config_map), None, None) => Ok(ValuesSource::Data("ConfigMap", config_map.name)),
            (None, None, Some(path), None) => Ok(ValuesSource::Path(path)),
            (None, None, None, Some(downward)) => Ok(ValuesSource::Downward(downward, app.node.clone())),
            _ => bail!(
                "an entry of `valuesFrom` needs exactly one of `secretRef`, `configMapRef`, `path` and `downwardAPI`"
            ),
        }
    }
}

pub fn resolve(sources: &[ValuesSource], files: &FileSet, world: &dyn World, owner: &Identity) -> Result<Vec<Values>> {
    let mut values = Vec::new();
    for source in sources {
        match source {
            ValuesSource::Data(kind, name) => {
                for (_, file) in data_files(kind, name, world, owner)? {
                    values.push(Values::File(file.text()?));
                }
            }
            ValuesSource::Path(path) => values.push(read_path(path, files).at(&path.span)?),
            ValuesSource::Downward(api, app) => {
                values.extend(api.files(app, world, owner)?.into_iter().map(Values::File))
            }
            ValuesSource::Given(given) => values.push(given.clone()),
        }
    }
    Ok(values)
}

fn read_path(path: &str, files: &FileSet) -> Result<Values> {
    if path == "-" {
        return files.named_stream().map(Values::File);
    }
    let path = RelPath::new(path)?;
    let name = files.root.name_of(&path);
    match files.root.entry(&path)? {
        Some(Entry::File(file)) => file.text().map(Values::File),
        Some(Entry::Folder) => Ok(Values::Folder(path)),
        None => Err(Diagnostic::new(format!("there is no file `{name}`"))
            .with_help("the path counts from the source's root, not from the chart")),
    }
}
