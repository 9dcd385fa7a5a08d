//! Notes which of a stage's values are read, and for what. Only `explain` and `--strict-values` tag values.
//!
//! A read happens deep inside a map, far from the evaluator that wants to know of it. A render
//! stays on its thread, so the two meet in a list that belongs to the thread.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local!(static COLLECTED: RefCell<Option<Vec<Tag>>> = const { RefCell::new(None) });

/// Stands for one entry of the values. It equals only its clones.
#[derive(Clone, Debug, Default)]
pub struct Tag(Arc<Marks>);

#[derive(Debug, Default)]
struct Marks {
    is_read: AtomicBool,
    is_held: AtomicBool,
}

/// The values that something was made from.
#[derive(Clone, Debug, Default)]
pub struct Feed(Option<Arc<Vec<Tag>>>);

/// Runs `work`, and gives what it read. An outer collection does not see that, unless it is [`Feed::read`] again.
pub fn collect<T>(work: impl FnOnce() -> T) -> (T, Feed) {
    let outer = COLLECTED.replace(Some(Vec::new()));
    let result = work();
    (
        result,
        COLLECTED.replace(outer).into_iter().flatten().collect(),
    )
}

/// What the innermost collection has so far.
pub fn so_far() -> Feed {
    COLLECTED.with_borrow(|tags| tags.iter().flatten().cloned().collect())
}

impl Tag {
    pub fn is_read(&self) -> bool {
        self.0.is_read.load(Ordering::Relaxed)
    }

    pub fn mark_read(&self) {
        self.0.is_read.store(true, Ordering::Relaxed);
    }

    /// For a map: whether a template had it in hand, and so may have tested that it is there.
    pub fn is_held(&self) -> bool {
        self.0.is_held.load(Ordering::Relaxed)
    }
}

impl Feed {
    pub fn tags(&self) -> &[Tag] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn contains(&self, tag: &Tag) -> bool {
        self.tags()
            .binary_search_by_key(&Arc::as_ptr(&tag.0), |own| Arc::as_ptr(&own.0))
            .is_ok()
    }

    pub fn hold(&self) {
        self.tags()
            .iter()
            .for_each(|tag| tag.0.is_held.store(true, Ordering::Relaxed));
    }

    pub fn read(&self) {
        for tag in self.tags() {
            tag.mark_read();
            COLLECTED
                .with_borrow_mut(|tags| tags.iter_mut().for_each(|tags| tags.push(tag.clone())));
        }
    }

    #[inline]
    pub fn add(&mut self, more: &Self) {
        if !more.is_empty() {
            *self = self.tags().iter().chain(more.tags()).cloned().collect();
        }
    }
}

impl FromIterator<Tag> for Feed {
    fn from_iter<I: IntoIterator<Item = Tag>>(tags: I) -> Self {
        let mut tags = Vec::from_iter(tags);
        tags.sort_by_key(|tag| Arc::as_ptr(&tag.0));
        tags.dedup();
        Self((!tags.is_empty()).then(|| Arc::new(tags)))
    }
}

impl PartialEq for Tag {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Tag {}

impl Hash for Tag {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}
