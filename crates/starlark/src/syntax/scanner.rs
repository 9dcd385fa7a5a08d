//! Cuts source text into tokens. Indentation means nothing.

use std::ops::Range;

use num_bigint::BigInt;

/// Begins a hook. No template can hold it by accident, since YAML forbids it.
pub const HOOK_MARK: u8 = 0;

/// The commonest stand first, and longer ones before those that begin them.
const SYMBOLS: [&str; 41] = [
    "(", ")", ".", ",", "[", "]", "{", "}", ":", ";", "==", "=", "//=", "<<=", ">>=", "**", "//",
    "<<", ">>", "<=", ">=", "!=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "+", "-", "*",
    "/", "%", "&", "|", "^", "~", "<", ">",
];
const KEYWORDS: [&str; 28] = [
    "and", "break", "continue", "def", "elif", "else", "end", "for", "if", "in", "lambda", "load",
    "not", "or", "pass", "return", "while", "as", "class", "del", "except", "finally", "from",
    "global", "import", "is", "nonlocal", "raise",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A keyword or a symbol.
    Mark(&'static str),
    Int(BigInt),
    Float(f64),
    Str(Vec<u8>),
    Hook(usize),
    Newline,
    End,
}

pub type Fault = (&'static str, Range<usize>);

pub fn scan(text: &[u8]) -> Result<Vec<(Token<'_>, Range<usize>)>, Fault> {
    let (mut tokens, mut at, mut brackets) = (Vec::with_capacity(text.len() / 4), 0, Vec::new());
    while at < text.len() {
        let rest = &text[at..];
        let fault = |message| (message, at..at + 1);
        let (token, length) = match rest {
            [b' ' | b'\t' | b'\r', ..] => (None, 1),
            [b'\\', b'\n', ..] => (None, 2),
            [b'\\', b'\r', b'\n', ..] => (None, 3),
            [b'#', ..] => (None, count(rest, |byte| byte != b'\n')),
            [b'\n', ..] => (brackets.is_empty().then_some(Token::Newline), 1),
            [HOOK_MARK, digits @ ..] => {
                if let Some(&opening) = brackets.last() {
                    return Err(("this bracket is not closed", opening..opening + 1));
                }
                let length = count(digits, |byte| byte.is_ascii_digit());
                let id = str::from_utf8(&digits[..length])
                    .ok()
                    .and_then(|id| id.parse().ok());
                let id = id.ok_or(fault("unexpected character"))?;
                (Some(Token::Hook(id)), length + 1)
            }
            [b'"' | b'\'', ..] | [b'r', b'"' | b'\'', ..] => string(rest)
                .map(|(text, length)| (Some(Token::Str(text)), length))
                .map_err(fault)?,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                number(rest).ok_or(fault("this is not a valid number"))?
            }
            _ if let Some(word) = word(rest) => {
                let keyword = starting(&KEYWORDS, rest[0]).find(|keyword| *keyword == word);
                (
                    Some(keyword.map_or(Token::Name(word), Token::Mark)),
                    word.len(),
                )
            }
            _ => {
                let symbol =
                    starting(&SYMBOLS, rest[0]).find(|symbol| rest.starts_with(symbol.as_bytes()));
                let symbol = symbol.ok_or(fault("unexpected character"))?;
                match symbol {
                    "(" | "[" | "{" => brackets.push(at),
                    ")" | "]" | "}" => drop(brackets.pop()),
                    _ => {}
                }
                (Some(Token::Mark(symbol)), symbol.len())
            }
        };
        tokens.extend(token.map(|token| (token, at..at + length)));
        at += length;
    }
    if let Some(&opening) = brackets.last() {
        return Err(("this bracket is not closed", opening..opening + 1));
    }
    tokens.extend([(Token::Newline, at..at), (Token::End, at..at)]);
    Ok(tokens)
}

fn count(text: &[u8], fits: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| fits(byte)).count()
}

fn starting(marks: &'static [&'static str], first: u8) -> impl Iterator<Item = &'static str> {
    marks
        .iter()
        .copied()
        .filter(move |mark| mark.as_bytes()[0] == first)
}

fn word(text: &[u8]) -> Option<&str> {
    let mut after = &text[count(text, |byte| byte == b'_' || byte.is_ascii_alphanumeric())..];
    if after.first().is_some_and(|byte| !byte.is_ascii()) {
        after = go::unicode::trim_start_by(after, |c| {
            c == '_' || c.is_ascii_digit() || go::unicode::is_letter(c)
        });
    }
    str::from_utf8(&text[..text.len() - after.len()])
        .ok()
        .filter(|word| !word.is_empty())
}

fn number(text: &[u8]) -> Option<(Option<Token<'static>>, usize)> {
    let digits_from = |at: usize| at + count(&text[at..], |byte| byte.is_ascii_digit());
    if let [
        b'0',
        base @ (b'x' | b'X' | b'o' | b'O' | b'b' | b'B'),
        rest @ ..,
    ] = text
    {
        let radix = [(b'x', 16), (b'o', 8)]
            .iter()
            .find(|(letter, _)| *letter == base.to_ascii_lowercase())
            .map_or(2, |found| found.1);
        let length = count(rest, |byte| char::from(byte).is_digit(radix));
        return Some((
            Some(Token::Int(BigInt::parse_bytes(&rest[..length], radix)?)),
            length + 2,
        ));
    }
    let whole = digits_from(0);
    let mut end = if text.get(whole) == Some(&b'.') {
        digits_from(whole + 1)
    } else {
        whole
    };
    if matches!(text.get(end), Some(b'e' | b'E')) {
        end = digits_from(end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-'))));
    }
    let token = match &text[..end] {
        digits if end > whole => Token::Float(
            String::from_utf8_lossy(digits)
                .parse()
                .ok()
                .filter(|number: &f64| number.is_finite())?,
        ),
        [b'0', rest @ ..] if rest.iter().any(|&digit| digit != b'0') => return None,
        digits => Token::Int(BigInt::parse_bytes(digits, 10)?),
    };
    Some((Some(token), end))
}

/// An unknown escape keeps its backslash.
fn string(text: &[u8]) -> Result<(Vec<u8>, usize), &'static str> {
    let is_raw = text[0] == b'r';
    let start = usize::from(is_raw);
    let quote = &text[start
        ..start
            + if text[start..].starts_with(&[text[start]; 3]) {
                3
            } else {
                1
            }];
    let number = |digits: &[u8], radix| {
        u8::from_str_radix(&String::from_utf8_lossy(digits), radix)
            .map_err(|_| "this string has an invalid escape")
    };
    let (mut out, mut at) = (Vec::new(), start + quote.len());
    while !text[at..].starts_with(quote) {
        let (byte, length) = match &text[at..] {
            [] | [HOOK_MARK, ..] => return Err("this string is not closed"),
            [b'\n', ..] if quote.len() == 1 => return Err("this string is not closed"),
            [b'\r', b'\n', ..] => (None, 1),
            // ytt drops the indentation of every line of code, even inside a string.
            [b'\n', rest @ ..] => (
                Some(b'\n'),
                1 + count(rest, |byte| byte == b' ' || byte == b'\t'),
            ),
            [b'\\', next, ..] if is_raw => {
                out.push(b'\\');
                (Some(*next), 2)
            }
            [b'\\', b'\n', ..] => (None, 2),
            [b'\\', b'\r', b'\n', ..] => (None, 3),
            [b'\\', b'x', rest @ ..] => (Some(number(rest.get(..2).unwrap_or_default(), 16)?), 4),
            [b'\\', rest @ ..]
                if let length @ 1.. = count(rest, |byte| matches!(byte, b'0'..=b'7')).min(3) =>
            {
                (Some(number(&rest[..length], 8)?), length + 1)
            }
            [b'\\', name, ..]
                if let Some(index) = b"abfnrtv\\'\"".iter().position(|known| known == name) =>
            {
                (Some(b"\x07\x08\x0c\n\r\t\x0b\\'\""[index]), 2)
            }
            [byte, ..] => (Some(*byte), 1),
        };
        out.extend(byte);
        at += length;
    }
    Ok((out, at + quote.len()))
}
