//! Integers as `strconv` reads them when the text chooses the base.

use std::borrow::Cow;

/// `0x1f`, `0o17`, `017`, `0b11` or `1_000`, with an optional sign. Wide enough for `int64` and `uint64`.
pub fn parse(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    let digits =
        without_underscores(digits, radix != 10).filter(|digits| !digits.starts_with('+'))?;
    let magnitude = i128::from(u64::from_str_radix(&digits, radix).ok()?);
    Some(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

/// An underscore may stand only between two digits, or between a base's prefix and a digit.
pub(crate) fn without_underscores(text: &str, after_prefix: bool) -> Option<Cow<'_, str>> {
    if !text.contains('_') {
        return Some(text.into());
    }
    let bytes = text.as_bytes();
    let is_digit = |at: usize| {
        bytes
            .get(at)
            .is_some_and(|b| b.is_ascii_digit() || after_prefix && b.is_ascii_hexdigit())
    };
    let well_placed = |(at, _)| {
        is_digit(at + 1)
            && if at == 0 {
                after_prefix
            } else {
                is_digit(at - 1)
            }
    };
    text.match_indices('_')
        .all(well_placed)
        .then(|| text.replace('_', "").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prefix_chooses_the_base() {
        let parsed = [
            "0", "-017", "0x_1F", "0b11", "1_000", "08", "1__0", "_1", "+-1", "0x",
        ]
        .map(parse);
        assert_eq!(
            parsed,
            [
                Some(0),
                Some(-15),
                Some(31),
                Some(3),
                Some(1000),
                None,
                None,
                None,
                None,
                None
            ]
        );
    }
}
