//! YAML as ytt holds it: ordered, with a position and annotations on each document, entry and item.
//!
//! Collections are shared until one is changed, so copying a document costs nothing.

mod convert;
mod objects;
mod outdated;
mod places;
mod read;
mod write;

use std::cell::Cell;
use std::rc::Rc;

use base::reads::Feed;
use base::{Diagnostic, Span};
use starlark::{Args, Bytes};

pub use objects::{Fragment, Record};
pub use places::Places;
pub use read::{read_documents, read_key, read_scalar};
pub use write::write_documents;

#[derive(Clone, Default)]
pub enum Data {
    #[default]
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(Bytes),
    Many(Rc<Collection>),
}

#[derive(Clone)]
pub struct Collection {
    pub shape: Shape,
    pub items: Vec<Item>,
    /// Made of a dict or a list, which it turns back into when code takes it out of a fragment.
    pub is_plain: bool,
    /// Whether `overlay.apply` has replaced it.
    is_outdated: Cell<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Map,
    List,
    Documents,
}

/// A document, a map's entry or a list's item. An entry has a key; while overlays run,
/// a document's key says which file it is in.
#[derive(Clone, Default)]
pub struct Item {
    pub key: Data,
    pub value: Data,
    pub annotations: Vec<Rc<Annotation>>,
    pub span: Option<Span>,
    /// The data values that its value was made from.
    pub feed: Feed,
}

/// `#@name arguments`
pub struct Annotation {
    pub name: Rc<str>,
    pub args: Args,
    pub span: Span,
}

impl Shape {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Map => "a map",
            Self::List => "an array",
            Self::Documents => "a set of documents",
        }
    }
}

impl Data {
    pub fn many(shape: Shape, items: Vec<Item>) -> Self {
        Self::Many(Rc::new(Collection {
            shape,
            items,
            is_plain: false,
            is_outdated: Cell::new(false),
        }))
    }

    pub fn text(text: &str) -> Self {
        Self::Str(text.as_bytes().into())
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn shape(&self) -> Option<Shape> {
        if let Self::Many(collection) = self {
            Some(collection.shape)
        } else {
            None
        }
    }

    /// A scalar has none.
    pub fn items(&self) -> &[Item] {
        if let Self::Many(collection) = self {
            &collection.items
        } else {
            &[]
        }
    }

    pub fn items_mut(&mut self, shape: Shape) -> Result<&mut Vec<Item>, Diagnostic> {
        let (fits, found) = (self.shape() == Some(shape), self.noun());
        match self {
            Self::Many(collection) if fits => Ok(&mut Rc::make_mut(collection).items),
            _ => Err(format!("expected {}, found {found}", shape.noun()).into()),
        }
    }

    /// Gives `feed` to each value inside that is not a map, and has none yet. A struct keeps only those of its fields.
    pub fn feed_leaves(&mut self, feed: &Feed) {
        let Self::Many(collection) = self else {
            return;
        };
        for item in &mut Rc::make_mut(collection).items {
            if !item.feed.is_empty() {
                continue;
            }
            if item.value.shape() != Some(Shape::Map) {
                item.feed = feed.clone();
            }
            item.value.feed_leaves(feed);
        }
    }

    pub fn get(&self, key: &Data) -> Option<&Data> {
        self.items()
            .iter()
            .find(|item| item.key.equals(key))
            .map(|item| &item.value)
    }

    /// Such a document is not printed. An empty dict or list is.
    pub fn is_empty(&self) -> bool {
        self.is_null()
            || matches!(self, Self::Many(collection) if collection.items.is_empty() && !collection.is_plain)
    }

    /// Forgets which collections were dicts and lists, as whatever an overlay touches does.
    pub fn into_nodes(self) -> Self {
        self.as_nodes().unwrap_or(self)
    }

    /// `None` if nothing in it is plain, so that it stays shared.
    fn as_nodes(&self) -> Option<Self> {
        let Self::Many(collection) = self else {
            return None;
        };
        let mut changed = collection.is_plain.then(|| collection.items.clone());
        for (index, item) in collection.items.iter().enumerate() {
            if let Some(value) = item.value.as_nodes() {
                changed.get_or_insert_with(|| collection.items.clone())[index].value = value;
            }
        }
        changed.map(|items| {
            Self::Many(Rc::new(Collection {
                shape: collection.shape,
                items,
                is_plain: false,
                is_outdated: collection.is_outdated.clone(),
            }))
        })
    }

    /// The documents that stand for this value in a text.
    pub fn as_documents(&self) -> Vec<Item> {
        match self.shape() {
            Some(Shape::Documents) => self
                .items()
                .iter()
                .filter(|document| !document.value.is_empty())
                .cloned()
                .collect(),
            _ if self.is_null() => Vec::new(),
            _ => vec![Item::of(self.clone())],
        }
    }

    /// Types count: 1 is not 1.0.
    pub fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Str(a), Self::Str(b)) => a == b,
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Many(a), Self::Many(b)) => {
                let is_same =
                    |(a, b): (&Item, &Item)| a.key.equals(&b.key) && a.value.equals(&b.value);
                a.shape == b.shape
                    && a.items.len() == b.items.len()
                    && a.items.iter().zip(&b.items).all(is_same)
            }
            _ => false,
        }
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Str(_) => "a string",
            Self::Many(collection) => collection.shape.noun(),
        }
    }

    /// It names no value, which might be secret.
    pub fn expected(&self, wanted: &str) -> Diagnostic {
        Diagnostic::new(format!("expected {wanted}, found {}", self.noun()))
    }

    /// A key, for a message.
    pub fn label(&self) -> String {
        self.to_value().to_str().map_or(self.noun().into(), |text| {
            String::from_utf8_lossy(&text).into_owned()
        })
    }

    /// The first annotation, at any depth, whose name begins so.
    pub fn find_annotation(&self, prefix: &str) -> Option<&Annotation> {
        self.items().iter().find_map(|item| {
            let own = item
                .annotations
                .iter()
                .find(|annotation| annotation.name.starts_with(prefix));
            own.map(|annotation| &**annotation)
                .or_else(|| item.value.find_annotation(prefix))
        })
    }
}

impl Item {
    pub fn of(value: Data) -> Self {
        Self {
            value,
            ..Self::default()
        }
    }

    pub fn entry(key: Data, value: Data) -> Self {
        Self {
            key,
            value,
            ..Self::default()
        }
    }

    /// Of two with one name, the later counts.
    pub fn annotation(&self, name: &str) -> Option<&Rc<Annotation>> {
        self.annotations
            .iter()
            .rfind(|annotation| &*annotation.name == name)
    }

    pub fn refuse_documents(&self) -> Result<(), Diagnostic> {
        if self.value.shape() != Some(Shape::Documents) {
            return Ok(());
        }
        let error = self.blame("a set of documents cannot be a value");
        Err(error.with_help("`--- #@ template.replace(…)` puts documents into the stream"))
    }

    /// Puts an error here, unless it has a place already.
    pub fn blame(&self, error: impl Into<Diagnostic>) -> Diagnostic {
        self.span.iter().cloned().fold(error.into(), Diagnostic::at)
    }

    /// Adds this item's place to an error.
    pub fn note(&self, error: Diagnostic, message: &str) -> Diagnostic {
        self.span.iter().fold(error, |error, span| {
            error.called_from(message, span.clone())
        })
    }
}

impl Annotation {
    /// Its named arguments. ytt ignores the others.
    pub fn options<const N: usize>(
        &self,
        names: [&str; N],
    ) -> Result<[Option<starlark::Value>; N], Diagnostic> {
        self.args
            .clone()
            .options(names)
            .map_err(|error| self.blame(error))
    }

    pub fn names(&self, argument: &str) -> bool {
        self.args
            .named
            .iter()
            .any(|(name, _)| **name == *argument.as_bytes())
    }

    pub fn blame(&self, error: impl Into<Diagnostic>) -> Diagnostic {
        let error: Diagnostic = error.into();
        if error.span.is_some() {
            error
        } else {
            error.prefixed(format!("@{}", self.name))
        }
        .called_from("for the annotation at", self.span.clone())
    }
}
