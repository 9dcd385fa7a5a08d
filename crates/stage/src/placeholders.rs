//! Stand-ins for secret values, for a run that has no keys and no cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Mutex;

use base::{Diagnostic, locked};
use sha2::{Digest, Sha256};

const MARK: &str = "placeholder-";
/// A placeholder may end up in a name, which has 63 characters at most.
const MAX_STEM: usize = 24;

/// The keys that were stood in for, by the file or Secret that holds the real values.
#[derive(Default)]
pub struct Placeholders(Mutex<BTreeMap<String, BTreeSet<String>>>);

impl Placeholders {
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
        locked(&self.0)
            .entry(place.to_string())
            .or_default()
            .insert(what.into());
    }

    /// For Secrets that have turned up since.
    pub fn forget(&self, places: impl Iterator<Item = impl Display>) {
        let mut noted = locked(&self.0);
        places.for_each(|place| drop(noted.remove(&place.to_string())));
    }

    pub fn is_one(text: &[u8]) -> bool {
        text.starts_with(MARK.as_bytes())
            && text
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-')
    }

    pub fn listing(&self) -> Vec<Diagnostic> {
        let line = |(place, keys): (&String, &BTreeSet<String>)| {
            let keys = keys
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join(", ");
            Diagnostic::new(format!("placeholders stand for {place}: {keys}"))
        };
        locked(&self.0).iter().map(line).collect()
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
