//! What the kinds share that make objects from a template and a list of elements.
//!
//! Their templates stand inside an object, and their output is rendered in turn. So origins are always recorded: an
//! error far downstream can then name the template's line and the element.

mod print;
mod slug;
mod templates;
mod write;

pub use print::{Made, start_of};
pub use slug::slug;
pub use templates::{Templates, origins_of, parameters, text_of, to_yaml};
pub use write::yaml_text_of;
