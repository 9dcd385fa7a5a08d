//! What a controller asks for, and what it gets.

use std::fmt;

use fetch::{Bucket, Credentials, GitRef, OciArtifact, OciRef, public_url};
use k8s::Identity;
use signatures::Policy;
use stage::{Image, Location, Remote, Wanted};
use vfs::Tree;

pub struct Request<'a> {
    /// The object by which `--source` can name it.
    pub name: Option<&'a Identity>,
    pub address: Address<'a>,
}

pub enum Address<'a> {
    /// What an App or a stage names.
    Remote(&'a Remote),
    Git(GitAddress<'a>),
    Oci(OciArtifact<'a>),
    Bucket(Bucket<'a>),
    /// The answer holds only the chart's archive.
    Chart(ChartAddress<'a>),
    /// The answer holds only this file, still packed.
    File(&'a str),
    /// Nothing can be fetched, so only `--source` gives it. In a repository, a faulty link is an error only to the
    /// render that reads it.
    Folder {
        is_repository: bool,
    },
}

pub struct GitAddress<'a> {
    pub url: &'a str,
    pub reference: GitRef<'a>,
    pub has_submodules: bool,
    /// Whether its branch is what the checkout will be merged into, whatever that branch is called.
    pub is_main_line: bool,
    /// Set if it is the checkout whatever its URL is. Messages call it by this name if it has no URL.
    pub implied_as: Option<&'a Identity>,
}

pub struct ChartAddress<'a> {
    pub repository: &'a str,
    pub name: &'a str,
    pub version: &'a str,
    pub is_in_registry: bool,
    /// Whether Helm itself reads the index, and not Flux.
    pub is_pulled_by_helm: bool,
    /// Whether the login goes to whichever host the index names.
    pub passes_login: bool,
}

/// What a fetch needs, and a local source does not.
#[derive(Default)]
pub struct Access {
    pub login: Credentials,
    pub policy: Option<Policy>,
}

#[derive(Clone)]
pub struct Artifact {
    pub tree: Tree,
    /// Such as `main@sha1:…`. No commit holds a folder or the working tree, so they have none.
    pub revision: Option<String>,
    pub place: Place,
}

/// Where an artifact was found.
#[derive(Clone, PartialEq)]
pub enum Place {
    Folder,
    /// The text says what the working tree stands for.
    WorkingTree(String),
    /// A commit of the local git.
    Commit,
    Network,
}

impl Artifact {
    /// Files that no commit or digest names, such as those of a folder.
    pub fn of_folder(tree: Tree) -> Self {
        Self {
            tree,
            revision: None,
            place: Place::Folder,
        }
    }
}

impl Address<'_> {
    /// Where it is fetched from, as it was written.
    pub fn url(&self) -> Option<String> {
        let url = match self {
            Self::Remote(remote) => match &remote.location {
                Location::Git { url, .. } | Location::Http { url, .. } => url,
                Location::Chart { repository, .. } => repository,
                Location::Image(image) | Location::Bundle(image) => {
                    return Some(image.repository.to_string());
                }
            },
            Self::Git(git) => git.url,
            Self::Oci(artifact) => artifact.url,
            Self::Bucket(bucket) => return Some(format!("{}/{}", bucket.endpoint, bucket.name)),
            Self::Chart(chart) => chart.repository,
            Self::File(url) => url,
            Self::Folder { .. } => "",
        };
        (!url.is_empty()).then(|| url.to_owned())
    }

    /// All of it that a server gets to see. It may hold a login, so it is only for comparing.
    pub fn as_sent(&self) -> String {
        let wanted = match self {
            Self::Remote(remote) => match &remote.location {
                Location::Git { reference, .. } => wanted_as_sent(reference).into(),
                Location::Image(image) | Location::Bundle(image) => return image_as_sent(image),
                Location::Chart { name, version, .. } => format!("{name} {version}"),
                Location::Http { .. } => String::new(),
            },
            Self::Git(git) => match git.reference {
                GitRef::Commit { commit: text, .. }
                | GitRef::Name(text)
                | GitRef::Semver(text)
                | GitRef::Tag(text)
                | GitRef::Revision(text)
                | GitRef::Branch(text) => text.into(),
                GitRef::PrefixedSemver { prefix, range } => format!("{prefix} {range}"),
            },
            Self::Oci(artifact) => match artifact.reference {
                OciRef::Digest(text) | OciRef::Tag(text) => text.into(),
                OciRef::Semver { range, filter } => format!("{range} {filter}"),
            },
            Self::Bucket(bucket) => format!("{} {}", bucket.region, bucket.prefix),
            Self::Chart(chart) => format!("{} {}", chart.name, chart.version),
            Self::File(_) | Self::Folder { .. } => String::new(),
        };
        format!("{} {wanted}", self.url().unwrap_or_default())
    }
}

/// Like [`Address::as_sent`], for an image.
pub fn image_as_sent(image: &Image) -> String {
    format!("{} {}", image.repository, wanted_as_sent(&image.reference))
}

fn wanted_as_sent(wanted: &Wanted) -> &str {
    match wanted {
        Wanted::Named(name) => name,
        Wanted::Highest(selection) => &selection.constraints,
    }
}

/// The text holds no credential.
impl fmt::Display for Address<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = public_url(&self.url().unwrap_or_default());
        match self {
            Self::Remote(remote) => f.write_str(&fetch::describe(&remote.location)),
            Self::Chart(chart) => write!(f, "the chart `{}` of {url}", chart.name),
            _ => f.write_str(&url),
        }
    }
}
