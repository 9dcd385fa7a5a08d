use coset::cbor::Value as Cbor;
use coset::{
    CoseSign1Builder, HeaderBuilder, RegisteredLabelWithPrivate, TaggedCborSerializable, iana,
};
use data_encoding::{BASE64, BASE64URL_NOPAD};
use rcgen::{CrlDistributionPoint, ExtendedKeyUsagePurpose};
use serde_json::{Value as Json, json};
use signatures::{Policy, Signature};

use super::*;

const PAYLOAD_TYPE: &str = "application/vnd.cncf.notary.payload.v1+json";
const SCHEME: &str = "io.cncf.notary.signingScheme";
const EXPIRY: &str = "io.cncf.notary.expiry";

/// It verifies until a test changes something.
struct Case {
    key: KeyPair,
    chain: Vec<Vec<u8>>,
    trusted: Vec<u8>,
    headers: Json,
    signed_digest: &'static str,
    statement: Json,
}

fn signer_fields() -> CertificateParams {
    let mut fields = CertificateParams::default();
    fields.distinguished_name.push(DnType::CountryName, "US");
    fields
        .distinguished_name
        .push(DnType::StateOrProvinceName, "WA");
    fields
        .distinguished_name
        .push(DnType::OrganizationName, "Shop, Inc.");
    fields.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    fields.extended_key_usages = vec![ExtendedKeyUsagePurpose::CodeSigning];
    fields
}

impl Case {
    fn new() -> Self {
        Self::with(|_, _| {})
    }

    /// `change` gets the fields of the signer's certificate, and of its issuer's.
    fn with(change: impl FnOnce(&mut CertificateParams, &mut CertificateParams)) -> Self {
        let (root, key, mut own, mut issuer) = (
            new_root(),
            new_key(),
            signer_fields(),
            authority_fields("issuer"),
        );
        change(&mut own, &mut issuer);
        let issuer = CertifiedIssuer::signed_by(issuer, new_key(), &root).unwrap();
        Self {
            chain: [
                own.signed_by(&key, &issuer).unwrap().der(),
                issuer.der(),
                root.der(),
            ]
            .map(|it| it.to_vec())
            .into(),
            key,
            trusted: root.der().to_vec(),
            headers: json!({"alg": "ES256", "cty": PAYLOAD_TYPE, "crit": [SCHEME], SCHEME: "notary.x509"}),
            signed_digest: DIGEST,
            statement: json!({
                "name": "shop",
                "registryScopes": [REPOSITORY],
                "signatureVerification": {"level": "strict"},
                "trustStores": ["ca:shop"],
                "trustedIdentities": [r"x509.subject: C=US, ST=WA, O=Shop\, Inc."],
            }),
        }
    }

    fn payload(&self) -> Vec<u8> {
        json!({"targetArtifact": {"digest": self.signed_digest}})
            .to_string()
            .into()
    }

    fn verify(&self, media_type: &str, envelope: &[u8]) -> Result<()> {
        let document = json!({"version": "1.0", "trustPolicies": [self.statement]}).to_string();
        let files = [
            ("trustpolicy.json".into(), document.into()),
            ("root.crt".into(), self.trusted.clone()),
        ];
        let signature = Signature::new(media_type.into(), Default::default(), envelope);
        Policy::notation(&files.into())?.verify(REPOSITORY, DIGEST, &[signature])
    }

    fn jws(&self) -> Result<()> {
        let [protected, payload] =
            [self.headers.to_string().into(), self.payload()].map(|it| BASE64URL_NOPAD.encode(&it));
        let signature = BASE64URL_NOPAD
            .encode(&sign(&self.key, format!("{protected}.{payload}").as_bytes()).to_bytes());
        let chain: Vec<_> = self.chain.iter().map(|der| BASE64.encode(der)).collect();
        let whole = json!({"protected": protected, "payload": payload, "signature": signature, "header": {"x5c": chain}});
        self.verify("application/jose+json", whole.to_string().as_bytes())
    }

    fn cose(&self, expiry: i64) -> Result<()> {
        let protected = (HeaderBuilder::new()
            .algorithm(iana::Algorithm::ES256)
            .content_type(PAYLOAD_TYPE.into()))
        .add_critical_label(RegisteredLabelWithPrivate::Text(EXPIRY.into()))
        .text_value(SCHEME.into(), "notary.x509".into())
        .text_value(EXPIRY.into(), Cbor::Tag(1, Box::new(expiry.into())));
        let chain = HeaderBuilder::new().value(
            33,
            Cbor::Array(self.chain.iter().cloned().map(Cbor::Bytes).collect()),
        );
        let whole = CoseSign1Builder::new()
            .protected(protected.build())
            .unprotected(chain.build())
            .payload(self.payload());
        let whole = whole
            .create_signature(&[], |signed| sign(&self.key, signed).to_vec())
            .build();
        self.verify("application/cose", &whole.to_tagged_vec().unwrap())
    }

    fn under(mut self, field: &str, value: Json) -> Self {
        self.statement[field] = value;
        self
    }
}

#[test]
fn both_envelopes_verify_and_can_expire() {
    const FAR_AHEAD: i64 = 1 << 36;
    let mut case = Case::new();
    case.jws().unwrap();
    case.cose(FAR_AHEAD).unwrap();
    assert_refused(case.cose(1), "expired at 1970");
    assert_refused(
        Case {
            key: new_key(),
            ..Case::new()
        }
        .cose(FAR_AHEAD),
        "does not verify",
    );
    case.headers[EXPIRY] = "2001-01-01T00:00:00Z".into();
    assert_refused(case.jws(), "expired at 2001");
    case.under("signatureVerification", json!({"level": "permissive"}))
        .jws()
        .unwrap();
}

#[test]
fn a_signer_may_be_its_own_root() {
    let key = new_key();
    let own = signer_fields().self_signed(&key).unwrap().der().to_vec();
    Case {
        key,
        chain: vec![own.clone()],
        trusted: own,
        ..Case::new()
    }
    .jws()
    .unwrap();
}

#[test]
fn other_content_keys_and_roots_are_refused() {
    assert_refused(
        Case {
            signed_digest: OTHER_DIGEST,
            ..Case::new()
        }
        .jws(),
        "other content",
    );
    assert_refused(
        Case {
            key: new_key(),
            ..Case::new()
        }
        .jws(),
        "does not verify",
    );
    assert_refused(
        Case {
            trusted: new_root().der().to_vec(),
            ..Case::new()
        }
        .jws(),
        "leads to none",
    );
    assert_refused(
        Case {
            chain: Vec::new(),
            ..Case::new()
        }
        .jws(),
        "from 1 to",
    );
    assert_refused(Case::new().verify("application/cose", b"{}"), "not valid");
    let mut borrowed = Case {
        trusted: new_root().der().to_vec(),
        ..Case::new()
    };
    borrowed.chain[2] = borrowed.trusted.clone();
    assert_refused(borrowed.jws(), "not signed by its issuer");
}

#[test]
fn certificates_must_be_fit_for_their_place() {
    assert_refused(
        Case::with(|_, issuer| issuer.is_ca = IsCa::NoCa).jws(),
        "may not issue",
    );
    let for_servers = vec![ExtendedKeyUsagePurpose::ServerAuth];
    assert_refused(
        Case::with(|own, _| own.extended_key_usages = for_servers).jws(),
        "not one for signing code",
    );
    assert_refused(
        Case::with(|own, _| own.not_after = rcgen::date_time_ymd(2001, 1, 1)).jws(),
        "has expired",
    );
}

#[test]
fn the_policy_must_cover_the_repository_and_the_signer() {
    let under = |field, value| Case::new().under(field, value).jws();
    under("registryScopes", json!(["*"])).unwrap();
    under("trustedIdentities", json!(["*"])).unwrap();
    assert_refused(
        under("registryScopes", json!(["registry.example/other"])),
        "no trust policy",
    );
    assert_refused(
        under(
            "trustedIdentities",
            json!(["x509.subject: C=US, ST=WA, O=Shop"]),
        ),
        "trustedIdentities",
    );
    assert_refused(
        under("trustedIdentities", json!(["x509.subject: C=US"])),
        "trustedIdentities",
    );
    assert_refused(
        under("trustStores", json!(["signingAuthority:shop"])),
        "no trust store",
    );
}

#[test]
fn what_is_not_checked_does_not_pass() {
    assert_refused(
        Case::new()
            .under("signatureVerification", json!({"level": "skip"}))
            .jws(),
        "verifies nothing",
    );
    let stranger = Case {
        trusted: new_root().der().to_vec(),
        ..Case::new()
    };
    assert_refused(
        stranger
            .under("signatureVerification", json!({"level": "audit"}))
            .jws(),
        "leads to none",
    );
    assert_refused(
        Case::new()
            .under("trustStores", json!(["ca:shop", "tsa:clock"]))
            .jws(),
        "timestamp",
    );

    let list = CrlDistributionPoint {
        uris: vec!["http://crl.example/list".into()],
    };
    let revocable = Case::with(|own, _| own.crl_distribution_points = vec![list]);
    assert_refused(revocable.jws(), "revocation");
    revocable
        .under(
            "signatureVerification",
            json!({"level": "strict", "override": {"revocation": "log"}}),
        )
        .jws()
        .unwrap();

    let mut case = Case::new();
    case.headers["crit"] = json!([SCHEME, "io.cncf.notary.verificationPlugin"]);
    assert_refused(case.jws(), "critical header");
}
