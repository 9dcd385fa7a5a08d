//! Lets ordinary Rust functions be called from templates.
//!
//! A function's parameter types stand for Go's, and count and check the arguments as Go would:
//! [`Text`] is `string`, `i64` is `int`, [`Map`] is `map[string]any`, [`Value`] is `any`, and
//! [`Rest`] is variadic. A first parameter of `&Call` gives it the machine.

use std::ops::Range;

use base::{Diagnostic, Result, Source, Span};
use foldhash::HashMap;

use crate::{List, ListType, Machine, Map, MapType, Text, Value};

/// The functions that templates may call.
pub struct Library(HashMap<&'static [u8], Function>);

pub(crate) struct Function {
    pub name: &'static str,
    pub run: Box<Implementation>,
}

type Implementation = dyn Fn(&mut Args) -> Result<Value> + Send + Sync;

/// A call that is under way.
pub struct Call<'a> {
    pub machine: &'a Machine<'a>,
    /// Of the function or method.
    pub name: &'a [u8],
    pub(crate) source: &'a Source,
    pub(crate) range: Range<usize>,
}

pub struct Args<'a> {
    pub call: Call<'a>,
    pub(crate) items: std::vec::IntoIter<Arg>,
}

pub struct Arg {
    /// `None` is Go's invalid value, which passes for a nil map or slice where a stored nil does not.
    pub(crate) value: Option<Value>,
    /// A number written in the template takes the parameter's type.
    pub(crate) is_literal: bool,
    pub(crate) range: Range<usize>,
}

/// The remaining arguments.
pub struct Rest<T>(pub Vec<T>);

impl Library {
    /// Go's built-in functions.
    pub fn standard() -> Self {
        let mut library = Self(HashMap::with_capacity_and_hasher(256, Default::default()));
        crate::builtins::register(&mut library);
        library
    }

    /// Adds a function under each of the space-separated names, replacing any that has one.
    pub fn add<Signature>(
        &mut self,
        names: &'static str,
        function: impl Callable<Signature> + Copy + Send + Sync + 'static,
    ) {
        for name in names.split(' ') {
            self.0.insert(
                name.as_bytes(),
                Function {
                    name,
                    run: Box::new(move |args| function.call(args)),
                },
            );
        }
    }

    /// Takes away the functions with these space-separated names.
    pub fn remove(&mut self, names: &str) {
        for name in names.split(' ') {
            self.0.remove(name.as_bytes());
        }
    }

    pub(crate) fn get(&self, name: &[u8]) -> Option<&Function> {
        self.0.get(name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0
            .values()
            .map(|function| function.name)
            .chain(["and", "or"])
    }
}

impl Call<'_> {
    pub fn span(&self) -> Span {
        crate::eval::locate(self.source, self.range.clone())
    }

    pub(crate) fn shown_name(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.name)
    }
}

impl Args<'_> {
    /// Calls a method's implementation with these arguments.
    pub fn apply<Signature>(&mut self, method: impl Callable<Signature>) -> Result<Value> {
        method.call(self)
    }

    pub fn is_empty(&self) -> bool {
        self.items.len() == 0
    }

    #[inline]
    fn check_count(&self, is_variadic: &[bool]) -> Result<()> {
        let (given, open_ended) = (self.items.len(), is_variadic.contains(&true));
        let wanted = is_variadic.len() - usize::from(open_ended);
        if given == wanted || open_ended && given > wanted {
            Ok(())
        } else {
            Err(self.wrong_count(wanted, open_ended))
        }
    }

    #[cold]
    fn wrong_count(&self, wanted: usize, open_ended: bool) -> Diagnostic {
        let (least, plural) = (
            if open_ended { "at least " } else { "" },
            if wanted == 1 { "" } else { "s" },
        );
        let (name, given) = (self.call.shown_name(), self.items.len());
        Diagnostic::new(format!(
            "`{name}` takes {least}{wanted} argument{plural}, but got {given}"
        ))
        .with_optional_help(
            (given > wanted).then(|| "a call that is an argument needs parentheses".to_owned()),
        )
    }

    #[cold]
    fn wrong_type(&self, wanted: &str, arg: Arg) -> Diagnostic {
        let value = arg.value.unwrap_or_default();
        let help = match (wanted, &value) {
            (_, Value::Nil) => Some("set the value, or give it a `default`"),
            ("an int", Value::Int(..) | Value::Float(_) | Value::Str(_)) => {
                Some("convert it with `int`")
            }
            ("a string", Value::Map(_) | Value::List(_)) => Some("convert it with `toYaml`"),
            ("a string", _) => Some("convert it with `toString`"),
            _ => None,
        };
        let subject = crate::eval::name_of(self.call.source, arg.range.clone());
        Diagnostic::new(format!(
            "`{}` needs {wanted}, but {subject} is {}",
            self.call.shown_name(),
            value.describe()
        ))
        .at(crate::eval::locate(self.call.source, arg.range))
        .with_optional_help(help.map(str::to_owned))
    }
}

/// A type that one argument can have.
pub trait FromArg: Sized {
    /// For messages: "a string".
    const WANTED: &'static str;

    /// Leaves the argument as it is if it does not fit.
    fn from_arg(arg: &mut Arg) -> Option<Self>;
}

pub trait Param: Sized {
    const IS_VARIADIC: bool = false;

    fn take(args: &mut Args) -> Result<Self>;
}

impl<T: FromArg> Param for T {
    #[inline]
    fn take(args: &mut Args) -> Result<Self> {
        let mut arg = args.items.next().ok_or("an argument is missing")?;
        T::from_arg(&mut arg).ok_or_else(|| args.wrong_type(T::WANTED, arg))
    }
}

impl<T: FromArg> Param for Rest<T> {
    const IS_VARIADIC: bool = true;

    fn take(args: &mut Args) -> Result<Self> {
        let mut rest = Vec::with_capacity(args.items.len());
        for _ in 0..args.items.len() {
            rest.push(T::take(args)?);
        }
        Ok(Self(rest))
    }
}

macro_rules! from_arg {
    ($($param:ty, $wanted:literal, |$arg:ident| $convert:expr;)*) => {$(
        impl $crate::function::FromArg for $param {
            const WANTED: &'static str = $wanted;

            #[inline]
            fn from_arg($arg: &mut $crate::function::Arg) -> Option<Self> {
                $convert
            }
        }
    )*};
}
pub(crate) use from_arg;

from_arg! {
    Value, "a value", |arg| Some(arg.value.take().unwrap_or_default());
    Text, "a string", |arg| if let Some(Value::Str(text)) = &mut arg.value { Some(std::mem::take(text)) } else { None };
    bool, "a boolean", |arg| if let Some(Value::Bool(truth)) = arg.value { Some(truth) } else { None };
    i64, "an int", |arg| match arg.value {
        Some(Value::Int(number, crate::IntType::Int)) => Some(number),
        Some(Value::Float(number)) if arg.is_literal && number.fract() == 0.0 => Some(number as i64),
        _ => None,
    };
    f64, "a float64", |arg| match arg.value {
        Some(Value::Float(number)) => Some(number),
        Some(Value::Int(number, _)) if arg.is_literal => Some(number as f64),
        _ => None,
    };
    Map, "a map", |arg| match &arg.value {
        None => Some(Map::nil(MapType::ANY)),
        Some(Value::Map(map)) if !map.go_type.holds_strings => Some(map.as_type(MapType::ANY)),
        _ => None,
    };
    // Any slice: Sprig's list functions take `any`, and look at it by reflection.
    List, "a list", |arg| if let Ok(Value::List(list)) = arg.value.clone()?.plain() { Some(list) } else { None };
    Vec<Value>, "a list of type []interface {}", |arg| match &arg.value {
        None => Some(Vec::new()),
        Some(Value::List(list)) if list.go_type == ListType::Any => Some(list.items().to_vec()),
        _ => None,
    };
}

pub trait Outcome {
    fn into_result(self) -> Result<Value>;
}

impl<T: Into<Value>> Outcome for T {
    #[inline]
    fn into_result(self) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: Into<Value>> Outcome for Result<T> {
    #[inline]
    fn into_result(self) -> Result<Value> {
        self.map(Into::into)
    }
}

/// `Signature` only keeps the implementations apart.
pub trait Callable<Signature> {
    fn call(&self, args: &mut Args) -> Result<Value>;
}

macro_rules! callable {
    ($($param:ident $name:ident)*) => {
        impl<Fun: Fn($($param),*) -> Out, Out: Outcome, $($param: Param),*> Callable<fn($($param),*)> for Fun {
            fn call(&self, args: &mut Args) -> Result<Value> {
                args.check_count(&[$($param::IS_VARIADIC),*])?;
                self($($param::take(args)?),*).into_result()
            }
        }

        impl<Fun: Fn(&Call, $($param),*) -> Out, Out: Outcome, $($param: Param),*> Callable<(fn($($param),*),)> for Fun {
            fn call(&self, args: &mut Args) -> Result<Value> {
                args.check_count(&[$($param::IS_VARIADIC),*])?;
                $(let $name = $param::take(args)?;)*
                self(&args.call, $($name),*).into_result()
            }
        }
    };
}

callable!();
callable!(A a);
callable!(A a B b);
callable!(A a B b C c);
callable!(A a B b C c D d);
callable!(A a B b C c D d E e);
callable!(A a B b C c D d E e F f);
