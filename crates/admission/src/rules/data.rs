//! ConfigMaps and Secrets.

use foldhash::HashSet;
use go::encoding::decode_base64;

use crate::Part;
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

const MAX_BYTES: usize = 1 << 20;

pub(super) fn config_map(object: Field) {
    let plain = object.get("data");
    let encoded = object.get("binaryData");
    keys_and_size(plain, encoded);
    let keys: HashSet<_> = plain.children().map(Field::key).collect();
    for entry in encoded
        .children()
        .filter(|entry| keys.contains(entry.key()))
    {
        entry
            .report(Rule::Duplicate, "is a key of `data` too")
            .at(Part::Key)
            .send();
    }
}

pub(super) fn secret(object: Field) {
    let plain = object.get("stringData");
    let encoded = object.get("data");
    keys_and_size(plain, encoded);
    if plain
        .children()
        .any(|entry| forms::is_placeholder(entry.key()))
    {
        return;
    }
    // `stringData` wins over `data`.
    let entry = |key| match plain.get(key) {
        found
            if !found.is_absent()
                || plain.is_set() && !encoded.is_set()
                || plain.is_unreadable() =>
        {
            found
        }
        _ => encoded.get(key),
    };
    let needs = |key| {
        if entry(key).is_absent() {
            entry(key).required();
        }
    };
    match object.get("type").text() {
        "kubernetes.io/tls" => {
            needs("tls.crt");
            needs("tls.key");
        }
        "kubernetes.io/basic-auth" if entry("password").is_absent() => needs("username"),
        "kubernetes.io/ssh-auth" => _ = entry("ssh-privatekey").required(),
        "kubernetes.io/dockerconfigjson" => holds_json(entry(".dockerconfigjson")),
        "kubernetes.io/dockercfg" => holds_json(entry(".dockercfg")),
        "kubernetes.io/service-account-token" => {
            object
                .at("metadata.annotations")
                .get("kubernetes.io/service-account.name")
                .required();
        }
        _ => {}
    }
}

fn holds_json(entry: Field) {
    let bytes = match entry.required().parent().key() {
        "data" => decode_base64(entry.text().as_bytes()).unwrap_or_default(),
        _ => entry.text().into(),
    };
    let is_object = serde_json::from_slice::<serde_json::Value>(&bytes)
        .is_ok_and(|json| json.is_object() || json.is_null());
    if !is_object && !forms::is_placeholder(&String::from_utf8_lossy(&bytes)) {
        entry.fault(Rule::Format, "must hold a JSON object");
    }
}

fn keys_and_size(plain: Field, encoded: Field) {
    for entry in plain.children().chain(encoded.children()) {
        entry.key_form(&forms::DATA_KEY);
    }
    let plain_size: usize = plain.children().map(|entry| entry.text().len()).sum();
    let digits = |entry: Field| {
        entry
            .text()
            .bytes()
            .filter(|byte| !b"=\r\n".contains(byte))
            .count()
    };
    let encoded_size: usize = encoded.children().map(|entry| digits(entry) * 3 / 4).sum();
    if plain_size + encoded_size > MAX_BYTES {
        let larger = if plain_size > encoded_size {
            plain
        } else {
            encoded
        };
        larger.fault(Rule::Range, "makes the object hold more than 1 MiB");
    }
}
