//! A step's values as one JSON object, for the stages that have no dialect of their own.

use base::{At, Result, Source, bail};
use serde_json::{Map, Value};
use yaml::Preset;

use crate::{Context, Key, Ledger, Setting, Values};

impl Context<'_> {
    /// Maps merge, and anything else replaces, null too. Scalars are typed as Kubernetes types them.
    pub fn merged_values(&self) -> Result<Value> {
        let mut merged = Value::Object(Map::new());
        for values in &self.values {
            match values {
                Values::Folder(path) => bail!("`{path}` is a folder, not a values file"),
                Values::Inline(node) => {
                    merge_values(&mut merged, yaml::to_json(node, &Preset::KUBERNETES)?)
                }
                Values::Assignment(set) => {
                    *place(&mut merged, &set.path).at(&set.span)? = set.value.to_json()
                }
                Values::File(file) => merge_values_file(&mut merged, file)?,
            }
        }
        self.journal.inspect(|journal| {
            journal
                .values
                .borrow_mut()
                .push(Ledger::of_merged(&self.values, &merged))
        });
        Ok(merged)
    }
}

pub fn merge_values_file(merged: &mut Value, file: &Source) -> Result<()> {
    for root in yaml::parse(file)?
        .iter()
        .map(|document| &document.root)
        .filter(|root| !root.is_null())
    {
        if !root.is_map() {
            return Err(root.expected("a map of values"));
        }
        merge_values(merged, yaml::to_json(root, &Preset::KUBERNETES)?);
    }
    Ok(())
}

pub fn merge_values(earlier: &mut Value, later: Value) {
    match (earlier, later) {
        (Value::Object(earlier), Value::Object(later)) => {
            later.into_iter().for_each(|(key, value)| {
                merge_values(earlier.entry(key).or_insert(Value::Null), value)
            });
        }
        (earlier, later) => *earlier = later,
    }
}

/// Lists grow with nulls as needed.
fn place<'a>(root: &'a mut Value, path: &[Key]) -> Result<&'a mut Value> {
    path.iter().try_fold(root, |value, key| {
        if value.is_null() {
            *value = if let Key::Name(_) = key {
                Value::Object(Map::new())
            } else {
                Value::Array(Vec::new())
            };
        }
        match (value, key) {
            (Value::Object(map), Key::Name(name)) => Ok(map.entry(name).or_insert(Value::Null)),
            (Value::Array(items), &Key::Index(index)) => {
                items.resize(items.len().max(index + 1), Value::Null);
                Ok(&mut items[index])
            }
            _ => bail!("this reaches into a value that earlier values gave another type"),
        }
    })
}

impl Setting {
    pub fn to_json(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(truth) => (*truth).into(),
            Self::Int(number) => (*number).into(),
            Self::Str(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Json(json) => json.clone(),
        }
    }
}
