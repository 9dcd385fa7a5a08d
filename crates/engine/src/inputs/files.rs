//! Reads the `-f` files, and tells objects from values.

use std::path::{Path, PathBuf};

use base::{Diagnostic, Result, Secrecy, Source, cores, parallel_map};
use vfs::{FileSystem, Kind};
use yaml::{Document, Node};

use super::unit::has_object_fields;
use super::{Unit, UnitKind};
use crate::Session;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// Fewer files do not pay for starting a thread.
const FILES_A_THREAD: usize = 32;

#[derive(Default)]
pub struct Files {
    /// A folder that is built has no documents yet.
    pub units: Vec<(Unit, Result<Vec<Document>>)>,
    /// The files that hold no object, and are values for `--chart` or `--ytt`.
    pub values: Vec<Source>,
}

struct Reader<'a> {
    session: &'a Session,
    system: &'a FileSystem,
    files: Files,
}

impl Files {
    /// What a revision lacks counts as empty.
    pub fn read(session: &Session, system: &FileSystem) -> Self {
        let mut reader = Reader {
            session,
            system,
            files: Self::default(),
        };
        for path in session
            .config
            .files
            .iter()
            .filter(|path| !system.is_new(path))
        {
            let roots = session.config.roots.as_ref();
            let is_root = roots.is_some_and(|roots| !roots.references.contains(path));
            if system.is_folder(path) {
                reader.add_folder(path);
            } else if !is_root {
                reader.add_named_file(path);
            } else if system.kind(path).is_some() {
                reader.files.units.push(reader.listed_file(path));
            }
        }
        reader.files
    }
}

impl Reader<'_> {
    /// Reads a folder as kubectl does: by name, and without following links to folders.
    fn add_folder(&mut self, folder: &Path) {
        let is_recursive = self.session.config.recursive;
        let mut controllers = self.session.registry.controllers.iter().enumerate();
        if is_recursive
            && let Some((controller, file)) = controllers
                .find_map(|(place, it)| Some((place, it.build_file(self.system, folder)?)))
        {
            let unit = Unit::new(self.system, folder, &file, UnitKind::Built { controller });
            self.files.units.push((unit, Ok(Vec::new())));
            return;
        }
        let entries = match self.system.list(folder) {
            Ok(entries) => entries,
            Err(error) => {
                let unit = self.unit(folder, UnitKind::Listed);
                self.files.units.push((unit, Err(error)));
                return;
            }
        };
        let is_folder = |(path, kind): &(PathBuf, Kind)| {
            *kind == Kind::Folder || *kind == Kind::Link && self.system.is_folder(path)
        };
        let threads = cores().min(entries.len() / FILES_A_THREAD);
        let units = parallel_map(&entries, threads, |entry @ (path, _)| {
            (has_manifest_extension(path) && !is_folder(entry)).then(|| self.listed_file(path))
        });
        for ((path, kind), unit) in entries.iter().zip(units) {
            self.files.units.extend(unit);
            if is_recursive && *kind == Kind::Folder {
                self.add_folder(path);
            }
        }
    }

    fn listed_file(&self, path: &Path) -> (Unit, Result<Vec<Document>>) {
        let documents = self
            .parse(path)
            .and_then(|(_, documents)| refuse_template(path, documents));
        (self.unit(path, UnitKind::Listed), documents)
    }

    fn no_object_in(&self, name: &str, documents: &[Document]) -> Diagnostic {
        let error = Diagnostic::new(format!("`{name}` holds no Kubernetes object")).with_help(
            "an object needs `apiVersion` and `kind`; give a values file with `--values`",
        );
        let controllers = self.session.registry.controllers.iter();
        let hints =
            controllers.filter_map(|controller| controller.help_for_bare(&documents.first()?.root));
        hints.fold(error, Diagnostic::with_note)
    }

    fn add_named_file(&mut self, path: &Path) {
        let has_tools = !self.session.config.tools.is_empty();
        let documents = match self.parse(path) {
            Ok((text, documents)) if self.holds_only_values(&documents) && has_tools => {
                let values = Source::new(text.name(), text.bytes().clone(), Secrecy::Public);
                self.files.values.push(values);
                return;
            }
            Ok((text, documents)) if self.holds_only_values(&documents) => {
                refuse_template(path, documents)
                    .and_then(|documents| Err(self.no_object_in(text.name(), &documents)))
            }
            parsed => parsed.and_then(|(_, documents)| refuse_template(path, documents)),
        };
        self.files
            .units
            .push((self.unit(path, UnitKind::Named), documents));
    }

    fn unit(&self, path: &Path, kind: UnitKind) -> Unit {
        Unit::new(self.system, path, path, kind)
    }

    fn parse(&self, path: &Path) -> Result<(Source, Vec<Document>)> {
        let text = self.system.file(path, Secrecy::Objects)?.text()?;
        let documents = yaml::parse(&text)?;
        Ok((text, documents))
    }

    /// Values may have a `kind` or an `apiVersion` of their own, so beside a chart an object needs more than those.
    fn holds_only_values(&self, documents: &[Document]) -> bool {
        let has_tools = !self.session.config.tools.is_empty();
        let is_object = |root: &Node| {
            let has = |key| root.get(key).is_some();
            let is_bare_input = || {
                let mut controllers = self.session.registry.controllers.iter();
                k8s::Object::read(root.clone())
                    .is_ok_and(|object| controllers.any(|it| it.takes_bare(&object)))
            };
            if has_tools {
                has_object_fields(root)
            } else {
                !root.is_map() || has("apiVersion") && has("kind") || is_bare_input()
            }
        };
        let mut roots = documents
            .iter()
            .map(|document| &document.root)
            .filter(|root| !root.is_null())
            .peekable();
        roots.peek().is_some() && !roots.any(is_object)
    }
}

pub fn has_manifest_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known))
}

fn refuse_template(path: &Path, documents: Vec<Document>) -> Result<Vec<Document>> {
    let mut comments = documents.iter().flat_map(|document| &document.comments);
    let Some(annotation) = comments.find(|comment| comment.span.bytes().starts_with(b"#@")) else {
        return Ok(documents);
    };
    let folder = path
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .map_or(PathBuf::from("."), Path::to_owned);
    let message = "this file is a ytt template, and read as plain YAML it would lose fields";
    let help = format!(
        "render it first: kubectl apptemplate render --ytt {} | kubectl apptemplate render -f -",
        folder.display()
    );
    Err(Diagnostic::new(message)
        .at(annotation.span.clone())
        .with_help(help))
}
