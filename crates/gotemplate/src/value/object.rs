//! Go's structs and named types: times, versions, certificates, and whatever the host adds.

use std::any::Any;

use base::Result;

use super::{IntType, List, ListType, Text, Value};
use crate::Args;

/// Objects never change, so a deep copy shares them.
pub trait Object: Any {
    /// As `%T` shows it; a pointer's starts with `*`.
    fn type_name(&self) -> &'static str;

    /// As `kindOf` shows it.
    fn kind(&self) -> &'static str {
        if self.type_name().starts_with('*') {
            "ptr"
        } else {
            "struct"
        }
    }

    /// The value behind a named slice, map or number.
    fn underlying(&self) -> Option<Result<Value>> {
        None
    }

    fn is_empty(&self) -> bool {
        false
    }

    fn fields(&self) -> Vec<Field> {
        Vec::new()
    }

    /// `None` if there is no method of the name in `args`.
    fn call_method(&self, _args: &mut Args) -> Option<Result<Value>> {
        None
    }

    /// What its `String` method gives.
    fn to_text(&self) -> Option<String> {
        None
    }

    /// What `{{ . }}` prints. Go also finds a pointer's `String` method there.
    fn printed(&self) -> Option<String> {
        self.to_text()
    }

    /// The string that it is in JSON, if it has an encoding of its own.
    fn marshalled(&self) -> Option<String> {
        None
    }
}

#[derive(Clone)]
pub struct Field {
    /// One that starts in lower case is printed, but cannot be read.
    pub name: &'static str,
    /// Empty if JSON leaves it out.
    pub json_name: &'static str,
    pub value: Value,
}

impl Field {
    pub fn new(name: &'static str, value: impl Into<Value>) -> Self {
        Self {
            name,
            json_name: name,
            value: value.into(),
        }
    }

    pub fn is_exported(&self) -> bool {
        self.name.starts_with(char::is_uppercase)
    }
}

/// `[]byte`: a list of numbers to `range` and `%v`, and text to `toString` and `%s`.
pub struct ByteSlice(pub Text);

impl Object for ByteSlice {
    fn type_name(&self) -> &'static str {
        ListType::Bytes.name()
    }

    fn kind(&self) -> &'static str {
        "slice"
    }

    fn underlying(&self) -> Option<Result<Value>> {
        let numbers = self
            .0
            .iter()
            .map(|&byte| Value::Int(byte.into(), IntType::Uint8));
        Some(Ok(List::new(ListType::Bytes, numbers.collect()).into()))
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn marshalled(&self) -> Option<String> {
        Some(data_encoding::BASE64.encode(&self.0))
    }
}
