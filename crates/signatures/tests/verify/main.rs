//! Signatures that are made here, by the formats' specifications. tests/e2e has those of the real cosign.

mod keyless;
mod notation;

use base::Result;
use p256::ecdsa::signature::Signer;
use p256::pkcs8::DecodePrivateKey;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose,
};

const REPOSITORY: &str = "registry.example/shop";
const DIGEST: &str = "sha256:1111111111111111111111111111111111111111111111111111111111111111";
const OTHER_DIGEST: &str =
    "sha256:2222222222222222222222222222222222222222222222222222222222222222";

type Authority = CertifiedIssuer<'static, KeyPair>;

fn new_key() -> KeyPair {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap()
}

fn sign(key: &KeyPair, message: &[u8]) -> p256::ecdsa::Signature {
    p256::ecdsa::SigningKey::from_pkcs8_der(key.serialized_der())
        .unwrap()
        .sign(message)
}

fn authority_fields(name: &str) -> CertificateParams {
    let mut fields = CertificateParams::default();
    fields.distinguished_name.push(DnType::CommonName, name);
    (fields.is_ca, fields.key_usages) = (
        IsCa::Ca(BasicConstraints::Unconstrained),
        vec![KeyUsagePurpose::KeyCertSign],
    );
    fields
}

fn new_root() -> Authority {
    CertifiedIssuer::self_signed(authority_fields("root"), new_key()).unwrap()
}

#[track_caller]
fn assert_refused(outcome: Result<()>, words: &str) {
    let message = outcome.unwrap_err().message.clone();
    assert!(message.contains(words), "{message}");
}
