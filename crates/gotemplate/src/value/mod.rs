//! The values that templates work on.

mod collections;
mod object;
mod text;
mod walk;

use std::any::Any;
use std::rc::Rc;

use base::{Result, bail};

pub use collections::{List, ListType, Map, MapType};
pub use object::{ByteSlice, Field, Object};
pub use text::{Text, TextBuilder};
pub use walk::Walk;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Nil,
    Bool(bool),
    Int(i64, IntType),
    Float(f64),
    Complex([f64; 2]),
    Str(Text),
    List(List),
    Map(Map),
    Object(Rc<dyn Object>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntType {
    Int,
    Int64,
    Uint8,
    /// Stored as its bits.
    Uint64,
}

/// One level of a value as an encoder sees it.
pub enum Data {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(Text),
    List(List),
    /// A map's are sorted; a struct's are in their own order.
    Entries(Vec<(Text, Value)>),
}

impl Value {
    pub fn int(number: i64) -> Self {
        Self::Int(number, IntType::Int)
    }

    pub fn int64(number: i64) -> Self {
        Self::Int(number, IntType::Int64)
    }

    pub fn object(object: impl Object) -> Self {
        Self::Object(Rc::new(object))
    }

    pub fn as_text(&self) -> Option<&Text> {
        if let Self::Str(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn into_map(self) -> Option<Map> {
        if let Self::Map(map) = self {
            Some(map)
        } else {
            None
        }
    }

    pub fn as_whole(&self) -> Option<i128> {
        match *self {
            Self::Int(bits, IntType::Uint64) => Some(bits.cast_unsigned().into()),
            Self::Int(number, _) => Some(number.into()),
            _ => None,
        }
    }

    pub fn downcast<T: Object>(&self) -> Option<&T> {
        if let Self::Object(object) = self {
            (&**object as &dyn Any).downcast_ref()
        } else {
            None
        }
    }

    /// The slice, map or number behind a named type; any other value itself.
    #[inline]
    pub fn plain(self) -> Result<Self> {
        match &self {
            Self::Object(object) => object.underlying().unwrap_or(Ok(self)),
            _ => Ok(self),
        }
    }

    /// What `if` takes for true, and Sprig for not empty.
    #[inline]
    pub fn is_true(&self) -> bool {
        match self {
            Self::Nil => false,
            Self::Bool(truth) => *truth,
            Self::Int(number, _) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Complex(parts) => *parts != [0.0; 2],
            Self::Str(text) => !text.is_empty(),
            Self::List(list) => !list.items().is_empty(),
            Self::Map(map) => !map.is_empty(),
            Self::Object(object) => !object.is_empty(),
        }
    }

    /// Nil itself, or a nil slice or map.
    pub fn is_nil(&self) -> bool {
        match self {
            Self::Nil => true,
            Self::List(list) => list.is_nil(),
            Self::Map(map) => map.is_nil(),
            _ => false,
        }
    }

    /// As `%T` shows it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil => "<nil>",
            Self::List(list) => list.go_type.name(),
            Self::Map(map) => map.go_type.name,
            Self::Object(object) => object.type_name(),
            _ => self.kind(),
        }
    }

    /// As `kindOf` shows it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Nil => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_, IntType::Int) => "int",
            Self::Int(_, IntType::Int64) => "int64",
            Self::Int(_, IntType::Uint8) => "uint8",
            Self::Int(_, IntType::Uint64) => "uint64",
            Self::Float(_) => "float64",
            Self::Complex(_) => "complex128",
            Self::Str(_) => "string",
            Self::List(_) => "slice",
            Self::Map(_) => "map",
            Self::Object(object) => object.kind(),
        }
    }

    /// Its type for a message, which never shows the value: "a string", "not set".
    pub fn describe(&self) -> String {
        match self {
            Self::Nil => "not set".into(),
            Self::Bool(_) => "a boolean".into(),
            Self::Int(_, IntType::Int | IntType::Int64) => format!("an {}", self.kind()),
            Self::List(list) if list.go_type == ListType::Any => "a list".into(),
            Self::Map(map) if map.go_type.name == MapType::ANY.name => "a map".into(),
            _ => format!("a {}", self.type_name()),
        }
    }

    /// Sprig's way to make a string of anything.
    pub fn into_text(self) -> Result<Text> {
        if let Some(ByteSlice(bytes)) = self.downcast() {
            return Ok(bytes.clone());
        }
        match self {
            Self::Str(text) => Ok(text),
            other => crate::format::print(&[other]).map(Text::from),
        }
    }

    pub fn data(&self) -> Result<Data> {
        Ok(match self {
            Self::Bool(truth) => Data::Bool(*truth),
            Self::Int(..) => self.as_whole().map_or(Data::Null, Data::Int),
            Self::Float(number) => Data::Float(*number),
            Self::Complex(_) => bail!("a complex number cannot be encoded"),
            Self::Str(text) => Data::Str(text.clone()),
            Self::List(list) if !list.is_nil() => Data::List(list.clone()),
            Self::Map(map) if !map.is_nil() => Data::Entries(map.entries()),
            Self::Nil | Self::List(_) | Self::Map(_) => Data::Null,
            Self::Object(object) => {
                match object
                    .marshalled()
                    .map(|text| Ok(text.into()))
                    .or_else(|| object.underlying())
                {
                    Some(value) => value?.data()?,
                    None => {
                        let exported = object
                            .fields()
                            .into_iter()
                            .filter(|it| it.is_exported() && !it.json_name.is_empty());
                        Data::Entries(
                            exported
                                .map(|field| (field.json_name.into(), field.value))
                                .collect(),
                        )
                    }
                }
            }
        })
    }
}

base::impl_from! {
    for Value:
    bool => |truth| Self::Bool(truth),
    f64 => |number| Self::Float(number),
    Text => |text| Self::Str(text),
    &str => |text| Self::Str(text.into()),
    &[u8] => |text| Self::Str(text.into()),
    String => |text| Self::Str(text.into()),
    Vec<u8> => |text| Self::Str(text.into()),
    List => |list| Self::List(list),
    Vec<Value> => |items| Self::List(List::new(ListType::Any, items)),
    Map => |map| Self::Map(map),
}
