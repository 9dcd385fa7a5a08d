//! Translates between the two ways to address a list's item: by its index, and by its fields.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ptr;

use serde_json::Value;

use crate::{Path, Step, items};

/// The places in one object. It reads each list once, however many of its items are asked for.
pub struct Places<'v> {
    root: &'v Value,
    /// The step that names each item of a list.
    names: HashMap<*const Value, Option<Vec<Step>>>,
    /// For a list and a field, the indexes of the items with each value of that field.
    indexes: HashMap<(*const Value, String), Indexes<'v>>,
}

type Indexes<'v> = HashMap<Cow<'v, str>, Vec<usize>>;

impl<'v> Places<'v> {
    pub fn new(root: &'v Value) -> Self {
        Self {
            root,
            names: HashMap::new(),
            indexes: HashMap::new(),
        }
    }

    /// The same place as a path of keys and indexes, with each item that has a name called by it.
    pub fn by_names(&mut self, path: &Path) -> Path {
        let mut named = path.clone();
        for (depth, step) in named.0.iter_mut().enumerate() {
            if let Step::Index(index) = *step
                && let Some(list) = Path(path.0[..depth].to_vec()).get(self.root)
            {
                let names = self.names.entry(ptr::from_ref(list));
                let names =
                    names.or_insert_with(|| items::keys_of(list.as_array()?, items::BY_NAME));
                if let Some(name) = names.as_ref().and_then(|names| names.get(index)) {
                    *step = name.clone();
                }
            }
        }
        named
    }

    /// The first place that a path without wildcards leads to, by keys and indexes alone.
    pub fn by_indexes(&mut self, path: &Path) -> Option<Path> {
        let mut value = self.root;
        let mut steps = Vec::new();
        for step in &path.0 {
            let step = match step {
                Step::Where(fields) => Step::Index(self.index_of(value, fields)?),
                other => other.clone(),
            };
            value = step.get(value)?;
            steps.push(step);
        }
        Some(Path(steps))
    }

    fn index_of(&mut self, list: &'v Value, fields: &[(String, String)]) -> Option<usize> {
        let items = list.as_array()?;
        let Some((field, text)) = fields.first() else {
            return Some(0);
        };
        let indexes = self.indexes.entry((ptr::from_ref(list), field.clone()));
        let indexes = indexes.or_insert_with(|| {
            let mut indexes = Indexes::new();
            for (index, item) in items.iter().enumerate() {
                if let Some(text) = items::key_text(item, field) {
                    indexes.entry(text).or_default().push(index);
                }
            }
            indexes
        });
        let mut alike = indexes.get(text.as_str())?.iter().copied();
        alike.find(|&index| items::has_fields(&items[index], fields))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_item_is_found_by_all_of_its_fields() {
        let root = json!({"ports": [{"port": 53}, {"port": 53, "protocol": "UDP"}]});
        let mut places = Places::new(&root);
        let mut found = |path: &str| Some(places.by_indexes(&path.parse().unwrap())?.to_string());
        assert_eq!(found("ports[port=53].port").unwrap(), "ports[0].port");
        assert_eq!(found("ports[port=53,protocol=UDP]").unwrap(), "ports[1]");
        assert_eq!(found("ports[port=54]"), None);
        assert_eq!(found("ports[port=53].name"), None);
    }
}
