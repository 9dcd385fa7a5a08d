//! An object as JSON, in the form in which it is compared.

use std::borrow::Cow;

use base::{Result, Source};
use k8s::Identity;
use serde_json::{Map, Value};
use yaml::{Node, Preset};

use crate::{Path, Step};

#[derive(Clone)]
pub struct Manifest {
    /// Parts of the identity may be empty, since a render need not give valid objects.
    pub id: Identity,
    pub api_version: String,
    /// A Secret's `stringData` is part of its `data`, which is decoded.
    pub content: Value,
}

impl Manifest {
    pub fn read(node: &Node) -> Result<Self> {
        let content = yaml::to_json(node, &Preset::KUBERNETES)?;
        Ok(Self::new(
            crate::identity(node),
            node.text_at(&["apiVersion"]),
            content,
        ))
    }

    pub fn read_all(stream: &Source) -> Result<Vec<Self>> {
        crate::nodes(stream)?.iter().map(Self::read).collect()
    }

    /// `content` is the object as it is written, with a Secret's data still encoded.
    pub fn new(id: Identity, api_version: &str, mut content: Value) -> Self {
        if id.is_secret()
            && let Some(fields) = content.as_object_mut()
        {
            decode_data(fields);
            merge_string_data(fields);
        }
        Self {
            id,
            api_version: api_version.into(),
            content,
        }
    }

    /// The values of a Secret's data. Any other kind has none.
    pub fn secrets(&self) -> Vec<&str> {
        match self.content.get("data") {
            Some(Value::Object(data)) if self.id.is_secret() => {
                data.values().filter_map(Value::as_str).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A label or an annotation, by its `section`. Empty if there is none.
    pub fn mark(&self, section: &str, key: &str) -> &str {
        let value = &self.content["metadata"][section][key];
        value.as_str().unwrap_or_default()
    }

    pub fn remove(&mut self, field: &Path) {
        as_compared(field, &self.id).remove_from(&mut self.content);
    }
}

/// Where a field of the object `id` is in its [`Manifest::content`].
pub fn as_compared(field: &Path, id: &Identity) -> Path {
    let mut field = field.clone();
    if let Some(Step::Key(top)) = field.0.first_mut()
        && top == "stringData"
        && id.is_secret()
    {
        *top = "data".into();
    }
    field
}

fn decode_data(fields: &mut Map<String, Value>) {
    let Some(Value::Object(data)) = fields.get_mut("data") else {
        return;
    };
    let mut invalid = Vec::new();
    for (key, value) in data {
        let Value::String(text) = value else { continue };
        match go::encoding::decode_base64(text.as_bytes()).map(String::from_utf8) {
            Ok(Ok(decoded)) => *text = decoded,
            Ok(Err(error)) => {
                *text = format!(
                    "(binary) {}",
                    data_encoding::BASE64.encode(error.as_bytes())
                );
            }
            Err(_) if text.starts_with("ENC[") || text.contains("placeholder-") => {}
            Err(_) => invalid.push(key.clone()),
        }
    }
    // Such a value must not pass for its encoded form, which a server would take.
    if !invalid.is_empty() {
        invalid.sort();
        fields.insert("(not base64)".into(), invalid.into());
    }
}

fn merge_string_data(fields: &mut Map<String, Value>) {
    let is_map = |key| {
        fields
            .get(key)
            .is_none_or(|value| value.is_object() || value.is_null())
    };
    if is_map("data")
        && is_map("stringData")
        && let Some(Value::Object(plain)) = fields.shift_remove("stringData")
    {
        let data = fields.entry("data").or_insert(Value::Null);
        for (key, value) in plain {
            data[key] = value;
        }
    }
}

/// A string without its quotes, and any other value as JSON.
pub fn scalar_text(scalar: &Value) -> Cow<'_, str> {
    match scalar {
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}
