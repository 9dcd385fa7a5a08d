//! Names the items of a list by the values of their fields.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value;

use crate::Step;

pub const BY_NAME: &[&str] = &["name"];
const DEFAULT_PROTOCOL: (&str, &str) = ("protocol", "TCP");

/// The step that names each item, or `None` unless these fields tell all items apart.
pub fn keys_of(items: &[Value], fields: &[&str]) -> Option<Vec<Step>> {
    let key = |item: &Value| {
        let values = fields
            .iter()
            .map(|&field| Some((field.to_owned(), key_text(item, field)?.into_owned())));
        let mut values: Vec<_> = values.collect::<Option<_>>()?;
        values.retain(|(field, text)| (field.as_str(), text.as_str()) != DEFAULT_PROTOCOL);
        Some(Step::Where(values))
    };
    let keys: Vec<_> = items.iter().map(key).collect::<Option<_>>()?;
    (keys.iter().collect::<HashSet<_>>().len() == keys.len()).then_some(keys)
}

/// Whether each of these fields of an item has that text.
pub fn has_fields(item: &Value, fields: &[(String, String)]) -> bool {
    let has = |(field, text): &(String, String)| key_text(item, field).as_deref() == Some(text);
    fields.iter().all(has)
}

/// The value of a field that can name an item. A port without a protocol has the default one.
pub fn key_text<'v>(item: &'v Value, field: &str) -> Option<Cow<'v, str>> {
    match item.get(field) {
        Some(Value::String(text)) => Some(text.into()),
        Some(Value::Number(number)) => Some(number.to_string().into()),
        None if field == DEFAULT_PROTOCOL.0 => Some(DEFAULT_PROTOCOL.1.into()),
        _ => None,
    }
}
