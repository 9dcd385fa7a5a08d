//! Writes a scrambled scalar over the original one, and keeps its quotes, escapes and folding.

use std::ops::Range;

use yaml::{Node, Style};

/// `scrambled` has the white space of the leaf's text, so their other characters pair up one by one.
/// `None` if the leaf is written in a way that cannot be followed.
pub fn overwrite(file: &mut [u8], leaf: &Node, scrambled: &str) -> Option<()> {
    let text = leaf.text()?;
    if text == scrambled {
        return Some(());
    }
    let written = str::from_utf8(leaf.span.bytes()).ok()?;
    let mut places = characters(written, leaf.style)?;
    // The pairing starts at the end, because a tag, an anchor or a block's header may come first.
    for (old, new) in text.chars().rev().zip(scrambled.chars().rev()) {
        if old.is_whitespace() {
            continue;
        }
        let place = places.pop()?;
        if old == new {
            continue;
        }
        let spelling = match written.as_bytes()[place.clone()] {
            [b'\\', b'/'] => return None,
            [b'\\', mark, ..] => format!(
                "\\{}{:02$x}",
                char::from(mark),
                u32::from(new),
                place.len() - 2
            ),
            _ if written[place.clone()].starts_with(old) => new.to_string(),
            _ => return None,
        };
        if spelling.len() != place.len() {
            return None;
        }
        let start = leaf.span.range.start + place.start;
        file[start..start + place.len()].copy_from_slice(spelling.as_bytes());
    }
    Some(())
}

/// Where each character of the scalar's value is written, other than white space.
fn characters(written: &str, style: Style) -> Option<Vec<Range<usize>>> {
    let (mut at, end) = match style {
        Style::SingleQuoted => (written.find('\'')? + 1, written.len() - 1),
        Style::DoubleQuoted => (written.find('"')? + 1, written.len() - 1),
        _ => (0, written.len()),
    };
    let mut places = Vec::new();
    while at < end {
        let rest = written.get(at..)?;
        let (character, length) = match rest.chars().next()? {
            '\'' if style == Style::SingleQuoted => ('\'', 2),
            '\\' if style == Style::DoubleQuoted => escape(rest)?,
            character => (character, character.len_utf8()),
        };
        if !character.is_whitespace() {
            places.push(at..at + length);
        }
        at += length;
    }
    Some(places)
}

/// The length of the escape that starts `text`, and a character that is white space if the escaped one is.
fn escape(text: &str) -> Option<(char, usize)> {
    let length = match text[1..].chars().next()? {
        'x' => 4,
        'u' => 6,
        'U' => 10,
        't' | 'n' | 'v' | 'f' | 'r' | 'N' | '_' | 'L' | 'P' => return Some((' ', 2)),
        other => return Some((other, 1 + other.len_utf8())),
    };
    let code = u32::from_str_radix(text.get(2..length)?, 16).ok()?;
    Some((char::from_u32(code)?, length))
}
