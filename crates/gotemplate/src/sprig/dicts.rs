//! Maps. `set`, `unset` and the merges change their first argument, for all who share it.

use base::{Diagnostic, Result, bail};

use crate::{Library, List, Map, MapType, Rest, Text, Value, Walk};

pub fn register(library: &mut Library) {
    library.add("dict", dict);
    library.add("get", |map: Map, key: Text| {
        map.get(&key).unwrap_or_else(|| "".into())
    });
    library.add("hasKey", |map: Map, key: Text| map.get(&key).is_some());
    library.add("set", set);
    library.add("unset", |map: Map, key: Text| {
        map.remove(&key);
        map
    });
    library.add("pluck", |key: Text, Rest(maps): Rest<Map>| {
        maps.iter()
            .filter_map(|map| map.get(&key))
            .collect::<Vec<_>>()
    });
    // Go gives these two in a random order; ours is sorted.
    library.add("keys", |Rest(maps): Rest<Map>| {
        List::of_strings(maps.iter().flat_map(Map::keys))
    });
    library.add("values", |map: Map| {
        map.entries()
            .into_iter()
            .map(|(_, value)| value)
            .collect::<Vec<_>>()
    });
    library.add("pick", |map: Map, Rest(keys): Rest<Text>| {
        keys.into_iter()
            .filter_map(|key| map.entry(&key))
            .collect::<Map>()
    });
    library.add("omit", |map: Map, Rest(keys): Rest<Text>| {
        map.entries()
            .into_iter()
            .filter(|(key, _)| !keys.contains(key))
            .collect::<Map>()
    });
    library.add("dig", dig);
    library.add("merge mustMerge", |target: Map, sources: Rest<Map>| {
        merge_all(target, sources, false)
    });
    library.add(
        "mergeOverwrite mustMergeOverwrite",
        |target: Map, sources: Rest<Map>| merge_all(target, sources, true),
    );
}

/// A last key without a value gets `""`.
fn dict(Rest(parts): Rest<Value>) -> Result<Map> {
    let (map, mut parts) = (Map::default(), parts.into_iter());
    while let Some(key) = parts.next() {
        map.replace(key.into_text()?, parts.next().unwrap_or_else(|| "".into()));
    }
    Ok(map)
}

fn set(map: Map, key: Text, value: Value) -> Result<Map> {
    if map.is_nil() {
        return Err(Diagnostic::new("cannot add a key to a map that is not set")
            .with_help("start from `dict`"));
    }
    map.replace(key, value);
    Ok(map)
}

/// `dig "a" "b" FALLBACK MAP`. It takes only a plain map, so not Helm's `.Values` itself.
fn dig(Rest(arguments): Rest<Value>) -> Result<Value> {
    let [keys @ .., fallback, start] = &arguments[..] else {
        bail!("`dig` needs keys, a fallback and a map")
    };
    if keys.is_empty() || keys.iter().any(|key| key.as_text().is_none()) {
        bail!("`dig` needs at least one key, and each must be a string");
    }
    let mut current = start.clone();
    for key in keys.iter().filter_map(Value::as_text) {
        current = match &current {
            Value::Map(map) if map.go_type.name == MapType::ANY.name => match map.get(key) {
                Some(found) => found,
                None => return Ok(fallback.clone()),
            },
            other => {
                let help = (other.kind() == "map")
                    .then(|| "make a plain map of it with `merge (dict) …`".to_owned());
                let message = format!(
                    "`dig` cannot look for `{key}` in what is {}",
                    other.describe()
                );
                return Err(Diagnostic::new(message).with_optional_help(help));
            }
        };
    }
    Ok(current)
}

fn merge_all(mut target: Map, Rest(sources): Rest<Map>, overwrites: bool) -> Result<Map> {
    for source in sources {
        if target.is_nil() && !source.is_nil() {
            target = Map::default();
        }
        merge(&target, &source, overwrites, &mut Walk::default())?;
    }
    Ok(target)
}

/// Without `overwrites`, only what is missing or empty is filled in, and false and 0 count as empty.
/// Nothing is copied, so the target comes to share the source's nested maps.
fn merge(target: &Map, source: &Map, overwrites: bool, walk: &mut Walk) -> Result<()> {
    if target.is_nil() {
        return Ok(());
    }
    walk.inside(source.len(), |walk| {
        for (key, incoming) in source.entries() {
            let present = target.get(&key).unwrap_or_default();
            let replaces = match (&present, &incoming) {
                (_, Value::Nil) => overwrites,
                (Value::Map(present), Value::Map(incoming)) => {
                    merge(present, incoming, overwrites, walk)?;
                    present.is_empty()
                }
                _ => overwrites || !present.is_true(),
            };
            if replaces && target.go_type.holds_strings && !source.go_type.holds_strings {
                bail!(
                    "cannot merge a map of any values into a {}",
                    target.go_type.name
                );
            } else if replaces {
                target.replace(key, incoming);
            }
        }
        Ok(())
    })
}
