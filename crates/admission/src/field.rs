//! A place in an object, which rules read and report on.

use manifest::Path;

use crate::fault::Rule;
use crate::tree::Tree;
use crate::{Fault, Part};

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub tree: &'a Tree<'a>,
    pub index: usize,
}

impl<'a> Field<'a> {
    pub fn children(self) -> impl Iterator<Item = Self> {
        let children = self.tree.entries[self.index].children.iter();
        children.map(move |&index| Self { index, ..self })
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.children().find(|child| child.key() == key)
    }

    pub fn key(self) -> &'a str {
        match &self.tree.entries[self.index].key {
            Some((key, _)) => key,
            None => "",
        }
    }

    pub fn text(self) -> Option<&'a str> {
        self.tree.entries[self.index].text.as_deref()
    }

    pub fn fault(self, rule: Rule, part: Part, complaint: &str) {
        let mut keys = Vec::new();
        let mut field = self;
        while field.index != 0 {
            keys.insert(0, field.key());
            field.index = self.tree.entries[field.index].parent;
        }
        let path = Path::of_keys(keys);
        let entry = &self.tree.entries[self.index];
        let node = match (&entry.key, part) {
            (Some((_, key)), Part::Key) => *key,
            _ => entry.node,
        };
        self.tree.faults.borrow_mut().push(Fault {
            rule: rule.name(),
            is_error: true,
            message: format!("`{path}` {complaint}"),
            path,
            part,
            span: node.span.clone(),
            help: None,
        });
    }
}
