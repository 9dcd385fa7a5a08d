//! Text as Go's regular expressions see it: each byte that is not UTF-8 is one U+FFFD.

use std::borrow::Cow;
use std::ops::Range;

pub struct Haystack<'a> {
    text: Cow<'a, str>,
    /// Where in `text` the stand-ins are.
    replaced: Vec<usize>,
}

impl<'a> Haystack<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        if let Ok(text) = str::from_utf8(bytes) {
            return Self {
                text: text.into(),
                replaced: Vec::new(),
            };
        }
        let (mut text, mut replaced) = (String::new(), Vec::new());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            for _ in chunk.invalid() {
                replaced.push(text.len());
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        Self {
            text: text.into(),
            replaced,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }

    /// The same part of the bytes that were given.
    pub fn original(&self, range: Range<usize>) -> Range<usize> {
        let growth = char::REPLACEMENT_CHARACTER.len_utf8() - 1;
        let place =
            |at: usize| at - growth * self.replaced.partition_point(|&start| start + growth < at);
        place(range.start)..place(range.end)
    }

    /// `find` gives the first match from a place on, and what to make of it. As in Go, an empty match does not
    /// count inside a character, or right after another match.
    pub fn matches<T>(
        self,
        find: impl Fn(&Self, usize) -> Option<(Range<usize>, T)>,
    ) -> impl Iterator<Item = T> {
        let (mut from, mut last_end) = (0, None);
        std::iter::from_fn(move || {
            while from <= self.text.len() {
                let (found, result) = find(&self, from)?;
                from = found.end + usize::from(found.is_empty());
                if !found.is_empty()
                    || last_end != Some(found.end) && self.text.is_char_boundary(found.end)
                {
                    last_end = Some(found.end);
                    return Some(result);
                }
            }
            None
        })
    }
}
