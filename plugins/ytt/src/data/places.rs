//! Finds keys in a map that is being built or changed, without going through all of it for each.

use std::collections::HashMap;

use starlark::Bytes;

use super::{Data, Item};

/// A table pays only from this many searches on.
const SEARCHES_WITHOUT_TABLE: usize = 32;

/// For one map, whose keys are unique. Entries may be added at its end; after any other change, take a new one.
#[derive(Default)]
pub struct Places {
    searches: usize,
    table: HashMap<Bytes, usize>,
    /// How many entries the table has seen.
    seen: usize,
}

impl Places {
    pub fn find(&mut self, entries: &[Item], key: &Data) -> Option<usize> {
        self.searches += 1;
        match key {
            Data::Str(text) if self.searches > SEARCHES_WITHOUT_TABLE => {
                for (place, entry) in entries.iter().enumerate().skip(self.seen) {
                    if let Data::Str(text) = &entry.key {
                        self.table.insert(text.clone(), place);
                    }
                }
                self.seen = entries.len();
                self.table.get(text).copied()
            }
            _ => entries.iter().position(|entry| entry.key.equals(key)),
        }
    }
}
