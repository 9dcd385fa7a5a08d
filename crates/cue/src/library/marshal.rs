//! `encoding/json`, `encoding/yaml` and `encoding/toml`.

use base::{Secrecy, Source};

use super::call::{Builtin, Call, Outcome, function, validator};
use crate::data::{self, Data};
use crate::eval::{Res, Value};
use crate::syntax::ast::{Expr, Node};
use crate::value::{Atom, Kinds};

pub static JSON: &[Builtin] = &[
    function("Marshal", 1, |c| c.give(c.bounded(c.data(0)?.to_json())?)),
    function("MarshalStream", 1, |c| {
        c.give(stream(c, |item| Ok(item.to_json()? + "\n"))?.concat())
    }),
    function("Unmarshal", 1, one_json),
    function("UnmarshalStream", 1, |c| c.give(json(c)?)),
    validator("Valid", 1, Kinds::TEXT, |c| {
        c.bytes(0).and(c.give(one_json(c).is_ok()))
    }),
    validator("Validate", 2, Kinds::TEXT, |c| {
        c.ev.verify_final(c.unify(one_json(c)?, c.arguments[1]))
            .and(c.give(true))
    }),
    function("Compact", 1, |c| lay_out(c, None)),
    function("Indent", 3, |c| lay_out(c, Some((c.text(1)?, c.text(2)?)))),
    function("HTMLEscape", 1, |c| {
        let escape =
            |text: String, rune| text.replace(rune, &format!("\\u{:04x}", u32::from(rune)));
        c.give(
            "<>&\u{2028}\u{2029}"
                .chars()
                .fold(String::from_utf8_lossy(c.bytes(0)?).into_owned(), escape),
        )
    }),
];

pub static YAML: &[Builtin] = &[
    function("Marshal", 1, |c| c.give(c.bounded(c.data(0)?.to_yaml())?)),
    function("MarshalStream", 1, |c| {
        c.give(stream(c, Data::to_yaml)?.join("---\n"))
    }),
    function("Unmarshal", 1, |c| match yaml(c)?[..] {
        [only] => Ok(only),
        _ => Err(c.fail("there is more than one document")),
    }),
    function("UnmarshalStream", 1, |c| c.give(yaml(c)?)),
    validator("Validate", 2, Kinds::TEXT, |c| {
        let check = |document| {
            c.ev.export(Value::Vertex(c.unify(document, c.arguments[1])))
                .map(drop)
        };
        yaml(c)?.into_iter().try_for_each(check).and(c.give(true))
    }),
    validator("ValidatePartial", 2, Kinds::TEXT, |c| {
        yaml(c)?
            .into_iter()
            .try_for_each(|document| c.ev.verify(c.unify(document, c.arguments[1])))
            .and(c.give(true))
    }),
];

pub static TOML: &[Builtin] = &[
    function("Marshal", 1, |c| {
        let (Data::Struct(fields), mut out) = (c.data(0)?, String::new()) else {
            return Err(c.fail("it needs a struct"));
        };
        write_table(c, &fields, "", &mut out).and_then(|()| c.give(out))
    }),
    function("Unmarshal", 1, |c| {
        Ok(read(c, |source| Ok(vec![data::from_toml(c.ev.store, source)?]))?[0])
    }),
];

fn stream<'a>(
    c: &Call<'a, '_>,
    write: fn(&Data<'a>) -> base::Result<String>,
) -> Res<'a, Vec<String>> {
    c.items(0)?
        .into_iter()
        .map(|item| c.bounded(write(&c.ev.export(Value::Vertex(item))?)))
        .collect()
}

/// The text may come from a secret, so messages do not quote its values.
fn read<'a>(
    c: &Call<'a, '_>,
    parse: impl Fn(&Source) -> base::Result<Vec<&'a Expr<'a>>>,
) -> Res<'a, Vec<Node<'a>>> {
    let documents = parse(&Source::new(
        "the decoded text",
        c.bytes(0)?.to_vec(),
        Secrecy::Secret,
    ));
    Ok(documents
        .map_err(|error| c.fail(&error.message))?
        .into_iter()
        .map(|document| document.node)
        .collect())
}

fn yaml<'a>(c: &Call<'a, '_>) -> Res<'a, Vec<Node<'a>>> {
    read(c, |source| data::from_yaml_with_empty(c.ev.store, source))
}

fn json<'a>(c: &Call<'a, '_>) -> Res<'a, Vec<Node<'a>>> {
    read(c, |source| data::from_json(c.ev.store, c.ev.budget, source))
}

fn one_json<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    if let [only] = json(c)?[..] {
        Ok(only)
    } else {
        Err(c.fail("the text must be one JSON value"))
    }
}

/// Changes only the white space between tokens. `lines` has the prefix and the step of indentation.
fn lay_out<'a>(c: &Call<'a, '_>, lines: Option<(&str, &str)>) -> Outcome<'a> {
    let text = one_json(c).and(c.bytes(0)).map(String::from_utf8_lossy)?;
    let (mut out, mut depth, mut is_quoted, mut is_escaped, mut last) =
        (String::new(), 0, false, false, ' ');
    for rune in text.chars() {
        if is_quoted {
            (is_quoted, is_escaped) = (is_escaped || rune != '"', !is_escaped && rune == '\\');
        } else if rune.is_whitespace() {
            continue;
        } else {
            let (has_opened, closes) = (matches!(last, '{' | '['), matches!(rune, '}' | ']'));
            depth = depth + usize::from(has_opened) - usize::from(closes);
            match lines {
                Some((prefix, step)) if last == ',' || has_opened != closes => {
                    out.extend(["\n", prefix, &step.repeat(depth)])
                }
                Some(_) if last == ':' => out.push(' '),
                _ => {}
            }
            c.bounded(base::check_bytes(out.len()))?;
            (is_quoted, last) = (rune == '"', rune);
        }
        out.push(rune);
    }
    out.extend(lines.map(|_| &text[text.trim_end().len()..]));
    c.give(out)
}

/// Keys are sorted, and plain values come before tables.
fn write_table<'a>(
    c: &Call<'a, '_>,
    fields: &[(&str, Data<'a>)],
    path: &str,
    out: &mut String,
) -> Res<'a, ()> {
    let is_table = |value: &Data| matches!(value, Data::Struct(_));
    let has_header = |value: &Data| {
        is_table(value)
            || matches!(value, Data::List(items) if !items.is_empty() && items.iter().all(is_table))
    };
    let mut sorted: Vec<_> = fields
        .iter()
        .filter(|(_, value)| !matches!(value, Data::Atom(Atom::Null)))
        .collect();
    sorted.sort_by_key(|(name, value)| (has_header(value), *name));
    for (index, (name, value)) in sorted.into_iter().enumerate() {
        let path = format!("{path}{}", toml_key(name));
        let (tables, header) = match value {
            Data::Struct(_) => (std::slice::from_ref(value), format!("[{path}]\n")),
            Data::List(items) if has_header(value) => (&items[..], format!("[[{path}]]\n")),
            _ => (
                &[][..],
                format!("{} = {}\n", toml_key(name), toml_inline(c, value)?),
            ),
        };
        out.extend(tables.is_empty().then_some(&*header));
        for (number, table) in tables.iter().enumerate() {
            out.extend([if index + number > 0 { "\n" } else { "" }, &header]);
            if let Data::Struct(fields) = table {
                write_table(c, fields, &format!("{path}."), out)?;
            }
        }
    }
    Ok(())
}

fn toml_inline<'a>(c: &Call<'a, '_>, value: &Data<'a>) -> Res<'a, String> {
    Ok(match value {
        Data::Atom(Atom::String(text)) => toml_string(text),
        Data::Atom(atom @ (Atom::Bool(_) | Atom::Int(_))) => atom.to_string(),
        Data::Atom(Atom::Float(text)) if let Ok(float) = text.parse::<f64>() => {
            if float.fract() == 0.0 {
                format!("{float:.1}")
            } else {
                float.to_string()
            }
        }
        Data::Atom(atom) => return Err(c.refuse(&format!(" of this {}", atom.kind()))),
        Data::List(items) => {
            format!(
                "[{}]",
                items
                    .iter()
                    .map(|item| toml_inline(c, item))
                    .collect::<Res<Vec<_>>>()?
                    .join(", ")
            )
        }
        Data::Struct(fields) => {
            let mut sorted: Vec<_> = fields.iter().collect();
            sorted.sort_by_key(|(name, _)| *name);
            let entries = sorted.into_iter().map(|(name, value)| {
                Ok(format!("{} = {}", toml_key(name), toml_inline(c, value)?))
            });
            format!("{{{}}}", entries.collect::<Res<Vec<_>>>()?.join(", "))
        }
    })
}

fn toml_key(name: &str) -> String {
    let is_bare = !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare {
        name.to_owned()
    } else {
        toml_string(name)
    }
}

fn toml_string(text: &str) -> String {
    match text.contains(|rune: char| rune == '\'' || rune.is_ascii_control() && rune != '\t') {
        true => format!("\"{}\"", text.chars().map(toml_escape).collect::<String>()),
        false => format!("'{text}'"),
    }
}

fn toml_escape(rune: char) -> String {
    match rune {
        '"' | '\\' | '\t' | '\n' | '\r' => rune.escape_default().collect(),
        '\x08' => r"\b".into(),
        '\x0c' => r"\f".into(),
        _ if rune.is_ascii_control() => format!("\\u{:04X}", u32::from(rune)),
        _ => rune.into(),
    }
}
