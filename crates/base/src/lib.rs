//! What every language and stage shares: source text, positions in it, errors, and limits.
//!
//! This crate knows nothing of Kubernetes or of stages, so that the language crates can use it.

pub mod activity;
mod budget;
mod conversions;
mod diagnostic;
mod origins;
pub mod reads;
mod source;
mod suggest;
mod threads;

pub use budget::{
    Budget, CancelFlag, Exceeded, Level, MAX_BYTES, MAX_ITEMS, STACK_BYTES, check_bytes,
    check_items, drop_or_leak,
};
pub use diagnostic::{At, Details, Diagnostic, Kind, Lint, Listing, Note, Result, causes};
pub use origins::{Origin, OriginKind, Origins};
pub use source::{Mark, Secrecy, Source, Span};
pub use suggest::{did_you_mean, nearest};
pub use threads::{
    Memo, Permit, Semaphore, cores, locked, parallel_map, render_thread, spread, with_helper,
};
