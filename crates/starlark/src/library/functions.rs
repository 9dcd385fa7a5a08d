//! The functions that every program has.

use std::cmp::Ordering;
use std::rc::Rc;

use base::{Result, bail};
use num_bigint::BigInt;

use super::collections::{set_of, update};
use crate::eval::{attribute, attribute_names};
use crate::value::Steps;
use crate::{Args, Dict, Thread, Value};

type Function = fn(&Thread, Args) -> Result<Value>;

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("any", |_, args| {
        Ok(only(args)?.elements()?.iter().any(Value::is_true).into())
    }),
    ("all", |_, args| {
        Ok(only(args)?.elements()?.iter().all(Value::is_true).into())
    }),
    ("bool", |_, args| {
        Ok(optional(args)?.is_some_and(|value| value.is_true()).into())
    }),
    ("chr", |_, args| {
        let code = u32::try_from(only(args)?.as_int()?)
            .ok()
            .filter(|code| *code <= char::MAX.into())
            .ok_or("there is no such character")?;
        Ok(char::from_u32(code)
            .unwrap_or(char::REPLACEMENT_CHARACTER)
            .to_string()
            .into())
    }),
    ("dict", |_, args| {
        Dict::of([]).and_then(|dict| update(&dict, args).map(|()| Value::Dict(dict)))
    }),
    ("dir", |_, args| {
        let mut names = attribute_names(&only(args)?);
        names.sort();
        Ok(Value::list(names))
    }),
    ("enumerate", |_, args| {
        let ([items], [first]) = args.split()?;
        let first = i128::from(first.map_or(Ok(0), |first| first.as_int())?);
        Ok(Value::list(
            (first..)
                .zip(items.elements()?)
                .map(|(index, item)| Value::tuple([index.into(), item])),
        ))
    }),
    ("fail", |_, args| {
        bail!("{}", String::from_utf8_lossy(&joined(args)?))
    }),
    ("float", |_, args| {
        match optional(args)?.unwrap_or(Value::Int(0)) {
            Value::Bool(truth) => Ok(f64::from(u8::from(truth)).into()),
            Value::Str(text) => Ok(go::float::parse(&String::from_utf8_lossy(&text))
                .ok_or("the string is not a number")?
                .into()),
            other => other.as_float().map(Value::Float),
        }
    }),
    ("getattr", |_, args| {
        let ([owner, name], [fallback]) = args.split()?;
        let name = name.as_text()?;
        Ok(attribute(&owner, &name)
            .or(fallback)
            .ok_or_else(|| format!("{} has no .{name} field or method", owner.type_name()))?)
    }),
    ("hasattr", |_, args| {
        args.exactly()
            .and_then(|[owner, name]| Ok(attribute(&owner, &name.as_text()?).is_some().into()))
    }),
    // Java's, so that it is the same on every run.
    ("hash", |_, args| {
        let units = only(args)?
            .as_text()?
            .encode_utf16()
            .fold(0i32, |hash, unit| {
                hash.wrapping_mul(31).wrapping_add(unit.into())
            });
        Ok(i64::from(units).into())
    }),
    ("int", to_int),
    ("len", |_, args| {
        only(args).and_then(|value| {
            value
                .length()
                .map(Value::from)
                .ok_or_else(|| value.expected("something with a length"))
        })
    }),
    ("list", |_, args| optional_elements(args).map(Value::list)),
    ("max", |thread, args| {
        extreme(thread, args, Ordering::Greater)
    }),
    ("min", |thread, args| extreme(thread, args, Ordering::Less)),
    ("ord", |_, args| {
        match go::unicode::chars(only(args)?.as_str()?).collect::<Vec<_>>()[..] {
            [character] => Ok(i64::from(u32::from(character)).into()),
            _ => bail!("expected one character"),
        }
    }),
    ("print", print),
    ("range", range),
    ("repr", |_, args| only(args)?.repr().map(Value::from)),
    ("reversed", |_, args| {
        Ok(Value::list(only(args)?.elements()?.into_iter().rev()))
    }),
    ("set", |_, args| set_of(optional_elements(args)?)),
    ("sorted", sorted),
    ("str", |_, args| only(args)?.to_str().map(Value::Str)),
    ("tuple", |_, args| optional_elements(args).map(Value::tuple)),
    ("type", |_, args| Ok(only(args)?.type_name().into())),
    ("zip", |_, mut args| {
        args.options([])?;
        let columns = args
            .positional
            .iter()
            .map(Value::elements)
            .collect::<Result<Vec<_>>>()?;
        let rows = 0..columns.iter().map(Vec::len).min().unwrap_or(0);
        Ok(Value::list(rows.map(|row| {
            Value::tuple(columns.iter().map(|column| column[row].clone()))
        })))
    }),
];

fn only(args: Args) -> Result<Value> {
    args.exactly().map(|[value]| value)
}

fn optional(args: Args) -> Result<Option<Value>> {
    args.split().map(|([], [value])| value)
}

fn optional_elements(args: Args) -> Result<Vec<Value>> {
    optional(args)?.map_or(Ok(Vec::new()), |value| value.elements())
}

fn joined(mut args: Args) -> Result<Vec<u8>> {
    let [separator] = args.options(["sep"])?;
    let texts = args
        .positional
        .iter()
        .map(Value::to_str)
        .collect::<Result<Vec<_>>>()?;
    Ok(bstr::join(separator.unwrap_or(" ".into()).as_str()?, texts))
}

/// What goes beyond the limit is dropped, so that a loop cannot fill the memory or the terminal.
fn print(thread: &Thread, args: Args) -> Result<Value> {
    const MAX_BYTES: usize = 64 << 10;
    let line = joined(args)?;
    let mut printed = thread.printed.borrow_mut();
    if printed.len() + line.len() < MAX_BYTES {
        printed.extend(line);
        printed.push(b'\n');
    } else if printed.len() < MAX_BYTES {
        let room = MAX_BYTES - printed.len();
        printed.extend(&line[..room]);
        printed.extend(b"\n(the rest is left out)\n");
    }
    Ok(Value::None)
}

fn to_int(_: &Thread, args: Args) -> Result<Value> {
    let [value, base] = args.either_way(["x", "base"])?;
    let text = match (value.ok_or("expected a value")?, &base) {
        (Value::Str(text), _) => String::from_utf8_lossy(&text).to_ascii_lowercase(),
        (Value::Bool(truth), None) => return Ok(i64::from(truth).into()),
        (number, None) => return number.truncated(),
        (other, Some(_)) => return Err(other.expected("a string, as a base is given")),
    };
    let base = base.map_or(Ok(10), |base| base.as_int())?;
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let prefixes = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .filter(|(_, radix)| base == 0 || base == *radix);
    let prefixed = prefixes
        .into_iter()
        .find_map(|(prefix, radix)| Some((unsigned.strip_prefix(prefix)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((unsigned, if base == 0 { 10 } else { base }));
    let is_old_octal =
        base == 0 && prefixed.is_none() && digits.starts_with('0') && digits.contains(|c| c != '0');
    let is_valid = (2..=36).contains(&radix)
        && !is_old_octal
        && digits.bytes().all(|byte| byte.is_ascii_alphanumeric());
    match is_valid
        .then(|| BigInt::parse_bytes(digits.as_bytes(), radix as u32))
        .flatten()
    {
        Some(number) => Ok(if text.starts_with('-') {
            -number
        } else {
            number
        }
        .into()),
        None => bail!("the string is not a whole number in base {base}"),
    }
}

fn range(_: &Thread, args: Args) -> Result<Value> {
    let ([first], [second, step]) = args.split()?;
    let (start, stop) = second.map_or((Value::Int(0), first.clone()), |stop| (first, stop));
    let small = |value: Value| {
        Ok::<_, base::Diagnostic>(i64::from(
            i32::try_from(value.as_int()?).map_err(|_| "the number is too large")?,
        ))
    };
    match step.map_or(Ok(1), small)? {
        0 => bail!("the step cannot be zero"),
        step => Ok(Value::Range(Rc::new(Steps::new(
            small(start)?,
            small(stop)?,
            step,
        )))),
    }
}

/// Each item with what it is ordered by.
fn keyed(thread: &Thread, items: Vec<Value>, key: Option<Value>) -> Result<Vec<(Value, Value)>> {
    let key_of = |item: &Value| {
        key.as_ref().map_or(Ok(item.clone()), |key| {
            thread.call(key, Args::of([item.clone()]))
        })
    };
    items
        .into_iter()
        .map(|item| Ok((key_of(&item)?, item)))
        .collect()
}

fn extreme(thread: &Thread, mut args: Args, wanted: Ordering) -> Result<Value> {
    let [key] = args.options(["key"])?;
    let items = if let [only] = &args.positional[..] {
        only.elements()?
    } else {
        args.positional
    };
    let mut items = keyed(thread, items, key)?.into_iter();
    let first = items.next().ok_or("there is nothing to choose from")?;
    items
        .try_fold(first, |best, next| {
            Ok(if next.0.order(&best.0)? == Some(wanted) {
                next
            } else {
                best
            })
        })
        .map(|(_, item)| item)
}

fn sorted(thread: &Thread, args: Args) -> Result<Value> {
    let [items, key, reverse] = args.either_way(["iterable", "key", "reverse"])?;
    let wanted = if Value::flag(reverse, false)? {
        Ordering::Greater
    } else {
        Ordering::Less
    };
    let items = keyed(
        thread,
        items.ok_or("expected something to sort")?.elements()?,
        key,
    )?;
    Ok(Value::list(
        merge_sort(items, wanted)?.into_iter().map(|(_, item)| item),
    ))
}

/// Stable. The standard sorts cannot stop at an error, and may panic on an order as partial as NaN's.
fn merge_sort(mut items: Vec<(Value, Value)>, first: Ordering) -> Result<Vec<(Value, Value)>> {
    if items.len() < 2 {
        return Ok(items);
    }
    let mut right = merge_sort(items.split_off(items.len() / 2), first)?
        .into_iter()
        .peekable();
    let mut merged = Vec::new();
    for left in merge_sort(items, first)? {
        while right
            .peek()
            .map_or(Ok(None), |next| next.0.order(&left.0))?
            == Some(first)
        {
            merged.extend(right.next());
        }
        merged.push(left);
    }
    merged.extend(right);
    Ok(merged)
}
