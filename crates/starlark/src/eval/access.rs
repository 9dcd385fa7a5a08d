//! Attributes, subscripts and slices.

use std::rc::Rc;

use base::{Diagnostic, Result, bail, did_you_mean};

use crate::value::Steps;
use crate::{Value, library};

pub fn attribute(owner: &Value, name: &str) -> Option<Value> {
    if let Value::Object(object) = owner {
        object.attribute(name)
    } else {
        library::method(owner, name)
    }
}

pub fn attribute_names(owner: &Value) -> Vec<String> {
    if let Value::Object(object) = owner {
        object.attribute_names()
    } else {
        library::method_names(owner).map(str::to_owned).collect()
    }
}

pub fn required_attribute(owner: &Value, name: &str) -> Result<Value> {
    attribute(owner, name).ok_or_else(|| {
        let by_key = || {
            item(owner, &name.into())
                .ok()
                .map(|_| format!("write `[\"{name}\"]`"))
        };
        Diagnostic::new(format!(
            "{} has no .{name} field or method",
            owner.type_name()
        ))
        .with_optional_help(did_you_mean(name, attribute_names(owner)).or_else(by_key))
    })
}

/// A negative index counts from the end.
pub fn position(index: &Value, length: usize) -> Result<usize> {
    let index = index.as_int()?;
    match usize::try_from(if index < 0 {
        index + length as i64
    } else {
        index
    }) {
        Ok(position) if position < length => Ok(position),
        _ => bail!("the index {index} is out of range: the length is {length}"),
    }
}

pub fn item(container: &Value, key: &Value) -> Result<Value> {
    let found = match container {
        Value::Str(text) => return Ok(text[position(key, text.len())?..][..1].into()),
        Value::List(list) | Value::Tuple(list) => {
            return Ok(list.read()[position(key, list.read().len())?].clone());
        }
        Value::Range(steps) => return Ok(steps.nth(position(key, steps.count)?).into()),
        Value::Dict(dict) => dict.get(key)?,
        Value::Object(object) if let Some(found) = object.get(key) => found?,
        other => return Err(other.expected("something to index")),
    };
    found.ok_or_else(|| {
        let keys = container.elements().unwrap_or_default();
        let help = key
            .as_text()
            .ok()
            .and_then(|key| did_you_mean(&key, keys.iter().filter_map(|key| key.as_text().ok())));
        let shown = key.repr().unwrap_or_default();
        Diagnostic::new(format!(
            "key {} not in {}",
            String::from_utf8_lossy(&shown),
            container.type_name()
        ))
        .with_optional_help(help)
    })
}

pub fn set_item(container: &Value, key: Value, value: Value) -> Result<()> {
    match container {
        Value::Dict(dict) => dict.insert(key, value).map(drop),
        Value::List(list) => {
            let index = position(&key, list.read().len())?;
            list.write().map(|mut items| items[index] = value)
        }
        other => bail!("an item of a {} cannot be assigned to", other.type_name()),
    }
}

/// The positions that a slice picks. A bound may be negative, `None` or beyond the end.
pub fn slice_bounds(
    length: usize,
    start: Option<Value>,
    stop: Option<Value>,
    step: i64,
) -> Result<Steps> {
    let (length, least) = (length as i64, -i64::from(step < 0));
    let bound = |given: Option<Value>, absent| match given {
        None | Some(Value::None) => Ok(absent),
        Some(given) => given
            .as_int()
            .map(|at| if at < 0 { at + length } else { at }.clamp(least, length + least)),
    };
    let (first, last) = if step > 0 {
        (0, length)
    } else {
        (length - 1, -1)
    };
    Ok(Steps::new(bound(start, first)?, bound(stop, last)?, step))
}

pub fn slice(sequence: &Value, [start, stop, step]: [Option<Value>; 3]) -> Result<Value> {
    let step = step
        .filter(|step| !matches!(step, Value::None))
        .map_or(Ok(1), |step| step.as_int())?;
    if step == 0 {
        bail!("a slice's step cannot be zero");
    }
    let picked = slice_bounds(sequence.length().unwrap_or(0), start, stop, step)?;
    let positions = (0..picked.count).map(|index| picked.nth(index) as usize);
    Ok(match sequence {
        Value::Str(text) => positions.map(|at| text[at]).collect::<Vec<_>>().into(),
        Value::List(list) => Value::list(positions.map(|at| list.read()[at].clone())),
        Value::Tuple(items) => Value::tuple(positions.map(|at| items.read()[at].clone())),
        Value::Range(steps) => {
            let stop = if picked.count == 0 {
                picked.start
            } else {
                picked.stop
            };
            Value::Range(Rc::new(Steps::new(
                steps.nth(picked.start as usize),
                steps.nth(stop as usize),
                steps.step.saturating_mul(step),
            )))
        }
        other => return Err(other.expected("something to slice")),
    })
}
