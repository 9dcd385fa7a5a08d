//! Regular expressions. The pattern comes first and the text second, so these do not suit a pipe.

use base::{Result, check_items};

use crate::{Call, Library, List, ListType, Text, Value};

pub fn register(library: &mut Library) {
    // The only one that forgives a bad pattern.
    library.add("regexMatch", |call: &Call, pattern: Text, text: Text| {
        call.machine
            .regexp(&pattern)
            .is_ok_and(|regexp| regexp.is_match(&text))
    });
    library.add(
        "mustRegexMatch",
        |call: &Call, pattern: Text, text: Text| Ok(call.machine.regexp(&pattern)?.is_match(&text)),
    );
    library.add(
        "regexFind mustRegexFind",
        |call: &Call, pattern: Text, text: Text| {
            Ok(call
                .machine
                .regexp(&pattern)?
                .find_all(&text)
                .next()
                .map(|found| text.slice(found))
                .unwrap_or_default())
        },
    );
    library.add("regexFindAll mustRegexFindAll", find_all);
    library.add(
        "regexReplaceAll mustRegexReplaceAll",
        |call: &Call, pattern: Text, text: Text, new: Text| {
            text.splice(call.machine.regexp(&pattern)?.expansions(&text, &new))
        },
    );
    library.add(
        "regexReplaceAllLiteral mustRegexReplaceAllLiteral",
        |call: &Call, pattern: Text, text: Text, new: Text| {
            text.splice(
                call.machine
                    .regexp(&pattern)?
                    .find_all(&text)
                    .map(|found| (found, &*new)),
            )
        },
    );
    library.add("regexSplit mustRegexSplit", split);
    library.add("regexQuoteMeta", |text: Text| {
        let escape = |byte: &u8| {
            br"\.+*?()|[]{}^$"
                .contains(byte)
                .then_some(b'\\')
                .into_iter()
                .chain([*byte])
        };
        text.iter().flat_map(escape).collect::<Vec<u8>>()
    });
}

/// A negative count means all.
fn limit(most: i64) -> usize {
    usize::try_from(most)
        .unwrap_or(usize::MAX)
        .min(base::MAX_ITEMS + 1)
}

fn find_all(call: &Call, pattern: Text, text: Text, most: i64) -> Result<List> {
    let regexp = call.machine.regexp(&pattern)?;
    let found: Vec<Value> = regexp
        .find_all(&text)
        .take(limit(most))
        .map(|found| text.slice(found).into())
        .collect();
    check_items(found.len())?;
    Ok(List::nil_if_empty(ListType::Strings, found))
}

/// An empty match at either end makes no empty part.
fn split(call: &Call, pattern: Text, text: Text, most: i64) -> Result<List> {
    let regexp = call.machine.regexp(&pattern)?;
    if most == 0 {
        return Ok(List::nil(ListType::Strings));
    }
    let (mut parts, mut start) = (Vec::new(), 0);
    let separators = regexp
        .find_all(&text)
        .filter(|found| found.end > 0 && found.start < text.len());
    for separator in separators.take(limit(most) - 1) {
        parts.push(text.slice(start..separator.start));
        start = separator.end;
    }
    if !(pattern.is_empty() && text.is_empty()) {
        parts.push(text.slice(start..text.len()));
    }
    check_items(parts.len())?;
    Ok(List::of_strings(parts))
}
