//! The values that the user gave: files and `--set`.

use base::{At, Result, Span, bail};
use gotemplate::{Map, Value};
use stage::{Context, Key, Setting, Values};
use yaml::{Document, Node};

pub fn merge_given(cx: &Context) -> Result<Map> {
    let merged = Map::default();
    for values in &cx.values {
        match values {
            Values::File(file) => super::merge_file(&merged, &super::parse_file(file)?, cx.recording)?,
            Values::Folder(path) => return Err(format!("`{path}` is a folder, not a values file").into()),
            Values::Assignment(set) => drop(assign(Some(merged.clone().into()), &set.path, &set.value).at(&set.span)?),
        }
    }
    Ok(merged)
}

/// What `current` becomes. Lists grow with nulls as needed.
fn assign(current: Option<Value>, path: &[Key], setting: &Setting) -> Result<Value> {
    let Some((key, rest)) = path.split_first() else { return Ok(to_value(setting)) };
    match (key, current) {
        (Key::Name(_), None) => assign(Some(Map::default().into()), path, setting),
        (Key::Index(_), None) => assign(Some(Vec::<Value>::new().into()), path, setting),
        (Key::Name(name), Some(Value::Map(map))) => {
            map.insert(name.as_str(), assign(map.get(&name.as_str().into()), rest, setting)?);
            Ok(map.into())
        }
        (Key::Index(index), Some(Value::List(list))) => {
            let mut items = list.items().to_vec();
            items.resize(items.len().max(index + 1), Value::Nil);
            // Unlike a map's entry, an item of the wrong kind makes way for a map.
            let is_kept =
                |item: &Value| if matches!(rest, [Key::Name(_), ..]) { item.kind() == "map" } else { !item.is_nil() };
            items[*index] = assign(Some(items[*index].clone()).filter(is_kept), rest, setting)?;
            Ok(items.into())
        }
        (_, Some(Value::Nil)) => bail!("this reaches into a value that earlier values set to null"),
        (_, Some(other)) => bail!("this reaches into a value that earlier values made {}", other.describe()),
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
    }
}

/// Where the value at `path` was last set: by the user, or else in one of the `defaults`, each of
/// which lies so many keys down. It is worked out only for a message, by reading the files again.
pub fn find_origin(path: &[String], cx: &Context, defaults: &[(usize, &[Document])]) -> Option<Span> {
    let in_file = |documents: &[Document], path| documents.iter().rev().find_map(|document| find(&document.root, path));
    let given = cx.values.iter().rev().find_map(|values| match values {
        Values::File(file) => in_file(&super::parse_file(file).ok()?, path),
        Values::Folder(_) => None,
        Values::Assignment(set) => {
            let agrees = |(key, step): (&Key, &String)| match key {
                Key::Name(name) => name == step,
                Key::Index(index) => index.to_string() == *step,
            };
            (set.path.len() <= path.len() && set.path.iter().zip(path).all(agrees)).then(|| set.span.clone())
        }
    });
    given.or_else(|| defaults.iter().find_map(|(depth, documents)| in_file(documents, path.get(*depth..)?)))
}

/// The span of a scalar, or of the key above a list or map.
fn find(node: &Node, path: &[String]) -> Option<Span> {
    let Some((step, rest)) = path.split_first() else { return Some(node.span.clone()) };
    if let Some(items) = node.items() {
        return find(items.get(step.parse::<usize>().ok()?)?, rest);
    }
    let (key, value) = node.entries().ok()?.into_iter().rev().find(|(key, _)| key.text() == Some(step))?;
    if rest.is_empty() && value.text().is_none_or(str::is_empty) { Some(key.span.clone()) } else { find(value, rest) }
}
