//! `--source`: folders and archives that stand for what would be fetched.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use base::{Diagnostic, Result, bail, did_you_mean};
use k8s::Identity;

use crate::SourceUse;
use crate::checkout::Address;

#[derive(Default)]
pub struct Overrides {
    /// The most exact comes first.
    entries: Vec<Entry>,
    /// The sources that the folder without a name stands for.
    bare_targets: OnceLock<Vec<SourceUse>>,
}

struct Entry {
    target: Target,
    path: PathBuf,
    is_used: AtomicBool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Object(Identity),
    Name(String),
    Url(String),
    Bare,
}

impl Overrides {
    /// Each is `PATH`, `NAME=PATH`, `KIND/NAMESPACE/NAME=PATH` or `URL=PATH`. `kind_of` gives the group and kind
    /// that a word stands for.
    pub fn new(given: &[PathBuf], kind_of: &dyn Fn(&str) -> Option<Identity>) -> Result<Self> {
        let mut entries: Vec<Entry> = Vec::new();
        for argument in given {
            let (target, path) = split(argument, kind_of);
            if let Some(earlier) = entries.iter().find(|entry| entry.target == target) {
                bail!(
                    "`--source {}` stands for the same content as `{}`",
                    argument.display(),
                    earlier.path.display()
                );
            }
            entries.push(Entry {
                target,
                path,
                is_used: AtomicBool::new(false),
            });
        }
        entries.sort_by(|one, other| one.target.cmp(&other.target));
        Ok(Self {
            entries,
            bare_targets: OnceLock::new(),
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|entry| entry.path.as_path())
    }

    /// What stands for the source with this name or URL.
    pub fn find(&self, id: Option<&Identity>, url: Option<&str>) -> Option<&Path> {
        let entry = self.entries.iter().find(|entry| match &entry.target {
            Target::Object(named) => id == Some(named),
            Target::Name(name) => id.is_some_and(|id| id.name == *name),
            Target::Url(named) => url.is_some_and(|url| is_same_url(named, url)),
            Target::Bare => id.is_some_and(|id| self.is_bare_target(id, url)),
        })?;
        entry.is_used.store(true, Ordering::Relaxed);
        Some(&entry.path)
    }

    /// Says of each entry that nothing has used it, unless one of the `known` objects has its name. With a misspelt
    /// name, other content is rendered than the user meant.
    pub fn unused(&self, known: &[&Identity], holders: &str) -> Vec<Diagnostic> {
        let mut complaints = Vec::new();
        for entry in self
            .entries
            .iter()
            .filter(|entry| !entry.is_used.load(Ordering::Relaxed))
        {
            let (name, wording) = match &entry.target {
                Target::Object(id) if !known.contains(&id) => (id.to_string(), "is that one"),
                Target::Name(name) if known.iter().all(|id| id.name != *name) => {
                    (name.clone(), "has that name")
                }
                Target::Url(url) => (fetch::public_url(url), "has that URL"),
                _ => continue,
            };
            let complaint = Diagnostic::new(format!(
                "`--source` names `{name}`, but no {holders} {wording}"
            ));
            complaints.push(
                complaint.with_optional_help(did_you_mean(&name, known.iter().map(|id| &id.name))),
            );
        }
        complaints
    }

    pub(crate) fn bare(&self) -> Option<&Path> {
        let entry = self
            .entries
            .iter()
            .find(|entry| entry.target == Target::Bare)?;
        Some(&entry.path)
    }

    pub(crate) fn bind_bare(&self, targets: Vec<SourceUse>) {
        self.bare_targets.get_or_init(|| targets);
    }

    fn is_bare_target(&self, id: &Identity, url: Option<&str>) -> bool {
        let has_url = |target: &SourceUse| {
            target
                .url
                .as_deref()
                .zip(url)
                .is_some_and(|(own, url)| is_same_url(own, url))
        };
        let mut targets = self.bare_targets.get().into_iter().flatten();
        targets.any(|target| target.id == *id || target.id.kind == id.kind && has_url(target))
    }
}

/// A path with a `=` in its name is written `./a=b`.
fn split(argument: &Path, kind_of: &dyn Fn(&str) -> Option<Identity>) -> (Target, PathBuf) {
    let bare = (Target::Bare, argument.to_owned());
    let Some((name, path)) = argument.to_str().and_then(|text| text.split_once('=')) else {
        return bare;
    };
    let host = name.split('/').next().unwrap_or(name);
    let target = match name.split('/').collect::<Vec<_>>()[..] {
        _ if name.contains('\\') => return bare,
        // Both `https://host` and `git@host:path` have a colon before the first slash.
        _ if host.contains(':') => Target::Url(name.into()),
        [_] => Target::Name(name.into()),
        [kind, namespace, name] if let Some(kind) = kind_of(kind) => Target::Object(Identity {
            namespace: namespace.into(),
            name: name.into(),
            ..kind
        }),
        // An image's name has no scheme.
        _ if host.contains('.') && !host.starts_with('.') && !argument.exists() => {
            Target::Url(name.into())
        }
        _ => return bare,
    };
    (target, path.into())
}

/// Whether two URLs name one repository, whatever their spelling.
pub fn is_same_url(one: &str, other: &str) -> bool {
    fn plain(url: &str) -> &str {
        url.trim_start_matches("oci://").trim_end_matches('/')
    }
    let addresses = Address::parse(one).zip(Address::parse(other));
    plain(one) == plain(other) || addresses.is_some_and(|(one, other)| one.is_same(&other))
}
