//! Which of the repositories that the input files name is the checkout, and which a bare `--source` stands for.
//!
//! The remotes of a fork's clone do not name the repository that its files name, so the files must tell.

use std::path::{Path, PathBuf};

use base::{Diagnostic, Result};
use fetch::public_url;
use k8s::Identity;

use crate::Resolver;
use crate::checkout::Checkout;
use crate::overrides::is_same_url;

/// An input's use of a source.
#[derive(Clone)]
pub struct SourceUse {
    /// The object by which `--source` names it.
    pub id: Identity,
    /// `None` if nothing says where it is.
    pub url: Option<String>,
    /// The folders that are read, if it is a git repository or the artifact of one.
    pub paths: Vec<String>,
    /// Whether it has the name that its controller gives to the repository that it was installed from.
    pub is_bootstrap: bool,
}

impl SourceUse {
    /// A source of which nothing says where it is.
    pub fn unplaced(id: Identity) -> Self {
        Self {
            id,
            url: None,
            paths: Vec::new(),
            is_bootstrap: false,
        }
    }

    /// A folder that only one side of a diff has must not make the sides disagree, so the disk decides.
    fn folders_in(&self, checkout: &Checkout) -> Vec<PathBuf> {
        let paths = self
            .paths
            .iter()
            .map(|path| checkout.top().join(path.trim_start_matches('/')));
        paths.filter_map(|path| path.canonicalize().ok()).collect()
    }

    fn folders_below_top(&self, checkout: &Checkout) -> Vec<PathBuf> {
        let top = checkout.top().canonicalize().ok();
        let mut folders = self.folders_in(checkout);
        folders.retain(|folder| {
            top.as_ref()
                .is_some_and(|top| folder != top && folder.starts_with(top))
        });
        folders
    }
}

impl Resolver {
    /// Says which sources the input files use. `chosen` are those of the objects that the user asked for.
    pub fn set_uses(&self, all: Vec<SourceUse>, chosen: Vec<SourceUse>) -> Result<()> {
        self.uses.get_or_init(|| all);
        if let Some(folder) = self.overrides.bare() {
            self.overrides.bind_bare(self.meant_by(folder, chosen)?);
        }
        Ok(())
    }

    pub(crate) fn checkout(&self) -> Option<&Checkout> {
        let open = || {
            let mut checkout = Checkout::around(&self.files, &self.inputs)?;
            if let Some(url) = self.root_url(&checkout) {
                checkout.add_remote(url);
            }
            Some(checkout)
        };
        self.checkout.get_or_init(open).as_ref()
    }

    /// The URL under which the inputs know this checkout, if no remote tells it.
    fn root_url(&self, checkout: &Checkout) -> Option<&str> {
        let uses: Vec<_> = self
            .uses
            .get()?
            .iter()
            .filter_map(|source| Some((source, source.url.as_deref()?)))
            .filter(|(_, url)| !url.starts_with("oci://"))
            .collect();
        if uses.iter().any(|(_, url)| checkout.has_remote(url)) {
            return None;
        }
        let folders = |source: &SourceUse| source.folders_in(checkout);
        if let Some((_, url)) = uses
            .iter()
            .find(|(source, _)| source.is_bootstrap && !folders(source).is_empty())
        {
            return Some(url);
        }
        let mut applying = uses
            .iter()
            .filter(|(source, _)| self.applies_input(source, checkout));
        let (_, url) = applying.next()?;
        applying
            .all(|(_, other)| is_same_url(url, other))
            .then_some(url)
    }

    /// Whether the cluster is installed from this OCI artifact, and the checkout has the folder that it reads there.
    /// An artifact may be pushed from any folder, so the top is no sign.
    pub(crate) fn is_root_artifact(&self, url: &str) -> bool {
        let is_root = |source: &&SourceUse| {
            source.is_bootstrap
                && source
                    .url
                    .as_deref()
                    .is_some_and(|own| is_same_url(own, url))
        };
        self.uses
            .get()
            .into_iter()
            .flatten()
            .filter(is_root)
            .any(|source| {
                self.checkout()
                    .is_some_and(|checkout| !source.folders_below_top(checkout).is_empty())
            })
    }

    /// Whether a folder that it reads holds an input. Every repository has a top, so that one is no sign.
    fn applies_input(&self, source: &SourceUse, checkout: &Checkout) -> bool {
        let folders = source.folders_below_top(checkout);
        let mut inputs = self
            .inputs
            .iter()
            .filter_map(|path| path.canonicalize().ok());
        inputs.any(|input| folders.iter().any(|folder| input.starts_with(folder)))
    }

    /// A bare folder stands for one repository.
    fn meant_by(&self, folder: &Path, chosen: Vec<SourceUse>) -> Result<Vec<SourceUse>> {
        if are_one(&chosen) {
            return Ok(chosen);
        }
        let checkout = Checkout::around(&self.files, &[folder.to_owned()]);
        let is_remote = |source: &SourceUse| match (&checkout, &source.url) {
            (Some(checkout), Some(url)) => checkout.has_remote(url),
            _ => false,
        };
        let tests: [&dyn Fn(&SourceUse) -> bool; 3] =
            [&is_remote, &|source| source.is_bootstrap, &|source| {
                !source.paths.is_empty()
            }];
        for is_meant in tests {
            let meant: Vec<_> = chosen
                .iter()
                .filter(|source| is_meant(source))
                .cloned()
                .collect();
            if !meant.is_empty() && are_one(&meant) {
                let unplaced = chosen.iter().filter(|source| {
                    source.url.is_none() && (source.is_bootstrap || source.paths.is_empty())
                });
                return Ok(meant.into_iter().chain(unplaced.cloned()).collect());
            }
        }
        let mut urls: Vec<_> = chosen
            .iter()
            .filter_map(|source| source.url.as_deref().map(public_url))
            .collect();
        urls.sort();
        urls.dedup();
        let message = format!(
            "`--source {}` cannot stand for several sources: {}",
            folder.display(),
            urls.join(", ")
        );
        Err(Diagnostic::new(message)
            .with_help("name one, as in `--source NAME=DIR` or `--source URL=DIR`"))
    }
}

/// A source without a URL may be any repository, unless it is the bootstrap's and another has a URL.
fn are_one(sources: &[SourceUse]) -> bool {
    let mut urls = sources.iter().filter_map(|source| source.url.as_deref());
    let Some(first) = urls.next() else {
        return true;
    };
    urls.all(|url| is_same_url(first, url))
        && !sources
            .iter()
            .any(|source| source.url.is_none() && source.is_bootstrap)
}
