//! Between YAML and JSON values, for objects whose layout does not matter.

use base::{Diagnostic, Result, Source, check_bytes};
use serde_json::{Map, Number, Value};

use crate::{Node, Preset, Scalar, Writer};

/// Points at the place in `source` where serde_json gave up.
pub fn invalid_json(source: &Source, error: &serde_json::Error) -> Diagnostic {
    let text = source.bytes();
    let lines_before = text
        .split_inclusive(|&byte| byte == b'\n')
        .take(error.line().saturating_sub(1));
    let line_start: usize = lines_before.map(<[u8]>::len).sum();
    let at = text
        .len()
        .min(line_start + error.column().saturating_sub(1));
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    Diagnostic::new(format!("invalid JSON: {cause}")).at(source.span(at..at))
}

pub fn to_json(node: &Node, preset: &Preset) -> Result<Value> {
    let number = |number: Option<Number>| {
        number
            .map(Value::Number)
            .ok_or_else(|| Diagnostic::new("JSON has no such number").at(node.span.clone()))
    };
    match (node.scalar(preset)?, node.items()) {
        (Some(Scalar::Null), _) => Ok(Value::Null),
        (Some(Scalar::Bool(truth)), _) => Ok(truth.into()),
        (Some(Scalar::Int(whole)), _) => number(Number::from_i128(whole)),
        (Some(Scalar::Float(float)), _) if float.fract() == 0.0 && float.abs() < 1e18 => {
            Ok((float as i64).into())
        }
        (Some(Scalar::Float(float)), _) => number(Number::from_f64(float)),
        (Some(Scalar::Str(text)), _) => Ok(text.into()),
        (None, Some(items)) => items.iter().map(|item| to_json(item, preset)).collect(),
        (None, None) => {
            let entries = node.entries()?;
            let mut fields = Map::with_capacity(entries.len());
            for (key, value) in entries {
                fields.insert(key.key(preset)?.into_owned(), to_json(value, preset)?);
            }
            Ok(fields.into())
        }
    }
}

/// Keeps the order of the keys.
pub fn to_yaml(value: &Value, preset: &Preset) -> String {
    let mut writer = Writer::new(preset);
    write(&mut writer, value);
    writer.finish()
}

/// Each document under its `---`, with no line folded.
pub fn to_yaml_stream(documents: &[Value]) -> Result<String> {
    let mut text = String::new();
    for document in documents {
        text.extend(["---\n", &to_yaml(document, &Preset::YTT)]);
        check_bytes(text.len())?;
    }
    Ok(text)
}

fn write(writer: &mut Writer, value: &Value) {
    match value {
        Value::Null => writer.scalar(&Scalar::Null),
        Value::Bool(truth) => writer.scalar(&Scalar::Bool(*truth)),
        Value::Number(number) => {
            writer.scalar(&number.as_i128().map_or(
                Scalar::Float(number.as_f64().unwrap_or(f64::NAN)),
                Scalar::Int,
            ));
        }
        Value::String(text) => writer.scalar(&Scalar::Str(text.into())),
        Value::Array(items) => {
            writer.begin_list();
            for item in items.iter() {
                write(writer, item);
            }
            writer.end();
        }
        Value::Object(entries) => {
            writer.begin_map();
            for (key, value) in entries {
                writer.key(key);
                write(writer, value);
            }
            writer.end();
        }
    }
}
