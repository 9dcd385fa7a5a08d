//! Searches a text for the spellings of all secrets at once, and for fragments of them.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError};

use crate::ClearText;
use crate::align::is_word_byte;
use crate::ranges::Ranges;
use crate::spellings::{SHORTEST_SECRET, parts, spellings};

/// A shorter piece of a secret is too often a piece of an ordinary word.
const FRAGMENT: usize = 10;
/// Of a longer part, only the raw spelling is cut into fragments, which bounds the memory.
const LONGEST_ENCODED: usize = 128;

pub struct Search {
    spellings: Result<AhoCorasick, BuildError>,
    fragments: HashSet<[u8; FRAGMENT]>,
    clear: Arc<ClearText>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fragments {
    All,
    /// A manifest shares names and hosts with connection strings, so a fragment must lie within one word.
    WithinWords,
}

impl Search {
    pub fn new(
        secrets: &[Vec<u8>],
        whole_values: &BTreeSet<String>,
        clear: Arc<ClearText>,
    ) -> Self {
        let mut patterns = BTreeSet::new();
        let mut fragments = HashSet::new();
        for secret in secrets {
            let bare = secret.trim_ascii();
            if bare.len() < SHORTEST_SECRET || clear.holds(bare) {
                continue;
            }
            patterns.extend(spellings(secret));
            if bare != secret {
                patterns.extend(spellings(bare));
            }
            for part in parts(secret, &clear) {
                let spelled = spellings(part.as_bytes());
                // Each line of a longer text is a part of its own.
                if !part.contains('\n') {
                    fragments.extend(fragments_of(part.to_ascii_lowercase().as_bytes()));
                    if part.len() <= LONGEST_ENCODED {
                        fragments
                            .extend(spelled.iter().flat_map(|spelling| fragments_of(spelling)));
                    }
                }
                patterns.extend(spelled);
            }
        }
        for value in whole_values {
            patterns.extend(spellings(value.as_bytes()));
        }
        Self {
            spellings: automaton(patterns),
            fragments,
            clear,
        }
    }

    pub fn find(&self, text: &[u8], fragments: Fragments) -> Ranges {
        let Ok(spellings) = &self.spellings else {
            // There are more spellings than an automaton can hold, so nothing is known to be safe.
            return crate::align::whole_lines(text);
        };
        let lower = text.to_ascii_lowercase();
        let mut found: Ranges = spellings
            .find_overlapping_iter(&lower)
            .map(|hit| hit.range())
            .collect();
        for range in self.fragments_in(&lower, fragments) {
            if !self.clear.holds(&text[whole_words(text, &range)]) {
                found.push(range);
            }
        }
        found
    }

    fn fragments_in(&self, lower: &[u8], fragments: Fragments) -> Ranges {
        let mut found = Ranges::new();
        if self.fragments.is_empty() {
            return found;
        }
        for (at, window) in lower.windows(FRAGMENT).enumerate() {
            let counts =
                fragments == Fragments::All || window.iter().all(u8::is_ascii_alphanumeric);
            if counts && self.fragments.contains(window) {
                match found.last_mut() {
                    Some(last) if at <= last.end => last.end = at + FRAGMENT,
                    _ => found.push(at..at + FRAGMENT),
                }
            }
        }
        found
    }
}

/// The values that are no part of `text`, in any case.
pub fn absent_from(values: BTreeSet<&str>, text: &str) -> Vec<String> {
    let mut is_present = vec![false; values.len()];
    if let Ok(automaton) = automaton(values.iter().map(|value| value.to_lowercase())) {
        for hit in automaton.find_overlapping_iter(&text.to_lowercase()) {
            is_present[hit.pattern().as_usize()] = true;
        }
    }
    let absent = values
        .into_iter()
        .zip(is_present)
        .filter(|(_, is_present)| !is_present);
    absent.map(|(value, _)| value.into()).collect()
}

/// A DFA would take a kilobyte for each byte of a certificate.
fn automaton(
    patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
) -> Result<AhoCorasick, BuildError> {
    AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .build(patterns)
}

fn fragments_of(spelling: &[u8]) -> impl Iterator<Item = [u8; FRAGMENT]> {
    let words = spelling.split(u8::is_ascii_whitespace);
    words.flat_map(|word| word.array_windows().copied())
}

/// The range without the punctuation at its ends, and with the rest of each word that it cuts.
fn whole_words(text: &[u8], range: &Range<usize>) -> Range<usize> {
    let is_word = |at: &usize| is_word_byte(text[*at]);
    let first = range.clone().find(is_word).unwrap_or(range.start);
    let last = range.clone().rfind(is_word).unwrap_or(range.end - 1);
    let before = (0..first).rev().take_while(is_word).count();
    let after = (last + 1..text.len()).take_while(is_word).count();
    first - before..last + 1 + after
}
