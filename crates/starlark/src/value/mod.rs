//! The values that programs work on. They use `Rc`, and stay on their thread.

mod arguments;
mod collections;
mod compare;
mod display;

use std::any::Any;
use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use base::{Diagnostic, Result, check_items};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

pub use arguments::Args;
pub use collections::{Dict, Guarded, List, Steps};

use crate::Thread;
use crate::eval::Function;

/// Strings are bytes. Syntax trees hold them too, so they are `Send`.
pub type Bytes = Arc<[u8]>;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    /// Only for what does not fit an `Int`.
    Big(Rc<BigInt>),
    Float(f64),
    Str(Bytes),
    List(Rc<List>),
    Tuple(Rc<List>),
    Dict(Rc<Dict>),
    Set(Rc<Dict>),
    Range(Rc<Steps>),
    Function(Rc<Function>),
    Builtin(Rc<Builtin>),
    Object(Rc<dyn Object>),
}

pub struct Builtin {
    pub name: Cow<'static, str>,
    /// The type of the value whose method it is.
    pub owner: Option<&'static str>,
    /// What its maker can tell about it later.
    pub data: Option<Rc<dyn Any>>,
    pub(crate) run: Box<Implementation>,
}

impl Drop for Builtin {
    /// It may hold values, and they further builtins.
    fn drop(&mut self) {
        base::drop_or_leak(std::mem::replace(
            &mut self.run,
            Box::new(|_, _| Ok(Value::None)),
        ));
    }
}

type Implementation = dyn Fn(&Thread, Args) -> Result<Value>;

/// A type of the host's. It has the abilities for which it gives `Some`.
pub trait Object: Any {
    fn type_name(&self) -> &'static str;

    fn show(&self) -> String;

    fn attribute(&self, _name: &str) -> Option<Value> {
        None
    }

    fn attribute_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// It also decides whether the value is true.
    fn length(&self) -> Option<usize> {
        None
    }

    /// What a loop over it gives.
    fn elements(&self) -> Option<Vec<Value>> {
        None
    }

    /// For `**` and `dict()`.
    fn entries(&self) -> Option<Vec<(Value, Value)>> {
        None
    }

    /// For `[]` and `in`. The inner `None` is a missing key.
    fn get(&self, _key: &Value) -> Option<Result<Option<Value>>> {
        None
    }

    /// If so, it equals only itself.
    fn is_comparable(&self) -> bool {
        true
    }
}

impl Value {
    pub fn builtin(
        name: impl Into<Cow<'static, str>>,
        run: impl Fn(&Thread, Args) -> Result<Value> + 'static,
    ) -> Self {
        Self::Builtin(Rc::new(Builtin {
            name: name.into(),
            owner: None,
            data: None,
            run: Box::new(run),
        }))
    }

    pub fn builtin_with(
        name: &'static str,
        data: Rc<dyn Any>,
        run: impl Fn(&Thread, Args) -> Result<Value> + 'static,
    ) -> Self {
        Self::Builtin(Rc::new(Builtin {
            name: name.into(),
            owner: None,
            data: Some(data),
            run: Box::new(run),
        }))
    }

    pub fn object(object: impl Object) -> Self {
        Self::Object(Rc::new(object))
    }

    pub fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::List(Guarded::new(items.into_iter().map(Into::into).collect()))
    }

    pub fn tuple(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::Tuple(Guarded::new(items.into_iter().map(Into::into).collect()))
    }

    pub fn dict(entries: impl IntoIterator<Item = (Value, Value)>) -> Result<Self> {
        Dict::of(entries).map(Self::Dict)
    }

    pub fn downcast<T: Object>(&self) -> Option<&T> {
        if let Self::Object(object) = self {
            (&**object as &dyn Any).downcast_ref()
        } else {
            None
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::None => "NoneType",
            Self::Bool(_) => "bool",
            Self::Int(_) | Self::Big(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) => "string",
            Self::List(_) => "list",
            Self::Tuple(_) => "tuple",
            Self::Dict(_) => "dict",
            Self::Set(_) => "set",
            Self::Range(_) => "range",
            Self::Function(_) => "function",
            Self::Builtin(_) => "builtin_function_or_method",
            Self::Object(object) => object.type_name(),
        }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::None => false,
            Self::Bool(truth) => *truth,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            other => other.length() != Some(0),
        }
    }

    pub fn is_callable(&self) -> bool {
        matches!(self, Self::Function(_) | Self::Builtin(_))
    }

    /// How many parameters a function that is written in Starlark has.
    pub fn parameter_count(&self) -> Option<usize> {
        if let Self::Function(function) = self {
            Some(function.parameter_count())
        } else {
            None
        }
    }

    pub fn length(&self) -> Option<usize> {
        match self {
            Self::Str(text) => Some(text.len()),
            Self::List(list) | Self::Tuple(list) => Some(list.read().len()),
            Self::Dict(dict) | Self::Set(dict) => Some(dict.read().len()),
            Self::Range(steps) => Some(steps.count),
            Self::Object(object) => object.length(),
            _ => None,
        }
    }

    /// What a loop over it gives. A string is not iterable.
    pub fn elements(&self) -> Result<Vec<Value>> {
        let elements = match self {
            Self::List(list) | Self::Tuple(list) => Some(list.read().clone()),
            Self::Dict(dict) | Self::Set(dict) => {
                Some(dict.read().keys().map(|key| key.0.clone()).collect())
            }
            Self::Range(steps) => {
                check_items(steps.count).map(|()| Some(steps.iter().collect()))?
            }
            Self::Object(object) => object.elements(),
            _ => None,
        };
        let help = || {
            matches!(self, Self::Str(_))
                .then(|| "`.elems()` gives a string's characters".to_owned())
        };
        elements.ok_or_else(|| {
            self.expected("something to loop over")
                .with_optional_help(help())
        })
    }

    /// Of a dict, or of an object that is like one.
    pub fn entries(&self) -> Option<Vec<(Value, Value)>> {
        match self {
            Self::Dict(dict) => Some(
                dict.read()
                    .iter()
                    .map(|(key, value)| (key.0.clone(), value.clone()))
                    .collect(),
            ),
            Self::Object(object) => object.entries(),
            _ => None,
        }
    }

    /// The error for a value of the wrong type. It does not show the value, which might be secret.
    pub fn expected(&self, wanted: &str) -> Diagnostic {
        Diagnostic::new(format!("expected {wanted}, found {}", self.type_name()))
    }

    pub fn as_str(&self) -> Result<&Bytes> {
        if let Self::Str(text) = self {
            Ok(text)
        } else {
            Err(self.expected("a string"))
        }
    }

    pub fn as_text(&self) -> Result<Cow<'_, str>> {
        self.as_str().map(|text| String::from_utf8_lossy(text))
    }

    pub fn as_bool(&self) -> Result<bool> {
        if let Self::Bool(truth) = self {
            Ok(*truth)
        } else {
            Err(self.expected("True or False"))
        }
    }

    /// An optional argument that must be True or False.
    pub fn flag(given: Option<Self>, default: bool) -> Result<bool> {
        given.map_or(Ok(default), |flag| flag.as_bool())
    }

    pub fn as_int(&self) -> Result<i64> {
        if let Self::Int(number) = self {
            Ok(*number)
        } else {
            Err(self.expected("an int of at most 64 bits"))
        }
    }

    /// An int does too.
    pub fn as_float(&self) -> Result<f64> {
        match self {
            Self::Int(number) => Ok(*number as f64),
            Self::Big(number) => Ok(number.to_f64().unwrap_or(f64::INFINITY)),
            Self::Float(number) => Ok(*number),
            other => Err(other.expected("a number")),
        }
    }

    pub fn as_i128(&self) -> Option<i128> {
        self.to_big()?.to_i128()
    }

    pub(crate) fn to_big(&self) -> Option<BigInt> {
        match self {
            Self::Int(number) => Some((*number).into()),
            Self::Big(number) => Some((**number).clone()),
            _ => None,
        }
    }

    /// A number without its fraction.
    pub fn truncated(&self) -> Result<Self> {
        match self {
            Self::Int(_) | Self::Big(_) => Ok(self.clone()),
            Self::Float(number) => Ok(<BigInt as num_traits::FromPrimitive>::from_f64(*number)
                .ok_or("infinity and NaN have no int")?
                .into()),
            other => Err(other.expected("a number")),
        }
    }
}

base::impl_from! {
    for Value:
    bool => |truth| Self::Bool(truth),
    i64 => |number| Self::Int(number),
    usize => |number| Self::Int(number as i64),
    i128 => |number| i64::try_from(number).map_or_else(|_| BigInt::from(number).into(), Self::Int),
    BigInt => |number| number.to_i64().map_or_else(|| Self::Big(Rc::new(number)), Self::Int),
    f64 => |number| Self::Float(number),
    &[u8] => |text| Self::Str(text.into()),
    Vec<u8> => |text| Self::Str(text.into()),
    &str => |text| text.as_bytes().into(),
    String => |text| text.as_bytes().into(),
}
