//! What the World has to tell the printer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use base::{At, Diagnostic, Result, locked};
use serde::de::DeserializeOwned;
use yaml::Node;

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
        let place = |it: &Diagnostic| {
            it.span
                .as_ref()
                .map(|span| (span.source.name().to_owned(), span.range.start))
        };
        let mut warnings = locked(&self.warnings);
        if warnings
            .get(&warning.message)
            .is_none_or(|known| place(&warning) < place(known))
        {
            warnings.insert(warning.message.clone(), warning);
        }
    }

    /// Reads fields of which a controller may have gained more since, and warns of the unknown ones.
    pub fn read<T: DeserializeOwned>(&self, node: &Node) -> Result<T> {
        let (read, warnings) = yaml::from_node_lenient(node).at(&node.span)?;
        warnings.into_iter().for_each(|warning| self.warn(warning));
        Ok(read)
    }

    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut *locked(&self.warnings))
            .into_values()
            .collect()
    }
}
