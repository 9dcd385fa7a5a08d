//! The jq expressions that only name fields: `.a."b"["c"][0][]?`, and `select(.key == "text")` after `[]`.

use manifest::{Path, Step};
use serde_json::Value;

const ANY: &str = "*";

/// `None` for any other expression.
pub fn path(expression: &str) -> Option<Path> {
    let mut rest = expression.trim();
    let mut steps = Vec::new();
    while !rest.is_empty() {
        if eat(&mut rest, "?") || eat(&mut rest, "|") {
            continue;
        } else if eat(&mut rest, "select(") {
            steps.pop_if(|last| *last == Step::Glob(ANY.into()))?;
            steps.push(condition(&mut rest)?);
        } else if eat(&mut rest, ".[") || eat(&mut rest, "[") {
            steps.push(bracket(&mut rest)?);
        } else if eat(&mut rest, ".") {
            steps.push(Step::Key(key(&mut rest)?));
        } else {
            return None;
        }
    }
    (!steps.is_empty()).then_some(Path(steps))
}

/// Takes a token and the white space around it.
fn eat(rest: &mut &str, token: &str) -> bool {
    let after = rest.trim_start().strip_prefix(token);
    *rest = after.map_or(rest, str::trim_start);
    after.is_some()
}

fn key(rest: &mut &str) -> Option<String> {
    if rest.starts_with('"') {
        return literal(rest)?.as_str().map(Into::into);
    }
    let length = rest
        .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .unwrap_or(rest.len());
    let (name, after) = rest.split_at(length);
    *rest = after;
    (!name.is_empty()).then(|| name.into())
}

/// A string, a number or a boolean.
fn literal(rest: &mut &str) -> Option<Value> {
    let end = if rest.starts_with('"') {
        rest.len()
    } else {
        rest.find([' ', ')', ']'])?
    };
    let mut values = serde_json::Deserializer::from_str(&rest[..end]).into_iter();
    let value = values.next()?.ok()?;
    *rest = &rest[values.byte_offset()..];
    Some(value)
}

/// Reads an index or a key, from after its `[`.
fn bracket(rest: &mut &str) -> Option<Step> {
    if eat(rest, "]") {
        return Some(Step::Glob(ANY.into()));
    }
    let step = match literal(rest)? {
        Value::String(name) => Step::Key(name),
        index => Step::Index(index.as_u64()?.try_into().ok()?),
    };
    eat(rest, "]").then_some(step)
}

/// Reads the comparisons that `and` joins, from after `select(`.
fn condition(rest: &mut &str) -> Option<Step> {
    let mut fields = Vec::new();
    while fields.is_empty() || eat(rest, "and") {
        let name = eat(rest, ".").then(|| key(rest))??;
        let value = eat(rest, "==").then(|| literal(rest))??;
        fields.push((name, manifest::scalar_text(&value).into()));
    }
    eat(rest, ")").then_some(Step::Where(fields))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_simple_selections_are_understood() {
        for (expression, expected) in [
            (
                ".webhooks[]?.clientConfig.caBundle",
                "webhooks.*.clientConfig.caBundle",
            ),
            (
                r#".metadata.annotations."a.b/c""#,
                r#"metadata.annotations["a.b/c"]"#,
            ),
            (r#".data["a b"][2]"#, r#"data["a b"][2]"#),
            (
                r#".spec.ports[] | select(.name == "a" and .port == 80) | .nodePort"#,
                "spec.ports[name=a,port=80].nodePort",
            ),
        ] {
            assert_eq!(path(expression).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn nothing_else_is_guessed_at() {
        for expression in [
            "",
            ".",
            "..",
            ".a, .b",
            r#".a | select(.b == "c")"#,
            r#".a[] | select(.b != "c")"#,
            ".a[-1]",
            ".a | keys",
        ] {
            assert!(path(expression).is_none(), "{expression}");
        }
    }
}
