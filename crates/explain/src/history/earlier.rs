//! What an object has been so far, by which a change tells new text from text that it only inherits.

use std::collections::{BTreeMap, HashMap};

use base::Span;

use crate::version::Version;

#[derive(Default)]
pub struct EarlierVersions<'a> {
    pub last: Option<&'a Version>,
    /// For each file, the start and end of each stretch that has gone into a version. They do not overlap.
    stretches: HashMap<String, BTreeMap<usize, usize>>,
}

impl<'a> EarlierVersions<'a> {
    pub fn push(&mut self, version: &'a Version) {
        self.last = Some(version);
        for origin in version.whole().origins().iter() {
            self.add(&origin.span);
        }
    }

    pub fn hold(&self, span: &Span) -> bool {
        let stretches = self.stretches.get(span.source.name());
        let before = stretches.and_then(|all| all.range(..=span.range.start).next_back());
        before.is_some_and(|(_, &end)| span.range.start < end)
    }

    fn add(&mut self, span: &Span) {
        let stretches = self.stretches.entry(span.source.name().into()).or_default();
        let mut start = span.range.start;
        let mut end = span.range.end.max(start + 1);
        while let Some((&other_start, &other_end)) = stretches.range(..end).next_back()
            && other_end > start
        {
            stretches.remove(&other_start);
            start = start.min(other_start);
            end = end.max(other_end);
        }
        stretches.insert(start, end);
    }
}
