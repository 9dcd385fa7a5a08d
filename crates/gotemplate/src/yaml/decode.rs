//! Reads YAML as a value.

use base::{Diagnostic, Origins, Result, Span};
use yaml::{Node, Preset, Scalar};

use crate::{Map, Text, Value};

/// Kubernetes' library reads YAML by way of JSON, so every number is a float and every key a string.
pub fn from_yaml(node: &Node, recording: bool) -> Result<Value> {
    convert(node, if recording { Places::Own } else { Places::None })
}

/// For YAML that a template made. Strings and keys keep the origins that they have in that text, if it has any.
pub fn from_generated_yaml(node: &Node) -> Result<Value> {
    match node.span.source.origins() {
        Some(origins) if !origins.is_empty() => convert(node, Places::Inherited),
        _ => convert(node, Places::None),
    }
}

/// Which origins the strings get.
#[derive(Clone, Copy, PartialEq)]
enum Places {
    None,
    Own,
    Inherited,
}

fn convert(node: &Node, places: Places) -> Result<Value> {
    let text = |text: &str, node: &Node| {
        let (text, span) = (Text::from(text), &node.resolved().span);
        match places {
            Places::None => text,
            Places::Own => text.with_origins(Origins::of_data(&text, span)),
            Places::Inherited => text.with_origins(inherited(&text, span)),
        }
    };
    Ok(match (scalar_for_json(node)?, node.items()) {
        (Some(Scalar::Null), _) => Value::Nil,
        (Some(Scalar::Bool(truth)), _) => truth.into(),
        (Some(Scalar::Int(whole)), _) => Value::Float(whole as f64),
        (Some(Scalar::Float(number)), _) => number.into(),
        (Some(Scalar::Str(string)), _) => text(&string, node).into(),
        (None, Some(items)) => items
            .iter()
            .map(|item| convert(item, places))
            .collect::<Result<Vec<_>>>()?
            .into(),
        (None, None) => {
            let entry = |(key, value): (&Node, &Node)| {
                let mut key = text(&key.key(&Preset::KUBERNETES)?, key);
                // A number or a boolean has no origins, so its key tells what it was made from.
                if places == Places::Inherited && !value.is_map() {
                    key = key.fed_by(&origins_at(&value.resolved().span).feed());
                }
                Ok((key, convert(value, places)?))
            };
            node.entries()?
                .into_iter()
                .map(entry)
                .collect::<Result<Map>>()?
                .into()
        }
    })
}

fn origins_at(span: &Span) -> Origins {
    let all = span.source.origins();
    all.map_or(Origins::NONE, |all| all.slice(span.range.clone()))
}

/// The origins of `text`, which was read from `span`. If escapes or folding moved its bytes, it gets a single one.
fn inherited(text: &[u8], span: &Span) -> Origins {
    let written = origins_at(span);
    match memchr::memmem::find(span.bytes(), text) {
        Some(start) if !text.is_empty() => written.slice(start..start + text.len()),
        _ => crate::notes::as_one(&written).map_or(Origins::NONE, Origins::whole),
    }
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
