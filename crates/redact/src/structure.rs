//! Finds the values in a secret that is itself a file. Its keys and comments are no secret.

use std::ops::Range;

use base::{Secrecy, Source};
use yaml::{Kind, Node};

use crate::ranges;

/// The scalars of a text that is made of YAML maps or lists. Any other text has none.
pub fn yaml_leaves(text: &str) -> Vec<Node> {
    let source = Source::new("", text.to_owned(), Secrecy::Secret);
    let mut leaves = Vec::new();
    for document in yaml::parse(&source).unwrap_or_default() {
        if document.root.text().is_some() && !document.root.is_null() {
            return Vec::new();
        }
        push_leaves(&document.root, &mut leaves);
    }
    leaves
}

fn push_leaves(node: &Node, leaves: &mut Vec<Node>) {
    match &node.kind {
        Kind::Scalar(_) if !node.is_null() => leaves.push(node.clone()),
        Kind::Scalar(_) | Kind::Alias(_) => {}
        Kind::List(items) => {
            for item in items {
                push_leaves(item, leaves);
            }
        }
        Kind::Map(entries) => {
            for (key, value) in entries {
                let names_type =
                    matches!(key.text(), Some("apiVersion" | "kind")) && value.text().is_some();
                if !names_type {
                    push_leaves(value, leaves);
                }
            }
        }
    }
}

/// The values of a text that is made of KEY=VALUE lines, without their quotes. Any other text has none.
pub fn assigned_values(text: &str) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    for (start, line) in ranges::lines(text.as_bytes()) {
        let line = text[start..start + line.len()].trim_end();
        let is_section = line.starts_with('[') && line.ends_with(']');
        if line.is_empty() || line.starts_with(['#', ';']) || is_section {
            continue;
        }
        let Some((key, value)) = line.split_once('=') else {
            return Vec::new();
        };
        let key = key.trim_start_matches("export ").trim();
        let is_key = !key.is_empty()
            && key
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
        // A password may hold a `=` too, so a single line needs the name of an environment variable.
        let is_variable = key.chars().all(|c| c.is_ascii_uppercase() || c == '_');
        if !is_key || value.starts_with('=') || !is_variable && !text.trim().contains('\n') {
            return Vec::new();
        }
        let value = value.trim_start().trim_start_matches(['"', '\'']);
        let value_start = start + line.len() - value.len();
        let length = value.trim_end_matches(['"', '\'']).len();
        if length > 0 {
            values.push(value_start..value_start + length);
        }
    }
    values
}

pub fn is_pem_armour(line: &str) -> bool {
    let line = line.trim();
    (line.starts_with("-----BEGIN ") || line.starts_with("-----END "))
        && line
            .chars()
            .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || " -".contains(c))
}
