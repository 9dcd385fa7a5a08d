//! `strings`. Indexes count bytes, as in Go, except where a name says runes.

use go::unicode::{to_lower, to_title, to_upper};

use super::call::{Builtin, Call, Outcome, function, validator};
use crate::value::Kinds;

pub static STRINGS: &[Builtin] = &[
    function("ByteAt", 2, |c| {
        c.give(usize::from(
            *c.need(c.bytes(0)?.get(c.count(1)?), OUT_OF_RANGE)?,
        ))
    }),
    function("ByteSlice", 3, |c| {
        c.give(
            c.need(c.bytes(0)?.get(c.count(1)?..c.count(2)?), OUT_OF_RANGE)?
                .to_vec(),
        )
    }),
    function("Runes", 1, |c| {
        c.give(
            c.text(0)?
                .chars()
                .map(|rune| rune as usize)
                .collect::<Vec<_>>(),
        )
    }),
    function("SliceRunes", 3, |c| {
        let runes: Vec<_> = c.text(0)?.chars().collect();
        c.give(
            c.need(runes.get(c.count(1)?..c.count(2)?), OUT_OF_RANGE)?
                .iter()
                .collect::<String>(),
        )
    }),
    validator("MinRunes", 2, Kinds::STRING, |c| {
        c.give(c.text(0)?.chars().count() as i64 >= c.int(1)?)
    }),
    validator("MaxRunes", 2, Kinds::STRING, |c| {
        c.give(c.text(0)?.chars().count() as i64 <= c.int(1)?)
    }),
    validator("Contains", 2, Kinds::STRING, |c| {
        c.give(c.text(0)?.contains(c.text(1)?))
    }),
    validator("ContainsAny", 2, Kinds::STRING, |c| {
        c.give(c.text(0)?.contains(one_of(c.text(1)?)))
    }),
    validator("HasPrefix", 2, Kinds::STRING, |c| {
        c.give(c.text(0)?.starts_with(c.text(1)?))
    }),
    validator("HasSuffix", 2, Kinds::STRING, |c| {
        c.give(c.text(0)?.ends_with(c.text(1)?))
    }),
    function("Compare", 2, |c| c.give(c.text(0)?.cmp(c.text(1)?) as i64)),
    function("Count", 2, |c| {
        c.give(c.text(0)?.matches(c.text(1)?).count())
    }),
    function("Index", 2, |c| index(c, c.text(0)?.find(c.text(1)?))),
    function("LastIndex", 2, |c| index(c, c.text(0)?.rfind(c.text(1)?))),
    function("IndexAny", 2, |c| {
        index(c, c.text(0)?.find(one_of(c.text(1)?)))
    }),
    function("LastIndexAny", 2, |c| {
        index(c, c.text(0)?.rfind(one_of(c.text(1)?)))
    }),
    function("Split", 2, |c| split(c, usize::MAX, false)),
    function("SplitN", 3, |c| split(c, c.limit(2)?, false)),
    function("SplitAfter", 2, |c| split(c, usize::MAX, true)),
    function("SplitAfterN", 3, |c| split(c, c.limit(2)?, true)),
    function("Fields", 1, |c| {
        c.give(c.text(0)?.split_whitespace().collect::<Vec<_>>())
    }),
    function("Join", 2, |c| {
        let (parts, separator) = (c.texts(0)?, c.text(1)?);
        c.bounded(base::check_bytes(
            parts.iter().map(|part| part.len() + separator.len()).sum(),
        ))?;
        c.give(parts.join(separator))
    }),
    function("Repeat", 2, |c| {
        c.bounded(base::check_bytes(
            c.text(0)?.len().saturating_mul(c.count(1)?),
        ))?;
        c.give(c.text(0)?.repeat(c.count(1)?))
    }),
    function("Replace", 4, |c| {
        let (text, old, new, limit) = (c.text(0)?, c.text(1)?, c.text(2)?, c.limit(3)?);
        c.bounded(base::check_bytes(
            text.matches(old)
                .take(limit)
                .count()
                .saturating_mul(new.len()),
        ))?;
        c.give(text.replacen(old, new, limit))
    }),
    function("ToUpper", 1, |c| {
        c.give(c.text(0)?.chars().map(to_upper).collect::<String>())
    }),
    function("ToLower", 1, |c| {
        c.give(c.text(0)?.chars().map(to_lower).collect::<String>())
    }),
    function("ToTitle", 1, |c| {
        c.give(with_initials(c.text(0)?, to_title))
    }),
    function("ToCamel", 1, |c| {
        c.give(with_initials(c.text(0)?, to_lower))
    }),
    function("Trim", 2, |c| {
        c.give(c.text(0)?.trim_matches(one_of(c.text(1)?)))
    }),
    function("TrimLeft", 2, |c| {
        c.give(c.text(0)?.trim_start_matches(one_of(c.text(1)?)))
    }),
    function("TrimRight", 2, |c| {
        c.give(c.text(0)?.trim_end_matches(one_of(c.text(1)?)))
    }),
    function("TrimSpace", 1, |c| c.give(c.text(0)?.trim())),
    function("TrimPrefix", 2, |c| {
        c.give(c.text(0)?.strip_prefix(c.text(1)?).unwrap_or(c.text(0)?))
    }),
    function("TrimSuffix", 2, |c| {
        c.give(c.text(0)?.strip_suffix(c.text(1)?).unwrap_or(c.text(0)?))
    }),
];

pub const OUT_OF_RANGE: &str = "the index is out of range";

fn one_of(set: &str) -> impl Fn(char) -> bool {
    |rune| set.contains(rune)
}

fn index<'a>(c: &Call<'a, '_>, found: Option<usize>) -> Outcome<'a> {
    c.give(found.map_or(-1, |at| at as i64))
}

/// An empty separator cuts between characters.
fn split<'a>(c: &Call<'a, '_>, limit: usize, keeps_separator: bool) -> Outcome<'a> {
    let (text, separator) = (c.text(0)?, c.text(1)?);
    let cuts = text
        .match_indices(separator)
        .filter(|(at, _)| !separator.is_empty() || (1..text.len()).contains(at));
    let (mut parts, mut start) = (Vec::new(), 0);
    for (at, _) in cuts.take(limit.saturating_sub(1)) {
        parts.push(&text[start..at + if keeps_separator { separator.len() } else { 0 }]);
        start = at + separator.len();
    }
    parts.extend((limit > 0 && text.len() + separator.len() > 0).then_some(&text[start..]));
    c.give(parts)
}

/// Only white space starts a word.
fn with_initials(text: &str, change: fn(char) -> char) -> String {
    let before = std::iter::once(' ').chain(text.chars());
    text.chars()
        .zip(before)
        .map(|(rune, before)| {
            if before.is_whitespace() {
                change(rune)
            } else {
                rune
            }
        })
        .collect()
}
