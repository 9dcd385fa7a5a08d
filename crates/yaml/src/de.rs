//! Reads typed structs from the tree with serde, as Kubernetes would type the scalars.
//!
//! Errors point at the node. A field of type [`Node`] stays as it was written, and [`Spanned`]
//! keeps a field's position for later errors.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use base::{Diagnostic, Result, Span, did_you_mean};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use crate::{Node, Preset, Scalar};

pub fn from_node<T: DeserializeOwned>(node: &Node) -> Result<T> {
    from_node_as(node, Matching::Exact)
}

pub fn from_node_as<T: DeserializeOwned>(node: &Node, matching: Matching) -> Result<T> {
    Reader {
        node,
        is_key: false,
        matching,
        warnings: None,
    }
    .read()
}

/// A field that its struct does not list is passed over with a warning, in every struct.
pub fn from_node_lenient<T: DeserializeOwned>(node: &Node) -> Result<(T, Vec<Diagnostic>)> {
    let warnings = RefCell::default();
    let reader = Reader {
        node,
        is_key: false,
        matching: Matching::Exact,
        warnings: Some(&warnings),
    };
    Ok((reader.read()?, warnings.take()))
}

/// How closely the YAML must fit a struct.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Matching {
    Exact,
    /// As in Go's `encoding/json`: the case of a field's name does not count, and null leaves the field unset.
    AnyCase,
    /// Further, unknown fields are skipped, and a number or boolean serves as a string.
    Loose,
}

#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

// serde's data model cannot carry a node or a span, so these names ask the reader to hand one over.
const WANTS_NODE: &str = "yaml::Node";
const WANTS_SPAN: &str = "yaml::Spanned";

thread_local! {
    static NODE: Cell<Option<Node>> = const { Cell::new(None) };
    static SPAN: Cell<Option<Span>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    node: &'a Node,
    is_key: bool,
    matching: Matching,
    warnings: Option<&'a RefCell<Vec<Diagnostic>>>,
}

impl<'a> Reader<'a> {
    fn read<T: DeserializeOwned>(self) -> Result<T> {
        T::deserialize(self).map_err(|Error(error)| error.at(self.node.span.clone()))
    }

    fn value(self, node: &'a Node) -> Self {
        Self {
            node,
            is_key: false,
            ..self
        }
    }

    /// As in Go, null is an empty map, and the last of two equal keys counts.
    fn entries(self) -> Result<Vec<(&'a Node, &'a Node)>, Error> {
        let mut entries = if self.node.is_null() {
            Vec::new()
        } else {
            self.node.entries().map_err(Error)?
        };
        let mut seen = std::collections::HashSet::new();
        entries.reverse();
        entries.retain(|(key, _)| seen.insert(key.text()));
        entries.reverse();
        Ok(entries)
    }

    fn located<T>(self, result: Result<T, Error>) -> Result<T, Error> {
        result.map_err(|Error(error)| Error(error.at(self.node.span.clone())))
    }

    fn scalar(&self) -> Result<Option<Scalar<'_>>, Error> {
        let preset = &Preset::KUBERNETES;
        if self.is_key {
            self.node.key(preset).map(|key| Some(Scalar::Str(key)))
        } else {
            self.node.scalar(preset)
        }
        .map_err(Error)
    }
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.located(match self.scalar()? {
            Some(Scalar::Null) => visitor.visit_unit(),
            Some(Scalar::Bool(truth)) => visitor.visit_bool(truth),
            Some(Scalar::Int(whole)) if whole < 0 => visitor.visit_i64(whole as i64),
            Some(Scalar::Int(whole)) => visitor.visit_u64(whole as u64),
            Some(Scalar::Float(number)) => visitor.visit_f64(number),
            Some(Scalar::Str(text)) => visitor.visit_str(&text),
            None if self.node.is_map() => self.deserialize_map(visitor),
            None => self.deserialize_seq(visitor),
        })
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.scalar()? {
            Some(Scalar::Str(_)) => self.deserialize_any(visitor),
            Some(Scalar::Null) => visitor.visit_str(""),
            Some(other) if self.matching == Matching::Loose => {
                visitor.visit_str(&other.into_text().unwrap_or_default())
            }
            Some(_) => Err(Error(
                self.node
                    .expected("a string")
                    .with_help("put the value in quotes"),
            )),
            None => Err(Error(self.node.expected("a string"))),
        }
    }

    /// As in Go, null is an empty list.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = self.node.items().or(self.node.is_null().then_some(&[]));
        let items = items.ok_or_else(|| Error(self.node.expected("a list")))?;
        self.located(visitor.visit_seq(SeqDeserializer::new(
            items.iter().map(|node| self.value(node)),
        )))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let read = |(key, node)| {
            (
                Reader {
                    node: key,
                    is_key: true,
                    ..self
                },
                self.value(node),
            )
        };
        self.located(visitor.visit_map(MapDeserializer::new(self.entries()?.into_iter().map(read))))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.matching == Matching::Exact && self.warnings.is_none() {
            return self.deserialize_map(visitor);
        }
        let mut known = Vec::new();
        for (key, node) in self.entries()? {
            let name = key.text().unwrap_or_default();
            let fits = |field: &&&str| {
                **field == name
                    || self.matching != Matching::Exact && field.eq_ignore_ascii_case(name)
            };
            let unknown = || {
                <Error as de::Error>::unknown_field(name, fields)
                    .0
                    .at(key.span.clone())
            };
            match (fields.iter().find(fits), self.warnings) {
                (Some(field), _) if !node.is_null() => known.push((*field, self.value(node))),
                (None, Some(warnings)) => warnings.borrow_mut().push(unknown()),
                (None, None) if self.matching == Matching::AnyCase => return Err(Error(unknown())),
                _ => {}
            }
        }
        self.located(visitor.visit_map(MapDeserializer::new(known.into_iter())))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.node.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match name {
            WANTS_NODE => NODE.set(Some(self.node.clone())),
            WANTS_SPAN => SPAN.set(Some(self.node.span.clone())),
            _ => {}
        }
        self.located(visitor.visit_newtype_struct(self))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str bytes byte_buf unit unit_struct tuple tuple_struct enum
        identifier
    }
}

impl<'de, 'a> IntoDeserializer<'de, Error> for Reader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Handover<T>(PhantomData<T>);

impl<'de> Visitor<'de> for Handover<Node> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("YAML")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, _: D) -> Result<Node, D::Error> {
        NODE.take()
            .ok_or_else(|| de::Error::custom("a node can only be read from a node"))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Handover<Spanned<T>> {
    type Value = Spanned<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("YAML")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, reader: D) -> Result<Spanned<T>, D::Error> {
        let span = SPAN
            .take()
            .ok_or_else(|| de::Error::custom("a span can only be read from a node"))?;
        Ok(Spanned {
            value: T::deserialize(reader)?,
            span,
        })
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_newtype_struct(WANTS_NODE, Handover::<Self>(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Spanned<T> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_newtype_struct(WANTS_SPAN, Handover::<Self>(PhantomData))
    }
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

#[derive(Debug)]
struct Error(Diagnostic);

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Diagnostic::new(message.to_string()))
    }

    /// serde's own message would quote the value, which might be secret.
    fn invalid_type(_: de::Unexpected, expected: &dyn de::Expected) -> Self {
        let expected = expected.to_string();
        // serde calls a number by its type in Rust.
        let wanted = match expected.as_str() {
            "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number that is not negative",
            "i8" | "i16" | "i32" | "i64" | "isize" => "a whole number",
            "f32" | "f64" => "a number",
            other => other,
        };
        Self::custom(format!("expected {wanted}"))
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        let help = did_you_mean(field, known)
            .unwrap_or_else(|| format!("the fields here are: {}", known.join(", ")));
        Self(Diagnostic::new(format!("unknown field `{field}`")).with_help(help))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}
