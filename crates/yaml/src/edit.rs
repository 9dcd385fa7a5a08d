//! Changes YAML as a controller does when it makes one object of others. What is copied keeps its position.

use base::{Result, Span};

use crate::{Kind, Node, Style};

pub fn text(text: &str, span: &Span) -> Node {
    node(Kind::Scalar(text.into()), Style::DoubleQuoted, span)
}

pub fn null(span: &Span) -> Node {
    node(Kind::Scalar("".into()), Style::Plain, span)
}

pub fn list(items: Vec<Node>, span: &Span) -> Node {
    node(Kind::List(items), Style::Block, span)
}

pub fn map(entries: Vec<(Node, Node)>, span: &Span) -> Node {
    node(Kind::Map(entries), Style::Block, span)
}

pub fn boolean(truth: bool, span: &Span) -> Node {
    node(Kind::Scalar(truth.to_string().into()), Style::Plain, span)
}

fn node(kind: Kind, style: Style, span: &Span) -> Node {
    Node {
        kind,
        style,
        tag: None,
        anchor: None,
        span: span.clone(),
    }
}

/// The field at the end of `path`, which is made, with the maps on the way, if it is not there.
pub fn field<'a>(map: &'a mut Node, path: &[&str]) -> Result<&'a mut Node> {
    let Some((key, rest)) = path.split_first() else {
        return Ok(map);
    };
    let entries = if map.is_null() {
        Vec::new()
    } else {
        map.entries()?
    };
    let mut entries: Vec<_> = entries
        .into_iter()
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    let place = entries
        .iter()
        .rposition(|(found, _)| found.text() == Some(key))
        .unwrap_or(entries.len());
    if place == entries.len() {
        entries.push((text(key, &map.span), null(&map.span)));
    }
    *map = node(Kind::Map(entries), Style::Block, &map.span);
    let Kind::Map(entries) = &mut map.kind else {
        unreachable!("it was just made a map")
    };
    field(&mut entries[place].1, rest)
}

pub fn set(map: &mut Node, path: &[&str], value: Node) -> Result<()> {
    field(map, path).map(|field| *field = value)
}

/// The items of the list at the end of `path`.
pub fn items<'a>(map: &'a mut Node, path: &[&str]) -> Result<&'a mut Vec<Node>> {
    let list = field(map, path)?;
    *list = node(
        Kind::List(crate::from_node(list)?),
        Style::Block,
        &list.span,
    );
    let Kind::List(items) = &mut list.kind else {
        unreachable!("it was just made a list")
    };
    Ok(items)
}

/// A map with these of its fields alone.
pub fn only(map: &Node, names: &[&str]) -> Result<Node> {
    let kept = map
        .entries()?
        .into_iter()
        .filter(|(key, _)| key.text().is_some_and(|key| names.contains(&key)));
    Ok(node(
        Kind::Map(
            kept.map(|(key, value)| (key.clone(), value.clone()))
                .collect(),
        ),
        Style::Block,
        &map.span,
    ))
}

/// Moves each position in recorded output to the file that wrote it.
pub fn retrace(node: &mut Node) {
    node.span = node.span.clone().traced();
    match &mut node.kind {
        Kind::List(items) => items.iter_mut().for_each(retrace),
        Kind::Map(entries) => entries
            .iter_mut()
            .flat_map(|(key, value)| [key, value])
            .for_each(retrace),
        Kind::Scalar(_) | Kind::Alias(_) => {}
    }
}
