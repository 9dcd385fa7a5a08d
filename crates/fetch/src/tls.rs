//! The TLS settings of the HTTP client. They accept two things that Go does and rustls alone does not:
//! a trusted self-signed server certificate that is marked as an authority, and a client certificate of version 1.

use std::sync::Arc;

use base::{Diagnostic, Result, bail};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, InconsistentKeys, SignatureScheme,
};

#[derive(Debug)]
struct Verifier {
    platform: rustls_platform_verifier::Verifier,
    /// Beside the system's.
    trusted: Vec<CertificateDer<'static>>,
}

/// `identity` is a client certificate and its key, in PEM.
pub fn config(
    trusted: Vec<CertificateDer<'static>>,
    identity: Option<&[u8]>,
) -> Result<ClientConfig> {
    let provider = provider();
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(unusable)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier::new(trusted)?));
    let mut config = match identity {
        Some(pem) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(
            certified_key(pem, &provider)?,
        ))),
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec!["h2".into(), "http/1.1".into()];
    Ok(config)
}

pub fn certificates(pem: &[u8], name: &str) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>() {
        Ok(found) if !found.is_empty() => Ok(found),
        _ => bail!("`{name}` holds no PEM certificate"),
    }
}

// It is deprecated for lack of post-quantum key exchange, but the other provider needs CMake to build.
#[allow(deprecated)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn certified_key(pem: &[u8], provider: &CryptoProvider) -> Result<CertifiedKey> {
    let (Ok(chain), Ok(key)) = (
        certificates(pem, "tls.crt"),
        PrivateKeyDer::from_pem_slice(pem),
    ) else {
        bail!("`tls.crt` and `tls.key` are no PEM certificate and key");
    };
    let key = provider
        .key_provider
        .load_private_key(key)
        .map_err(unusable)?;
    let certified = CertifiedKey::new(chain, key);
    // A certificate that rustls cannot parse is left for the server to judge.
    if certified.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
        bail!("`tls.key` is not the key of `tls.crt`");
    }
    Ok(certified)
}

fn unusable(error: Error) -> Diagnostic {
    Diagnostic::new(format!("cannot set up TLS: {error}"))
}

impl Verifier {
    fn new(trusted: Vec<CertificateDer<'static>>) -> Result<Self> {
        let platform = if trusted.is_empty() {
            rustls_platform_verifier::Verifier::new(provider())
        } else {
            rustls_platform_verifier::Verifier::new_with_extra_roots(trusted.clone(), provider())
        };
        Ok(Self {
            platform: platform.map_err(unusable)?,
            trusted,
        })
    }

    fn trusts_itself(&self, certificate: &CertificateDer) -> bool {
        let is_in = |list: &[CertificateDer]| list.iter().any(|it| it[..] == certificate[..]);
        is_in(&self.trusted) || is_in(&rustls_native_certs::load_native_certs().certs)
    }
}

/// A certificate that is itself trusted needs no chain, but must still be in date, and meant for this server.
fn verify_alone(
    certificate: &CertificateDer,
    name: &ServerName,
    now: UnixTime,
) -> Result<(), Error> {
    let (_, parsed) = x509_parser::parse_x509_certificate(certificate)
        .map_err(|_| CertificateError::BadEncoding)?;
    let usage = parsed
        .extended_key_usage()
        .map_err(|_| CertificateError::BadEncoding)?;
    let now = i64::try_from(now.as_secs()).unwrap_or(i64::MAX);
    if now < parsed.validity().not_before.timestamp() {
        Err(CertificateError::NotValidYet.into())
    } else if now > parsed.validity().not_after.timestamp() {
        Err(CertificateError::Expired.into())
    } else if usage.is_some_and(|usage| !usage.value.server_auth && !usage.value.any) {
        Err(CertificateError::InvalidPurpose.into())
    } else {
        rustls::client::verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self
            .platform
            .verify_server_cert(certificate, intermediates, name, ocsp, now)
        {
            Err(_) if self.trusts_itself(certificate) => {
                verify_alone(certificate, name, now).map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform
            .verify_tls12_signature(message, certificate, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform
            .verify_tls13_signature(message, certificate, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.platform.supported_verify_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, date_time_ymd};

    use super::*;

    fn self_signed(last_year: i32) -> CertificateDer<'static> {
        let mut fields = CertificateParams::new(["charts.example".into()]).unwrap();
        fields.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        fields.not_after = date_time_ymd(last_year, 1, 1);
        fields
            .self_signed(&KeyPair::generate().unwrap())
            .unwrap()
            .into()
    }

    #[test]
    fn a_self_signed_authority_may_serve_if_it_is_trusted_in_date_and_named() {
        let [good, expired, unknown] = [3000, 2000, 3000].map(self_signed);
        let verifier = Verifier::new(vec![good.clone(), expired.clone()]).unwrap();
        let passes = |certificate, name: &str| {
            let name = name.try_into().unwrap();
            verifier
                .verify_server_cert(certificate, &[], &name, &[], UnixTime::now())
                .is_ok()
        };
        assert!(passes(&good, "charts.example"));
        assert!(!passes(&good, "other.example"));
        assert!(!passes(&expired, "charts.example"));
        assert!(!passes(&unknown, "charts.example"));
    }
}
