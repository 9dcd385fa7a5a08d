use std::collections::BTreeMap;

use data_encoding::{BASE64, HEXLOWER};
use rcgen::{CustomExtension, ExtendedKeyUsagePurpose, PublicKeyData, SanType};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use signatures::{Policy, Signature};

use super::*;

const ISSUER: &str = "https://login.example";
const SUBJECT: &str = "https://ci.example/shop/release";
/// A time on the one day when the signer's certificate was valid.
const SIGNED_AT: u64 = 1_704_070_000;

/// A certificate authority, a log of certificates and a log of signatures.
struct Sigstore {
    authority: Authority,
    certificate_log: KeyPair,
    signature_log: KeyPair,
}

fn id_of(key: &KeyPair) -> [u8; 32] {
    Sha256::digest(key.subject_public_key_info()).into()
}

fn signed(key: &KeyPair, message: &[u8]) -> Vec<u8> {
    sign(key, message).to_der().as_bytes().into()
}

fn hash_of(bytes: &[u8]) -> Json {
    json!({"algorithm": "sha256", "value": HEXLOWER.encode(&Sha256::digest(bytes))})
}

/// As TLS writes a list of bytes.
fn with_length(width: usize, bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes()[4 - width..], bytes].concat()
}

fn in_pem(certificate: &[u8]) -> String {
    pem::encode(&pem::Pem::new("CERTIFICATE", certificate))
}

impl Sigstore {
    fn new() -> Self {
        Self {
            authority: new_root(),
            certificate_log: new_key(),
            signature_log: new_key(),
        }
    }

    fn verify(&self, signers: &[(&str, &str)], signature: Signature) -> Result<()> {
        let since = json!({"start": "2020-01-01T00:00:00Z"});
        let log = |key: &KeyPair| {
            let bytes = BASE64.encode(&key.subject_public_key_info());
            json!([{
                "baseUrl": "https://log.example",
                "hashAlgorithm": "SHA2_256",
                "publicKey": {"rawBytes": bytes, "keyDetails": "PKIX_ECDSA_P256_SHA_256", "validFor": since},
                "logId": {"keyId": BASE64.encode(&id_of(key))},
            }])
        };
        let chain = json!({"certificates": [{"rawBytes": BASE64.encode(self.authority.der())}]});
        let root = json!({
            "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
            "tlogs": log(&self.signature_log),
            "ctlogs": log(&self.certificate_log),
            "certificateAuthorities": [{"subject": {}, "uri": "https://ca.example", "certChain": chain, "validFor": since}],
        });
        let signers = signers
            .iter()
            .map(|(issuer, subject)| signatures::Signer::new(issuer, subject).unwrap())
            .collect();
        Policy::keyless(signers, Some(root.to_string().as_bytes()))?.verify(
            REPOSITORY,
            DIGEST,
            &[signature],
        )
    }

    /// With the certificate log's receipt inside, as RFC 6962 lays it out.
    fn certify(&self, key: &KeyPair) -> Vec<u8> {
        let mut fields = CertificateParams::default();
        (fields.not_before, fields.not_after) = (
            rcgen::date_time_ymd(2024, 1, 1),
            rcgen::date_time_ymd(2024, 1, 2),
        );
        fields.subject_alt_names = vec![SanType::URI(SUBJECT.try_into().unwrap())];
        fields.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        fields.extended_key_usages = vec![ExtendedKeyUsagePurpose::CodeSigning];
        fields
            .custom_extensions
            .push(CustomExtension::from_oid_content(
                &[1, 3, 6, 1, 4, 1, 57264, 1, 1],
                ISSUER.into(),
            ));
        let draft = fields.signed_by(key, &self.authority).unwrap();
        let (_, draft) = x509_parser::parse_x509_certificate(draft.der()).unwrap();

        let (time, body) = (
            (SIGNED_AT * 1000).to_be_bytes(),
            with_length(3, draft.tbs_certificate.as_ref()),
        );
        let logged = [
            &[0, 0][..],
            &time,
            &[0, 1],
            &id_of(self.authority.key()),
            &body,
            &[0, 0],
        ]
        .concat();
        let signature = with_length(2, &signed(&self.certificate_log, &logged));
        let receipt = [
            &[0][..],
            &id_of(&self.certificate_log),
            &time,
            &[0, 0, 4, 3],
            &signature,
        ]
        .concat();
        let octets = [
            vec![4],
            with_length(1, &with_length(2, &with_length(2, &receipt))),
        ]
        .concat();
        fields
            .custom_extensions
            .push(CustomExtension::from_oid_content(
                &[1, 3, 6, 1, 4, 1, 11129, 2, 4, 2],
                octets,
            ));
        fields
            .signed_by(key, &self.authority)
            .unwrap()
            .der()
            .to_vec()
    }

    /// The log's entry, and its signature of that.
    fn log(&self, body: &Json, time: u64) -> (Json, String) {
        let (body, id) = (
            BASE64.encode(body.to_string().as_bytes()),
            HEXLOWER.encode(&id_of(&self.signature_log)),
        );
        let entry = json!({"body": body, "integratedTime": time, "logID": id, "logIndex": 0});
        let promise = BASE64.encode(&signed(&self.signature_log, entry.to_string().as_bytes()));
        (entry, promise)
    }

    fn sign_as_tag(
        &self,
        digest: &str,
        time: u64,
        change: impl FnOnce(&mut BTreeMap<String, String>),
    ) -> Signature {
        let (key, text) = (
            new_key(),
            json!({"critical": {"image": {"docker-manifest-digest": digest}}}).to_string(),
        );
        let (certificate, signature) = (
            in_pem(&self.certify(&key)),
            BASE64.encode(&signed(&key, text.as_bytes())),
        );
        let spec = json!({
            "data": {"hash": hash_of(text.as_bytes())},
            "signature": {"content": signature, "publicKey": {"content": BASE64.encode(certificate.as_bytes())}},
        });
        let (entry, promise) = self.log(
            &json!({"apiVersion": "0.0.1", "kind": "hashedrekord", "spec": spec}),
            time,
        );
        let logged = json!({"SignedEntryTimestamp": promise, "Payload": entry});
        let mut annotations = BTreeMap::from([
            ("dev.cosignproject.cosign/signature".into(), signature),
            ("dev.sigstore.cosign/certificate".into(), certificate),
            ("dev.sigstore.cosign/bundle".into(), logged.to_string()),
        ]);
        change(&mut annotations);
        Signature::new(
            "application/vnd.dev.cosign.simplesigning.v1+json".into(),
            annotations,
            text.as_bytes(),
        )
    }

    /// The log has this one entry, so its hash is the tree's.
    fn sign_as_bundle(&self, digest: &str) -> Signature {
        const MEDIA_TYPE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
        const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
        let statement = json!({
            "_type": "https://in-toto.io/Statement/v1",
            "subject": [{"digest": {"sha256": digest.strip_prefix("sha256:")}}],
            "predicateType": "https://sigstore.dev/cosign/sign/v1",
        });
        let (key, statement) = (new_key(), statement.to_string());
        let message = format!(
            "DSSEv1 {} {PAYLOAD_TYPE} {} {statement}",
            PAYLOAD_TYPE.len(),
            statement.len()
        );
        let (certificate, signature) = (
            self.certify(&key),
            BASE64.encode(&signed(&key, message.as_bytes())),
        );
        let envelope = json!({
            "payload": BASE64.encode(statement.as_bytes()),
            "payloadType": PAYLOAD_TYPE,
            "signatures": [{"sig": signature}],
        });
        let body = json!({"apiVersion": "0.0.1", "kind": "dsse", "spec": {
            "envelopeHash": hash_of(envelope.to_string().as_bytes()),
            "payloadHash": hash_of(statement.as_bytes()),
            "signatures": [{"signature": signature, "verifier": BASE64.encode(in_pem(&certificate).as_bytes())}],
        }});
        let ((entry, promise), id) = (self.log(&body, SIGNED_AT), id_of(&self.signature_log));
        let tree = BASE64.encode(&Sha256::digest(format!("\0{body}")));
        let note = format!("log.example - 1\n1\n{tree}\n");
        let seal =
            BASE64.encode(&[&id[..4], &signed(&self.signature_log, note.as_bytes())].concat());
        let entry = json!({
            "logId": {"keyId": BASE64.encode(&id)},
            "kindVersion": {"kind": "dsse", "version": "0.0.1"},
            "integratedTime": SIGNED_AT.to_string(),
            "inclusionPromise": {"signedEntryTimestamp": promise},
            "inclusionProof": {"rootHash": tree, "treeSize": "1", "checkpoint": {"envelope": format!("{note}\n— log.example {seal}\n")}},
            "canonicalizedBody": entry["body"],
        });
        let material = json!({"certificate": {"rawBytes": BASE64.encode(&certificate)}, "tlogEntries": [entry]});
        let bundle = json!({"mediaType": MEDIA_TYPE, "verificationMaterial": material, "dsseEnvelope": envelope});
        Signature::new(
            MEDIA_TYPE.into(),
            BTreeMap::new(),
            bundle.to_string().as_bytes(),
        )
    }
}

const FORMATS: [fn(&Sigstore, &str) -> Signature; 2] = [
    |sigstore, digest| sigstore.sign_as_tag(digest, SIGNED_AT, |_| {}),
    Sigstore::sign_as_bundle,
];

#[test]
fn one_entry_must_match_both_issuer_and_subject() {
    let sigstore = Sigstore::new();
    for sign in FORMATS {
        let verify = |signers| sigstore.verify(signers, sign(&sigstore, DIGEST));
        verify(&[]).unwrap();
        verify(&[("other", "other"), ("^https://login.example$", "/shop/")]).unwrap();
        assert_refused(
            verify(&[(ISSUER, "other"), ("other", SUBJECT)]),
            &format!("it is by {SUBJECT:?}"),
        );
    }
}

#[test]
fn each_part_of_the_root_must_be_the_signers() {
    for sign in FORMATS {
        let changes: [(fn(&mut Sigstore), _); 3] = [
            (|it| it.authority = new_root(), "certificate"),
            (|it| it.certificate_log = new_key(), "SCT"),
            (|it| it.signature_log = new_key(), "log"),
        ];
        for (change, words) in changes {
            let mut sigstore = Sigstore::new();
            let signature = sign(&sigstore, DIGEST);
            change(&mut sigstore);
            assert_refused(sigstore.verify(&[], signature), words);
        }
        let public = Policy::keyless(Vec::new(), None).unwrap();
        assert_refused(
            public.verify(REPOSITORY, DIGEST, &[sign(&Sigstore::new(), DIGEST)]),
            "no valid signature",
        );
    }
}

#[test]
fn other_content_and_unlogged_or_late_signatures_are_refused() {
    let sigstore = Sigstore::new();
    let verify = |signature| sigstore.verify(&[], signature);
    for sign in FORMATS {
        assert_refused(verify(sign(&sigstore, OTHER_DIGEST)), "no valid signature");
    }
    let unlogged = sigstore.sign_as_tag(DIGEST, SIGNED_AT, |it| {
        drop(it.remove("dev.sigstore.cosign/bundle"))
    });
    assert_refused(verify(unlogged), "no entry of a transparency log");
    assert_refused(
        verify(sigstore.sign_as_tag(DIGEST, SIGNED_AT + 1_000_000, |_| {})),
        "certificate",
    );
}
