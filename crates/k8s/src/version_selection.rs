//! How Carvel chooses among versions: tags of git and of images, and Packages.
//!
//! It is not Helm's dialect. Versions have three parts, terms are plain comparisons, and build
//! metadata is ordered.

use std::cmp::Ordering;
use std::fmt;

use base::{Diagnostic, Result};
use go::semver::Version;
use schemars::JsonSchema;
use serde::Deserialize;

/// `refSelection` or `tagSelection`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SemverField {
    pub semver: VersionSelection,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VersionSelection {
    pub constraints: String,
    pub prereleases: Option<Prereleases>,
}

/// With no identifiers, every prerelease passes.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Prereleases {
    identifiers: Vec<String>,
}

impl VersionSelection {
    /// The highest that passes; of equal ones, the last. Names that are no versions are skipped.
    pub fn highest<'a>(&self, candidates: impl IntoIterator<Item = &'a str>) -> Result<&'a str> {
        let constraints = Constraints::parse(&self.constraints)?;
        let mut versions: Vec<_> = candidates
            .into_iter()
            .filter_map(|name| Some((Version::parse_whole(name)?, name)))
            .collect();
        versions.sort_by(|(a, _), (b, _)| compare(a, b));
        let passes =
            |version: &Version| self.admits_prerelease(version) && constraints.admit(version);
        versions
            .iter()
            .rfind(|(version, _)| passes(version))
            .map(|(_, name)| *name)
            .ok_or_else(|| {
                let highest: Vec<_> = versions
                    .iter()
                    .rev()
                    .take(5)
                    .map(|(_, name)| *name)
                    .collect();
                Diagnostic::new(format!("no version fits `{self}`")).with_help(match highest[..] {
                    [] => "there is no version of three numbers, such as 1.2.3".to_owned(),
                    _ => format!("the highest are: {}", highest.join(", ")),
                })
            })
    }

    fn admits_prerelease(&self, version: &Version) -> bool {
        let words = || {
            version
                .prerelease
                .split('.')
                .filter(|part| part.parse::<u64>().is_err())
        };
        let is_wanted = |Prereleases { identifiers }: &Prereleases| {
            identifiers.is_empty()
                || words().any(|word| identifiers.iter().any(|wanted| wanted == word))
        };
        version.prerelease.is_empty() || self.prereleases.as_ref().is_some_and(is_wanted)
    }

    /// For a version that is given, and not chosen: only the constraints count.
    pub fn admits(&self, version: &str) -> Result<bool> {
        let parsed = Version::parse_whole(version)
            .ok_or_else(|| format!("`{version}` is not a version of three numbers"))?;
        Ok(Constraints::parse(&self.constraints)?.admit(&parsed))
    }

    pub fn names_one_version(&self) -> bool {
        Version::parse_whole(&self.constraints).is_some()
    }
}

/// Lock files hold this text.
impl fmt::Display for VersionSelection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.constraints.is_empty() {
            "any"
        } else {
            &self.constraints
        })?;
        match &self.prereleases {
            Some(Prereleases { identifiers }) if identifiers.is_empty() => {
                write!(f, " with prereleases")
            }
            Some(Prereleases { identifiers }) => {
                write!(f, " with prereleases {}", identifiers.join(","))
            }
            None => Ok(()),
        }
    }
}

fn compare(a: &Version, b: &Version) -> Ordering {
    fn build(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
        version
            .metadata
            .split_terminator('.')
            .map(|part| part.parse().map_err(|_| part))
    }
    a.compare(b).then_with(|| build(a).cmp(build(b)))
}

/// Alternatives, each of terms that must all hold.
struct Constraints(Vec<Vec<Term>>);

struct Term {
    holds: fn(Ordering) -> bool,
    first: Version,
    /// For a wildcard, the first version past it.
    end: Option<Version>,
}

impl Constraints {
    fn parse(text: &str) -> Result<Self> {
        let terms = |alternative: &str| {
            let (mut words, mut terms) = (alternative.split_whitespace(), Vec::new());
            while let Some(word) = words.next() {
                let version = word.trim_start_matches(['<', '>', '=', '!']);
                let operator = &word[..word.len() - version.len()];
                terms.push(Term::parse(
                    operator,
                    if version.is_empty() {
                        words.next()?
                    } else {
                        version
                    },
                )?);
            }
            (!terms.is_empty() || text.is_empty()).then_some(terms)
        };
        text.split("||").map(terms).collect::<Option<_>>().map(Self).ok_or_else(|| {
            Diagnostic::new(format!("`{text}` is not a version constraint"))
                .with_help("write terms such as `>=1.2.0 <2.0.0 || 3.x`; there is no `v`, `^`, `~`, `*` or comma")
        })
    }

    fn admit(&self, version: &Version) -> bool {
        self.0.iter().any(|terms| {
            terms
                .iter()
                .all(|term| (term.holds)(term.place_of(version)))
        })
    }
}

impl Term {
    fn parse(operator: &str, text: &str) -> Option<Self> {
        let holds = match operator {
            "" | "=" | "==" => Ordering::is_eq,
            "!" | "!=" => Ordering::is_ne,
            "<" => Ordering::is_lt,
            "<=" => Ordering::is_le,
            ">" => Ordering::is_gt,
            ">=" => Ordering::is_ge,
            _ => return None,
        };
        let of = |numbers| Version {
            numbers,
            ..Version::default()
        };
        let number = |digits: &str| digits.parse::<u32>().ok().map(u64::from);
        let (first, end) = match text.split('.').collect::<Vec<_>>()[..] {
            [major, "x"] | [major, "x", "x"] => (
                of([number(major)?, 0, 0]),
                Some(of([number(major)? + 1, 0, 0])),
            ),
            [major, minor, "x"] => {
                let (major, minor) = (number(major)?, number(minor)?);
                (of([major, minor, 0]), Some(of([major, minor + 1, 0])))
            }
            _ => (
                Version::parse_whole(text).filter(|_| !text.starts_with('v'))?,
                None,
            ),
        };
        Some(Self { holds, first, end })
    }

    fn place_of(&self, version: &Version) -> Ordering {
        match (compare(version, &self.first), &self.end) {
            (Ordering::Greater, Some(end)) if compare(version, end).is_lt() => Ordering::Equal,
            (place, _) => place,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TAGS: [&str; 8] = [
        "latest",
        "3.0",
        "v1.4.0",
        "1.4.0+a.10",
        "1.4.0+a.2",
        "1.5.1",
        "2.0.0-rc.1",
        "2.0.0-beta",
    ];

    fn highest(constraints: &str, identifiers: Option<&[&str]>) -> Option<&'static str> {
        let prereleases = identifiers.map(|list| Prereleases {
            identifiers: list.iter().map(|&id| id.into()).collect(),
        });
        VersionSelection {
            constraints: constraints.into(),
            prereleases,
        }
        .highest(TAGS)
        .ok()
    }

    #[test]
    fn terms_are_plain_comparisons() {
        assert_eq!(highest("", None), Some("1.5.1"));
        assert_eq!(highest("1.4.x", None), Some("1.4.0+a.10"));
        assert_eq!(highest("1.4.0", None), Some("v1.4.0"));
        assert_eq!(
            highest("> 9.0.0 || >=1.0.0 <1.4.0+a.3", None),
            Some("1.4.0+a.2")
        );
        assert_eq!(highest(">1.x", None), None);
    }

    #[test]
    fn prereleases_must_be_asked_for() {
        assert_eq!(highest("<2.0.0", Some(&[])), Some("2.0.0-rc.1"));
        assert_eq!(highest("", Some(&["beta"])), Some("2.0.0-beta"));
    }

    #[test]
    fn other_dialects_are_refused() {
        for text in [
            "^1.0.0",
            "~1.4",
            "*",
            ">=1.0.0, <2.0.0",
            "v1.4.0",
            "1.4",
            "1.x ||",
            ">=",
        ] {
            assert!(Constraints::parse(text).is_err(), "{text}");
        }
    }
}
