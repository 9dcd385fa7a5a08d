//! Values to and from JSON, as Go's `encoding/json` has it.

use std::fmt;

use base::{Result, check_bytes};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::{Data, Map, Value, Walk};

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Compact,
    /// Compact, and with `<`, `>` and `&` as they are.
    Raw,
    Indented,
}

/// `None` where Go fails, which is for NaN and the infinities; most callers turn that into `""`.
pub fn encode(value: &Value, layout: Layout) -> Result<Option<Vec<u8>>> {
    let mut encoder = Encoder { out: Vec::new(), layout, is_valid: true };
    encoder.value(value, 0, &mut Walk::default())?;
    Ok(encoder.is_valid.then_some(encoder.out))
}

struct Encoder {
    out: Vec<u8>,
    layout: Layout,
    is_valid: bool,
}

impl Encoder {
    fn value(&mut self, value: &Value, depth: usize, walk: &mut Walk) -> Result<()> {
        match value.data()? {
            Data::Null => self.out.extend(b"null"),
            Data::Bool(truth) => self.out.extend(truth.to_string().bytes()),
            Data::Int(number) => self.out.extend(number.to_string().bytes()),
            Data::Float(number) => match go::json::number(number) {
                Some(text) => self.out.extend(text.bytes()),
                None => self.is_valid = false,
            },
            Data::Str(text) => self.string(&text),
            Data::List(list) => self.collection(*b"[]", list.items().iter().map(|item| (None, item)), depth, walk)?,
            Data::Entries(entries) => {
                self.collection(*b"{}", entries.iter().map(|(key, value)| (Some(&key[..]), value)), depth, walk)?;
            }
        }
        Ok(check_bytes(self.out.len())?)
    }

    fn string(&mut self, text: &[u8]) {
        go::json::write_string(&mut self.out, text, self.layout != Layout::Raw);
    }

    fn collection<'a>(
        &mut self,
        [opening, closing]: [u8; 2],
        parts: impl ExactSizeIterator<Item = (Option<&'a [u8]>, &'a Value)>,
        depth: usize,
        walk: &mut Walk,
    ) -> Result<()> {
        let count = parts.len();
        self.out.push(opening);
        walk.inside(count, |walk| {
            parts.enumerate().try_for_each(|(index, (key, value))| {
                if index > 0 {
                    self.out.push(b',');
                }
                self.new_line(depth + 1);
                if let Some(key) = key {
                    self.string(key);
                    self.out.extend_from_slice(if self.layout == Layout::Indented { b": " } else { b":" });
                }
                self.value(value, depth + 1, walk)
            })
        })?;
        if count > 0 {
            self.new_line(depth);
        }
        self.out.push(closing);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) {
        if self.layout == Layout::Indented {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + 2 * depth, b' ');
        }
    }
}

/// Every number becomes a float. Helm puts the error into the result, so the usual ones have Go's words.
pub fn decode(text: &[u8]) -> Result<Value, String> {
    let text = String::from_utf8_lossy(text);
    serde_json::from_str(&text).map(|Decoded(value)| value).map_err(|error| {
        let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
        let mut found = Vec::new();
        let byte = line.as_bytes().get(error.column().saturating_sub(1)).copied().unwrap_or(b'\n');
        go::quote::write(&mut found, char::from(byte).to_string().as_bytes(), b'\'', false);
        let (found, message) = (String::from_utf8_lossy(&found), error.to_string());
        let places = [
            ("expected value", "looking for beginning of value"),
            ("key must be a string", "looking for beginning of object key string"),
            ("expected `:`", "after object key"),
            ("expected `,` or `}`", "after object key:value pair"),
            ("expected `,` or `]`", "after array element"),
            ("trailing characters", "after top-level value"),
        ];
        match places.iter().find(|(start, _)| message.starts_with(start)) {
            _ if error.is_eof() => "unexpected end of JSON input".to_owned(),
            Some((_, place)) => format!("invalid character {found} {place}"),
            None => message,
        }
    })
}

struct Decoded(Value);

impl<'de> Deserialize<'de> for Decoded {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_any(ValueVisitor).map(Self)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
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
        let items = std::iter::from_fn(|| access.next_element().transpose());
        items.map(|item| item.map(|Decoded(value)| value)).collect::<Result<Vec<_>, _>>().map(Value::from)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let entries = std::iter::from_fn(|| access.next_entry::<String, Decoded>().transpose());
        entries
            .map(|entry| entry.map(|(key, Decoded(value))| (key, value)))
            .collect::<Result<Map, _>>()
            .map(Value::from)
    }
}
