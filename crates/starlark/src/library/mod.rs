//! The built-in functions and methods.

mod collections;
mod format;
mod functions;
mod strings;

use std::rc::Rc;

pub use collections::{extend, set_of};
pub use format::interpolate;

use crate::Value;
use crate::value::Builtin;

const CONSTANTS: [&str; 3] = ["None", "True", "False"];

/// In the order of [`values`].
pub fn names() -> impl Iterator<Item = &'static str> {
    CONSTANTS
        .into_iter()
        .chain(functions::FUNCTIONS.iter().map(|(name, _)| *name))
}

pub fn values() -> Vec<Value> {
    let functions = functions::FUNCTIONS
        .iter()
        .map(|&(name, run)| Value::builtin(name, run));
    [Value::None, true.into(), false.into()]
        .into_iter()
        .chain(functions)
        .collect()
}

pub fn method_names(owner: &Value) -> impl Iterator<Item = &'static str> + use<> {
    let names = match owner {
        Value::Str(_) => strings::METHODS,
        Value::List(_) => collections::LIST_METHODS,
        Value::Dict(_) => collections::DICT_METHODS,
        Value::Set(_) => &["union"],
        _ => &[],
    };
    names.iter().copied()
}

/// Bound to its owner.
pub fn method(owner: &Value, name: &str) -> Option<Value> {
    let (name, receiver) = (
        method_names(owner).find(|known| *known == name)?,
        owner.clone(),
    );
    let run = Box::new(move |_: &crate::Thread, args| match &receiver {
        Value::Str(text) => strings::call(text, name, args),
        Value::List(list) => collections::call_on_list(list, name, args),
        Value::Dict(dict) => collections::call_on_dict(dict, name, args),
        set => collections::union(set, args),
    });
    Some(Value::Builtin(Rc::new(Builtin {
        data: None,
        name: name.into(),
        owner: Some(owner.type_name()),
        run,
    })))
}
