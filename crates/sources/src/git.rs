//! The checkout stands for the git sources that name it: its working tree for a branch, and a commit of the local git
//! for a tag or a commit.
//!
//! Under `--locked` a pin goes first, since a lock file promises the same content on each render.

use base::Result;
use fetch::{GitRef, OciArtifact, OciRef, public_url};
use stage::{Location, Remote, Wanted};
use vfs::RelPath;

use crate::checkout::{Checkout, looks_like_commit};
use crate::{Address, Artifact, GitAddress, Place, Resolver};

/// Which files of the checkout a source means.
enum Version {
    /// The text says what the source asks for.
    WorkingTree(String),
    /// A commit, after the tag or branch that led to it.
    Commit { name: String, commit: String },
}

impl Resolver {
    pub(crate) fn in_checkout(&self, address: &Address) -> Result<Option<Artifact>> {
        let root = RelPath::default();
        let (version, folder, has_submodules) = match address {
            Address::Remote(remote) => (self.version_for_remote(remote), &remote.sub_path, true),
            Address::Git(git) => (self.version_for_git(git), &root, git.has_submodules),
            Address::Oci(artifact) => (self.version_for_artifact(artifact), &root, false),
            _ => return Ok(None),
        };
        let Some((version, checkout)) = version else {
            return Ok(None);
        };
        let artifact = match version {
            Version::WorkingTree(what) => {
                let tree = checkout.files(None, folder, has_submodules);
                let tree = tree.map_err(|error| error.prefixed("cannot read the working tree"))?;
                Artifact {
                    tree,
                    revision: None,
                    place: Place::WorkingTree(what),
                }
            }
            Version::Commit { name, commit } => {
                let tree = checkout.files(Some(&commit), folder, has_submodules);
                let tree = tree
                    .map_err(|error| error.prefixed(format!("cannot read the commit {commit}")))?;
                let algorithm = if matches!(address, Address::Git(_)) {
                    "sha1:"
                } else {
                    ""
                };
                let at = if name.is_empty() { "" } else { "@" };
                Artifact {
                    tree,
                    revision: Some(format!("{name}{at}{algorithm}{commit}")),
                    place: Place::Commit,
                }
            }
        };
        Ok(Some(artifact))
    }

    fn version_for_remote(&self, remote: &Remote) -> Option<(Version, &Checkout)> {
        let Location::Git { url, reference, .. } = &remote.location else {
            return None;
        };
        if !remote.is_source || self.fetcher.locks_git(url, reference) {
            return None;
        }
        let checkout = self
            .checkout()
            .filter(|checkout| checkout.has_remote(url))?;
        let version = match reference {
            Wanted::Named(name) if checkout.is_branch(name) => {
                Version::working_tree(&format!("`{name}`"), url)
            }
            Wanted::Named(name) => Version::commit(checkout, "", name)?,
            Wanted::Highest(selection) => {
                let tags = checkout.tags();
                let tag = selection.highest(tags.iter().map(String::as_str)).ok()?;
                Version::commit(checkout, tag, tag)?
            }
        };
        Some((version, checkout))
    }

    fn version_for_git(&self, git: &GitAddress) -> Option<(Version, &Checkout)> {
        let checkout = self.checkout()?;
        if let Some(id) = git.implied_as
            && git.url.is_empty()
        {
            return Some((Version::WorkingTree(id.to_string()), checkout));
        }
        let is_checkout = git.implied_as.is_some() || checkout.has_remote(git.url);
        if !is_checkout || self.fetcher.locks_git_repository(git.url, git.reference) {
            return None;
        }
        let version = match git.reference {
            // Tenants often keep their files on a branch of the platform's repository.
            GitRef::Branch(branch) if !git.is_main_line && checkout.is_apart_from(branch) => {
                return None;
            }
            GitRef::Branch(branch) => {
                Version::working_tree(&format!("the branch `{branch}`"), git.url)
            }
            GitRef::Name(name) if !name.starts_with("refs/tags/") => {
                Version::working_tree(&format!("`{name}`"), git.url)
            }
            GitRef::Name(tag) | GitRef::Tag(tag) => Version::commit(checkout, tag, tag)?,
            GitRef::Commit { commit, branch } if fetch::is_commit(commit) => {
                Version::commit(checkout, branch, commit)?
            }
            GitRef::Commit { .. } => return None,
            GitRef::Revision(name) => Version::of_revision(checkout, name, git.url)?,
            GitRef::Semver(range) => Version::highest_tag(checkout, "", range)?,
            GitRef::PrefixedSemver { prefix, range } => {
                Version::highest_tag(checkout, prefix, range)?
            }
        };
        Some((version, checkout))
    }

    /// A tag that moves is taken for the branch that CI pushes it from. A version or a digest gets no edits.
    fn version_for_artifact(&self, artifact: &OciArtifact) -> Option<(Version, &Checkout)> {
        let OciRef::Tag(tag) = artifact.reference else {
            return None;
        };
        if looks_fixed(tag)
            || !self.is_root_artifact(artifact.url)
            || self.fetcher.locks_artifact(artifact.url, tag)
        {
            return None;
        }
        Some((
            Version::working_tree(&format!("the tag `{tag}`"), artifact.url),
            self.checkout()?,
        ))
    }
}

/// Whether it looks like a version or a commit.
fn looks_fixed(name: &str) -> bool {
    let has_version = name
        .as_bytes()
        .windows(3)
        .any(|text| matches!(text, [b'0'..=b'9', b'.', b'0'..=b'9']));
    has_version || looks_like_commit(name)
}

impl Version {
    fn working_tree(reference: &str, url: &str) -> Self {
        Self::WorkingTree(format!("{reference} of {}", public_url(url)))
    }

    /// A pull request's clone knows no branch, so a name that looks like neither a version nor a commit counts as one.
    fn of_revision(checkout: &Checkout, name: &str, url: &str) -> Option<Self> {
        let is_fixed = || {
            looks_fixed(name) || name.starts_with("refs/tags/") || checkout.commit(name).is_some()
        };
        if !checkout.is_branch(name) && is_fixed() {
            return Self::commit(checkout, "", name);
        }
        let is_apart = checkout.is_apart_from(name.trim_start_matches("refs/heads/"));
        (!is_apart).then(|| Self::working_tree(&format!("`{name}`"), url))
    }

    fn highest_tag(checkout: &Checkout, prefix: &str, range: &str) -> Option<Self> {
        let tags = checkout.tags();
        let versions = tags
            .iter()
            .filter_map(|tag| Some((tag.strip_prefix(prefix)?, tag)));
        let tag = fetch::highest(versions, range, |_| ()).ok()?;
        Self::commit(checkout, tag, tag)
    }

    /// `None` if the local git lacks it, so that it is fetched.
    fn commit(checkout: &Checkout, name: &str, wanted: &str) -> Option<Self> {
        Some(Self::Commit {
            name: name.into(),
            commit: checkout.commit(wanted)?,
        })
    }
}
