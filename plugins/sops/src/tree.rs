//! A sops file in any format: an ordered tree with comments, whose leaves may be encrypted.

use serde_json::Value as Json;

pub type Entries = Vec<Entry>;

pub enum Entry {
    Comment {
        /// Without its mark.
        text: String,
        /// Whether it ends the line of the entry that follows it here.
        is_inline: bool,
    },
    Field(String, Value),
    Item(Value),
}

pub enum Value {
    Map(Entries),
    List(Entries),
    Null,
    /// It need not be UTF-8.
    Text(Vec<u8>),
    Int(i64),
    Float(f64),
    Bool(bool),
    /// In RFC 3339.
    Time(String),
}

impl Entry {
    pub fn comment(text: impl Into<String>) -> Self {
        Self::Comment {
            text: text.into(),
            is_inline: false,
        }
    }
}

impl Value {
    /// What is encrypted of a leaf, and what the MAC takes of it.
    pub fn plaintext(&self) -> Vec<u8> {
        match self {
            Self::Map(_) | Self::List(_) | Self::Null => Vec::new(),
            Self::Text(bytes) => bytes.clone(),
            Self::Int(whole) => whole.to_string().into(),
            Self::Float(number) => go::float::fixed(*number, None).into(),
            Self::Bool(truth) => if *truth { "True" } else { "False" }.into(),
            Self::Time(text) => text.clone().into(),
        }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.plaintext()).into_owned()
    }

    /// Without the comments.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Map(entries) => fields(entries)
                .map(|(key, value)| (key, value.to_json()))
                .collect(),
            Self::List(entries) => {
                let item = |entry: &Entry| {
                    if let Entry::Item(item) = entry {
                        Some(item.to_json())
                    } else {
                        None
                    }
                };
                entries.iter().filter_map(item).collect()
            }
            Self::Null => Json::Null,
            Self::Int(whole) => (*whole).into(),
            Self::Float(number) => (*number).into(),
            Self::Bool(truth) => (*truth).into(),
            Self::Text(_) | Self::Time(_) => self.text().into(),
        }
    }

    pub fn from_json(json: Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(truth) => Self::Bool(truth),
            Json::Number(number) => number
                .as_i64()
                .map_or(Self::Float(number.as_f64().unwrap_or_default()), Self::Int),
            Json::String(text) => Self::Text(text.into()),
            Json::Array(items) => Self::List(
                items
                    .into_iter()
                    .map(Self::from_json)
                    .map(Entry::Item)
                    .collect(),
            ),
            Json::Object(map) => Self::Map(
                map.into_iter()
                    .map(|(key, value)| Entry::Field(key, Self::from_json(value)))
                    .collect(),
            ),
        }
    }
}

pub fn fields(entries: &[Entry]) -> impl Iterator<Item = (&str, &Value)> {
    entries.iter().filter_map(|entry| {
        if let Entry::Field(key, value) = entry {
            Some((&**key, value))
        } else {
            None
        }
    })
}
