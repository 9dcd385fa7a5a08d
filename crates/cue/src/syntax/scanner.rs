//! Cuts text into tokens. The parser reads the inside of strings itself, since they hold expressions.

use super::ast::Op;

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    Word,
    Number,
    /// The hash signs and the first quote of a string.
    Quote,
    /// `@name(...)`, whole.
    Attribute,
    Bottom,
    Ellipsis,
    Op(Op),
    /// One of `{}[]():.?=&|,`.
    Mark(u8),
    /// The end of a line, where it counts as a comma.
    LineEnd,
    End,
    Illegal,
}

/// Stands on one token. A copy can look ahead.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub text: &'a str,
    pub token: Token,
    pub start: usize,
    pub end: usize,
}

pub fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            token: Token::LineEnd,
            start: 0,
            end: 0,
        }
        .next()
    }

    pub fn word(&self) -> &'a str {
        &self.text[self.start..self.end]
    }

    pub fn next(self) -> Self {
        let ends_value = matches!(
            self.token,
            Token::Word
                | Token::Number
                | Token::Quote
                | Token::Attribute
                | Token::Bottom
                | Token::Ellipsis
        ) || matches!(self.token, Token::Mark(b')' | b']' | b'}' | b'?'));
        let start = self.skip_blanks(self.end);
        let skipped = &self.text.as_bytes()[self.end..start];
        if ends_value && skipped.contains(&b'\n') && !self.text[start..].starts_with([',', ':']) {
            return Self {
                token: Token::LineEnd,
                start: self.end,
                ..self
            };
        }
        let (token, length) = classify(&self.text[start..]);
        Self {
            token,
            start,
            end: start + length,
            ..self
        }
    }

    fn skip_blanks(&self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        loop {
            match bytes[at..] {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => at += 1,
                [b'/', b'/', ..] => {
                    at += memchr::memchr(b'\n', &bytes[at..]).unwrap_or(bytes.len() - at)
                }
                _ => return at,
            }
        }
    }
}

fn classify(rest: &str) -> (Token, usize) {
    let op = |op: Op| (Token::Op(op), op.text().len());
    match *rest.as_bytes() {
        [] => (Token::End, 0),
        [b'_', b'|', b'_', ..] => (Token::Bottom, 3),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            (Token::Number, number_length(rest.as_bytes()))
        }
        [b'.', b'.', b'.', ..] => (Token::Ellipsis, 3),
        [b'&', b'&', ..] => op(Op::And),
        [b'|', b'|', ..] => op(Op::Or),
        [b'=', b'=', ..] => op(Op::Equal),
        [b'=', b'~', ..] => op(Op::Match),
        [b'!', b'=', ..] => op(Op::NotEqual),
        [b'!', b'~', ..] => op(Op::NotMatch),
        [b'<', b'=', ..] => op(Op::LessOrEqual),
        [b'>', b'=', ..] => op(Op::GreaterOrEqual),
        [b'!', ..] => op(Op::Not),
        [b'<', ..] => op(Op::Less),
        [b'>', ..] => op(Op::Greater),
        [b'+', ..] => op(Op::Add),
        [b'-', ..] => op(Op::Subtract),
        [b'*', ..] => op(Op::Multiply),
        [b'/', ..] => op(Op::Divide),
        [
            mark @ (b'{' | b'}' | b'[' | b']' | b'(' | b')' | b':' | b'.' | b'?' | b'=' | b'&'
            | b'|' | b','),
            ..,
        ] => (Token::Mark(mark), 1),
        [b'@', ..] => {
            attribute_length(rest).map_or((Token::Illegal, 1), |length| (Token::Attribute, length))
        }
        _ => word_or_quote(rest),
    }
}

fn word_or_quote(rest: &str) -> (Token, usize) {
    let hashes = rest.bytes().take_while(|&byte| byte == b'#').count();
    if rest[hashes..].starts_with(['"', '\'']) {
        return (Token::Quote, hashes + 1);
    }
    let name = rest
        .strip_prefix("_#")
        .or(rest.strip_prefix('#'))
        .unwrap_or(rest);
    let after = if name.starts_with(char::is_numeric) {
        name
    } else {
        name.trim_start_matches(is_word_part)
    };
    match rest.len() - after.len() {
        0 => (
            Token::Illegal,
            rest.chars().next().map_or(0, char::len_utf8),
        ),
        length => (Token::Word, length),
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let is_hex = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let belongs = |at: usize| match bytes[at] {
        b'.' => !bytes[..at].contains(&b'.') && bytes.get(at + 1) != Some(&b'.'),
        b'+' | b'-' => !is_hex && matches!(bytes[at - 1], b'e' | b'E'),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    (0..bytes.len()).take_while(|&at| belongs(at)).count()
}

fn attribute_length(rest: &str) -> Option<usize> {
    let mut at = rest.len()
        - rest[1..]
            .trim_start_matches(is_word_part)
            .strip_prefix('(')?
            .len();
    let (bytes, mut depth) = (rest.as_bytes(), 1);
    while depth > 0 {
        match *bytes.get(at)? {
            b'(' => depth += 1,
            b')' => depth -= 1,
            quote @ (b'"' | b'\'') => {
                let escapes = bytes[at - 1] != b'#';
                at += 1;
                while *bytes.get(at)? != quote {
                    at += if escapes && bytes[at] == b'\\' { 2 } else { 1 };
                }
            }
            _ => {}
        }
        at += 1;
    }
    Some(at)
}
