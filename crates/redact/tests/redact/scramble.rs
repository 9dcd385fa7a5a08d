use base::{Secrecy, Source};
use data_encoding::BASE64;
use serde_json::Value;

use crate::{PASSWORD, clear, scrambled};

fn parsed(text: &str) -> Value {
    let documents = yaml::parse(&Source::new("", text.to_owned(), Secrecy::Secret)).unwrap();
    yaml::to_json(&documents[0].root, &yaml::Preset::KUBERNETES).unwrap()
}

#[test]
fn each_letter_and_digit_changes_within_its_class() {
    for value in [PASSWORD, "deadbeef0123", "пароль-密码-é", "abc=def"] {
        let other = scrambled(value);
        assert_eq!((other.len(), &other), (value.len(), &scrambled(value)));
        for (old, new) in value.chars().zip(other.chars()) {
            assert_eq!(old != new, old.is_alphanumeric(), "{value} {other}");
            assert_eq!(old.is_ascii_hexdigit(), new.is_ascii_hexdigit());
            assert_eq!(old.is_uppercase(), new.is_uppercase());
        }
    }
}

#[test]
fn a_value_keeps_its_yaml_type() {
    for seed in 0..=255 {
        for value in ["m", "mo", "8080", "10", "0x1f", "1.5e3", "1a2"] {
            let other = redact::scramble(value.as_bytes(), &clear(""), &[seed; 32]);
            let other = String::from_utf8(other).unwrap();
            let [old, new] = [value, &other].map(parsed);
            assert_eq!(
                std::mem::discriminant(&old),
                std::mem::discriminant(&new),
                "{other}"
            );
            assert!(
                old != new && (value.starts_with('0') || !other.starts_with('0')),
                "{other}"
            );
        }
    }
}

#[test]
fn what_is_no_secret_stays() {
    for value in [
        "ClusterIP",
        "true",
        "null",
        "placeholder-db-password",
        "ENC[AES256_GCM,data:abc]",
    ] {
        assert_eq!(scrambled(value), value);
    }
    assert!(scrambled("postgres://user:word@host/db").starts_with("postgres://"));
    let pem = scrambled("-----BEGIN KEY-----\nMIIBVgIBADAN\n-----END KEY-----\n");
    assert!(
        pem.starts_with("-----BEGIN KEY-----\n")
            && pem.ends_with("\n-----END KEY-----\n")
            && !pem.contains("MIIB")
    );
}

#[test]
fn a_values_file_has_only_its_leaves_scrambled() {
    let file = "# note\nkind: Thing\ntype: ClusterIP\nplain: &a hunter2\nalias: *a\nport: 5432\nsingle: 'it''s'\n\
        double: \"a\\nb\\u00e9\\\"c\"\nblock: |- # header\n  one two\n  three\nfolded: four\n  five\nlist: [six, {a: seven}]\n";
    let other = scrambled(file);
    assert!(
        other.starts_with("# note\nkind: Thing\ntype: ClusterIP\n") && other.contains("# header"),
        "{other}"
    );
    let [old, new] = [file, &other].map(parsed);
    for pointer in [
        "/plain",
        "/alias",
        "/single",
        "/double",
        "/block",
        "/folded",
        "/list/0",
        "/list/1/a",
    ] {
        let text = old.pointer(pointer).unwrap().as_str().unwrap();
        assert_eq!(new.pointer(pointer).unwrap(), &scrambled(text), "{pointer}");
    }
    assert_eq!(new["port"].to_string(), scrambled("5432"));
}

#[test]
fn assignments_keep_their_keys_and_base64_is_decoded() {
    let word = scrambled("hunter2");
    assert_eq!(
        scrambled("A=hunter2\nb.c=\"hunter2\"\n"),
        format!("A={word}\nb.c=\"{word}\"\n")
    );
    let encoded = BASE64.encode(b"a: hunter2");
    assert_eq!(
        scrambled(&encoded),
        BASE64.encode(format!("a: {word}").as_bytes())
    );
}
