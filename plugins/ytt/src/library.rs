//! Evaluates a library: its schema, its values, its templates, and then its overlays.
//! The stage's inputs are the outermost library.

use std::rc::Rc;

use base::{At, Diagnostic, Result};
use stage::{Cause, Journal, Ledger};
use starlark::{Exports, Thread};

use crate::data::{Data, Item, Shape};
use crate::drafts;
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
        self.inputs
            .iter()
            .filter(|input| input.path_from(&self.root).is_some())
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
        if file.language != Language::Yaml || !file.is_for_output() {
            return Ok(false);
        }
        let compiled = file.compiled(self.dialect)?;
        if let Some((span, _)) = compiled
            .uses_of(annotation)
            .find(|(_, is_on_document)| !is_on_document)
        {
            return Err(
                Diagnostic::new(format!("@{annotation} must stand on a document"))
                    .at(span.clone())
                    .with_help("put `---` after it"),
            );
        }
        Ok(compiled.uses_of(annotation).next().is_some())
    }

    fn layers(&self, thread: &Thread, annotation: &str, given: &[Layer]) -> Result<Vec<Layer>> {
        let (scope, mut layers) = (
            self.scope(Data::many(Shape::Map, Vec::new()), Layers::default()),
            Vec::new(),
        );
        for file in self.files() {
            if !self.holds(file, annotation)? {
                continue;
            }
            for document in evaluate(thread, &scope, &self.root, file)?.0 {
                match &document
                    .annotations
                    .iter()
                    .filter(|found| &*found.name == annotation)
                    .collect::<Vec<_>>()[..]
                {
                    [] if document.value.is_empty() => {}
                    [] => {
                        return Err(document.blame(format!(
                            "a file with a @{annotation} document can hold no other kind"
                        )));
                    }
                    [_] => layers.push(Layer::annotated(document, annotation)?),
                    [_, second, ..] => {
                        return Err(format!("this document has @{annotation} twice"))
                            .at(&second.span);
                    }
                }
            }
        }
        Ok([&layers, given].concat())
    }

    /// The values, and the layers for the libraries inside this one.
    pub fn values(&self, thread: &Thread, ledger: Option<&mut Ledger>) -> Result<(Data, Layers)> {
        let schemas = self.layers(thread, SCHEMA, &self.given.schemas)?;
        Layers {
            schemas,
            values: self.layers(thread, VALUES, &self.given.values)?,
        }
        .resolve(thread, self.validates, ledger)
    }

    pub fn openapi(&self, thread: &Thread) -> Result<Item> {
        crate::values::openapi(thread, self.layers(thread, SCHEMA, &self.given.schemas)?)
    }

    pub fn evaluate(&self, thread: &Thread, journal: Option<&Journal>) -> Result<Evaluated<'_>> {
        let mut ledger = journal.map(|_| Ledger {
            tracks_reads: true,
            ..Ledger::default()
        });
        let (values, for_libraries) = self.values(thread, ledger.as_mut())?;
        journal.inspect(|journal| journal.values.borrow_mut().extend(ledger));
        let (scope, mut files, mut modules) =
            (self.scope(values, for_libraries), Vec::new(), Vec::new());
        for file in self.files() {
            if self.holds(file, SCHEMA)? || self.holds(file, VALUES)? {
                continue;
            } else if file.is_for_output() {
                files.push(evaluate(thread, &scope, &self.root, file)?.0);
            } else if file.is_module() {
                modules.push((file, evaluate(thread, &scope, &self.root, file)?.1));
            }
        }
        scope.for_libraries.check_all_used()?;
        Ok(Evaluated {
            documents: apply_overlays(thread, files, journal)?,
            modules,
        })
    }
}

/// Lays the overlays among the files' documents over the rest.
fn apply_overlays(
    thread: &Thread,
    mut files: Vec<Vec<Item>>,
    journal: Option<&Journal>,
) -> Result<Vec<Item>> {
    let mut overlays = Vec::new();
    for documents in &mut files {
        overlays.extend(
            documents.extract_if(.., |document| document.annotation(overlay::MATCH).is_some()),
        );
        documents.retain(|document| !document.value.is_empty());
    }
    if overlays.is_empty() {
        return Ok(files.into_iter().flatten().collect());
    }
    files.retain(|documents| !documents.is_empty());
    let in_file = |number: usize, document: Item| {
        let key = if number > 0 {
            overlay::AFTER_FIRST_FILE
        } else {
            Data::Null
        };
        Item {
            key,
            value: document.value.into_nodes(),
            ..document
        }
    };
    let (last, mut all) = (files.len().saturating_sub(1), Vec::new());
    for (number, documents) in files.into_iter().enumerate() {
        all.extend(
            documents
                .into_iter()
                .map(|document| in_file(number, document)),
        );
    }
    let journal = journal.filter(|journal| journal.follows.is_some());
    if let Some(journal) = journal {
        journal.draft(Cause::Stage, |follows| drafts::write(&all, follows));
    }
    for right in overlays {
        let place = right
            .annotation(overlay::MATCH)
            .map(|annotation| annotation.span.clone());
        let before = journal.map(|journal| (journal, all.clone()));
        // What it appends goes to the last file.
        Overlay::new(thread).onto_documents(&mut all, &in_file(last, right))?;
        if let Some((journal, before)) = before {
            drafts::note_edit(journal, Cause::Edit("the overlay", place), &before, &all);
        }
    }
    for document in &mut all {
        document.key = Data::Null;
        overlay::strip_item(document);
    }
    Ok(all)
}
