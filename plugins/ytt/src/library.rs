//! Evaluates a library: its schema, its values, its templates, and then its overlays.
//! The stage's inputs are the outermost library.

use std::rc::Rc;

use base::{At, Diagnostic, Result};
use starlark::{Exports, Thread};

use crate::data::{Data, Item, Shape};
use crate::files::{Input, Language};
use crate::host::{Scope, evaluate};
use crate::overlay::{self, Overlay};
use crate::template::Dialect;
use crate::values::{Layer, Layers};

const SCHEMA: &str = "data/values-schema";
const VALUES: &str = "data/values";

#[derive(Clone)]
pub struct Library {
    /// Those of all libraries.
    pub inputs: Rc<[Input]>,
    /// Empty, or with its last slash.
    pub root: String,
    pub dialect: Dialect,
    pub validates: bool,
    /// What applies after the library's own documents.
    pub given: Layers,
}

pub struct Evaluated<'a> {
    pub documents: Vec<Item>,
    pub modules: Vec<(&'a Input, Exports)>,
}

impl Library {
    fn files(&self) -> impl Iterator<Item = &Input> {
        self.inputs.iter().filter(|input| input.path_from(&self.root).is_some())
    }

    fn scope(&self, values: Data, for_libraries: Layers) -> Rc<Scope> {
        Rc::new(Scope {
            inputs: self.inputs.clone(),
            dialect: self.dialect,
            validates: self.validates,
            values,
            for_libraries,
        })
    }

    fn holds(&self, file: &Input, annotation: &str) -> Result<bool> {
        if file.language != Language::Yaml {
            return Ok(false);
        }
        let compiled = file.compiled(self.dialect)?;
        if let Some((span, _)) = compiled.uses_of(annotation).find(|(_, is_on_document)| !is_on_document) {
            return Err(Diagnostic::new(format!("@{annotation} must stand on a document"))
                .at(span.clone())
                .with_help("put `---` after it"));
        }
        Ok(compiled.uses_of(annotation).next().is_some())
    }

    fn layers(&self, thread: &Thread, annotation: &str, given: &[Layer]) -> Result<Vec<Layer>> {
        let (scope, mut layers) = (self.scope(Data::many(Shape::Map, Vec::new()), Layers::default()), Vec::new());
        for file in self.files() {
            if !self.holds(file, annotation)? {
                continue;
            }
            for document in evaluate(thread, &scope, &self.root, file)?.0 {
                match &document.annotations.iter().filter(|found| &*found.name == annotation).collect::<Vec<_>>()[..] {
                    [] if document.value.is_empty() => {}
                    [] => {
                        return Err(
                            document.blame(format!("a file with a @{annotation} document can hold no other kind"))
                        );
                    }
                    [_] => layers.push(Layer::annotated(document, annotation)?),
                    [_, second, ..] => return Err(format!("this document has @{annotation} twice")).at(&second.span),
                }
            }
        }
        Ok([&layers, given].concat())
    }

    /// The values, and the layers for the libraries inside this one.
    pub fn values(&self, thread: &Thread) -> Result<(Data, Layers)> {
        let schemas = self.layers(thread, SCHEMA, &self.given.schemas)?;
        Layers { schemas, values: self.layers(thread, VALUES, &self.given.values)? }.resolve(thread, self.validates)
    }

    pub fn evaluate(&self, thread: &Thread) -> Result<Evaluated<'_>> {
        let (values, for_libraries) = self.values(thread)?;
        let (scope, mut documents, mut modules) = (self.scope(values, for_libraries), Vec::new(), Vec::new());
        let mut yaml_files = 0;
        for file in self.files() {
            if self.holds(file, SCHEMA)? || self.holds(file, VALUES)? {
                continue;
            } else if file.is_for_output() {
                let key = if yaml_files > 0 { overlay::AFTER_FIRST_FILE } else { Data::Null };
                documents.extend(
                    evaluate(thread, &scope, &self.root, file)?
                        .0
                        .into_iter()
                        .map(|document| Item { key: key.clone(), ..document }),
                );
                yaml_files += usize::from(file.language == Language::Yaml);
            } else if file.is_module() {
                modules.push((file, evaluate(thread, &scope, &self.root, file)?.1));
            }
        }
        scope.for_libraries.check_all_used()?;
        let (mut overlays, mut documents): (Vec<_>, Vec<_>) =
            documents.into_iter().partition(|document| document.annotation(overlay::MATCH).is_some());
        documents.retain(|document| !document.value.is_empty());
        let has_overlays = !overlays.is_empty();
        for document in documents.iter_mut().chain(&mut overlays).filter(|_| has_overlays) {
            document.value = std::mem::take(&mut document.value).into_nodes();
        }
        for mut right in overlays {
            // What it appends goes to the last file.
            right.key = if yaml_files > 1 { overlay::AFTER_FIRST_FILE } else { Data::Null };
            Overlay::new(thread).onto_documents(&mut documents, &right)?;
        }
        documents.iter_mut().for_each(|document| document.key = Data::Null);
        if has_overlays {
            documents.iter_mut().for_each(overlay::strip_item);
        }
        Ok(Evaluated { documents, modules })
    }
}
