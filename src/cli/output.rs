//! Turns a stream into JSON, or into one text for each object.

use std::ops::Range;

use base::{Result, Source};
use bytes::Bytes;
use clap::ValueEnum;
use k8s::Identity;
use serde_json::{Value, json};
use yaml::{Document, Node, Preset};

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Yaml,
    Json,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Yaml => "yaml",
            Self::Json => "json",
        }
    }
}

/// The items of a list are put in its place, since kubectl does not open a list inside a list.
pub fn json_items(stream: &Source) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    for document in yaml::parse(stream)? {
        for node in k8s::flatten_lists(document.root) {
            items.push(yaml::to_json(&node, &Preset::KUBERNETES)?);
        }
    }
    Ok(items)
}

pub fn json_list(items: Vec<Value>) -> Bytes {
    pretty(&json!({"apiVersion": "v1", "kind": "List", "items": items}))
}

fn pretty(value: &Value) -> Bytes {
    format!("{value:#}\n").into()
}

/// Each document that is not empty. As YAML it keeps its bytes, from its `---` up to the next.
pub fn files(stream: &Source, format: Format) -> Result<Vec<(Identity, Bytes)>> {
    let file = |(document, range): (Document, Range<usize>)| {
        let content = match format {
            Format::Yaml => stream.bytes().slice(range),
            Format::Json => pretty(&yaml::to_json(&document.root, &Preset::KUBERNETES)?),
        };
        Ok((identity(&document.root), content))
    };
    yaml::parse_with_ranges(stream)?
        .into_iter()
        .filter(|(document, _)| !document.root.is_null())
        .map(file)
        .collect()
}

/// Whatever the document has of one: the output need not be valid objects.
fn identity(root: &Node) -> Identity {
    let text = |path: &[&str]| root.text_at(path);
    Identity::new(
        "",
        text(&["kind"]),
        text(&["metadata", "namespace"]),
        text(&["metadata", "name"]),
    )
}
