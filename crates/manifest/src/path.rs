//! The way to a field: `spec.containers[name=web].args[0]`, `data["app.conf"]`.
//!
//! A path that is printed can be read again. One that a user wrote may also hold wildcards.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use crate::items;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Key(String),
    Index(usize),
    /// The items of a list whose fields have these values.
    Where(Vec<(String, String)>),
    /// A name with `*` in it; alone, that stands for any item too.
    Glob(String),
    /// `**`: any number of steps.
    Anywhere,
}

const MAX_STEPS: usize = 200;

impl Step {
    pub(crate) fn get<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        match self {
            Self::Key(key) => value.get(key),
            Self::Index(index) => value.get(index),
            _ => None,
        }
    }
}

impl Path {
    pub fn of_keys(keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(keys.into_iter().map(|key| Step::Key(key.into())).collect())
    }

    /// RFC 6901.
    pub fn of_pointer(pointer: &str) -> Self {
        Self::of_keys(
            pointer
                .split('/')
                .skip(1)
                .map(|key| key.replace("~1", "/").replace("~0", "~")),
        )
    }

    pub fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// Each place in `root` that this leads to, by keys and indexes alone.
    pub fn find(&self, root: &Value) -> Vec<Path> {
        let mut found = Vec::new();
        search(root, &self.0, &mut Vec::new(), &mut found);
        found
    }

    /// The value at a path that has only keys and indexes.
    pub fn get<'v>(&self, root: &'v Value) -> Option<&'v Value> {
        self.0.iter().try_fold(root, |value, step| step.get(value))
    }

    pub(crate) fn remove_from(&self, root: &mut Value) {
        let mut places = self.find(root);
        places.sort();
        places.dedup();
        // From the end, so that the indexes still to come stay right.
        for (last, way) in places.iter().rev().filter_map(|place| place.0.split_last()) {
            let parent = way.iter().try_fold(&mut *root, |value, step| match step {
                Step::Key(key) => value.get_mut(key),
                Step::Index(index) => value.get_mut(index),
                _ => None,
            });
            match (parent, last) {
                (Some(Value::Object(fields)), Step::Key(key)) => drop(fields.shift_remove(key)),
                (Some(Value::Array(items)), Step::Index(index)) => drop(items.remove(*index)),
                _ => {}
            }
        }
    }
}

fn search(value: &Value, steps: &[Step], here: &mut Vec<Step>, found: &mut Vec<Path>) {
    let Some(first) = steps.first() else {
        found.push(Path(here.clone()));
        return;
    };
    if *first == Step::Anywhere {
        search(value, &steps[1..], here, found);
    }
    let mut enter = |step, inner, taken: usize| {
        here.push(step);
        search(inner, &steps[taken..], here, found);
        here.pop();
    };
    for (key, inner) in value.as_object().into_iter().flatten() {
        if *first == Step::Anywhere {
            enter(Step::Key(key.clone()), inner, 0);
        } else if let Some(taken) = steps_of_key(steps, key) {
            enter(Step::Key(key.clone()), inner, taken);
        }
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        let fits = match first {
            Step::Anywhere => true,
            Step::Index(wanted) => *wanted == index,
            Step::Key(text) => text.parse() == Ok(index),
            Step::Glob(pattern) => pattern == "*",
            Step::Where(fields) => items::has_fields(item, fields),
        };
        if fits {
            enter(
                Step::Index(index),
                item,
                usize::from(*first != Step::Anywhere),
            );
        }
    }
}

/// How many steps spell `key`. People write `labels.helm.sh/chart`, so several may, joined by their dots.
fn steps_of_key(steps: &[Step], key: &str) -> Option<usize> {
    let mut rest = key;
    for (count, step) in steps.iter().enumerate() {
        match step {
            Step::Key(name) if name == rest => return Some(count + 1),
            Step::Key(name) => rest = rest.strip_prefix(name.as_str())?.strip_prefix('.')?,
            Step::Glob(pattern) => return fits_glob(pattern, rest).then_some(count + 1),
            _ => return None,
        }
    }
    None
}

pub(crate) fn fits_glob(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let rest = text.strip_prefix(pieces.next().unwrap_or_default());
    let Some(last) = pieces.next_back() else {
        return rest == Some("");
    };
    let rest =
        rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)));
    rest.is_some_and(|rest| rest.ends_with(last))
}

impl FromStr for Path {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut rest = text.strip_prefix('.').unwrap_or(text);
        let mut steps = Vec::new();
        loop {
            if !steps.is_empty() || !rest.starts_with('[') {
                steps.push(match read_word(&mut rest, ".[")? {
                    (word, true) => Step::Key(word),
                    (word, _) if word.is_empty() => return Err("a key is empty"),
                    (word, _) if word == "**" => Step::Anywhere,
                    (word, _) if word.contains('*') => Step::Glob(word),
                    (word, _) => Step::Key(word),
                });
            }
            while eat(&mut rest, '[') {
                steps.push(read_bracket(&mut rest)?);
            }
            if !eat(&mut rest, '.') {
                break;
            }
        }
        match rest {
            "" if steps.len() > MAX_STEPS => Err("the path has too many steps"),
            "" if steps.iter().filter(|step| **step == Step::Anywhere).count() > 1 => {
                Err("`**` can stand only once")
            }
            "" => Ok(Self(steps)),
            _ => Err("expected `.` or `[` after a key or an item"),
        }
    }
}

fn eat(rest: &mut &str, wanted: char) -> bool {
    let Some(after) = rest.strip_prefix(wanted) else {
        return false;
    };
    *rest = after;
    true
}

/// Reads a word, and gives whether it was a JSON string. Outside of one, a backslash makes the next character literal.
fn read_word(rest: &mut &str, stops: &str) -> Result<(String, bool), &'static str> {
    if rest.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let word = strings
            .next()
            .and_then(Result::ok)
            .ok_or("a quoted key is not closed")?;
        *rest = &rest[strings.byte_offset()..];
        return Ok((word, true));
    }
    let mut word = String::new();
    let mut characters = rest.chars();
    while let Some(next) = characters.next().filter(|next| !stops.contains(*next)) {
        word.extend(if next == '\\' {
            characters.next()
        } else {
            Some(next)
        });
        *rest = characters.as_str();
    }
    Ok((word, false))
}

/// Reads a step in brackets, from after its `[`.
fn read_bracket(rest: &mut &str) -> Result<Step, &'static str> {
    let (mut word, is_quoted) = read_word(rest, "=]")?;
    let mut fields = Vec::new();
    while eat(rest, '=') {
        fields.push((std::mem::take(&mut word), read_word(rest, ",]")?.0));
        if eat(rest, ',') {
            word = read_word(rest, "=]")?.0;
        }
    }
    match word.parse() {
        _ if !eat(rest, ']') => Err("a `[` has no `]`"),
        _ if !fields.is_empty() && word.is_empty() => Ok(Step::Where(fields)),
        _ if is_quoted && fields.is_empty() => Ok(Step::Key(word)),
        _ if word == "*" && fields.is_empty() => Ok(Step::Glob(word)),
        Ok(index) if fields.is_empty() => Ok(Step::Index(index)),
        _ => Err("brackets hold a number, `*`, KEY=VALUE, or a key in double quotes"),
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare = |text: &str, more: &str| {
            !text.is_empty()
                && text
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_-/".contains(c) || more.contains(c))
        };
        let quoted = |text: &str| Value::from(text).to_string();
        let field = |(key, text): &(String, String)| {
            if is_bare(text, ".:*") {
                format!("{key}={text}")
            } else {
                format!("{key}={}", quoted(text))
            }
        };
        for (depth, step) in self.0.iter().enumerate() {
            let dot = if depth > 0 { "." } else { "" };
            match step {
                Step::Key(key) if !is_bare(key, "") => write!(f, "[{}]", quoted(key))?,
                Step::Key(word) | Step::Glob(word) => write!(f, "{dot}{word}")?,
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Where(fields) => write!(
                    f,
                    "[{}]",
                    fields.iter().map(field).collect::<Vec<_>>().join(",")
                )?,
                Step::Anywhere => write!(f, "{dot}**")?,
            }
        }
        if self.0.is_empty() {
            f.write_str(".")
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn found(path: &str) -> Vec<String> {
        let root =
            json!({"a.b/c": 1, "list": [{"name": "x", "a.b/c": 2}, {"name": "y z", "port": 80}]});
        path.parse::<Path>()
            .unwrap()
            .find(&root)
            .iter()
            .map(|place| crate::Places::new(&root).by_names(place).to_string())
            .collect()
    }

    #[test]
    fn a_key_with_dots_can_be_written_in_four_ways() {
        for spelling in ["a.b/c", r"a\.b/c", r#"["a.b/c"]"#, r#"."a.b/c""#] {
            assert_eq!(found(spelling), [r#"["a.b/c"]"#], "{spelling}");
        }
    }

    #[test]
    fn items_are_found_by_place_field_or_wildcard() {
        for spelling in [
            "list[1].port",
            "list.1.port",
            "list[port=80].po*",
            "list[*].port",
            "**.port",
        ] {
            assert_eq!(found(spelling), [r#"list[name="y z"].port"#], "{spelling}");
        }
        assert_eq!(found(r#"list[name="y z"].port"#).len(), 1);
        assert_eq!(found("**.a.b/*").len(), 2);
    }

    #[test]
    fn broken_paths_are_refused() {
        for text in [
            "", "a..b", "a[", "a[x]", "a[0]b", "a[\"b]", "**.a.**", "a.", "a[b=1,c]",
        ] {
            assert!(text.parse::<Path>().is_err(), "{text}");
        }
    }
}
