//! Finds the words in which a text differs from its shadow.

use std::collections::HashSet;
use std::ops::Range;

use crate::ClearText;
use crate::ranges::{self, Ranges};

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub fn words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    tokens(text).filter(|token| is_word_byte(text[token.start]))
}

/// Each word, and each byte between words.
fn tokens(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.chunk_by(|a, b| is_word_byte(*a) && is_word_byte(*b))
        .map(move |token| {
            end += token.len();
            end - token.len()..end
        })
}

/// The ranges of `real` that differ. None of them crosses the end of a line.
pub fn differences(real: &[u8], shadow: &[u8]) -> Ranges {
    let real_lines: Vec<_> = ranges::lines(real).collect();
    let shadow_lines: Vec<_> = shadow.split(|&byte| byte == b'\n').collect();
    let mut found = Vec::new();
    if real_lines.len() == shadow_lines.len() {
        for ((start, line), other) in real_lines.into_iter().zip(shadow_lines) {
            if line != other {
                found.extend(ranges::shifted(&in_line(line, other), start));
            }
        }
        return found;
    }
    let shared: HashSet<_> = shadow_lines.into_iter().collect();
    for (start, line) in real_lines {
        if !shared.contains(line) {
            found.extend(ranges::shifted(&whole_lines(line), start));
        }
    }
    found
}

/// All of each line but its indentation.
pub fn whole_lines(text: &[u8]) -> Ranges {
    let mut found = Vec::new();
    for (start, line) in ranges::lines(text) {
        let length = line.trim_ascii_start().len();
        if length > 0 {
            found.push(start + line.len() - length..start + line.len());
        }
    }
    found
}

/// The words that the inputs do not hold in the clear.
pub fn unknown_words(text: &[u8], clear: &ClearText) -> Ranges {
    joined(
        text,
        words(text).filter(|word| !clear.holds(&text[word.clone()])),
    )
}

fn in_line(real: &[u8], shadow: &[u8]) -> Ranges {
    let real_parts: Vec<_> = real.split(|&byte| byte == b' ').collect();
    let shadow_parts: Vec<_> = shadow.split(|&byte| byte == b' ').collect();
    if real_parts.len() != shadow_parts.len() {
        return in_part(real, shadow);
    }
    let mut found = Vec::new();
    let mut start = 0;
    for (part, other) in real_parts.into_iter().zip(shadow_parts) {
        found.extend(ranges::shifted(&in_part(part, other), start));
        start += part.len() + 1;
    }
    found
}

/// Words are compared one by one if the punctuation agrees. Otherwise only the equal ends are left out.
fn in_part(real: &[u8], shadow: &[u8]) -> Ranges {
    let ours: Vec<_> = tokens(real).collect();
    let theirs: Vec<_> = tokens(shadow).collect();
    let is_equal =
        |(a, b): &(&Range<usize>, &Range<usize>)| real[a.start..a.end] == shadow[b.start..b.end];
    let are_words = |(a, b): &(&Range<usize>, &Range<usize>)| {
        is_word_byte(real[a.start]) && is_word_byte(shadow[b.start])
    };
    let pairs = || ours.iter().zip(&theirs);
    if ours.len() == theirs.len() && pairs().all(|pair| is_equal(&pair) || are_words(&pair)) {
        let changed = pairs().filter(|pair| !is_equal(pair));
        return joined(real, changed.map(|(word, _)| word.clone()));
    }
    let head = pairs().take_while(is_equal).count();
    let from_end = ours[head..].iter().rev().zip(theirs[head..].iter().rev());
    let tail = from_end.take_while(is_equal).count();
    let middle = &ours[head..ours.len() - tail];
    let ends = middle.first().zip(middle.last());
    Vec::from_iter(ends.map(|(first, last)| first.start..last.end))
}

/// The punctuation between two secret words is likely a part of the secret.
fn joined(text: &[u8], words: impl Iterator<Item = Range<usize>>) -> Ranges {
    let is_glue = |byte: &u8| byte.is_ascii_punctuation() && !is_word_byte(*byte);
    let mut found = Ranges::new();
    for word in words {
        match found.last_mut() {
            Some(last) if text[last.end..word.start].iter().all(is_glue) => last.end = word.end,
            _ => found.push(word),
        }
    }
    found
}
