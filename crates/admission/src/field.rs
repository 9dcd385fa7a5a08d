//! A place in an object, which rules read and report on.
//!
//! A field may be absent, and then reads as Go's zero value does. So a rule can follow a path without asking at each
//! step, and a fault at its end names the first key that is missing.

use manifest::{Path, Step};
use serde_json::Value as Json;

use crate::fault::Rule;
use crate::forms;
use crate::tree::{Entry, Place, Tree, Value};
use crate::{Fault, Part};

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    tree: &'a Tree<'a>,
    /// For an absent field, that of the last entry on the way to it.
    pub index: usize,
    /// The first key on the way that is missing.
    missing: Option<&'a str>,
}

impl<'a> Field<'a> {
    pub fn new(tree: &'a Tree<'a>, index: usize) -> Self {
        Self { tree, index, missing: None }
    }

    fn entry(self) -> &'a Entry<'a> {
        &self.tree.entries[self.index]
    }

    pub fn release(self) -> u64 {
        self.tree.release
    }

    pub fn root(self) -> Self {
        self.tree.root()
    }

    pub fn parent(self) -> Self {
        match self.missing {
            Some(_) => Self::new(self.tree, self.index),
            None => Self::new(self.tree, self.entry().parent),
        }
    }

    /// The items of a list, or the fields of a map.
    pub fn children(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        let children = match self.missing.is_some() || self.is_unreadable() {
            true => &[][..],
            false => &self.entry().children,
        };
        children.iter().map(move |&index| Self { index, ..self })
    }

    pub fn len(self) -> usize {
        self.children().len()
    }

    pub fn get(self, key: &'a str) -> Self {
        let found = self.children().find(|child| child.key() == key);
        found.unwrap_or(Self { missing: self.missing.or(Some(key)), ..self })
    }

    /// By keys with dots between them.
    pub fn at(self, path: &'a str) -> Self {
        path.split('.').fold(self, Self::get)
    }

    pub fn key(self) -> &'a str {
        match (self.missing, &self.entry().place) {
            (Some(key), _) => key,
            (None, Place::Key(key, _)) => key,
            (None, Place::Index(_)) => "",
        }
    }

    pub fn value(self) -> &'a Value<'a> {
        match self.missing {
            Some(_) => &Value::Null,
            None => &self.entry().value,
        }
    }

    pub fn text(self) -> &'a str {
        match self.value() {
            Value::Text(text) => text,
            _ => "",
        }
    }

    /// The text, or the server's default if there is none.
    pub fn text_or(self, default: &'a str) -> &'a str {
        match self.text() {
            "" => default,
            text => text,
        }
    }

    pub fn int(self) -> Option<i64> {
        match self.value() {
            Value::Int(whole) => i64::try_from(*whole).ok(),
            _ => None,
        }
    }

    pub fn number(self) -> Option<f64> {
        match self.value() {
            Value::Int(whole) => Some(*whole as f64),
            Value::Float(number) => Some(*number),
            _ => None,
        }
    }

    /// In thousandths.
    pub fn quantity(self) -> Option<i128> {
        match self.value() {
            Value::Text(text) => forms::quantity::parse(text.trim()),
            _ => forms::quantity::parse(&self.number()?.to_string()),
        }
    }

    pub fn is_true(self) -> bool {
        *self.value() == Value::Bool(true)
    }

    pub fn is_false(self) -> bool {
        *self.value() == Value::Bool(false)
    }

    pub fn is_text(self) -> bool {
        matches!(self.value(), Value::Text(_))
    }

    pub fn is_absent(self) -> bool {
        self.missing.is_some()
    }

    /// Present, and not null.
    pub fn is_set(self) -> bool {
        !matches!(self.value(), Value::Null)
    }

    /// Set, and not an empty string or list. A map counts even if it is empty, as `emptyDir: {}` does.
    pub fn is_filled(self) -> bool {
        match self.value() {
            Value::Null => false,
            Value::Text(text) => !text.is_empty(),
            Value::List => !self.entry().children.is_empty(),
            _ => true,
        }
    }

    pub fn is_unreadable(self) -> bool {
        self.entry().is_unreadable
    }

    /// Whether another field can be held against this one: all of it is readable, and none of it is a placeholder.
    pub fn is_certain(self) -> bool {
        !self.holds_unreadable() && !self.holds_placeholder()
    }

    pub fn holds_unreadable(self) -> bool {
        self.is_unreadable() || self.missing.is_none() && self.entry().holds_unreadable
    }

    fn holds_placeholder(self) -> bool {
        forms::is_placeholder(self.text()) || self.children().any(Self::holds_placeholder)
    }

    pub fn to_json(self) -> Json {
        match self.value() {
            Value::Null => Json::Null,
            Value::Bool(truth) => (*truth).into(),
            Value::Int(_) | Value::Float(_) => self.int().map_or_else(|| self.number().into(), Json::from),
            Value::Text(text) => text.as_ref().into(),
            Value::List => self.children().map(Self::to_json).collect(),
            Value::Map => self.children().map(|field| (field.key(), field.to_json())).collect(),
        }
    }

    /// The way to the entry, which for an absent field is the map that lacks it.
    fn path(self) -> Path {
        let mut steps = Vec::new();
        let mut index = self.index;
        while index != Tree::ROOT {
            let entry = &self.tree.entries[index];
            steps.push(match &entry.place {
                Place::Key(key, _) => Step::Key(key.to_string()),
                Place::Index(at) => Step::Index(*at),
            });
            index = entry.parent;
        }
        steps.reverse();
        Path(steps)
    }

    /// Reports an error. The complaint follows the field's name: "must be positive".
    pub fn fault(self, rule: Rule, complaint: &str) {
        self.report(rule, complaint).send();
    }

    /// Reports that this disagrees with other fields, unless one of them is uncertain.
    pub fn conflict(self, others: &[Self], complaint: &str) {
        self.report(Rule::Conflict, complaint).depends_on(others).send();
    }

    pub fn report(self, rule: Rule, complaint: &str) -> Report<'a> {
        Report {
            field: self,
            rule,
            part: None,
            is_error: true,
            is_dropped: self.is_unreadable(),
            complaint: complaint.into(),
            help: None,
        }
    }
}

/// A fault that is still being described.
#[must_use]
pub(crate) struct Report<'a> {
    field: Field<'a>,
    rule: Rule,
    part: Option<Part>,
    is_error: bool,
    is_dropped: bool,
    complaint: String,
    help: Option<String>,
}

impl Report<'_> {
    pub fn at(self, part: Part) -> Self {
        Self { part: Some(part), ..self }
    }

    pub fn error_if(self, is_error: bool) -> Self {
        Self { is_error, ..self }
    }

    pub fn help(self, help: impl Into<Option<String>>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub fn depends_on(mut self, others: &[Field]) -> Self {
        self.is_dropped |= !others.iter().all(|other| other.is_certain());
        self
    }

    pub fn send(mut self) {
        let field = self.field;
        let subject = match self.part {
            Some(Part::Key) => field.key(),
            _ => field.text(),
        };
        // The real value is not known, and may well be right.
        if self.is_dropped || forms::is_stand_in(subject) {
            return;
        }
        if forms::is_placeholder(subject) && self.rule != Rule::RepeatedField {
            self.is_error = false;
            self.help = Some("this is refused unless something replaces the variable first".into());
        }
        let place = (field.index, field.missing.unwrap_or_default().into());
        if self.is_error && !field.tree.refused.borrow_mut().insert(place) {
            return;
        }
        let message = self.message();
        // A default is not in the text, so the map that got it stands for it.
        let mut written = Field::new(field.tree, field.index);
        while written.entry().node.is_none() {
            written = written.parent();
        }
        let entry = written.entry();
        let is_collection = matches!(entry.value, Value::List | Value::Map | Value::Null);
        let wants_key = self.part.map_or(is_collection, |part| part == Part::Key);
        let (part, node) = match entry.place {
            Place::Key(_, key @ Some(_)) if wants_key => (Part::Key, key),
            _ => (Part::Value, entry.node),
        };
        field.tree.faults.borrow_mut().extend(node.map(|node| Fault {
            rule: self.rule.name(),
            is_error: self.is_error,
            path: written.path(),
            part,
            span: node.span.clone(),
            message,
            help: self.help,
        }));
    }

    fn message(&self) -> String {
        let path = self.field.path();
        let name = match path.0.is_empty() {
            true => "the object".into(),
            false => format!("`{path}`"),
        };
        match self.field.missing {
            Some(key) if self.rule == Rule::Required => format!("{name} lacks `{key}`"),
            Some(key) => format!("`{}` {}", path.then(Step::Key(key.into())), self.complaint),
            None => format!("{name} {}", self.complaint),
        }
    }
}
