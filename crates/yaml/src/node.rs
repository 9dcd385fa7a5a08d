//! The tree: YAML as it was written, before any scalar has a type.

use std::ops::Deref;
use std::sync::Arc;

use base::{Diagnostic, Result, Span};
use compact_str::CompactString;

use crate::scalar::spells_null;
use crate::{Preset, Scalar};

#[derive(Clone, Debug)]
pub struct Document {
    pub root: Node,
    /// The `---` that opens it, if there is one.
    pub marker: Option<Span>,
    /// In order, those before the marker too. Each tool has its own rule for which node owns which.
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug)]
pub struct Comment {
    /// From the `#` to the end of the line.
    pub span: Span,
    pub on_own_line: bool,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub style: Style,
    /// The standard tags are in their short form: `!!str`. YAML's `?` leaves the type to the text, as no tag does.
    pub tag: Option<Label>,
    pub anchor: Option<Label>,
    pub span: Span,
}

/// A tag or an anchor. Few nodes have one, so it takes only the room of a pointer in the others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label(Box<CompactString>);

impl<T: Into<CompactString>> From<T> for Label {
    fn from(text: T) -> Self {
        Self(Box::new(text.into()))
    }
}

impl Deref for Label {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// With escapes and folding undone.
    Scalar(CompactString),
    List(Vec<Node>),
    /// In order, with repeated keys and `<<` as written.
    Map(Vec<(Node, Node)>),
    /// What the alias stands for. The tree's depth and size were checked with all of these expanded.
    Alias(Arc<Node>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
    /// A list or map laid out by indentation.
    Block,
    /// A list or map in brackets.
    Flow,
}

impl Node {
    /// The node itself, or the one that an alias stands for.
    #[inline]
    pub fn resolved(&self) -> &Node {
        match &self.kind {
            Kind::Alias(target) => target,
            _ => self,
        }
    }

    /// A scalar's text, whatever its type.
    #[inline]
    pub fn text(&self) -> Option<&str> {
        match &self.resolved().kind {
            Kind::Scalar(text) => Some(text),
            _ => None,
        }
    }

    #[inline]
    pub fn items(&self) -> Option<&[Node]> {
        match &self.resolved().kind {
            Kind::List(items) => Some(items),
            _ => None,
        }
    }

    #[inline]
    pub fn is_map(&self) -> bool {
        matches!(self.resolved().kind, Kind::Map(_))
    }

    /// Null is spelled the same in every preset.
    #[inline]
    pub fn is_null(&self) -> bool {
        self.text().is_some_and(spells_null)
            && matches!(self.scalar(&Preset::KUBERNETES), Ok(Some(Scalar::Null)))
    }

    /// A map's entries with each `<<` expanded in its place; of two equal keys the later one counts.
    pub fn entries(&self) -> Result<Vec<(&Node, &Node)>> {
        let mut entries = Vec::new();
        self.push_entries(&mut entries)?;
        Ok(entries)
    }

    fn push_entries<'a>(&'a self, out: &mut Vec<(&'a Node, &'a Node)>) -> Result<()> {
        let Kind::Map(entries) = &self.resolved().kind else {
            return Err(self.expected("a map"));
        };
        out.reserve(entries.len());
        for (key, value) in entries {
            match &value.kind {
                _ if !key.is_merge_key() => out.push((key, value)),
                Kind::List(maps) => maps
                    .iter()
                    .rev()
                    .try_for_each(|map| map.push_entries(out))?,
                _ => value.push_entries(out)?,
            }
        }
        Ok(())
    }

    #[inline]
    pub fn is_merge_key(&self) -> bool {
        matches!(&self.kind, Kind::Scalar(text) if text == "<<")
            && self
                .tag
                .as_deref()
                .map_or(self.style == Style::Plain, |tag| tag == "!!merge")
    }

    /// The value under a key, if this is a map and has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Kind::Map(own) = &self.resolved().kind else {
            return None;
        };
        let is_wanted = |found: &Node| found.text() == Some(key);
        if own.iter().any(|(found, _)| found.is_merge_key()) {
            return self
                .entries()
                .ok()?
                .into_iter()
                .rfind(|(found, _)| is_wanted(found))
                .map(|(_, value)| value);
        }
        own.iter()
            .rfind(|(found, _)| is_wanted(found))
            .map(|(_, value)| value)
    }

    /// The text of the scalar at the end of a way through maps. Empty if there is none.
    pub fn text_at(&self, path: &[&str]) -> &str {
        path.iter()
            .try_fold(self, |node, key| node.get(key))
            .and_then(Self::text)
            .unwrap_or_default()
    }

    /// The error for a node of the wrong kind. It names no value, which might be secret.
    pub fn expected(&self, wanted: &str) -> Diagnostic {
        let found = match self.scalar(&Preset::KUBERNETES) {
            Ok(None) if self.is_map() => "a map",
            Ok(None) => "a list",
            Ok(Some(Scalar::Null)) => "nothing",
            Ok(Some(Scalar::Bool(_))) => "a boolean",
            Ok(Some(Scalar::Int(_) | Scalar::Float(_))) => "a number",
            Ok(Some(Scalar::Str(_))) | Err(_) => "a string",
        };
        Diagnostic::new(format!("expected {wanted}, found {found}")).at(self.span.clone())
    }
}
