//! cosign without a key: a short-lived certificate names the signer, and a transparency log says when it was used.

use base::{Result, bail};
use data_encoding::{BASE64, HEXLOWER};
use go::regexp::Regexp;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use sigstore_verify::trust_root::{SIGSTORE_PRODUCTION_TRUSTED_ROOT, TrustedRoot};
use sigstore_verify::types::{Bundle, DerCertificate, MediaType, Sha256Hash};
use sigstore_verify::{VerificationPolicy, Verifier};

use super::{Annotations, Format, SIGNATURE, annotation, check_signed_text, read_bundle};

const CERTIFICATE: &str = "dev.sigstore.cosign/certificate";
const LOG_ENTRY: &str = "dev.sigstore.cosign/bundle";

pub struct Keyless {
    signers: Vec<Signer>,
    verifier: Verifier,
}

/// An entry of `matchOIDCIdentity`.
pub struct Signer {
    issuer: Regexp,
    subject: Regexp,
}

impl Signer {
    /// As in cosign, the patterns are not anchored.
    pub fn new(issuer: &str, subject: &str) -> Result<Self> {
        let compile = |field, pattern| {
            Regexp::new(pattern).map_err(|cause| format!("`{field}` is not valid: {cause}"))
        };
        Ok(Self {
            issuer: compile("issuer", issuer)?,
            subject: compile("subject", subject)?,
        })
    }
}

impl Keyless {
    pub fn new(signers: Vec<Signer>, trusted_root: Option<&[u8]>) -> Result<Self> {
        let text = trusted_root.map_or(
            SIGSTORE_PRODUCTION_TRUSTED_ROOT.into(),
            String::from_utf8_lossy,
        );
        let invalid =
            |cause: &dyn std::fmt::Display| format!("the trusted root is not valid: {cause}");
        let root = TrustedRoot::from_json(&text).map_err(|cause| invalid(&cause))?;
        Ok(Self {
            signers,
            verifier: Verifier::new(&root).map_err(|cause| invalid(&cause))?,
        })
    }

    pub fn verify(
        &self,
        format: Format,
        content: &[u8],
        annotations: &Annotations,
        digest: &str,
    ) -> Result<()> {
        let anyone = VerificationPolicy::any_identity();
        let verified = match format {
            Format::Tag => {
                check_signed_text(content, digest)?;
                self.verifier
                    .verify(content, &as_bundle(content, annotations)?, &anyone)
            }
            Format::Bundle => {
                let hash = Sha256Hash::from_hex(digest.trim_start_matches("sha256:"));
                self.verifier.verify(
                    hash.map_err(|cause| cause.to_string())?,
                    &read_bundle(content)?,
                    &anyone,
                )
            }
        };
        let verified = verified.map_err(|cause| cause.to_string())?;
        let (Some(issuer), Some(subject)) = (
            verified.issuer(),
            verified.identity().map(|name| name.as_str()),
        ) else {
            bail!("its certificate names no signer");
        };
        let fits = |it: &Signer| {
            it.issuer.is_match(issuer.as_bytes()) && it.subject.is_match(subject.as_bytes())
        };
        if !self.signers.is_empty() && !self.signers.iter().any(fits) {
            bail!(
                "it is by {subject:?} of the issuer {issuer:?}, which `matchOIDCIdentity` does not match"
            );
        }
        Ok(())
    }
}

/// The annotations hold what the first version of a bundle does.
fn as_bundle(content: &[u8], annotations: &Annotations) -> Result<Bundle> {
    let certificate = annotation(
        annotations,
        CERTIFICATE,
        "it has no certificate, so it needs a key",
    )?;
    let certificate =
        DerCertificate::from_pem(certificate).map_err(|_| "its certificate is not in PEM")?;
    let logged = annotation(
        annotations,
        LOG_ENTRY,
        "it holds no entry of a transparency log",
    )?;
    let logged: Json = serde_json::from_str(logged).unwrap_or_default();
    let entry = &logged["Payload"];
    let log = HEXLOWER
        .decode(entry["logID"].as_str().unwrap_or_default().as_bytes())
        .unwrap_or_default();
    let bundle = json!({
        "mediaType": MediaType::Bundle0_1,
        "verificationMaterial": {
            "x509CertificateChain": {"certificates": [{"rawBytes": certificate.to_base64()}]},
            "tlogEntries": [{
                "logIndex": entry["logIndex"].to_string(),
                "logId": {"keyId": BASE64.encode(&log)},
                "kindVersion": {"kind": "hashedrekord", "version": "0.0.1"},
                "integratedTime": entry["integratedTime"].to_string(),
                "inclusionPromise": {"signedEntryTimestamp": logged["SignedEntryTimestamp"]},
                "canonicalizedBody": entry["body"],
            }],
        },
        "messageSignature": {
            "messageDigest": {"algorithm": "SHA2_256", "digest": BASE64.encode(&Sha256::digest(content))},
            "signature": annotation(annotations, SIGNATURE, "it is empty")?,
        },
    });
    read_bundle(bundle.to_string().as_bytes())
}
