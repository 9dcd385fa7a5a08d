//! Masks the fields of objects, and the changes to them.

use std::collections::HashSet;

use k8s::Identity;
use manifest::{Path, Step, scalar_text};
use serde_json::{Map, Value};

use crate::flow::{ObjectFlows, Place};
use crate::search::Fragments;
use crate::{MASK, Redactor, position, ranges, urls};

/// A field that differs between two versions of an object.
pub struct Change<'a> {
    pub path: &'a mut Path,
    pub before: Option<&'a mut Value>,
    pub after: Option<&'a mut Value>,
    /// Whether the two values are texts that are shown line by line.
    pub is_by_lines: bool,
    /// Whether the two values list the names of a list's items.
    pub is_reordering: bool,
}

/// Where the earlier version of an object comes from.
#[derive(Clone, Copy)]
pub enum Earlier<'a> {
    /// This run rendered it, with this identity, so its secrets are known.
    Rendered(&'a Identity),
    /// A saved render or the cluster may hold secrets that this run never saw.
    Stored,
}

impl Redactor {
    /// Masks a text that belongs to no object. It keeps its number of lines.
    pub fn text(&self, text: &str) -> String {
        self.text_at(None, Place::Anywhere, text)
    }

    pub fn identity(&self, id: &Identity) -> Identity {
        let flows = self.flows.of(id);
        Identity {
            group: id.group.clone(),
            kind: self.text_at(flows, Place::Under("kind"), &id.kind),
            namespace: self.text_at(flows, Place::Under("namespace"), &id.namespace),
            name: self.text_at(flows, Place::Under("name"), &id.name),
        }
    }

    /// Masks a string that stands under `key` in the object `id`.
    pub fn field_text(&self, id: &Identity, key: &str, text: &str) -> String {
        self.text_at(self.flows.of(id), Place::Under(key), text)
    }

    /// Masks a key or a value that stands anywhere in the object `id`.
    pub fn object_text(&self, id: &Identity, text: &str) -> String {
        self.text_at(self.flows.of(id), Place::Anywhere, text)
    }

    /// Whether all values at or below this field are masked for where they stand.
    pub fn masks_field(&self, id: &Identity, path: &Path) -> bool {
        !self.shows_secrets && position::is_secret_field(id, path)
    }

    /// Masks `value`, which stands at `path` in the object `id`. Returns whether it held a secret.
    pub fn value(&self, id: &Identity, path: &Path, value: &mut Value) -> bool {
        !self.shows_secrets && self.value_at(id, self.flows.of(id), &mut path.clone(), value)
    }

    /// Masks the changes to the object `id`. They come from a comparison of the real values, so a changed
    /// secret is still a change.
    pub fn changes(&self, id: &Identity, earlier: Earlier, changes: &mut [Change]) {
        if self.shows_secrets {
            return;
        }
        let earlier_id = match earlier {
            Earlier::Rendered(earlier_id) => earlier_id,
            Earlier::Stored => id,
        };
        if let Earlier::Stored = earlier {
            self.mask_older_secrets(id, changes);
        }
        for change in changes {
            for (id, value) in [(earlier_id, &mut change.before), (id, &mut change.after)] {
                match value {
                    Some(Value::Array(names)) if change.is_reordering => {
                        for name in names {
                            self.scalar(self.flows.of(id), Place::Anywhere, name);
                        }
                    }
                    Some(value) => _ = self.value(id, change.path, value),
                    None => {}
                }
            }
            let holder = if change.after.is_some() {
                id
            } else {
                earlier_id
            };
            self.path(self.flows.of(holder), change.path);
        }
    }

    /// A stored value may be an older secret if a secret replaces it, or if it is removed from an object
    /// that secrets flow into.
    fn mask_older_secrets(&self, id: &Identity, changes: &mut [Change]) {
        let mut replaced = HashSet::new();
        for change in changes.iter() {
            if let Some(new) = &change.after
                && self.value(id, change.path, &mut Value::clone(new))
            {
                replaced.insert(up_to_index(change.path));
            }
        }
        let has_flows = self.flows.of(id).is_some();
        for change in changes {
            let is_replaced = replaced.contains(&up_to_index(change.path));
            match (&mut change.before, &change.after) {
                (Some(Value::String(old)), Some(Value::String(new)))
                    if change.is_by_lines && (is_replaced || has_flows) =>
                {
                    *old = self.without_dropped_lines(old, new);
                }
                (Some(old), _) if is_replaced => mask_all(old),
                (Some(old), None) if has_flows => self.mask_unless_clear(old),
                _ => {}
            }
        }
    }

    fn without_dropped_lines(&self, old: &str, new: &str) -> String {
        let kept: HashSet<_> = new.split('\n').collect();
        let mut lines = Vec::new();
        for line in old.split('\n') {
            let is_safe = kept.contains(line) || self.clear.holds(line.trim().as_bytes());
            lines.push(if is_safe { line } else { MASK });
        }
        lines.join("\n")
    }

    fn mask_unless_clear(&self, value: &mut Value) {
        for_each_scalar(value, &|scalar| {
            if !scalar.is_boolean() && !self.clear.holds(scalar_text(scalar).as_bytes()) {
                *scalar = MASK.into();
            }
        });
    }

    fn path(&self, flows: Option<&ObjectFlows>, path: &mut Path) {
        for step in &mut path.0 {
            match step {
                Step::Key(key) => *key = self.text_at(flows, Place::Key, key),
                Step::Where(fields) => {
                    for (key, text) in fields {
                        *text = self.text_at(flows, Place::Under(key), text);
                    }
                }
                _ => {}
            }
        }
    }

    fn value_at(
        &self,
        id: &Identity,
        flows: Option<&ObjectFlows>,
        path: &mut Path,
        value: &mut Value,
    ) -> bool {
        let mut held_secret = position::is_secret_field(id, path);
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    path.0.push(Step::Index(index));
                    held_secret |= self.value_at(id, flows, path, item);
                    path.0.pop();
                }
            }
            Value::Object(fields) => {
                for (key, mut field) in std::mem::take(fields) {
                    let shown = self.text_at(flows, Place::Key, &key);
                    held_secret |= shown != key;
                    path.0.push(Step::Key(key));
                    held_secret |= self.value_at(id, flows, path, &mut field);
                    path.0.pop();
                    insert_apart(fields, shown, field);
                }
            }
            scalar if held_secret => mask_all(scalar),
            scalar => held_secret = self.scalar(flows, Place::Under(nearest_key(path)), scalar),
        }
        held_secret
    }

    fn scalar(&self, flows: Option<&ObjectFlows>, place: Place, scalar: &mut Value) -> bool {
        let text = scalar_text(scalar);
        let shown = self.text_at(flows, place, &text);
        if shown == text {
            return false;
        }
        *scalar = shown.into();
        true
    }

    fn text_at(&self, flows: Option<&ObjectFlows>, place: Place, text: &str) -> String {
        if self.shows_secrets {
            return text.into();
        }
        let mut secret = self.search().find(text.as_bytes(), Fragments::WithinWords);
        secret.extend(urls::passwords(text.as_bytes()));
        if let Some(flows) = flows {
            secret.extend(flows.find(place, text));
        }
        ranges::mask(text, secret)
    }
}

/// Leaves only the keys and the nulls.
pub fn mask_all(value: &mut Value) {
    for_each_scalar(value, &|scalar| *scalar = MASK.into());
}

fn for_each_scalar(value: &mut Value, edit: &dyn Fn(&mut Value)) {
    match value {
        Value::Array(items) => {
            for item in items {
                for_each_scalar(item, edit);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                for_each_scalar(field, edit);
            }
        }
        Value::Null => {}
        scalar => edit(scalar),
    }
}

/// Two masked keys may read alike, and neither entry may be lost.
fn insert_apart(fields: &mut Map<String, Value>, mut key: String, value: Value) {
    while fields.contains_key(&key) {
        key = format!("{key} ({})", fields.len() + 1);
    }
    fields.insert(key, value);
}

fn nearest_key(path: &Path) -> &str {
    for step in path.0.iter().rev() {
        if let Step::Key(key) = step {
            return key;
        }
    }
    ""
}

/// An item that is known only by its index may have been any other item of its list.
fn up_to_index(path: &Path) -> Vec<Step> {
    let steps = path
        .0
        .iter()
        .take_while(|step| !matches!(step, Step::Index(_)));
    steps.cloned().collect()
}
