//! The primitives under Sigstore's crates, whose own backend would need CMake to build.

use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::pkcs1::DecodeRsaPublicKey;
use rsa::{Pkcs1v15Sign, Pss, PublicKey};
use sha2::{Digest, Sha256, Sha384, Sha512};
use sigstore_verify::crypto::{
    self, CryptoProvider, Error, HashContext, KeyAlgorithm, SigningScheme, VerificationKey,
};
use sigstore_verify::types::{DerPublicKey, HashAlgorithm, SignatureBytes};

#[derive(Debug)]
struct Provider;

struct Hasher<D>(D);

/// Sigstore's crates panic without it.
pub fn install() {
    let _already_installed = crypto::install_default_provider(&Provider);
}

/// A scheme for another type of key than this one verifies nothing.
pub fn is_signed(
    key: &DerPublicKey,
    scheme: SigningScheme,
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = VerificationKey::from_spki_with_scheme(key, scheme);
    key.and_then(|key| key.verify(message, &SignatureBytes::from_bytes(signature)))
        .is_ok()
}

impl<D: Digest + Send> HashContext for Hasher<D> {
    fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn finalize(self: Box<Self>) -> Vec<u8> {
        self.0.finalize().to_vec()
    }
}

impl CryptoProvider for Provider {
    fn hash(&self, algorithm: HashAlgorithm) -> crypto::Result<Box<dyn HashContext>> {
        Ok(match algorithm {
            HashAlgorithm::Sha2256 => Box::new(Hasher(Sha256::new())),
            HashAlgorithm::Sha2384 => Box::new(Hasher(Sha384::new())),
            HashAlgorithm::Sha2512 => Box::new(Hasher(Sha512::new())),
            other => return Err(Error::UnsupportedAlgorithm(other.to_string())),
        })
    }

    fn verify_raw(
        &self,
        scheme: SigningScheme,
        key: &[u8],
        data: &[u8],
        signature: &[u8],
    ) -> crypto::Result<()> {
        if scheme == SigningScheme::Ed25519 {
            return verify_ed25519(key, data, signature).ok_or(Error::SignatureInvalid { scheme });
        }
        let algorithm = scheme
            .hash_algorithm()
            .ok_or_else(|| Error::UnsupportedAlgorithm(scheme.name().into()))?;
        let mut hasher = self.hash(algorithm)?;
        hasher.update(data);
        self.verify_prehashed(scheme, key, &hasher.finalize(), signature)
    }

    fn verify_prehashed(
        &self,
        scheme: SigningScheme,
        key: &[u8],
        hash: &[u8],
        signature: &[u8],
    ) -> crypto::Result<()> {
        // Certificates and cosign write the two numbers in DER; JWS and COSE, side by side.
        macro_rules! ecdsa {
            ($curve:ident) => {{
                use $curve::ecdsa::{Signature, VerifyingKey};
                let numbers =
                    Signature::from_der(signature).or_else(|_| Signature::from_slice(signature));
                numbers
                    .and_then(|numbers| {
                        VerifyingKey::from_sec1_bytes(key)?.verify_prehash(hash, &numbers)
                    })
                    .ok()
            }};
        }
        let verified = match scheme.key_algorithm() {
            KeyAlgorithm::EcdsaP256 => ecdsa!(p256),
            KeyAlgorithm::EcdsaP384 => ecdsa!(p384),
            KeyAlgorithm::EcdsaP521 => ecdsa!(p521),
            KeyAlgorithm::Rsa => verify_rsa(scheme, key, hash, signature),
            _ => return Err(Error::UnsupportedAlgorithm(scheme.name().into())),
        };
        verified.ok_or(Error::SignatureInvalid { scheme })
    }
}

fn verify_ed25519(key: &[u8], data: &[u8], signature: &[u8]) -> Option<()> {
    let signature = ed25519_dalek::Signature::from_slice(signature).ok()?;
    ed25519_dalek::VerifyingKey::try_from(key)
        .ok()?
        .verify_strict(data, &signature)
        .ok()
}

fn verify_rsa(scheme: SigningScheme, key: &[u8], hash: &[u8], signature: &[u8]) -> Option<()> {
    let key = PublicKey::from_pkcs1_der(key).ok()?;
    let outcome = match scheme {
        SigningScheme::RsaPkcs1Sha256 => key.verify(Pkcs1v15Sign::new::<Sha256>(), hash, signature),
        SigningScheme::RsaPkcs1Sha384 => key.verify(Pkcs1v15Sign::new::<Sha384>(), hash, signature),
        SigningScheme::RsaPkcs1Sha512 => key.verify(Pkcs1v15Sign::new::<Sha512>(), hash, signature),
        SigningScheme::RsaPssSha256 => key.verify(Pss::<Sha256>::new(), hash, signature),
        SigningScheme::RsaPssSha384 => key.verify(Pss::<Sha384>::new(), hash, signature),
        SigningScheme::RsaPssSha512 => key.verify(Pss::<Sha512>::new(), hash, signature),
        _ => return None,
    };
    outcome.ok()
}
