//! A cursor over template text that knows its delimiters, spaces and words.

use std::ops::Range;

use go::unicode::{is_digit, is_letter, trim_start_by};

/// The signs that open and close an action, each written twice.
#[derive(Clone, Copy)]
pub struct Delimiters {
    open: u8,
    close: u8,
}

impl Delimiters {
    pub const BRACES: Self = Self {
        open: b'{',
        close: b'}',
    };
    pub const ANGLES: Self = Self {
        open: b'<',
        close: b'>',
    };

    /// For a hint that is written with braces.
    pub(super) fn respell(self, hint: &str) -> String {
        let respelt = |c| match c {
            '{' => self.open.into(),
            '}' => self.close.into(),
            other => other,
        };
        hint.chars().map(respelt).collect()
    }
}

pub struct Scanner<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub delimiters: Delimiters,
}

#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], delimiters: Delimiters) -> Self {
        Self {
            text,
            at: 0,
            delimiters,
        }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    #[inline]
    pub fn eat(&mut self, prefix: &[u8]) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    /// The text up to the next action, less what `{{- ` trims, and where that action's `{{` is.
    /// The cursor ends up inside the action.
    #[inline]
    pub fn text_run(&mut self) -> (Range<usize>, Option<usize>) {
        let start = self.at;
        let open = self.delimiters.open;
        let opening = memchr::memchr_iter(open, self.rest())
            .map(|at| start + at)
            .find(|&at| self.text.get(at + 1) == Some(&open));
        let Some(opening) = opening else {
            self.at = self.text.len();
            return (start..self.at, None);
        };
        self.at = opening + 2;
        let mut end = opening;
        if matches!(self.rest(), [b'-', next, ..] if is_space(*next)) {
            self.at += 2;
            end -= self.text[start..end]
                .iter()
                .rev()
                .take_while(|&&byte| is_space(byte))
                .count();
        }
        (start..end, Some(opening))
    }

    #[inline]
    pub fn at_close(&self) -> bool {
        let close = [self.delimiters.close; 2];
        match *self.rest() {
            [one, two, ..] if [one, two] == close => true,
            [space, b'-', one, two, ..] => [one, two] == close && is_space(space),
            _ => false,
        }
    }

    /// Steps over `}}`, or over ` -}}` and the spaces that it trims.
    #[inline]
    pub fn eat_close(&mut self) -> bool {
        if !self.at_close() {
            return false;
        }
        if !self.eat(&[self.delimiters.close; 2]) {
            self.at += 4;
            self.at += self
                .rest()
                .iter()
                .take_while(|&&byte| is_space(byte))
                .count();
        }
        true
    }

    /// Whether there were any. The space of a ` -}}` stays.
    #[inline]
    pub fn skip_spaces(&mut self) -> bool {
        let start = self.at;
        while self.peek().is_some_and(is_space) && !self.at_close() {
            self.at += 1;
        }
        self.at > start
    }

    /// Letters, digits and underscores; perhaps none.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let mut length = rest
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
            .count();
        if rest.get(length).is_some_and(|byte| !byte.is_ascii()) {
            length =
                rest.len() - trim_start_by(rest, |c| c == '_' || is_letter(c) || is_digit(c)).len();
        }
        self.at += length;
        &rest[..length]
    }

    /// Whether what comes next may follow a word.
    #[inline]
    pub fn at_word_end(&self) -> bool {
        self.peek()
            .is_none_or(|byte| is_space(byte) || b".,|:()".contains(&byte))
            || self.at_close()
    }

    /// The character at the cursor.
    pub fn here(&self) -> Range<usize> {
        self.at
            ..self.at
                + go::unicode::runes(self.rest())
                    .next()
                    .map_or(0, |(.., size)| size)
    }
}
