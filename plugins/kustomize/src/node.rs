//! Reads and edits YAML nodes whose aliases have been expanded.
//!
//! kustomize edits YAML text, not values, so a scalar's style and tag decide its type after an edit: a number
//! that replaces a quoted scalar is a string. Plain text that must stay a string is tagged `!!str`.

use base::{Result, Span, bail};
use yaml::parser::MAX_DEPTH;
use yaml::{Kind, Node, Preset, Scalar, Style};

const MAX_NODES: usize = 1_000_000;
const MAX_STEPS: usize = 200;
const STRING: &str = "!!str";
const OPEN: &str = "?";
/// Ends the anchor of a shared scalar that has been edited; see [`spread_edits`].
const EDITED: char = '!';

/// A scalar made this way gets its type from its text.
pub fn new(kind: Kind, span: &Span) -> Node {
    let style = if matches!(kind, Kind::Scalar(_)) {
        Style::Plain
    } else {
        Style::Block
    };
    Node {
        kind,
        style,
        tag: None,
        anchor: None,
        span: span.clone(),
    }
}

pub fn plain(text: impl Into<String>, span: &Span) -> Node {
    new(Kind::Scalar(text.into().into()), span)
}

/// Like [`plain`], but the type stays open: other text may change it, and a merge makes it a string.
pub fn untyped(text: String, span: &Span) -> Node {
    Node {
        tag: Some(OPEN.into()),
        ..plain(text, span)
    }
}

pub fn is_untyped(node: &Node) -> bool {
    node.tag.as_deref() == Some(OPEN)
}

/// What a strategic merge does to each scalar that it passes.
pub fn quote_if_ambiguous(mut node: Node) -> Node {
    if matches!(
        (node.style, node.tag.as_deref()),
        (Style::Plain, Some(STRING | OPEN))
    ) {
        (node.style, node.tag) = (
            Preset::KYAML.style_of(node.text().unwrap_or_default()),
            None,
        );
    }
    node
}

pub fn string(text: impl Into<String>, span: &Span) -> Node {
    let text = text.into();
    Node {
        style: Preset::KYAML.style_of(&text),
        ..plain(text, span)
    }
}

pub fn empty_map(span: &Span) -> Node {
    new(Kind::Map(Vec::new()), span)
}

pub trait Edit {
    /// Empty unless this is a map.
    fn pairs(&self) -> &[(Node, Node)];
    fn field(&self, name: &str) -> Option<&Node>;
    fn field_mut(&mut self, name: &str) -> Option<&mut Node>;
    /// Empty for null, a list or a map.
    fn text_or_empty(&self) -> &str;
    fn text_of(&self, name: &str) -> &str;
    fn is_string(&self) -> bool;
    /// Null, `{}` or `[]`.
    fn is_blank(&self) -> bool;
    fn pairs_mut(&mut self) -> Result<&mut Vec<(Node, Node)>>;
    /// Null has no items.
    fn items_mut(&mut self) -> Result<&mut [Node]>;
    /// Adds the field if it is absent.
    fn field_or(&mut self, name: &str, make: impl FnOnce() -> Node) -> Result<&mut Node>;
    fn set(&mut self, name: &str, value: Node) -> Result<()>;
    fn remove(&mut self, name: &str) -> Option<Node>;
    /// The new value takes over the style of the old one, unless that was an empty map or list.
    fn overwrite(&mut self, value: Node);
    fn set_string(&mut self, text: impl Into<String>, span: &Span) -> Result<()>;
    /// Changes a scalar's text and keeps its type.
    fn set_text(&mut self, text: String, span: &Span) -> Result<()>;
}

impl Edit for Node {
    fn pairs(&self) -> &[(Node, Node)] {
        if let Kind::Map(pairs) = &self.kind {
            pairs
        } else {
            &[]
        }
    }

    fn field(&self, name: &str) -> Option<&Node> {
        self.pairs()
            .iter()
            .find(|(key, _)| key.text() == Some(name))
            .map(|(_, value)| value)
    }

    fn field_mut(&mut self, name: &str) -> Option<&mut Node> {
        let Kind::Map(pairs) = &mut self.kind else {
            return None;
        };
        pairs
            .iter_mut()
            .find(|(key, _)| key.text() == Some(name))
            .map(|(_, value)| value)
    }

    fn text_or_empty(&self) -> &str {
        self.text().filter(|_| !self.is_null()).unwrap_or_default()
    }

    fn text_of(&self, name: &str) -> &str {
        self.field(name).map_or("", Edit::text_or_empty)
    }

    fn is_string(&self) -> bool {
        matches!(self.scalar(&Preset::KYAML), Ok(Some(Scalar::Str(_))))
    }

    fn is_blank(&self) -> bool {
        self.is_null()
            || self.is_map() && self.pairs().is_empty()
            || self.items().is_some_and(<[_]>::is_empty)
    }

    fn pairs_mut(&mut self) -> Result<&mut Vec<(Node, Node)>> {
        match self {
            Node {
                kind: Kind::Map(pairs),
                ..
            } => Ok(pairs),
            _ => Err(self.expected("a map")),
        }
    }

    fn items_mut(&mut self) -> Result<&mut [Node]> {
        match self {
            Node {
                kind: Kind::List(items),
                ..
            } => Ok(items),
            _ if self.is_null() => Ok(&mut []),
            _ => Err(self.expected("a list")),
        }
    }

    fn field_or(&mut self, name: &str, make: impl FnOnce() -> Node) -> Result<&mut Node> {
        let pairs = self.pairs_mut()?;
        let at = pairs
            .iter()
            .position(|(key, _)| key.text() == Some(name))
            .unwrap_or_else(|| {
                let value = make();
                pairs.push((string(name, &value.span), value));
                pairs.len() - 1
            });
        Ok(&mut pairs[at].1)
    }

    fn set(&mut self, name: &str, value: Node) -> Result<()> {
        match self.field_mut(name) {
            Some(old) => old.overwrite(value),
            None => drop(self.field_or(name, || value)?),
        }
        Ok(())
    }

    fn remove(&mut self, name: &str) -> Option<Node> {
        let Kind::Map(pairs) = &mut self.kind else {
            return None;
        };
        Some(
            pairs
                .remove(pairs.iter().position(|(key, _)| key.text() == Some(name))?)
                .1,
        )
    }

    fn overwrite(&mut self, mut value: Node) {
        if self.text().is_some() && value.text().is_some() {
            if self.style == Style::Plain && value.style != Style::Plain {
                value.tag.get_or_insert_with(|| STRING.into());
            }
            value.style = self.style;
        } else if self.text().is_none() && value.text().is_none() && !self.is_blank() {
            value.style = self.style;
        }
        value.anchor = self
            .anchor
            .take()
            .map(|anchor| format!("{}{EDITED}", anchor.trim_end_matches(EDITED)).into());
        *self = value;
    }

    fn set_string(&mut self, text: impl Into<String>, span: &Span) -> Result<()> {
        self.text().ok_or_else(|| self.expected("a string"))?;
        self.overwrite(string(text, span));
        Ok(())
    }

    fn set_text(&mut self, text: String, span: &Span) -> Result<()> {
        if is_untyped(self) {
            self.overwrite(untyped(text, span));
            return Ok(());
        }
        let value = plain(text.clone(), span);
        let misfit = match (self.scalar(&Preset::KYAML)?, value.scalar(&Preset::KYAML)?) {
            (Some(Scalar::Str(_)) | None, _) => return self.set_string(text, span),
            (Some(Scalar::Null), Some(Scalar::Null))
            | (Some(Scalar::Bool(_)), Some(Scalar::Bool(_)))
            | (Some(Scalar::Int(_) | Scalar::Float(_)), Some(Scalar::Int(_)))
            | (Some(Scalar::Float(_)), Some(Scalar::Float(_))) => None,
            (Some(Scalar::Null), _) => Some("null"),
            (Some(Scalar::Bool(_)), _) => Some("a boolean"),
            (Some(_), _) => Some("a number"),
        };
        if let Some(wanted) = misfit {
            let error = value
                .expected(wanted)
                .with_note_at("it must have the type of", self.span.clone());
            return Err(error.with_help("put the value that is replaced in quotes"));
        }
        self.overwrite(value);
        Ok(())
    }
}

/// Parents come before their children. Keys are not visited.
pub fn walk(node: &mut Node, visit: &mut impl FnMut(&mut Node) -> Result<()>) -> Result<()> {
    visit(node)?;
    match &mut node.kind {
        Kind::Map(pairs) => pairs
            .iter_mut()
            .try_for_each(|(_, value)| walk(value, visit)),
        Kind::List(items) => items.iter_mut().try_for_each(|item| walk(item, visit)),
        _ => Ok(()),
    }
}

/// Leaves each scalar its type and takes its style, so that none passes to what replaces it.
pub fn unstyle(root: &mut Node) -> Result<()> {
    walk(root, &mut |node| {
        if node.text().is_none() {
            node.style = Style::Block;
        } else if std::mem::replace(&mut node.style, Style::Plain) != Style::Plain {
            node.tag.get_or_insert_with(|| STRING.into());
        }
        Ok(())
    })
}

/// For a path that may create the fields on its way.
pub fn check_steps(count: usize) -> Result<()> {
    if count > MAX_STEPS {
        bail!("a path may have {MAX_STEPS} steps");
    }
    Ok(())
}

/// To be called after a list or map is put into an object, which can double it or sink it deeper each time.
pub fn check_size(root: &Node) -> Result<()> {
    check_size_at(root, 0)
}

/// Checks only a part of an object, which lies at this depth.
pub fn check_size_at(part: &Node, depth: usize) -> Result<()> {
    let (mut pending, mut weight) = (vec![(part, depth)], 0);
    while let Some((node, depth)) = pending.pop() {
        weight += 1 + node.text().map_or(0, str::len) / size_of::<Node>();
        if depth > MAX_DEPTH || weight > MAX_NODES {
            bail!(
                "this makes the object too {}",
                if depth > MAX_DEPTH { "deep" } else { "large" }
            );
        }
        let children = node
            .items()
            .into_iter()
            .flatten()
            .chain(node.pairs().iter().map(|(_, value)| value));
        pending.extend(children.map(|child| (child, depth + 1)));
    }
    Ok(())
}

/// In kustomize, a label that one step adds to several places of an object is one value: a later edit of the
/// label changes the selector too. Here such scalars bear the same anchor, and this copies an edit to all of them.
pub fn spread_edits(root: &mut Node) -> Result<()> {
    let mut edited = Vec::new();
    walk(root, &mut |node| {
        if let Some(anchor) = node
            .anchor
            .as_deref()
            .and_then(|anchor| anchor.strip_suffix(EDITED))
        {
            node.anchor = Some(anchor.into());
            edited.push(node.clone());
        }
        Ok(())
    })?;
    walk(root, &mut |node| {
        if let Some(latest) = edited.iter().rfind(|edit| edit.anchor == node.anchor) {
            *node = latest.clone();
        }
        Ok(())
    })
}
