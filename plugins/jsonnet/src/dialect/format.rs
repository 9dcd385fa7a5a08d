//! `std.format` and `%`: finds what a format does with each value, and rounds as go-jsonnet does.

use serde_json::{Value, json};

const DEFAULT_PRECISION: u32 = 6;
/// From here on every float is a whole number.
const ALWAYS_WHOLE: f64 = (1u64 << 52) as f64;

/// `uses` has an entry for each value that the format takes. Its `precision` is null if the value before gives it.
/// The interpreter reports a format that is malformed.
pub fn conversions(format: &str) -> Value {
    let mut uses = Vec::new();
    let mut without_keys = String::new();
    let mut all_have_keys = true;
    let mut rest = format;
    while let Some((before, after)) = rest.split_once('%') {
        let keyed = after.strip_prefix('(').and_then(|it| it.split_once(')'));
        let (key, after) = keyed.map_or((None, after), |(key, after)| (Some(key), after));
        let is_option = |c: char| c.is_ascii_digit() || "#-+ .*hlL".contains(c);
        let (options, after) = after.split_at(after.find(|c| !is_option(c)).unwrap_or(after.len()));
        let (letter, after) = after.split_at(after.chars().next().map_or(0, char::len_utf8));
        for _ in options.matches('*') {
            uses.push(json!({"letter": "*", "precision": 0}));
            all_have_keys = false;
        }
        if letter != "%" {
            uses.push(json!({"key": key, "letter": letter, "precision": precision(options)}));
            all_have_keys &= key.is_some();
        }
        without_keys.extend([before, "%", options, letter]);
        rest = after;
    }
    without_keys.push_str(rest);
    json!({"uses": uses, "withoutKeys": without_keys, "allHaveKeys": all_have_keys})
}

fn precision(options: &str) -> Option<u32> {
    match options.split_once('.') {
        None => Some(DEFAULT_PRECISION),
        Some((_, given)) if given.starts_with('*') => None,
        Some((_, given)) => Some(given.trim_end_matches(['h', 'l', 'L']).parse().unwrap_or(0)),
    }
}

/// A half goes away from zero, and the scaling is done in floats: `%.2f` of 2.675 is 2.68.
pub fn round_for(value: f64, letter: &str, precision: f64) -> f64 {
    let exponent = value.abs().log10().floor();
    let decimals = match letter {
        "x" | "X" => return value.floor(),
        "f" | "F" => precision,
        "e" | "E" => precision - exponent,
        "g" | "G" if exponent < -4.0 || exponent >= precision => precision - 1.0 - exponent,
        "g" | "G" => precision - (exponent + 1.0).max(1.0),
        _ => return value,
    };
    let scale = 10f64.powf(decimals.abs());
    let rounded = if decimals < 0.0 {
        (value.abs() / scale + 0.5).floor() * scale
    } else if value.abs() * scale < ALWAYS_WHOLE {
        (value.abs() * scale + 0.5).floor() / scale
    } else {
        value
    };
    if rounded.is_finite() {
        rounded.copysign(value)
    } else {
        value
    }
}
