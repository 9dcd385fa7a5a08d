//! An object as the server gets it: typed, with merges expanded, and with each entry's way back to the root.
//!
//! The entries lie in one vector, so a [`Field`] is cheap to copy, and a path is only built for a fault.

use std::borrow::Cow;
use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use serde_json::Value as Json;
use yaml::{Kind, Node, Preset, Scalar};

use crate::fault::Rule;
use crate::field::Field;
use crate::{Fault, Part};

/// Up to this many keys, a search is faster than a hash map.
const FEW_KEYS: usize = 16;

pub(crate) struct Tree<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The minor number of the cluster's version.
    pub release: u64,
    pub faults: RefCell<Vec<Fault>>,
    /// The entries that have an error, each with the key that it lacks, if that is the error. One is enough for a field.
    pub refused: RefCell<HashSet<(usize, String)>>,
}

pub(crate) struct Entry<'a> {
    pub parent: usize,
    pub place: Place<'a>,
    /// `None` for a default.
    pub node: Option<&'a Node>,
    pub value: Value<'a>,
    pub children: Vec<usize>,
    /// Its type or its name is wrong, which has been reported. Rules say no more about it.
    pub is_unreadable: bool,
    /// It, or something in it, is unreadable.
    pub holds_unreadable: bool,
}

pub(crate) enum Place<'a> {
    Key(Cow<'a, str>, Option<&'a Node>),
    Index(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(Cow<'a, str>),
    List,
    Map,
}

impl Value<'_> {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "a number",
            Self::Float(_) => "a fraction",
            Self::Text(_) => "a string",
            Self::List => "a list",
            Self::Map => "a map",
        }
    }
}

impl<'a> Tree<'a> {
    pub const ROOT: usize = 0;

    pub fn read(object: &'a Node, release: u64) -> Self {
        let mut tree = Self {
            entries: Vec::with_capacity(64),
            release,
            faults: RefCell::default(),
            refused: RefCell::default(),
        };
        tree.add(Self::ROOT, Place::Index(0), object);
        // sops takes its own field away when it decrypts a file.
        if tree.root().get("sops").get("mac").is_set() {
            tree.remove(Self::ROOT, |field| field.key() == "sops");
        }
        tree
    }

    fn push(&mut self, parent: usize, place: Place<'a>, node: Option<&'a Node>, value: Value<'a>) -> usize {
        self.entries.push(Entry {
            parent,
            place,
            node,
            value,
            children: Vec::new(),
            is_unreadable: false,
            holds_unreadable: false,
        });
        self.entries.len() - 1
    }

    fn add(&mut self, parent: usize, place: Place<'a>, node: &'a Node) -> usize {
        let scalar = node.scalar(&Preset::KUBERNETES);
        let is_malformed = scalar.is_err();
        let value = match scalar {
            Ok(None) if node.is_map() => Value::Map,
            Ok(None) => Value::List,
            Ok(Some(Scalar::Null)) | Err(_) => Value::Null,
            Ok(Some(Scalar::Bool(truth))) => Value::Bool(truth),
            Ok(Some(Scalar::Int(whole))) => Value::Int(whole),
            // On the way to JSON, `2.0` becomes `2`.
            Ok(Some(Scalar::Float(number))) if number.fract() == 0.0 && number.abs() < 1e21 => Value::Int(number as i128),
            Ok(Some(Scalar::Float(number))) => Value::Float(number),
            Ok(Some(Scalar::Str(text))) => Value::Text(text),
        };
        let index = self.push(parent, place, Some(node), value);
        if is_malformed {
            self.refuse(index, "does not fit its YAML tag");
        } else if let Some(items) = node.items() {
            let items = items.iter().enumerate();
            self.entries[index].children = items.map(|(at, item)| self.add(index, Place::Index(at), item)).collect();
        } else if let Kind::Map(own) = &node.resolved().kind {
            self.add_entries(index, node, own);
        }
        index
    }

    fn add_entries(&mut self, map: usize, node: &'a Node, own: &'a [(Node, Node)]) {
        let Ok(entries) = node.entries() else {
            return self.refuse(map, "merges something that is not a map");
        };
        // A key may replace one that a merge brought.
        let has_merge = own.iter().any(|(key, _)| key.is_merge_key());
        let has_few = entries.len() <= FEW_KEYS;
        let mut positions = HashMap::default();
        let mut children: Vec<usize> = Vec::with_capacity(entries.len());
        for (key, value) in entries {
            let Ok(name) = key.key(&Preset::KUBERNETES) else {
                return self.refuse(map, "has a key that is not a string");
            };
            let position = match has_few {
                true => children.iter().position(|&child| self.field(child).key() == name),
                false => Some(*positions.entry(name.clone()).or_insert(children.len())),
            };
            let child = self.add(map, Place::Key(name, Some(key)), value);
            let Some(earlier) = position.and_then(|position| children.get_mut(position)) else {
                children.push(child);
                continue;
            };
            if !has_merge {
                report_repeat(self.field(*earlier), self.field(child));
            }
            *earlier = child;
        }
        self.entries[map].children = children;
    }

    fn refuse(&mut self, index: usize, complaint: &str) {
        self.field(index).fault(Rule::Type, complaint);
        self.mark_unreadable(index);
    }

    pub fn mark_unreadable(&mut self, mut index: usize) {
        self.entries[index].is_unreadable = true;
        while !self.entries[index].holds_unreadable {
            self.entries[index].holds_unreadable = true;
            index = self.entries[index].parent;
        }
    }

    /// Makes a misspelt field stand for the one that was meant, so that nothing reports that one as missing.
    pub fn take_for(&mut self, index: usize, meant: &'a str) {
        if let Place::Key(name, _) = &mut self.entries[index].place {
            *name = meant.into();
        }
        self.mark_unreadable(index);
    }

    pub fn remove(&mut self, map: usize, is_unwanted: impl Fn(Field) -> bool) {
        let mut children = std::mem::take(&mut self.entries[map].children);
        children.retain(|&child| !is_unwanted(self.field(child)));
        self.entries[map].children = children;
    }

    pub fn add_default(&mut self, map: usize, key: &'a str, default: &'a Json) {
        let index = self.push(map, Place::Key(key.into(), None), None, Value::Null);
        self.entries[map].children.push(index);
        self.set_default(index, default);
    }

    pub fn set_default(&mut self, index: usize, default: &'a Json) {
        self.entries[index].value = match default {
            Json::Null => Value::Null,
            Json::Bool(truth) => Value::Bool(*truth),
            Json::Number(number) => match number.as_i128() {
                Some(whole) => Value::Int(whole),
                None => Value::Float(number.as_f64().unwrap_or_default()),
            },
            Json::String(text) => Value::Text(text.into()),
            Json::Array(_) => Value::List,
            Json::Object(_) => Value::Map,
        };
        for (at, item) in default.as_array().into_iter().flatten().enumerate() {
            let child = self.push(index, Place::Index(at), None, Value::Null);
            self.entries[index].children.push(child);
            self.set_default(child, item);
        }
        for (key, value) in default.as_object().into_iter().flatten() {
            self.add_default(index, key, value);
        }
    }

    pub fn field(&self, index: usize) -> Field<'_> {
        Field::new(self, index)
    }

    pub fn root(&self) -> Field<'_> {
        self.field(Self::ROOT)
    }

    /// In the order of the text.
    pub fn into_faults(self) -> Vec<Fault> {
        let mut faults = self.faults.into_inner();
        faults.sort_by_key(|fault| fault.span.range.start);
        faults
    }
}

/// kubectl takes the later value without a word, so a repeat is an error only if a value is lost.
fn report_repeat(earlier: Field, later: Field) {
    let loses_value = earlier.to_json() != later.to_json();
    let report = later.report(Rule::RepeatedField, "is given twice");
    report.at(Part::Key).error_if(loses_value).send();
}
