//! `valuesFrom`: where a step's values come from. Each source gives files, which the stage merges.

use base::{At, Diagnostic, Result, bail};
use k8s::{Identity, Object};
use schemars::JsonSchema;
use serde::Deserialize;
use stage::{
    DataReference, Entry, FileSet, Placeholders, Referred, RelPath, Values, World, data_file,
};
use yaml::{Node, Spanned};

use super::KeyValues;
use super::downward::DownwardApi;

pub enum ValuesSource {
    /// Every key of a Secret or a ConfigMap.
    Data(DataReference),
    Key(KeyValues),
    /// A file of the root, or `-` for the stream.
    Path(Spanned<String>),
    /// With the object whose fields it reads.
    Downward(DownwardApi, Node),
    /// From a flag.
    Given(Values),
}

/// An entry as an App has it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ValuesFrom {
    secret_ref: Option<Reference>,
    config_map_ref: Option<Reference>,
    path: Option<Spanned<String>>,
    #[serde(rename = "downwardAPI")]
    downward_api: Option<DownwardApi>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reference {
    name: Spanned<String>,
}

impl ValuesFrom {
    pub fn into_source(self, app: &Object) -> Result<ValuesSource> {
        let data = |kind, Reference { name }| {
            let id = Spanned {
                value: Identity::new("v1", kind, &app.id.namespace, &name),
                span: name.span,
            };
            Ok(ValuesSource::Data(DataReference {
                id,
                is_optional: false,
            }))
        };
        match (
            self.secret_ref,
            self.config_map_ref,
            self.path.filter(|path| !path.is_empty()),
            self.downward_api,
        ) {
            (Some(secret), None, None, None) => data("Secret", secret),
            (None, Some(config_map), None, None) => data("ConfigMap", config_map),
            (None, None, Some(path), None) => Ok(ValuesSource::Path(path)),
            (None, None, None, Some(downward)) => {
                Ok(ValuesSource::Downward(downward, app.node.clone()))
            }
            _ => bail!(
                "an entry of `valuesFrom` needs exactly one of `secretRef`, `configMapRef`, `path` and `downwardAPI`"
            ),
        }
    }
}

pub fn resolve(
    sources: &[ValuesSource],
    files: &FileSet,
    world: &dyn World,
    owner: &Identity,
) -> Result<Vec<Values>> {
    let mut values = Vec::new();
    for source in sources {
        match source {
            ValuesSource::Data(reference) => values.extend(read_data(reference, world)?),
            ValuesSource::Key(key) => values.extend(key.resolve(world)?),
            ValuesSource::Path(path) => values.push(read_path(path, files).at(&path.span)?),
            ValuesSource::Downward(api, app) => {
                values.extend(api.files(app, world, owner)?.into_iter().map(Values::File))
            }
            ValuesSource::Given(given) => values.push(given.clone()),
        }
    }
    Ok(values)
}

/// No placeholder can stand for a whole file of values, so such a file is left out.
fn read_data(reference: &DataReference, world: &dyn World) -> Result<Vec<Values>> {
    let mut data = match reference.read(world)? {
        Referred::Data(data) => data,
        Referred::Absent => return Ok(Vec::new()),
        Referred::Withheld(placeholders) => {
            placeholders.note(&*reference.id, "all of its values, which are left out");
            return Ok(Vec::new());
        }
    };
    data.retain(|_, bytes| world.placeholders().is_none() || !Placeholders::is_one(bytes));
    data.into_iter()
        .map(|(key, bytes)| {
            data_file(&reference.id, &key, bytes)
                .text()
                .map(Values::File)
        })
        .collect()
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
