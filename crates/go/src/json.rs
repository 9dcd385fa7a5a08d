//! The text of `encoding/json`, whose bytes end up in checksums.

use std::io::Write;

use serde_json::Value;

use crate::float;
use crate::unicode::runes;

/// Keeps the order of the keys. Without an `indent`, all is on one line.
pub fn write(value: &Value, indent: Option<&str>) -> String {
    let mut out = Vec::new();
    write_value(&mut out, value, indent, 0);
    String::from_utf8_lossy(&out).into_owned()
}

fn write_value(out: &mut Vec<u8>, value: &Value, indent: Option<&str>, depth: usize) {
    let (brackets, children): (_, Vec<(Option<&String>, &Value)>) = match value {
        Value::Array(items) => (b"[]", items.iter().map(|item| (None, item)).collect()),
        Value::Object(fields) => (
            b"{}",
            fields
                .iter()
                .map(|(key, inner)| (Some(key), inner))
                .collect(),
        ),
        Value::String(text) => return write_string(out, text.as_bytes(), true),
        Value::Number(float) if float.is_f64() => {
            return out.extend(float.as_f64().and_then(number).unwrap_or_default().bytes());
        }
        other => return out.extend(other.to_string().bytes()),
    };
    let new_line = |depth| {
        indent
            .map(|step| format!("\n{}", step.repeat(depth)))
            .unwrap_or_default()
            .into_bytes()
    };
    out.push(brackets[0]);
    for (index, (key, child)) in children.iter().enumerate() {
        out.extend(new_line(depth + 1));
        if let Some(key) = key {
            write_string(out, key.as_bytes(), true);
            out.extend(if indent.is_some() { ": " } else { ":" }.bytes());
        }
        write_value(out, child, indent, depth + 1);
        out.extend(if index + 1 < children.len() {
            b",".into()
        } else {
            new_line(depth)
        });
    }
    out.push(brackets[1]);
}

/// A quoted string. Go escapes `<`, `>` and `&` unless told otherwise.
pub fn write_string(out: &mut Vec<u8>, text: &[u8], escape_html: bool) {
    out.push(b'"');
    for (offset, rune, size) in runes(text) {
        let named = match rune {
            '"' | '\\' => text[offset],
            '\n' => b'n',
            '\r' => b'r',
            '\t' => b't',
            '\u{8}' => b'b',
            '\u{c}' => b'f',
            _ => 0,
        };
        let by_number = match rune {
            '\0'..' ' | '\u{2028}' | '\u{2029}' => true,
            '<' | '>' | '&' => escape_html,
            _ => size == 1 && !rune.is_ascii(),
        };
        if named != 0 {
            out.extend([b'\\', named]);
        } else if by_number {
            let _infallible = write!(out, "\\u{:04x}", u32::from(rune));
        } else {
            out.extend_from_slice(&text[offset..offset + size]);
        }
    }
    out.push(b'"');
}

/// A number without an exponent from a millionth up to 10²¹. JSON has no infinity and no NaN.
pub fn number(value: f64) -> Option<String> {
    if !value.is_finite() {
        None
    } else if value == 0.0 || (1e-6..1e21).contains(&value.abs()) {
        Some(float::fixed(value, None))
    } else {
        Some(float::scientific(value, None).replace("e-0", "e-"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings() {
        let mut out = Vec::new();
        write_string(&mut out, b"<a&\n\x01\xff\xc3\xa9", true);
        assert_eq!(
            String::from_utf8_lossy(&out),
            r#""\u003ca\u0026\n\u0001\ufffdé""#
        );
    }

    #[test]
    fn numbers() {
        assert_eq!(
            [1e6, 1e21, 1e-7, 0.5].map(|n| number(n).unwrap()),
            ["1000000", "1e+21", "1e-7", "0.5"]
        );
        assert_eq!(number(f64::NAN), None);
    }
}
