//! Finds the signatures that a registry holds for a manifest. The `signatures` crate judges them.

use base::Result;
use bytes::Bytes;
use reqwest::{Method, StatusCode};
use signatures::{Policy, Signature};

use super::{MAX_JSON_BYTES, Manifest, Registry, read_manifest};

/// Of referrers, and of signatures.
const MAX_COUNT: usize = 200;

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
            _ => check(session.once(&session.fetcher.contents, key.clone(), || {
                let found = session
                    .need_network()
                    .and_then(|()| self.signatures(digest));
                let stored = serde_json::json!(
                    found.map_err(|error| error.prefixed("cannot get its signature"))?
                );
                let stored = Bytes::from(stored.to_string());
                options.cache.put(&key, &stored);
                Ok(stored)
            })?),
        }
    }

    /// cosign's own tag, and the referrers, for which a registry without that API has another tag.
    fn signatures(self, digest: &str) -> Result<Vec<Signature>> {
        let tag = format!("manifests/{}", digest.replace(':', "-"));
        let mut manifests = Vec::from_iter(self.optional(&format!("{tag}.sig"))?);
        let referrers = self
            .optional(&format!("referrers/{digest}"))?
            .map_or_else(|| self.optional(&tag), |it| Ok(Some(it)))?;
        for referrer in referrers
            .and_then(|index| index.manifests)
            .into_iter()
            .flatten()
            .take(MAX_COUNT)
        {
            manifests.extend(self.optional(&format!("manifests/{}", referrer.digest))?);
        }
        let layers = manifests
            .into_iter()
            .filter_map(|manifest| manifest.layers)
            .flatten();
        let signatures = layers
            .filter(|layer| Signature::is_known(&layer.media_type))
            .take(MAX_COUNT)
            .map(|layer| {
                let content = self
                    .get(&format!("blobs/{}", layer.digest), MAX_JSON_BYTES)?
                    .body;
                Ok(Signature::new(
                    layer.media_type,
                    layer.annotations.unwrap_or_default(),
                    &content,
                ))
            });
        signatures.collect()
    }

    /// Registries differ in how they say that they lack a tag or an API. What is no manifest holds no signature.
    fn optional(self, path: &str) -> Result<Option<Manifest>> {
        let response = self.send(Method::GET, path, MAX_JSON_BYTES)?;
        match response.status {
            StatusCode::NOT_FOUND
            | StatusCode::BAD_REQUEST
            | StatusCode::METHOD_NOT_ALLOWED
            | StatusCode::NOT_ACCEPTABLE => Ok(None),
            _ if response.is_denied() => Err(self.denied(&response)),
            _ => Ok(read_manifest(&response.ok()?.body).ok()),
        }
    }
}
