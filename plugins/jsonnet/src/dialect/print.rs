//! Respells what the interpreter has printed. The bytes matter, since they end up in strings and hashes.

const SIGNIFICANT_DIGITS: usize = 17;

/// go-jsonnet prints 0.1 as 0.10000000000000001, and every digit of a large whole number.
/// The text is JSON, Python or TOML.
pub fn lengthen_numbers(text: &str, is_toml: bool) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    // In TOML, what follows a bracket at once is the name of a table.
    let separates = |c: char| c.is_whitespace() || ",]}\"".contains(c) || c == '[' && !is_toml;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => quoted_length(rest),
            _ if separates(first) => first.len_utf8(),
            _ => rest.find(separates).unwrap_or(rest.len()),
        };
        let (word, after) = rest.split_at(length);
        let is_digits = word
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
        let is_key = is_toml && after.starts_with(" =");
        match word.parse::<f64>() {
            Ok(number) if is_digits && !is_key => out.push_str(&spell(number)),
            _ => out.push_str(word),
        }
        rest = after;
    }
    out
}

fn spell(number: f64) -> String {
    if number.fract() == 0.0 {
        go::float::fixed(number, Some(0))
    } else {
        go::float::general(number, Some(SIGNIFICANT_DIGITS))
    }
}

/// Of the string that the text starts with, with both its quotes.
fn quoted_length(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'"' => return index + 1,
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
    text.len()
}

/// Go's JSON leaves U+007F to U+009F as they are, and escapes Unicode's line and paragraph separators.
pub fn escape_as_go(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    let mut rest = json;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        let code = after.strip_prefix("u00").and_then(|digits| digits.get(..2));
        match code.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(code @ 0x7f..) => {
                out.push(code.into());
                rest = &after["u007f".len()..];
            }
            _ => {
                let (escaped, after) = after.split_at(usize::from(after.starts_with('\\')));
                out.extend(["\\", escaped]);
                rest = after;
            }
        }
    }
    out.push_str(rest);
    out.replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029")
}
