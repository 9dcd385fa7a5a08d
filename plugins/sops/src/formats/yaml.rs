//! YAML with its comments, which ytt reads.
//!
//! A comment is encrypted under the path of the map or list around it, so it must be put back into
//! that one. Its column tells which: sops writes it as far in as the entries beside it.

use base::{Result, Span};
use yaml::{Comment, Document, Kind, Node, Preset, Scalar, Style, Writer};

use super::Encrypted;
use crate::tree::{Entries, Entry, Value};

/// sops indents to the next multiple of this, except after a dash.
const STEP: usize = 4;
/// How far the shared writer indents the lines of a block scalar, and how much a dash takes.
const SMALL_STEP: usize = 2;

pub fn read_documents(documents: &[Document]) -> Result<Encrypted> {
    let read = |document: &Document| {
        let mut reader = Reader {
            comments: &document.comments,
        };
        let mut entries = if document.root.is_null() {
            Vec::new()
        } else {
            reader.collection(&document.root, usize::MAX)?
        };
        if document.root.items().is_some() {
            return Err(document.root.expected("a map"));
        }
        reader.take_while(&mut entries, |_| true);
        Ok(entries)
    };
    documents
        .iter()
        .map(read)
        .collect::<Result<_>>()
        .map(Encrypted::with_metadata_field)
}

struct Reader<'a> {
    /// Those that have no place yet.
    comments: &'a [Comment],
}

impl Reader<'_> {
    fn take_while(&mut self, entries: &mut Entries, belongs: impl Fn(&Comment) -> bool) {
        while let Some((comment, rest)) = self
            .comments
            .split_first()
            .filter(|(comment, _)| belongs(comment))
        {
            let text = String::from_utf8_lossy(&comment.span.bytes()[1..])
                .trim_end_matches('\r')
                .into();
            entries.push(Entry::Comment {
                text,
                is_inline: !comment.on_own_line,
            });
            self.comments = rest;
        }
    }

    /// `end` is where the next entry of an outer collection starts.
    fn collection(&mut self, node: &Node, end: usize) -> Result<Entries> {
        let children: Vec<(Option<&Node>, &Node)> = match &node.resolved().kind {
            Kind::Map(fields) => fields
                .iter()
                .map(|(key, value)| (Some(key), value))
                .collect(),
            Kind::List(items) => items.iter().map(|item| (None, item)).collect(),
            _ => return Err(node.expected("a map")),
        };
        let start = |(key, value): &(Option<&Node>, &Node)| key.unwrap_or(value).span.range.start;
        let mut entries = Vec::new();
        for (index, child @ (key, value)) in children.iter().enumerate() {
            self.take_while(&mut entries, |comment| {
                comment.span.range.start < start(child)
            });
            let next = children.get(index + 1).map_or(end, start);
            if value.style != Style::Block {
                self.take_while(&mut entries, |comment| {
                    !comment.on_own_line && comment.span.range.start < next
                });
            }
            let value = self.value(value, next)?;
            entries.push(match key {
                Some(key) => Entry::Field(
                    key.text().ok_or_else(|| key.expected("a key"))?.into(),
                    value,
                ),
                None => Entry::Item(value),
            });
        }
        let is_inside = |span: &Span| span.range.start < end && span.column() >= node.span.column();
        self.take_while(&mut entries, |comment| {
            node.style == Style::Block && is_inside(&comment.span)
        });
        Ok(entries)
    }

    fn value(&mut self, node: &Node, end: usize) -> Result<Value> {
        if node.resolved().tag.as_deref() == Some("!!binary")
            && let Some(Ok(bytes)) = node
                .text()
                .map(|text| go::encoding::decode_base64(text.as_bytes()))
        {
            return Ok(Value::Text(bytes));
        }
        Ok(match node.scalar(&Preset::GO_V3)? {
            None if node.is_map() => Value::Map(self.collection(node, end)?),
            None => Value::List(self.collection(node, end)?),
            Some(Scalar::Null) => Value::Null,
            Some(Scalar::Bool(truth)) => Value::Bool(truth),
            Some(Scalar::Int(whole)) => whole
                .try_into()
                .map_or(Value::Float(whole as f64), Value::Int),
            Some(Scalar::Float(number)) => Value::Float(number),
            Some(Scalar::Str(text)) => node
                .as_timestamp()
                .map_or_else(|| Value::Text(text.as_bytes().into()), Value::Time),
        })
    }
}

pub fn write_document(entries: &[Entry]) -> String {
    let mut out = String::new();
    write_entries(&mut out, entries, 0);
    if is_empty(entries) {
        out.push_str("{}\n");
    }
    out
}

fn is_empty(entries: &[Entry]) -> bool {
    entries
        .iter()
        .all(|entry| matches!(entry, Entry::Comment { .. }))
}

/// The first entry goes on the current line, if a dash has begun it.
fn write_entries(out: &mut String, entries: &[Entry], indent: usize) {
    let mut line_end = String::new();
    for entry in entries {
        let line_start = out.rfind('\n').map_or(0, |at| at + 1);
        let (value, inner_indent) = match entry {
            Entry::Comment {
                text,
                is_inline: true,
            } => {
                line_end = format!(" #{text}");
                continue;
            }
            Entry::Comment { text, .. } => {
                let dashes = out.split_off(line_start);
                let margin = if dashes.is_empty() {
                    indent
                } else {
                    dashes.len() - dashes.trim_start().len()
                };
                text.split('\n')
                    .for_each(|line| out.push_str(&format!("{:margin$}#{line}\n", "")));
                out.push_str(&dashes);
                continue;
            }
            Entry::Field(_, value) => (value, (indent / STEP + 1) * STEP),
            Entry::Item(value) => (value, indent + SMALL_STEP),
        };
        out.extend(std::iter::repeat_n(' ', indent - (out.len() - line_start)));
        match entry {
            Entry::Field(key, _) => out.extend([&spell_key(key), ":"]),
            _ => out.push('-'),
        }
        match value {
            Value::Map(inner) | Value::List(inner) if !is_empty(inner) => {
                if matches!(entry, Entry::Field(..)) {
                    out.push('\n');
                }
                write_entries(out, inner, inner_indent);
            }
            _ => write_scalar(out, value, indent, inner_indent, &line_end),
        }
        line_end.clear();
    }
}

fn spell_key(key: &str) -> String {
    const MAX_PLAIN_BYTES: usize = 1000;
    match spell(&Value::Text(key.into())) {
        _ if key == "<<" => "!!merge <<".into(),
        text if text.trim_end().contains('\n') || text.len() > MAX_PLAIN_BYTES => {
            serde_json::json!(key).to_string()
        }
        text => text.trim_end().into(),
    }
}

/// As a document of its own.
fn spell(value: &Value) -> String {
    let mut writer = Writer::new(&Preset::GO_V3);
    match value {
        Value::Map(_) => return "{}\n".into(),
        Value::List(_) => return "[]\n".into(),
        Value::Time(text) => return format!("{text}\n"),
        Value::Null => writer.scalar(&Scalar::Null),
        Value::Int(whole) => writer.scalar(&Scalar::Int((*whole).into())),
        Value::Float(number) => writer.scalar(&Scalar::Float(*number)),
        Value::Bool(truth) => writer.scalar(&Scalar::Bool(*truth)),
        Value::Text(bytes) => match str::from_utf8(bytes) {
            Ok(text) => writer.scalar(&Scalar::Str(text.into())),
            Err(_) => writer.binary(bytes),
        },
    }
    writer.finish()
}

fn write_scalar(
    out: &mut String,
    value: &Value,
    indent: usize,
    inner_indent: usize,
    line_end: &str,
) {
    let text = spell(value);
    let (first, further) = text.split_once('\n').unwrap_or((&text, ""));
    // A block scalar that starts with a space says how far it is indented.
    let first = match first.strip_prefix("|2") {
        Some(chomping) => format!("|{}{chomping}", inner_indent - indent),
        None => first.into(),
    };
    out.extend([" ", &first, line_end, "\n"]);
    for line in further.split_inclusive('\n') {
        out.extend(std::iter::repeat_n(
            ' ',
            if line == "\n" {
                0
            } else {
                inner_indent - SMALL_STEP
            },
        ));
        out.push_str(line);
    }
}
