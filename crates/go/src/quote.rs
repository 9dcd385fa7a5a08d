//! Go's string literals, both ways.

use std::io::Write;

use crate::unicode::{is_print, push_char, runes};

const NAMED_ESCAPES: [(u8, u8); 8] = [
    (b'a', 7),
    (b'b', 8),
    (b'f', 12),
    (b'n', b'\n'),
    (b'r', b'\r'),
    (b't', b'\t'),
    (b'v', 11),
    (b'\\', b'\\'),
];

/// `%q`, between the given delimiters. `ascii_only` is `%+q`.
pub fn write(out: &mut Vec<u8>, text: &[u8], delimiter: u8, ascii_only: bool) {
    out.reserve(text.len() + 2);
    out.push(delimiter);
    for (offset, rune, size) in runes(text) {
        let byte = text[offset];
        if byte == delimiter || byte == b'\\' {
            out.extend([b'\\', byte]);
        } else if (b' '..=b'~').contains(&byte) {
            out.push(byte);
        } else if size > 1 && !ascii_only && is_print(rune) {
            push_char(out, rune);
        } else if let Some((name, _)) = NAMED_ESCAPES.iter().find(|(_, escaped)| *escaped == byte) {
            out.extend([b'\\', *name]);
        } else {
            let _infallible = match size {
                1 => write!(out, "\\x{byte:02x}"),
                2 | 3 => write!(out, "\\u{:04x}", u32::from(rune)),
                _ => write!(out, "\\U{:08x}", u32::from(rune)),
            };
        }
    }
    out.push(delimiter);
}

/// The value of what stands between two `delimiter`s, or `None` if an escape is malformed.
pub fn unescape(mut inner: &[u8], delimiter: u8) -> Option<Vec<u8>> {
    let number = |digits: &[u8], radix| {
        digits.iter().try_fold(0, |sum, &d| {
            Some(sum * radix + char::from(d).to_digit(radix)?)
        })
    };
    let mut out = Vec::with_capacity(inner.len());
    while let Some(at) = inner.iter().position(|&byte| byte == b'\\') {
        out.extend_from_slice(&inner[..at]);
        let escape = &inner[at + 1..];
        let length = match *escape.first()? {
            b'x' | b'0'..=b'7' => 3,
            b'u' => 5,
            b'U' => 9,
            _ => 1,
        };
        match escape.get(..length)? {
            [b'x', digits @ ..] => out.push(number(digits, 16)? as u8),
            [b'u' | b'U', digits @ ..] => push_char(&mut out, char::from_u32(number(digits, 16)?)?),
            [name] if *name == delimiter => out.push(delimiter),
            [name] => out.push(NAMED_ESCAPES.iter().find(|(known, _)| known == name)?.1),
            digits => out.push(u8::try_from(number(digits, 8)?).ok()?),
        }
        inner = &escape[length..];
    }
    out.extend_from_slice(inner);
    Some(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_quoted_reads_back() {
        let text = b"a\"\\\n\x07\x7f\xff \xc3\xa9\xc2\xa0";
        let mut quoted = Vec::new();
        write(&mut quoted, text, b'"', false);
        assert_eq!(
            String::from_utf8_lossy(&quoted),
            r#""a\"\\\n\a\x7f\xff é\u00a0""#
        );
        assert_eq!(unescape(&quoted[1..quoted.len() - 1], b'"').unwrap(), text);
    }

    #[test]
    fn unknown_escapes_are_refused() {
        for inner in [r"\d", r"\'", r"\x4", r"\400", r"\ud800"] {
            assert_eq!(unescape(inner.as_bytes(), b'"'), None, "{inner}");
        }
    }
}
