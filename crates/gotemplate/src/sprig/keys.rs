//! Private keys: making them, their PEM forms, and signing.
//!
//! Signatures here need no randomness, so one seed always gives the same certificate.

use std::sync::{Arc, LazyLock};

use base::{Memo, Result, bail};
use p256::ecdsa::signature::Signer;
use p256::elliptic_curve::Generate;
use primes::KeySize;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey, EncodeRsaPublicKey};
use rsa::pkcs8::{DecodePrivateKey, EncodePrivateKey};
use sha2::{Digest, Sha256};

const RSA_EXPONENT: u32 = 65537;

pub struct Key {
    private: Private,
    /// As it stands in a certificate.
    public: Vec<u8>,
}

enum Private {
    Rsa(Box<rsa::PrivateKey>),
    P256(p256::SecretKey),
    P384(p384::SecretKey),
    Ed25519(Box<ed25519_dalek::SigningKey>),
}

/// The PEM text of a new key, or `None` for a kind that Sprig does not know.
pub fn generate(kind: &[u8], random: &mut StdRng) -> Result<Option<String>> {
    let key = match kind {
        b"" | b"rsa" => {
            return Key::rsa(KeySize::Rsa4096, random.random())?
                .to_pem()
                .map(Some);
        }
        b"ecdsa" => Key::new(Private::P256(p256::SecretKey::generate_from_rng(random)))?,
        b"ed25519" => Key::new(Private::Ed25519(Box::new(
            ed25519_dalek::SigningKey::from_bytes(&random.random()),
        )))?,
        b"dsa" => return Ok(Some(generate_dsa(random))),
        _ => return Ok(None),
    };
    key.to_pem().map(Some)
}

/// In OpenSSL's traditional form, which no crate writes. Such a key cannot sign a certificate.
fn generate_dsa(random: &mut StdRng) -> String {
    let Ok(shared) =
        dsa::Components::try_generate_from_rng_with_key_size(random, dsa::KeySize::DSA_2048_256);
    let Ok(key) = dsa::SigningKey::try_generate_from_rng_with_components(random, shared.clone());
    let numbers = [
        shared.p().as_ref(),
        shared.q().as_ref(),
        shared.g().as_ref(),
        key.verifying_key().y().as_ref(),
        key.x().as_ref(),
    ];
    let der = yasna::construct_der(|writer| {
        writer.write_sequence(|fields| {
            fields.next().write_u8(0);
            for number in numbers.iter() {
                fields
                    .next()
                    .write_bigint_bytes(&number.to_be_bytes(), true)
            }
        });
    });
    to_pem("DSA PRIVATE KEY", &der)
}

pub fn to_pem(label: &str, der: &[u8]) -> String {
    pem::encode_config(
        &pem::Pem::new(label, der),
        pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF),
    )
}

fn failure(error: impl std::fmt::Display) -> String {
    format!("cannot make the key: {error}")
}

impl Key {
    /// Both sides of a diff, and a render that is repeated, ask with the same seed. Seeds last only for a run.
    pub fn rsa(size: KeySize, seed: [u8; 32]) -> Result<Arc<Self>> {
        type Made = Memo<(KeySize, [u8; 32]), Result<Arc<Key>>>;
        static MADE: LazyLock<Made> = LazyLock::new(Memo::default);
        MADE.get((size, seed), || {
            let mut random = StdRng::from_seed(seed);
            loop {
                let primes = primes::pair(size, random.random());
                // One pair in 32,768 does not go with the exponent.
                if let Ok(key) = rsa::PrivateKey::from_primes(primes, RSA_EXPONENT.into()) {
                    return Self::new(Private::Rsa(Box::new(key))).map(Arc::new);
                }
            }
        })
    }

    pub fn from_pem(text: &[u8]) -> Result<Self> {
        let Ok(block) = pem::parse(text) else {
            bail!("the private key is not in PEM form")
        };
        let der = block.contents();
        let rsa = |key| Private::Rsa(Box::new(key));
        let private = match block.tag() {
            "RSA PRIVATE KEY" => rsa::PrivateKey::from_pkcs1_der(der).map(rsa).ok(),
            "EC PRIVATE KEY" => (p256::SecretKey::from_sec1_der(der).map(Private::P256))
                .or_else(|_| p384::SecretKey::from_sec1_der(der).map(Private::P384))
                .ok(),
            "PRIVATE KEY" => (rsa::PrivateKey::from_pkcs8_der(der).map(rsa))
                .or_else(|_| p256::SecretKey::from_pkcs8_der(der).map(Private::P256))
                .or_else(|_| p384::SecretKey::from_pkcs8_der(der).map(Private::P384))
                .or_else(|_| {
                    ed25519_dalek::SigningKey::from_pkcs8_der(der)
                        .map(|key| Private::Ed25519(Box::new(key)))
                })
                .ok(),
            _ => None,
        };
        Self::new(
            private.ok_or("the private key is damaged, or is not RSA, P-256, P-384 or Ed25519")?,
        )
    }

    fn new(private: Private) -> Result<Self> {
        let public = match &private {
            Private::Rsa(key) => key
                .as_public_key()
                .to_pkcs1_der()
                .map_err(failure)?
                .into_vec(),
            Private::P256(key) => key.public_key().to_sec1_bytes().into(),
            Private::P384(key) => key.public_key().to_sec1_bytes().into(),
            Private::Ed25519(key) => key.verifying_key().to_bytes().into(),
        };
        Ok(Self { private, public })
    }

    pub fn to_pem(&self) -> Result<String> {
        Ok(match &self.private {
            Private::Rsa(key) => to_pem(
                "RSA PRIVATE KEY",
                key.to_pkcs1_der().map_err(failure)?.as_bytes(),
            ),
            Private::P256(key) => to_pem("EC PRIVATE KEY", &key.to_sec1_der().map_err(failure)?),
            Private::P384(key) => to_pem("EC PRIVATE KEY", &key.to_sec1_der().map_err(failure)?),
            Private::Ed25519(key) => {
                // Without the public half: OpenSSL 1 and Java cannot read the form that has it.
                let secret = ed25519_dalek::pkcs8::KeypairBytes {
                    secret_key: key.to_bytes(),
                    public_key: None,
                };
                to_pem(
                    "PRIVATE KEY",
                    secret.to_pkcs8_der().map_err(failure)?.as_bytes(),
                )
            }
        })
    }
}

impl rcgen::PublicKeyData for Key {
    fn der_bytes(&self) -> &[u8] {
        &self.public
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        match self.private {
            Private::Rsa(_) => &rcgen::PKCS_RSA_SHA256,
            Private::P256(_) => &rcgen::PKCS_ECDSA_P256_SHA256,
            Private::P384(_) => &rcgen::PKCS_ECDSA_P384_SHA384,
            Private::Ed25519(_) => &rcgen::PKCS_ED25519,
        }
    }
}

impl rcgen::SigningKey for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        Ok(match &self.private {
            Private::Rsa(key) => key
                .sign(rsa::Pkcs1v15Sign::new::<Sha256>(), &Sha256::digest(message))
                .map_err(|_| rcgen::Error::RemoteKeyError)?,
            Private::P256(key) => Signer::<p256::ecdsa::DerSignature>::sign(
                &p256::ecdsa::SigningKey::from(key),
                message,
            )
            .as_bytes()
            .into(),
            Private::P384(key) => Signer::<p384::ecdsa::DerSignature>::sign(
                &p384::ecdsa::SigningKey::from(key),
                message,
            )
            .as_bytes()
            .into(),
            Private::Ed25519(key) => key.sign(message).to_vec(),
        })
    }
}
