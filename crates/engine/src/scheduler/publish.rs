//! Keeps the catalog and the members in step with what has been printed.

use std::collections::BTreeSet;
use std::sync::Arc;

use base::Result;
use k8s::Identity;

use super::{Key, Scheduler, State};
use crate::catalog::{Known, Publishers};
use crate::record::{Record, api_topic};
use crate::render::{Outcome, Product};

impl Scheduler {
    pub(super) fn add_inputs(&mut self) {
        for (_, known) in self.given.values() {
            if let Some((kind, false)) = k8s::defined_kind(&known.object.node) {
                Arc::make_mut(&mut self.catalog).count_cluster_kind(&kind, 1);
            }
            for api in k8s::defined_apis(&known.object.node) {
                Arc::make_mut(&mut self.catalog).count_api(&None, &api, 1);
            }
        }
        for (place, root) in self.inputs.roots.iter().enumerate() {
            self.root_places.insert(root.known.object.id.clone(), place);
        }
        for (number, unit) in self.inputs.units.iter().enumerate() {
            if let Some(name) = unit
                .file
                .as_ref()
                .and_then(|file| file.real_path()?.file_name())
            {
                self.units_by_name
                    .entry(name.to_string_lossy().into())
                    .or_default()
                    .push(number);
            }
        }
        self.dirty.extend(
            self.given
                .keys()
                .chain(self.root_places.keys())
                .map(Key::local),
        );
    }

    /// Takes a member's output back.
    pub(super) fn retract(&mut self, number: usize) {
        for unit in std::mem::take(&mut self.members[number].applied_units) {
            self.appliers[unit].remove(&number);
            self.mark_unit(unit);
        }
        let Some(outcome) = self.members[number].outcome.take() else {
            return;
        };
        let Ok(product) = &outcome.result else { return };
        for known in &product.printed {
            let key = Key {
                destination: product.destination.clone(),
                id: known.object.id.clone(),
            };
            if let Some(printers) = self.printers.get_mut(&key) {
                printers.remove(&self.members[number].key);
            }
            self.dirty.insert(key);
        }
        self.count_definitions(product, &outcome.render.record, -1);
    }

    pub(super) fn publish(&mut self, number: usize, outcome: Arc<Outcome>) {
        if let Ok(product) = &outcome.result {
            for known in &product.printed {
                let key = Key {
                    destination: product.destination.clone(),
                    id: known.object.id.clone(),
                };
                let printers = self.printers.entry(key.clone()).or_default();
                printers.insert(self.members[number].key.clone(), (number, known.clone()));
                self.dirty.insert(key);
            }
            self.count_definitions(product, &outcome.render.record, 1);
            if product.destination.is_none() {
                for unit in self.units_read_by(&outcome) {
                    self.appliers[unit].insert(number);
                    self.members[number].applied_units.push(unit);
                    self.mark_unit(unit);
                }
            }
        }
        self.members[number].outcome = Some(outcome);
    }

    /// The units of the input that a render has built, and may have patched. The cluster gets its output instead.
    pub(super) fn units_read_by(&self, outcome: &Outcome) -> BTreeSet<usize> {
        let kind = outcome.render.job.known().and_then(|known| known.kind);
        let mut units = BTreeSet::new();
        if !self.side.session.config.recursive || !kind.is_some_and(|kind| kind.applies_folders) {
            return units;
        }
        for (path, file) in outcome
            .render
            .record
            .trees
            .iter()
            .flat_map(|tree| tree.log.files())
        {
            let name = path.as_str().rsplit('/').next().unwrap_or_default();
            let alike = self.units_by_name.get(name).into_iter().flatten();
            units.extend(alike.filter(|&&unit| self.inputs.units[unit].is_file(&path, &file)));
        }
        units
    }

    /// Works off the changes of the last round, and marks the members whose answers they change.
    pub(super) fn bring_up_to_date(&mut self) -> Result<()> {
        while let Some(key) = self.dirty.pop_first() {
            let given = self
                .given
                .get(&key.id)
                .filter(|(unit, _)| key.destination.is_none() && self.appliers[*unit].is_empty());
            let printed = self.first_printer(&key);
            let known = given.or(printed.as_ref()).map(|(_, known)| known.clone());
            let earlier =
                Arc::make_mut(&mut self.catalog).set(&key.id, &key.destination, known.clone());
            let names = earlier
                .iter()
                .chain(&known)
                .flat_map(|known| known.second_names());
            for id in names.chain([key.id.only_kind(), key.id.clone()]) {
                self.changed_topics.insert(Identity {
                    namespace: String::new(),
                    ..id
                });
            }
            match self.root_places.get(&key.id) {
                Some(&root) if key.destination.is_none() => self.update_root(key, root, printed)?,
                _ => self.update_child(key, printed)?,
            }
        }
        let mut suspects = BTreeSet::new();
        for topic in std::mem::take(&mut self.changed_topics) {
            suspects.extend(self.readers.get(&topic).into_iter().flatten());
        }
        let publishers = self.publishers();
        if publishers != self.catalog.publishers {
            Arc::make_mut(&mut self.catalog).publishers = publishers;
            suspects.extend(0..self.members.len());
        }
        for number in suspects {
            let member = &mut self.members[number];
            let is_stale = |render: &crate::render::Render| {
                !render
                    .record
                    .holds_for(&self.catalog, &member.key.destination)
            };
            if member.state != State::Removed && member.latest.as_deref().is_some_and(is_stale) {
                member.state = State::Due;
            }
        }
        Ok(())
    }

    /// Of several printers, the one nearest to the input counts, and then the first by identity.
    fn first_printer(&self, key: &Key) -> Option<(usize, Arc<Known>)> {
        let printers = self.printers.get(key)?.values();
        printers
            .min_by_key(|(number, _)| self.members[*number].depth)
            .cloned()
    }

    /// If a member applies a root's own file, the form that it prints is the one that the cluster gets.
    fn update_root(
        &mut self,
        key: Key,
        root: usize,
        printed: Option<(usize, Arc<Known>)>,
    ) -> Result<()> {
        let number = self.numbers.get(&key).copied();
        let appliers = self.inputs.roots[root]
            .unit
            .map(|unit| &self.appliers[unit])
            .filter(|appliers| !appliers.is_empty());
        let given = self.inputs.roots[root].known.clone();
        let printer = printed.as_ref().map(|(printer, _)| *printer);
        let known = match (appliers, printed, number) {
            (Some(_), Some((_, printed)), _) => printed,
            // It applies its own file and prints itself under another name, or not at all.
            (Some(appliers), None, Some(number)) if appliers.contains(&number) => given,
            (Some(_), None, Some(number)) => {
                self.remove_member(number);
                return Ok(());
            }
            (Some(_), None, None) => return Ok(()),
            // It has failed in the form that it printed for itself. Going back would only print that again.
            (None, _, Some(number))
                if self.members[number].has_failed()
                    && self.members[number].printer == Some(number) =>
            {
                return Ok(());
            }
            (None, ..) => given,
        };
        let Some(number) = number else {
            return self.add_member(key, known, Some(root), printer);
        };
        self.members[number].printer = printer;
        self.set_form(number, known);
        Ok(())
    }

    fn update_child(&mut self, key: Key, printed: Option<(usize, Arc<Known>)>) -> Result<()> {
        // A misspelt kind is followed too, so that its render says so.
        let registry = &self.side.session.registry;
        let is_followed = |known: &Known| match known.kind {
            Some(kind) => kind.is_followed,
            None => registry.misspelling(&known.object).is_some(),
        };
        let printed =
            printed.filter(|(_, known)| self.side.session.config.recursive && is_followed(known));
        match (self.numbers.get(&key).copied(), printed) {
            (Some(number), Some((printer, known)))
                if self.members[number].printer == Some(printer) =>
            {
                self.set_form(number, known)
            }
            // Its new printer may be one that it has made itself, so it starts afresh once those are gone.
            (Some(number), _) => self.remove_member(number),
            (None, Some((printer, known))) => self.add_member(key, known, None, Some(printer))?,
            (None, None) => {}
        }
        Ok(())
    }

    fn publishers(&self) -> Publishers {
        let publishers: Vec<_> = self.members().filter(|member| member.publishes()).collect();
        if publishers.iter().any(|member| member.state != State::Done) {
            return Publishers::Pending;
        }
        let mut errors = publishers
            .iter()
            .filter_map(|member| member.outcome.as_ref()?.result.as_ref().err());
        errors.next().map_or(Publishers::Rendered, |error| {
            Publishers::Failed(error.clone())
        })
    }

    fn mark_unit(&mut self, unit: usize) {
        let start = self.inputs.given.partition_point(|(own, _)| *own < unit);
        let given = self.inputs.given[start..]
            .iter()
            .take_while(|(own, _)| *own == unit);
        self.dirty
            .extend(given.map(|(_, known)| Key::local(&known.object.id)));
    }

    fn count_definitions(&mut self, product: &Product, record: &Record, change: isize) {
        let is_alone = !self.side.session.config.recursive && self.inputs.roots.len() == 1;
        let has_reader = !is_alone || !record.api_lists.is_empty();
        if has_reader {
            // A chart may define an API only where it is missing, and must not take its own answer back.
            let was_asked = |api: &String| record.apis.iter().any(|(_, asked, _)| asked == api);
            for api in product.defined_apis().iter().filter(|api| !was_asked(api)) {
                Arc::make_mut(&mut self.catalog).count_api(&product.destination, api, change);
                self.changed_topics.insert(api_topic());
            }
        }
        for kind in &product.cluster_kinds {
            Arc::make_mut(&mut self.catalog).count_cluster_kind(kind, change);
            self.changed_topics.insert(kind.clone());
        }
    }
}
