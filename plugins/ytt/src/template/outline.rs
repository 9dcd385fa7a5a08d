//! Lists a template's nodes in order, and gives each the comments that belong to it.

use base::{Result, Source, Span};
use yaml::Document;

use super::Dialect;
use crate::data::{Data, Item, Shape, read_key, read_scalar};

/// A document, an entry or an item. Those inside it follow it in the list.
pub struct Node {
    pub parent: Shape,
    /// If its value is a collection, that is empty.
    pub item: Item,
    pub span: Span,
    /// Where the value stands, if it is a scalar.
    pub value_span: Span,
    /// The number of the first node that is not inside it.
    pub end: usize,
    /// Each with whether it shares the node's line.
    pub comments: Vec<(Span, bool)>,
}

pub fn of(
    source: &Source,
    documents: &[Document],
    comments: Vec<Span>,
    dialect: Dialect,
) -> Result<Vec<Node>> {
    let (mut nodes, mut unmarked) = (Vec::new(), Vec::new());
    for document in documents {
        unmarked.extend(document.marker.is_none().then_some(nodes.len()));
        let span = document.marker.as_ref().unwrap_or(&document.root.span);
        list(
            &mut nodes,
            Shape::Documents,
            Data::Null,
            span,
            &document.root,
            dialect,
        )?;
    }
    let breaks: Vec<_> = memchr::memchr2_iter(b'\n', b'\r', source.bytes()).collect();
    let line = |span: &Span| breaks.partition_point(|&at| at < span.range.start);
    let owners = nodes
        .iter()
        .enumerate()
        .filter(|(number, _)| !unmarked.contains(number));
    let mut owners: Vec<_> = owners
        .map(|(number, node)| (line(&node.span), number))
        .collect();
    owners.sort_unstable();

    // One more document takes the comments at the end.
    let (last, span) = (
        nodes.len(),
        source.span(source.bytes().len()..source.bytes().len()),
    );
    let item = Item {
        span: Some(span.clone()),
        ..Item::default()
    };
    nodes.push(Node {
        parent: Shape::Documents,
        item,
        value_span: span.clone(),
        span,
        end: last + 1,
        comments: Vec::new(),
    });
    for comment in comments {
        let own_line = line(&comment);
        let below = owners.partition_point(|(line, _)| *line <= own_line);
        let beside = owners[..below].last().filter(|(line, _)| *line == own_line);
        // ytt does not see a comment after the `|` of a block scalar.
        if beside.is_some_and(|(_, number)| {
            nodes[*number].item.value.shape().is_none()
                && nodes[*number]
                    .value_span
                    .range
                    .contains(&comment.range.start)
        }) {
            continue;
        }
        let owner = beside
            .or(owners.get(below))
            .map_or(last, |(_, number)| *number);
        nodes[owner].comments.push((comment, beside.is_some()));
    }
    Ok(nodes)
}

fn list(
    nodes: &mut Vec<Node>,
    parent: Shape,
    key: Data,
    span: &Span,
    value: &yaml::Node,
    dialect: Dialect,
) -> Result<()> {
    let (number, item) = (
        nodes.len(),
        Item {
            key,
            span: Some(span.clone()),
            ..Item::default()
        },
    );
    nodes.push(Node {
        parent,
        item,
        span: span.clone(),
        value_span: value.span.clone(),
        end: 0,
        comments: Vec::new(),
    });
    nodes[number].item.value = if let Some(items) = value.items() {
        let mut from = value.resolved().span.range.start;
        for item in items {
            list(
                nodes,
                Shape::List,
                Data::Null,
                &item_place(from, &item.span),
                item,
                dialect,
            )?;
            from = item.span.range.end;
        }
        Data::many(Shape::List, Vec::new())
    } else if value.is_map() {
        for (key, value) in value.entries()? {
            list(
                nodes,
                Shape::Map,
                read_key(key, dialect.is_strict)?,
                &key.span,
                value,
                dialect,
            )?;
        }
        Data::many(Shape::Map, Vec::new())
    } else {
        read_scalar(value, dialect.is_strict)?
    };
    nodes[number].end = nodes.len();
    Ok(())
}

/// An item stands on the line of its `-`, `[` or `,`, which may be above its value. That mark comes after `from`.
fn item_place(from: usize, item: &Span) -> Span {
    let (text, mut at) = (item.source.bytes(), from);
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    while at < item.range.start {
        at = match text[at] {
            b'-' | b'[' | b',' if text[at..item.range.start].iter().any(is_break) => {
                return item.source.span(at..at + 1);
            }
            b'-' | b'[' | b',' => break,
            b'#' => at + text[at..].iter().take_while(|byte| !is_break(byte)).count(),
            b'&' | b'!' => {
                at + text[at..]
                    .iter()
                    .take_while(|byte| !byte.is_ascii_whitespace())
                    .count()
            }
            _ => at + 1,
        };
    }
    item.clone()
}
