//! Judges the signatures that a registry holds for a manifest. It never uses the network.
//!
//! Invariant: whatever cannot be checked fails.

mod cosign;
mod crypto;
mod notation;

use std::collections::BTreeMap;

use base::{Diagnostic, Result};
use data_encoding::BASE64;
use serde::{Deserialize, Serialize};

pub use cosign::Signer;

/// How many of the rejected signatures a message explains.
const MAX_REASONS: usize = 5;

/// The data of a Secret.
pub type Files = BTreeMap<String, Vec<u8>>;

/// Whose signature counts.
pub struct Policy(Judge);

enum Judge {
    Keys(cosign::Keys),
    Keyless(Box<cosign::Keyless>),
    Notation(notation::Trust),
}

/// One layer of a signature's manifest, as the cache keeps it.
#[derive(Deserialize, Serialize)]
pub struct Signature {
    media_type: String,
    annotations: BTreeMap<String, String>,
    /// In base64.
    content: String,
}

#[derive(Clone, Copy)]
enum Format {
    Cosign(cosign::Format),
    Notation(notation::Format),
}

impl Policy {
    /// cosign, with any of the `*.pub` files.
    pub fn keys(files: &Files) -> Result<Self> {
        crypto::install();
        cosign::Keys::read(files).map(|keys| Self(Judge::Keys(keys)))
    }

    /// cosign, with a certificate for one of the signers, or for anyone if there is none.
    /// The default root is that of the public Sigstore.
    pub fn keyless(signers: Vec<Signer>, trusted_root: Option<&[u8]>) -> Result<Self> {
        crypto::install();
        cosign::Keyless::new(signers, trusted_root)
            .map(|keyless| Self(Judge::Keyless(keyless.into())))
    }

    /// The files are `trustpolicy.json`, and roots in `*.crt` and `*.pem`.
    pub fn notation(files: &Files) -> Result<Self> {
        crypto::install();
        notation::Trust::read(files).map(|trust| Self(Judge::Notation(trust)))
    }

    /// One good signature is enough. `digest` is the manifest's.
    pub fn verify(&self, repository: &str, digest: &str, signatures: &[Signature]) -> Result<()> {
        let mut reasons = Vec::new();
        for signature in signatures {
            let content = || decode(&signature.content);
            let outcome = match (&self.0, Format::of(&signature.media_type)) {
                (Judge::Keys(keys), Some(Format::Cosign(format))) => {
                    keys.verify(format, &content()?, &signature.annotations, digest)
                }
                (Judge::Keyless(keyless), Some(Format::Cosign(format))) => {
                    keyless.verify(format, &content()?, &signature.annotations, digest)
                }
                (Judge::Notation(trust), Some(Format::Notation(format))) => {
                    trust.verify(format, &content()?, repository, digest)
                }
                _ => continue,
            };
            match outcome {
                Ok(()) => return Ok(()),
                Err(reason) if reasons.contains(&reason.message) => {}
                Err(reason) => reasons.push(reason.message.clone()),
            }
        }
        let tool = if matches!(self.0, Judge::Notation(_)) {
            "notation"
        } else {
            "cosign"
        };
        let error = match reasons.len() {
            0 => format!("{digest} has no signature by {tool}"),
            count => format!(
                "{digest} has no valid signature: {}",
                reasons[..count.min(MAX_REASONS)].join("; ")
            ),
        };
        Err(Diagnostic::new(error).with_help("`--skip-verify` renders it unverified"))
    }
}

impl Signature {
    pub fn new(media_type: String, annotations: BTreeMap<String, String>, content: &[u8]) -> Self {
        Self {
            media_type,
            annotations,
            content: BASE64.encode(content),
        }
    }

    pub fn is_known(media_type: &str) -> bool {
        Format::of(media_type).is_some()
    }
}

impl Format {
    fn of(media_type: &str) -> Option<Self> {
        Some(match media_type {
            "application/vnd.dev.cosign.simplesigning.v1+json" => Self::Cosign(cosign::Format::Tag),
            "application/jose+json" => Self::Notation(notation::Format::Jws),
            "application/cose" => Self::Notation(notation::Format::Cose),
            other if other.starts_with("application/vnd.dev.sigstore.bundle") => {
                Self::Cosign(cosign::Format::Bundle)
            }
            _ => return None,
        })
    }
}

fn decode(base64: &str) -> Result<Vec<u8>> {
    BASE64
        .decode(base64.trim().as_bytes())
        .map_err(|_| "it holds invalid base64".into())
}

/// A signature can be copied from one manifest to another, so the signed text must name this one.
fn check_subject(signed: Option<&str>, digest: &str) -> Result<()> {
    if signed == Some(digest) {
        Ok(())
    } else {
        Err("it was made for other content".into())
    }
}
