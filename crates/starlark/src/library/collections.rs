//! The methods of lists, dicts and sets.

use base::{Result, bail, check_items};

use crate::eval::{position, slice_bounds};
use crate::value::List;
use crate::{Args, Dict, Value};

pub const LIST_METHODS: &[&str] = &[
    "append", "clear", "extend", "index", "insert", "pop", "remove",
];
pub const DICT_METHODS: &[&str] = &[
    "clear",
    "get",
    "items",
    "keys",
    "pop",
    "popitem",
    "setdefault",
    "update",
    "values",
];

pub fn extend(list: &List, more: &Value) -> Result<()> {
    let more = more.elements()?;
    check_items(list.read().len() + more.len())?;
    list.write().map(|mut items| items.extend(more))
}

pub fn call_on_list(list: &List, name: &str, args: Args) -> Result<Value> {
    let length = list.read().len();
    let find = |wanted: &Value, start, stop| {
        let span = slice_bounds(length, start, stop, 1)?;
        let is_wanted = |at: usize| {
            list.read()[at]
                .equals(wanted)
                .map(|same| same.then_some(at))
                .transpose()
        };
        (span.start as usize..span.stop as usize)
            .find_map(is_wanted)
            .unwrap_or_else(|| Err("the value is not in the list".into()))
    };
    match name {
        "append" => extend(list, &Value::tuple(args.exactly::<1>()?))?,
        "clear" => args.exactly::<0>().and_then(|_| list.write())?.clear(),
        "extend" => extend(list, &args.exactly::<1>()?[0])?,
        "insert" => {
            let [index, value] = args.exactly()?;
            let at = slice_bounds(length, Some(index.as_int()?.into()), None, 1)?.start;
            list.write()?.insert(at as usize, value);
        }
        "remove" => {
            let at = find(&args.exactly::<1>()?[0], None, None)?;
            list.write()?.remove(at);
        }
        "index" => {
            let ([wanted], [start, stop]) = args.split()?;
            return find(&wanted, start, stop).map(Value::from);
        }
        _ => {
            let ([], [index]) = args.split()?;
            let at = position(&index.unwrap_or(Value::Int(-1)), length)?;
            return Ok(list.write()?.remove(at));
        }
    }
    Ok(Value::None)
}

pub fn call_on_dict(dict: &Dict, name: &str, args: Args) -> Result<Value> {
    let each = |args: Args, pick: fn(&Value, &Value) -> Value| {
        args.exactly::<0>()
            .map(|_| Value::list(dict.read().iter().map(|(key, value)| pick(&key.0, value))))
    };
    match name {
        "keys" => each(args, |key, _| key.clone()),
        "values" => each(args, |_, value| value.clone()),
        "items" => each(args, |key, value| {
            Value::tuple([key.clone(), value.clone()])
        }),
        "clear" => args
            .exactly::<0>()
            .and_then(|_| dict.write())
            .map(|mut entries| entries.clear())
            .map(|()| Value::None),
        "update" => update(dict, args).map(|()| Value::None),
        "popitem" => {
            let first = args
                .exactly::<0>()
                .and_then(|_| dict.write())?
                .shift_remove_index(0);
            Ok(first
                .map(|(key, value)| Value::tuple([key.0, value]))
                .ok_or("the dict is empty")?)
        }
        _ => {
            let ([key], [fallback]) = args.split()?;
            match (name, dict.get(&key)?) {
                ("pop", _) => Ok(dict
                    .remove(&key)?
                    .or(fallback)
                    .ok_or("the key is not in the dict")?),
                ("setdefault", None) => dict
                    .insert(key, fallback.clone().unwrap_or_default())
                    .map(|_| fallback.unwrap_or_default()),
                (_, found) => Ok(found.or(fallback).unwrap_or_default()),
            }
        }
    }
}

/// From a mapping or a list of pairs, and then from the named arguments.
pub fn update(dict: &Dict, mut args: Args) -> Result<()> {
    let named: Vec<_> = args.named_entries().collect();
    let pair = |pair: Value| match <[Value; 2]>::try_from(pair.elements()?) {
        Ok(pair) => Ok(pair.into()),
        Err(parts) => bail!("expected pairs, found an element of length {}", parts.len()),
    };
    let given = match args.split::<0, 1>()? {
        (_, [Some(source)]) => source
            .entries()
            .map_or_else(|| source.elements()?.into_iter().map(pair).collect(), Ok)?,
        _ => Vec::new(),
    };
    given
        .into_iter()
        .chain(named)
        .try_for_each(|(key, value)| dict.insert(key, value).map(drop))
}

pub fn set_of(values: impl IntoIterator<Item = Value>) -> Result<Value> {
    Dict::of(values.into_iter().map(|value| (value, Value::None))).map(Value::Set)
}

pub fn union(set: &Value, args: Args) -> Result<Value> {
    set_of(
        set.elements()?
            .into_iter()
            .chain(args.exactly::<1>()?[0].elements()?),
    )
}
