//! Semantic versions.

use std::cmp::Ordering;

use base::{Diagnostic, Result, bail};
use go::semver::{Range, Version, is_valid_metadata, is_valid_prerelease};

use crate::function::from_arg;
use crate::{Args, Field, IntType, Library, Object, Text, Value};

pub fn register(library: &mut Library) {
    library.add("semver", |text: Text| {
        parse(&text).map(|version| {
            Value::object(Semver {
                version,
                original: text.to_string(),
                is_pointer: true,
            })
        })
    });
    library.add("semverCompare", |range: Text, version: Text| {
        let Some(parsed) = Range::parse(&range.lossy()) else {
            bail!("`{range}` is not a version range")
        };
        Ok(parsed.contains(&parse(&version)?))
    });
}

fn parse(text: &Text) -> Result<Version> {
    Version::parse(&text.lossy())
        .ok_or_else(|| Diagnostic::new(format!("`{text}` is not a semantic version")))
}

#[derive(Clone)]
struct Semver {
    version: Version,
    original: String,
    /// The methods that make a new version give a struct, which has fewer methods.
    is_pointer: bool,
}

from_arg! {
    Semver, "a version from `semver`", |arg| arg.value.as_ref()?.downcast::<Self>().filter(|found| found.is_pointer).cloned();
}

impl Semver {
    fn derived(&self, version: Version) -> Value {
        let prefix = if self.original.starts_with('v') {
            "v"
        } else {
            ""
        };
        Value::object(Self {
            original: format!("{prefix}{version}"),
            version,
            is_pointer: false,
        })
    }

    /// The next patch of a prerelease is its release.
    fn incremented(&self, place: usize) -> Value {
        let mut numbers = self.version.numbers;
        numbers[place] = numbers[place]
            .saturating_add(u64::from(place < 2 || self.version.prerelease.is_empty()));
        numbers[place + 1..].fill(0);
        self.derived(Version {
            numbers,
            ..Version::default()
        })
    }

    fn number(&self, place: usize) -> Value {
        Value::Int(self.version.numbers[place].cast_signed(), IntType::Uint64)
    }
}

fn label(text: &Text, is_valid: fn(&str) -> bool) -> Result<String> {
    if !text.is_empty() && !is_valid(&text.lossy()) {
        bail!("`{text}` cannot be part of a semantic version");
    }
    Ok(text.to_string())
}

impl Object for Semver {
    fn type_name(&self) -> &'static str {
        if self.is_pointer {
            "*semver.Version"
        } else {
            "semver.Version"
        }
    }

    fn fields(&self) -> Vec<Field> {
        vec![Field::new("original", self.original.as_str())]
    }

    fn call_method(&self, args: &mut Args) -> Option<Result<Value>> {
        let version = &self.version;
        let test = |holds: fn(Ordering) -> bool| {
            move |other: Semver| holds(version.compare(&other.version))
        };
        Some(match args.call.name {
            b"Major" => args.apply(|| self.number(0)),
            b"Minor" => args.apply(|| self.number(1)),
            b"Patch" => args.apply(|| self.number(2)),
            b"Prerelease" => args.apply(|| version.prerelease.clone()),
            b"Metadata" => args.apply(|| version.metadata.clone()),
            b"String" => args.apply(|| version.to_string()),
            b"IncMajor" => args.apply(|| self.incremented(0)),
            b"IncMinor" => args.apply(|| self.incremented(1)),
            b"IncPatch" => args.apply(|| self.incremented(2)),
            b"SetPrerelease" => args.apply(|text: Text| {
                label(&text, is_valid_prerelease).map(|prerelease| {
                    self.derived(Version {
                        prerelease,
                        ..version.clone()
                    })
                })
            }),
            b"SetMetadata" => args.apply(|text: Text| {
                label(&text, is_valid_metadata).map(|metadata| {
                    self.derived(Version {
                        metadata,
                        ..version.clone()
                    })
                })
            }),
            _ if !self.is_pointer => return None,
            b"Original" => args.apply(|| self.original.clone()),
            b"Compare" => {
                args.apply(|other: Semver| Value::int(version.compare(&other.version) as i64))
            }
            b"Equal" => args.apply(test(Ordering::is_eq)),
            b"LessThan" => args.apply(test(Ordering::is_lt)),
            b"LessThanEqual" => args.apply(test(Ordering::is_le)),
            b"GreaterThan" => args.apply(test(Ordering::is_gt)),
            b"GreaterThanEqual" => args.apply(test(Ordering::is_ge)),
            _ => return None,
        })
    }

    fn to_text(&self) -> Option<String> {
        Some(self.version.to_string())
    }

    fn marshalled(&self) -> Option<String> {
        self.to_text()
    }
}
