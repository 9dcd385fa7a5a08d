//! The methods of strings. Positions count bytes.

use base::{Result, bail, check_bytes};
use bstr::ByteSlice;
use go::unicode::{
    chars, is_digit, is_letter, is_lower, is_upper, runes, to_lower, to_title, to_upper,
    trim_end_by, trim_start_by,
};

use crate::eval::slice_bounds;
use crate::{Args, Object, Value};

pub const METHODS: &[&str] = &[
    "capitalize",
    "codepoint_ords",
    "codepoints",
    "count",
    "elem_ords",
    "elems",
    "endswith",
    "find",
    "format",
    "index",
    "isalnum",
    "isalpha",
    "isdigit",
    "islower",
    "isspace",
    "istitle",
    "isupper",
    "join",
    "lower",
    "lstrip",
    "partition",
    "replace",
    "rfind",
    "rindex",
    "rpartition",
    "rsplit",
    "rstrip",
    "split",
    "splitlines",
    "startswith",
    "strip",
    "title",
    "upper",
];

pub fn call(text: &[u8], name: &str, args: Args) -> Result<Value> {
    match name {
        "format" => super::format::format(text, &args).map(Value::from),
        "count" | "find" | "rfind" | "index" | "rindex" | "startswith" | "endswith" => {
            search(text, name, args)
        }
        "strip" | "lstrip" | "rstrip" => strip(text, name, args),
        "split" | "rsplit" => split(text, name == "rsplit", args),
        "partition" | "rpartition" => partition(text, name == "rpartition", args),
        "replace" => replace(text, args),
        "join" => {
            let parts = args.exactly::<1>()?[0].elements()?;
            let parts = parts
                .iter()
                .map(Value::as_str)
                .collect::<Result<Vec<_>>>()?;
            check_bytes(parts.iter().map(|part| part.len() + text.len()).sum())?;
            Ok(bstr::join(text, parts).into())
        }
        "splitlines" => {
            let ([], [keeps_ends]) = args.split()?;
            let keeps_ends = Value::flag(keeps_ends, false)?;
            Ok(Value::list(text.lines_with_terminator().map(|line| {
                line.strip_suffix(b"\n")
                    .filter(|_| !keeps_ends)
                    .unwrap_or(line)
            })))
        }
        _ => args.exactly::<0>().map(|_| without_arguments(text, name)),
    }
}

fn without_arguments(text: &[u8], name: &str) -> Value {
    let is_cased = |c: char| to_upper(c) != c || to_lower(c) != c;
    let all = |fits: fn(char) -> bool| (!text.is_empty() && chars(text).all(fits)).into();
    let mapped = |map: fn(char) -> char| chars(text).map(map).collect::<String>();
    let is_only = |map| (chars(text).any(is_cased) && mapped(map).as_bytes() == text).into();
    let pairs = || std::iter::once(' ').chain(chars(text)).zip(chars(text));
    let pieces = |items: Vec<Value>| {
        let shown = Value::from(text).repr().unwrap_or_default();
        let type_name = if name.starts_with('c') {
            "codepoints"
        } else {
            "elems"
        };
        Value::object(Pieces {
            items,
            type_name,
            shown: format!("{}.{name}()", shown.as_bstr()),
        })
    };
    match name {
        "lower" => mapped(to_lower).into(),
        "upper" => mapped(to_upper).into(),
        "title" => pairs()
            .map(|(before, c)| {
                if is_cased(before) {
                    to_lower(c)
                } else {
                    to_title(c)
                }
            })
            .collect::<String>()
            .into(),
        "capitalize" => chars(text)
            .take(1)
            .map(to_title)
            .chain(chars(text).skip(1).map(to_lower))
            .collect::<String>()
            .into(),
        "isalnum" => all(|c| is_letter(c) || is_digit(c)),
        "isalpha" => all(is_letter),
        "isdigit" => all(is_digit),
        "isspace" => all(char::is_whitespace),
        "islower" => is_only(to_lower),
        "isupper" => is_only(to_upper),
        "istitle" => {
            let fits = |(before, c): (char, char)| match c {
                _ if is_lower(c) => is_cased(before),
                _ if is_cased(c) => !is_cased(before) && (c.is_ascii() || !is_upper(c)),
                _ => true,
            };
            (chars(text).any(is_cased) && pairs().all(fits)).into()
        }
        "elems" => pieces(text.chunks(1).map(Value::from).collect()),
        "elem_ords" => pieces(text.iter().map(|&byte| i64::from(byte).into()).collect()),
        "codepoints" => pieces(
            runes(text)
                .map(|(at, _, size)| text[at..at + size].into())
                .collect(),
        ),
        _ => pieces(
            chars(text)
                .map(|c| i64::from(u32::from(c)).into())
                .collect(),
        ),
    }
}

/// What `elems` and its kin give: it can be looped over, and nothing else.
struct Pieces {
    items: Vec<Value>,
    type_name: &'static str,
    shown: String,
}

impl Object for Pieces {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn show(&self) -> String {
        self.shown.clone()
    }

    fn elements(&self) -> Option<Vec<Value>> {
        Some(self.items.clone())
    }
}

fn search(text: &[u8], name: &str, args: Args) -> Result<Value> {
    let ([wanted], [start, stop]) = args.split()?;
    let bounds = slice_bounds(text.len(), start, stop, 1)?;
    let (start, part) = (
        bounds.start as usize,
        &text[bounds.start as usize..][..bounds.count],
    );
    if name.ends_with("with") {
        let choices = if matches!(wanted, Value::Tuple(_)) {
            wanted.elements()?
        } else {
            vec![wanted]
        };
        let fits = |choice: &[u8]| {
            if name == "startswith" {
                part.starts_with(choice)
            } else {
                part.ends_with(choice)
            }
        };
        return choices
            .iter()
            .try_fold(false, |found, choice| Ok(found || fits(choice.as_str()?)))
            .map(Value::from);
    }
    let wanted = wanted.as_str()?;
    match (
        name,
        if name.starts_with('r') {
            part.rfind(wanted)
        } else {
            part.find(wanted)
        },
    ) {
        ("count", _) if wanted.is_empty() => Ok((chars(part).count() + 1).into()),
        ("count", _) => Ok(part.find_iter(wanted).count().into()),
        (_, Some(at)) => Ok((start + at).into()),
        ("find" | "rfind", None) => Ok(Value::Int(-1)),
        _ => bail!("the substring is not there"),
    }
}

fn strip(mut text: &[u8], name: &str, args: Args) -> Result<Value> {
    let ([], [set]) = args.split()?;
    let set = set.as_ref().map_or(Ok("".into()), Value::as_text)?;
    let is_stripped = |c: char| {
        if set.is_empty() {
            c.is_whitespace()
        } else {
            set.contains(c)
        }
    };
    if name != "rstrip" {
        text = trim_start_by(text, is_stripped);
    }
    Ok(if name == "lstrip" {
        text
    } else {
        trim_end_by(text, is_stripped)
    }
    .into())
}

fn separator(value: &Value) -> Result<&[u8]> {
    Ok(Some(value.as_str()?)
        .filter(|text| !text.is_empty())
        .ok_or("the separator is empty")?)
}

/// A negative count means no limit.
fn limit(count: Option<Value>) -> Result<usize> {
    Ok(usize::try_from(count.map_or(Ok(-1), |count| count.as_int())?).unwrap_or(usize::MAX))
}

fn split(text: &[u8], from_end: bool, args: Args) -> Result<Value> {
    let ([], [given, most]) = args.split()?;
    let (most, mut parts) = (limit(most)?, Vec::new());
    let given = given.filter(|given| !matches!(given, Value::None));
    // The parts' ranges; those beyond the limit are then taken as one.
    if let Some(given) = &given {
        let (separator, mut start) = (separator(given)?, 0);
        for at in text.find_iter(separator).chain([text.len()]) {
            parts.push(std::mem::replace(&mut start, at + separator.len())..at);
        }
    } else {
        for (at, _, size) in runes(text).filter(|(_, c, _)| !c.is_whitespace()) {
            match parts.last_mut().filter(|last| last.end == at) {
                Some(last) => last.end += size,
                None => parts.push(at..at + size),
            }
        }
    }
    if parts.len() > most && from_end {
        let last = parts.len() - most - 1;
        parts.splice(..=last, std::iter::once(0..parts[last].end));
    } else if parts.len() > most {
        parts.splice(most.., std::iter::once(parts[most].start..text.len()));
    }
    Ok(Value::list(parts.into_iter().map(|part| &text[part])))
}

fn partition(text: &[u8], from_end: bool, args: Args) -> Result<Value> {
    let [given] = args.exactly()?;
    let separator = separator(&given)?;
    Ok(Value::tuple(
        match if from_end {
            text.rsplit_once_str(separator)
        } else {
            text.split_once_str(separator)
        } {
            Some((before, after)) => [before, separator, after],
            None if from_end => [b"", b"", text],
            None => [text, b"", b""],
        },
    ))
}

fn replace(text: &[u8], args: Args) -> Result<Value> {
    let ([old, new], [most]) = args.split()?;
    let (old, new, mut out, mut copied) = (old.as_str()?, new.as_str()?, Vec::new(), 0);
    let is_boundary =
        |at: &usize| !old.is_empty() || text.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
    for at in text.find_iter(old).filter(is_boundary).take(limit(most)?) {
        out.extend([&text[copied..at], new].concat());
        check_bytes(out.len())?;
        copied = at + old.len();
    }
    Ok([&out, &text[copied..]].concat().into())
}
