//! `%` and `.format`. Neither knows widths or flags.

use base::{Result, bail, check_bytes};
use bstr::ByteSlice;

use crate::{Args, Value};

pub fn interpolate(mut rest: &[u8], operand: &Value) -> Result<Vec<u8>> {
    let values = if let Value::Tuple(items) = operand {
        items.read().clone()
    } else {
        vec![operand.clone()]
    };
    let (mut out, mut used) = (Vec::new(), 0);
    while let Some((before, after)) = rest.split_once_str("%") {
        out.extend(before);
        let (value, after) = match after {
            [b'%', ..] => (Value::None, after),
            [b'(', named @ ..] => {
                let (key, after) = named.split_once_str(")").ok_or("a `%(` is not closed")?;
                let Value::Dict(dict) = operand else {
                    return Err(operand.expected("a dict for `%(…)`"));
                };
                (
                    dict.get(&key.into())?
                        .ok_or_else(|| format!("the dict has no key `{}`", key.as_bstr()))?,
                    after,
                )
            }
            _ => (
                values
                    .get(used)
                    .ok_or("the format has more `%` than there are values")?
                    .clone(),
                after,
            ),
        };
        let (&verb, after) = after.split_first().ok_or("the format ends in `%`")?;
        used += usize::from(verb != b'%');
        out.extend(convert(verb, &value)?);
        check_bytes(out.len())?;
        rest = after;
    }
    if used < values.len() {
        bail!("the format has fewer `%` than there are values");
    }
    Ok([&out, rest].concat())
}

fn convert(verb: u8, value: &Value) -> Result<Vec<u8>> {
    let digits = |radix| {
        value
            .truncated()
            .map(|whole| whole.to_big().unwrap_or_default().to_str_radix(radix))
    };
    let text = match verb.to_ascii_lowercase() {
        b'%' => "%".to_owned(),
        _ if verb == b's' => return Ok(value.to_str()?.to_vec()),
        _ if verb == b'r' => return value.repr(),
        _ if verb == b'd' || verb == b'i' => digits(10)?,
        _ if verb == b'o' => digits(8)?,
        b'x' => digits(16)?,
        b'e' => go::float::scientific(value.as_float()?, Some(6)),
        b'f' => go::float::fixed(value.as_float()?, Some(6)),
        b'g' => go::float::shortest(value.as_float()?),
        _ if verb == b'c' => match value {
            Value::Int(code) => u32::try_from(*code)
                .ok()
                .and_then(char::from_u32)
                .ok_or("there is no such character")?
                .into(),
            _ => Some(value.as_text()?.into_owned())
                .filter(|text| text.chars().count() == 1)
                .ok_or("`%c` takes one character")?,
        },
        _ => {
            return Err(base::Diagnostic::new(format!(
                "unknown conversion `%{}`",
                [verb].escape_ascii()
            ))
            .with_help("there are no widths or flags"));
        }
    };
    Ok(if verb.is_ascii_uppercase() {
        text.to_ascii_uppercase()
    } else {
        text
    }
    .into())
}

pub fn format(mut rest: &[u8], args: &Args) -> Result<Vec<u8>> {
    let (mut out, mut next, mut is_numbered) = (Vec::new(), 0, false);
    while let Some(at) = rest.find_byteset("{}") {
        out.extend(&rest[..at]);
        if rest.get(at + 1) == Some(&rest[at]) {
            out.push(rest[at]);
            rest = &rest[at + 2..];
            continue;
        }
        let (field, after) = rest[at + 1..]
            .split_once_str("}")
            .filter(|_| rest[at] == b'{')
            .ok_or("a brace in the format has no partner")?;
        let (field, specification) = field.split_once_str(":").unwrap_or((field, b""));
        let (name, conversion) = field.split_once_str("!").unwrap_or((field, b"s"));
        let number = name
            .to_str()
            .ok()
            .filter(|name| !name.starts_with('+'))
            .and_then(|name| name.parse::<usize>().ok());
        is_numbered |= number.is_some();
        next += usize::from(name.is_empty());
        let value = match number {
            _ if is_numbered && next > 0 => bail!("a format cannot mix `{{}}` and `{{0}}`"),
            Some(number) => args.positional.get(number),
            None if name.is_empty() => args.positional.get(next - 1),
            None => args
                .named
                .iter()
                .find(|(known, _)| **known == *name)
                .map(|(_, value)| value),
        };
        let value =
            value.ok_or_else(|| format!("there is no argument for `{{{}}}`", name.as_bstr()))?;
        match (conversion, specification) {
            ([verb @ (b's' | b'r')], []) => out.extend(convert(*verb, value)?),
            _ => bail!("a format's field takes only `!s` or `!r`: there are no widths or flags"),
        }
        check_bytes(out.len())?;
        rest = after;
    }
    Ok([&out, rest].concat())
}
