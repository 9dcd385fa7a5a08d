//! Replaces each letter and digit by another one of its class.

use sha2::{Digest, Sha256};

use crate::structure::is_pem_armour;

/// The letters of hex are classes of their own, so that hex stays hex wherever it stands.
const CLASSES: [(u8, u8); 6] = [
    (b'0', b'9'),
    (b'a', b'f'),
    (b'g', b'z'),
    (b'A', b'F'),
    (b'G', b'Z'),
    (0x80, 0xff),
];
/// How far from a letter outside ASCII its replacement may lie.
const NEIGHBOURHOOD: u32 = 32;

/// A stream of shifts that depends on the seed and the value alone.
pub struct Shifts {
    block: [u8; 32],
    used: usize,
}

impl Shifts {
    pub fn new(seed: &[u8; 32], value: &[u8], attempt: u8) -> Self {
        let hash = Sha256::new()
            .chain_update(seed)
            .chain_update([attempt])
            .chain_update(value);
        Self {
            block: hash.finalize().into(),
            used: 0,
        }
    }

    pub fn text(&mut self, text: &str) -> String {
        let mut out = String::with_capacity(text.len());
        for line in text.split_inclusive('\n') {
            if is_pem_armour(line) {
                out.push_str(line);
                continue;
            }
            for piece in line.split_inclusive("://") {
                let (rest, scheme) = piece.split_at(scheme_start(piece));
                self.push(rest, &mut out);
                out.push_str(scheme);
            }
        }
        out
    }

    /// The mark of a base and the `e` of an exponent stay.
    pub fn number(&mut self, text: &str) -> String {
        let digits = text.find(['x', 'X', 'o', 'O']).map_or(0, |at| at + 1);
        let mut out = text[..digits].to_owned();
        for piece in text[digits..].split_inclusive(['e', 'E']) {
            let rest = if digits == 0 {
                piece.trim_end_matches(['e', 'E'])
            } else {
                piece
            };
            self.push(rest, &mut out);
            out.push_str(&piece[rest.len()..]);
        }
        out
    }

    pub fn binary(&mut self, bytes: &[u8]) -> Vec<u8> {
        bytes.iter().map(|&byte| self.byte(byte)).collect()
    }

    fn push(&mut self, text: &str, out: &mut String) {
        for character in text.chars() {
            let starts_number =
                character.is_ascii_digit() && !out.ends_with(|c: char| c.is_ascii_digit());
            out.push(match character {
                '0' if starts_number => char::from(b'1' + self.below(9) as u8),
                _ if starts_number => self.within(character as u8, (b'1', b'9')).into(),
                _ if character.is_ascii() => self.byte(character as u8).into(),
                _ if character.is_alphanumeric() => self.neighbour(character),
                _ => character,
            });
        }
    }

    fn byte(&mut self, byte: u8) -> u8 {
        match CLASSES
            .iter()
            .find(|(first, last)| (*first..=*last).contains(&byte))
        {
            Some(class) => self.within(byte, *class),
            None => byte,
        }
    }

    fn within(&mut self, byte: u8, (first, last): (u8, u8)) -> u8 {
        let size = usize::from(last - first) + 1;
        let shift = 1 + self.below(size - 1);
        first + ((usize::from(byte - first) + shift) % size) as u8
    }

    fn neighbour(&mut self, letter: char) -> char {
        let code = u32::from(letter);
        let mut others: Vec<_> = (code - NEIGHBOURHOOD..=code + NEIGHBOURHOOD)
            .filter_map(char::from_u32)
            .collect();
        others.retain(|other| {
            *other != letter && other.len_utf8() == letter.len_utf8() && other.is_alphanumeric()
        });
        let is_same_case = |other: &char| other.is_uppercase() == letter.is_uppercase();
        if others.iter().any(is_same_case) {
            others.retain(is_same_case);
        }
        if others.is_empty() {
            letter
        } else {
            others[self.below(others.len())]
        }
    }

    fn below(&mut self, limit: usize) -> usize {
        if self.used == self.block.len() {
            self.block = Sha256::digest(self.block).into();
            self.used = 0;
        }
        self.used += 1;
        usize::from(self.block[self.used - 1]) % limit
    }
}

/// Where the scheme starts in a piece that ends with `://`, and else the end of the piece.
fn scheme_start(piece: &str) -> usize {
    let Some(before) = piece.strip_suffix("://") else {
        return piece.len();
    };
    let is_in_scheme = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '+';
    let rest = before.trim_end_matches(is_in_scheme);
    rest.strip_suffix("jdbc:").unwrap_or(rest).len()
}
