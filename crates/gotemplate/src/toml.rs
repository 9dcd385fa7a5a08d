//! Values to and from TOML. It is written in the layout of the BurntSushi encoder:
//! plain keys before tables, and tables indented.

use std::io::Write;

use base::{Result, check_bytes};
use go::time::{Time, Zone};

use crate::{Data, List, ListType, Map, Text, Value, Walk};

const NULL_IN_LIST: &str = "toml: cannot encode array with nil element";
const LIST_AT_TOP: &str = "toml: top-level values must be Go maps or structs";

#[derive(Clone, Copy)]
pub struct Layout {
    pub indent: usize,
    /// Older releases of the encoder write every digit of a float instead.
    pub has_exponents: bool,
}

/// The inner error is the encoder's complaint, in its words.
pub fn encode(value: &Value, layout: Layout) -> Result<Result<Vec<u8>, &'static str>> {
    let mut encoder = Encoder {
        layout,
        out: Vec::new(),
        path: Vec::new(),
        complaint: None,
    };
    let walk = &mut Walk::default();
    match value.data()? {
        _ if matches!(value, Value::Nil) => {
            return Err("TOML cannot be made of what is not set".into());
        }
        Data::Null if value.kind() == "map" => {}
        Data::Entries(entries) => encoder.table(entries, walk)?,
        _ if holds_tables(value) => encoder.complaint = Some(LIST_AT_TOP),
        _ => encoder.inline(value, walk)?,
    }
    Ok(encoder.complaint.map_or(Ok(encoder.out), Err))
}

struct Encoder {
    layout: Layout,
    out: Vec<u8>,
    /// The keys of the enclosing tables.
    path: Vec<Text>,
    complaint: Option<&'static str>,
}

fn is_table(value: &Value) -> bool {
    matches!(value, Value::Map(_) | Value::Object(_))
        && matches!(value.data(), Ok(Data::Entries(_)))
}

fn holds_tables(value: &Value) -> bool {
    matches!(value, Value::List(list) if !list.items().is_empty() && list.items().iter().all(is_table))
}

/// The plain entries, and those that need a header. Nulls count as plain.
fn partition(entries: Vec<(Text, Value)>) -> [Vec<(Text, Value)>; 2] {
    let (plain, nested) = entries
        .into_iter()
        .partition(|(_, value)| !is_table(value) && !holds_tables(value));
    [plain, nested]
}

impl Encoder {
    fn table(&mut self, entries: Vec<(Text, Value)>, walk: &mut Walk) -> Result<()> {
        walk.inside(entries.len(), |walk| {
            let [plain, nested] = partition(entries);
            for (key, value) in plain.iter().filter(|(_, value)| !value.is_nil()) {
                self.out
                    .resize(self.out.len() + self.layout.indent * self.path.len(), b' ');
                self.entry(key, value, walk)?;
                self.out.push(b'\n');
            }
            for (key, value) in nested {
                self.path.push(key);
                match &value {
                    Value::List(list) => list
                        .items()
                        .iter()
                        .try_for_each(|item| self.section(item, 2, walk))?,
                    _ => self.section(&value, 1, walk)?,
                }
                self.path.pop();
            }
            Ok(())
        })
    }

    fn section(&mut self, table: &Value, brackets: usize, walk: &mut Walk) -> Result<()> {
        if !self.out.is_empty() && (brackets == 2 || self.path.len() == 1) {
            self.out.push(b'\n');
        }
        let keys: Vec<_> = self.path.iter().map(key).collect();
        let indent = b" ".repeat(self.layout.indent * (self.path.len() - 1));
        self.out.extend(
            [
                &indent,
                &b"[["[..brackets],
                &keys.join(&b'.'),
                &b"]]"[..brackets],
                b"\n",
            ]
            .concat(),
        );
        check_bytes(self.out.len())?;
        if let Data::Entries(entries) = table.data()? {
            self.table(entries, walk)
        } else {
            Ok(())
        }
    }

    fn entry(&mut self, name: &Text, value: &Value, walk: &mut Walk) -> Result<()> {
        self.out.extend([&key(name), &b" = "[..]].concat());
        self.inline(value, walk)
    }

    fn inline(&mut self, value: &Value, walk: &mut Walk) -> Result<()> {
        match value.data()? {
            Data::Null if value.kind() == "slice" && self.out.is_empty() => self.out.extend(b"[]"),
            Data::Null => self.complaint = Some(NULL_IN_LIST),
            Data::Bool(truth) => self.out.extend(truth.to_string().bytes()),
            Data::Int(number) => self.out.extend(number.to_string().bytes()),
            Data::Float(number) => {
                let text = if self.layout.has_exponents {
                    go::float::shortest(number)
                } else {
                    go::float::fixed(number, None)
                }
                .to_lowercase();
                self.out.extend(text.trim_start_matches('+').bytes());
                self.out.extend(
                    if number.is_finite() && !text.contains(['.', 'e']) {
                        ".0"
                    } else {
                        ""
                    }
                    .bytes(),
                );
            }
            Data::Str(text) if value.type_name() == "time.Time" => self.out.extend(&*text),
            Data::Str(text) => self.out.extend(quoted(&text)),
            Data::List(list) => {
                let items: Vec<_> = list
                    .items()
                    .iter()
                    .map(|item| (None, item.clone()))
                    .collect();
                self.bracketed(*b"[]", &items, walk)?;
            }
            Data::Entries(entries) => {
                let items: Vec<_> = partition(entries)
                    .into_iter()
                    .flatten()
                    .map(|(key, value)| (Some(key), value))
                    .collect();
                self.bracketed(*b"{}", &items, walk)?;
            }
        }
        Ok(check_bytes(self.out.len())?)
    }

    /// A table's null is left out, but the comma before it stays.
    fn bracketed(
        &mut self,
        [opening, closing]: [u8; 2],
        items: &[(Option<Text>, Value)],
        walk: &mut Walk,
    ) -> Result<()> {
        self.out.push(opening);
        walk.inside(items.len(), |walk| {
            for (index, (name, value)) in items.iter().enumerate() {
                match name {
                    Some(_) if value.is_nil() => continue,
                    Some(name) => self.entry(name, value, walk)?,
                    None => self.inline(value, walk)?,
                }
                self.out
                    .extend(if index + 1 < items.len() { ", " } else { "" }.bytes());
            }
            Ok(())
        })?;
        self.out.push(closing);
        Ok(())
    }
}

fn key(name: &Text) -> Vec<u8> {
    let is_bare = !name.is_empty()
        && name
            .iter()
            .all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-');
    if is_bare { name.to_vec() } else { quoted(name) }
}

fn quoted(text: &[u8]) -> Vec<u8> {
    let mut out = vec![b'"'];
    for &byte in text {
        match b"\"\\\x08\t\n\x0c\r"
            .iter()
            .position(|&escaped| escaped == byte)
        {
            Some(index) => out.extend([b'\\', b"\"\\btnfr"[index]]),
            None if byte.is_ascii_control() => drop(write!(out, "\\u{byte:04x}")),
            None => out.push(byte),
        }
    }
    out.push(b'"');
    out
}

pub fn decode(text: &str) -> Result<Value, String> {
    let table = text
        .parse::<toml::Table>()
        .map_err(|error| format!("toml: {}", error.message()))?;
    Ok(from_toml(toml::Value::Table(table)))
}

fn from_toml(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => Value::int64(number),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(truth) => truth.into(),
        toml::Value::Datetime(moment) => {
            let layouts = [
                "2006-01-02T15:04:05Z07:00",
                "2006-01-02T15:04:05",
                "2006-01-02",
                "15:04:05",
            ];
            let time = layouts
                .iter()
                .find_map(|layout| go::layout::parse(layout, &moment.to_string(), &Zone::UTC));
            crate::sprig::time_value(time.unwrap_or_else(Time::zero))
        }
        toml::Value::Array(items) => {
            let go_type = if !items.is_empty() && items.iter().all(toml::Value::is_table) {
                ListType::Maps
            } else {
                ListType::Any
            };
            List::new(go_type, items.into_iter().map(from_toml).collect()).into()
        }
        toml::Value::Table(entries) => entries
            .into_iter()
            .map(|(key, value)| (key, from_toml(value)))
            .collect::<Map>()
            .into(),
    }
}
