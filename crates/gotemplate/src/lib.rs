//! Go's `text/template` language, and the Sprig functions.
//!
//! [`Template::parse`] resolves variables and functions to slots; only template names bind late.
//! A parsed template is immutable and may be shared between threads. A [`Machine`] runs templates
//! on [`Value`]s, which use `Rc` and stay on their thread.
//!
//! Values keep their Go types, because templates can tell them apart: `until (add 1 1)` fails,
//! since `add` gives an `int64` and `until` takes an `int`.

mod builtins;
mod eval;
mod format;
mod function;
pub mod json;
mod notes;
pub mod sprig;
mod syntax;
pub mod toml;
mod value;
pub mod yaml;

pub use eval::{Host, Machine, MissingKey, TemplateSet};
pub use function::{Args, Call, Library, Rest};
pub use syntax::{Delimiters, Template};
pub use value::{
    ByteSlice, Data, Field, IntType, List, ListType, Map, MapType, Object, Text, TextBuilder,
    Value, Walk,
};
