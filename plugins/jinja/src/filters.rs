//! The filters that manifests need, under the names that Ansible gives them.

use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, Value};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};
use yaml::Preset;
use yaml::parser::MAX_DEPTH;

pub fn add_to(environment: &mut Environment) {
    environment.add_filter("to_yaml", to_yaml);
    environment.add_filter("to_json", |value: &Value| {
        Ok::<_, Error>(to_json(value, 0, &mut 0)?.to_string())
    });
    environment.add_filter("b64encode", |text: String| {
        data_encoding::BASE64.encode(text.as_bytes())
    });
    environment.add_filter("b64decode", b64decode);
    environment.add_filter("sha256", |text: String| {
        data_encoding::HEXLOWER.encode(&Sha256::digest(text))
    });
    environment.add_filter("required", required);
    // Python's `None` would be a string in YAML.
    environment.set_formatter(|out, state, value| match value.kind() {
        ValueKind::None => Ok(out.write_str("null")?),
        ValueKind::Bool => Ok(write!(out, "{}", value.is_true())?),
        ValueKind::Seq | ValueKind::Map | ValueKind::Iterable => {
            Ok(write!(out, "{}", to_json(value, 0, &mut 0)?)?)
        }
        _ => minijinja::escape_formatter(out, state, value),
    });
}

/// Without a final line break, so that `indent` adds no blank line. Long strings are not folded.
fn to_yaml(value: &Value) -> Result<String, Error> {
    let text = yaml::to_yaml(&to_json(value, 0, &mut 0)?, &Preset::YTT);
    Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}

fn b64decode(text: String) -> Result<String, Error> {
    let bytes =
        go::encoding::decode_base64(text.as_bytes()).map_err(|_| invalid("this is not base64"))?;
    String::from_utf8(bytes).map_err(|_| invalid("the decoded bytes are not UTF-8"))
}

/// Refuses a value that is undefined, null or the empty string.
fn required(value: Value, message: Option<String>) -> Result<Value, Error> {
    if value.is_undefined() || value.is_none() || value.as_str() == Some("") {
        return Err(invalid(
            message.as_deref().unwrap_or("this value is required"),
        ));
    }
    Ok(value)
}

/// serde would write an undefined value as null.
fn to_json(value: &Value, depth: usize, nodes: &mut usize) -> Result<Json, Error> {
    *nodes += 1;
    base::check_items(*nodes).map_err(|limit| invalid(&limit.to_string()))?;
    let mut inner = |item: Value| to_json(&item, depth + 1, nodes);
    match value.kind() {
        _ if depth > MAX_DEPTH => Err(invalid(&format!(
            "the value nests more than {MAX_DEPTH} deep"
        ))),
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        ValueKind::Map => value
            .try_iter()?
            .map(|key| Ok((key.to_string(), inner(value.get_item(&key)?)?)))
            .collect(),
        ValueKind::Seq | ValueKind::Iterable => value.try_iter()?.map(inner).collect(),
        _ => serde_json::to_value(value).map_err(|_| invalid("JSON has no such value")),
    }
}

fn invalid(message: &str) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.to_owned())
}
