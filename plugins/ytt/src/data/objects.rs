//! The types that ytt adds to Starlark.

use std::cell::RefCell;

use base::Result;
use base::reads::Feed;
use starlark::{Object, Value};

use super::{Data, Item, Shape};

/// YAML as a value: what a function with YAML in its body returns. It holds null if no node was reached.
pub struct Fragment(RefCell<Data>);

/// A struct, a module, or any other value that is nothing but its attributes.
pub struct Record {
    type_name: &'static str,
    /// Only a module has one.
    name: Option<String>,
    fields: Vec<(Value, Value)>,
    /// By field, for data values that are tagged.
    feeds: Vec<Feed>,
}

const STRUCT: &str = "struct";

impl Fragment {
    pub fn new(data: Data) -> Self {
        Self(RefCell::new(data))
    }

    pub fn data(&self) -> Data {
        self.0.borrow().clone()
    }

    pub fn set(&self, data: Data) {
        self.0.replace(data);
    }
}

/// Annotations hold values, which may be fragments with annotations.
impl Drop for Fragment {
    fn drop(&mut self) {
        base::drop_or_leak(self.0.take());
    }
}

impl Object for Fragment {
    fn type_name(&self) -> &'static str {
        "yamlfragment"
    }

    fn show(&self) -> String {
        let go_type = match self.data().shape() {
            Some(Shape::Map) => "Map",
            Some(Shape::List) => "Array",
            Some(Shape::Documents) => "DocumentSet",
            None => return "yamlfragment(<nil>)".into(),
        };
        format!("yamlfragment(*yamlmeta.{go_type})")
    }

    fn length(&self) -> Option<usize> {
        Some(self.data().items().len())
    }

    fn elements(&self) -> Option<Vec<Value>> {
        let data = self.data();
        let is_map = data.shape() == Some(Shape::Map);
        Some(
            data.items()
                .iter()
                .map(|item| if is_map { &item.key } else { &item.value }.to_value())
                .collect(),
        )
    }

    fn entries(&self) -> Option<Vec<(Value, Value)>> {
        let data = Some(self.data())
            .filter(|data| data.shape().is_none_or(|shape| shape == Shape::Map))?;
        Some(
            data.items()
                .iter()
                .map(|item| (item.key.to_value(), item.value.to_value()))
                .collect(),
        )
    }

    fn get(&self, key: &Value) -> Option<Result<Option<Value>>> {
        let data = self.data();
        if let Err(error) = data.check_current() {
            return Some(Err(error));
        }
        Some(match data.shape() {
            None | Some(Shape::Map) => {
                Data::from_value(key).map(|key| data.get(&key).map(Data::to_value))
            }
            _ => key.as_int().map(|index| {
                Some(
                    data.items()
                        .get(usize::try_from(index).ok()?)?
                        .value
                        .to_value(),
                )
            }),
        })
    }

    fn is_comparable(&self) -> bool {
        false
    }
}

impl Record {
    pub fn structure(fields: Vec<(Value, Value)>) -> Value {
        Self::fed_structure(fields, &[])
    }

    /// The fields were made of `items`.
    pub fn fed_structure(fields: Vec<(Value, Value)>, items: &[Item]) -> Value {
        let count = items
            .iter()
            .rposition(|item| !item.feed.is_empty())
            .map_or(0, |last| last + 1);
        let feeds = items[..count]
            .iter()
            .map(|item| item.feed.clone())
            .collect();
        Value::object(Self {
            type_name: STRUCT,
            name: None,
            fields,
            feeds,
        })
    }

    pub fn of<'a>(
        type_name: &'static str,
        fields: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Value {
        Value::object(Self {
            type_name,
            name: None,
            fields: named(fields),
            feeds: Vec::new(),
        })
    }

    pub fn module<'a>(name: &str, members: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
        Value::object(Self {
            type_name: "module",
            name: Some(name.into()),
            fields: named(members),
            feeds: Vec::new(),
        })
    }

    pub fn feeds(&self) -> &[Feed] {
        &self.feeds
    }

    pub fn has(&self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    fn as_struct(&self) -> Option<&[(Value, Value)]> {
        (self.type_name == STRUCT).then_some(&self.fields)
    }
}

fn named<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Vec<(Value, Value)> {
    fields
        .into_iter()
        .map(|(name, value)| (name.into(), value))
        .collect()
}

impl Drop for Record {
    fn drop(&mut self) {
        base::drop_or_leak(std::mem::take(&mut self.fields));
    }
}

impl Object for Record {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn show(&self) -> String {
        self.name
            .as_ref()
            .map_or("struct(...)".into(), |name| format!("<module {name:?}>"))
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        let at = self
            .fields
            .iter()
            .position(|(key, _)| matches!(key, Value::Str(key) if **key == *name.as_bytes()))?;
        if let Some(feed) = self.feeds.get(at) {
            feed.read();
            feed.hold();
        }
        Some(self.fields[at].1.clone())
    }

    fn attribute_names(&self) -> Vec<String> {
        self.fields
            .iter()
            .filter_map(|(key, _)| Some(key.as_text().ok()?.into_owned()))
            .collect()
    }

    fn length(&self) -> Option<usize> {
        self.as_struct().map(<[_]>::len)
    }

    fn elements(&self) -> Option<Vec<Value>> {
        self.feeds.iter().for_each(Feed::read);
        Some(
            self.as_struct()?
                .iter()
                .map(|(key, _)| key.clone())
                .collect(),
        )
    }

    fn entries(&self) -> Option<Vec<(Value, Value)>> {
        self.feeds.iter().for_each(Feed::read);
        self.as_struct().map(<[_]>::to_vec)
    }

    fn get(&self, key: &Value) -> Option<Result<Option<Value>>> {
        self.as_struct()
            .map(|_| key.as_text().map(|name| self.attribute(&name)))
    }
}
