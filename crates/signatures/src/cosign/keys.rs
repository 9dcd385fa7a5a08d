//! cosign with public keys. As in Flux, no transparency log is asked for.

use base::{Result, bail};
use serde_json::Value as Json;
use sigstore_verify::crypto::{KeyAlgorithm, SigningScheme};
use sigstore_verify::types::{DerPublicKey, SignatureContent};

use super::{Annotations, Format, SIGNATURE, annotation, check_signed_text, read_bundle};
use crate::{Files, check_subject, crypto, decode};

const STATEMENT: &str = "application/vnd.in-toto+json";
/// cosign 2 hashes with SHA-256 whatever the key, and cosign 3 with the hash that suits the curve.
const SCHEMES: [SigningScheme; 6] = [
    SigningScheme::EcdsaP256Sha256,
    SigningScheme::EcdsaP384Sha256,
    SigningScheme::EcdsaP384Sha384,
    SigningScheme::EcdsaP521Sha512,
    SigningScheme::Ed25519,
    SigningScheme::RsaPkcs1Sha256,
];

pub struct Keys(Vec<(String, DerPublicKey)>);

impl Keys {
    pub fn read(files: &Files) -> Result<Self> {
        let read = |(name, text): (&String, &Vec<u8>)| {
            let key = DerPublicKey::from_pem(&String::from_utf8_lossy(text)).ok();
            let key = key.filter(|key| KeyAlgorithm::from_spki(key).is_ok());
            Ok((
                name.clone(),
                key.ok_or_else(|| {
                    format!("`{name}` is not an ECDSA, Ed25519 or RSA public key in PEM")
                })?,
            ))
        };
        let keys = files
            .iter()
            .filter(|(name, _)| name.ends_with(".pub"))
            .map(read)
            .collect::<Result<Vec<_>>>()?;
        if keys.is_empty() {
            bail!("it has no key whose name ends in `.pub`");
        }
        Ok(Self(keys))
    }

    pub fn verify(
        &self,
        format: Format,
        content: &[u8],
        annotations: &Annotations,
        digest: &str,
    ) -> Result<()> {
        if let Format::Tag = format {
            self.check_signature(
                content,
                &decode(annotation(annotations, SIGNATURE, "it is empty")?)?,
            )?;
            return check_signed_text(content, digest);
        }
        let envelope = match read_bundle(content)?.content {
            SignatureContent::DsseEnvelope(envelope) if envelope.payload_type == STATEMENT => {
                envelope
            }
            _ => bail!("its bundle holds no in-toto statement"),
        };
        self.check_signature(&envelope.pae(), envelope.signature.sig.as_bytes())?;
        let statement: Json =
            serde_json::from_slice(envelope.payload.as_bytes()).unwrap_or_default();
        let subjects = statement["subject"].as_array().into_iter().flatten();
        let mut signed =
            subjects.filter_map(|it| Some(format!("sha256:{}", it["digest"]["sha256"].as_str()?)));
        check_subject(signed.find(|signed| signed == digest).as_deref(), digest)
    }

    fn check_signature(&self, message: &[u8], signature: &[u8]) -> Result<()> {
        let made_it = |key| {
            SCHEMES
                .into_iter()
                .any(|scheme| crypto::is_signed(key, scheme, message, signature))
        };
        if !self.0.iter().any(|(_, key)| made_it(key)) {
            let names: Vec<_> = self.0.iter().map(|(name, _)| format!("`{name}`")).collect();
            bail!("it does not verify with {}", names.join(" or "));
        }
        Ok(())
    }
}
