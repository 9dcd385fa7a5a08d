//! One fault of one object, before it is traced and masked.

use base::{Diagnostic, Span};
use engine::Output;
use k8s::Identity;

use crate::rules::Rule;

pub struct Finding<'r> {
    pub rule: &'static str,
    pub is_error: bool,
    pub diagnostic: Diagnostic,
    /// Where it is, unless the diagnostic says so itself. This may lie in the stream of `output`.
    pub span: Option<Span>,
    pub object: Option<Identity>,
    /// The render that printed the object, or that the finding is about.
    pub output: Option<&'r Output>,
    /// A second place, with the words that lead to it.
    pub related: Option<(&'static str, &'r Output, Span)>,
    /// The keys on the way to the field. The message may quote them.
    pub keys: Vec<String>,
    /// The names in the object that the message quotes.
    pub names: Vec<String>,
}

impl<'r> Finding<'r> {
    pub fn new(rule: Rule, diagnostic: Diagnostic, output: Option<&'r Output>) -> Self {
        Self {
            rule: rule.name,
            is_error: rule.is_error,
            diagnostic,
            span: None,
            object: None,
            output,
            related: None,
            keys: Vec::new(),
            names: Vec::new(),
        }
    }

    pub fn at(self, object: &Identity, span: Span) -> Self {
        Self {
            object: Some(object.clone()),
            span: Some(span),
            ..self
        }
    }

    /// The controller's object whose render it belongs to.
    pub fn owner(&self) -> Option<&'r Identity> {
        Some(&self.output?.object()?.id)
    }
}

/// A message without the indexes of its paths, so that it reads the same for each item of a list.
pub fn without_indexes(message: &str) -> String {
    let mut pieces = message.split('[');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text.push('[');
        text.push_str(piece.trim_start_matches(|c: char| c.is_ascii_digit()));
    }
    text
}
