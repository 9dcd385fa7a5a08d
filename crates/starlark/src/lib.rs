//! Starlark in ytt's dialect: blocks close with `end`, and `while`, recursion, sets, floats, big
//! integers and reassigning globals all work. Otherwise it is the language as it was in 2020.
//!
//! [`Program::parse`] scans, parses and resolves names to slots; [`Thread::run`] evaluates. This crate
//! knows nothing of YAML. A template is a program with *hooks* among its statements, which call its [`Host`].

mod eval;
mod library;
mod syntax;
mod value;

pub use eval::{Exports, Host, Thread};
pub use syntax::{Program, write_hook};
pub use value::{Args, Bytes, Dict, Object, Value};
