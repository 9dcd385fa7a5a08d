//! Base64 and base32 decoding that accepts what Go accepts, and fails at the offset where Go fails.
//!
//! Sprig prints the failure into the manifest, offset and all.

use std::sync::LazyLock;

use data_encoding::{BASE32_NOPAD, BASE64_NOPAD, Encoding};

/// Padded standard base64, in which line breaks are skipped. The error is the offset of the fault.
pub fn decode_base64(text: &[u8]) -> Result<Vec<u8>, usize> {
    static LENIENT: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE64_NOPAD));
    let is_symbol = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/';
    let (data, rest) = text.split_at(
        text.iter()
            .position(|&b| !is_symbol(b) && !is_break(b))
            .unwrap_or(text.len()),
    );
    let dangling = data.iter().filter(|&&byte| !is_break(byte)).count() % 4;
    let mut tail = (data.len()..text.len()).filter(|&at| !is_break(text[at]));
    match (dangling, rest.first()) {
        (0, None) => {}
        (_, None) => return Err(text.len() - dangling),
        (2, Some(b'=')) => match tail.nth(1) {
            None => return Err(text.len()),
            Some(at) if text[at] != b'=' => return Err(at - 1),
            Some(_) => {}
        },
        (3, Some(b'=')) => drop(tail.next()),
        _ => return Err(data.len()),
    }
    match tail.next() {
        Some(surplus) => Err(surplus),
        None => LENIENT.decode(data).map_err(|error| error.position),
    }
}

/// Padded standard base32. Offsets are counted without line breaks.
pub fn decode_base32(text: &[u8]) -> Result<Vec<u8>, usize> {
    static LENIENT: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE32_NOPAD));
    let text: Vec<u8> = text
        .iter()
        .copied()
        .filter(|&byte| !is_break(byte))
        .collect();
    let length = text
        .iter()
        .position(|byte| !matches!(byte, b'A'..=b'Z' | b'2'..=b'7'))
        .unwrap_or(text.len());
    let (dangling, padding) = (length % 8, &text[length..]);
    if padding.is_empty() && dangling > 0 {
        return Err(length - dangling);
    }
    if !padding.is_empty() {
        if padding[0] != b'=' || dangling < 2 || padding.len() > 8 {
            return Err(length);
        }
        let needed = padding.get(..8 - dangling).ok_or(text.len())?;
        if let Some(at) = needed.iter().position(|&byte| byte != b'=') {
            return Err(length + at - 1);
        }
    }
    LENIENT.decode(&text[..length]).map_err(|_| length)
}

fn is_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

fn lenient(strict: &Encoding) -> Encoding {
    let mut specification = strict.specification();
    specification.check_trailing_bits = false;
    specification.ignore.push_str("\r\n");
    specification
        .encoding()
        .expect("a standard alphabet holds no line break")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn base64_skips_line_breaks_and_names_the_offset() {
        assert_eq!(decode_base64(b"aGVs\nbG8=\n").unwrap(), b"hello");
        let faults = [&b"aGVsb"[..], b"aG!s", b"aA=", b"aA==aA=="]
            .map(|text| decode_base64(text).unwrap_err());
        assert_eq!(faults, [4, 2, 3, 4]);
    }

    #[test]
    fn base32() {
        assert_eq!(decode_base32(b"NBUQ====").unwrap(), b"hi");
        assert_eq!(decode_base32(b"NBUQ"), Err(0));
    }
}
