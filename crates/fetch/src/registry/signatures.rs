//! Finds the signatures that a registry holds for a manifest. The `signatures` crate judges them.

use base::{Diagnostic, Result};
use bytes::Bytes;
use reqwest::{Method, StatusCode};
use signatures::{Policy, Signature};

use super::{MAX_JSON_BYTES, Manifest, Registry, read_manifest};

/// Of referrers, and of signatures.
const MAX_COUNT: usize = 200;
const MAX_FAULTS: usize = 5;

/// The signatures as the cache holds them, and the first failure to get any further one.
pub type Gathered = (Bytes, Option<Diagnostic>);

impl Registry<'_> {
    /// Signatures are not pinned, since a new one changes no content. The last that were seen are
    /// in the cache, and are checked anew each time.
    pub fn verify(self, digest: &str, policy: &Policy) -> Result<()> {
        let (session, options) = (self.session, self.session.options());
        let key = format!("signatures {}@{digest}", self.repository);
        let check = |stored: Bytes| {
            let signatures: Vec<Signature> = serde_json::from_slice(&stored).unwrap_or_default();
            policy.verify(&self.repository.to_string(), digest, &signatures)
        };
        match (options.offline || options.lock.is_some())
            .then(|| options.cache.get(&key))
            .flatten()
            .map(check)
        {
            Some(outcome) if outcome.is_ok() || options.offline => outcome,
            _ => {
                let (stored, fault) =
                    session.once(&session.fetcher.registries.signatures, key.clone(), || {
                        let (signatures, fault) = match session.need_network() {
                            Ok(()) => self.signatures(digest),
                            Err(fault) => (Vec::new(), Some(fault)),
                        };
                        let stored = Bytes::from(serde_json::json!(signatures).to_string());
                        if fault.is_none() || !signatures.is_empty() {
                            options.cache.put(&key, &stored);
                        }
                        Ok((stored, fault))
                    })?;
                // A place that cannot be read matters only if no other has a signature that passes.
                check(stored).map_err(|error| {
                    fault.map_or(error, |fault| fault.prefixed("cannot get its signature"))
                })
            }
        }
    }

    /// cosign's own tag, and the referrers, for which a registry without that API has another tag.
    fn signatures(self, digest: &str) -> (Vec<Signature>, Option<Diagnostic>) {
        let mut faults = Vec::new();
        let mut read = |path: &str| {
            // A registry that fails throughout is not tried for each of its referrers.
            if faults.len() >= MAX_FAULTS {
                return None;
            }
            self.optional(path)
                .map_err(|fault| faults.push(fault))
                .ok()
                .flatten()
        };
        let tag = format!("manifests/{}", digest.replace(':', "-"));
        let mut manifests = Vec::from_iter(read(&format!("{tag}.sig")));
        let referrers = read(&format!("referrers/{digest}")).or_else(|| read(&tag));
        for referrer in referrers
            .and_then(|index| index.manifests)
            .into_iter()
            .flatten()
            .take(MAX_COUNT)
        {
            manifests.extend(read(&format!("manifests/{}", referrer.digest)));
        }
        let layers = manifests
            .into_iter()
            .filter_map(|manifest| manifest.layers)
            .flatten();
        let mut signatures = Vec::new();
        for layer in layers
            .filter(|layer| Signature::is_known(&layer.media_type))
            .take(MAX_COUNT)
        {
            match self.get(&format!("blobs/{}", layer.digest), MAX_JSON_BYTES) {
                Ok(response) => signatures.push(Signature::new(
                    layer.media_type,
                    layer.annotations.unwrap_or_default(),
                    &response.body,
                )),
                Err(_) if faults.len() >= MAX_FAULTS => break,
                Err(fault) => faults.push(fault),
            }
        }
        (signatures, faults.into_iter().next())
    }

    /// Registries differ in how they say that they lack a tag or an API. What is no manifest holds no signature.
    fn optional(self, path: &str) -> Result<Option<Manifest>> {
        let response = self.send(Method::GET, path, MAX_JSON_BYTES)?;
        match response.status {
            StatusCode::NOT_FOUND
            | StatusCode::BAD_REQUEST
            | StatusCode::METHOD_NOT_ALLOWED
            | StatusCode::NOT_ACCEPTABLE => Ok(None),
            _ if response.is_denied() => self.refused(&response),
            _ => Ok(read_manifest(&response.ok()?.body).ok()),
        }
    }
}
