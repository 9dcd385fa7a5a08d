//! An entry of a stage's `valuesFrom`.

use base::{At, Diagnostic, Result, bail};
use engine::ValuesSource;
use k8s::{Identity, Object};
use schemars::JsonSchema;
use serde::Deserialize;
use stage::{
    DataReference, Entry, FileSet, Placeholders, Referred, RelPath, Values, World, data_file,
};
use yaml::Spanned;

use crate::downward::DownwardApi;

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
            let reference = DataReference {
                id,
                is_optional: false,
            };
            Ok(ValuesSource::new(move |_, view| {
                read_data(&reference, view)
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
            (None, None, Some(path), None) => Ok(ValuesSource::new(move |files, _| {
                Ok(vec![read_path(&path, files).at(&path.span)?])
            })),
            (None, None, None, Some(downward)) => {
                let app = app.clone();
                Ok(ValuesSource::new(move |_, view| {
                    Ok(downward
                        .files(&app.node, view, &app.id)?
                        .into_iter()
                        .map(Values::File)
                        .collect())
                }))
            }
            _ => bail!(
                "an entry of `valuesFrom` needs exactly one of `secretRef`, `configMapRef`, `path` and `downwardAPI`"
            ),
        }
    }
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
