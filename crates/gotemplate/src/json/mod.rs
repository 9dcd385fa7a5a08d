//! Values to and from JSON, as Go's `encoding/json` has it.

mod decode;
mod encode;

pub use decode::{decode, decode_with_origins};
pub(crate) use encode::encode_with_origins;
pub use encode::{Layout, encode};
