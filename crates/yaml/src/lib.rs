//! YAML as the reference tools read and write it.
//!
//! The tools disagree about what `yes` means and how to fold a long line, but all share one syntax,
//! libyaml's. So reading goes in two steps. [`parser`] gives events, and [`parse`] a tree of
//! [`Node`]s with raw text, style, tag, comments and spans; neither types a scalar. Typing, and
//! writing with a [`Writer`], take a [`Preset`].

mod de;
pub mod edit;
mod json;
mod key_order;
mod node;
pub mod parser;
mod preset;
mod scalar;
mod scan;
mod schema;
mod tree;
mod writer;

pub use de::{Matching, Spanned, from_node, from_node_as, from_node_lenient};
pub use json::{invalid_json, to_json, to_yaml, to_yaml_stream};
pub use node::{Comment, Document, Kind, Label, Node, Style};
pub use preset::Preset;
pub use scalar::Scalar;
pub use tree::{parse, parse_first, parse_with_ranges};
pub use writer::{Writer, base64_lines};
