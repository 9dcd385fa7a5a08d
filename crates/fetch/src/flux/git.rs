//! A GitRepository.

use base::{Diagnostic, Result, bail, did_you_mean};
use go::semver::Version;
use stage::{RelPath, Wanted};

use super::{Fetched, Flux};
use crate::git::{Remote, add_commit, ask, is_commit};
use crate::index;
use crate::pins::{Kind, Pin, Request};
use crate::snapshot::Snapshot;

#[derive(Clone, Copy)]
pub enum GitRef<'a> {
    /// The branch, which may be empty, only shows in the revision.
    Commit {
        commit: &'a str,
        branch: &'a str,
    },
    /// A whole name, such as `refs/pull/7/head`.
    Name(&'a str),
    Semver(&'a str),
    Tag(&'a str),
    Branch(&'a str),
    /// `HEAD`, a branch, a tag, a whole name or a commit, whichever the repository has.
    Revision(&'a str),
    /// A range over the tags that start with a prefix.
    PrefixedSemver {
        prefix: &'a str,
        range: &'a str,
    },
}

impl GitRef<'_> {
    pub(crate) fn request(self, url: &str) -> Request {
        let (field, wanted) = match self {
            Self::Commit { commit, .. } => ("commit", commit),
            Self::Name(name) => ("name", name),
            Self::Semver(range) => ("semver", range),
            Self::Tag(tag) => ("tag", tag),
            Self::Branch(branch) => ("branch", branch),
            Self::Revision(name) => ("revision", name),
            Self::PrefixedSemver { prefix, range } => {
                ("semver", &*format!("{range} after {prefix}"))
            }
        };
        Request::new(Kind::GitRepository, url, format!("{field} {wanted}"))
    }
}

impl Flux<'_> {
    /// As in Flux, a file in Git LFS stays a pointer.
    pub fn git(self, url: &str, reference: GitRef, has_submodules: bool) -> Result<Fetched> {
        let (wanted, shown) = match reference {
            GitRef::Commit { commit, .. } if !is_commit(commit) => {
                bail!("`ref.commit` must be 40 hexadecimal digits")
            }
            GitRef::Commit { commit, branch } => (commit, branch),
            GitRef::Semver(range) | GitRef::PrefixedSemver { range, .. } => (range, ""),
            GitRef::Name(name)
            | GitRef::Tag(name)
            | GitRef::Branch(name)
            | GitRef::Revision(name) => (name, name),
        };
        let (remote, request) = (
            Remote::new(self.0, url)?.with_ssh_user("git"),
            reference.request(url),
        );
        let known =
            matches!(reference, GitRef::Commit { .. }).then(|| Pin::to(wanted.to_lowercase()));
        let Pin {
            digest, version, ..
        } = self.0.pin(request, known, || match reference {
            GitRef::Semver(range) => highest_tag(&remote, "", range),
            GitRef::PrefixedSemver { prefix, range } => highest_tag(&remote, prefix, range),
            GitRef::Revision(name) => ask(&remote, &Wanted::Named(name.into())),
            GitRef::Tag(tag) => look_up(&remote, "refs/tags/", tag, "tag"),
            GitRef::Branch(branch) => look_up(&remote, "refs/heads/", branch, "branch"),
            _ => look_up(&remote, "", wanted, "reference"),
        })?;
        let (mut snapshot, root) = (Snapshot::default(), RelPath::default());
        add_commit(
            &mut snapshot,
            &remote,
            &digest,
            &root,
            has_submodules.then_some(&root),
            0,
        )?;
        let revision = match version.as_deref().unwrap_or(shown) {
            "" => format!("sha1:{digest}"),
            name => format!("{name}@sha1:{digest}"),
        };
        Ok(Fetched {
            tree: snapshot.into_whole_tree()?,
            revision,
        })
    }
}

fn look_up(remote: &Remote, prefix: &str, name: &str, kind: &str) -> Result<Pin> {
    let whole = format!("{prefix}{name}");
    let refs = remote.refs_with(&whole)?;
    refs.get(&whole).map(Pin::to).ok_or_else(|| {
        Diagnostic::new(format!("it has no {kind} `{name}`")).with_optional_help(did_you_mean(
            name,
            refs.keys().filter_map(|known| known.strip_prefix(prefix)),
        ))
    })
}

fn highest_tag(remote: &Remote, prefix: &str, range: &str) -> Result<Pin> {
    let refs = remote.refs()?;
    let tags = || {
        refs.iter().filter_map(|(name, commit)| {
            Some((
                name.strip_prefix("refs/tags/")?.strip_prefix(prefix)?,
                commit,
            ))
        })
    };
    let (tag, commit) = index::highest(tags().map(|entry| (entry.0, entry)), range, |_| ())?;
    let ties = |other| {
        index::full_version(other)
            .zip(Version::parse(tag))
            .is_some_and(|(a, b)| a.compare(&b).is_eq())
    };
    if let Some((other, _)) =
        tags().find(|(other, its_commit)| *its_commit != commit && ties(other))
    {
        let message = format!(
            "the tags `{tag}` and `{other}` are one version, and choosing by date is not supported"
        );
        return Err(Diagnostic::new(message).with_help("name one of them in `ref.tag`"));
    }
    Ok(Pin {
        version: Some(format!("{prefix}{tag}")),
        ..Pin::to(commit)
    })
}
