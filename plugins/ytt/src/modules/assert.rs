//! `@ytt:assert`, and the rules that validations share with it.
//!
//! `assert.try_to` hands a failure's message to the template, so the messages have ytt's words.

use std::cmp::Ordering;

use base::{Diagnostic, Result, bail, did_you_mean};
use starlark::{Args, Value};

use super::Module;
use crate::data::{Data, Record, Shape, write_documents};

const RULES: [&str; 6] = ["min", "max", "min_len", "max_len", "one_of", "one_not_null"];

pub fn module() -> Module {
    let module = Module::new("assert")
        .with_positional("equals", |_, args| {
            let [left, right] = args.exactly()?;
            let text = |value| {
                Ok::<_, Diagnostic>(
                    write_documents(Data::from_value(value)?.as_documents().iter(), false)?.0,
                )
            };
            if text(&left)? != text(&right)? {
                bail!("{} is not equal to {}", shown(&left)?, shown(&right)?);
            }
            Ok(Value::None)
        })
        .with_unary("fail", |message| -> Result<Value> {
            bail!("fail: {}", message.as_text()?)
        })
        .with_positional("try_to", |thread, args| {
            let [function] = args.exactly()?;
            if !function.is_callable() {
                return Err(function.expected("a function"));
            }
            let outcome = thread.call(&function, Args::default());
            // Running out of time is not the template's to catch.
            drop(thread.budget.enter()?);
            Ok(Value::tuple(outcome.map_or_else(
                |error| [Value::None, error.message.as_str().into()],
                |value| [value, Value::None],
            )))
        })
        .with_positional("not_null", |thread, args| {
            let check = check("fail", |value| {
                if plain(value)?.type_name() == "NoneType" {
                    bail!("value is null")
                } else {
                    Ok(())
                }
            });
            match args.split()? {
                ([], [Some(value)]) => thread.call(&check, Args::of([value])),
                _ => Ok(assertion(check)),
            }
        });
    RULES.into_iter().fold(module, |module, name| {
        module.with_positional(name, move |_, args| {
            let argument = match (name, args.positional.len()) {
                ("one_of", 0) => bail!("got 0 arguments, want at least 1"),
                ("one_of", 2..) => Value::tuple(args.positional),
                ("one_not_null", 0) => true.into(),
                _ => args.exactly::<1>()?[0].clone(),
            };
            Ok(assertion(rule(name, argument)?.1))
        })
    })
}

fn assertion(check: Value) -> Value {
    Record::of("@ytt:assert.assertion", [("check", check)])
}

/// Its failures begin with `name`.
fn check(name: &'static str, run: impl Fn(&Value) -> Result<()> + 'static) -> Value {
    Value::builtin(name, move |_, args| {
        run(&args.exactly::<1>()?[0]).map(|()| true.into())
    })
}

fn shown(value: &Value) -> Result<String> {
    Ok(String::from_utf8_lossy(&plain(value)?.repr()?).into_owned())
}

fn plain(value: &Value) -> Result<Value> {
    Ok(Data::from_value(value)?.to_plain())
}

fn sequence(value: &Value, noun: &str) -> Result<Vec<Value>> {
    let elements = value
        .elements()
        .map_err(|_| format!("expected {noun}, but was a '{}'", value.type_name()))?;
    elements.iter().map(plain).collect()
}

fn holds(values: &[Value], wanted: &Value) -> bool {
    values
        .iter()
        .any(|value| value.equals(wanted).unwrap_or(false))
}

/// What a value must be, and the function that checks it.
pub fn rule(name: &str, argument: Value) -> Result<(String, Value)> {
    if !RULES.contains(&name) {
        let help = did_you_mean(name, RULES.into_iter().chain(["when", "not_null"]));
        return Err(Diagnostic::new(format!("unknown rule `{name}`")).with_optional_help(help));
    }
    let (wrong_side, sign, wrong_sign) = if name.starts_with("min") {
        (Ordering::Less, ">=", '<')
    } else {
        (Ordering::Greater, "<=", '>')
    };
    let limit = shown(&argument)?;
    Ok(match (name, &argument) {
        ("min" | "max", _) => {
            let (description, bound) = (format!("a value {sign} {limit}"), plain(&argument)?);
            let is_within = move |value: &Value| match plain(value)?.order(&bound)? {
                Some(side) if side != wrong_side => Ok(()),
                _ => bail!(
                    "value {wrong_sign} {}",
                    String::from_utf8_lossy(&bound.to_str()?)
                ),
            };
            (description, check("fail", is_within))
        }
        ("min_len" | "max_len", _) => {
            let bound = argument.truncated()?.as_int()?;
            let is_within = move |value: &Value| {
                let length = value
                    .length()
                    .ok_or_else(|| value.expected("something with a length"))?;
                if (length as i64).cmp(&bound) == wrong_side {
                    bail!("length = {length}")
                } else {
                    Ok(())
                }
            };
            (format!("length {sign} {limit}"), check("fail", is_within))
        }
        ("one_of", _) => {
            let allowed = sequence(&argument, "a sequence")?;
            let is_allowed = move |value: &Value| {
                if holds(&allowed, &plain(value)?) {
                    Ok(())
                } else {
                    bail!("not one of allowed values")
                }
            };
            (format!("one of {limit}"), check("fail", is_allowed))
        }
        (_, Value::Bool(false)) => bail!("one_not_null() cannot be False"),
        (_, Value::Bool(true)) => (
            "exactly one of all children to be not null".into(),
            one_not_null(None),
        ),
        _ => (
            format!("exactly one of {limit} to be not null"),
            one_not_null(Some(sequence(&argument, "a sequence of keys")?)),
        ),
    })
}

fn one_not_null(keys: Option<Vec<Value>>) -> Value {
    check("check", move |value| {
        let map = Data::from_value(value)?;
        if map.shape() != Some(Shape::Map) {
            bail!(
                "value must be a map or dict, but was '{}'",
                map.to_plain().type_name()
            );
        }
        let set = map
            .items()
            .iter()
            .filter(|item| !item.value.is_null())
            .map(|item| item.key.to_value());
        let set: Vec<_> = set
            .filter(|key| keys.as_ref().is_none_or(|keys| holds(keys, key)))
            .collect();
        match set.len() {
            1 => Ok(()),
            0 if map.items().is_empty() => bail!("value is empty"),
            0 => bail!("all values are null"),
            _ => bail!("{} are not null", shown(&Value::list(set))?),
        }
    })
}
