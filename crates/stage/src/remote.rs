//! What a stage or a pipeline may ask the World to get from the network.

use base::Result;
use k8s::{Identity, ImageName, Platform, Repository, SemverField, VersionSelection};

use crate::RelPath;

/// Content to fetch.
#[derive(Clone)]
pub struct Remote {
    pub location: Location,
    /// The folder of the content that is wanted.
    pub sub_path: RelPath,
    /// The Secret with the login. Without one, the user's own logins serve.
    pub secret: Option<Identity>,
    /// Whether an App names it as its source, so that the user's checkout may stand for it.
    pub is_source: bool,
}

#[derive(Clone)]
pub enum Location {
    /// With its submodules. A name is a tag, a branch, `origin/BRANCH`, `HEAD` or a commit.
    Git {
        url: String,
        reference: Wanted,
        skips_lfs: bool,
    },
    /// An archive, which is unpacked, or one file.
    Http {
        url: String,
        sha256: Option<String>,
    },
    Image(Image),
    /// An imgpkg bundle.
    Bundle(Image),
    /// The chart's own folder. `version` is a range in Helm's dialect; empty, it is the newest release.
    Chart {
        repository: String,
        name: String,
        version: String,
    },
}

#[derive(Clone)]
pub enum Wanted {
    Named(String),
    Highest(VersionSelection),
}

#[derive(Clone)]
pub struct Image {
    pub repository: Repository,
    /// A name is a tag or a digest.
    pub reference: Wanted,
}

impl Image {
    pub fn new(name: &str, tag_selection: Option<&SemverField>) -> Result<Self> {
        let name = ImageName::parse(name)?;
        Ok(match tag_selection {
            Some(field) => Self {
                repository: name.bare()?,
                reference: Wanted::Highest(field.semver.clone()),
            },
            None => Self {
                repository: name.repository,
                reference: Wanted::Named(
                    name.digest.or(name.tag).unwrap_or_else(|| "latest".into()),
                ),
            },
        })
    }
}

/// Asks for an image's digest.
pub struct ImageQuery {
    pub image: Image,
    pub platform: Option<Platform>,
}

pub struct ImageAnswer {
    /// `None` if the query gave a digest.
    pub tag: Option<String>,
    /// For a multi-platform image, that of its index.
    pub digest: String,
    /// That of the wanted platform's manifest, if the image has an index.
    pub platform_digest: Option<String>,
}
