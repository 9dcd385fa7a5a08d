//! Finds which item of an earlier list became which item of a later one.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use similar::DiffTag;

use crate::{Step, text};

pub const BY_NAME: &[&str] = &["name"];
const DEFAULT_PROTOCOL: (&str, &str) = ("protocol", "TCP");

/// An item's step, and the item on each side.
pub type Pair<'v> = (Step, Option<&'v Value>, Option<&'v Value>);

/// What calls each item, or `None` unless these fields tell all items apart.
pub fn keys_of(items: &[Value], fields: &[&str]) -> Option<Vec<Step>> {
    let key = |item: &Value| {
        let values = fields
            .iter()
            .map(|&field| Some((field.to_owned(), key_text(item, field)?)));
        let mut values: Vec<_> = values.collect::<Option<_>>()?;
        values.retain(|(field, text)| (field.as_str(), text.as_str()) != DEFAULT_PROTOCOL);
        Some(Step::Where(values))
    };
    let keys: Vec<_> = items.iter().map(key).collect::<Option<_>>()?;
    (keys.iter().collect::<HashSet<_>>().len() == keys.len()).then_some(keys)
}

pub fn key_text(item: &Value, field: &str) -> Option<String> {
    match item.get(field) {
        Some(Value::String(text)) => Some(text.clone()),
        Some(Value::Number(number)) => Some(number.to_string()),
        None if field == DEFAULT_PROTOCOL.0 => Some(DEFAULT_PROTOCOL.1.into()),
        _ => None,
    }
}

/// In the later order, and then the removed ones.
pub fn pair_by_keys<'v>(
    before: (&[Step], &'v [Value]),
    after: (&[Step], &'v [Value]),
) -> Vec<Pair<'v>> {
    let mut earlier: HashMap<_, _> = before.0.iter().zip(before.1).collect();
    let mut pairs: Vec<_> = after
        .0
        .iter()
        .zip(after.1)
        .map(|(key, new)| (key.clone(), earlier.remove(key), Some(new)))
        .collect();
    pairs.extend(
        before
            .0
            .iter()
            .filter_map(|key| Some((key.clone(), Some(earlier.remove(key)?), None))),
    );
    pairs
}

/// Equal items are left out. Between them, the others pair up in order.
pub fn pair_by_content<'v>(before: &'v [Value], after: &'v [Value]) -> Vec<Pair<'v>> {
    let spelled = |items: &[Value]| -> Vec<String> {
        let sorted = items.iter().cloned().map(|mut item| {
            item.sort_all_objects();
            item.to_string()
        });
        sorted.collect()
    };
    let mut pairs = Vec::new();
    for (tag, mut old, mut new) in text::align(&spelled(before), &spelled(after))
        .iter()
        .map(|it| it.as_tag_tuple())
    {
        while tag != DiffTag::Equal
            && let (old, new) = (old.next(), new.next())
            && let Some(index) = new.or(old)
        {
            pairs.push((
                Step::Index(index),
                old.map(|at| &before[at]),
                new.map(|at| &after[at]),
            ));
        }
    }
    pairs
}

/// For a list of scalars whose order means nothing.
pub fn pair_as_set<'v>(before: &'v [Value], after: &'v [Value]) -> Vec<Pair<'v>> {
    let only_in = |items: &'v [Value], others: &'v [Value]| {
        items
            .iter()
            .enumerate()
            .filter(|(_, item)| !others.contains(item))
            .map(|(at, item)| (Step::Index(at), item))
    };
    let removed = only_in(before, after).map(|(step, old)| (step, Some(old), None));
    removed
        .chain(only_in(after, before).map(|(step, new)| (step, None, Some(new))))
        .collect()
}
