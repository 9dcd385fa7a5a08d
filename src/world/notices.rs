//! What the World has to tell the printer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use base::{Diagnostic, locked};

#[derive(Clone, Default)]
pub struct Notices {
    secrets: Arc<Mutex<BTreeSet<Vec<u8>>>>,
    /// By message, so that each is given once, and in an order that does not depend on timing.
    warnings: Arc<Mutex<BTreeMap<String, Diagnostic>>>,
}

impl Notices {
    pub fn hide(&self, values: impl IntoIterator<Item = Vec<u8>>) {
        locked(&self.secrets).extend(values);
    }

    /// The secret values that were handed out.
    pub fn secrets(&self) -> Vec<Vec<u8>> {
        locked(&self.secrets).iter().cloned().collect()
    }

    pub fn warn(&self, warning: Diagnostic) {
        let place = |it: &Diagnostic| it.span.as_ref().map(|span| (span.source.name().to_owned(), span.range.start));
        let mut warnings = locked(&self.warnings);
        if warnings.get(&warning.message).is_none_or(|known| place(&warning) < place(known)) {
            warnings.insert(warning.message.clone(), warning);
        }
    }

    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut *locked(&self.warnings)).into_values().collect()
    }
}
