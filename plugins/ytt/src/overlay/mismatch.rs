//! The error for an overlay that matched too few nodes, or too many.

use base::{Diagnostic, did_you_mean};
use starlark::Value;

use super::matchers::{is_subset, pattern_of};
use crate::data::{Data, Item, Shape};

const MOST_SHOWN: usize = 3;

pub fn explain(
    wanted: &str,
    matches: &[usize],
    left: &[Item],
    shape: Shape,
    right: &Item,
    by: Option<&Value>,
) -> Diagnostic {
    if shape == Shape::Map && by.is_none() && matches.is_empty() {
        let key = right.key.label();
        let help = did_you_mean(&key, left.iter().map(|item| item.key.label()));
        return Diagnostic::new(format!(
            "the overlay expected the key `{key}`, but the map has none"
        ))
        .with_help(help.unwrap_or("`#@overlay/match missing_ok=True` lets it add the key".into()));
    }
    let error = Diagnostic::new(format!(
        "expected the number of matches to be {wanted}, but it is {}",
        matches.len()
    ));
    let notes: Vec<_> = if matches.is_empty() {
        let pattern = by.and_then(pattern_of).unwrap_or(&right.value);
        let mut ranked: Vec<_> = left
            .iter()
            .map(|item| (differences(pattern, &item.value, ""), item))
            .collect();
        ranked.sort_by_key(|(paths, _)| paths.len());
        let describe = |paths: &[String], item| match paths
            .first()
            .filter(|path| !path.is_empty() && by.and_then(pattern_of).is_some())
        {
            Some(path) => format!("nearest: {}, whose `{path}` differs, at", name(item)),
            None => format!("nearest: {} at", name(item)),
        };
        ranked
            .into_iter()
            .take(MOST_SHOWN)
            .map(|(paths, item)| (describe(&paths, item), item))
            .collect()
    } else {
        matches
            .iter()
            .take(MOST_SHOWN)
            .map(|&index| (format!("matched {} at", name(&left[index])), &left[index]))
            .collect()
    };
    notes
        .into_iter()
        .fold(error, |error, (message, item)| match &item.span {
            Some(span) => error.with_note_at(message, span.clone().traced()),
            None => error,
        })
}

/// The paths at which `actual` is not as the pattern has it.
fn differences(pattern: &Data, actual: &Data, path: &str) -> Vec<String> {
    if pattern.shape() != Some(Shape::Map) {
        return if is_subset(pattern, actual) {
            Vec::new()
        } else {
            vec![path.trim_start_matches('.').into()]
        };
    }
    let inside = |item: &Item| {
        differences(
            &item.value,
            actual.get(&item.key).unwrap_or(&Data::Null),
            &format!("{path}.{}", item.key.label()),
        )
    };
    pattern.items().iter().flat_map(inside).collect()
}

/// Kinds, names and keys are no secrets.
fn name(item: &Item) -> String {
    let field = |data: &Data, key| data.get(&Data::text(key)).cloned();
    let name = field(
        &field(&item.value, "metadata").unwrap_or_else(|| item.value.clone()),
        "name",
    );
    let key = Some(item.key.clone()).filter(|key| matches!(key, Data::Str(_)));
    let words: Vec<_> = [key, field(&item.value, "kind"), name]
        .iter()
        .flatten()
        .map(Data::label)
        .collect();
    if words.is_empty() {
        item.value.noun().into()
    } else {
        format!("`{}`", words.join("/"))
    }
}
