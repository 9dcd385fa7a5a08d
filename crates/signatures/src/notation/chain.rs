//! The certificates in an envelope, from the signer's up to a root.
//!
//! No path is built, as for TLS: notation has the envelope hold it whole, and lets a signer be its own root.

use base::{Result, bail};
use jiff::Timestamp;
use sigstore_verify::crypto::SigningScheme;
use sigstore_verify::types::DerPublicKey;
use x509_parser::prelude::{ParsedExtension, X509Certificate, oid_registry, oid2abbrev};

use super::policy::Attribute;
use crate::crypto;

const MAX_LENGTH: usize = 20;

/// Never empty, and each certificate is signed by the next.
pub struct Chain<'a>(Vec<X509Certificate<'a>>);

pub fn parse(der: &[u8]) -> Result<X509Certificate<'_>> {
    match x509_parser::parse_x509_certificate(der) {
        Ok(([], certificate)) => Ok(certificate),
        _ => bail!("one of its certificates is not valid"),
    }
}

impl<'a> Chain<'a> {
    pub fn read(certificates: &'a [Vec<u8>]) -> Result<Self> {
        if !(1..=MAX_LENGTH).contains(&certificates.len()) {
            bail!("it must hold from 1 to {MAX_LENGTH} certificates");
        }
        let chain = certificates
            .iter()
            .map(|der| parse(der))
            .collect::<Result<Vec<_>>>()?;
        if !may_sign_content(&chain[0]) {
            bail!("its certificate is not one for signing code");
        }
        for (place, certificate) in chain.iter().enumerate() {
            if !is_issued_by(certificate, chain.get(place + 1).unwrap_or(certificate)) {
                bail!(
                    "the certificate {:?} is not signed by its issuer",
                    certificate.subject().to_string()
                );
            } else if place > 0 && !may_issue(certificate, place - 1) {
                bail!(
                    "the certificate {:?} may not issue those below it",
                    certificate.subject().to_string()
                );
            }
        }
        Ok(Self(chain))
    }

    pub fn has_signed(&self, scheme: SigningScheme, message: &[u8], signature: &[u8]) -> bool {
        crypto::is_signed(&key_of(&self.0[0]), scheme, message, signature)
    }

    pub fn signer(&self) -> String {
        self.0[0].subject().to_string()
    }

    pub fn subject(&self) -> Vec<Attribute> {
        let named = self.0[0]
            .subject()
            .iter_attributes()
            .filter_map(|attribute| {
                let name = oid2abbrev(attribute.attr_type(), oid_registry()).ok()?;
                Some((name.to_owned(), attribute.as_str().ok()?.to_owned()))
            });
        named.collect()
    }

    pub fn is_valid_at(&self, time: Timestamp) -> bool {
        let mut periods = self.0.iter().map(|certificate| certificate.validity());
        periods.all(|period| {
            (period.not_before.timestamp()..=period.not_after.timestamp())
                .contains(&time.as_second())
        })
    }

    /// Whether a certificate below the root names an OCSP or CRL server.
    pub fn can_be_revoked(&self) -> bool {
        const OCSP: &str = "1.3.6.1.5.5.7.48.1";
        let mut extensions = self.0[..self.0.len() - 1]
            .iter()
            .flat_map(|certificate| certificate.extensions());
        extensions.any(|extension| match extension.parsed_extension() {
            ParsedExtension::AuthorityInfoAccess(ways) => ways
                .iter()
                .any(|it| it.access_method.to_id_string() == OCSP),
            ParsedExtension::CRLDistributionPoints(_) | ParsedExtension::ParseError { .. } => true,
            _ => false,
        })
    }
}

fn key_of(certificate: &X509Certificate) -> DerPublicKey {
    DerPublicKey::from_bytes(certificate.public_key().raw)
}

fn may_sign_content(certificate: &X509Certificate) -> bool {
    let has_no_other_purpose = certificate.extended_key_usage().is_ok_and(|found| {
        found.map(|extension| extension.value).is_none_or(|it| {
            !(it.any
                || it.server_auth
                || it.client_auth
                || it.email_protection
                || it.time_stamping
                || it.ocsp_signing)
        })
    });
    let signs =
        matches!(certificate.key_usage(), Ok(Some(usage)) if usage.value.digital_signature());
    !certificate.is_ca() && signs && has_no_other_purpose
}

fn may_issue(certificate: &X509Certificate, authorities_below: usize) -> bool {
    let Ok(Some(constraints)) = certificate.basic_constraints() else {
        return false;
    };
    constraints.value.ca
        && constraints
            .value
            .path_len_constraint
            .is_none_or(|most| authorities_below <= most as usize)
        && matches!(certificate.key_usage(), Ok(Some(usage)) if usage.value.key_cert_sign())
}

fn is_issued_by(certificate: &X509Certificate, issuer: &X509Certificate) -> bool {
    use SigningScheme::*;
    let schemes: &[_] = match certificate
        .signature_algorithm
        .algorithm
        .to_id_string()
        .as_str()
    {
        "1.2.840.113549.1.1.10" => &[RsaPssSha256, RsaPssSha384, RsaPssSha512],
        "1.2.840.113549.1.1.11" => &[RsaPkcs1Sha256],
        "1.2.840.113549.1.1.12" => &[RsaPkcs1Sha384],
        "1.2.840.113549.1.1.13" => &[RsaPkcs1Sha512],
        "1.2.840.10045.4.3.2" => &[EcdsaP256Sha256, EcdsaP384Sha256],
        "1.2.840.10045.4.3.3" => &[EcdsaP256Sha384, EcdsaP384Sha384],
        "1.2.840.10045.4.3.4" => &[EcdsaP521Sha512],
        _ => &[],
    };
    let (key, signed, signature) = (
        key_of(issuer),
        certificate.tbs_certificate.as_ref(),
        &certificate.signature_value,
    );
    certificate.issuer().as_raw() == issuer.subject().as_raw()
        && schemes
            .iter()
            .any(|scheme| crypto::is_signed(&key, *scheme, signed, &signature.data))
}
