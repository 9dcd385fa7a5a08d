//! String and byte literals: raw, on several lines, and with interpolations.

use base::Result;

use super::Parser;
use super::ast::{Expr, Node};
use super::scanner::Token;
use crate::value::Atom;

#[derive(Clone, Copy)]
struct Quoting<'a> {
    quote: u8,
    hashes: &'a str,
    is_multiline: bool,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn string(&mut self) -> Result<&'a Expr<'a>> {
        let (start, text) = (self.pos(), self.scanner.text);
        let (bytes, opened) = (text.as_bytes(), self.scanner.end);
        let (quote, hashes) = (bytes[opened - 1], &text[self.scanner.start..opened - 1]);
        let is_multiline = bytes[opened..].starts_with(&[quote; 2])
            && matches!(bytes[opened + 2..], [b'\n', ..] | [b'\r', b'\n', ..]);
        let quotes = &[quote; 3][..if is_multiline { 3 } else { 1 }];
        let (mut at, mut pieces, mut values) = (opened + quotes.len() - 1, Vec::new(), Vec::new());
        let mut piece_start = at;
        loop {
            let found =
                memchr::memchr3(quote, b'\\', b'\n', &bytes[at..]).map(|offset| at + offset);
            at = (found.filter(|&found| is_multiline || bytes[found] != b'\n'))
                .ok_or_else(|| self.store.error("this string has no end", start))?;
            if bytes[at..].starts_with(quotes) && text[at + quotes.len()..].starts_with(hashes) {
                break;
            } else if bytes[at] != b'\\' || !text[at + 1..].starts_with(hashes) {
                at += 1;
            } else if text[at + 1 + hashes.len()..].starts_with('(') {
                pieces.push(&text[piece_start..at]);
                (self.scanner.token, self.scanner.end) = (Token::Mark(b'('), at + hashes.len() + 2);
                self.advance();
                values.push(self.expression()?);
                self.eat_token(Token::LineEnd);
                if self.scanner.token != Token::Mark(b')') {
                    return Err(self.expected("`)`"));
                }
                (at, piece_start) = (self.scanner.end, self.scanner.end);
            } else {
                at = bytes.len().min(at + hashes.len() + 2);
            }
        }
        (self.scanner.token, self.scanner.end) = (Token::Quote, at + quotes.len() + hashes.len());
        self.advance();
        let (pos, quoting) = (
            self.since(start),
            Quoting {
                quote,
                hashes,
                is_multiline,
            },
        );
        let (mut last, mut indent) = (&text[piece_start..at], "");
        if is_multiline {
            (last, indent) = (last
                .rsplit_once('\n')
                .filter(|(_, indent)| indent.trim().is_empty()))
            .ok_or_else(|| {
                self.store
                    .error("the closing quotes must stand on a line of their own", pos)
            })?;
        }
        let literal = |piece, is_first| -> Result<_> {
            let atom = self
                .decode(piece, quoting, indent, is_first)
                .map_err(|cause| self.store.error(cause, pos))?;
            Ok(self.store.expr(Node::Atom(atom), pos))
        };
        if values.is_empty() {
            return literal(last, true);
        }
        let mut parts = Vec::new();
        for (piece, value) in pieces.into_iter().zip(values) {
            parts.extend([literal(piece, parts.is_empty())?, value]);
        }
        parts.push(literal(last, false)?);
        Ok(self
            .store
            .expr(Node::Interpolation(self.store.keep_all(&parts)), pos))
    }

    fn decode(
        &self,
        piece: &'a str,
        quoting: Quoting,
        indent: &str,
        is_first: bool,
    ) -> Result<Atom<'a>, &'static str> {
        let mut content = piece.as_bytes();
        if quoting.is_multiline || piece.contains(['\\', '\r']) {
            let mut text = piece.replace('\r', "");
            if quoting.is_multiline {
                text = dedent(&text, indent)
                    .ok_or("each line must be indented like the closing quotes")?;
                text.drain(..usize::from(is_first && !text.is_empty()));
            }
            content = self
                .store
                .keep_all(&unescape(&text, quoting).ok_or("this string has an unknown escape")?);
        }
        match quoting.quote {
            b'\'' => Ok(Atom::Bytes(content)),
            _ => str::from_utf8(content)
                .map(Atom::String)
                .map_err(|_| "this string is not UTF-8"),
        }
    }
}

fn dedent(text: &str, indent: &str) -> Option<String> {
    let strip = |(number, line)| {
        if number == 0 || str::is_empty(line) {
            Some(line)
        } else {
            str::strip_prefix(line, indent)
        }
    };
    Some(
        text.split('\n')
            .enumerate()
            .map(strip)
            .collect::<Option<Vec<_>>>()?
            .join("\n"),
    )
}

fn unescape(mut rest: &str, quoting: Quoting) -> Option<Vec<u8>> {
    let (mut out, introducer) = (
        Vec::with_capacity(rest.len()),
        format!("\\{}", quoting.hashes),
    );
    while let Some((before, after)) = rest.split_once(&introducer) {
        out.extend_from_slice(before.as_bytes());
        let number = |digits: Option<&str>, radix| {
            u32::from_str_radix(digits.filter(|digits| !digits.starts_with('+'))?, radix).ok()
        };
        let mut length = 1;
        match *after.as_bytes().first()? {
            letter @ (b'u' | b'U') => {
                length = if letter == b'u' { 5 } else { 9 };
                let mut code = number(after.get(1..length), 16)?;
                if (0xd800..0xdc00).contains(&code) {
                    let low = number(
                        after[length..]
                            .strip_prefix(&introducer)?
                            .strip_prefix('u')?
                            .get(..4),
                        16,
                    )?;
                    code = 0x10000
                        + ((code - 0xd800) << 10)
                        + low.checked_sub(0xdc00).filter(|low| *low < 0x400)?;
                    length += introducer.len() + 5;
                }
                go::unicode::push_char(&mut out, char::from_u32(code)?);
            }
            first @ (b'x' | b'0'..=b'7') if quoting.quote == b'\'' => {
                length = 3;
                let code = if first == b'x' {
                    number(after.get(1..3), 16)
                } else {
                    number(after.get(..3), 8)
                };
                out.push(code?.try_into().ok()?);
            }
            same if same == quoting.quote || same == b'\\' || same == b'/' => out.push(same),
            letter => out.push(
                b"\x07\x08\x0c\n\r\t\x0b"[b"abfnrtv".iter().position(|&known| known == letter)?],
            ),
        }
        rest = &after[length..];
    }
    out.extend_from_slice(rest.as_bytes());
    Some(out)
}
