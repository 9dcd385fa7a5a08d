//! Between data and Starlark's values.

use std::rc::Rc;

use base::{Result, bail, check_items};
use starlark::Value;

use super::{Collection, Data, Fragment, Item, Record, Shape};

/// Every value that enters data is held to this, so that walks over data need no guard of their own.
const MAX_DEPTH: usize = 1000;

#[derive(Default)]
struct Size {
    items: usize,
}

impl Size {
    fn count(&mut self, items: usize, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            bail!("the value nests more than {MAX_DEPTH} deep, or holds itself");
        }
        self.items += items;
        Ok(check_items(self.items)?)
    }

    fn measure(&mut self, data: &Data, depth: usize) -> Result<()> {
        self.count(data.items().len(), depth)?;
        data.check_current()?;
        data.items()
            .iter()
            .try_for_each(|item| self.measure(&item.value, depth + 1))
    }

    fn convert(&mut self, value: &Value, depth: usize) -> Result<Data> {
        let (shape, entries) = match value {
            Value::None => return Ok(Data::Null),
            Value::Bool(truth) => return Ok(Data::Bool(*truth)),
            Value::Int(number) => return Ok(Data::Int((*number).into())),
            Value::Big(_) => {
                let number = value
                    .as_i128()
                    .filter(|number| u64::try_from(*number).is_ok());
                return Ok(Data::Int(
                    number.ok_or("this integer does not fit in 64 bits")?,
                ));
            }
            Value::Float(number) => return Ok(Data::Float(*number)),
            Value::Str(text) => return Ok(Data::Str(text.clone())),
            Value::List(_) | Value::Tuple(_) | Value::Set(_) => (
                Shape::List,
                value
                    .elements()?
                    .into_iter()
                    .map(|item| (Value::None, item))
                    .collect(),
            ),
            _ if let Some(fragment) = value.downcast::<Fragment>() => {
                let data = fragment.data();
                return self.measure(&data, depth).map(|()| data);
            }
            _ => (Shape::Map, value.entries().ok_or_else(|| not_data(value))?),
        };
        self.count(entries.len(), depth)?;
        let item = |(key, value): &(Value, Value)| {
            Ok(Item::entry(
                self.convert(key, depth + 1)?,
                self.convert(value, depth + 1)?,
            ))
        };
        let mut items: Vec<Item> = entries.iter().map(item).collect::<Result<_>>()?;
        if let Some(record) = value.downcast::<Record>() {
            for (item, feed) in items.iter_mut().zip(record.feeds()) {
                item.feed = feed.clone();
            }
        }
        Ok(Data::Many(Rc::new(Collection {
            shape,
            items,
            is_plain: true,
            is_outdated: false.into(),
        })))
    }
}

fn not_data(value: &Value) -> base::Diagnostic {
    let help = match value {
        _ if value.is_callable() => Some("call it"),
        Value::Range(_) => Some("`list()` gives its numbers"),
        _ if value
            .downcast::<Record>()
            .is_some_and(|record| record.has("string")) =>
        {
            Some("`.string()` gives its text")
        }
        _ if value.type_name() == "library" => Some("`.eval()` gives its documents"),
        _ => None,
    };
    base::Diagnostic::new(format!(
        "a value of type {} cannot be written as YAML",
        value.type_name()
    ))
    .with_optional_help(help.map(Into::into))
}

impl Data {
    pub fn from_value(value: &Value) -> Result<Self> {
        Size::default().convert(value, 0)
    }

    /// A collection becomes what it was made of: a fragment, a dict or a list.
    pub fn to_value(&self) -> Value {
        match self {
            Self::Many(collection) if collection.is_plain => self.unpacked(Self::to_value, dict),
            _ => self.to_fragment(),
        }
    }

    /// Any collection becomes a fragment.
    pub fn to_fragment(&self) -> Value {
        match self {
            Self::Null => Value::None,
            Self::Bool(truth) => (*truth).into(),
            Self::Int(number) => (*number).into(),
            Self::Float(number) => (*number).into(),
            Self::Str(text) => Value::Str(text.clone()),
            Self::Many(_) => Value::object(Fragment::new(self.clone())),
        }
    }

    /// Dicts and lists all the way down.
    pub fn to_plain(&self) -> Value {
        self.unpacked(Self::to_plain, dict)
    }

    /// Structs and lists all the way down.
    pub fn to_struct(&self) -> Value {
        self.unpacked(Self::to_struct, |fields| {
            Record::fed_structure(fields, self.items())
        })
    }

    fn unpacked(
        &self,
        inner: fn(&Self) -> Value,
        map: impl Fn(Vec<(Value, Value)>) -> Value,
    ) -> Value {
        match self.shape() {
            None => self.to_fragment(),
            Some(Shape::Map) => map(self
                .items()
                .iter()
                .map(|item| (item.key.to_key(), inner(&item.value)))
                .collect()),
            Some(_) => Value::list(self.items().iter().map(|item| inner(&item.value))),
        }
    }

    /// Always hashable. Only a tuple can have made a key that is a collection.
    fn to_key(&self) -> Value {
        if self.shape().is_some() {
            Value::tuple(self.items().iter().map(|item| item.value.to_key()))
        } else {
            self.to_fragment()
        }
    }
}

fn dict(entries: Vec<(Value, Value)>) -> Value {
    Value::dict(entries).unwrap_or_default()
}
