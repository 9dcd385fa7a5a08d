//! The formats of sops files. Each is written as `sops -d` writes it.

mod dotenv;
mod ini;
pub mod yaml;

use base::{Diagnostic, Result, Source, bail};
use serde_json::{Value as Json, json};

use crate::tree::{self, Entries, Entry, Value};

const METADATA: &str = "sops";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Yaml,
    Json,
    Dotenv,
    Ini,
    /// JSON whose one leaf, `data`, is the whole content.
    Binary,
}

pub struct Encrypted {
    /// Without the metadata. Only YAML has more than one.
    pub documents: Vec<Entries>,
    pub metadata: Option<Json>,
}

impl Format {
    pub fn of(extension: &str) -> Self {
        match extension {
            "yaml" | "yml" => Self::Yaml,
            "json" => Self::Json,
            "env" => Self::Dotenv,
            "ini" => Self::Ini,
            _ => Self::Binary,
        }
    }

    pub fn read(self, source: &Source) -> Result<Encrypted> {
        match self {
            Self::Yaml => yaml::read_documents(&::yaml::parse(source)?),
            Self::Json | Self::Binary => read_json(source),
            Self::Dotenv => dotenv::read(source),
            Self::Ini => ini::read(source),
        }
    }

    pub fn write(self, documents: Vec<Entries>) -> Result<Vec<u8>> {
        if self == Self::Yaml {
            return Ok(documents
                .iter()
                .map(|entries| yaml::write_document(entries))
                .collect::<Vec<_>>()
                .join("---\n")
                .into());
        }
        let entries: Entries = documents.into_iter().flatten().collect();
        Ok(match self {
            Self::Dotenv => dotenv::write(&entries).into(),
            Self::Ini => ini::write(&entries).into(),
            Self::Binary => tree::fields(&entries)
                .find(|(key, _)| *key == "data")
                .ok_or("it has no `data`")?
                .1
                .plaintext(),
            _ => (go::json::write(&Value::Map(entries).to_json(), Some("\t")) + "\n").into(),
        })
    }
}

impl Encrypted {
    /// Each document repeats the metadata. The first counts.
    fn with_metadata_field(mut documents: Vec<Entries>) -> Self {
        let is_metadata = |entry: &mut Entry| matches!(entry, Entry::Field(key, Value::Map(_)) if key == METADATA);
        let taken: Entries = documents
            .iter_mut()
            .flat_map(|entries| entries.extract_if(.., is_metadata))
            .collect();
        Self {
            documents,
            metadata: tree::fields(&taken)
                .next()
                .map(|(_, value)| value.to_json()),
        }
    }
}

fn read_json(source: &Source) -> Result<Encrypted> {
    let json = serde_json::from_slice(source.bytes())
        .map_err(|error| Diagnostic::new(format!("invalid JSON: {error}")))?;
    let Value::Map(entries) = Value::from_json(json) else {
        bail!("it is not a JSON object")
    };
    Ok(Encrypted::with_metadata_field(vec![entries]))
}

/// The flat formats spell a way into the metadata as `age__list_0__map_enc`.
fn unflatten<'a>(fields: impl Iterator<Item = (&'a str, String)>) -> Option<Json> {
    const MAX_STEPS: usize = 8;
    let mut metadata = Json::Null;
    for (name, text) in fields {
        if let Some(place) = name
            .splitn(MAX_STEPS, "__")
            .try_fold(&mut metadata, step_into)
        {
            *place = text.replace("\\n", "\n").into();
        }
    }
    Some(metadata).filter(Json::is_object)
}

fn step_into<'a>(place: &'a mut Json, step: &str) -> Option<&'a mut Json> {
    let index = step
        .strip_prefix("list_")
        .and_then(|digits| digits.parse::<u8>().ok())
        .map(usize::from);
    if place.is_null() {
        *place = if index.is_some() {
            json!([])
        } else {
            json!({})
        };
    }
    match (place, index) {
        (Json::Array(items), Some(index)) => {
            items.resize(items.len().max(index + 1), Json::Null);
            items.get_mut(index)
        }
        (Json::Object(map), None) => Some(
            map.entry(step.strip_prefix("map_").unwrap_or(step))
                .or_insert(Json::Null),
        ),
        _ => None,
    }
}

/// With no position, since a file that is not encrypted after all may hold a secret on that line.
fn bad_line(index: usize, expected: &str) -> Diagnostic {
    Diagnostic::new(format!("line {} is not {expected}", index + 1))
}
