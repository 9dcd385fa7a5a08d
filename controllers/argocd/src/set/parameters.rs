//! One set of parameters, and the ways to flatten and combine such sets.

use std::collections::BTreeMap;

use base::{Diagnostic, Result, Span, bail};
use gotemplate::{ListType, Map, MapType, Text, Value};
use yaml::Spanned;

use super::dialect::Dialect;

/// A generator's `values`.
pub type Values = BTreeMap<String, Spanned<String>>;

pub struct Parameters {
    pub map: Map,
    /// The element, file, folder or cluster that they are of: one for each generator that has a part in them.
    places: Vec<Span>,
}

impl Parameters {
    pub fn new(map: Map, place: Span) -> Self {
        Self {
            map,
            places: vec![place],
        }
    }

    /// For a file or a service's answer. Without `goTemplate`, they are flat strings.
    pub fn of_document(map: Map, place: Span, dialect: &Dialect) -> Result<Self> {
        if dialect.is_go {
            return Ok(Self::new(map, place));
        }
        let flat = Map::default();
        for (key, text) in flattened(&map)? {
            flat.insert(key, text);
        }
        Ok(Self::new(flat, place))
    }

    pub fn place(&self) -> Option<&Span> {
        self.places.first()
    }

    pub fn blamed(&self, error: Diagnostic) -> Diagnostic {
        self.places.iter().fold(error, |error, place| {
            error.with_note_at("for the parameters of", place.clone())
        })
    }

    /// Each is filled with the other parameters, and never with one of the `values`.
    pub fn with_values(self, values: &Values, dialect: &Dialect) -> Result<Self> {
        let filled = Map::default();
        for (key, text) in values {
            let source = dialect
                .fill_text(text, &text.span, &self.map)
                .map_err(|error| self.blamed(error))?;
            let place = dialect
                .templates
                .place_of(&source.span(0..source.bytes().len()));
            let place = if source.bytes().is_empty() {
                text.span.clone().traced()
            } else {
                place
            };
            dialect
                .templates
                .insert(&filled, key, source.bytes()[..].into(), &place);
        }
        if !dialect.is_go {
            for (key, value) in filled.entries() {
                self.map.insert(format!("values.{key}"), value);
            }
        } else if !filled.is_empty() {
            self.map.insert("values", filled.as_type(MapType::STRINGS));
        }
        Ok(self)
    }

    /// Combines two sets for a `matrix`. With `goTemplate` the first generator wins, and without it the two must agree.
    pub fn paired_with(&self, second: Self, dialect: &Dialect) -> Result<Self> {
        let mut pair = Self {
            map: second.map,
            places: [&self.places[..], &second.places].concat(),
        };
        if dialect.is_go {
            lay_over(&pair.map, &self.map.deep_copy()?);
            return Ok(pair);
        }
        let map = Map::default();
        for (key, value) in self.map.entries().into_iter().chain(pair.map.entries()) {
            let text = value.into_text()?;
            if map
                .get(&key)
                .is_some_and(|earlier| earlier.as_text() != Some(&text))
            {
                let message = format!("the two generators give different values for `{key}`");
                return Err(pair.blamed(message.into()));
            }
            map.insert(key, text);
        }
        pair.map = map;
        Ok(pair)
    }

    /// Combines two sets for a `merge`, in which the later one wins.
    pub fn override_with(&mut self, later: Self, dialect: &Dialect) -> Result<()> {
        if dialect.is_go {
            lay_over(&self.map, &later.map.deep_copy()?);
        } else {
            for (key, value) in later.map.entries() {
                self.map.insert(key, value);
            }
        }
        self.places.extend(later.places);
        Ok(())
    }

    /// What tells two sets apart in a merge. A key names a parameter, and never a field inside one.
    pub fn merge_key(&self, keys: &[String]) -> Result<Vec<u8>> {
        let values: Vec<_> = keys
            .iter()
            .map(|key| self.map.get(&key.as_str().into()).unwrap_or_default())
            .collect();
        match gotemplate::json::encode(&values.into(), gotemplate::json::Layout::RAW)? {
            Some(text) => Ok(text.to_vec()),
            None => bail!("a value of the `mergeKeys` cannot be compared"),
        }
    }
}

/// Maps merge, and anything else replaces. A key is replaced too, since it says where its value was given.
fn lay_over(earlier: &Map, later: &Map) {
    for (key, value) in later.entries() {
        match (earlier.get(&key), value) {
            (Some(Value::Map(earlier)), Value::Map(later)) => lay_over(&earlier, &later),
            (_, value) => {
                earlier.remove(&key);
                earlier.insert(key, value);
            }
        }
    }
}

/// Each scalar as Go prints it, under its keys and indexes joined with dots.
pub fn flattened(map: &Map) -> Result<BTreeMap<String, Text>> {
    let mut flat = BTreeMap::new();
    // A template may have put a map inside itself, which the copy refuses.
    for (key, value) in map.deep_copy()?.entries() {
        flatten(key.to_string(), &key, value, &mut flat)?;
    }
    Ok(flat)
}

fn flatten(
    path: String,
    key: &Text,
    value: Value,
    flat: &mut BTreeMap<String, Text>,
) -> Result<()> {
    match value {
        Value::Map(map) => {
            for (key, inner) in map.entries() {
                flatten(format!("{path}.{key}"), &key, inner, flat)?;
            }
        }
        Value::List(list) if list.go_type == ListType::Any => {
            for (index, item) in list.items().iter().enumerate() {
                flatten(format!("{path}.{index}"), key, item.clone(), flat)?;
            }
        }
        Value::Str(text) => _ = flat.insert(path, text),
        other => _ = flat.insert(path, other.into_text()?.with_origins(key.origins().clone())),
    }
    Ok(())
}
