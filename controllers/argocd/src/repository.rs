//! Finds the files of a git repository, a chart or an OCI artifact.

use std::path::{Path, PathBuf};

use base::{Result, bail};
use engine::View;
use fetch::{GitRef, OciArtifact, OciRef};
use go::semver::{Range, Version};
use helm::Chart;
use k8s::Identity;
use sources::{Access, Address, Artifact, ChartAddress, GitAddress, Place, Request};

use crate::ArgoCd;
use crate::logins::Logins;

/// A repository at a revision.
#[derive(Clone)]
pub struct Repository {
    pub location: Location,
    pub logins: Logins,
    /// The object by which `--source` names it. Without a name, only a URL or a bare `--source` stands for it.
    pub name: Identity,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub url: String,
    /// The chart's name, which is empty unless `url` is that of a chart repository.
    pub chart: String,
    pub revision: String,
    pub tag_prefix: String,
}

/// All that a repository's files depend on. The path is that of `--source`.
pub type RepositoryKey = (Location, Logins, Option<PathBuf>);

impl Location {
    pub fn is_git(&self) -> bool {
        self.chart.is_empty() && !self.url.starts_with("oci://")
    }

    /// The URL with its scheme, as the fetcher takes it.
    fn full_url(&self) -> String {
        match self.url.trim() {
            url if self.is_git() => fetch::with_ssh_scheme(url).into(),
            url if url.contains("://") => url.into(),
            registry => format!("oci://{registry}"),
        }
    }

    fn address<'a>(&'a self, url: &'a str) -> Address<'a> {
        let revision = self.revision.as_str();
        if !self.chart.is_empty() {
            return Address::Chart(ChartAddress {
                repository: url,
                name: &self.chart,
                version: revision,
                is_in_registry: url.starts_with("oci://"),
                is_pulled_by_helm: true,
                passes_login: false,
            });
        } else if !self.is_git() {
            let reference = match revision {
                digest if k8s::is_digest(digest) => OciRef::Digest(digest),
                range if is_range(range) => OciRef::Semver { range, filter: "" },
                tag => OciRef::Tag(tag),
            };
            return Address::Oci(OciArtifact {
                url,
                reference,
                media_type: "",
                has_one_archive: true,
            });
        }
        let prefix = self.tag_prefix.as_str();
        let reference = match revision {
            "" => GitRef::Revision("HEAD"),
            commit if fetch::is_commit(commit) => GitRef::Commit { commit, branch: "" },
            range if is_range(range) && prefix.is_empty() => GitRef::Semver(range),
            range if is_range(range) => GitRef::PrefixedSemver { prefix, range },
            name => GitRef::Revision(name),
        };
        Address::Git(GitAddress {
            url,
            reference,
            has_submodules: true,
            is_main_line: false,
            implied_as: None,
        })
    }
}

impl Repository {
    /// The files, of which each read is recorded. A chart is unpacked, and its revision is its version.
    pub fn open(&self, argocd: &ArgoCd, view: &View) -> Result<Artifact> {
        let repository = self.clone();
        let artifacts = argocd.artifacts.clone();
        view.watch(move |view| {
            artifacts.get(repository.key(view), view, |view| repository.resolve(view))
        })
    }

    pub fn key(&self, view: &View) -> RepositoryKey {
        (
            self.location.clone(),
            self.logins.clone(),
            self.folder(view).map(Path::to_owned),
        )
    }

    pub fn is_local(&self, view: &View) -> bool {
        view.is_local(&self.request(&self.location.full_url()))
    }

    /// Names it in messages. The text holds no credential.
    pub fn describe(&self) -> String {
        self.location.address(&self.location.full_url()).to_string()
    }

    /// The commit, the chart's version or the digest. For the working tree, that is the commit which is checked out.
    pub fn revision_of(&self, artifact: &Artifact, view: &View) -> Option<String> {
        let Some(revision) = &artifact.revision else {
            let folder = match artifact.place {
                Place::Folder => self.folder(view),
                _ => None,
            };
            let head = view.head(folder)?;
            return self.location.is_git().then_some(head);
        };
        let exact = revision.rsplit('@').next().unwrap_or(revision);
        Some(exact.trim_start_matches("sha1:").into())
    }

    fn folder<'v>(&self, view: &'v View) -> Option<&'v Path> {
        view.source_folder(Some(&self.name), Some(&self.location.full_url()))
    }

    fn request<'a>(&'a self, url: &'a str) -> Request<'a> {
        Request {
            name: Some(&self.name),
            address: self.location.address(url),
        }
    }

    fn resolve(&self, view: &View) -> Result<Artifact> {
        let url = self.location.full_url();
        let mut is_fetched = false;
        let found = view.resolve(&self.request(&url), None, || {
            is_fetched = true;
            if !self.location.is_git() && self.location.revision.is_empty() {
                bail!("a chart or an OCI artifact needs a `targetRevision`");
            }
            let login = self.logins.for_url(&self.location.url, view)?;
            Ok(Access {
                login,
                policy: None,
            })
        });
        let hint = || {
            format!(
                "`--source {}=DIR` takes a folder instead",
                fetch::public_url(&url)
            )
        };
        let mut artifact =
            found.map_err(|error| error.with_optional_help(is_fetched.then(hint)))?;
        if !self.location.chart.is_empty() {
            artifact.tree = Chart::unpack(&artifact.tree.only_file()?)?;
            let metadata = artifact.tree.file(&stage::RelPath::new("Chart.yaml")?)?;
            let metadata = yaml::parse_first(&metadata.text()?)?;
            artifact.revision = metadata.map(|root| root.text_at(&["version"]).to_owned());
        }
        Ok(artifact)
    }
}

/// A single version names a tag or a branch as it is spelt.
fn is_range(revision: &str) -> bool {
    Version::parse(revision).is_none() && Range::parse(revision).is_some()
}
