//! The values that the user gave: files and `--set`.

use base::{At, Result, Span, bail};
use gotemplate::{Map, Value};
use serde_json::Value as Json;
use stage::{Context, Key, Setting, Values};
use yaml::{Document, Node};

use super::from_yaml;

/// As in Flux, inline values are one map however often they are given, and merging shares its parts. So an
/// assignment into such a part changes what is merged the next time.
pub fn merge_given(given: &[Values], documents: usize, recording: bool) -> Result<Map> {
    let (mut merged, mut inline) = (Map::default(), None);
    for values in given {
        match values {
            Values::File(file) => {
                for document in super::parse_file(file)?.into_iter().take(documents) {
                    merged = laid_over(
                        &merged,
                        &from_yaml(&document.root, recording)?
                            .into_map()
                            .unwrap_or_default(),
                    );
                }
            }
            Values::Inline(node) => {
                let read = from_yaml(node, recording)?
                    .into_map()
                    .ok_or_else(|| node.expected("a map of values"))?;
                merged = laid_over(&merged, inline.get_or_insert(read));
            }
            Values::Folder(path) => {
                return Err(format!("`{path}` is a folder, not a values file").into());
            }
            Values::Assignment(set) => {
                let sharer = inline
                    .iter()
                    .filter(|inline| reaches_an_item(inline, &set.path));
                for map in sharer.chain([&merged]) {
                    assign(Some(map.clone().into()), &set.path, &set.value).at(&set.span)?;
                }
            }
        }
    }
    Ok(merged)
}

/// Changes neither.
fn laid_over(earlier: &Map, later: &Map) -> Map {
    let merged = earlier.shallow_copy();
    for (key, value) in later.entries() {
        match (merged.get(&key), value) {
            (Some(Value::Map(earlier)), Value::Map(later)) => {
                merged.insert(key, laid_over(&earlier, &later))
            }
            (_, value) => merged.insert(key, value),
        }
    }
    merged
}

/// Go changes a list in place, where [`assign`] makes a new one.
fn reaches_an_item(values: &Map, path: &[Key]) -> bool {
    let [Key::Name(name), rest @ ..] = path else {
        return false;
    };
    match (values.get(&name.as_str().into()), rest) {
        (Some(Value::Map(inner)), _) => reaches_an_item(&inner, rest),
        (Some(Value::List(list)), [Key::Index(index), ..]) => *index < list.items().len(),
        _ => false,
    }
}

/// What `current` becomes. Lists grow with nulls as needed.
fn assign(current: Option<Value>, path: &[Key], setting: &Setting) -> Result<Value> {
    let Some((key, rest)) = path.split_first() else {
        return Ok(to_value(setting));
    };
    match (key, current) {
        (Key::Name(_), None) => assign(Some(Map::default().into()), path, setting),
        (Key::Index(_), None) => assign(Some(Vec::<Value>::new().into()), path, setting),
        (Key::Name(name), Some(Value::Map(map))) => {
            map.insert(
                name.as_str(),
                assign(map.get(&name.as_str().into()), rest, setting)?,
            );
            Ok(map.into())
        }
        (Key::Index(index), Some(Value::List(list))) => {
            let mut items = list.items().to_vec();
            items.resize(items.len().max(index + 1), Value::Nil);
            // Unlike a map's entry, an item of the wrong kind makes way for a map.
            let is_kept = |item: &Value| {
                if matches!(rest, [Key::Name(_), ..]) {
                    item.kind() == "map"
                } else {
                    !item.is_nil()
                }
            };
            items[*index] = assign(Some(items[*index].clone()).filter(is_kept), rest, setting)?;
            Ok(items.into())
        }
        (_, Some(Value::Nil)) => bail!("this reaches into a value that earlier values set to null"),
        (_, Some(other)) => bail!(
            "this reaches into a value that earlier values made {}",
            other.describe()
        ),
    }
}

/// A whole number is an `int64` here, where a values file gives a float.
fn to_value(setting: &Setting) -> Value {
    match setting {
        Setting::Null => Value::Nil,
        Setting::Bool(truth) => (*truth).into(),
        Setting::Int(number) => Value::int64(*number),
        Setting::Str(text) => text.as_str().into(),
        Setting::List(items) => items.iter().map(to_value).collect::<Vec<_>>().into(),
        Setting::Json(json) => from_json(json),
    }
}

/// Go reads every number of JSON as a float.
fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(truth) => (*truth).into(),
        Json::Number(number) => number.as_f64().map_or(Value::Nil, Value::from),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(entries) => {
            let entry = |(key, value): (&String, &Json)| (key.clone(), from_json(value));
            Map::from_iter(entries.iter().map(entry)).into()
        }
    }
}

/// Where the value at `path` was last set: by the user, or else in one of the `defaults`, each of
/// which lies so many keys down. It is worked out only for a message, by reading the files again.
pub fn find_origin(
    path: &[String],
    cx: &Context,
    defaults: &[(usize, &[Document])],
) -> Option<Span> {
    let in_file = |documents: &[Document], path| {
        documents
            .iter()
            .rev()
            .find_map(|document| find(&document.root, path))
    };
    let given = cx.values.iter().rev().find_map(|values| match values {
        Values::File(file) => in_file(&super::parse_file(file).ok()?, path),
        Values::Inline(node) => find(node, path),
        Values::Folder(_) => None,
        Values::Assignment(set) => {
            let agrees = |(key, step): (&Key, &String)| match key {
                Key::Name(name) => name == step,
                Key::Index(index) => index.to_string() == *step,
            };
            (set.path.len() <= path.len() && set.path.iter().zip(path).all(agrees))
                .then(|| set.span.clone())
        }
    });
    given.or_else(|| {
        defaults
            .iter()
            .find_map(|(depth, documents)| in_file(documents, path.get(*depth..)?))
    })
}

/// The span of a scalar, or of the key above a list or map.
fn find(node: &Node, path: &[String]) -> Option<Span> {
    let Some((step, rest)) = path.split_first() else {
        return Some(node.span.clone());
    };
    if let Some(items) = node.items() {
        return find(items.get(step.parse::<usize>().ok()?)?, rest);
    }
    let (key, value) = node
        .entries()
        .ok()?
        .into_iter()
        .rev()
        .find(|(key, _)| key.text() == Some(step))?;
    if rest.is_empty() && value.text().is_none_or(str::is_empty) {
        Some(key.span.clone())
    } else {
        find(value, rest)
    }
}
