//! Records where secrets flowed in the objects of a render, by comparing them with those of its shadow.
//!
//! A flow is kept by the object, the nearest key and the text of the line, and not by a path. So it is found
//! again in a list that has another order, and in the cluster's copy of an embedded file.

use std::collections::{HashMap, VecDeque};

use base::{Result, Source};
use k8s::Identity;
use manifest::{Manifest, scalar_text};
use serde_json::{Map, Value};

use crate::ranges::{self, Ranges};
use crate::{ClearText, align};

/// A word of this length that came from a secret is masked in every object and message.
const SHORTEST_GLOBAL: usize = 16;

/// The key is the kind and the name, because a namespace may be filled in after the render.
#[derive(Default)]
pub struct Flows(HashMap<(String, String), ObjectFlows>);

/// The secret ranges of each line, by where the line stands.
#[derive(Default)]
pub struct ObjectFlows(HashMap<String, HashMap<Option<String>, Ranges>>);

/// Where a text stands in an object.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Key,
    /// The text is a value, and this is the nearest key above it.
    Under(&'a str),
    Anywhere,
}

struct Recorder<'a> {
    clear: &'a ClearText,
    flows: ObjectFlows,
    long_words: &'a mut Vec<String>,
}

impl Flows {
    /// Returns the long words that came from a secret.
    pub fn add(
        &mut self,
        real: &Source,
        shadow: Option<&Source>,
        clear: &ClearText,
    ) -> Vec<String> {
        let objects = readable(real).unwrap_or_default();
        let shadows = shadow.and_then(|shadow| readable(shadow).ok());
        let partners = pair(&objects, shadows.as_deref().unwrap_or_default());
        let mut long_words = Vec::new();
        for (object, partner) in objects.iter().zip(partners) {
            let key = key_of(&object.id);
            let mut recorder = Recorder {
                clear,
                flows: self.0.remove(&key).unwrap_or_default(),
                long_words: &mut long_words,
            };
            match partner {
                Some(partner) => recorder.compare("", &object.content, &partner.content),
                None => recorder.unpaired_object(&object.content, shadows.is_some()),
            }
            if !recorder.flows.0.is_empty() {
                self.0.insert(key, recorder.flows);
            }
        }
        long_words
    }

    pub fn of(&self, id: &Identity) -> Option<&ObjectFlows> {
        self.0.get(&key_of(id))
    }
}

impl ObjectFlows {
    pub fn find(&self, place: Place, text: &str) -> Ranges {
        let mut found = Vec::new();
        for (start, line) in ranges::lines(text.as_bytes()) {
            let Some(places) = self.0.get(&text[start..start + line.len()]) else {
                continue;
            };
            for (key, secret) in places {
                if matches!(place, Place::Anywhere) || key.as_deref() == place.key() {
                    found.extend(ranges::shifted(secret, start));
                }
            }
        }
        found
    }

    /// The ranges are in order, and each lies within one line.
    fn insert(&mut self, place: Place, text: &str, secret: Ranges) {
        let mut secret = secret.into_iter().peekable();
        for (start, line) in ranges::lines(text.as_bytes()) {
            let end = start + line.len();
            let mut own = Vec::new();
            while let Some(range) = secret.next_if(|range| range.start < end) {
                own.push(range.start - start..range.end - start);
            }
            if own.is_empty() {
                continue;
            }
            let places = self.0.entry(text[start..end].into()).or_default();
            let known = places.entry(place.key().map(str::to_owned)).or_default();
            if *known != own {
                known.extend(own);
            }
        }
    }
}

impl<'a> Place<'a> {
    fn key(self) -> Option<&'a str> {
        match self {
            Self::Under(key) => Some(key),
            Self::Key | Self::Anywhere => None,
        }
    }
}

impl Recorder<'_> {
    fn compare(&mut self, key: &str, real: &Value, shadow: &Value) {
        match (real, shadow) {
            _ if real == shadow => {}
            (Value::Object(fields), Value::Object(others)) => self.compare_maps(fields, others),
            (Value::Array(items), Value::Array(others)) => self.compare_lists(key, items, others),
            (Value::Object(_) | Value::Array(_), _) => self.unpaired(key, real, true),
            (Value::String(text), Value::String(other)) => {
                self.compare_texts(Place::Under(key), text, other)
            }
            _ => self.unpaired(key, real, true),
        }
    }

    fn compare_maps(&mut self, real: &Map<String, Value>, shadow: &Map<String, Value>) {
        let mut renamed = shadow.iter().filter(|(key, _)| !real.contains_key(*key));
        for (key, value) in real {
            if let Some(other) = shadow.get(key) {
                self.compare(key, value, other);
            } else if let Some((other_key, other)) = renamed.next() {
                self.compare_texts(Place::Key, key, other_key);
                self.compare(key, value, other);
            } else {
                self.unknown_words(Place::Key, key);
                self.unpaired(key, value, true);
            }
        }
    }

    fn compare_lists(&mut self, key: &str, real: &[Value], shadow: &[Value]) {
        for (index, item) in real.iter().enumerate() {
            let is_same = |other: &&Value| {
                *other == item || item.get("name").is_some_and(|name| other["name"] == *name)
            };
            let partner = if real.len() == shadow.len() {
                shadow.get(index)
            } else {
                shadow.iter().find(is_same)
            };
            match partner {
                Some(other) => self.compare(key, item, other),
                None => self.unpaired(key, item, true),
            }
        }
    }

    fn compare_texts(&mut self, place: Place, real: &str, shadow: &str) {
        let secret = align::differences(real.as_bytes(), shadow.as_bytes());
        for range in &secret {
            let piece = &real.as_bytes()[range.clone()];
            let is_long_word =
                piece.len() >= SHORTEST_GLOBAL && piece.iter().all(u8::is_ascii_alphanumeric);
            if is_long_word && !self.clear.holds(piece) {
                self.long_words.push(real[range.clone()].into());
            }
        }
        self.flows.insert(place, real, secret);
    }

    /// The kind and the clear words of the name stay, so that a reader can tell which object it is.
    fn unpaired_object(&mut self, content: &Value, is_branch: bool) {
        let mut content = content.clone();
        if let Some(fields) = content.as_object_mut() {
            fields.remove("apiVersion");
            fields.remove("kind");
        }
        if let Some(Value::Object(metadata)) = content.get_mut("metadata") {
            for key in ["name", "namespace"] {
                if let Some(value) = metadata.remove(key) {
                    self.unpaired(key, &value, false);
                }
            }
        }
        self.unpaired("", &content, is_branch);
    }

    /// What stands in a branch on a secret is masked whole. If the shadow failed, the clear words stay.
    fn unpaired(&mut self, key: &str, value: &Value, is_branch: bool) {
        match value {
            Value::Object(fields) => {
                for (key, inner) in fields {
                    self.unknown_words(Place::Key, key);
                    self.unpaired(key, inner, is_branch);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.unpaired(key, item, is_branch);
                }
            }
            scalar if is_branch => {
                let text = scalar_text(scalar);
                self.flows.insert(
                    Place::Under(key),
                    &text,
                    align::whole_lines(text.as_bytes()),
                );
            }
            Value::Null | Value::Bool(_) => {}
            scalar => self.unknown_words(Place::Under(key), &scalar_text(scalar)),
        }
    }

    fn unknown_words(&mut self, place: Place, text: &str) {
        self.flows.insert(
            place,
            text,
            align::unknown_words(text.as_bytes(), self.clear),
        );
    }
}

fn key_of(id: &Identity) -> (String, String) {
    (id.kind.clone(), id.name.clone())
}

/// An object that has no JSON form is never shown, so it needs no mask.
fn readable(stream: &Source) -> Result<Vec<Manifest>> {
    let nodes = manifest::nodes(stream)?;
    Ok(nodes
        .iter()
        .filter_map(|node| Manifest::read(node).ok())
        .collect())
}

/// The shadow of each object has its identity, or else is the next one of its kind that is left over.
fn pair<'a>(objects: &[Manifest], shadows: &'a [Manifest]) -> Vec<Option<&'a Manifest>> {
    let mut by_identity = HashMap::<_, VecDeque<_>>::new();
    for (index, shadow) in shadows.iter().enumerate() {
        by_identity.entry(&shadow.id).or_default().push_back(index);
    }
    let mut left: Vec<_> = shadows.iter().map(Some).collect();
    let mut partners = Vec::new();
    for object in objects {
        let index = by_identity
            .get_mut(&object.id)
            .and_then(VecDeque::pop_front);
        partners.push(index.and_then(|index| left[index].take()));
    }
    let mut left: Vec<_> = left.into_iter().flatten().collect();
    for (object, partner) in objects.iter().zip(&mut partners) {
        if partner.is_none() && !left.is_empty() {
            let same_kind = left
                .iter()
                .position(|shadow| shadow.id.kind == object.id.kind);
            *partner = same_kind.map(|index| left.remove(index));
        }
    }
    partners
}
