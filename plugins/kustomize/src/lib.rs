//! The `kustomize` stage, which follows `kustomize build` 5.8.
//!
//! [`build`] gathers the objects of a [`kustomization`] and its bases, layer by layer. Each layer may
//! [`generate`] more, and [`patch`] and [`transform`] them all. At the end come the hashes, the [`references`]
//! to changed names, the [`vars`] and the [`order`]. Objects stay YAML [`node`]s throughout, with their spans.
//!
//! [`flux`] has the stages of Flux's controllers, which read and print objects as kustomize does. [`argo`] has Argo CD's build.

mod aliases;
mod argo;
mod build;
mod builtins;
mod config;
pub mod flux;
mod folder;
mod generate;
mod kustomization;
mod listed;
mod node;
mod openapi;
mod order;
mod patch;
mod provenance;
mod reach;
mod read;
mod references;
mod remote;
mod resource;
mod roster;
mod select;
mod transform;
mod vars;
mod write;

use base::{At, Diagnostic, Result};
use stage::{Context, FileSet, Stage};
use yaml::{Kind, Node, Spanned};

pub use argo::{ArgoBuild, ArgoEdits};
use build::Build;
pub use folder::FILE_NAMES;
use folder::Folder;
use kustomization::Kustomization;
pub use reach::{Root, kustomization_fields, kustomization_file};
pub use select::{Selection, Target};

pub struct Kustomize {
    /// The folder to build. Without it, `fields` are the kustomization, and its folder is the root.
    path: Option<Spanned<String>>,
    fields: Node,
    /// Whether a kustomization may read only the files below its own folder.
    restricts_loads: bool,
}

/// What [`Kustomize::from_app`] takes, for a schema.
#[derive(schemars::JsonSchema)]
#[schemars(rename_all = "camelCase")]
pub struct Fields {
    pub path: Option<String>,
    pub load_restrictor: Option<String>,
    #[schemars(flatten)]
    _own: kustomization::Kustomization,
}

impl Kustomize {
    pub fn from_app(fields: &Node) -> Result<Self> {
        let (mut path, mut restricts_loads, mut others) = (None, true, Vec::new());
        for (key, value) in if fields.is_null() {
            Vec::new()
        } else {
            fields.entries()?
        } {
            match (key.text(), value.text()) {
                (Some("path"), _) => path = Some(yaml::from_node(value)?),
                (Some("loadRestrictor"), Some("LoadRestrictionsRootOnly")) => {
                    restricts_loads = true
                }
                (Some("loadRestrictor"), Some("LoadRestrictionsNone")) => restricts_loads = false,
                (Some("loadRestrictor"), _) => {
                    return Err("expected `LoadRestrictionsRootOnly` or `LoadRestrictionsNone`")
                        .at(&value.span);
                }
                _ => others.push((key.clone(), value.clone())),
            }
        }
        let names_stream = |(key, value): &&(Node, Node)| {
            key.text() == Some("resources")
                && matches!(value.items(), Some([only]) if only.text() == Some("-"))
        };
        let extra = others
            .iter()
            .find(|entry| !names_stream(entry))
            .map(|(key, _)| key.span.clone());
        let fields = node::new(Kind::Map(others), &fields.span);
        Kustomization::read(&fields)?;
        if let Some(extra) = extra.filter(|_| path.is_some()) {
            return Err(Diagnostic::new("a kustomization's fields cannot stand beside `path`")
                .at(extra)
                .with_help("give them to a second `kustomize` stage, which changes the output of the first"));
        }
        Ok(Self {
            path,
            fields,
            restricts_loads,
        })
    }
}

impl Stage for Kustomize {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let root = Folder::root(files.root.clone(), self.restricts_loads);
        let mut own = Kustomization::read(&self.fields)?;
        let listed = own
            .resources
            .iter()
            .position(|entry| entry.value == "-")
            .map(|at| own.resources.remove(at));
        let stream = match listed {
            Some(entry) => Some(files.named_stream().at(&entry.span)?),
            None => self.path.is_none().then(|| files.stream_text()).flatten(),
        };
        let (folder, kustomization) = match &self.path {
            Some(path) => root
                .start_at(path)
                .and_then(Folder::with_kustomization)
                .at(&path.span)?,
            None if stream.is_none() && own.is_empty() => {
                root.start_at(".")?.with_kustomization()?
            }
            None => (root, own),
        };
        let resources = Build::run(&folder, &kustomization, stream.as_ref(), cx)?;
        write::output(resources, files, cx)
    }

    fn paths(&self, files: &FileSet) -> Vec<&str> {
        let listed = self
            .fields
            .get("resources")
            .and_then(Node::items)
            .into_iter()
            .flatten()
            .filter_map(Node::text);
        let mut paths: Vec<_> = listed
            .chain(self.path.iter().map(|path| path.as_str()))
            .collect();
        if self.path.is_none() && files.stream.is_some() && !paths.contains(&"-") {
            paths.insert(0, "-");
        }
        if paths.is_empty() { vec!["."] } else { paths }
    }
}
