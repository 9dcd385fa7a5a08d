//! Finds the `${NAME}` that stay in the output of a Kustomization without variables.
//!
//! Shells, dashboards and many programs use that form too, so only what looks like none of theirs is reported.

use base::{Diagnostic, Kind, Lint};
use k8s::Object;
use yaml::Node;

use crate::kinds::KUSTOMIZATION;

/// A longer text is a script or an embedded file.
const MAX_LENGTH: usize = 200;
/// A shell is likely to read what stands below these keys.
const COMMAND_KEYS: [&str; 3] = ["command", "args", "script"];

pub fn variables(object: &Object) -> Vec<Diagnostic> {
    // Its patches may hold variables for its own output.
    let substitutes_itself =
        KUSTOMIZATION.is_kind_of(&object.id) && object.spec("postBuild").is_some();
    let has_dollar = object.node.span.bytes().contains(&b'$');
    if !has_dollar || substitutes_itself || k8s::defined_kind(&object.node).is_some() {
        return Vec::new();
    }
    let mut texts = Vec::new();
    gather_texts(&object.node, &mut texts);
    // A name that the object also sets, as in `env`, is the program's own.
    let is_declared = |name: &str| texts.iter().any(|(text, _)| *text == name);
    let lint = |(text, node): &(&str, &Node)| {
        let is_short = text.len() <= MAX_LENGTH && !text.trim_end().contains('\n');
        let name = first_variable(text).filter(|name| is_short && !is_declared(name))?;
        let warning = Diagnostic::new(format!("the variable `{name}` is never substituted"))
            .at(node.span.clone())
            .with_help("the Kustomization that applies this has no variables in `postBuild`");
        Some(warning.of_kind(Kind::Lint(Lint::UnsubstitutedVariable)))
    };
    texts.iter().filter_map(lint).collect()
}

fn gather_texts<'a>(node: &'a Node, texts: &mut Vec<(&'a str, &'a Node)>) {
    if let Some(text) = node.text() {
        texts.push((text, node));
    } else if let Some(items) = node.items() {
        for item in items {
            gather_texts(item, texts);
        }
    } else {
        for (key, value) in node.entries().unwrap_or_default() {
            if !key.text().is_some_and(|key| COMMAND_KEYS.contains(&key)) {
                gather_texts(key, texts);
                gather_texts(value, texts);
            }
        }
    }
}

/// Only `${NAME}` and its forms with a default count.
fn first_variable(text: &str) -> Option<&str> {
    text.match_indices("${").find_map(|(at, _)| {
        let rest = &text[at + 2..];
        let (name, end) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic());
        let is_closed = ["}", ":=", ":-"].iter().any(|form| end.starts_with(form));
        (is_name && is_closed && !text[..at].ends_with('$')).then_some(name)
    })
}
