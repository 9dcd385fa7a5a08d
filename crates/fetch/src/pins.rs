//! What a reference that may move stands for in this run.

use base::{Result, locked};
use serde::{Deserialize, Serialize};
use stage::Wanted;

use crate::{Session, digest_of, login};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Bucket,
    Bundle,
    Chart,
    Git,
    /// This and the other two repositories are Flux's, which chooses by rules of its own.
    GitRepository,
    HelmRepository,
    Http,
    Image,
    OciRepository,
    /// One manifest of a multi-platform image.
    Platform,
}

/// It holds no credential, since it is written to lock files.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Request {
    pub kind: Kind,
    pub url: String,
    pub wanted: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Pin {
    /// A git commit, or `sha256:…`.
    pub digest: String,
    /// The tag or version that was chosen among several.
    pub version: Option<String>,
    /// Whether a bundle's images were copied into its own repository.
    pub copied: bool,
}

impl Request {
    /// A query may hold a token, so only its hash is kept.
    pub fn new(kind: Kind, url: &str, wanted: impl Into<String>) -> Self {
        let query = url
            .split_once('?')
            .map(|(_, query)| format!("?{}", digest_of(query.as_bytes())));
        Self {
            kind,
            url: login::public(url) + &query.unwrap_or_default(),
            wanted: wanted.into(),
        }
    }

    pub fn for_wanted(kind: Kind, url: &str, wanted: &Wanted) -> Self {
        match wanted {
            Wanted::Named(name) => Self::new(kind, url, name),
            Wanted::Highest(selection) => Self::new(kind, url, format!("semver {selection}")),
        }
    }
}

impl Pin {
    pub fn to(digest: impl Into<String>) -> Self {
        Self {
            digest: digest.into(),
            ..Self::default()
        }
    }
}

impl Session<'_> {
    /// `known` is the answer for a reference that cannot move. Else `ask` asks the server.
    pub(crate) fn pin(
        self,
        request: Request,
        known: Option<Pin>,
        ask: impl FnOnce() -> Result<Pin>,
    ) -> Result<Pin> {
        let options = self.options();
        let key = format!("pin {:?} {} {}", request.kind, request.url, request.wanted);
        let pin = self.once(&self.fetcher.pins, request.clone(), || {
            match (&options.lock, known) {
                (Some(lock), known) => lock.get(&request, known.as_ref()),
                (None, Some(known)) => Ok(known),
                (None, None) => {
                    let last = || serde_json::from_slice(&options.cache.get(&key)?).ok();
                    options
                        .offline
                        .then(last)
                        .flatten()
                        .map(Ok)
                        .unwrap_or_else(|| {
                            self.need_network()?;
                            ask().inspect(|pin| {
                                options
                                    .cache
                                    .put(&key, serde_json::json!(pin).to_string().as_bytes())
                            })
                        })
                }
            }
        })?;
        // If two logins were told different things, the run and its lock still agree on one.
        Ok(locked(&self.fetcher.used)
            .entry(request)
            .or_insert(pin)
            .clone())
    }
}
