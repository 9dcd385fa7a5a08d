//! Cutting, joining, quoting and indenting. Lengths count bytes.

use base::{Result, bail, check_bytes, check_items};
use bstr::ByteSlice;
use go::unicode::{chars, runes, trim_end_by, trim_start_by};

use crate::{Library, List, ListType, Map, MapType, Rest, Text, TextBuilder, Value, format};

pub fn register(library: &mut Library) {
    library.add("hello", || "Hello!");
    library.add("toString", Value::into_text);
    library.add("toStrings", to_strings);
    library.add("trim", |text: Text| trim(&text, char::is_whitespace));
    library.add("trimAll trimall", |set: Text, text: Text| {
        trim(&text, |c| chars(&set).any(|member| member == c))
    });
    library.add("trimPrefix", |prefix: Text, text: Text| {
        if text.starts_with(&prefix) {
            text.slice(prefix.len()..text.len())
        } else {
            text
        }
    });
    library.add("trimSuffix", |suffix: Text, text: Text| {
        if text.ends_with(&suffix) {
            text.slice(0..text.len() - suffix.len())
        } else {
            text
        }
    });
    library.add("trunc", truncate);
    library.add("substr", substring);
    library.add("abbrev", |width: i64, text: Text| {
        abbreviate(0, width, text)
    });
    library.add("abbrevboth", abbreviate);
    library.add("contains", |part: Text, text: Text| {
        text.contains_str(&part[..])
    });
    library.add("hasPrefix", |prefix: Text, text: Text| {
        text.starts_with(&prefix)
    });
    library.add("hasSuffix", |suffix: Text, text: Text| {
        text.ends_with(&suffix)
    });
    library.add("replace", replace);
    library.add("repeat", repeat);
    library.add(
        "plural",
        |one: Text, many: Text, count: i64| if count == 1 { one } else { many },
    );
    library.add("quote", |values: Rest<Value>| {
        each_spaced(values, |out, value| {
            value
                .into_text()
                .map(|text| go::quote::write(out, &text, b'"', false))
        })
    });
    library.add("squote", |values: Rest<Value>| {
        each_spaced(values, single_quote)
    });
    library.add("cat", |values: Rest<Value>| {
        each_spaced(values, |out, value| format::write_plain(out, &value))
    });
    library.add("indent", |width: i64, text: Text| indent(b"", width, &text));
    library.add("nindent", |width: i64, text: Text| {
        indent(b"\n", width, &text)
    });
    library.add("wrap", |width: i64, text: Text| {
        wrap(&text, width, b"\n", false)
    });
    library.add("wrapWith", |width: i64, end: Text, text: Text| {
        wrap(
            &text,
            width,
            if end.is_empty() { b"\n" } else { &end },
            true,
        )
    });
    library.add("join", join);
    library.add("splitList", |separator: Text, text: Text| {
        split(&separator, -1, &text).map(List::of_strings)
    });
    library.add("split", |separator: Text, text: Text| {
        split_to_map(separator, -1, text)
    });
    library.add("splitn", split_to_map);
}

/// Nils are left out, and what is not a list becomes a list of one.
pub fn to_strings(value: Value) -> Result<List> {
    let items = match value.clone().plain()? {
        Value::List(list) if list.go_type == ListType::Strings => return Ok(list),
        Value::List(list) => list.items().to_vec(),
        _ => vec![value],
    };
    let texts = items
        .into_iter()
        .filter(|item| !matches!(item, Value::Nil))
        .map(Value::into_text);
    Ok(List::of_strings(texts.collect::<Result<Vec<_>>>()?))
}

fn trim(text: &Text, is_trimmed: impl Fn(char) -> bool) -> Text {
    let end = trim_end_by(text, &is_trimmed).len();
    text.slice(end - trim_start_by(&text[..end], is_trimmed).len()..end)
}

/// A negative length keeps the end.
fn truncate(length: i64, text: Text) -> Text {
    let kept = text.len().min(length.unsigned_abs() as usize);
    text.slice(if length < 0 {
        text.len() - kept..text.len()
    } else {
        0..kept
    })
}

fn substring(start: i64, end: i64, text: Text) -> Result<Text> {
    let length = text.len() as i64;
    let stop = if start >= 0 && !(0..=length).contains(&end) {
        length
    } else {
        end
    };
    if start.max(0) > stop || stop > length {
        bail!("cannot take bytes {start} to {end} of a string of {length}");
    }
    Ok(text.slice(start.max(0) as usize..stop as usize))
}

/// At most `width` bytes from about `offset` on, with `...` where something is left out.
fn abbreviate(offset: i64, width: i64, text: Text) -> Text {
    if width < 4 || offset > 0 && width < 7 || text.len() as i64 <= width {
        return text;
    }
    let room = width as usize - 3;
    match (offset.max(0) as usize).min(text.len() - room) {
        ..=4 => [&text[..room], b"..."].concat(),
        start if start + room < text.len() => {
            [b"...", &text[start..start + room - 3], b"..."].concat()
        }
        start => [b"...", &text[start..]].concat(),
    }
    .into()
}

fn replace(old: Text, new: Text, text: Text) -> Result<Text> {
    if !old.is_empty() {
        return text.replace(&old, &new);
    }
    check_bytes(new.len().saturating_mul(text.len() + 1))?;
    let after_each =
        runes(&text).flat_map(|(offset, _, size)| [&text[offset..offset + size], &new]);
    Ok(new
        .iter()
        .chain(after_each.flatten())
        .copied()
        .collect::<Vec<_>>()
        .into())
}

fn repeat(count: i64, text: Text) -> Result<Vec<u8>> {
    let Ok(count) = usize::try_from(count) else {
        bail!("cannot repeat a negative number of times")
    };
    check_bytes(text.len().saturating_mul(count))?;
    Ok(text.repeat(count))
}

/// Nils are left out.
fn each_spaced(
    Rest(values): Rest<Value>,
    write: fn(&mut Vec<u8>, Value) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for (index, value) in values
        .into_iter()
        .filter(|value| !matches!(value, Value::Nil))
        .enumerate()
    {
        if index > 0 {
            out.push(b' ');
        }
        write(&mut out, value)?;
    }
    Ok(out)
}

/// Nothing is escaped.
fn single_quote(out: &mut Vec<u8>, value: Value) -> Result<()> {
    out.push(b'\'');
    format::write_plain(out, &value).map(|()| out.push(b'\''))
}

/// Empty lines are indented too.
fn indent(prefix: &[u8], width: i64, text: &Text) -> Result<Text> {
    let Ok(width) = usize::try_from(width) else {
        bail!("cannot indent by a negative number")
    };
    let lines = memchr::memchr_iter(b'\n', text).count() + 1;
    let size = width
        .saturating_mul(lines)
        .saturating_add(text.len() + prefix.len());
    check_bytes(size)?;
    let (mut out, mut start) = (
        TextBuilder {
            bytes: Vec::with_capacity(size),
            ..TextBuilder::default()
        },
        0,
    );
    out.bytes.extend_from_slice(prefix);
    for end in memchr::memchr_iter(b'\n', text)
        .map(|at| at + 1)
        .chain([text.len()])
    {
        out.bytes.resize(out.bytes.len() + width, b' ');
        out.push_part(text, start..end);
        start = end;
    }
    Ok(out.into())
}

/// Only spaces count as places to break; a line feed in the text is a character like any other.
fn wrap(mut rest: &[u8], width: i64, line_end: &[u8], cuts_words: bool) -> Result<Vec<u8>> {
    let (width, mut out) = (width.max(1) as usize, Vec::new());
    while rest.len() > width {
        let (length, dropped) = match (rest[0], rest[..=width].rfind_byte(b' ')) {
            (b' ', _) => (0, 1),
            (_, Some(space)) => (space, 1),
            _ if cuts_words => (width, 0),
            _ if let Some(space) = rest.find_byte(b' ') => (space, 1),
            _ => break,
        };
        if length > 0 {
            out.extend([&rest[..length], line_end].concat());
            check_bytes(out.len())?;
        }
        rest = &rest[length + dropped..];
    }
    Ok([&out, rest].concat())
}

fn join(separator: Text, value: Value) -> Result<Text> {
    let mut out = TextBuilder::default();
    for (index, text) in to_strings(value)?
        .items()
        .iter()
        .filter_map(Value::as_text)
        .enumerate()
    {
        out.bytes
            .extend_from_slice(if index > 0 { &separator } else { b"" });
        out.push_part(text, 0..text.len());
        check_bytes(out.bytes.len())?;
    }
    Ok(out.into())
}

/// Into at most `most` parts, unless that is negative. An empty separator parts the characters.
fn split<'a>(separator: &[u8], most: i64, text: &'a [u8]) -> Result<Vec<&'a [u8]>> {
    let most = usize::try_from(most)
        .unwrap_or(usize::MAX)
        .min(base::MAX_ITEMS + 1);
    let parts: Vec<_> = if separator.is_empty() {
        let part = |(index, (at, _, size))| {
            if index + 1 == most {
                &text[at..]
            } else {
                &text[at..at + size]
            }
        };
        runes(text).enumerate().take(most).map(part).collect()
    } else {
        text.splitn_str(most, separator).collect()
    };
    check_items(parts.len())?;
    Ok(parts)
}

/// The keys are `_0`, `_1` and so on.
fn split_to_map(separator: Text, most: i64, text: Text) -> Result<Map> {
    let numbered = split(&separator, most, &text)?.into_iter().enumerate();
    Ok(numbered
        .map(|(index, part)| (format!("_{index}"), part.into()))
        .collect::<Map>()
        .as_type(MapType::STRINGS))
}
