//! Stand-ins for secret values, for a run that has no keys and no cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Mutex;

use base::{Diagnostic, locked};
use sha2::{Digest, Sha256};

const MARK: &str = "placeholder-";
/// A placeholder may end up in a name, which has 63 characters at most.
const MAX_STEM: usize = 24;

#[derive(Default)]
pub struct Placeholders {
    /// Whether the placeholder of an encrypted value changes with its ciphertext, so that a diff can show that.
    follows_ciphertext: bool,
    stood_in: Mutex<StoodIn>,
}

/// What placeholders have stood for.
#[derive(Clone, Default)]
pub struct StoodIn {
    /// The keys, by the file or Secret that holds the real values.
    pub keys: BTreeMap<String, BTreeSet<String>>,
    /// The file and the field of each ciphertext, by its digest.
    pub ciphertexts: BTreeMap<[u8; 32], (String, String)>,
}

impl StoodIn {
    pub fn add(&mut self, other: &Self) {
        for (place, keys) in &other.keys {
            self.keys
                .entry(place.clone())
                .or_default()
                .extend(keys.iter().cloned());
        }
        self.ciphertexts.extend(other.ciphertexts.clone());
    }
}

impl Placeholders {
    /// Stands for the keys of a Secret that is missing.
    pub const UNKNOWN_KEY: &str = "placeholder-data";

    pub fn new(follows_ciphertext: bool) -> Self {
        Self {
            follows_ciphertext,
            ..Self::default()
        }
    }

    pub fn for_ciphertext(&self, file: &str, path: &str, key: &str, ciphertext: &str) -> String {
        let text = self.stand_in(format!("`{file}`"), path, key);
        if !self.follows_ciphertext {
            return text;
        }
        let digest: [u8; 32] = Sha256::digest(ciphertext).into();
        locked(&self.stood_in)
            .ciphertexts
            .insert(digest, (file.into(), path.into()));
        format!("{text}-{:02x}{:02x}{:02x}", digest[0], digest[1], digest[2])
    }

    /// A DNS label that depends on the key's last part alone.
    pub fn stand_in(&self, place: impl Display, path: &str, key: &str) -> String {
        self.note(place, path);
        let words = key
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let stem = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
        if (1..=MAX_STEM).contains(&stem.len()) {
            return format!("{MARK}{stem}");
        }
        let hash = Sha256::digest(key);
        format!(
            "{MARK}{}{:02x}{:02x}",
            &stem[..stem.len().min(MAX_STEM - 4)],
            hash[0],
            hash[1]
        )
    }

    /// For what no text can stand for.
    pub fn note(&self, place: impl Display, what: &str) {
        locked(&self.stood_in)
            .keys
            .entry(place.to_string())
            .or_default()
            .insert(what.into());
    }

    pub fn is_one(text: &[u8]) -> bool {
        text.starts_with(MARK.as_bytes())
            && text
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-')
    }

    pub fn stood_in(&self) -> StoodIn {
        locked(&self.stood_in).clone()
    }

    /// For an error about a secret value that cannot be had.
    pub fn offer(error: Diagnostic) -> Diagnostic {
        error.with_note("`--placeholder-secrets` renders without it")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_key_gives_a_short_dns_label() {
        let of = |key| Placeholders::default().stand_in("a file", key, key);
        assert_eq!(of("_SECRET__Domain.x"), "placeholder-secret-domain-x");
        assert_eq!(of("é"), "placeholder-4a99");
        let (one, other) = (
            of("A_VERY_LONG_NAME_FOR_A_VALUE_1"),
            of("A_VERY_LONG_NAME_FOR_A_VALUE_2"),
        );
        assert!(one != other && one.len() == 36 && Placeholders::is_one(one.as_bytes()));
    }
}
