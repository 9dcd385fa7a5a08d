//! In ytt, `overlay.apply` changes a fragment in place, and so all that holds it. Here data is copied when it changes.
//! The old collection is marked instead, and whatever still shows it is refused.

use base::{Diagnostic, Result};

use super::{Data, Item};

impl Data {
    pub fn mark_outdated(&self) {
        if let Self::Many(collection) = self {
            collection.is_outdated.set(true);
        }
    }

    /// Looks at the collection itself, and not into it.
    pub fn check_current(&self) -> Result<()> {
        match self {
            Self::Many(collection) if collection.is_outdated.get() => Err(Diagnostic::new(
                "this uses a fragment that `overlay.apply` has changed by way of another name",
            )
            .with_help("use the result of `overlay.apply`, or call the function again for a fragment of its own")),
            _ => Ok(()),
        }
    }

    /// A copy that shares no collection, so that marking it marks nothing else.
    pub fn unshared(&self) -> Self {
        let Self::Many(collection) = self else {
            return self.clone();
        };
        let mut copy = (**collection).clone();
        for Item { value, .. } in &mut copy.items {
            *value = value.unshared();
        }
        Self::Many(copy.into())
    }
}
