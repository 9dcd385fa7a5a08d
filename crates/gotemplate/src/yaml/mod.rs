//! YAML, as the Go programs that run templates read and write it.

mod decode;
mod encode;

pub use decode::{check_yaml, from_generated_yaml, from_yaml};
pub use encode::{NOT_ENCODABLE, encode};
