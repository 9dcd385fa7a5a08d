//! Finds which item of an earlier list became which item of a later one.

use std::collections::HashMap;

use manifest::Step;
use serde_json::Value;
use similar::DiffTag;

use crate::text;

/// An item's step, and the item on each side.
pub type Pair<'v> = (Step, Option<&'v Value>, Option<&'v Value>);

/// The pairs come in the later order, and then those of the removed items.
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

/// Pairs two lists of scalars whose order means nothing.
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
