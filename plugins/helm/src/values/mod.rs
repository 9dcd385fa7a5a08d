//! Reads values files, and merges them with each other and with the charts' defaults.

mod coalesce;
mod given;
mod ledger;

use base::{Result, Source};
use gotemplate::{Map, Value};
use yaml::Document;

pub use coalesce::{NullRule, coalesce, fill_table};
pub use given::{find_origin, merge_given};
pub use gotemplate::yaml::{check_yaml, from_yaml};
pub use ledger::track;

pub fn parse_file(file: &Source) -> Result<Vec<Document>> {
    let documents = yaml::parse(file)?;
    match documents
        .iter()
        .map(|document| &document.root)
        .find(|root| !root.is_map() && !root.is_null())
    {
        Some(other) => Err(other.expected("a map of values")),
        None => Ok(documents),
    }
}

/// Lays the documents of a values file over `values`, one after the other.
pub fn merge_file(values: &Map, documents: &[Document], recording: bool) -> Result<()> {
    for document in documents {
        from_yaml(&document.root, recording)?
            .into_map()
            .inspect(|later| override_with(values, later));
    }
    Ok(())
}

/// Maps merge; anything else replaces, null too.
fn override_with(earlier: &Map, later: &Map) {
    for (key, value) in later.entries() {
        match (earlier.get(&key), value) {
            (Some(Value::Map(earlier)), Value::Map(later)) => override_with(&earlier, &later),
            (_, value) => earlier.insert(key, value),
        }
    }
}

/// What is at a dotted path, such as a dependency's `condition`.
pub fn at_path(values: &Map, path: &str) -> Option<Value> {
    path.split('.')
        .try_fold(values.clone().into(), |value: Value, key| {
            value.into_map()?.get(&key.into())
        })
}
