//! The inputs that stand in the clear. Masking a value that anyone can read there would hide nothing.

mod secrets;

use std::sync::OnceLock;

use base::{Secrecy, Source};
use bytes::Bytes;

use crate::align::{is_word_byte, words};

#[derive(Default)]
pub struct ClearText {
    texts: Vec<Bytes>,
    index: OnceLock<Index>,
}

struct Index {
    /// The texts less their Secrets, with a NUL after each piece.
    text: Vec<u8>,
    /// The hash and the offset of each word, sorted.
    words: Vec<(u64, usize)>,
}

impl ClearText {
    /// Binary files, Secrets and the `secretGenerator` of a kustomization are left out.
    pub fn new(texts: impl IntoIterator<Item = Bytes>) -> Self {
        Self {
            texts: texts.into_iter().collect(),
            index: OnceLock::new(),
        }
    }

    /// Whether the whole value stands in an input, between word boundaries.
    pub fn holds(&self, value: &[u8]) -> bool {
        let index = self.index.get_or_init(|| Index::new(&self.texts));
        let candidates = words(value).map(|word| (word.start, index.places_of(&value[word])));
        let Some((offset, places)) = candidates.min_by_key(|(_, places)| places.len()) else {
            return memchr::memmem::find(&index.text, value).is_some();
        };
        places.iter().any(|(_, at)| {
            at.checked_sub(offset)
                .is_some_and(|start| index.has_at(start, value))
        })
    }
}

impl Index {
    fn new(texts: &[Bytes]) -> Self {
        let mut text = Vec::new();
        for bytes in texts {
            let decoded = Source::decode("", bytes.clone(), Secrecy::Public);
            let bytes = decoded.as_ref().map_or(bytes, Source::bytes);
            // A binary file holds most short words by chance.
            if !bytes.contains(&0) {
                secrets::copy_the_rest(bytes, &mut text);
            }
        }
        let mut words: Vec<_> = words(&text)
            .map(|word| (hash(&text[word.clone()]), word.start))
            .collect();
        words.sort_unstable();
        Self { text, words }
    }

    fn places_of(&self, word: &[u8]) -> &[(u64, usize)] {
        let wanted = hash(word);
        let start = self.words.partition_point(|(hash, _)| *hash < wanted);
        let end = self.words.partition_point(|(hash, _)| *hash <= wanted);
        &self.words[start..end]
    }

    fn has_at(&self, start: usize, value: &[u8]) -> bool {
        let splits_word = |at: usize| {
            at > 0
                && self
                    .text
                    .get(at - 1..=at)
                    .is_some_and(|pair| pair.iter().copied().all(is_word_byte))
        };
        self.text[start..].starts_with(value)
            && !splits_word(start)
            && !splits_word(start + value.len())
    }
}

/// FNV-1a. A collision costs only a comparison.
fn hash(word: &[u8]) -> u64 {
    word.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3)
    })
}
