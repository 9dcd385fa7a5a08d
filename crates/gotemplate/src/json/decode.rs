//! Reads JSON into values. Every number becomes a float.

use std::fmt;

use base::Source;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{Layout, encode};
use crate::{Map, Text, Value};

/// Go's limit.
const MAX_DEPTH: usize = 10_000;

/// Helm puts the error into the result, so the usual ones have Go's words.
pub fn decode(text: &[u8]) -> Result<Value, String> {
    let text = without_lone_surrogates(&String::from_utf8_lossy(text));
    let mut reader = serde_json::Deserializer::from_str(&text);
    reader.disable_recursion_limit();
    let value = Reader { depth: 0 }
        .deserialize(&mut reader)
        .and_then(|value| reader.end().map(|()| value));
    value.map_err(|error| in_go_words(&error, &text))
}

/// Like [`decode`], and strings and keys keep the origins that they have in `text`.
pub fn decode_with_origins(text: &Text) -> Result<Value, String> {
    let value = decode(text)?;
    if text.origins().is_empty() {
        return Ok(value);
    }
    // Only the reader of YAML tells positions. It reads a few texts differently, and those lose their origins.
    let source = Source::generated("", text.to_vec(), text.origins().clone());
    let root = yaml::parse_first(&source).ok().flatten();
    let traced = root.and_then(|root| crate::yaml::from_generated_yaml(&root).ok());
    let written = |value: &Value| encode(value, Layout::RAW).ok().flatten();
    let is_same = |traced: &Value| written(traced).is_some_and(|it| Some(it) == written(&value));
    Ok(traced.filter(is_same).unwrap_or(value))
}

/// Go reads half of a surrogate pair as U+FFFD, where serde fails.
fn without_lone_surrogates(text: &str) -> String {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut repaired, mut next) = (text.to_owned(), 0);
    for (at, _) in text.match_indices('\\') {
        match (unit(at), unit(at + 6)) {
            _ if at < next => {}
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => next = at + 12,
            (Some(0xd800..0xe000), _) => repaired.replace_range(at..at + 6, "\\ufffd"),
            _ => next = at + 2,
        }
    }
    repaired
}

fn in_go_words(error: &serde_json::Error, text: &str) -> String {
    let line = text
        .split('\n')
        .nth(error.line().saturating_sub(1))
        .unwrap_or_default();
    let byte = line
        .as_bytes()
        .get(error.column().saturating_sub(1))
        .copied()
        .unwrap_or(b'\n');
    let mut found = Vec::new();
    go::quote::write(
        &mut found,
        char::from(byte).to_string().as_bytes(),
        b'\'',
        false,
    );
    let places = [
        ("expected value", "looking for beginning of value"),
        (
            "key must be a string",
            "looking for beginning of object key string",
        ),
        ("expected `:`", "after object key"),
        ("expected `,` or `}`", "after object key:value pair"),
        ("expected `,` or `]`", "after array element"),
        ("trailing characters", "after top-level value"),
    ];
    let message = error.to_string();
    match places.iter().find(|(start, _)| message.starts_with(start)) {
        _ if error.is_eof() => "unexpected end of JSON input".to_owned(),
        Some((_, place)) => format!(
            "invalid character {} {place}",
            String::from_utf8_lossy(&found)
        ),
        None => message,
    }
}

#[derive(Clone, Copy)]
struct Reader {
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Reader {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Value, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(Error::custom("exceeded max depth"));
        }
        reader.deserialize_any(Self {
            depth: self.depth + 1,
        })
    }
}

impl<'de> Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Nil)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(truth.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok((number as f64).into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok((number as f64).into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| access.next_element_seed(self).transpose());
        items.collect::<Result<Vec<_>, _>>().map(Value::from)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let map = Map::default();
        while let Some(key) = access.next_key::<String>()? {
            map.insert(key, access.next_value_seed(self)?);
        }
        Ok(map.into())
    }
}
