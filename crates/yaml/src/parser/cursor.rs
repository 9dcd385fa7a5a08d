//! Characters, line breaks, white space and comments.

use super::{Event, Parsed, Parser, Problem};
use crate::scan::{length_before, may_start_break};

/// Refuses what may not stand in YAML, NUL included, so that zero can mean the end of the text.
pub(super) fn checked_text(bytes: &[u8]) -> Parsed<&str> {
    let text = str::from_utf8(bytes)
        .map_err(|error| (Problem::NotUtf8, error.valid_up_to()..error.valid_up_to()))?;
    // Without branches, so that the usual text of plain ASCII is checked many bytes at a time.
    let is_unusual = |byte: u8| {
        (byte < b' ') & (byte != b'\n') & (byte != b'\r') & (byte != b'\t') | (byte >= 0x7f)
    };
    let is_forbidden = |c: char| {
        c.is_control() && !"\n\r\t\u{85}".contains(c) || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    for (index, chunk) in bytes.chunks(256).enumerate() {
        if chunk
            .iter()
            .fold(false, |any, &byte| any | is_unusual(byte))
        {
            let start = text.floor_char_boundary(index * 256);
            let part = &text[start..text.ceil_char_boundary(index * 256 + chunk.len())];
            if let Some(at) = part.find(is_forbidden) {
                return Err(Box::new((
                    Problem::ControlCharacter,
                    start + at..start + at,
                )));
            }
        }
    }
    Ok(text)
}

impl<'a> Parser<'a, '_> {
    #[inline]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline]
    pub(super) fn column(&self) -> isize {
        (self.at - self.line_start) as isize
    }

    /// Zero if there is no line break.
    #[inline]
    pub(super) fn break_length(&self, at: usize) -> usize {
        match self.byte(at) {
            b'\n' => 1,
            b'\r' => 1 + usize::from(self.byte(at + 1) == b'\n'),
            0xc2 if self.byte(at + 1) == 0x85 => 2,
            0xe2 if self.byte(at + 1) == 0x80 && self.byte(at + 2) & 0xfe == 0xa8 => 3,
            _ => 0,
        }
    }

    /// Steps over a line break, and gives what it reads as.
    #[inline]
    pub(super) fn take_break(&mut self) -> Option<&'a str> {
        let length = Some(self.break_length(self.at)).filter(|&length| length > 0)?;
        self.at += length;
        self.line_start = self.at;
        Some(if length == 3 {
            &self.text[self.at - 3..self.at]
        } else {
            "\n"
        })
    }

    /// White space, or the end of the text.
    #[inline]
    pub(super) fn is_separator(&self, at: usize) -> bool {
        matches!(self.byte(at), b' ' | b'\t' | 0) || self.break_length(at) > 0
    }

    /// A `-`, `?` or `:` that stands alone.
    #[inline]
    pub(super) fn at_indicator(&self, indicator: u8) -> bool {
        self.peek() == indicator && self.is_separator(self.at + 1)
    }

    #[inline]
    pub(super) fn at_marker(&self, marker: &str) -> bool {
        self.at == self.line_start
            && self.text[self.at..].starts_with(marker)
            && self.is_separator(self.at + 3)
    }

    #[inline]
    pub(super) fn at_any_marker(&self) -> bool {
        self.at_marker("---") || self.at_marker("...")
    }

    #[inline]
    pub(super) fn at_directive(&self) -> bool {
        self.at == self.line_start && self.peek() == b'%'
    }

    #[inline]
    pub(super) fn at_document_end(&self) -> bool {
        self.peek() == 0
            || self.at == self.line_start && (self.at_any_marker() || self.at_directive())
    }

    #[inline]
    pub(super) fn at_line_end(&self) -> bool {
        self.peek() == 0 || self.break_length(self.at) > 0
    }

    pub(super) fn line_end(&self) -> usize {
        let mut end = self.at;
        loop {
            end += length_before(&self.text.as_bytes()[end..], may_start_break);
            if end == self.text.len() || self.break_length(end) > 0 {
                return end;
            }
            end += 1;
        }
    }

    #[inline(always)]
    pub(super) fn skip_until(&mut self, stops: impl Fn(u8) -> bool) {
        self.at += length_before(&self.text.as_bytes()[self.at..], stops);
    }

    /// The cursor is at the first. One alone is as common as deep indentation.
    #[inline]
    pub(super) fn skip_spaces(&mut self) {
        self.at += 1;
        if self.peek() == b' ' {
            self.skip_until(|byte| byte != b' ');
        }
    }

    #[inline]
    pub(super) fn skip_blanks(&mut self) {
        while matches!(self.peek(), b' ' | b'\t') {
            self.at += 1;
        }
    }

    /// Steps over white space and comments. It stops at a tab that would be indentation.
    #[inline]
    pub(super) fn skip_to_token(&mut self, in_flow: bool) -> Parsed {
        loop {
            match self.peek() {
                b' ' => self.skip_spaces(),
                b'\t' if in_flow || !self.may_open_block => self.at += 1,
                b'#' => self.comment()?,
                _ if self.take_break().is_some() => self.may_open_block = true,
                _ => return Ok(()),
            }
        }
    }

    pub(super) fn comment(&mut self) -> Parsed {
        let start = self.at;
        self.at = self.line_end();
        let on_own_line = self.text[self.line_start..start]
            .bytes()
            .all(|byte| matches!(byte, b' ' | b'\t'));
        self.emit(Event::Comment { on_own_line }, start..self.at)
    }
}
