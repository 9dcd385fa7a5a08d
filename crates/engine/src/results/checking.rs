//! What `check` asks of a run, beyond its output.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Diagnostic, Secrecy, Source};
use explain::Trace;
use k8s::Object;
use vfs::{File, FileSystem, Kind};

use super::{Output, Results};
use crate::inputs::{has_manifest_extension, is_manifest};
use crate::render::{plan, records_for_check};
use crate::{DeployRules, Destination, Detail, Role};

impl Output {
    /// The controller's object that it was rendered for.
    pub fn object(&self) -> Option<&Object> {
        Some(&self.outcome.render.job.known()?.object)
    }

    /// Whether it was rendered for this object of an input file. A controller may have given that another identity.
    pub fn is_of(&self, given: &Object) -> bool {
        self.object()
            .is_some_and(|own| own.node.span == given.node.span)
    }

    /// `None` for an input file, and for a kind that no controller has.
    pub fn role(&self) -> Option<Role> {
        self.outcome.render.job.known()?.role
    }

    /// The cluster that its own object is in.
    pub fn home(&self) -> &Destination {
        self.outcome.render.job.destination()
    }

    pub fn lints(&self) -> impl Iterator<Item = &Diagnostic> {
        let warnings = self.outcome.render.record.warnings.iter();
        warnings.filter(|warning| warning.lint().is_some())
    }

    pub fn has_opened_source(&self) -> bool {
        !self.outcome.render.record.trees.is_empty()
    }

    /// Whether it asked for an object that the run does not have.
    pub fn has_missed_object(&self) -> bool {
        let lookups = &self.outcome.render.record.lookups;
        lookups.iter().any(|lookup| lookup.answer.is_empty())
    }
}

impl Results {
    /// The files that this side of the run sees.
    pub fn files(&self) -> &FileSystem {
        &self.side.files
    }

    /// The objects of the input files.
    pub fn given_objects(&self) -> impl Iterator<Item = &Object> {
        self.given.iter().map(|known| &known.object)
    }

    /// The objects of the input files that are in no output, each with whether it is encrypted.
    pub fn unapplied_objects(&self) -> impl Iterator<Item = (&Object, bool)> {
        let unapplied = self.unapplied.iter();
        unapplied.map(|known| (&known.object, known.seal.is_some()))
    }

    /// The renders that only provided objects to others.
    pub fn unprinted_outputs(&self) -> Vec<Output> {
        let outcomes = self.unprinted.iter();
        let of_objects = outcomes.filter(|outcome| outcome.render.job.known().is_some());
        of_objects
            .map(|outcome| Output::new(outcome.clone(), Vec::new()))
            .collect()
    }

    /// An output's rules and the cluster that it goes to. A render that has failed may still have a plan.
    pub fn deployment(&self, output: &Output) -> Option<(Arc<dyn DeployRules>, Destination)> {
        if let Ok(product) = output.result() {
            return Some((product.rules.clone(), product.destination.clone()));
        }
        let job = &output.outcome.render.job;
        let pipeline = plan(&self.view(job)).ok()?;
        Some((pipeline.rules, job.target(pipeline.destination)))
    }

    /// An output's very stream, with origins. The pipeline runs again unless it has recorded them.
    pub fn recorded(&self, output: &Output) -> Option<(Source, Option<Trace>)> {
        let stream = &output.result().as_ref().ok()?.rendered.stream;
        if records_for_check(&output.outcome.render.job) {
            return Some((stream.clone(), None));
        }
        let traced = self.trace(output, Detail::Values).ok()?;
        (traced.stream.bytes() == stream.bytes()).then_some((traced.stream, Some(traced.trace)))
    }

    /// The first object of each file that no render has read, and that lies beside a file which builds its folder.
    /// Each comes with the name of that file.
    pub fn stray_manifests(&self) -> Vec<(Object, String)> {
        let mut seen_trees = HashSet::new();
        let trees = self
            .outcomes()
            .flat_map(|outcome| &outcome.render.record.trees)
            .filter(|tree| tree.may_differ && seen_trees.insert(Arc::as_ptr(tree)));
        let mut read = BTreeMap::new();
        for (_, file) in trees.flat_map(|tree| tree.log.files()) {
            if let Some(path) = file.real_path() {
                read.insert(path.to_owned(), file);
            }
        }
        let given = self.given_objects().map(|it| it.node.span.source.name());
        let given: HashSet<_> = given.collect();
        let mut folders: Vec<_> = read.keys().filter_map(|path| path.parent()).collect();
        folders.sort();
        folders.dedup();
        let strays = folders
            .into_iter()
            .filter_map(|folder| self.strays_in(folder, &read, &given));
        strays.flatten().collect()
    }

    fn strays_in(
        &self,
        folder: &Path,
        read: &BTreeMap<PathBuf, File>,
        given: &HashSet<&str>,
    ) -> Option<Vec<(Object, String)>> {
        let files = self.files();
        let mut entries = files.list(folder).ok()?;
        entries.retain(|(path, kind)| {
            *kind == Kind::File && has_manifest_extension(path) && !read.contains_key(path)
        });
        if entries.is_empty() {
            return None;
        }
        let mut controllers = self.session().registry.controllers.iter();
        let builder = read.get(&controllers.find_map(|it| it.build_file(files, folder))?)?;
        let listing = builder.text().ok()?;
        let listing = String::from_utf8_lossy(listing.bytes());
        let stray = |(path, _): (PathBuf, Kind)| {
            let own_name = path.file_name()?.to_str()?;
            let mut file = files.file(&path, Secrecy::Objects).ok()?;
            let folder_name = builder
                .name
                .rfind('/')
                .map_or("", |at| &builder.name[..=at]);
            file.name = format!("{folder_name}{own_name}");
            // A name in a comment was taken out on purpose.
            let mut words = listing.split(|c: char| c.is_whitespace() || "/#\"',[]".contains(c));
            if words.any(|word| word == own_name) || given.contains(file.name.as_str()) {
                return None;
            }
            let nodes = manifest::nodes(&file.text().ok()?).ok()?;
            let first = nodes.into_iter().find(is_manifest)?;
            Some((Object::read_loosely(first), builder.name.clone()))
        };
        Some(entries.into_iter().filter_map(stray).collect())
    }
}
