//! YAML, as the Go programs that run templates read and write it.

mod decode;
mod encode;

use base::{Origin, Origins};

pub use decode::{check_yaml, from_generated_yaml, from_yaml};
pub use encode::{NOT_ENCODABLE, encode};

/// The first origin, with the values of all. It is for a text whose bytes have moved.
fn as_one(origins: &Origins) -> Option<Origin> {
    origins.iter().next().map(|first| Origin {
        verbatim: false,
        feed: origins.feed(),
        ..first.clone()
    })
}
