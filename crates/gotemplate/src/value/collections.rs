//! Slices and maps. Both are shared by reference, as in Go.

use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use base::Result;

use super::{Text, Value};
use crate::Args;

#[derive(Clone)]
pub struct List {
    shared: Rc<Shared<Vec<Value>>>,
    pub go_type: ListType,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListType {
    Any,
    Strings,
    Ints,
    Bytes,
    Lists,
    Maps,
}

/// Go sorts a map's keys wherever it shows them, so they are kept sorted.
#[derive(Clone)]
pub struct Map {
    shared: Rc<Shared<BTreeMap<Text, Value>>>,
    pub go_type: &'static MapType,
}

/// One map can be seen as several types: a subchart's `.Values` is a plain map to its parent.
pub struct MapType {
    pub name: &'static str,
    /// Whether a missing key gives `""` rather than nil.
    pub holds_strings: bool,
    pub call_method: Option<MapMethods>,
}

/// Gives `None` if there is no method of the name in the arguments.
type MapMethods = fn(&Map, &mut Args) -> Option<Result<Value>>;

impl MapType {
    pub const ANY: &'static Self = &Self {
        name: "map[string]interface {}",
        holds_strings: false,
        call_method: None,
    };
    pub const STRINGS: &'static Self = &Self {
        name: "map[string]string",
        holds_strings: true,
        call_method: None,
    };
}

struct Shared<T: Default> {
    content: RefCell<T>,
    /// A nil slice or map is empty, but is `null` in JSON.
    is_nil: bool,
}

impl<T: Default> Shared<T> {
    fn new(content: T, is_nil: bool) -> Rc<Self> {
        Rc::new(Self {
            content: RefCell::new(content),
            is_nil,
        })
    }
}

impl<T: Default> Drop for Shared<T> {
    fn drop(&mut self) {
        base::drop_or_leak(self.content.take());
    }
}

impl List {
    pub fn new(go_type: ListType, items: Vec<Value>) -> Self {
        Self {
            shared: Shared::new(items, false),
            go_type,
        }
    }

    pub fn nil(go_type: ListType) -> Self {
        Self {
            shared: Shared::new(Vec::new(), true),
            go_type,
        }
    }

    /// What appending to a nil slice gives.
    pub fn nil_if_empty(go_type: ListType, items: Vec<Value>) -> Self {
        if items.is_empty() {
            Self::nil(go_type)
        } else {
            Self::new(go_type, items)
        }
    }

    pub fn of_strings(items: impl IntoIterator<Item = impl Into<Text>>) -> Self {
        Self::new(
            ListType::Strings,
            items
                .into_iter()
                .map(|item| Value::Str(item.into()))
                .collect(),
        )
    }

    /// Must not be held while a template runs.
    pub fn items(&self) -> Ref<'_, [Value]> {
        Ref::map(self.shared.content.borrow(), Vec::as_slice)
    }

    pub fn is_nil(&self) -> bool {
        self.shared.is_nil
    }

    /// The one way in which a template can change a list.
    pub(crate) fn sort_strings(&self) {
        self.shared
            .content
            .borrow_mut()
            .sort_by(|a, b| a.as_text().cmp(&b.as_text()));
    }
}

impl ListType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Any => "[]interface {}",
            Self::Strings => "[]string",
            Self::Ints => "[]int",
            Self::Bytes => "[]uint8",
            Self::Lists => "[][]interface {}",
            Self::Maps => "[]map[string]interface {}",
        }
    }
}

impl Map {
    pub fn nil(go_type: &'static MapType) -> Self {
        Self {
            shared: Shared::new(BTreeMap::new(), true),
            go_type,
        }
    }

    /// The same entries, seen as another type.
    pub fn as_type(&self, go_type: &'static MapType) -> Self {
        Self {
            shared: self.shared.clone(),
            go_type,
        }
    }

    /// Every read of a single entry comes through here.
    #[inline]
    pub fn get(&self, key: &Text) -> Option<Value> {
        let content = self.shared.content.borrow();
        let (stored, value) = content.get_key_value(key)?;
        note_read(stored);
        Some(value.clone())
    }

    /// What indexing gives for a key that is not there.
    pub fn zero(&self) -> Value {
        if self.go_type.holds_strings {
            Value::Str(Text::default())
        } else {
            Value::Nil
        }
    }

    pub fn insert(&self, key: impl Into<Text>, value: impl Into<Value>) {
        self.shared
            .content
            .borrow_mut()
            .insert(key.into(), value.into());
    }

    /// Like [`Self::insert`], but a key with origins takes the place of its equal, whose origins tell of the old value.
    #[inline]
    pub(crate) fn replace(&self, key: Text, value: Value) {
        if !key.origins().is_empty() {
            self.remove(&key);
        }
        self.insert(key, value);
    }

    /// With the map's own key, which has the origins.
    pub(crate) fn entry(&self, key: &Text) -> Option<(Text, Value)> {
        let content = self.shared.content.borrow();
        let (stored, value) = content.get_key_value(key)?;
        Some((note_read(stored).clone(), value.clone()))
    }

    pub fn remove(&self, key: &Text) {
        self.shared.content.borrow_mut().remove(key);
    }

    /// A copy, so that the map may change while it is walked.
    pub fn entries(&self) -> Vec<(Text, Value)> {
        self.shared
            .content
            .borrow()
            .iter()
            .map(|(key, value)| (note_read(key).clone(), value.clone()))
            .collect()
    }

    pub fn keys(&self) -> Vec<Text> {
        self.shared
            .content
            .borrow()
            .keys()
            .map(note_read)
            .cloned()
            .collect()
    }

    /// A new map of the same type, whose values are shared with this one.
    pub fn shallow_copy(&self) -> Self {
        Self {
            shared: Shared::new(self.shared.content.borrow().clone(), self.is_nil()),
            go_type: self.go_type,
        }
    }

    /// Replaces each value in place. `change` must not reach this map.
    pub(super) fn change_values(&self, change: impl FnMut(&mut Value) -> Result<()>) -> Result<()> {
        self.shared
            .content
            .borrow_mut()
            .values_mut()
            .try_for_each(change)
    }

    pub fn len(&self) -> usize {
        self.shared.content.borrow().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_nil(&self) -> bool {
        self.shared.is_nil
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.shared, &other.shared)
    }
}

/// The key of a tagged value carries the tag, so that copies and merges keep it.
#[inline]
fn note_read(key: &Text) -> &Text {
    key.origins().iter().for_each(|origin| origin.feed.read());
    key
}

impl Default for Map {
    fn default() -> Self {
        Self {
            shared: Shared::new(BTreeMap::new(), false),
            go_type: MapType::ANY,
        }
    }
}

/// Of two equal keys, the later one counts.
impl<K: Into<Text>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        let map = Self::default();
        entries
            .into_iter()
            .for_each(|(key, value)| map.insert(key, value));
        map
    }
}
