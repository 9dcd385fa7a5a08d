//! Lists, dicts and ranges.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use base::{Result, bail};
use indexmap::IndexMap;

use super::Value;
use super::compare::MAX_DEPTH;

pub type List = Guarded<Vec<Value>>;
pub type Dict = Guarded<IndexMap<Key, Value, foldhash::fast::RandomState>>;

/// Content that cannot change while a loop is over it, nor once its module is loaded.
pub struct Guarded<T: Default> {
    content: RefCell<T>,
    is_frozen: Cell<bool>,
    pub(crate) loops: Cell<usize>,
}

/// A value that is known to be hashable.
#[derive(Clone)]
pub struct Key(pub Value);

pub struct Steps {
    pub start: i64,
    pub stop: i64,
    pub step: i64,
    pub count: usize,
}

impl<T: Default> Guarded<T> {
    pub(crate) fn new(content: T) -> Rc<Self> {
        Rc::new(Self {
            content: RefCell::new(content),
            is_frozen: Cell::new(false),
            loops: Cell::new(0),
        })
    }

    /// Must not be held while a program runs.
    pub fn read(&self) -> Ref<'_, T> {
        self.content.borrow()
    }

    pub(crate) fn write(&self) -> Result<RefMut<'_, T>> {
        if self.is_frozen.get() {
            bail!("this is frozen: what a loaded module made cannot be changed");
        } else if self.loops.get() > 0 {
            bail!("this cannot be changed while a loop is going over it");
        }
        Ok(self.content.borrow_mut())
    }

    /// Whether it was not frozen before.
    pub(crate) fn freeze(&self) -> bool {
        !self.is_frozen.replace(true)
    }
}

impl<T: Default> Drop for Guarded<T> {
    fn drop(&mut self) {
        base::drop_or_leak(self.content.take());
    }
}

impl Dict {
    /// Of two equal keys, the later one gives the value.
    pub fn of(entries: impl IntoIterator<Item = (Value, Value)>) -> Result<Rc<Self>> {
        entries
            .into_iter()
            .map(|(key, value)| Ok((Key::new(key)?, value)))
            .collect::<Result<_>>()
            .map(Self::new)
    }

    pub fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok(self.read().get(&Key::new(key.clone())?).cloned())
    }

    pub(crate) fn insert(&self, key: Value, value: Value) -> Result<Option<Value>> {
        Ok(self.write()?.insert(Key::new(key)?, value))
    }

    pub(crate) fn remove(&self, key: &Value) -> Result<Option<Value>> {
        Ok(self.write()?.shift_remove(&Key::new(key.clone())?))
    }
}

impl Key {
    pub(crate) fn new(value: Value) -> Result<Self> {
        fn check(value: &Value, depth: usize) -> Result<()> {
            match value {
                Value::Tuple(items) if depth < MAX_DEPTH => items
                    .read()
                    .iter()
                    .try_for_each(|item| check(item, depth + 1)),
                Value::Tuple(_)
                | Value::List(_)
                | Value::Dict(_)
                | Value::Set(_)
                | Value::Range(_)
                | Value::Object(_) => {
                    bail!("a {} cannot be a key, as it has no hash", value.type_name())
                }
                _ => Ok(()),
            }
        }
        check(&value, 0).map(|()| Self(value))
    }
}

/// Equal numbers are one key, whatever their types.
impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            Value::Str(text) => text.hash(state),
            Value::Tuple(items) => items
                .read()
                .iter()
                .for_each(|item| Self(item.clone()).hash(state)),
            Value::Int(_) | Value::Big(_) | Value::Float(_) => self
                .0
                .as_float()
                .map(|number| (number + 0.0).to_bits())
                .ok()
                .hash(state),
            _ => {}
        }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(&other.0).unwrap_or(false)
    }
}

impl Eq for Key {}

impl Steps {
    /// `step` must not be zero.
    pub(crate) fn new(start: i64, stop: i64, step: i64) -> Self {
        let leads_there = (stop > start) == (step > 0);
        Self {
            start,
            stop,
            step,
            count: if leads_there {
                start.abs_diff(stop).div_ceil(step.unsigned_abs()) as usize
            } else {
                0
            },
        }
    }

    pub(crate) fn nth(&self, index: usize) -> i64 {
        self.start
            .wrapping_add((index as i64).wrapping_mul(self.step))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Value> {
        (0..self.count).map(|index| self.nth(index).into())
    }
}
