//! A build's objects with an index of their names, so that each patch or generator need not look at them all.

use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;

use base::Result;
use stage::{Cause, Context, Journal};
use yaml::Node;

use crate::resource::{Id, Resource};
use crate::write;

pub struct Roster<'a> {
    all: &'a mut Vec<Resource>,
    /// Every name that an object has or had. It is made when it is first needed.
    by_name: Option<HashMap<String, Vec<usize>>>,
    edit: Option<Edit<'a>>,
}

/// For `explain`: what has been touched since the last draft.
struct Edit<'a> {
    journal: &'a Journal,
    /// By place, each as it was. A new object has no such form.
    touched: BTreeMap<usize, Option<Node>>,
    removed: Vec<Node>,
}

impl<'a> Roster<'a> {
    pub fn new(all: &'a mut Vec<Resource>) -> Self {
        Self {
            all,
            by_name: None,
            edit: None,
        }
    }

    /// One that can [`Self::draft`]. It must be [`Self::finish`]ed.
    pub fn drafting(all: &'a mut Vec<Resource>, cx: &Context<'a>) -> Self {
        let journal = cx.journal.filter(|journal| journal.follows.is_some());
        let edit = journal.map(|journal| Edit {
            journal,
            touched: BTreeMap::new(),
            removed: Vec::new(),
        });
        Self {
            edit,
            ..Self::new(all)
        }
    }

    /// Tells `explain` what has changed since the last call.
    pub fn draft(&mut self, cause: Cause) {
        let Some(edit) = &mut self.edit else { return };
        let touched = std::mem::take(&mut edit.touched);
        let removed = std::mem::take(&mut edit.removed);
        let before = touched.values().flatten().chain(&removed);
        let after = touched.keys().map(|&index| &self.all[index].node);
        edit.journal.edit(
            cause,
            |follows| write::draft(before, follows),
            |follows| write::draft(after, follows),
        );
    }

    /// Ends a series of partial drafts with a whole one.
    pub fn finish(self) {
        if let Some(Edit { journal, .. }) = self.edit {
            let all = self.all.iter().map(|resource| &resource.node);
            journal.draft(Cause::Stage, |follows| write::draft(all, follows));
        }
    }

    /// In order. Some may have lost the name since.
    pub fn named(&mut self, name: &str) -> Vec<usize> {
        if self.by_name.is_none() {
            self.by_name = Some(HashMap::with_capacity(self.all.len()));
            (0..self.all.len()).for_each(|index| self.enter(index));
        }
        self.by_name
            .as_ref()
            .and_then(|by_name| by_name.get(name).cloned())
            .unwrap_or_default()
    }

    /// Those that have, or once had, this identity.
    pub fn bearers(&mut self, wanted: Id) -> Vec<usize> {
        let mut found = self.named(wanted.name);
        found.retain(|&index| self.all[index].ids().any(|id| id == wanted));
        found
    }

    pub fn change<T>(
        &mut self,
        index: usize,
        change: impl FnOnce(&mut Resource) -> Result<T>,
    ) -> Result<T> {
        if let Some(edit) = &mut self.edit {
            let before = || Some(self.all[index].node.clone());
            edit.touched.entry(index).or_insert_with(before);
        }
        change(&mut self.all[index]).inspect(|_| self.enter(index))
    }

    /// For a change that renames nothing, and that `explain` need not know.
    pub fn all_mut(&mut self) -> &mut [Resource] {
        self.all
    }

    pub fn push(&mut self, resource: Resource) {
        if let Some(edit) = &mut self.edit {
            edit.touched.insert(self.all.len(), None);
        }
        self.all.push(resource);
        self.enter(self.all.len() - 1);
    }

    pub fn remove(&mut self, index: usize) {
        let gone = self.all.remove(index);
        self.by_name = None;
        if let Some(edit) = &mut self.edit {
            let mut later = edit.touched.split_off(&index);
            edit.removed
                .extend(later.remove(&index).unwrap_or(Some(gone.node)));
            let moved = later.into_iter().map(|(place, before)| (place - 1, before));
            edit.touched.extend(moved);
        }
    }

    fn enter(&mut self, index: usize) {
        let Some(by_name) = &mut self.by_name else {
            return;
        };
        for id in self.all[index].ids() {
            let bearers = by_name.entry(id.name.into()).or_default();
            if let Err(place) = bearers.binary_search(&index) {
                bearers.insert(place, index);
            }
        }
    }
}

impl Deref for Roster<'_> {
    type Target = [Resource];

    fn deref(&self) -> &[Resource] {
        self.all
    }
}
