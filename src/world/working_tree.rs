//! The checkout around the `-f` files stands for the git sources that name it.
//!
//! Under `--locked` a pin goes first, since a lock file promises the same content on each render.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use base::{Diagnostic, Result, locked};
use fetch::{Checkout, Fetcher, GitRef, public_url};
use k8s::Identity;
use stage::{Location, RelPath, Remote, Tree, Wanted};

use super::Notices;

/// The GitRepository that `flux bootstrap` or Flux's operator makes for the repository itself.
const BOOTSTRAP_SOURCE: &str = "flux-system";
const HINT: &str = "`--remote` fetches instead";

pub struct WorkingTree {
    files: vfs::FileSystem,
    /// Empty with `--remote`.
    inputs: Vec<PathBuf>,
    checkout: OnceLock<Option<Checkout>>,
    /// What it has stood for.
    replaced: Mutex<BTreeSet<String>>,
    notices: Notices,
}

/// What a source asks for.
pub struct Replaced {
    what: String,
    /// A branch will get the working tree's edits. A tag or commit will not.
    is_pinned: bool,
}

impl WorkingTree {
    pub fn around(files: &vfs::FileSystem, inputs: &[PathBuf], notices: &Notices) -> Self {
        Self {
            files: files.clone(),
            inputs: inputs.into(),
            checkout: OnceLock::new(),
            replaced: Mutex::default(),
            notices: notices.clone(),
        }
    }

    fn checkout(&self) -> Option<&Checkout> {
        self.checkout
            .get_or_init(|| Checkout::around(&self.files, &self.inputs))
            .as_ref()
    }

    pub fn for_app(&self, remote: &Remote, fetcher: &Fetcher) -> Option<Replaced> {
        let Remote {
            location:
                Location::Git {
                    url,
                    reference: wanted,
                    ..
                },
            is_source: true,
            ..
        } = remote
        else {
            return None;
        };
        let checkout = self
            .checkout()
            .filter(|it| it.has_remote(url) && !fetcher.locks_git(url, wanted))?;
        Some(match wanted {
            Wanted::Named(name) => {
                Replaced::new(format!("`{name}`"), url, !checkout.is_branch(name))
            }
            Wanted::Highest(_) => Replaced::new("the highest tag".into(), url, true),
        })
    }

    pub fn for_flux(
        &self,
        name: &str,
        url: &str,
        reference: GitRef,
        fetcher: &Fetcher,
    ) -> Option<Replaced> {
        let checkout = self
            .checkout()
            .filter(|it| it.has_remote(url) && !fetcher.locks_git_repository(url, reference))?;
        let (what, is_pinned) = match reference {
            // Tenants often keep their files on a branch of the platform's repository.
            GitRef::Branch(branch)
                if name != BOOTSTRAP_SOURCE && checkout.is_apart_from(branch) =>
            {
                return None;
            }
            GitRef::Branch(branch) => (format!("the branch `{branch}`"), false),
            GitRef::Name(name) => (format!("`{name}`"), name.starts_with("refs/tags/")),
            GitRef::Tag(tag) => (format!("the tag `{tag}`"), true),
            GitRef::Semver(range) => (format!("the highest tag in `{range}`"), true),
            GitRef::Commit { commit, .. } => (format!("the commit {commit}"), true),
        };
        Some(Replaced::new(what, url, is_pinned))
    }

    pub fn for_undefined(&self, id: &Identity) -> Option<Replaced> {
        let has_name = id.kind == "GitRepository" && id.name == BOOTSTRAP_SOURCE;
        has_name.then(|| self.checkout())?.map(|_| Replaced {
            what: id.to_string(),
            is_pinned: false,
        })
    }

    pub fn read(&self, replaced: Replaced, folder: &RelPath, has_submodules: bool) -> Result<Tree> {
        let checkout = self.checkout().ok_or("there is no working tree")?;
        if replaced.is_pinned {
            let message = format!(
                "a source is pinned to {}, but the working tree is rendered",
                replaced.what
            );
            let warning = Diagnostic::new(message)
                .with_note("the cluster gets what is pinned, which may differ");
            self.notices.warn(warning.with_help(HINT));
        }
        locked(&self.replaced).insert(replaced.what);
        checkout
            .files(folder, has_submodules)
            .map_err(|error| error.prefixed("cannot read the working tree"))
    }

    /// What to tell the user, once all is rendered.
    pub fn notice(&self) -> Option<Diagnostic> {
        let replaced = Vec::from_iter(std::mem::take(&mut *locked(&self.replaced)));
        let top = self
            .checkout
            .get()?
            .as_ref()
            .filter(|_| !replaced.is_empty())?
            .top()
            .display();
        let message = format!(
            "the working tree `{top}`, with its uncommitted edits, stands for {}",
            replaced.join(", ")
        );
        Some(Diagnostic::new(message).with_help(HINT))
    }
}

impl Replaced {
    fn new(reference: String, url: &str, is_pinned: bool) -> Self {
        Self {
            what: format!("{reference} of {}", public_url(url)),
            is_pinned,
        }
    }
}
