//! The limits that turn a runaway input into an error instead of a crash or a hang.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Diagnostic;

/// The stack that a render's thread needs for [`Budget::enter`] to refuse before it overflows.
pub const STACK_BYTES: usize = 256 << 20;
/// The largest string, file or output.
pub const MAX_BYTES: usize = 256 << 20;
/// The most items in a generated list, and the most nodes that one walk over a value visits.
pub const MAX_ITEMS: usize = 10_000_000;

const MAX_DEPTH: usize = 20_000;

/// One render's allowance. Nested engines share it, so that their depths add up.
#[derive(Debug, Default)]
pub struct Budget {
    depth: Cell<usize>,
    cancel: CancelFlag,
}

/// Lets another thread ask the renders to stop.
#[derive(Clone, Debug, Default)]
pub struct CancelFlag(Arc<AtomicBool>);

/// One level of nesting, given back when dropped.
#[must_use]
pub struct Level<'a>(&'a Budget);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exceeded {
    Depth,
    Bytes,
    Items,
    Time,
}

impl Budget {
    pub fn new(cancel: CancelFlag) -> Self {
        Self {
            depth: Cell::new(0),
            cancel,
        }
    }

    /// To be called by whatever recurses, and on each turn of a loop.
    #[inline]
    pub fn enter(&self) -> Result<Level<'_>, Exceeded> {
        if self.cancel.0.load(Ordering::Relaxed) {
            return Err(Exceeded::Time);
        }
        if self.depth.get() == MAX_DEPTH {
            return Err(Exceeded::Depth);
        }
        self.depth.set(self.depth.get() + 1);
        Ok(Level(self))
    }
}

impl Drop for Level<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.depth.set(self.0.depth.get() - 1);
    }
}

impl CancelFlag {
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// To be called before making a string of this size.
#[inline]
pub fn check_bytes(size: usize) -> Result<(), Exceeded> {
    if size > MAX_BYTES {
        Err(Exceeded::Bytes)
    } else {
        Ok(())
    }
}

/// To be called before making a list of this length.
#[inline]
pub fn check_items(count: usize) -> Result<(), Exceeded> {
    if count > MAX_ITEMS {
        Err(Exceeded::Items)
    } else {
        Ok(())
    }
}

/// For the `Drop` of a value that holds others. A loop can nest values deeper than the stack can
/// follow; what lies that deep is leaked instead.
#[inline]
pub fn drop_or_leak<T>(content: T) {
    const DEEPEST: usize = 2000;
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let depth = DEPTH.get();
    if depth > DEEPEST {
        return std::mem::forget(content);
    }
    DEPTH.set(depth + 1);
    drop(content);
    DEPTH.set(depth);
}

impl fmt::Display for Exceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Depth => write!(f, "calls and blocks nest more than {MAX_DEPTH} deep"),
            Self::Bytes => write!(f, "the text would be larger than {} MiB", MAX_BYTES >> 20),
            Self::Items => write!(f, "the value would have more than {MAX_ITEMS} items"),
            Self::Time => write!(f, "the render ran out of time"),
        }
    }
}

impl From<Exceeded> for Diagnostic {
    fn from(limit: Exceeded) -> Self {
        let error = Diagnostic::new(limit.to_string());
        match limit {
            Exceeded::Depth => error.with_help("look for something that calls itself without end"),
            Exceeded::Time => error.with_help("`--timeout` gives it longer"),
            Exceeded::Bytes | Exceeded::Items => error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_given_back() {
        let budget = Budget::default();
        let levels: Vec<_> = std::iter::from_fn(|| budget.enter().ok()).collect();
        assert_eq!(levels.len(), MAX_DEPTH);
        drop(levels);
        assert!(budget.enter().is_ok());
    }

    #[test]
    fn a_raised_flag_stops_the_next_step() {
        let flag = CancelFlag::default();
        let budget = Budget::new(flag.clone());
        flag.raise();
        assert_eq!(budget.enter().err(), Some(Exceeded::Time));
    }
}
