//! An object as it stands in one stream, and the origins of its fields there.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use base::{Origin, OriginKind, Origins, Source, Span};
use manifest::{Manifest, Path, Places, Step};
use yaml::{Node, Preset};

pub struct Version {
    pub object: Manifest,
    pub node: Node,
}

/// The file and line that wrote an object's `kind`.
pub type KindOrigin = (String, usize);

/// A field, or the object itself.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    key: Option<&'a Node>,
    value: &'a Node,
}

/// Finds the fields of a version. It reads each map once, however many of its entries are asked for.
pub struct Fields<'a> {
    version: &'a Version,
    places: Places<'a>,
    maps: HashMap<*const Node, HashMap<String, Field<'a>>>,
}

/// What cannot be read is left out: a stage may print any text.
pub fn read_all(stream: &Source) -> Vec<Version> {
    let nodes = manifest::nodes(stream).unwrap_or_default().into_iter();
    nodes
        .filter_map(|node| {
            Some(Version {
                object: Manifest::read(&node).ok()?,
                node,
            })
        })
        .collect()
}

impl Version {
    pub fn whole(&self) -> Field<'_> {
        Field {
            key: None,
            value: &self.node,
        }
    }

    pub fn fields(&self) -> Fields<'_> {
        Fields {
            version: self,
            places: Places::new(&self.object.content),
            maps: HashMap::new(),
        }
    }

    /// The line that wrote its `kind`, and the calls that passed it on.
    pub fn makers(&self) -> Vec<Span> {
        let kind = self.whole().entry("kind").and_then(|kind| kind.key);
        kind.unwrap_or(&self.node)
            .span
            .origin()
            .map(writers)
            .unwrap_or_default()
    }

    /// What stays when it is renamed. Some stages pass on the origin of a key, and others that of its value.
    pub fn kind_origins(&self) -> Vec<KindOrigin> {
        let nodes = self
            .whole()
            .entry("kind")
            .into_iter()
            .flat_map(|kind| kind.key.into_iter().chain([kind.value]));
        let spans = nodes
            .filter_map(|node| node.span.origin())
            .map(|origin| origin.span);
        spans
            .map(|span| (span.source.name().to_owned(), span.line()))
            .collect()
    }
}

impl<'a> Fields<'a> {
    /// `path` has no wildcards, and counts in the object's content.
    pub fn at(&mut self, path: &Path) -> Option<Field<'a>> {
        let path = self.places.by_indexes(path)?;
        let whole = self.version.whole();
        if let [Step::Key(top), rest @ ..] = &path.0[..]
            && top == "data"
            && self.version.object.id.is_secret()
            && let Some(found) = whole
                .entry("stringData")
                .and_then(|it| self.below(it, rest))
        {
            return Some(found);
        }
        self.below(whole, &path.0)
    }

    fn below(&mut self, start: Field<'a>, steps: &[Step]) -> Option<Field<'a>> {
        steps.iter().try_fold(start, |field, step| match step {
            Step::Key(name) => {
                let map = self.maps.entry(std::ptr::from_ref(field.value));
                let map = map.or_insert_with(|| field.entries().collect());
                map.get(name.as_str()).copied()
            }
            Step::Index(index) => Some(Field {
                key: None,
                value: field.value.items()?.get(*index)?,
            }),
            _ => None,
        })
    }
}

impl<'a> Field<'a> {
    pub fn entry(self, name: &str) -> Option<Self> {
        let named = self.entries().filter(|(key, _)| key == name);
        named.last().map(|(_, field)| field)
    }

    fn entries(self) -> impl Iterator<Item = (String, Self)> {
        let entries = self.value.entries().unwrap_or_default();
        entries.into_iter().filter_map(|(key, value)| {
            let name = key.key(&Preset::KUBERNETES).ok()?.to_string();
            let key = Some(key);
            Some((name, Self { key, value }))
        })
    }

    /// The origin of a scalar is its own, and that of any other value is its key's.
    fn origin(self) -> Option<Origin> {
        let is_written_scalar = self.value.text().is_some() && !self.value.span.range.is_empty();
        match self.key {
            Some(key) if !is_written_scalar => key.span.origin(),
            _ => self.value.span.origin(),
        }
    }

    /// Its own origin, and those of a scalar's further pieces.
    pub fn pieces(self) -> Vec<Origin> {
        let further = if self.value.text().is_some() {
            self.origins()
        } else {
            Origins::NONE
        };
        self.origin()
            .into_iter()
            .chain(further.iter().cloned())
            .collect()
    }

    /// The origins of all of its text.
    pub fn origins(self) -> Origins {
        let Range { start, end } = self.value.resolved().span.range;
        let start = match self.key {
            Some(key) if start == end => key.span.range.start.min(start),
            _ => start,
        };
        self.value
            .span
            .source
            .origins()
            .map_or(Origins::NONE, |origins| origins.slice(start..end))
    }
}

/// The line that wrote a piece, and then the calls that passed it on. One of the stage's values counts as
/// written where it was printed.
pub fn writers(
    Origin {
        span,
        kind,
        via,
        feed,
        ..
    }: Origin,
) -> Vec<Span> {
    let is_printed_value = kind == OriginKind::Data && !via.is_empty() && !feed.is_empty();
    let mut spans: Vec<_> = [span]
        .into_iter()
        .chain(via)
        .skip(usize::from(is_printed_value))
        .map(Span::traced)
        .collect();
    // A library chart passes a value through the same helper many times.
    let mut seen = HashSet::new();
    spans.retain(|span| seen.insert((span.source.name().to_owned(), span.line())));
    spans
}
