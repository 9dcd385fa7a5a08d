//! Versions and ranges in Helm's dialect, which is that of Masterminds' `semver` package.

mod range;

use std::cmp::Ordering;
use std::fmt;

pub use range::Range;

/// Looser than the standard: a `v` may lead, and the minor and patch numbers may be left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version {
    pub numbers: [u64; 3],
    pub prerelease: String,
    pub metadata: String,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let (numbers, mut version) = Self::split_labels(text)?;
        for (place, digits) in numbers.split('.').enumerate() {
            *version.numbers.get_mut(place)? = digits.parse().ok()?;
        }
        Some(version)
    }

    /// Only with all three numbers, and none of them padded.
    pub fn parse_whole(text: &str) -> Option<Self> {
        Self::parse(text)
            .filter(|version| version.to_string() == text.strip_prefix('v').unwrap_or(text))
    }

    /// The text of the numbers, and a version with the rest filled in.
    fn split_labels(text: &str) -> Option<(&str, Self)> {
        fn cut(text: &str, mark: char, is_valid: fn(&str) -> bool) -> Option<(&str, String)> {
            match text.split_once(mark) {
                Some((head, label)) => is_valid(label).then(|| (head, label.to_owned())),
                None => Some((text, String::new())),
            }
        }
        let (text, metadata) = cut(
            text.strip_prefix('v').unwrap_or(text),
            '+',
            is_valid_metadata,
        )?;
        let (numbers, prerelease) = cut(text, '-', is_valid_prerelease)?;
        Some((
            numbers,
            Self {
                numbers: [0; 3],
                prerelease,
                metadata,
            },
        ))
    }

    /// The standard's precedence, in which metadata does not count.
    pub fn compare(&self, other: &Self) -> Ordering {
        fn identifiers(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version
                .prerelease
                .split('.')
                .map(|part| part.parse().map_err(|_| part))
        }
        let rank = |version: &Self| (version.numbers, version.prerelease.is_empty());
        rank(self)
            .cmp(&rank(other))
            .then_with(|| identifiers(self).cmp(identifiers(other)))
    }
}

pub fn is_valid_metadata(label: &str) -> bool {
    label.split('.').all(|part| {
        !part.is_empty() && part.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
    })
}

pub fn is_valid_prerelease(label: &str) -> bool {
    let is_padded_number = |part: &str| {
        part.len() > 1 && part.starts_with('0') && part.bytes().all(|b| b.is_ascii_digit())
    };
    is_valid_metadata(label) && !label.split('.').any(is_padded_number)
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(f, "{major}.{minor}.{patch}")?;
        let labels = [('-', &self.prerelease), ('+', &self.metadata)];
        labels
            .iter()
            .filter(|(_, label)| !label.is_empty())
            .try_for_each(|(mark, label)| write!(f, "{mark}{label}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_forms_are_filled_in() {
        assert_eq!(
            Version::parse("v1.02-rc.1+b").unwrap().to_string(),
            "1.2.0-rc.1+b"
        );
        for text in ["", "1.2.3.4", "1.x", "1.0.0-01", "1.0.0-", " 1"] {
            assert_eq!(Version::parse(text), None, "{text}");
        }
    }

    #[test]
    fn precedence() {
        let rising = [
            "1.0.0-2",
            "1.0.0-10",
            "1.0.0-a",
            "1.0.0-a.1",
            "1.0.0",
            "1.0.1",
        ]
        .map(|v| Version::parse(v).unwrap());
        assert!(
            rising
                .windows(2)
                .all(|pair| pair[0].compare(&pair[1]).is_lt())
        );
    }
}
