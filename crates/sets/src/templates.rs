//! Runs templates on parameters that remember where they were given.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use base::reads::{Feed, Tag};
use base::{Origin, OriginKind, Origins, Result, Source, Span};
use go::time::Time;
use gotemplate::yaml::{NOT_ENCODABLE, encode, from_yaml};
use gotemplate::{Call, Host, Machine, Map, MissingKey, Template, TemplateSet, Text, Value};
use stage::{Context, World};
use yaml::{Node, Preset};

/// Runs the templates of one set, for one render.
pub struct Templates<'a> {
    pub cx: &'a Context<'a>,
    /// Where each scalar was given. Only strings have origins of their own, so its key carries the tag.
    places: RefCell<HashMap<Tag, Span>>,
    runs: Cell<usize>,
}

struct SetHost {
    world: Arc<dyn World>,
    seed: [u8; 32],
    parameters: Map,
}

impl<'a> Templates<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self {
            cx,
            places: RefCell::default(),
            runs: Cell::new(0),
        }
    }

    /// Every number becomes a float.
    pub fn value_of(&self, node: &Node) -> Result<Value> {
        if let Some(items) = node.items() {
            let items = items.iter().map(|item| self.value_of(item));
            return Ok(items.collect::<Result<Vec<_>>>()?.into());
        } else if !node.is_map() {
            let mut own = node.resolved().clone();
            own.span = own.span.traced();
            return from_yaml(&own, true);
        }
        let map = Map::default();
        for (key, inner) in node.entries()? {
            let key = key.key(&Preset::KUBERNETES)?;
            let value = self.value_of(inner)?;
            if inner.text().is_some() {
                self.insert(&map, &key, value, &self.place_of(&inner.resolved().span));
            } else {
                map.insert(&*key, value);
            }
        }
        Ok(map.into())
    }

    /// Like [`Self::value_of`], for what must be a map. Null is an empty one.
    pub fn map_of(&self, node: &Node) -> Result<Map> {
        match self.value_of(node)? {
            Value::Map(map) => Ok(map),
            Value::Nil => Ok(Map::default()),
            _ => Err(node.expected("a map")),
        }
    }

    /// Sets a scalar that was given at `place`. The tag tells whether a template has read it.
    pub fn insert(&self, map: &Map, key: &str, value: Value, place: &Span) -> Tag {
        let tag = Tag::default();
        self.places.borrow_mut().insert(tag.clone(), place.clone());
        let origins = Origins::whole(Origin {
            kind: OriginKind::Data,
            feed: Feed::from_iter([tag.clone()]),
            ..Origin::computed(place.clone())
        });
        let value = match value {
            Value::Str(text) => text.with_origins(origins.clone()).into(),
            other => other,
        };
        let key = Text::from(key).with_origins(origins);
        map.remove(&key);
        map.insert(key, value);
        tag
    }

    /// A template gets `parameters` from [`parameters`], and `dot` as its dot.
    pub fn run(
        &self,
        template: &Template,
        parameters: &Map,
        dot: Value,
        missing_key: MissingKey,
    ) -> Result<Text> {
        let run = self.runs.replace(self.runs.get() + 1);
        let host = SetHost {
            world: self.cx.world.clone(),
            seed: self.cx.seeds().for_file(&run.to_be_bytes()),
            parameters: parameters.clone(),
        };
        let none = TemplateSet::default();
        let mut machine = Machine::new(&none, &host, self.cx.budget, true);
        machine.missing_key = missing_key;
        machine.run_nested(template, dot)
    }

    /// Where the parameter was given that went into a piece of output, if one did.
    pub(crate) fn parameter_in(&self, piece: &Origin) -> Option<Span> {
        if piece.kind == OriginKind::Data {
            return Some(piece.span.clone());
        }
        let places = self.places.borrow();
        let read = piece.feed.tags().iter().filter_map(|tag| places.get(tag));
        read.min_by_key(|place| (place.source.name(), place.range.start))
            .cloned()
    }

    /// For text that a template has made, that is where its first parameter was given.
    pub fn place_of(&self, span: &Span) -> Span {
        let pieces = span
            .source
            .origins()
            .map(|all| all.slice(span.range.clone()));
        let first =
            pieces.and_then(|pieces| pieces.iter().find_map(|piece| self.parameter_in(piece)));
        first.unwrap_or_else(|| span.clone().traced())
    }
}

/// A string of an object, as the text of a template.
pub fn text_of(text: &str, span: &Span) -> Source {
    let origins = origins_of_filled(text, span)
        .unwrap_or_else(|| Origins::of_data(text.as_bytes(), span).into_template());
    Source::generated("the template", text.to_owned(), origins)
}

/// The origins of a string of an object, which a set may have filled.
pub fn origins_of(text: &str, span: &Span) -> Origins {
    origins_of_filled(text, span).unwrap_or_else(|| Origins::of_data(text.as_bytes(), span))
}

pub(crate) fn origins_of_filled(text: &str, span: &Span) -> Option<Origins> {
    let all = span
        .source
        .origins()
        .filter(|all| !all.is_empty() && span.bytes() == text.as_bytes())?;
    Some(all.slice(span.range.clone()))
}

/// The parameters of the running template, for a function that gives them to it.
pub fn parameters(call: &Call) -> Map {
    let host = (call.machine.host as &dyn Any).downcast_ref::<SetHost>();
    host.map(|host| host.parameters.clone()).unwrap_or_default()
}

/// Writes a value as YAML, with its final line feed.
pub fn to_yaml(call: &Call, value: Value) -> Result<Text> {
    let own = Origin::computed(call.span());
    Ok(encode(&value, true, Some(own))?
        .ok_or(NOT_ENCODABLE)?
        .into())
}

impl Host for SetHost {
    fn now(&self) -> Time {
        self.world.now()
    }

    fn seed_for(&self, _: &Text) -> [u8; 32] {
        self.seed
    }
}
