//! Reads notation's two envelopes into one shape. Nothing is verified here.

use base::{Result, bail};
use coset::cbor::Value as Cbor;
use coset::iana::EnumI64;
use coset::{
    Algorithm, ContentType, CoseSign1, Label, RegisteredLabelWithPrivate, TaggedCborSerializable,
};
use data_encoding::BASE64URL_NOPAD;
use jiff::Timestamp;
use serde_json::Value as Json;
use sigstore_verify::crypto::SigningScheme;

use crate::decode;

const PAYLOAD_TYPE: &str = "application/vnd.cncf.notary.payload.v1+json";
const SCHEME: &str = "io.cncf.notary.signingScheme";
const EXPIRY: &str = "io.cncf.notary.expiry";
const SIGNED_AT: &str = "io.cncf.notary.authenticSigningTime";
/// Each with its name in JWS and its number in COSE.
const ALGORITHMS: [(&str, i64, SigningScheme); 6] = [
    ("ES256", -7, SigningScheme::EcdsaP256Sha256),
    ("ES384", -35, SigningScheme::EcdsaP384Sha384),
    ("ES512", -36, SigningScheme::EcdsaP521Sha512),
    ("PS256", -37, SigningScheme::RsaPssSha256),
    ("PS384", -38, SigningScheme::RsaPssSha384),
    ("PS512", -39, SigningScheme::RsaPssSha512),
];
const COSE_CHAIN: Label = Label::Int(33);

#[derive(Clone, Copy)]
pub enum Format {
    Jws,
    Cose,
}

pub struct Envelope {
    pub algorithm: SigningScheme,
    /// What the signature is over: the payload, and the headers that give the other fields.
    pub signed: Vec<u8>,
    pub signature: Vec<u8>,
    pub payload: Vec<u8>,
    pub certificates: Vec<Vec<u8>>,
    payload_type: String,
    critical: Vec<String>,
    /// The signed ones, with times as text.
    headers: Json,
}

#[derive(Clone, Copy)]
pub enum Scheme {
    Plain,
    /// The signer is a service whose clock is trusted.
    Authority {
        signed_at: Timestamp,
    },
}

impl Envelope {
    pub fn read(format: Format, content: &[u8]) -> Result<Self> {
        let read = match format {
            Format::Jws => read_jws(content),
            Format::Cose => read_cose(content),
        };
        let envelope = read.ok_or("its envelope is not valid")?;
        if envelope.payload_type != PAYLOAD_TYPE {
            bail!("its payload is not of notation's type");
        } else if let Some(name) = envelope
            .critical
            .iter()
            .find(|it| ![SCHEME, EXPIRY, SIGNED_AT].contains(&&***it))
        {
            bail!("it has the critical header {name:?}, which cannot be checked");
        }
        Ok(envelope)
    }

    pub fn scheme(&self) -> Result<Scheme> {
        match (self.headers[SCHEME].as_str(), self.time(SIGNED_AT)?) {
            (Some("notary.x509"), _) => Ok(Scheme::Plain),
            (Some("notary.x509.signingAuthority"), Some(signed_at)) => {
                Ok(Scheme::Authority { signed_at })
            }
            _ => bail!("its signing scheme is not known"),
        }
    }

    pub fn expiry(&self) -> Result<Option<Timestamp>> {
        self.time(EXPIRY)
    }

    fn time(&self, name: &str) -> Result<Option<Timestamp>> {
        let parsed = self
            .headers
            .get(name)
            .map(|text| text.as_str().unwrap_or_default().parse())
            .transpose();
        parsed.map_err(|_| format!("its header `{name}` is not a time").into())
    }
}

fn read_jws(content: &[u8]) -> Option<Envelope> {
    let whole: Json = serde_json::from_slice(content).ok()?;
    let bytes = |name: &str| {
        BASE64URL_NOPAD
            .decode(whole[name].as_str()?.as_bytes())
            .ok()
    };
    let headers: Json = serde_json::from_slice(&bytes("protected")?).ok()?;
    let chain = whole["header"]["x5c"].as_array()?;
    Some(Envelope {
        algorithm: ALGORITHMS
            .iter()
            .find(|(name, ..)| headers["alg"] == *name)?
            .2,
        signed: format!(
            "{}.{}",
            whole["protected"].as_str()?,
            whole["payload"].as_str()?
        )
        .into(),
        signature: bytes("signature")?,
        payload: bytes("payload")?,
        certificates: chain
            .iter()
            .map(|text| decode(text.as_str()?).ok())
            .collect::<Option<_>>()?,
        payload_type: headers["cty"].as_str()?.into(),
        critical: serde_json::from_value(headers["crit"].clone()).ok()?,
        headers,
    })
}

fn read_cose(content: &[u8]) -> Option<Envelope> {
    let whole = CoseSign1::from_tagged_slice(content).ok()?;
    let protected = &whole.protected.header;
    let (Some(Algorithm::Assigned(algorithm)), Some(ContentType::Text(payload_type))) =
        (&protected.alg, &protected.content_type)
    else {
        return None;
    };
    let chain = whole
        .unprotected
        .rest
        .iter()
        .find(|(label, _)| *label == COSE_CHAIN)?
        .1
        .as_array()?;
    let critical = protected.crit.iter().map(|label| match label {
        RegisteredLabelWithPrivate::Text(name) => name.clone(),
        other => format!("{other:?}"),
    });
    let headers = protected
        .rest
        .iter()
        .filter_map(|(label, value)| match label {
            Label::Text(name) => Some((name.clone(), text_of(value))),
            Label::Int(_) => None,
        });
    Some(Envelope {
        algorithm: ALGORITHMS
            .iter()
            .find(|(_, number, _)| *number == algorithm.to_i64())?
            .2,
        signed: whole.tbs_data(&[]),
        signature: whole.signature.clone(),
        payload: whole.payload.clone()?,
        certificates: chain
            .iter()
            .map(|der| der.as_bytes().cloned())
            .collect::<Option<_>>()?,
        payload_type: payload_type.clone(),
        critical: critical.collect(),
        headers: headers.collect(),
    })
}

/// Tag 1 marks the seconds since 1970.
fn text_of(value: &Cbor) -> Option<String> {
    match value {
        Cbor::Text(text) => Some(text.clone()),
        Cbor::Tag(1, seconds) => Some(
            Timestamp::from_second(seconds.as_integer()?.try_into().ok()?)
                .ok()?
                .to_string(),
        ),
        _ => None,
    }
}
