//! The functions that `library.libsonnet` calls. A user's file cannot reach them.

use base::{Budget, Result, bail};
use rsjsonnet_lang::program::{Callbacks, EvalErrorKind, Program, Value};

use super::{format, parse, print};
use crate::{MAX_FRAMES, convert};

/// Each name, with the number of its parameters.
const NATIVES: [(&str, usize); 12] = [
    ("conversions", 1),
    ("decodeUTF8", 1),
    ("escapeAsGo", 1),
    ("foldCase", 1),
    ("latin1AsUtf8", 1),
    ("lengthenNumbers", 2),
    ("parseInt", 1),
    ("parseYaml", 1),
    ("requiredParameters", 1),
    ("round", 1),
    ("roundFor", 3),
    ("trim", 1),
];

pub fn register(program: &mut Program) {
    let parameters = ["a", "b", "c"].map(|name| program.intern_str(name));
    for (name, count) in NATIVES {
        program.register_native_func(program.intern_str(name), &parameters[..count]);
    }
}

pub fn call<'p>(
    name: &str,
    arguments: &[Value<'p>],
    program: &mut Program<'p>,
    callbacks: &mut dyn Callbacks<'p>,
    budget: &Budget,
) -> Result<Value<'p>> {
    let _level = budget.enter()?;
    let text = |value: &Value| value.to_string().ok_or("expected a string");
    let number = |value: &Value| value.as_number().ok_or("expected a number");
    Ok(match (name, arguments) {
        ("conversions", [format]) => {
            convert::from_json(&format::conversions(&text(format)?), program)
        }
        ("decodeUTF8", [bytes]) => Value::string(&decode_utf8(bytes)?),
        ("escapeAsGo", [json]) => Value::string(&print::escape_as_go(&text(json)?)),
        ("foldCase", [given]) => Value::string(&fold_case(&text(given)?)),
        ("latin1AsUtf8", [given]) => Value::string(&latin1_as_utf8(&text(given)?)?),
        ("lengthenNumbers", [printed, is_toml]) => Value::string(&print::lengthen_numbers(
            &text(printed)?,
            is_toml.as_bool() == Some(true),
        )),
        ("parseInt", [digits]) => Value::number(parse::integer(&text(digits)?)?),
        ("parseYaml", [yaml]) => convert::from_json(&parse::yaml(&text(yaml)?)?, program),
        ("requiredParameters", [function]) => {
            Value::number(required_parameters(function, program, callbacks) as f64)
        }
        ("round", [value]) => Value::number(number(value)?.round()),
        ("roundFor", [value, letter, precision]) => Value::number(format::round_for(
            number(value)?,
            &text(letter)?,
            number(precision)?,
        )),
        ("trim", [given]) => Value::string(text(given)?.trim()),
        _ => bail!("there is no native function `{name}`"),
    })
}

/// Each byte of a broken sequence becomes a U+FFFD of its own, as in Go.
fn decode_utf8(array: &Value) -> Result<String> {
    let byte = |item: &Value| {
        item.as_number()
            .filter(|number| (0.0..256.0).contains(number) && number.fract() == 0.0)
            .map(|number| number as u8)
    };
    let bytes: Vec<u8> = array
        .to_array()
        .and_then(|items| items.iter().map(byte).collect())
        .ok_or("expected an array of whole numbers from 0 to 255")?;
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    Ok(text)
}

/// A character for each byte of the text's UTF-8.
fn latin1_as_utf8(text: &str) -> Result<String> {
    if text.chars().any(|c| u8::try_from(c).is_err()) {
        bail!("`std.base64` takes no character beyond U+00FF; give it `std.encodeUTF8(…)`");
    }
    Ok(text.bytes().map(char::from).collect())
}

/// Character by character, so `ß` is not `ss`.
fn fold_case(text: &str) -> String {
    let fold = |c: char| {
        let mut upper = c.to_uppercase();
        let single = if upper.len() == 1 { upper.next() } else { None };
        single.unwrap_or(c).to_lowercase()
    };
    text.chars().flat_map(fold).collect()
}

/// The interpreter shows no parameters, but a call names the first that lacks an argument.
/// With no room on the stack, the call that lacks none stops before the function's body.
fn required_parameters<'p>(
    function: &Value<'p>,
    program: &mut Program<'p>,
    callbacks: &mut dyn Callbacks<'p>,
) -> usize {
    let function = program.value_to_thunk(function);
    let null = program.value_to_thunk(&Value::null());
    let mut arguments = Vec::new();
    program.set_max_stack(0);
    while let Err(error) = program.eval_call(&function, &[], &arguments, callbacks)
        && let EvalErrorKind::CallParamNotBound {
            span: None,
            param_name,
        } = error.kind
    {
        arguments.push((program.intern_str(&param_name), null.clone()));
    }
    program.set_max_stack(MAX_FRAMES);
    arguments.len()
}
