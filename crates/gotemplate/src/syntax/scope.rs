//! Gives each variable a slot.

use super::ast::Variable;

pub struct Scope<'a> {
    /// Innermost last. One without a slot is known to Go's parser, but not to its evaluator: it
    /// was assigned without being declared, or declared in the other branch of an `if`.
    visible: Vec<(&'a [u8], Variable)>,
    pub slots: usize,
    pub loops: usize,
}

impl<'a> Scope<'a> {
    pub fn new() -> Self {
        Self {
            visible: vec![(b"$", Some(0))],
            slots: 1,
            loops: 0,
        }
    }

    pub fn declare(&mut self, name: &'a [u8]) -> Variable {
        self.visible.push((name, Some(self.slots)));
        self.slots += 1;
        Some(self.slots - 1)
    }

    pub fn mention(&mut self, name: &'a [u8]) {
        if self.find(name).is_none() {
            self.visible.push((name, None));
        }
    }

    pub fn find(&self, name: &[u8]) -> Option<Variable> {
        let mut slots = self
            .visible
            .iter()
            .rev()
            .filter(|(known, _)| *known == name)
            .map(|(_, slot)| *slot)
            .peekable();
        slots.peek().is_some().then(|| slots.flatten().next())
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.visible
            .iter()
            .map(|(name, _)| String::from_utf8_lossy(name).into_owned())
    }

    pub fn mark(&self) -> usize {
        self.visible.len()
    }

    pub fn end_branch(&mut self, mark: usize) {
        self.visible[mark..]
            .iter_mut()
            .for_each(|(_, slot)| *slot = None);
    }

    pub fn end_block(&mut self, mark: usize) {
        self.visible.truncate(mark);
    }
}
