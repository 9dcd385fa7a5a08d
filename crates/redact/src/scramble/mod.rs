//! Changes a secret for the shadow render, and keeps the shape that a template may depend on.

mod in_place;
mod letters;

use base::{Secrecy, Source};
use data_encoding::BASE64;
use yaml::{Preset, Scalar};

use crate::{ClearText, structure};
use letters::Shifts;

/// Below this many files within files, the rest is scrambled as plain text.
const MAX_DEPTH: usize = 8;
/// A shorter word is too often valid base64 by chance.
const SHORTEST_BASE64: usize = 8;
const LONGEST_NUMBER: usize = 80;
const MAX_ATTEMPTS: u8 = 64;

/// Gives a value of the same length and shape, in which each letter and digit is another one.
///
/// Keys, punctuation, booleans, a URL's scheme, and values that are no secret stay as they are.
pub fn scramble(value: &[u8], clear: &ClearText, seed: &[u8; 32]) -> Vec<u8> {
    let scrambler = Scrambler { clear, seed };
    match str::from_utf8(value) {
        Ok(text) => scrambler.text(text, 0).into_bytes(),
        Err(_) => scrambler
            .utf16(value)
            .unwrap_or_else(|| Shifts::new(seed, value, 0).binary(value)),
    }
}

struct Scrambler<'a> {
    clear: &'a ClearText,
    seed: &'a [u8; 32],
}

/// The type that YAML gives a text without quotes.
#[derive(Clone, Copy, PartialEq)]
enum Type {
    BoolOrNull,
    Number,
    String,
}

impl Scrambler<'_> {
    fn text(&self, text: &str, depth: usize) -> String {
        if let Some(rest) = text.strip_prefix('\u{feff}')
            && depth == 0
        {
            return format!("\u{feff}{}", self.text(rest, 1));
        }
        let bare = text.trim();
        let own_type = type_of(bare);
        let is_stand_in = (bare.starts_with("placeholder-") || bare.starts_with("ENC["))
            && !bare.contains(['\n', ' ']);
        if own_type == Type::BoolOrNull || is_stand_in || self.clear.holds(bare.as_bytes()) {
            return text.into();
        }
        if own_type == Type::String && depth < MAX_DEPTH {
            let structured = self
                .base64(text, depth + 1)
                .or_else(|| self.yaml(text, depth + 1))
                .or_else(|| self.assignments(text, depth + 1));
            if let Some(scrambled) = structured {
                return scrambled;
            }
        }
        let mut scrambled = String::new();
        for attempt in 0..MAX_ATTEMPTS {
            let mut shifts = Shifts::new(self.seed, text.as_bytes(), attempt);
            scrambled = if own_type == Type::Number {
                shifts.number(text)
            } else {
                shifts.text(text)
            };
            if type_of(scrambled.trim()) == own_type {
                break;
            }
        }
        scrambled
    }

    fn base64(&self, text: &str, depth: usize) -> Option<String> {
        let bare = text.trim();
        let decoded = String::from_utf8(BASE64.decode(bare.as_bytes()).ok()?).ok()?;
        let is_text = decoded
            .chars()
            .all(|c| !c.is_control() || c.is_ascii_whitespace());
        if bare.len() < SHORTEST_BASE64 || !is_text {
            return None;
        }
        Some(text.replacen(
            bare,
            &BASE64.encode(self.text(&decoded, depth).as_bytes()),
            1,
        ))
    }

    fn yaml(&self, text: &str, depth: usize) -> Option<String> {
        let leaves = structure::yaml_leaves(text);
        if leaves.is_empty() {
            return None;
        }
        let mut out = text.as_bytes().to_vec();
        for leaf in leaves {
            in_place::overwrite(&mut out, &leaf, &self.text(leaf.text()?, depth))?;
        }
        String::from_utf8(out).ok()
    }

    fn assignments(&self, text: &str, depth: usize) -> Option<String> {
        let values = structure::assigned_values(text);
        if values.is_empty() {
            return None;
        }
        let mut out = text.to_owned();
        for range in values.into_iter().rev() {
            out.replace_range(range.clone(), &self.text(&text[range], depth));
        }
        Some(out)
    }

    fn utf16(&self, value: &[u8]) -> Option<Vec<u8>> {
        let source = Source::decode("", value.to_vec().into(), Secrecy::Secret).ok()?;
        let scrambled = self.text(str::from_utf8(source.bytes()).ok()?, 0);
        let encode = if value.starts_with(b"\xff\xfe") {
            u16::to_le_bytes
        } else {
            u16::to_be_bytes
        };
        Some(
            [0xfeff]
                .into_iter()
                .chain(scrambled.encode_utf16())
                .flat_map(encode)
                .collect(),
        )
    }
}

fn type_of(text: &str) -> Type {
    let is_plain = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "+-._~".contains(c));
    if text.len() > LONGEST_NUMBER || !is_plain {
        return Type::String;
    }
    let source = Source::new("", text.to_owned(), Secrecy::Secret);
    let documents = yaml::parse(&source).unwrap_or_default();
    match documents
        .first()
        .map(|document| document.root.scalar(&Preset::KUBERNETES))
    {
        Some(Ok(Some(Scalar::Null | Scalar::Bool(_)))) => Type::BoolOrNull,
        Some(Ok(Some(Scalar::Int(_) | Scalar::Float(_)))) => Type::Number,
        _ => Type::String,
    }
}
