//! Finds the files of a source, for every controller in the same order: a folder that `--source` gives, the
//! checkout, and then the lock file, the cache and the network.

mod checkout;
mod folders;
mod git;
mod overrides;
mod request;
mod root;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use base::{Memo, Result, Secrecy};
use fetch::{Fetched, Fetcher, Index, public_url};
use vfs::{File, FileSystem, RelPath, Tree};

pub use checkout::{Checkout, Revision};
pub use overrides::{Overrides, is_same_url};
pub use request::{
    Access, Address, Artifact, ChartAddress, GitAddress, Place, Request, image_as_sent,
};
pub use root::SourceUse;

/// One for each side of a run.
pub struct Resolver {
    pub overrides: Overrides,
    pub fetcher: Arc<Fetcher>,
    files: FileSystem,
    /// The checkout is the one around these. They are empty with `--remote`.
    inputs: Vec<PathBuf>,
    /// The sources that the input files use.
    uses: OnceLock<Vec<SourceUse>>,
    checkout: OnceLock<Option<Checkout>>,
    /// The trees of `--source`, by their path and whether they are read as a repository.
    folders: Memo<(PathBuf, bool), Result<Tree>>,
    indexes: Memo<PathBuf, Result<Arc<Index>>>,
}

impl Resolver {
    pub fn new(
        files: FileSystem,
        inputs: Vec<PathBuf>,
        overrides: Overrides,
        fetcher: Arc<Fetcher>,
    ) -> Self {
        Self {
            overrides,
            fetcher,
            files,
            inputs,
            uses: OnceLock::new(),
            checkout: OnceLock::new(),
            folders: Memo::default(),
            indexes: Memo::default(),
        }
    }

    /// What a folder or the checkout has for the request. `None` if it must be fetched.
    pub fn local(&self, request: &Request) -> Result<Option<Artifact>> {
        if let Some(path) = self
            .overrides
            .find(request.name, request.address.url().as_deref())
        {
            return self.in_folder(path, &request.address).map(Some);
        }
        self.in_checkout(&request.address)
    }

    pub fn remote(&self, address: &Address, access: &Access) -> Result<Artifact> {
        let flux = self.fetcher.flux(&access.login);
        let policy = access.policy.as_ref();
        let of_file = |file| (Tree::of_file(file), None);
        let with_revision = |fetched: Fetched| (fetched.tree, Some(fetched.revision));
        let cannot_fetch =
            |error: base::Diagnostic| error.prefixed(format!("cannot fetch {address}"));
        let (tree, revision) = match address {
            // This error says what could not be fetched already.
            Address::Remote(remote) => {
                let tree = self.fetcher.fetch(remote, &access.login)?;
                Ok((tree, self.fetcher.revision(&remote.location)))
            }
            Address::Git(git) => flux
                .git(git.url, git.reference, git.has_submodules)
                .map(with_revision),
            Address::Oci(artifact) => flux.oci(artifact, policy).map(with_revision),
            Address::Bucket(bucket) => flux.bucket(bucket).map(with_revision),
            Address::Chart(chart) if chart.is_in_registry => flux
                .chart_of_registry(chart.repository, chart.name, chart.version, policy)
                .map(of_file),
            Address::Chart(chart) if chart.is_pulled_by_helm => flux
                .chart_as_helm(
                    chart.repository,
                    chart.name,
                    chart.version,
                    chart.passes_login,
                )
                .map(of_file),
            Address::Chart(chart) => flux
                .chart_of_index(
                    chart.repository,
                    chart.name,
                    chart.version,
                    chart.passes_login,
                )
                .map(of_file),
            Address::File(url) => flux
                .file(url)
                .map(|bytes| of_file(File::in_memory(public_url(url), bytes, Secrecy::Public))),
            Address::Folder { .. } => return Err("no folder stands for it".into()),
        }
        .map_err(cannot_fetch)?;
        Ok(Artifact {
            tree,
            revision,
            place: Place::Network,
        })
    }

    /// The top of the checkout that stands for git sources, from the working directory.
    pub fn checkout_top(&self) -> Option<&std::path::Path> {
        self.checkout().map(Checkout::top)
    }

    /// The commit that is checked out around a folder, or else around the inputs. On the earlier side of a diff, it is
    /// the revision that stands in the checkout's place.
    pub fn head(&self, folder: Option<&std::path::Path>) -> Option<String> {
        match folder {
            Some(folder) => Checkout::around(&self.files, &[folder.to_owned()])?.head(),
            None => self.checkout()?.head(),
        }
    }

    /// All that a commit of the checkout would hold.
    pub fn checkout_files(&self) -> Option<Tree> {
        self.checkout()?
            .files(None, &RelPath::default(), false)
            .ok()
    }
}
