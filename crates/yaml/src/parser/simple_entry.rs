//! A shortcut for the usual line, `key: value`. It takes nothing that the general way would read differently.

use std::ops::Range;

use super::scalars::{MAX_KEY_CHARS, may_end_plain};
use super::{Event, Parsed, Parser, Properties};
use crate::Style;
use crate::scan::{length_before, may_start_break};

impl Parser<'_, '_> {
    /// Where the colon stands, if one plain word at the cursor is a key.
    #[inline]
    pub(super) fn simple_key_end(&self) -> Option<usize> {
        let rest = &self.text.as_bytes()[self.at..];
        rest.first().filter(|first| first.is_ascii_alphanumeric())?;
        let length = length_before(rest, |byte| may_end_plain(byte) | (byte == b' '));
        (length <= MAX_KEY_CHARS && matches!(rest[length..], [b':', b' ' | b'\n', ..]))
            .then_some(self.at + length)
    }

    /// Reads the key up to `colon`, and tells whether it could read the value too.
    #[inline]
    pub(super) fn simple_entry(&mut self, colon: usize) -> Parsed<bool> {
        let column = self.at - self.line_start;
        self.emit_plain(self.at..colon)?;
        (self.at, self.may_open_block) = (colon + 1, false);

        let (bytes, start) = (self.text.as_bytes(), colon + 2);
        if bytes[self.at] != b' ' || !self.byte(start).is_ascii_alphanumeric() {
            return Ok(false);
        }
        let end = start + length_before(&bytes[start..], may_end_plain);
        if self.byte(end) != b'\n' || bytes[end - 1] == b' ' {
            return Ok(false);
        }
        let indentation = length_before(&bytes[end + 1..], |byte| byte != b' ');
        let next = end + 1 + indentation;
        if indentation > column || self.byte(next) == b'\t' || may_start_break(self.byte(next)) {
            return Ok(false);
        }
        (self.at, self.line_start, self.may_open_block) = (next, end + 1, true);
        self.emit_plain(start..end).map(|()| true)
    }

    #[inline]
    fn emit_plain(&mut self, range: Range<usize>) -> Parsed {
        let text = self.text[range.clone()].into();
        self.emit(
            Event::Scalar {
                text,
                style: Style::Plain,
                properties: Properties::default(),
            },
            range,
        )
    }
}
