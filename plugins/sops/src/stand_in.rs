//! Puts placeholders where a file's values are encrypted. That takes no key.

use base::{Result, bail};
use data_encoding::BASE64;
use stage::Placeholders;

use crate::stream::LEAF_START;
use crate::tree::{Entries, Entry, Value, fields};

pub fn fill(document: &mut Entries, file: &str, placeholders: &Placeholders) -> Result<()> {
    let text = |wanted: &str| {
        fields(document)
            .find(|(key, _)| *key == wanted)
            .map(|(_, value)| value.text())
    };
    if ["apiVersion", "kind"]
        .iter()
        .all(|key| text(key).is_some_and(|text| text.starts_with(LEAF_START)))
    {
        bail!("even its `kind` is encrypted, and no placeholder can stand for that");
    }
    let is_secret = text("kind").as_deref() == Some("Secret");
    Filler {
        file,
        is_secret,
        placeholders,
    }
    .entries(document, &mut Vec::new());
    Ok(())
}

struct Filler<'a> {
    file: &'a str,
    is_secret: bool,
    placeholders: &'a Placeholders,
}

impl Filler<'_> {
    fn entries(&self, entries: &mut Entries, path: &mut Vec<String>) {
        entries.retain(|entry| match entry {
            Entry::Comment { text, .. } => !text.starts_with(LEAF_START),
            Entry::Item(Value::Text(item)) => !item.ends_with(b",type:comment]"),
            _ => true,
        });
        for entry in entries {
            match entry {
                Entry::Comment { .. } => {}
                Entry::Item(value) => self.value(value, path),
                Entry::Field(key, value) => {
                    path.push(key.clone());
                    self.value(value, path);
                    path.pop();
                }
            }
        }
    }

    /// A number or a boolean keeps its type, so that schemas and templates take it.
    fn value(&self, value: &mut Value, path: &mut Vec<String>) {
        let stored = match value {
            Value::Map(entries) | Value::List(entries) => return self.entries(entries, path),
            Value::Text(text) if text.starts_with(LEAF_START.as_bytes()) => value.text(),
            _ => return,
        };
        let text = self.placeholders.for_ciphertext(
            self.file,
            &path.join("."),
            path.last().map_or("", String::as_str),
            &stored,
        );
        *value = match stored.rsplit_once(",type:").map(|(_, kind)| kind) {
            Some("int]" | "float]") => Value::Int(0),
            Some("bool]") => Value::Bool(false),
            _ if self.is_secret && path.first().is_some_and(|top| top == "data") => {
                Value::Text(BASE64.encode(text.as_bytes()).into())
            }
            _ => Value::Text(text.into()),
        };
    }
}
