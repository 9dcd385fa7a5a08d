//! Notation's signatures, under a trust policy.

mod chain;
mod envelope;
mod policy;

use base::{Result, bail};
use jiff::Timestamp;
use serde_json::Value as Json;

use crate::{Files, check_subject};
use chain::Chain;
pub use envelope::Format;
use envelope::{Envelope, Scheme};
use policy::{Check, Document};

const POLICY_FILE: &str = "trustpolicy.json";

pub struct Trust {
    policy: Document,
    /// In DER. As in Flux, they stand for every trust store that the policy names.
    roots: Vec<Vec<u8>>,
}

impl Trust {
    pub fn read(files: &Files) -> Result<Self> {
        let policy = Document::read(
            files
                .get(POLICY_FILE)
                .ok_or_else(|| format!("it has no `{POLICY_FILE}`"))?,
        );
        let policy =
            policy.map_err(|error| error.prefixed(format!("`{POLICY_FILE}` is not valid")))?;
        let mut roots = Vec::new();
        for (name, content) in files
            .iter()
            .filter(|(name, _)| name.ends_with(".crt") || name.ends_with(".pem"))
        {
            let root =
                pem::parse(content).map_or_else(|_| content.clone(), pem::Pem::into_contents);
            chain::parse(&root).map_err(|_| format!("`{name}` is not a certificate"))?;
            roots.push(root);
        }
        if roots.is_empty() {
            bail!("it has no certificate whose name ends in `.crt` or `.pem`");
        }
        Ok(Self { policy, roots })
    }

    pub fn verify(
        &self,
        format: Format,
        content: &[u8],
        repository: &str,
        digest: &str,
    ) -> Result<()> {
        let statement = self.policy.statement_for(repository)?;
        let envelope = Envelope::read(format, content)?;
        let chain = Chain::read(&envelope.certificates)?;
        if !chain.has_signed(envelope.algorithm, &envelope.signed, &envelope.signature) {
            bail!("it does not verify with its own certificate");
        }
        let payload: Json = serde_json::from_slice(&envelope.payload).unwrap_or_default();
        check_subject(payload["targetArtifact"]["digest"].as_str(), digest)?;

        let (scheme, now) = (envelope.scheme()?, Timestamp::now());
        let (store, time) = match scheme {
            Scheme::Plain => ("ca", now),
            Scheme::Authority { signed_at } => ("signingAuthority", signed_at),
        };
        if !statement.has_store(store) {
            bail!(
                "the trust policy `{}` names no trust store of the type `{store}`",
                statement.name
            );
        } else if !envelope
            .certificates
            .iter()
            .any(|certificate| self.roots.contains(certificate))
        {
            bail!("its certificate leads to none of the Secret's");
        } else if !statement.trusts(&chain.subject()) {
            bail!(
                "it is by {:?}, which is not among `trustedIdentities`",
                chain.signer()
            );
        }
        if let Some(expiry) = envelope
            .expiry()?
            .filter(|it| statement.enforces(Check::Expiry) && *it <= now)
        {
            bail!("it expired at {expiry}");
        }
        if statement.enforces(Check::AuthenticTimestamp) {
            let is_valid = chain.is_valid_at(time);
            if matches!(scheme, Scheme::Plain) && statement.needs_timestamp(is_valid) {
                bail!(
                    "the trust policy asks for a timestamp from a `tsa` trust store, which cannot be checked"
                );
            } else if !is_valid {
                bail!("one of its certificates has expired, or is not valid yet");
            }
        }
        if statement.enforces(Check::Revocation) && chain.can_be_revoked() {
            bail!("the trust policy enforces `revocation`, and OCSP and CRL servers are not asked");
        }
        Ok(())
    }
}
