//! Which lists are merged: Kubernetes' own table, or the file that `openapi` names.

use base::{At, Result};
use stage::Context;
use yaml::Node;

use crate::folder::Folder;
use crate::kustomization::Pairs;
use crate::node::Edit;
use crate::resource::{Resource, split_api_version};

const BUILT_IN_VERSION: &str = "v1.21.2";
const TYPES: &str = "x-kubernetes-group-version-kind";
const MAX_REFERENCES: usize = 100;

/// The first kustomization that chooses a schema chooses it for the whole build.
#[derive(Default)]
pub struct OpenApi {
    is_chosen: bool,
    file: Option<Node>,
    /// A file takes the place of the built-in table, unless kustomize has had to load that already.
    pub has_built_in_table: bool,
}

#[derive(Clone, Copy)]
pub enum Schema<'a> {
    BuiltIn(k8s::Field),
    FromFile {
        schema: &'a Node,
        definitions: &'a Node,
    },
}

impl OpenApi {
    pub fn choose(&mut self, fields: &Pairs, folder: &Folder, cx: &Context) -> Result<()> {
        match (fields.get("path"), fields.get("version")) {
            _ if self.is_chosen => return Ok(()),
            (Some(path), Some(_)) => {
                return Err("`openapi` takes a `path` or a `version`, not both").at(&path.span);
            }
            (Some(path), None) => self.file = Some(folder.document(path, cx)?),
            (None, Some(version)) if version.value == BUILT_IN_VERSION => {}
            (None, Some(version)) if !version.is_empty() => {
                return Err(format!("the only built-in version is `{BUILT_IN_VERSION}`"))
                    .at(&version.span);
            }
            (None, _) => return Ok(()),
        }
        self.is_chosen = true;
        Ok(())
    }

    /// To be told of each object that is loaded.
    pub fn note(&mut self, resource: &mut Resource) {
        let id = resource.id();
        if k8s::schema_of(id.group, id.version, id.kind).is_some() {
            return;
        }
        let Some(file) = &self.file else {
            return self.has_built_in_table = true;
        };
        let paths = file.field("paths").map_or(&[][..], Edit::pairs).iter();
        let reads_kind = |path: &Node| {
            let named = path.field("get").and_then(|get| get.field(TYPES));
            named.is_some_and(|named| is_type(named, [id.group, id.version, id.kind]))
        };
        let mut urls = paths
            .filter(|(_, path)| reads_kind(path))
            .map(|(url, _)| url.text_or_empty())
            .peekable();
        resource.is_declared_cluster_scoped =
            urls.peek().is_some() && urls.all(|url| !url.contains("namespaces/{namespace}"));
    }

    pub fn note_patch(&mut self) {
        self.has_built_in_table |= self.file.is_none();
    }

    /// For a map that names its own type.
    pub fn schema_of(&self, object: &Node) -> Option<Schema<'_>> {
        let kind = object.field("kind")?.text()?;
        let (group, version) = split_api_version(object.text_of("apiVersion"));
        let from_file = self
            .file
            .as_ref()
            .and_then(|file| file.field("definitions"))
            .and_then(|definitions| {
                let is_wanted = |schema: &&Node| {
                    let types = schema
                        .field(TYPES)
                        .and_then(Node::items)
                        .unwrap_or_default();
                    types
                        .iter()
                        .any(|named| is_type(named, [group, version, kind]))
                };
                let schema = definitions
                    .pairs()
                    .iter()
                    .map(|(_, schema)| schema)
                    .find(is_wanted)?;
                Some(Schema::FromFile {
                    schema,
                    definitions,
                })
            });
        let built_in = || k8s::schema_of(group, version, kind).filter(|_| self.has_built_in_table);
        from_file.or_else(|| built_in().map(Schema::BuiltIn))
    }
}

fn is_type(named: &Node, wanted: [&str; 3]) -> bool {
    ["group", "version", "kind"].map(|key| named.text_of(key)) == wanted
}

impl<'a> Schema<'a> {
    pub fn field(self, name: &str) -> Option<Self> {
        match self {
            Self::BuiltIn(field) => field.field(name).map(Self::BuiltIn),
            Self::FromFile {
                schema,
                definitions,
            } => {
                let named = schema
                    .field("properties")
                    .and_then(|properties| properties.field(name));
                resolve(
                    named.or_else(|| schema.field("additionalProperties"))?,
                    definitions,
                )
            }
        }
    }

    pub fn items(self) -> Option<Self> {
        match self {
            Self::BuiltIn(_) => Some(self),
            Self::FromFile {
                schema,
                definitions,
            } => resolve(schema.field("items")?, definitions),
        }
    }

    /// `None` for a list that is replaced whole.
    pub fn merge_keys(self) -> Option<Vec<&'a str>> {
        match self {
            Self::BuiltIn(field) => field.keys.map(<[_]>::to_vec),
            Self::FromFile { schema, .. } => {
                schema
                    .text_of("x-kubernetes-patch-strategy")
                    .split(',')
                    .find(|strategy| *strategy == "merge")?;
                let listed = schema
                    .field("x-kubernetes-list-map-keys")
                    .and_then(Node::items);
                let keys = listed.or_else(|| {
                    schema
                        .field("x-kubernetes-patch-merge-key")
                        .map(std::slice::from_ref)
                });
                Some(
                    keys.unwrap_or_default()
                        .iter()
                        .map(Edit::text_or_empty)
                        .collect(),
                )
            }
        }
    }
}

fn resolve<'a>(mut schema: &'a Node, definitions: &'a Node) -> Option<Schema<'a>> {
    for _ in 0..MAX_REFERENCES {
        match schema.text_of("$ref") {
            "" => {
                return Some(Schema::FromFile {
                    schema,
                    definitions,
                });
            }
            reference => schema = definitions.field(reference.strip_prefix("#/definitions/")?)?,
        }
    }
    None
}
