//! A build's objects with an index of their names, so that each patch or generator need not look at them all.

use std::collections::HashMap;
use std::ops::Deref;

use base::Result;

use crate::resource::{Id, Resource};

pub struct Roster<'a> {
    all: &'a mut Vec<Resource>,
    /// Every name that an object has or had. It is made when it is first needed.
    by_name: Option<HashMap<String, Vec<usize>>>,
}

impl<'a> Roster<'a> {
    pub fn new(all: &'a mut Vec<Resource>) -> Self {
        Self { all, by_name: None }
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
        change(&mut self.all[index]).inspect(|_| self.enter(index))
    }

    /// For a change that renames nothing.
    pub fn all_mut(&mut self) -> &mut [Resource] {
        self.all
    }

    pub fn push(&mut self, resource: Resource) {
        self.all.push(resource);
        self.enter(self.all.len() - 1);
    }

    pub fn remove(&mut self, index: usize) {
        self.all.remove(index);
        self.by_name = None;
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
