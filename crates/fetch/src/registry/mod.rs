//! The reading half of the OCI distribution protocol.
//!
//! It stands on our HTTP client, and not on a registry crate with a client of its own, so that the
//! retries, limits and rules for logins are the same for every source.

mod auth;
mod credentials;
mod own_logins;
mod signatures;

use std::collections::BTreeMap;

use base::{Diagnostic, Result, bail};
use bytes::Bytes;
use k8s::{Platform, Repository};
use reqwest::{Method, StatusCode};
use serde::Deserialize;

use crate::Session;
use crate::http::{MAX_DOWNLOAD_BYTES, Request, Response};
pub use auth::Known;
pub use credentials::canonical_host;

const MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json";
const SCHEMA_1_TYPE: &str = "application/vnd.docker.distribution.manifest.v1";
/// For manifests, tokens and each page of tags.
const MAX_JSON_BYTES: u64 = 16 << 20;
const MAX_TAG_PAGES: usize = 1000;

#[derive(Clone, Copy)]
pub struct Registry<'a> {
    pub session: Session<'a>,
    pub repository: &'a Repository,
}

/// An image's manifest, or an index of such.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    schema_version: u32,
    pub config: Option<Descriptor>,
    pub layers: Option<Vec<Descriptor>>,
    pub manifests: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    #[serde(default)]
    pub media_type: String,
    pub digest: String,
    pub platform: Option<Platform>,
    annotations: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct Tags {
    tags: Option<Vec<String>>,
}

impl Registry<'_> {
    /// HEAD goes first, since Docker Hub counts each GET of a manifest as a pull. Whatever is
    /// later downloaded by this digest is checked against it.
    pub fn digest_of_tag(self, tag: &str) -> Result<String> {
        let response = self.send(Method::HEAD, &format!("manifests/{tag}"), MAX_JSON_BYTES)?;
        let digest = response.header("docker-content-digest").to_owned();
        let is_old = response.header("content-type").starts_with(SCHEMA_1_TYPE);
        if response.is_transient()
            || response.status == StatusCode::OK && k8s::is_digest(&digest) && !is_old
        {
            return self.accepted(response).map(|_| digest);
        }
        let bytes = self.manifest_bytes(tag)?;
        read_manifest(&bytes)?;
        self.session.keep(bytes)
    }

    pub fn manifest(self, digest: &str) -> Result<Manifest> {
        read_manifest(
            &self
                .session
                .content(digest, || self.manifest_bytes(digest))?,
        )
    }

    pub fn has_manifest(self, digest: &str) -> Result<bool> {
        let response = self.send(Method::HEAD, &format!("manifests/{digest}"), MAX_JSON_BYTES)?;
        if response.status == StatusCode::NOT_FOUND || response.is_denied() {
            Ok(false)
        } else {
            response.ok().map(|_| true)
        }
    }

    pub fn blob(self, digest: &str) -> Result<Bytes> {
        self.session.content(digest, || self.download_blob(digest))
    }

    /// The caller must check it against its digest.
    pub fn download_blob(self, digest: &str) -> Result<Bytes> {
        Ok(self
            .get(&format!("blobs/{digest}"), MAX_DOWNLOAD_BYTES)?
            .body)
    }

    pub fn tags(self) -> Result<Vec<String>> {
        let (mut tags, mut query) = (Vec::new(), "n=1000".to_owned());
        for _ in 0..MAX_TAG_PAGES {
            let response = self.get(&format!("tags/list?{query}"), MAX_JSON_BYTES)?;
            let page: Tags = serde_json::from_slice(&response.body)
                .map_err(|_| "the registry's list of tags is not valid")?;
            tags.extend(page.tags.into_iter().flatten());
            match response
                .header("link")
                .split_once('>')
                .and_then(|(next, _)| next.split_once('?'))
            {
                Some((_, next)) => query = next.to_owned(),
                None => return Ok(tags),
            }
        }
        bail!("the registry's list of tags has more than {MAX_TAG_PAGES} pages")
    }

    fn manifest_bytes(self, reference: &str) -> Result<Bytes> {
        Ok(self
            .get(&format!("manifests/{reference}"), MAX_JSON_BYTES)?
            .body)
    }

    fn get(self, path: &str, max_bytes: u64) -> Result<Response> {
        self.accepted(self.send(Method::GET, path, max_bytes)?)
    }

    fn accepted(self, response: Response) -> Result<Response> {
        if response.is_denied() {
            return self.refused(&response);
        }
        let help = (response.status == StatusCode::TOO_MANY_REQUESTS).then(|| {
            format!(
                "`docker login {}` may raise the limit, and `--offline` or `--locked` takes what the cache has",
                self.repository.registry
            )
        });
        response
            .ok()
            .map_err(|error| error.with_optional_help(help))
    }

    fn refused<T>(self, response: &Response) -> Result<T> {
        self.at_server(|server| Err(server.denied(response)))
    }

    /// Gives `work` the registry that is spoken to, which may be a mirror.
    fn at_server<T>(self, work: impl FnOnce(Registry) -> Result<T>) -> Result<T> {
        match self.session.mirror_of_repository(self.repository)? {
            Some((session, repository)) => work(Registry {
                session,
                repository: &repository,
            }),
            None => work(self),
        }
    }

    fn send(self, method: Method, path: &str, max_bytes: u64) -> Result<Response> {
        self.at_server(|server| server.send_directly(method, path, max_bytes))
    }

    fn send_directly(self, method: Method, path: &str, max_bytes: u64) -> Result<Response> {
        self.send_authorized(|base| {
            let url = base
                .join(&format!("{}/{path}", self.repository.path))
                .map_err(|cause| cause.to_string())?;
            let accept = if path.starts_with("manifests/") {
                MANIFEST_TYPES
            } else {
                "*/*"
            };
            Ok(Request {
                method,
                headers: vec![("Accept".into(), accept.into())],
                max_bytes,
                ..Request::get(url)
            })
        })
    }
}

fn read_manifest(bytes: &[u8]) -> Result<Manifest> {
    let manifest: Manifest = serde_json::from_slice(bytes)
        .map_err(|_| Diagnostic::new("what the registry sent is not a manifest"))?;
    let listed = manifest
        .layers
        .iter()
        .chain(&manifest.manifests)
        .flatten()
        .chain(&manifest.config);
    if manifest.schema_version != 2 {
        bail!(
            "its manifest has the old schema {}, and only 2 is read",
            manifest.schema_version
        );
    } else if !listed
        .into_iter()
        .all(|entry| k8s::is_digest(&entry.digest))
    {
        bail!("its manifest holds a digest that is not SHA-256");
    }
    Ok(manifest)
}
