//! Builds [`Node`]s from events, resolves aliases, and refuses alias bombs.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use base::Source;
use compact_str::CompactString;

use crate::parser::{self, Error, Event, MAX_DEPTH, Problem, Properties};
use crate::{Comment, Document, Kind, Node, Style};

/// What aliases may add to one stream, in nodes. A long scalar counts as several.
const MAX_ALIASED_WEIGHT: usize = 2_000_000;
const BYTES_A_NODE: usize = 64;

/// Every document of a stream.
pub fn parse(source: &Source) -> Result<Vec<Document>, Error> {
    build(source, usize::MAX)
}

/// Every document, with its bytes: from its `---` up to the next one's.
pub fn parse_with_ranges(source: &Source) -> Result<Vec<(Document, Range<usize>)>, Error> {
    let documents = parse(source)?;
    let start = |document: &Document| {
        document
            .marker
            .as_ref()
            .map_or(0, |marker| marker.range.start)
    };
    let bounds: Vec<_> = documents
        .iter()
        .map(start)
        .chain([source.bytes().len()])
        .collect();
    Ok(documents
        .into_iter()
        .zip(bounds.windows(2).map(|pair| pair[0]..pair[1]))
        .collect())
}

/// The first document's root. Like Go's `yaml.Unmarshal`, this does not look at what follows it.
pub fn parse_first(source: &Source) -> Result<Option<Node>, Error> {
    Ok(build(source, 1)?.pop().map(|document| document.root))
}

fn build(source: &Source, most_documents: usize) -> Result<Vec<Document>, Error> {
    let mut builder = Builder {
        source,
        documents: Vec::new(),
        marker: None,
        comments: Vec::new(),
        open: Vec::new(),
        finished: Vec::new(),
        anchors: HashMap::new(),
        aliased_weight: 0,
    };
    parser::parse(source, most_documents, &mut |event, range| {
        builder.accept(event, range)
    })?;
    if let Some(last) = builder.documents.last_mut() {
        last.comments.append(&mut builder.comments);
    }
    Ok(builder.documents)
}

struct Builder<'a> {
    source: &'a Source,
    documents: Vec<Document>,
    marker: Option<Range<usize>>,
    comments: Vec<Comment>,
    open: Vec<Open<'a>>,
    /// The children of all open collections, so that each collection allocates once.
    finished: Vec<Node>,
    anchors: HashMap<&'a str, (Arc<Node>, Size)>,
    aliased_weight: usize,
}

struct Open<'a> {
    is_map: bool,
    style: Style,
    properties: Properties<'a>,
    start: usize,
    first_child: usize,
    size: Size,
}

/// Of a node with its aliases expanded.
#[derive(Clone, Copy)]
struct Size {
    weight: usize,
    height: usize,
}

impl<'a> Builder<'a> {
    #[inline]
    fn accept(&mut self, event: Event<'a>, range: Range<usize>) -> Result<(), Problem> {
        match event {
            Event::DocumentStart => self.marker = Some(range).filter(|marker| !marker.is_empty()),
            Event::DocumentEnd => {
                let marker = self.marker.take().map(|marker| self.source.span(marker));
                let comments = std::mem::take(&mut self.comments);
                self.documents
                    .extend(self.finished.pop().map(|root| Document {
                        root,
                        marker,
                        comments,
                    }));
                self.anchors.clear();
            }
            Event::Comment { on_own_line } => self.comments.push(Comment {
                span: self.source.span(range),
                on_own_line,
            }),
            Event::Scalar {
                text,
                style,
                properties,
            } => {
                let size = Size {
                    weight: 1 + text.len() / BYTES_A_NODE,
                    height: 0,
                };
                let text = if let Cow::Borrowed(text) = text {
                    CompactString::new(text)
                } else {
                    text.into()
                };
                self.add(Kind::Scalar(text), style, properties, range, size)?;
            }
            Event::Alias(name) => {
                let (target, size) = self
                    .anchors
                    .get(name)
                    .cloned()
                    .ok_or_else(|| Problem::UnknownAnchor(name.into()))?;
                if self.open.len() + size.height > MAX_DEPTH {
                    return Err(Problem::TooDeep);
                }
                self.charge(size)?;
                self.add(
                    Kind::Alias(target),
                    Style::Plain,
                    Properties::default(),
                    range,
                    size,
                )?;
            }
            Event::Start {
                is_map,
                style,
                properties,
            } => {
                // From here on the name means this node, which cannot hold itself.
                properties.anchor.map(|name| self.anchors.remove(name));
                let (first_child, size) = (
                    self.finished.len(),
                    Size {
                        weight: 1,
                        height: 1,
                    },
                );
                self.open.push(Open {
                    is_map,
                    style,
                    properties,
                    start: range.start,
                    first_child,
                    size,
                });
            }
            Event::End => {
                let Some(open) = self.open.pop() else {
                    return Ok(());
                };
                let last_child = self.finished[open.first_child..]
                    .last()
                    .filter(|_| range.is_empty());
                let end = last_child
                    .map_or(range.end, |child| child.span.range.end)
                    .max(open.start);
                let mut children = self.finished.drain(open.first_child..);
                let kind = if open.is_map {
                    let mut entries = Vec::with_capacity(children.len() / 2);
                    while let (Some(key), Some(value)) = (children.next(), children.next()) {
                        entries.push((key, value));
                    }
                    drop(children);
                    Kind::Map(entries)
                } else {
                    Kind::List(children.collect())
                };
                self.add(
                    kind,
                    open.style,
                    open.properties,
                    open.start..end,
                    open.size,
                )?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add(
        &mut self,
        kind: Kind,
        style: Style,
        properties: Properties<'a>,
        range: Range<usize>,
        size: Size,
    ) -> Result<(), Problem> {
        if let Some(parent) = self.open.last_mut() {
            parent.size.weight += size.weight;
            parent.size.height = parent.size.height.max(size.height + 1);
        }
        self.finished.push(Node {
            kind,
            style,
            tag: properties.tag,
            anchor: None,
            span: self.source.span(range),
        });
        properties
            .anchor
            .map_or(Ok(()), |name| self.name_last(name, size))
    }

    #[cold]
    fn name_last(&mut self, name: &'a str, size: Size) -> Result<(), Problem> {
        self.charge(size)?;
        if let Some(node) = self.finished.last_mut() {
            node.anchor = Some(name.into());
            self.anchors.insert(name, (Arc::new(node.clone()), size));
        }
        Ok(())
    }

    fn charge(&mut self, size: Size) -> Result<(), Problem> {
        self.aliased_weight += size.weight;
        if self.aliased_weight > MAX_ALIASED_WEIGHT {
            Err(Problem::TooManyAliases)
        } else {
            Ok(())
        }
    }
}
