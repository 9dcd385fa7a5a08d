//! Chooses how a string is quoted.

use crate::scalar::looks_typed;
use crate::scan::{is_printable_ascii, length_before, may_start_break};
use crate::{Preset, Style};

const COLON_OR_HASH: u8 = 1;
const LINE_FEED: u8 = 2;
const UNUSUAL: u8 = 4;
/// For text that is too short to be looked at many bytes at a time.
const CLASSES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < table.len() {
        table[byte] = class(byte as u8);
        byte += 1;
    }
    table
};

pub(super) fn choose(text: &str, preset: &Preset) -> Style {
    let bytes = text.as_bytes();
    let held = match bytes.len() {
        ..32 => bytes
            .iter()
            .fold(0, |held, &byte| held | CLASSES[usize::from(byte)]),
        _ => bytes.iter().fold(0, |held, &byte| held | class(byte)),
    };
    let needs_escapes = || {
        text.chars()
            .any(|c| !is_printable(c) && (c != '\t' || !preset.tabs_in_blocks))
    };
    let has_pair = |first: fn(char) -> bool, second: fn(char) -> bool| {
        text.char_indices()
            .any(|(at, c)| first(c) && text[at + c.len_utf8()..].starts_with(second))
    };
    let is_space = |c| c == ' ';
    if held & (LINE_FEED | UNUSUAL) == LINE_FEED {
        let has_trailing_space = text.ends_with(' ') || has_byte_pair(bytes, *b" \n");
        return if has_trailing_space {
            Style::DoubleQuoted
        } else {
            Style::Literal
        };
    } else if held & UNUSUAL != 0 {
        if needs_escapes() || has_pair(is_space, is_break) {
            return Style::DoubleQuoted;
        } else if text.contains('\n') {
            return if text.ends_with(' ') {
                Style::DoubleQuoted
            } else {
                Style::Literal
            };
        } else if text.contains('\t') || has_pair(is_break, is_space) {
            return Style::DoubleQuoted;
        } else if text.contains(is_break) {
            return Style::SingleQuoted;
        }
    }
    if looks_typed(text) || preset.quotes_warily && resembles_typed(text) {
        Style::DoubleQuoted
    } else if has_syntax_at_an_end(bytes)
        || held & COLON_OR_HASH != 0
            && (has_byte_pair(bytes, *b": ") || has_byte_pair(bytes, *b" #"))
    {
        Style::SingleQuoted
    } else {
        Style::Plain
    }
}

#[inline(always)]
const fn class(byte: u8) -> u8 {
    (COLON_OR_HASH * ((byte == b':') | (byte == b'#')) as u8)
        | (LINE_FEED * (byte == b'\n') as u8)
        | (UNUSUAL * (!is_printable_ascii(byte) & (byte != b'\n')) as u8)
}

fn has_byte_pair(bytes: &[u8], [first, second]: [u8; 2]) -> bool {
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    pairs.fold(false, |found, (&left, &right)| {
        found | (left == first) & (right == second)
    })
}

fn resembles_typed(text: &str) -> bool {
    let is_numeric = |part: &str| {
        !part.is_empty() && part.bytes().all(|byte| b"0123456789+-:. ".contains(&byte))
    };
    let time = text.strip_suffix(['z', 'Z']).unwrap_or(text);
    matches!(text, "t" | "T" | "f" | "F" | ".Nan")
        || text
            .strip_prefix("0x")
            .is_some_and(|hex| !hex.is_empty() && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
        || time
            .split_once(['t', 'T'])
            .is_some_and(|(date, clock)| is_numeric(date) && is_numeric(clock))
        || is_numeric(time)
            && time
                .get(1..time.len() - 1)
                .is_some_and(|inner| inner.contains(['-', ':']))
}

fn has_syntax_at_an_end(text: &[u8]) -> bool {
    match text {
        [.., b' ' | b':'] => true,
        [first, ..] if first.is_ascii_alphanumeric() => false,
        [b'-' | b'?']
        | [b'-' | b'?', b' ', ..]
        | [b'-', b'-', b'-', ..]
        | [b'.', b'.', b'.', ..] => true,
        _ => text
            .first()
            .is_some_and(|first| b" #,[]{}&*!|>'\"%@`".contains(first)),
    }
}

/// go-yaml escapes all that is beyond the Basic Multilingual Plane, emoji included.
pub(super) fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Up to the first line break, and that break. `None` if there is none.
pub(super) fn first_line(text: &str) -> Option<(&str, char)> {
    let mut end = 0;
    loop {
        end += length_before(&text.as_bytes()[end..], may_start_break);
        match text[end..].chars().next()? {
            c if is_break(c) => return Some((&text[..end], c)),
            c => end += c.len_utf8(),
        }
    }
}
