//! Turns a stream into JSON, or into one text for each object.

use std::ops::Range;

use base::{Result, Source};
use bytes::Bytes;
use clap::ValueEnum;
use k8s::Identity;
use manifest::Objects;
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

/// The stream before `boundary` and after it, with the documents that `only` picks, or with all if it is empty.
pub fn yaml_parts(stream: &Source, boundary: usize, only: &[Objects]) -> Result<[Bytes; 2]> {
    let text = stream.bytes();
    if only.is_empty() {
        return Ok([text.slice(..boundary), text.slice(boundary..)]);
    }
    let mut parts = [Vec::new(), Vec::new()];
    for (document, range) in yaml::parse_with_ranges(stream)? {
        if k8s::flatten_lists(document.root)
            .iter()
            .any(|node| is_picked(node, only))
        {
            parts[usize::from(range.start >= boundary)].extend_from_slice(&text[range]);
        }
    }
    Ok(parts.map(Bytes::from))
}

/// Like [`yaml_parts`]. The items of a list are put in its place, since kubectl does not open a list inside a list.
pub fn json_parts(stream: &Source, boundary: usize, only: &[Objects]) -> Result<[Vec<Value>; 2]> {
    let mut parts = [Vec::new(), Vec::new()];
    for node in manifest::nodes(stream)?
        .iter()
        .filter(|node| is_picked(node, only))
    {
        parts[usize::from(node.span.range.start >= boundary)]
            .push(yaml::to_json(node, &Preset::KUBERNETES)?);
    }
    Ok(parts)
}

fn is_picked(node: &Node, only: &[Objects]) -> bool {
    only.is_empty()
        || only
            .iter()
            .any(|objects| objects.hold(&manifest::identity(node)))
}

/// ytt and kustomize write `---` only between their own documents.
pub fn joined(streams: Vec<Bytes>) -> Vec<Bytes> {
    let mut pieces = Vec::new();
    for stream in streams.into_iter().filter(|stream| !stream.is_empty()) {
        if !pieces.is_empty() && !stream.starts_with(b"---") {
            pieces.push(Bytes::from_static(b"---\n"));
        }
        pieces.push(stream);
    }
    pieces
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
        Ok((manifest::identity(&document.root), content))
    };
    yaml::parse_with_ranges(stream)?
        .into_iter()
        .filter(|(document, _)| !document.root.is_null())
        .map(file)
        .collect()
}
