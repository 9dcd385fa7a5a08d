//! X.509 certificates, for the webhooks that charts set up.

use std::cell::LazyCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use base::{Result, bail};
use rand::RngExt;
use rcgen::{
    CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer,
    KeyUsagePurpose, SanType,
};

use super::keys::{self, Key};
use crate::function::from_arg;
use crate::{Call, Field, Library, Object, Text, Value};

type Names = Vec<Value>;

/// Charts often make one and then take another from their values, so it is issued only when it is read.
#[derive(Clone)]
struct Certificate {
    pair: Rc<LazyCell<Pair, Box<dyn FnOnce() -> Pair>>>,
    /// How many signers in a row may have to be issued first. `None` if the chart has given a key, which may not sign.
    depth: Option<u8>,
}

/// Both in PEM form.
struct Pair {
    cert: Text,
    key: Text,
}

from_arg! {
    Certificate, "a certificate from `genCA` or `buildCustomCert`", |arg| arg.value.as_ref()?.downcast().cloned();
}

pub fn register(library: &mut Library) {
    library.add("genPrivateKey", |call: &Call, kind: Text| {
        Ok(keys::generate(&kind, &mut call.machine.random())?
            .unwrap_or_else(|| format!("Unknown type {kind}")))
    });
    library.add("buildCustomCert", from_base64);
    library.add("genCA", |call: &Call, name: Text, days: i64| {
        issue(call, authority(call, &name, days)?, None, None)
    });
    library.add(
        "genCAWithKey",
        |call: &Call, name: Text, days: i64, key: Text| {
            issue(call, authority(call, &name, days)?, Some(key), None)
        },
    );
    library.add(
        "genSelfSignedCert",
        |call: &Call, name: Text, ips: Names, hosts: Names, days: i64| {
            issue(call, subject(call, &name, &ips, &hosts, days)?, None, None)
        },
    );
    library.add(
        "genSelfSignedCertWithKey",
        |call: &Call, name: Text, ips: Names, hosts: Names, days: i64, key: Text| {
            issue(
                call,
                subject(call, &name, &ips, &hosts, days)?,
                Some(key),
                None,
            )
        },
    );
    library.add(
        "genSignedCert",
        |call: &Call, name: Text, ips: Names, hosts: Names, days: i64, ca: Certificate| {
            issue(
                call,
                subject(call, &name, &ips, &hosts, days)?,
                None,
                Some(ca),
            )
        },
    );
    library.add(
        "genSignedCertWithKey",
        |call: &Call,
         name: Text,
         ips: Names,
         hosts: Names,
         days: i64,
         ca: Certificate,
         key: Text| {
            issue(
                call,
                subject(call, &name, &ips, &hosts, days)?,
                Some(key),
                Some(ca),
            )
        },
    );
}

fn subject(
    call: &Call,
    name: &Text,
    ips: &[Value],
    hosts: &[Value],
    days: i64,
) -> Result<CertificateParams> {
    let mut params = CertificateParams::default();
    for host in hosts {
        let name = host
            .as_text()
            .and_then(|host| host.to_string().try_into().ok());
        params.subject_alt_names.push(SanType::DnsName(
            name.ok_or("each DNS name must be a string of ASCII")?,
        ));
    }
    for ip in ips {
        let address = ip.as_text().and_then(|ip| ip.lossy().parse().ok());
        params.subject_alt_names.push(SanType::IpAddress(
            address.ok_or("each IP address must be a string such as `10.0.0.1`")?,
        ));
    }
    params.distinguished_name = DistinguishedName::new();
    if !name.is_empty() {
        params
            .distinguished_name
            .push(DnType::CommonName, name.to_string());
    }
    // Go's durations wrap around after 292 years, and so does the expiry date.
    let lifetime = days.wrapping_mul(24 * go::duration::HOUR) / go::duration::SECOND;
    let now = call.machine.host.now().unix(go::duration::SECOND);
    let date = |seconds: i64| {
        let (epoch, distance) = (
            rcgen::date_time_ymd(1970, 1, 1),
            Duration::from_secs(seconds.unsigned_abs()),
        );
        if seconds < 0 {
            epoch - distance
        } else {
            epoch + distance
        }
    };
    (params.not_before, params.not_after) = (date(now), date(now + lifetime));
    params.serial_number = Some(call.machine.random().random::<[u8; 16]>().to_vec().into());
    params.key_usages = vec![
        KeyUsagePurpose::DigitalSignature,
        KeyUsagePurpose::KeyEncipherment,
    ];
    params.extended_key_usages = vec![
        ExtendedKeyUsagePurpose::ServerAuth,
        ExtendedKeyUsagePurpose::ClientAuth,
    ];
    params.is_ca = IsCa::ExplicitNoCa;
    Ok(params)
}

fn authority(call: &Call, name: &Text, days: i64) -> Result<CertificateParams> {
    let mut params = subject(call, name, &[], &[], days)?;
    params.is_ca = IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    params.key_usages.push(KeyUsagePurpose::KeyCertSign);
    Ok(params)
}

/// Without a key, one is made. Without a signer, the certificate signs itself.
fn issue(
    call: &Call,
    params: CertificateParams,
    key: Option<Text>,
    signer: Option<Certificate>,
) -> Result<Value> {
    const MAX_DEPTH: u8 = 8;
    let depth = signer.as_ref().map_or(Some(0), |signer| signer.depth);
    let depth = depth.filter(|&depth| key.is_none() && depth < MAX_DEPTH);
    let seed = call.machine.random().random();
    let make = move || {
        let key = match key {
            Some(pem) => Arc::new(Key::from_pem(&pem)?),
            None => Key::rsa(primes::KeySize::Rsa2048, seed)?,
        };
        Pair::signed(params, &key, signer.as_ref().map(|signer| &**signer.pair))
    };
    let Some(depth) = depth else {
        return make().map(Certificate::ready);
    };
    let make = || make().expect("a key that was made here signs any certificate");
    Ok(Value::object(Certificate {
        pair: Rc::new(LazyCell::new(Box::new(make))),
        depth: Some(depth + 1),
    }))
}

fn from_base64(cert: Text, key: Text) -> Result<Value> {
    let (Ok(cert), Ok(key)) = (
        go::encoding::decode_base64(&cert),
        go::encoding::decode_base64(&key),
    ) else {
        bail!("the certificate and the key must be in base64");
    };
    let pair = Pair {
        cert: cert.into(),
        key: key.into(),
    };
    pair.issuer()?;
    Ok(Certificate::ready(pair))
}

impl Pair {
    fn signed(mut params: CertificateParams, key: &Key, signer: Option<&Self>) -> Result<Self> {
        params.use_authority_key_identifier_extension = signer.is_some();
        let signed = match signer {
            Some(signer) => params.signed_by(key, &signer.issuer()?),
            None => params.self_signed(key),
        };
        let signed = signed.map_err(|error| format!("cannot make the certificate: {error}"))?;
        Ok(Self {
            cert: keys::to_pem("CERTIFICATE", signed.der()).into(),
            key: key.to_pem()?.into(),
        })
    }

    fn issuer(&self) -> Result<Issuer<'static, Key>> {
        let Ok(block) = pem::parse(&*self.cert) else {
            bail!("the certificate is not in PEM form")
        };
        let issuer = Issuer::from_ca_cert_der(&block.contents().into(), Key::from_pem(&self.key)?);
        Ok(issuer.map_err(|error| format!("cannot read the certificate: {error}"))?)
    }
}

impl Certificate {
    fn ready(pair: Pair) -> Value {
        Value::object(Self {
            pair: Rc::new(LazyCell::new(Box::new(|| pair))),
            depth: None,
        })
    }
}

impl Object for Certificate {
    fn type_name(&self) -> &'static str {
        "sprig.certificate"
    }

    fn fields(&self) -> Vec<Field> {
        vec![
            Field::new("Cert", self.pair.cert.clone()),
            Field::new("Key", self.pair.key.clone()),
        ]
    }
}
