//! Makes the interpreter give go-jsonnet's answers.
//!
//! The interpreter cannot be configured, so each file is [`rewrite`]n: it gets the `std` of
//! `library.libsonnet`, and the operators that print numbers become calls. That library leaves
//! to [`natives`] what Jsonnet would do slowly or not at all.

mod format;
pub mod natives;
mod parse;
mod print;
pub mod rewrite;
mod sums;

/// What rewritten files import. No path is spelled so.
pub const LIBRARY_NAME: &str = "/<std>";
pub const LIBRARY: &str = include_str!("library.libsonnet");
