//! Writes JSON with Go's escapes and number forms, since its bytes end up in checksums.

use base::{Origin, Result, check_bytes};

use crate::notes::Notes;
use crate::{Data, Text, TextBuilder, Value, Walk};

#[derive(Clone, Copy)]
pub struct Layout {
    /// With none, all is on one line.
    pub indent: usize,
    /// Whether `<`, `>` and `&` are escaped.
    pub escapes_html: bool,
}

impl Layout {
    pub const COMPACT: Self = Self {
        indent: 0,
        escapes_html: true,
    };
    pub const RAW: Self = Self {
        indent: 0,
        escapes_html: false,
    };
    pub const INDENTED: Self = Self {
        indent: 2,
        escapes_html: true,
    };
}

/// `None` where Go fails, which is for NaN and the infinities; most callers turn that into `""`.
pub fn encode(value: &Value, layout: Layout) -> Result<Option<Vec<u8>>> {
    Ok(encode_with_origins(value, layout, None)?.map(|text| text.bytes))
}

/// `own_origin` is for the text between keys and values.
pub(crate) fn encode_with_origins(
    value: &Value,
    layout: Layout,
    own_origin: Option<Origin>,
) -> Result<Option<TextBuilder>> {
    let mut encoder = Encoder {
        notes: Notes::new(own_origin),
        out: Vec::new(),
        layout,
        is_valid: true,
    };
    encoder.value(value, None, 0, &mut Walk::default())?;
    Ok(encoder.is_valid.then_some(TextBuilder {
        bytes: encoder.out,
        origins: encoder.notes.origins,
    }))
}

struct Encoder {
    out: Vec<u8>,
    layout: Layout,
    is_valid: bool,
    notes: Notes,
}

impl Encoder {
    fn value(
        &mut self,
        value: &Value,
        key: Option<&Text>,
        depth: usize,
        walk: &mut Walk,
    ) -> Result<()> {
        let data = value.data()?;
        self.notes.value(self.out.len(), &data, key);
        match data {
            Data::Null => self.out.extend(b"null"),
            Data::Bool(truth) => self.out.extend(truth.to_string().bytes()),
            Data::Int(number) => self.out.extend(number.to_string().bytes()),
            Data::Float(number) => match go::json::number(number) {
                Some(text) => self.out.extend(text.bytes()),
                None => self.is_valid = false,
            },
            Data::Str(text) => self.string(&text),
            Data::List(list) => self.collection(
                *b"[]",
                list.items().iter().map(|item| (None, item)),
                key,
                depth,
                walk,
            )?,
            Data::Entries(entries) => {
                self.collection(
                    *b"{}",
                    entries.iter().map(|(key, value)| (Some(key), value)),
                    key,
                    depth,
                    walk,
                )?;
            }
        }
        self.notes.text(self.out.len(), None);
        Ok(check_bytes(self.out.len())?)
    }

    fn string(&mut self, text: &[u8]) {
        go::json::write_string(&mut self.out, text, self.layout.escapes_html);
    }

    fn collection<'a>(
        &mut self,
        [opening, closing]: [u8; 2],
        parts: impl ExactSizeIterator<Item = (Option<&'a Text>, &'a Value)>,
        outer_key: Option<&Text>,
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
                    self.notes.text(self.out.len(), Some(key));
                    self.string(key);
                    self.out
                        .extend_from_slice(if self.layout.indent > 0 { b": " } else { b":" });
                }
                self.value(value, key.or(outer_key), depth + 1, walk)
            })
        })?;
        if count > 0 {
            self.new_line(depth);
        }
        self.out.push(closing);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) {
        if self.layout.indent > 0 {
            self.out.push(b'\n');
            self.out
                .resize(self.out.len() + self.layout.indent * depth, b' ');
        }
    }
}
