//! What the process is working on, for the message of a run that is ended from another thread.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::locked;

static RUNNING: Mutex<BTreeMap<u64, String>> = Mutex::new(BTreeMap::new());

/// Keeps its description in [`running`] until it is dropped.
#[must_use]
pub struct Activity(u64);

/// The description is a noun phrase, such as "stage 1 (jsonnet) of App a/b".
pub fn enter(description: String) -> Activity {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    locked(&RUNNING).insert(id, description);
    Activity(id)
}

/// The activities of all threads, the oldest first.
pub fn running() -> Vec<String> {
    locked(&RUNNING).values().cloned().collect()
}

impl Drop for Activity {
    fn drop(&mut self) {
        locked(&RUNNING).remove(&self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_activity_is_listed_until_it_is_dropped() {
        let first = enter("first".into());
        let _second = enter("second".into());
        assert_eq!(running(), ["first", "second"]);
        drop(first);
        assert_eq!(running(), ["second"]);
    }
}
