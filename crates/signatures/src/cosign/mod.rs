//! cosign's two formats of signature.

mod keyless;
mod keys;

use std::collections::BTreeMap;

use base::Result;
use serde_json::Value as Json;
use sigstore_verify::types::Bundle;

use crate::check_subject;
pub use keyless::{Keyless, Signer};
pub use keys::Keys;

const SIGNATURE: &str = "dev.cosignproject.cosign/signature";

type Annotations = BTreeMap<String, String>;

#[derive(Clone, Copy)]
pub enum Format {
    /// Under the tag `sha256-….sig`: the layer is the signed text, and its annotations hold the rest.
    Tag,
    /// A Sigstore bundle among the manifest's referrers, as cosign 3 writes.
    Bundle,
}

fn annotation<'a>(annotations: &'a Annotations, name: &str, lack: &str) -> Result<&'a str> {
    Ok(annotations
        .get(name)
        .filter(|text| !text.is_empty())
        .ok_or(lack)?)
}

fn check_signed_text(text: &[u8], digest: &str) -> Result<()> {
    let text: Json = serde_json::from_slice(text).unwrap_or_default();
    check_subject(
        text["critical"]["image"]["docker-manifest-digest"].as_str(),
        digest,
    )
}

fn read_bundle(content: &[u8]) -> Result<Bundle> {
    serde_json::from_slice(content)
        .map_err(|cause| format!("its bundle is not valid: {cause}").into())
}
