//! Lists. Each function takes any kind of slice, and all but `slice` and `sortAlpha` give `[]any`.

use std::collections::HashSet;

use base::{Result, bail, check_items};

use super::math::LooseInt;
use crate::{Library, List, ListType, Rest, Value};

pub fn register(library: &mut Library) {
    library.add("list tuple", |Rest(items): Rest<Value>| items);
    library.add(
        "append push mustAppend mustPush",
        |list: List, item: Value| [&list.items()[..], &[item]].concat(),
    );
    library.add("prepend mustPrepend", |list: List, item: Value| {
        [&[item], &list.items()[..]].concat()
    });
    library.add("concat", concat);
    library.add("first mustFirst", |list: List| {
        list.items().first().cloned().unwrap_or_default()
    });
    library.add("last mustLast", |list: List| {
        list.items().last().cloned().unwrap_or_default()
    });
    library.add("rest mustRest", |list: List| {
        copy_or_nil(list.items().split_first())
    });
    library.add("initial mustInitial", |list: List| {
        copy_or_nil(list.items().split_last())
    });
    library.add("reverse mustReverse", |list: List| {
        list.items().iter().rev().cloned().collect::<Vec<_>>()
    });
    library.add("compact mustCompact", |list: List| {
        list.items()
            .iter()
            .filter(|item| item.is_true())
            .cloned()
            .collect::<Vec<_>>()
    });
    library.add("uniq mustUniq", unique);
    library.add("without mustWithout", without);
    library.add("has mustHas", has);
    library.add("slice mustSlice", slice);
    library.add("chunk mustChunk", chunk);
    library.add("sortAlpha", sort);
}

fn copy_or_nil(split: Option<(&Value, &[Value])>) -> List {
    split.map_or_else(
        || List::nil(ListType::Any),
        |(_, others)| List::new(ListType::Any, others.to_vec()),
    )
}

fn concat(Rest(lists): Rest<List>) -> Result<List> {
    check_items(lists.iter().map(|list| list.items().len()).sum())?;
    Ok(List::nil_if_empty(
        ListType::Any,
        lists
            .iter()
            .flat_map(|list| list.items().to_vec())
            .collect(),
    ))
}

fn contains(items: &[Value], wanted: &Value) -> Result<bool> {
    items
        .iter()
        .try_fold(false, |found, item| Ok(found || item.deep_equal(wanted)?))
}

fn unique(list: List) -> Result<Vec<Value>> {
    let (mut kept, mut seen_strings) = (Vec::new(), HashSet::new());
    for item in list.items().iter() {
        let is_new = match item {
            Value::Str(text) => seen_strings.insert(text.clone()),
            _ => !contains(&kept, item)?,
        };
        if is_new {
            kept.push(item.clone());
        }
    }
    Ok(kept)
}

fn without(list: List, Rest(unwanted): Rest<Value>) -> Result<Vec<Value>> {
    let keep = |item: &Value| {
        contains(&unwanted, item)
            .map(|found| (!found).then(|| item.clone()))
            .transpose()
    };
    list.items().iter().filter_map(keep).collect()
}

fn has(wanted: Value, list: Value) -> Result<bool> {
    match list.plain()? {
        Value::Nil => Ok(false),
        Value::List(list) => contains(&list.items(), &wanted),
        other => bail!(
            "`has` looks in a list, but its last argument is {}",
            other.describe()
        ),
    }
}

/// This replaces Go's own `slice`, so it does not work on strings. An empty list gives nil.
fn slice(list: List, Rest(bounds): Rest<LooseInt>) -> Result<Value> {
    let items = list.items();
    let bound =
        |index: usize, absent: usize| bounds.get(index).map_or(absent as i64, |bound| bound.0);
    let (start, end) = (bound(0, 0), bound(1, items.len()));
    match usize::try_from(start)
        .ok()
        .zip(usize::try_from(end).ok())
        .and_then(|(start, end)| items.get(start..end))
    {
        _ if items.is_empty() => Ok(Value::Nil),
        Some(part) => Ok(List::new(list.go_type, part.to_vec()).into()),
        None => bail!(
            "cannot take items {start} to {end} of a list of {}",
            items.len()
        ),
    }
}

fn chunk(size: i64, list: List) -> Result<List> {
    let Ok(size @ 1..) = usize::try_from(size) else {
        bail!("the size of a chunk must be at least 1")
    };
    Ok(List::new(
        ListType::Lists,
        list.items()
            .chunks(size)
            .map(|chunk| chunk.to_vec().into())
            .collect(),
    ))
}

/// A `[]string` is sorted in place.
fn sort(value: Value) -> Result<List> {
    if value.kind() != "slice" {
        return Ok(List::of_strings([value.into_text()?]));
    }
    super::strings::to_strings(value).inspect(List::sort_strings)
}
