//! Lets rustls use the client certificates that kubectl can: those of X.509 version 1, and those with a P-521 key.
//!
//! kube takes no TLS settings but the process's default provider, so that is where the keys are loaded.

use std::sync::Arc;

use p521::ecdsa::signature::Signer as _;
use p521::pkcs8::DecodePrivateKey;
use rustls::crypto::{CryptoProvider, KeyProvider};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::{Signer, SigningKey};
use rustls::{Error, SignatureAlgorithm, SignatureScheme};

#[derive(Debug)]
struct Keys;

/// It does not tell its public half. So rustls does not parse the certificate to compare them, which fails for version 1.
#[derive(Debug)]
struct Unchecked(Arc<dyn SigningKey>);

#[derive(Clone, Debug)]
struct P521(p521::SecretKey);

pub fn install() {
    let _already_installed = provider().install_default();
}

fn provider() -> CryptoProvider {
    CryptoProvider {
        key_provider: &Keys,
        ..ring()
    }
}

// It is deprecated for lack of post-quantum key exchange, but the other provider needs CMake to build.
#[allow(deprecated)]
fn ring() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

impl KeyProvider for Keys {
    fn load_private_key(&self, key: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, Error> {
        let der = key.secret_der();
        let refusal = match ring().key_provider.load_private_key(key.clone_key()) {
            Ok(key) => return Ok(Arc::new(Unchecked(key))),
            Err(refusal) => refusal,
        };
        let key = p521::SecretKey::from_pkcs8_der(der)
            .ok()
            .or_else(|| p521::SecretKey::from_sec1_der(der).ok());
        Ok(Arc::new(P521(key.ok_or(refusal)?)))
    }
}

impl SigningKey for Unchecked {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        self.0.choose_scheme(offered)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}

impl SigningKey for P521 {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered
            .contains(&self.scheme())
            .then(|| Box::new(self.clone()) as _)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl Signer for P521 {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signed = p521::ecdsa::SigningKey::from(&self.0).try_sign(message);
        let signature: p521::ecdsa::Signature =
            signed.map_err(|cause| Error::General(cause.to_string()))?;
        Ok(signature.to_der().as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SignatureScheme::ECDSA_NISTP521_SHA512
    }
}

#[cfg(test)]
mod tests {
    use p521::ecdsa::signature::Verifier;
    use p521::pkcs8::EncodePrivateKey;
    use rustls::pki_types::CertificateDer;
    use rustls::pki_types::pem::PemObject;
    use rustls::sign::CertifiedKey;

    use super::*;

    /// As `openssl x509 -req` of OpenSSL 3.0 makes them.
    const VERSION_1: &str = "-----BEGIN CERTIFICATE-----
MIIBETCBuQIUXPuUnHamQPDW6M2+T/BUDp6cheEwCgYIKoZIzj0EAwIwDDEKMAgG
A1UEAwwBdTAeFw0yNzAxMDIxODA3NTZaFw0yNzAyMDExODA3NTZaMAwxCjAIBgNV
BAMMAXUwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAAShgLFTGGLUmDIz7lgbewqt
4khz4YRsrChiKwEw6AiWCEya/5wwg+nmL4zF2ZvQ3qQIAo48m+rNUy/jmtUyuRie
MAoGCCqGSM49BAMCA0cAMEQCIC1ISx6phZeNnQIn+oiFAqr0uXQATsM4HwTvPKv6
P+msAiBr/XHiMIljrDKl9tu/CxxwqxA8eSA5KqBwC4QGKJ8yvw==
-----END CERTIFICATE-----
";

    #[test]
    fn a_certificate_of_version_1_is_taken() {
        let chain = vec![CertificateDer::from_pem_slice(VERSION_1.as_bytes()).unwrap()];
        let key =
            PrivateKeyDer::try_from(rcgen::KeyPair::generate().unwrap().serialize_der()).unwrap();
        assert!(CertifiedKey::from_der(chain, key, &provider()).is_ok());
    }

    #[test]
    fn a_p521_key_signs() {
        let secret = p521::SecretKey::from_slice(&[1; 66]).unwrap();
        let der = secret.to_pkcs8_der().unwrap().as_bytes().to_vec();
        let key = Keys.load_private_key(der.try_into().unwrap()).unwrap();
        let signer = key
            .choose_scheme(&[SignatureScheme::ECDSA_NISTP521_SHA512])
            .unwrap();
        let signature = p521::ecdsa::Signature::from_der(&signer.sign(b"hello").unwrap()).unwrap();
        let public = p521::ecdsa::VerifyingKey::from(secret.public_key());
        assert!(public.verify(b"hello", &signature).is_ok());
    }
}
