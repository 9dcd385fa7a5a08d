//! An object as the server gets it: typed, with merges expanded, and with each entry's way back to the root.
//!
//! The entries lie in one vector, so a [`Field`] is cheap to copy, and a path is only built for a fault.

use std::borrow::Cow;
use std::cell::RefCell;

use yaml::{Node, Preset, Scalar};

use crate::Fault;
use crate::field::Field;

pub(crate) struct Tree<'a> {
    pub entries: Vec<Entry<'a>>,
    pub faults: RefCell<Vec<Fault>>,
    /// The minor number of the cluster's version.
    #[allow(dead_code)]
    pub release: u64,
}

pub(crate) struct Entry<'a> {
    pub parent: usize,
    pub key: Option<(Cow<'a, str>, &'a Node)>,
    pub node: &'a Node,
    pub text: Option<Cow<'a, str>>,
    pub children: Vec<usize>,
}

impl<'a> Tree<'a> {
    pub fn read(object: &'a Node, release: u64) -> Self {
        let mut tree = Self {
            entries: Vec::new(),
            faults: RefCell::default(),
            release,
        };
        tree.add(0, None, object);
        tree
    }

    fn add(
        &mut self,
        parent: usize,
        key: Option<(Cow<'a, str>, &'a Node)>,
        node: &'a Node,
    ) -> usize {
        let index = self.entries.len();
        let text = match node.scalar(&Preset::KUBERNETES) {
            Ok(Some(Scalar::Str(text))) => Some(text),
            _ => None,
        };
        self.entries.push(Entry {
            parent,
            key,
            node,
            text,
            children: Vec::new(),
        });
        if node.is_map() {
            for (key, value) in node.entries().unwrap_or_default() {
                let name = key.key(&Preset::KUBERNETES).unwrap_or_default();
                let child = self.add(index, Some((name, key)), value);
                self.entries[index].children.push(child);
            }
        }
        index
    }

    pub fn root(&self) -> Field<'_> {
        Field {
            tree: self,
            index: 0,
        }
    }

    pub fn into_faults(self) -> Vec<Fault> {
        self.faults.into_inner()
    }
}
