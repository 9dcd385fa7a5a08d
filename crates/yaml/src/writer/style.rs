//! Chooses how a string is quoted.

use crate::scalar::looks_typed;
use crate::{Preset, Style};

pub(super) fn choose(text: &str, preset: &Preset) -> Style {
    let is_ordinary = text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    let needs_escapes = || text.chars().any(|c| !is_printable(c) && (c != '\t' || !preset.tabs_in_blocks));
    let has_pair = |first: fn(char) -> bool, second: fn(char) -> bool| {
        text.char_indices().any(|(at, c)| first(c) && text[at + c.len_utf8()..].starts_with(second))
    };
    let is_space = |c| c == ' ';
    if !is_ordinary {
        if needs_escapes() || has_pair(is_space, is_break) {
            return Style::DoubleQuoted;
        } else if text.contains('\n') {
            return if text.ends_with(' ') { Style::DoubleQuoted } else { Style::Literal };
        } else if text.contains('\t') || has_pair(is_break, is_space) {
            return Style::DoubleQuoted;
        } else if text.contains(is_break) {
            return Style::SingleQuoted;
        }
    }
    if looks_typed(text) || preset.quotes_warily && resembles_typed(text) {
        Style::DoubleQuoted
    } else if reads_as_syntax(text.as_bytes()) {
        Style::SingleQuoted
    } else {
        Style::Plain
    }
}

fn resembles_typed(text: &str) -> bool {
    let is_numeric = |part: &str| !part.is_empty() && part.bytes().all(|byte| b"0123456789+-:. ".contains(&byte));
    let time = text.strip_suffix(['z', 'Z']).unwrap_or(text);
    matches!(text, "t" | "T" | "f" | "F" | ".Nan")
        || text
            .strip_prefix("0x")
            .is_some_and(|hex| !hex.is_empty() && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
        || time.split_once(['t', 'T']).is_some_and(|(date, clock)| is_numeric(date) && is_numeric(clock))
        || is_numeric(time) && time.get(1..time.len() - 1).is_some_and(|inner| inner.contains(['-', ':']))
}

fn reads_as_syntax(text: &[u8]) -> bool {
    matches!(
        text,
        [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [.., b' ' | b':'] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..]
    ) || text.first().is_some_and(|first| b" #,[]{}&*!|>'\"%@`".contains(first))
        || text.windows(2).any(|pair| pair == b": " || pair == b" #")
}

/// go-yaml escapes all that is beyond the Basic Multilingual Plane, emoji included.
pub(super) fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}
