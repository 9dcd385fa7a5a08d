//! Parses strings, characters and numbers.

use base::Result;
use bstr::ByteSlice;

use super::Parser;
use super::ast::ExprKind;

const NOT_CLOSED: &str = "this quote is not closed";

impl Parser<'_> {
    pub(super) fn quoted(&mut self) -> Result<ExprKind> {
        let (start, rest) = (self.scanner.at, self.scanner.rest());
        let (quote, mut length, mut has_escapes) = (rest[0], 1, false);
        if quote == b'`' {
            return self.raw_string();
        }
        loop {
            match rest.get(length..).unwrap_or_default() {
                [next, ..] if *next == quote => break,
                [b'\\', next, ..] if *next != b'\n' => (length, has_escapes) = (length + 2, true),
                [next, ..] if *next != b'\n' => length += 1,
                _ => return Err(self.error(NOT_CLOSED, start..start + 1)),
            }
        }
        self.scanner.at += length + 1;
        let inner = &rest[1..length];
        if quote == b'"' && !has_escapes {
            return Ok(ExprKind::Str(inner.into()));
        }
        let error = |message| self.error(message, start..self.scanner.at);
        let text = go::quote::unescape(inner, quote).ok_or_else(|| {
            error("this has an unknown escape")
                .with_help("double the backslash, or quote with backticks")
        })?;
        match (
            quote,
            &text[..],
            &go::unicode::chars(&text).collect::<Vec<_>>()[..],
        ) {
            (b'"', ..) => Ok(ExprKind::Str(text.into())),
            (_, [byte], _) => Ok(ExprKind::Int((*byte).into())),
            (_, _, [rune]) => Ok(ExprKind::Int(u32::from(*rune).into())),
            _ => Err(error("single quotes hold exactly one character")
                .with_help("a string takes double quotes")),
        }
    }

    /// Charts keep whole dashboards in one.
    fn raw_string(&mut self) -> Result<ExprKind> {
        let (start, rest) = (self.scanner.at, &self.scanner.rest()[1..]);
        let Some(length) = rest.find_byte(b'`') else {
            return Err(self.error(NOT_CLOSED, start..start + 1));
        };
        self.scanner.at += length + 2;
        Ok(ExprKind::Str(rest[..length].replace("\r", "").into()))
    }

    pub(super) fn number(&mut self) -> Result<ExprKind> {
        let (start, rest) = (self.scanner.at, self.scanner.rest());
        let is_part = |&&byte: &&u8| byte.is_ascii_alphanumeric() || b"_.+-".contains(&byte);
        self.scanner.at += rest.iter().take_while(is_part).count();
        let text = String::from_utf8_lossy(&rest[..self.scanner.at - start]);
        read_number(&text).ok_or_else(|| {
            let help = text.starts_with('-').then(|| {
                self.scanner
                    .delimiters
                    .respell("`{{-` needs a space after it, and `-}}` one before")
            });
            self.error(format!("`{text}` is not a number"), start..self.scanner.at)
                .with_optional_help(help)
        })
    }
}

fn read_number(text: &str) -> Option<ExprKind> {
    let finite = |text: &str| go::float::parse(text).filter(|number| number.is_finite());
    if let Some(digits) = text.strip_suffix('i') {
        let split_at = |at| Some([finite(&digits[..at])?, finite(&digits[at..])?]);
        let with_real_part = || {
            digits
                .match_indices(['+', '-'])
                .find_map(|(at, _)| split_at(at))
        };
        return finite(digits)
            .map(|imaginary| [0.0, imaginary])
            .or_else(with_real_part)
            .map(ExprKind::Complex);
    }
    match go::integer::parse(text).map(i64::try_from) {
        Some(Ok(whole)) => Some(ExprKind::Int(whole)),
        Some(Err(_)) => Some(ExprKind::Invalid(
            "this number is too large for an int".into(),
        )),
        None => finite(text)
            .filter(|_| text.contains(['.', 'e', 'E', 'p', 'P']))
            .map(ExprKind::Float),
    }
}
