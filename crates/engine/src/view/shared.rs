//! Work whose result several renders use, such as a fetched source or a parsed chart.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use base::{Memo, Result, locked};

use super::View;
use crate::catalog::Destination;
use crate::record::Record;
use crate::side::Purpose;

/// A result is used again only while all that its work read is the same, so it never has to be forgotten.
pub struct Shared<K, V>(Memo<K, Arc<Slot<V>>>);

struct Slot<V> {
    /// Held during the work, so that a second render waits for it instead of repeating it.
    working: Mutex<()>,
    entries: Mutex<Vec<Arc<Entry<V>>>>,
}

struct Entry<V> {
    side: Purpose,
    destination: Destination,
    record: Record,
    result: Result<V>,
}

impl<K, V> Default for Shared<K, V> {
    fn default() -> Self {
        Self(Memo::default())
    }
}

impl<K: Hash + Eq, V: Clone> Shared<K, V> {
    /// `key` must hold all that `work` depends on, beyond what it reads through its view.
    pub fn get(&self, key: K, view: &View, work: impl FnOnce(&View) -> Result<V>) -> Result<V> {
        let slot = self.0.get(key, || {
            Arc::new(Slot {
                working: Mutex::default(),
                entries: Mutex::default(),
            })
        });
        // A shadow may run in the middle of this very work, and its results are of no use to others.
        let is_shadow = view.mode().shadow.is_some();
        let _working = (!is_shadow).then(|| locked(&slot.working));
        let entries = locked(&slot.entries).clone();
        if let Some(entry) = entries.iter().rfind(|entry| entry.is_valid_for(view)) {
            view.note(|record| record.add(&entry.record));
            return entry.result.clone();
        }
        let inner = view.inner();
        let result = work(&inner);
        let record = inner.record();
        view.note(|outer| outer.add(&record));
        if !is_shadow && view.halt().is_none() {
            let side = view.side().purpose;
            let destination = view.destination().clone();
            locked(&slot.entries).push(Arc::new(Entry {
                side,
                destination,
                record,
                result: result.clone(),
            }));
        }
        result
    }
}

impl<V> Entry<V> {
    fn is_valid_for(&self, view: &View) -> bool {
        let needs_own_run = view.mode().shadow.is_some() && self.record.has_secrets
            || !self.record.requests.is_empty()
                && !self.record.has_local_reads
                && view.would_defer();
        if needs_own_run || self.destination != *view.destination() {
            false
        } else if self.side == view.side().purpose {
            self.record.holds_for(view.catalog(), view.destination())
        } else {
            self.record.holds_on_other_side(view)
        }
    }
}
