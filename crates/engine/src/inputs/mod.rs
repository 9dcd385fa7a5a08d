//! The objects that a run starts from: those of the `-f` files, one of the cluster, or the one that flags stand for.

mod files;
mod roots;
mod unit;

use std::path::PathBuf;
use std::sync::Arc;

use base::{Diagnostic, Result};
use k8s::{Identity, Object};
use stage::Encrypted;
use yaml::Document;

use crate::View;
use crate::catalog::{Catalog, Known};
use crate::job::Job;
use crate::render::{self, Outcome};
use crate::side::Side;
use crate::view::Mode;
pub use files::{Files, has_manifest_extension};
pub use roots::Wanted;
pub use unit::{Unit, UnitKind, is_manifest, is_tool_settings};

pub struct Inputs {
    pub units: Vec<Arc<Unit>>,
    /// The objects in the order of the files, each with the number of its unit.
    pub given: Vec<(usize, Arc<Known>)>,
    /// The scheduler fills it with objects.
    pub catalog: Catalog,
    pub roots: Vec<Root>,
    pub wanted: Wanted,
    /// The builds of folders, and what could not be read.
    pub outcomes: Vec<Arc<Outcome>>,
    pub warnings: Vec<Diagnostic>,
    /// Why there is nothing to render, if there is not.
    pub absence: Option<Diagnostic>,
}

/// An object that is rendered although no other prints it.
pub struct Root {
    pub known: Arc<Known>,
    pub unit: Option<usize>,
    /// Whether the user asked for it. Any other root is only rendered for the sake of those.
    pub is_chosen: bool,
    pub implied_root: Option<PathBuf>,
}

pub fn load(side: &Arc<Side>, files: Files) -> Result<Inputs> {
    let mut inputs = Inputs {
        units: Vec::new(),
        given: Vec::new(),
        catalog: Catalog::default(),
        roots: Vec::new(),
        wanted: Wanted::of(&side.session)?,
        outcomes: Vec::new(),
        warnings: Vec::new(),
        absence: None,
    };
    for (unit, documents) in files.units {
        inputs.add_unit(Arc::new(unit), documents, side);
    }
    inputs.open_encrypted(side);
    inputs.gather(side)?;
    if side.session.config.keep_going
        || inputs.outcomes.iter().all(|outcome| outcome.result.is_ok())
    {
        inputs.choose_roots(side)?;
    }
    Ok(inputs)
}

impl Inputs {
    fn add_unit(&mut self, unit: Arc<Unit>, documents: Result<Vec<Document>>, side: &Arc<Side>) {
        let number = self.units.len();
        self.units.push(unit.clone());
        if let UnitKind::Built { .. } = unit.kind {
            let outcome = render::run(side, &Arc::default(), &Job::Build(unit), Mode::default());
            let built = outcome.result.iter().flat_map(|product| &product.printed);
            self.given
                .extend(built.map(|known| (number, known.clone())));
            self.outcomes.push(Arc::new(outcome));
            return;
        }
        match documents.and_then(|documents| objects_of(documents, false, side)) {
            Ok(objects) => self
                .given
                .extend(objects.into_iter().map(|known| (number, Arc::new(known)))),
            Err(error) => self.refuse(unit.owner.clone(), unit.hint_at_template(error), side),
        }
    }

    fn refuse(&mut self, owner: Identity, error: Diagnostic, side: &Arc<Side>) {
        let outcome = render::run_with(
            side,
            &Arc::default(),
            &Job::Refuse(owner, error),
            Mode::default(),
            None,
        );
        self.outcomes.push(Arc::new(outcome));
    }

    /// An encrypted object is decrypted now if it is to be rendered, or if only that tells what it is. Any other is
    /// decrypted when a render needs it.
    fn open_encrypted(&mut self, side: &Arc<Side>) {
        self.catalog.key_secrets = self.key_secrets(side);
        if self.given.iter().all(|(_, known)| known.seal.is_none()) {
            return;
        }
        let mut catalog = self.catalog.clone();
        for (_, known) in &self.given {
            catalog.set(&known.object.id, &None, Some(known.clone()));
        }
        let catalog = Arc::new(catalog);
        for place in 0..self.given.len() {
            let (unit, known) = self.given[place].clone();
            let is_rendered = known.kind.is_some_and(|kind| kind.is_rendered());
            if known.seal.is_none() || !is_rendered && !has_encrypted_identity(&known.object) {
                continue;
            }
            let view = View::new(
                side,
                &catalog,
                Job::Print(self.units[unit].clone()),
                Mode::default(),
            );
            match view.open(&known) {
                Ok(object) => {
                    self.given[place].1 = Arc::new(known.in_form(object, &side.session.registry))
                }
                // Its own render will fail in the same way.
                Err(_) if is_rendered => {}
                // Keys stay in the clear, and a Secret has no `spec`.
                Err(error) if known.object.node.get("spec").is_some() => {
                    self.refuse(self.units[unit].owner.clone(), error, side)
                }
                Err(error) => self.catalog.unopened = Some(error),
            }
        }
    }

    fn key_secrets(&self, side: &Side) -> Vec<Identity> {
        let mut secrets = Vec::new();
        for (_, known) in self.given.iter().filter(|(_, known)| known.kind.is_some()) {
            if let Some(controller) = side.session.registry.controller_of(&known.object.id) {
                secrets.extend(controller.links(&known.object).key_secrets);
            }
        }
        secrets.sort();
        secrets.dedup();
        // The cluster is asked only if the keys of the files do not fit.
        secrets.sort_by_cached_key(|id| self.given.iter().all(|(_, known)| known.object.id != *id));
        secrets
    }

    /// Lets the controllers make objects of the documents that have no `kind`.
    fn gather(&mut self, side: &Side) -> Result<()> {
        let registry = &side.session.registry;
        let places: Vec<_> = (0..self.given.len())
            .filter(|&place| self.given[place].1.object.id.kind.is_empty())
            .collect();
        let bare: Vec<_> = places
            .iter()
            .map(|&place| self.given[place].1.clone())
            .collect();
        let documents: Vec<_> = bare.iter().map(|known| &known.object).collect();
        for controller in &registry.controllers {
            for (first, mut object) in controller.gather(&documents)? {
                object.id = object.id.or_in_namespace(&side.namespace);
                self.given[places[first]].1 = Arc::new(bare[first].in_form(object, registry));
            }
        }
        Ok(())
    }
}

/// The objects of an input, in its order. Documents that a build has printed are `is_edited`.
pub fn objects_of(documents: Vec<Document>, is_edited: bool, side: &Side) -> Result<Vec<Known>> {
    let registry = &side.session.registry;
    let mut seals = vec![None; documents.len()];
    for places in registry.decryptor.groups(&documents) {
        let group = Arc::new(Encrypted {
            documents: places
                .iter()
                .map(|&place| documents[place].clone())
                .collect(),
            is_edited,
        });
        let mut count = 0;
        for place in places {
            seals[place] = Some((group.clone(), count));
            count += k8s::flatten_lists(documents[place].root.clone()).len();
        }
    }
    let mut objects = Vec::new();
    for (document, seal) in documents.into_iter().zip(seals) {
        for (offset, node) in k8s::flatten_lists(document.root).into_iter().enumerate() {
            let mut object = if side.session.config.checks && node.is_map() {
                Object::read_loosely(node)
            } else {
                Object::read(node)?
            };
            object.id = object.id.or_in_namespace(&side.namespace);
            if is_edited {
                yaml::edit::retrace(&mut object.node);
            }
            let mut known = Known::new(object, registry);
            known.seal = seal.clone().map(|(group, first)| (group, first + offset));
            known.is_given = true;
            objects.push(known);
        }
    }
    Ok(objects)
}

/// Whether it must be decrypted to tell what it is.
fn has_encrypted_identity(object: &Object) -> bool {
    let Identity {
        kind,
        namespace,
        name,
        ..
    } = &object.id;
    [&object.api_version, kind, namespace, name]
        .iter()
        .any(|text| text.starts_with("ENC["))
}
