//! Reads YAML as a value.

use base::{Diagnostic, Origins, Result};
use yaml::{Node, Preset, Scalar};

use crate::{Map, Text, Value};

/// Kubernetes' library reads YAML by way of JSON, so every number is a float and every key a string.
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
