//! A place in a schema. Schemas are read as the JSON that they are, since most of a large one is never reached.

use serde_json::Value as Json;

use crate::field::Field;
use crate::tree::Value;

/// A longer chain of `$ref`s is a loop.
const MAX_REFERENCES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Definition,
    /// A definition of ours, which may be older than the cluster's.
    BuiltIn,
    /// It allows the fields that it does not name, unless it says otherwise.
    JsonSchema,
}

#[derive(Clone, Copy)]
pub(super) struct Schema<'a> {
    pub json: &'a Json,
    pub origin: Origin,
    root: &'a Json,
}

impl<'a> Schema<'a> {
    pub fn root(root: &'a Json, origin: Origin) -> Self {
        Self { json: root, origin, root }.inner(root)
    }

    /// Follows `$ref`s within the document. Any other stands for a schema that allows everything.
    pub fn inner(self, mut json: &'a Json) -> Self {
        for _ in 0..MAX_REFERENCES {
            let reference = match self.origin {
                Origin::JsonSchema => json["$ref"].as_str(),
                _ => None,
            };
            let Some(reference) = reference else {
                return Self { json, ..self };
            };
            json = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer)).unwrap_or(&Json::Null);
        }
        Self { json: &Json::Null, ..self }
    }

    pub fn keywords(self) -> impl Iterator<Item = (&'a str, &'a Json)> {
        entries(self.json)
    }

    pub fn has(self, flag: &str) -> bool {
        self.json[flag] == true
    }

    pub fn properties(self) -> impl Iterator<Item = (&'a str, Self)> {
        entries(&self.json["properties"]).map(move |(name, json)| (name, self.inner(json)))
    }

    pub fn property(self, name: &str) -> Option<Self> {
        self.json["properties"].get(name).map(|json| self.inner(json))
    }

    /// The schema of a field, whether it is named or not.
    pub fn of_key(self, key: &str) -> Option<Self> {
        let others = || self.json.get("additionalProperties").filter(|json| json.is_object() && !self.has_patterns());
        self.property(key).or_else(|| others().map(|json| self.inner(json)))
    }

    pub fn items(self) -> Option<Self> {
        self.json.get("items").filter(|json| json.is_object()).map(|json| self.inner(json))
    }

    /// The schema of a field or an item of the value that this one describes.
    pub fn of_child(self, child: Field) -> Option<Self> {
        match child.parent().value() {
            Value::List => self.items(),
            _ => self.of_key(child.key()),
        }
    }

    fn has_patterns(self) -> bool {
        self.origin == Origin::JsonSchema && self.json.get("patternProperties").is_some()
    }

    pub fn preserves_unknown_fields(self) -> bool {
        self.has("x-kubernetes-preserve-unknown-fields")
    }

    /// Whether a field that [`Self::of_key`] does not know is refused.
    pub fn is_closed(self) -> bool {
        let others = &self.json["additionalProperties"];
        let is_closed = match self.origin {
            Origin::JsonSchema => *others == false && !self.has_patterns(),
            _ => self.json.is_object() && others.is_null(),
        };
        is_closed && !self.preserves_unknown_fields()
    }

    /// Empty if it allows any.
    pub fn types(self) -> impl Iterator<Item = &'a str> + Clone {
        static INT_OR_STRING: std::sync::LazyLock<[Json; 2]> = std::sync::LazyLock::new(|| ["integer".into(), "string".into()]);
        let types = match &self.json["type"] {
            _ if self.has("x-kubernetes-int-or-string") => &INT_OR_STRING[..],
            Json::Array(types) => types,
            one => std::slice::from_ref(one),
        };
        types.iter().filter_map(Json::as_str).filter(|name| !name.is_empty())
    }

    pub fn allows(self, value: &Value) -> bool {
        let mut types = self.types().peekable();
        types.peek().is_none() || types.any(|name| has_type(value, name)) || *value == Value::Null && self.has("nullable")
    }

    /// Whether an object with `apiVersion`, `kind` and `metadata` stands here.
    pub fn is_resource(self) -> bool {
        self.has("x-kubernetes-embedded-resource")
    }
}

fn entries(json: &Json) -> impl Iterator<Item = (&str, &Json)> {
    json.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

pub(crate) fn has_type(value: &Value, name: &str) -> bool {
    matches!(
        (value, name),
        (Value::Null, "null")
            | (Value::Bool(_), "boolean")
            | (Value::Int(_), "integer" | "number")
            | (Value::Float(_), "number")
            | (Value::Text(_), "string")
            | (Value::List, "array")
            | (Value::Map, "object")
    )
}
