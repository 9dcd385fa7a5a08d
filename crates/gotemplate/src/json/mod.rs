//! Values to and from JSON, as Go's `encoding/json` has it.

mod decode;
mod encode;

pub use decode::decode;
pub use encode::{Layout, encode};
