//! Between the interpreter's values and JSON.

use base::{Budget, Result, bail};
use rsjsonnet_lang::program::{Program, Value, ValueKind};
use serde_json::Value as Json;
use yaml::parser::MAX_DEPTH;

/// A whole number below this is printed without an exponent.
const LARGEST_WHOLE: f64 = i64::MAX as f64;

pub fn from_json<'p>(json: &Json, program: &mut Program<'p>) -> Value<'p> {
    match json {
        Json::Null => Value::null(),
        Json::Bool(truth) => Value::bool(*truth),
        Json::Number(number) => Value::number(number.as_f64().unwrap_or_default()),
        Json::String(text) => Value::string(text),
        Json::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| from_json(item, program)).collect();
            program.make_array(&items)
        }
        Json::Object(fields) => {
            let fields: Vec<_> = fields
                .iter()
                .map(|(key, it)| (program.intern_str(key), from_json(it, program)))
                .collect();
            program.make_object(&fields)
        }
    }
}

/// An object with a `kind` is a document. Arrays and other objects are searched, the latter in the order of their keys.
pub fn objects(result: &Value, budget: &Budget) -> Result<Vec<Json>> {
    let mut found = Vec::new();
    collect(whole(result, budget)?, "result", &mut found)?;
    Ok(found)
}

/// The result as it is.
pub fn whole(result: &Value, budget: &Budget) -> Result<Json> {
    to_json(result, "result", 0, &mut 0, budget)
}

fn collect(json: Json, path: &str, found: &mut Vec<Json>) -> Result<()> {
    match json {
        Json::Null => Ok(()),
        Json::Object(_) if json.get("kind").is_some() => {
            found.push(json);
            Ok(())
        }
        Json::Object(fields) => fields
            .into_iter()
            .try_for_each(|(key, it)| collect(it, &format!("{path}.{key}"), found)),
        Json::Array(items) => (0..)
            .zip(items)
            .try_for_each(|(index, it)| collect(it, &format!("{path}[{index}]"), found)),
        _ => bail!("`{path}` is in no object that has a `kind`"),
    }
}

fn to_json(
    value: &Value,
    name: &str,
    depth: usize,
    nodes: &mut usize,
    budget: &Budget,
) -> Result<Json> {
    let _level = budget.enter()?;
    *nodes += 1;
    base::check_items(*nodes)?;
    if depth > MAX_DEPTH {
        bail!("the result nests more than {MAX_DEPTH} deep");
    }
    Ok(match value.kind() {
        ValueKind::Null => Json::Null,
        ValueKind::Bool(truth) => truth.into(),
        ValueKind::Number(number) if number.fract() == 0.0 && number.abs() < LARGEST_WHOLE => {
            (number as i64).into()
        }
        ValueKind::Number(number) => number.into(),
        ValueKind::String(text) => text.into(),
        ValueKind::Array(items) => items
            .iter()
            .map(|it| to_json(it, name, depth + 1, nodes, budget))
            .collect::<Result<_>>()?,
        ValueKind::Object(mut fields) => {
            fields.sort_by_key(|(key, _)| key.value());
            let mut entry = |key: &str, value| {
                Ok((
                    key.to_owned(),
                    to_json(value, key, depth + 1, nodes, budget)?,
                ))
            };
            fields
                .iter()
                .map(|(key, value)| entry(key.value(), value))
                .collect::<Result<_>>()?
        }
        ValueKind::Function => {
            bail!("`{name}` is a function, which cannot be printed; hide it with `::`")
        }
    })
}
