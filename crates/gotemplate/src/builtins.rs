//! The functions that Go's templates have by themselves. `and` and `or` are part of the evaluator.

use std::cmp::Ordering;
use std::io::Write;

use base::{Diagnostic, Result, bail};

use crate::{IntType, Library, Rest, Text, Value, format};

pub fn register(library: &mut Library) {
    library.add("not", |value: Value| !value.is_true());
    library.add("len", length);
    library.add("index", index);
    library.add("call", |callee: Value, _: Rest<Value>| -> Result<Value> {
        bail!("cannot call what is {}", callee.describe())
    });

    library.add("eq", equals_any);
    library.add("ne", |a: Value, b: Value| Ok(!equal(a, b)?));
    library.add("lt", |a: Value, b: Value| {
        Ok(order(a, b)?.is_some_and(Ordering::is_lt))
    });
    library.add("le", |a: Value, b: Value| {
        Ok(order(a, b)?.is_some_and(Ordering::is_le))
    });
    // Go defines these two by negation, so they hold for NaN.
    library.add("gt", |a: Value, b: Value| {
        Ok(order(a, b)?.is_none_or(Ordering::is_gt))
    });
    library.add("ge", |a: Value, b: Value| {
        Ok(order(a, b)?.is_none_or(Ordering::is_ge))
    });

    library.add("print", |values: Rest<Value>| format::print(&values.0));
    library.add("println", |values: Rest<Value>| {
        format::join_spaced(&values.0).map(|line| [line, vec![b'\n']].concat())
    });
    library.add("printf", |pattern: Text, values: Rest<Value>| {
        format::printf(&pattern, &values.0)
    });
    library.add("html", |values: Rest<Value>| escaped(values, escape_html));
    library.add("js", |values: Rest<Value>| {
        escaped(values, escape_javascript)
    });
    library.add("urlquery", |values: Rest<Value>| {
        escaped(values, |text| go::url::escape_query(text).into())
    });
}

fn length(value: Value) -> Result<Value> {
    let length = match value.plain()? {
        Value::Str(text) => text.len(),
        Value::List(list) => list.items().len(),
        Value::Map(map) => map.len(),
        other => bail!(
            "`len` needs a string, a list or a map, but its argument is {}",
            other.describe()
        ),
    };
    Ok(Value::int(length as i64))
}

fn index(start: Value, Rest(keys): Rest<Value>) -> Result<Value> {
    let position = |key: &Value, length: usize| match key.as_whole().map(usize::try_from) {
        Some(Ok(position)) if position < length => Ok(position),
        Some(_) => bail!("the index is out of range: the length is {length}"),
        None => bail!(
            "the index of a list must be an int, but it is {}",
            key.describe()
        ),
    };
    if matches!(start, Value::Nil) {
        bail!("cannot index what is not set");
    }
    keys.into_iter().try_fold(start, |container, key| {
        Ok(match (container.plain()?, key.plain()?) {
            (Value::Map(map), Value::Str(key)) => map.get(&key).unwrap_or_else(|| map.zero()),
            (Value::Map(_), key) => bail!(
                "the key of a map must be a string, but it is {}",
                key.describe()
            ),
            (Value::List(list), key) => list.items()[position(&key, list.items().len())?].clone(),
            (Value::Str(text), key) => {
                Value::Int(text[position(&key, text.len())?].into(), IntType::Uint8)
            }
            (other, _) => bail!("cannot index what is {}", other.describe()),
        })
    })
}

fn equals_any(first: Value, second: Value, Rest(others): Rest<Value>) -> Result<bool> {
    std::iter::once(second)
        .chain(others)
        .try_fold(false, |found, other| {
            Ok(found || equal(first.clone(), other)?)
        })
}

fn equal(a: Value, b: Value) -> Result<bool> {
    let (a, b) = (a.plain()?, b.plain()?);
    match (&a, &b) {
        (Value::Bool(a), Value::Bool(b)) => Ok(a == b),
        (Value::Complex(a), Value::Complex(b)) => Ok(a == b),
        (Value::Nil, _) | (_, Value::Nil) => Ok(a.is_nil() == b.is_nil()),
        (Value::List(_), Value::List(_)) | (Value::Map(_), Value::Map(_))
            if a.is_nil() || b.is_nil() =>
        {
            Ok(a.is_nil() == b.is_nil())
        }
        (Value::Object(a), Value::Object(b)) if a.kind() == "ptr" => Ok(std::rc::Rc::ptr_eq(a, b)),
        (Value::Object(_), Value::Object(_)) => a.deep_equal(&b),
        _ => Ok(order(a, b)?.is_some_and(Ordering::is_eq)),
    }
}

fn order(a: Value, b: Value) -> Result<Option<Ordering>> {
    let (a, b) = (a.plain()?, b.plain()?);
    let help = match (&a, &b) {
        (Value::Str(a), Value::Str(b)) => return Ok(Some(a.cmp(b))),
        (Value::Int(..), Value::Int(..)) => return Ok(Some(a.as_whole().cmp(&b.as_whole()))),
        (Value::Float(a), Value::Float(b)) => return Ok(a.partial_cmp(b)),
        (Value::Float(_), Value::Int(..)) | (Value::Int(..), Value::Float(_)) => {
            "numbers from values files are floats; convert with `int`"
        }
        (Value::Nil, _) | (_, Value::Nil) => "set the value, or give it a `default`",
        (Value::Map(_) | Value::List(_), _) => "`deepEqual` compares maps and lists",
        _ => "convert both with `toString` or `int`",
    };
    let describe = |value: &Value| {
        if matches!(value, Value::Nil) {
            "nothing".into()
        } else {
            value.describe()
        }
    };
    Err(Diagnostic::new(format!(
        "cannot compare {} with {}",
        describe(&a),
        describe(&b)
    ))
    .with_help(help))
}

fn escaped(Rest(mut values): Rest<Value>, escape: fn(&[u8]) -> Vec<u8>) -> Result<Vec<u8>> {
    values
        .iter_mut()
        .filter(|value| matches!(value, Value::Nil))
        .for_each(|nil| *nil = "<no value>".into());
    Ok(escape(&format::print(&values)?))
}

fn escape_html(text: &[u8]) -> Vec<u8> {
    let entity = |byte| match byte {
        0 => Some("\u{fffd}"),
        b'"' => Some("&#34;"),
        b'\'' => Some("&#39;"),
        b'&' => Some("&amp;"),
        b'<' => Some("&lt;"),
        b'>' => Some("&gt;"),
        _ => None,
    };
    text.chunks(1)
        .flat_map(|byte| entity(byte[0]).map_or(byte, str::as_bytes))
        .copied()
        .collect()
}

fn escape_javascript(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for (offset, rune, size) in go::unicode::runes(text) {
        if "\\'\"".contains(rune) {
            out.extend([b'\\', text[offset]]);
        } else if "<>&=".contains(rune) || rune != '\x7f' && !go::unicode::is_print(rune) {
            let _infallible = write!(out, "\\u{:04X}", u32::from(rune));
        } else {
            out.extend_from_slice(&text[offset..offset + size]);
        }
    }
    out
}
