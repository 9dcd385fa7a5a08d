//! One input file, or one input folder that is built as a whole.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Diagnostic, Origin, Origins, Result, Secrecy, Source};
use k8s::Identity;
use stage::{Context, Encrypted, FileSet, Stage};
use vfs::{File, FileSystem, RelPath};
use yaml::{Document, Node};

use crate::{KubectlRules, Loaded, Pipeline, Step, View};

pub struct Unit {
    /// What its objects are listed under in a diff.
    pub owner: Identity,
    pub kind: UnitKind,
    path: PathBuf,
    /// The file itself, or the one that says how the folder is built.
    pub file: Option<File>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum UnitKind {
    /// The user named it by itself, so it is only for reference.
    Named,
    /// It lies in a folder, whose objects the cluster gets.
    Listed,
    /// The number is that of the controller which builds it.
    Built { controller: usize },
}

/// Prints the objects of the stream, or else of a file. It decrypts them, and drops whatever is no object.
struct PrintObjects {
    view: View,
    unit: Arc<Unit>,
}

impl Unit {
    pub fn new(system: &FileSystem, path: &Path, file: &Path, kind: UnitKind) -> Self {
        let noun = if matches!(kind, UnitKind::Built { .. }) {
            "Folder"
        } else {
            "File"
        };
        let owner = Identity::new("", noun, "", &path.display().to_string());
        Self {
            owner,
            kind,
            path: path.to_owned(),
            file: system.file(file, Secrecy::Objects).ok(),
        }
    }

    /// Whether a source's file is this very one. The source may have been fetched, so only the end of the path counts.
    pub fn is_file(&self, path: &RelPath, file: &File) -> bool {
        let Some(own) = &self.file else { return false };
        own.real_path()
            .is_some_and(|real| real.ends_with(path.as_str()))
            && own.has_content_of(file)
    }

    /// `-f` at the top of a repository also finds the templates of its charts, which are not YAML yet.
    pub fn hint_at_template(&self, error: Diagnostic) -> Diagnostic {
        let mut folders = self.path.components();
        let is_in_templates = folders.any(|folder| folder.as_os_str() == "templates");
        let has_actions = || {
            let text = self.file.as_ref().and_then(|file| file.text().ok());
            text.is_some_and(|text| text.bytes().windows(2).any(|pair| pair == b"{{"))
        };
        if self.kind != UnitKind::Listed || !is_in_templates || !has_actions() {
            return error;
        }
        error.with_help(
            "this looks like a chart's template: give `-f` only the folder that the cluster is synced from, or use `--chart`",
        )
    }

    pub fn plan(&self, view: &View) -> Result<Pipeline> {
        match self.kind {
            UnitKind::Built { controller } => {
                view.registry().controllers[controller].plan_build(&self.path, view)
            }
            _ => Ok(Pipeline::empty()),
        }
    }

    pub fn plan_printing(self: &Arc<Self>, view: &View) -> Result<Pipeline> {
        let mut pipeline = self.plan(view)?;
        let unit = self.clone();
        let load = move |view: &View| {
            Ok(Loaded::of(Arc::new(PrintObjects {
                view: view.clone(),
                unit: unit.clone(),
            })))
        };
        pipeline.steps.push(Step::loading("read", load));
        pipeline.rules = Arc::new(KubectlRules {
            namespace: view.config().namespace.clone(),
            keeps_order: false,
        });
        Ok(pipeline)
    }
}

impl PrintObjects {
    /// Gives the plain text of each document that is an encrypted object, and `None` for any other.
    fn decrypt(&self, documents: &[Document], is_edited: bool) -> Result<Vec<Option<Source>>> {
        let mut decrypted = vec![None; documents.len()];
        for places in self.view.registry().decryptor.groups(documents) {
            if places
                .iter()
                .any(|&place| is_manifest(&documents[place].root))
            {
                let group = places
                    .iter()
                    .map(|&place| documents[place].clone())
                    .collect();
                let plain = self.view.decrypt(&Encrypted {
                    documents: group,
                    is_edited,
                })?;
                for (place, text) in places.into_iter().zip(plain) {
                    decrypted[place] = Some(text);
                }
            }
        }
        Ok(decrypted)
    }
}

impl Stage for PrintObjects {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let source = match files.stream_text() {
            Some(built) => Source::generated(
                &self.unit.owner.name,
                built.bytes().clone(),
                built.origins().cloned().unwrap_or_default(),
            ),
            None if self.unit.kind == UnitKind::Listed => self
                .view
                .disk()
                .file(&self.unit.path, Secrecy::Objects)?
                .text()?
                .with_line_feeds(),
            None => return Ok(files.with_output("", Origins::NONE)),
        };
        let (documents, ranges): (Vec<_>, Vec<_>) =
            yaml::parse_with_ranges(&source)?.into_iter().unzip();
        let decrypted = self.decrypt(&documents, source.origins().is_some())?;
        let mut text = Vec::new();
        let mut origins = Origins::NONE;
        for ((document, range), plain) in documents.iter().zip(ranges).zip(decrypted) {
            if !is_manifest(&document.root) {
                continue;
            } else if plain.is_some() || document.marker.is_none() {
                text.extend(b"---\n");
            }
            match (&plain, source.origins()) {
                _ if !cx.recording => {}
                (Some(_), _) => origins.push(
                    text.len(),
                    Origin::computed(document.root.span.clone().traced()),
                ),
                (None, Some(own)) => origins.append(text.len(), own.slice(range.clone())),
                (None, None) => {
                    origins.push(text.len(), Origin::copied(source.span(range.clone())))
                }
            }
            text.extend_from_slice(
                plain
                    .as_ref()
                    .map_or(&source.bytes()[range], |plain| plain.bytes()),
            );
            if !text.ends_with(b"\n") {
                text.push(b'\n');
            }
        }
        Ok(files.with_output(text, origins))
    }
}

/// A folder may also hold values, and the settings of tools.
pub fn is_manifest(root: &Node) -> bool {
    has_object_fields(root) && !is_tool_settings(root)
}

pub fn has_object_fields(root: &Node) -> bool {
    let has = |key| root.get(key).is_some();
    has("apiVersion") && has("kind") && (has("metadata") || has("items"))
}

pub fn is_tool_settings(root: &Node) -> bool {
    root.text_at(&["apiVersion"])
        .starts_with("kustomize.config.k8s.io/")
}
