//! An object in the form in which it is compared.

use base::Result;
use k8s::Identity;
use serde_json::{Map, Value};
use yaml::{Node, Preset};

use crate::{Ignore, Path, Step};

#[derive(Clone)]
pub struct Object {
    /// Whatever the document has of one: a render need not give valid objects.
    pub id: Identity,
    pub api_version: String,
    /// A Secret's `stringData` is part of its `data`, which is decoded.
    pub content: Value,
}

impl Object {
    pub fn read(node: &Node) -> Result<Self> {
        let (mut content, id) = (
            yaml::to_json(node, &Preset::KUBERNETES)?,
            Self::identity(node),
        );
        if let Some(fields) = content.as_object_mut().filter(|_| id.is_secret()) {
            decode_secret(fields);
        }
        Ok(Self {
            id,
            api_version: node.text_at(&["apiVersion"]).into(),
            content,
        })
    }

    pub fn identity(node: &Node) -> Identity {
        let (text, metadata) = (
            |field| node.text_at(&[field]),
            |field| node.text_at(&["metadata", field]),
        );
        Identity::new(
            text("apiVersion"),
            text("kind"),
            metadata("namespace"),
            metadata("name"),
        )
    }

    /// The values of a Secret's data.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let data = self
            .content
            .get("data")
            .and_then(Value::as_object)
            .filter(|_| self.id.is_secret());
        data.into_iter()
            .flat_map(Map::values)
            .filter_map(Value::as_str)
    }

    /// Its name and its images, which anyone who may list pods can read.
    pub fn public_words(&self) -> Vec<&str> {
        [&*self.id.name, &self.id.namespace]
            .into_iter()
            .chain(crate::images::of_object(self))
            .collect()
    }

    pub fn remove(&mut self, field: &Path) {
        field.remove_from(&mut self.content);
    }

    /// `None` if all of it is ignored.
    pub(crate) fn without(mut self, ignored: &[Ignore]) -> Option<Self> {
        for ignore in ignored {
            if ignore.drops(&self.id) {
                return None;
            }
            ignore
                .field_of(&self.id)
                .inspect(|field| self.remove(&as_compared(field, &self.id)));
        }
        drop_unset(&mut self.content);
        Some(self)
    }
}

/// Where a field of the object `id` is in its [`Object::content`].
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

fn decode_secret(fields: &mut Map<String, Value>) {
    for value in fields
        .get_mut("data")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(Map::values_mut)
    {
        if let Some(Ok(bytes)) = value
            .as_str()
            .map(|text| go::encoding::decode_base64(text.as_bytes()))
        {
            let binary = |bytes: &[u8]| format!("(binary) {}", data_encoding::BASE64.encode(bytes));
            *value = String::from_utf8(bytes)
                .unwrap_or_else(|error| binary(error.as_bytes()))
                .into();
        }
    }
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
        plain.into_iter().for_each(|(key, value)| data[key] = value);
    }
}

/// To Kubernetes, a null is no field at all, and so is an empty map of labels or annotations.
fn drop_unset(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        Value::Object(fields) => fields.retain(|key, inner| {
            drop_unset(inner);
            let is_empty = inner.as_object().is_some_and(Map::is_empty);
            !(inner.is_null()
                || is_empty && matches!(key.as_str(), "labels" | "annotations" | "metadata"))
        }),
        _ => {}
    }
}
