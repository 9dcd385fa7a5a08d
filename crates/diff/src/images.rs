//! The images that a change brings or takes away: each string under a key `image`.

use serde_json::Value;

use crate::{Change, Object, Step};

const KEY: &str = "image";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ImageChange {
    pub after: Option<String>,
    pub before: Option<String>,
}

pub fn changes(before: Option<&Object>, change: &Change) -> Vec<ImageChange> {
    let pair = |old: Option<&str>, new: Option<&str>| ImageChange {
        before: old.map(Into::into),
        after: new.map(Into::into),
    };
    match change {
        Change::Removed => before
            .into_iter()
            .flat_map(of_object)
            .map(|old| pair(Some(old), None))
            .collect(),
        Change::Added(content) => below(content)
            .into_iter()
            .map(|new| pair(None, Some(new)))
            .collect(),
        Change::Changed(fields) => {
            let mut found = Vec::new();
            for field in fields
                .iter()
                .filter(|field| !matches!(&field.path.0[..], [Step::Key(top), ..] if is_data(top)))
            {
                let [old, new] = [&field.before, &field.after].map(Option::as_ref);
                if matches!(field.path.0.last(), Some(Step::Key(key)) if key == KEY) {
                    let texts = (old.and_then(Value::as_str), new.and_then(Value::as_str));
                    found.extend((texts != (None, None)).then(|| pair(texts.0, texts.1)));
                }
                let [old, new] = [old, new].map(|side| side.map(below).unwrap_or_default());
                found.extend(old.into_iter().map(|old| pair(Some(old), None)));
                found.extend(new.into_iter().map(|new| pair(None, Some(new))));
            }
            found
        }
    }
}

pub fn of_object(object: &Object) -> Vec<&str> {
    below(&object.content)
}

/// The keys of these are the user's own, and their values may be secret.
fn is_data(key: &str) -> bool {
    matches!(key, "data" | "stringData" | "metadata")
}

fn below(value: &Value) -> Vec<&str> {
    let fields = value
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !is_data(key));
    let inner = fields
        .map(|(_, inner)| inner)
        .chain(value.as_array().into_iter().flatten());
    value
        .get(KEY)
        .and_then(Value::as_str)
        .into_iter()
        .chain(inner.flat_map(below))
        .collect()
}
