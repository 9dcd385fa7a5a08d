//! A source that is a folder of plain manifests and Jsonnet files.

use std::sync::Arc;

use base::{At, Diagnostic, Origin, Origins, Result, Secrecy, Source, Span};
use engine::Loaded;
use go::glob::Glob;
use jsonnet::{Call, Variable};
use serde::Deserialize;
use serde_json::Value;
use stage::{Context, File, FileSet, RelPath, Stage};
use yaml::{Node, Spanned};

use super::Opened;
use crate::spec::Text;
use crate::{Version, globs};

const SKIP_MARKER: &str = "+argocd:skip-file-rendering";
const FIRST_WITH_MARKER: Version = Version(3, 1);
const EXTENSIONS: [&str; 4] = [".yaml", ".yml", ".json", ".jsonnet"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Fields {
    recurse: bool,
    include: String,
    exclude: String,
    disable_extension_filter: bool,
    jsonnet: JsonnetFields,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JsonnetFields {
    ext_vars: Vec<JsonnetVariable>,
    tlas: Vec<JsonnetVariable>,
    libs: Vec<Text>,
}

#[derive(Deserialize)]
struct JsonnetVariable {
    name: String,
    value: Text,
    #[serde(default)]
    code: bool,
}

struct Directory {
    folder: RelPath,
    /// The files to print, with their paths from the folder.
    files: Vec<(String, File)>,
    /// `None` if Jsonnet is turned off, so that its files are passed over.
    jsonnet: Option<Call>,
    heeds_marker: bool,
}

/// The documents that have been printed.
struct Output {
    text: Vec<u8>,
    origins: Origins,
    is_recording: bool,
}

pub(super) fn load(opened: &Opened, fields: Fields) -> Result<Loaded> {
    let settings = &opened.application.settings;
    let stage = Directory {
        folder: opened.folder.value.clone(),
        files: fields.files(opened).at(&opened.folder.span)?,
        jsonnet: settings
            .enables("jsonnet")
            .then(|| fields.jsonnet.call(opened))
            .transpose()?,
        heeds_marker: settings.version >= FIRST_WITH_MARKER,
    };
    Ok(Loaded {
        name: Some("directory"),
        takes_values: false,
        ..Loaded::of(Arc::new(stage))
    })
}

impl Fields {
    fn files(&self, Opened { tree, folder, .. }: &Opened) -> Result<Vec<(String, File)>> {
        let include = globs::compile(&self.include);
        let exclude = globs::compile(&self.exclude);
        let is_taken = |path: &str| {
            let fits = |glob: &Option<Glob>| glob.as_ref().is_some_and(|glob| glob.matches(path));
            let has_extension = EXTENSIONS.iter().any(|extension| path.ends_with(extension));
            (has_extension || self.disable_extension_filter)
                && !fits(&exclude)
                && (self.include.is_empty() || fits(&include))
        };
        let is_entered =
            |path: &str| self.recurse && folder.join(path).is_ok_and(|path| !tree.is_link(&path));
        tree.walk(folder, &|path, is_folder| {
            if is_folder {
                !is_entered(path)
            } else {
                !is_taken(path)
            }
        })
    }
}

impl JsonnetFields {
    fn call(&self, opened: &Opened) -> Result<Call> {
        let expanded = |listed: &[JsonnetVariable]| {
            let expand = |it: &JsonnetVariable| {
                Ok(Variable {
                    name: it.name.clone(),
                    value: opened.variables.expand(&it.value)?,
                    is_code: it.code,
                })
            };
            listed.iter().map(expand).collect::<Result<Vec<_>>>()
        };
        let libraries = self
            .libs
            .iter()
            .rev()
            .map(|Spanned { value, span }| RelPath::new(value).at(span));
        Ok(Call {
            libraries: libraries
                .chain([Ok(opened.folder.value.clone())])
                .collect::<Result<_>>()?,
            ext_vars: expanded(&self.ext_vars)?,
            arguments: expanded(&self.tlas)?,
        })
    }
}

impl Stage for Directory {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let mut output = Output {
            text: Vec::new(),
            origins: Origins::NONE,
            is_recording: cx.recording,
        };
        for (path, file) in &self.files {
            let _level = cx.budget.enter()?;
            // Any of these files may hold a Secret, whose data a message must not quote.
            let secrecy = if file.secrecy == Secrecy::Secret {
                Secrecy::Secret
            } else {
                Secrecy::Objects
            };
            let source = Source::decode(&file.name, file.bytes()?, secrecy)?.with_line_feeds();
            if self.heeds_marker && holds(&source, SKIP_MARKER) {
                continue;
            } else if path.ends_with(".json") {
                output.add_json(&source)?;
            } else if !path.ends_with(".jsonnet") {
                output.add_yaml(&source, cx)?;
            } else if let Some(call) = &self.jsonnet {
                match call.evaluate(&self.folder.join(path)?, &files, cx)? {
                    (Value::Array(objects), start) => output.add_values(&objects, &start)?,
                    (object, start) => output.add_values(&[object], &start)?,
                }
            }
        }
        Ok(files.with_output(output.text, output.origins))
    }

    fn paths(&self, _: &FileSet) -> Vec<&str> {
        vec![if self.folder.is_root() {
            "."
        } else {
            self.folder.as_str()
        }]
    }
}

impl Output {
    /// A file that does not start with an object is taken for something else, such as a chart's values, and passed over.
    /// That is unless it looks like a manifest all the same.
    fn add_yaml(&mut self, source: &Source, cx: &Context) -> Result<()> {
        let looks_like_manifest = || {
            ["apiVersion:", "kind:", "metadata:"]
                .iter()
                .all(|key| holds(source, key))
        };
        let mut documents = match yaml::parse_with_ranges(source) {
            Ok(documents) => documents,
            Err(error) => {
                let starts_with_object = yaml::parse_first(source)
                    .is_ok_and(|root| root.is_some_and(|root| has_kind(&root)));
                return if starts_with_object || looks_like_manifest() {
                    Err(error.into())
                } else {
                    Ok(())
                };
            }
        };
        documents.retain(|(document, _)| !document.root.is_null());
        if let Some(place) = documents
            .iter()
            .position(|(document, _)| !has_kind(&document.root))
        {
            let span = &documents[place].0.root.span;
            if place > 0 || looks_like_manifest() {
                return Err("this document has no `kind`").at(span);
            } else if documents
                .iter()
                .any(|(document, _)| has_kind(&document.root))
            {
                cx.warn(
                    Diagnostic::new(
                        "Argo CD skips this whole file, since its first document has no `kind`",
                    )
                    .at(span.clone()),
                );
            }
            return Ok(());
        }
        for (document, range) in documents {
            if document.marker.is_none() {
                self.text.extend(b"---\n");
            }
            self.add(&source.bytes()[range.clone()], || {
                Origin::copied(source.span(range))
            });
        }
        Ok(())
    }

    fn add_json(&mut self, source: &Source) -> Result<()> {
        let object = serde_json::from_slice(source.bytes()).map_err(|error| {
            let lines = source.bytes().split_inclusive(|&byte| byte == b'\n');
            let start: usize = lines
                .take(error.line().saturating_sub(1))
                .map(<[u8]>::len)
                .sum();
            Diagnostic::new(format!("this is not valid JSON: {error}"))
                .at(source.span(start..start))
        })?;
        self.add_values(&[object], &source.span(0..0))
    }

    fn add_values(&mut self, objects: &[Value], start: &Span) -> Result<()> {
        if objects
            .iter()
            .any(|object| object["kind"].as_str().is_none_or(str::is_empty))
        {
            let error =
                Diagnostic::new("this file must give Kubernetes objects, each with a `kind`");
            return Err(error
                .at(start.clone())
                .with_help("`directory.exclude` leaves out a file that is no manifest"));
        }
        self.add(yaml::to_yaml_stream(objects)?.as_bytes(), || {
            Origin::computed(start.clone())
        });
        Ok(())
    }

    fn add(&mut self, text: &[u8], origin: impl FnOnce() -> Origin) {
        if self.is_recording {
            self.origins.push(self.text.len(), origin());
        }
        self.text.extend(text);
        if !text.is_empty() && !text.ends_with(b"\n") {
            self.text.push(b'\n');
        }
    }
}

fn has_kind(root: &Node) -> bool {
    root.get("kind")
        .is_some_and(|kind| !kind.is_null() && kind.text().is_some_and(|kind| !kind.is_empty()))
}

fn holds(source: &Source, text: &str) -> bool {
    memchr::memmem::find(source.bytes(), text.as_bytes()).is_some()
}
