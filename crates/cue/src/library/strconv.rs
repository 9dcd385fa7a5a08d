//! `strconv`.

use num_bigint::BigInt;

use super::call::{Builtin, Call, Outcome, function, validator};
use crate::eval::Res;
use crate::value::{Atom, Kinds, number};

pub static STRCONV: &[Builtin] = &[
    function("Atoi", 1, |c| parse_int(c, 10, 0, true)),
    function("ParseInt", 3, |c| {
        parse_int(c, c.count(1)?, c.count(2)?, true)
    }),
    function("ParseUint", 3, |c| {
        parse_int(c, c.count(1)?, c.count(2)?, false)
    }),
    function("ParseFloat", 2, |c| {
        let parsed = c.need(go::float::parse(c.text(0)?), NOT_A_NUMBER)?;
        super::math::float(
            c,
            if c.int(1)? == 32 {
                f64::from(parsed as f32)
            } else {
                parsed
            },
        )
    }),
    function("ParseNumber", 1, |c| {
        let (store, text) = (c.ev.store, c.text(0)?);
        let digits = Some(text.strip_prefix(['-', '+']).unwrap_or(text))
            .filter(|digits| !digits.starts_with(['-', '+']));
        let atom = c.need(
            digits.and_then(|digits| number::literal(store, digits)),
            NOT_A_NUMBER,
        )?;
        let negated = number::decimal(atom).filter(|_| text.starts_with('-'));
        c.give(negated.map_or(atom, |exact| {
            number::from_decimal(store, &-exact, atom.kind() == Kinds::INT)
        }))
    }),
    validator("ParseBool", 1, Kinds::STRING, |c| match c.text(0)? {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => c.give(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => c.give(false),
        _ => Err(c.fail("this is not a bool")),
    }),
    function("FormatBool", 1, |c| {
        c.give(c.atom(c.arguments[0], "a bool", |atom| {
            matches!(atom, Atom::Bool(_)).then(|| atom.to_string())
        })?)
    }),
    function("FormatInt", 2, format_int),
    function("FormatUint", 2, format_int),
    function("FormatFloat", 4, format_float),
    function("Quote", 1, |c| quote(c, c.text(0)?, b'"', false)),
    function("QuoteToASCII", 1, |c| quote(c, c.text(0)?, b'"', true)),
    function("QuoteRune", 1, |c| {
        quote(c, &rune(c)?.to_string(), b'\'', false)
    }),
    function("QuoteRuneToASCII", 1, |c| {
        quote(c, &rune(c)?.to_string(), b'\'', true)
    }),
    validator("IsPrint", 1, Kinds::INT, |c| {
        c.give(go::unicode::is_print(rune(c)?))
    }),
    function("Unquote", 1, |c| {
        let inner = match c.text(0)?.as_bytes() {
            [b'#', ..] | [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => {
                return Err(c.refuse(" of raw and multi-line strings"));
            }
            [first @ (b'"' | b'\''), inner @ .., last] if first == last => {
                go::quote::unescape(inner, *first)
            }
            _ => None,
        };
        c.give(String::from_utf8_lossy(&c.need(inner, "this is not a quoted string")?).into_owned())
    }),
];

const NOT_A_NUMBER: &str = "this is not a number of that kind";

fn radix<'a>(c: &Call<'a, '_>, radix: usize) -> Res<'a, u32> {
    c.need(
        (2..=36).contains(&radix).then_some(radix as u32),
        "the base must be from 2 to 36",
    )
}

fn parse_int<'a>(c: &Call<'a, '_>, base: usize, bits: usize, is_signed: bool) -> Outcome<'a> {
    let text = c.need(
        Some(c.text(0)?).filter(|text| is_signed || !text.starts_with(['+', '-'])),
        NOT_A_NUMBER,
    )?;
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let parsed = match base {
        0 => go::integer::parse(text).map(BigInt::from),
        _ => BigInt::parse_bytes(text.as_bytes(), radix(c, base)?)
            .filter(|_| digits.bytes().all(|byte| byte.is_ascii_alphanumeric())),
    };
    let whole = c.need(parsed, NOT_A_NUMBER)?;
    let needed = if whole < BigInt::ZERO {
        (!&whole).bits()
    } else {
        whole.bits()
    } + u64::from(is_signed);
    c.give(c.need(
        Some(whole).filter(|_| bits == 0 || needed <= bits as u64),
        "the number is out of range",
    )?)
}

fn format_int<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    c.give(c.integer(0)?.to_str_radix(radix(c, c.count(1)?)?))
}

fn format_float<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    let (mut value, precision) = (c.float(0)?, usize::try_from(c.int(2)?.min(10_000)).ok());
    if c.int(3)? == 32 {
        value = if precision.is_some() {
            f64::from(value as f32)
        } else {
            (value as f32).to_string().parse().unwrap_or(value)
        };
    }
    let letter = u8::try_from(c.int(1)?).unwrap_or(0);
    let text = match letter.to_ascii_lowercase() {
        b'f' => go::float::fixed(value, precision),
        b'e' => go::float::scientific(value, precision),
        b'g' => go::float::general(value, precision),
        _ => return Err(c.refuse(" in this format")),
    };
    c.give(if letter.is_ascii_uppercase() {
        text.to_uppercase()
    } else {
        text
    })
}

fn rune<'a>(c: &Call<'a, '_>) -> Res<'a, char> {
    Ok(c.int(0)?
        .try_into()
        .ok()
        .and_then(char::from_u32)
        .unwrap_or(char::REPLACEMENT_CHARACTER))
}

fn quote<'a>(c: &Call<'a, '_>, text: &str, delimiter: u8, ascii_only: bool) -> Outcome<'a> {
    let mut out = Vec::new();
    go::quote::write(&mut out, text.as_bytes(), delimiter, ascii_only);
    c.give(String::from_utf8_lossy(&out).into_owned())
}
