//! Writes a text with some ranges of it masked.

use std::ops::Range;

use crate::MASK;

pub type Ranges = Vec<Range<usize>>;

pub fn shifted(ranges: &[Range<usize>], by: usize) -> impl Iterator<Item = Range<usize>> {
    ranges
        .iter()
        .map(move |range| range.start + by..range.end + by)
}

/// Each line without its line feed, and the offset at which it starts.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut next = 0;
    text.split(|&byte| byte == b'\n').map(move |line| {
        let start = next;
        next += line.len() + 1;
        (start, line)
    })
}

/// The masked text has as many lines as `text`.
pub fn mask(text: &str, secret: Ranges) -> String {
    if secret.is_empty() {
        return text.into();
    }
    write(text.as_bytes(), secret, 0..0, false).0
}

/// Also escapes what could steer a terminal, and says where the range `marked` ends up.
pub fn mask_and_escape(
    text: &[u8],
    secret: Ranges,
    marked: Range<usize>,
) -> (String, Range<usize>) {
    write(text, secret, marked, true)
}

fn write(
    text: &[u8],
    mut secret: Ranges,
    marked: Range<usize>,
    escapes: bool,
) -> (String, Range<usize>) {
    secret.sort_by_key(|range| range.start);
    let mut secret = secret.into_iter().peekable();
    let mut out = String::new();
    let mut moved = 0..0;
    let mut masked_until = 0;
    for (at, character, _) in go::unicode::runes(text).chain([(text.len(), '\n', 0)]) {
        let continues = at < masked_until;
        while let Some(range) = secret.next_if(|range| range.start <= at) {
            masked_until = masked_until.max(range.end);
        }
        if at <= marked.start && !continues {
            moved.start = out.len();
        }
        if at <= marked.end {
            moved.end = out.len();
        }
        if at == text.len() {
            break;
        }
        if character == '\n' {
            out.push('\n');
        } else if at < masked_until {
            if !continues || out.ends_with('\n') {
                out.push_str(MASK);
            }
        } else if !escapes || !steers_terminal(character) {
            out.push(character);
        } else if !matches!(text[at..], [b'\r'] | [b'\r', b'\n', ..]) {
            out.extend(character.escape_default());
        }
    }
    (out, moved)
}

/// Control characters, line separators, and the characters that set the direction of text.
fn steers_terminal(character: char) -> bool {
    character.is_control() && character != '\t'
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
