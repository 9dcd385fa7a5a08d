//! Reads values files, and merges them with each other and with the charts' defaults.

mod coalesce;
mod given;
mod ledger;

use base::{Diagnostic, Origins, Result, Source};
use gotemplate::{Map, Text, Value};
use yaml::{Document, Node, Preset, Scalar};

pub use coalesce::{NullRule, coalesce, fill_table};
pub use given::{find_origin, merge_given};
pub use ledger::track;

pub fn parse_file(file: &Source) -> Result<Vec<Document>> {
    let documents = yaml::parse(file)?;
    match documents
        .iter()
        .map(|document| &document.root)
        .find(|root| !root.is_map() && !root.is_null())
    {
        Some(other) => Err(other.expected("a map of values")),
        None => Ok(documents),
    }
}

/// Lays the documents of a values file over `values`, one after the other.
pub fn merge_file(values: &Map, documents: &[Document], recording: bool) -> Result<()> {
    for document in documents {
        from_yaml(&document.root, recording)?
            .into_map()
            .inspect(|later| override_with(values, later));
    }
    Ok(())
}

/// Maps merge; anything else replaces, null too.
fn override_with(earlier: &Map, later: &Map) {
    for (key, value) in later.entries() {
        match (earlier.get(&key), value) {
            (Some(Value::Map(earlier)), Value::Map(later)) => override_with(&earlier, &later),
            (_, value) => earlier.insert(key, value),
        }
    }
}

/// Helm reads YAML by way of JSON, so every number is a float and every key a string.
pub fn from_yaml(node: &Node, recording: bool) -> Result<Value> {
    let text = |text: &str, node: &Node| match Text::from(text) {
        text if recording => text.with_origins(Origins::of_data(&text, &node.resolved().span)),
        text => text,
    };
    Ok(match (scalar_for_json(node)?, node.items()) {
        (Some(Scalar::Null), _) => Value::Nil,
        (Some(Scalar::Bool(truth)), _) => truth.into(),
        (Some(Scalar::Int(whole)), _) => Value::Float(whole as f64),
        (Some(Scalar::Float(number)), _) => number.into(),
        (Some(Scalar::Str(string)), _) => text(&string, node).into(),
        (None, Some(items)) => items
            .iter()
            .map(|item| from_yaml(item, recording))
            .collect::<Result<Vec<_>>>()?
            .into(),
        (None, None) => {
            let entry = |(key, value): (&Node, _)| {
                Ok((
                    text(&key.key(&Preset::KUBERNETES)?, key),
                    from_yaml(value, recording)?,
                ))
            };
            node.entries()?
                .into_iter()
                .map(entry)
                .collect::<Result<Map>>()?
                .into()
        }
    })
}

/// Fails where [`from_yaml`] would, without making the value.
pub fn check_yaml(node: &Node) -> Result<()> {
    match (scalar_for_json(node)?, node.items()) {
        (Some(_), _) => Ok(()),
        (None, Some(items)) => items.iter().try_for_each(check_yaml),
        (None, None) => node.entries()?.into_iter().try_for_each(|(key, value)| {
            key.key(&Preset::KUBERNETES).and_then(|_| check_yaml(value))
        }),
    }
}

fn scalar_for_json(node: &Node) -> Result<Option<Scalar<'_>>> {
    match node.scalar(&Preset::KUBERNETES)? {
        Some(Scalar::Float(number)) if !number.is_finite() => {
            Err(Diagnostic::new("infinity and NaN are not allowed")
                .at(node.span.clone())
                .with_help("put the value in quotes"))
        }
        scalar => Ok(scalar),
    }
}

/// What is at a dotted path, such as a dependency's `condition`.
pub fn at_path(values: &Map, path: &str) -> Option<Value> {
    path.split('.')
        .try_fold(values.clone().into(), |value: Value, key| {
            value.into_map()?.get(&key.into())
        })
}
