use base::{Origins, Source};
use data_encoding::{BASE64, HEXLOWER};
use manifest::{Manifest, Path};
use redact::Redactor;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{PASSWORD, clear, redactor, scrambled};

fn config_map(data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": data})
}

fn stream(object: &Value) -> Source {
    Source::generated("the output", object.to_string(), Origins::NONE)
}

fn shown(redactor: &Redactor, object: &Value) -> Value {
    let mut manifest = Manifest::read_all(&stream(object)).unwrap().remove(0);
    redactor.value(&manifest.id, &Path::default(), &mut manifest.content);
    manifest.content
}

/// The redactor knows no spelling, so only the flow can mask.
fn by_flow(secret: &str, render: impl Fn(&str) -> Value) -> Value {
    let mut redactor = redactor("", "");
    let real = render(secret);
    redactor.add_flow(&stream(&real), Some(&stream(&render(&scrambled(secret)))));
    shown(&redactor, &real)
}

#[test]
fn a_secret_is_masked_however_a_template_spells_it() {
    let spellings: [fn(&str) -> String; 9] = [
        |word| word.replace('&', "&amp;").replace('<', "&lt;"),
        |word| go::url::escape_query(word.as_bytes()),
        |word| word[..11].into(),
        |word| word[3..5].into(),
        |word| HEXLOWER.encode(word.as_bytes()),
        |word| BASE64.encode(word.as_bytes()),
        |word| json!(json!(word).to_string()).to_string(),
        |word| HEXLOWER.encode(&Sha256::digest(word)),
        |word| word.to_uppercase().replace('/', " "),
    ];
    for spell in spellings {
        let masked = by_flow(PASSWORD, |word| {
            config_map(json!({"a": format!("before {} after", spell(word))}))
        });
        let rest = masked["data"]["a"]
            .as_str()
            .unwrap()
            .replace("amp;", "")
            .replace("lt;", "");
        let words: Vec<_> = rest
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        assert_eq!(words, ["before", "after"], "{rest}");
    }
}

#[test]
fn parts_of_a_dsn_keys_and_numbers_are_masked_where_they_flowed() {
    let masked = by_flow("db://bob:pw@host:1/x", |dsn| {
        let port: u8 = dsn[17..18].parse().unwrap();
        config_map(
            json!({"file": format!("a\nuser {}\n\nb\n", &dsn[5..8]), &dsn[9..11]: "v", "port": port, "other": 1, "name": "bob"}),
        )
    });
    assert_eq!(
        masked["data"],
        json!({"file": "a\nuser ***\n\nb\n", "***": "v", "port": "***", "other": 1, "name": "bob"})
    );
}

#[test]
fn a_name_and_a_branch_on_a_secret_are_masked() {
    let masked = by_flow("blue", |word| {
        let mut object = config_map(if word == "blue" {
            json!({"extra": "on"})
        } else {
            json!({})
        });
        object["metadata"]["name"] = format!("site-{word}").into();
        object
    });
    assert_eq!(masked["metadata"]["name"], "site-***");
    assert_eq!(masked["data"], json!({"***": "***"}));
}

#[test]
fn without_a_shadow_only_clear_words_show() {
    let mut redactor = redactor("", "metadata name data a user");
    let real = config_map(json!({"a": "user bob"}));
    redactor.add_flow(&stream(&real), None);
    assert_eq!(
        shown(&redactor, &real),
        config_map(json!({"a": "user ***"}))
    );
}

#[test]
fn rendered_secrets_are_masked_unless_they_are_public() {
    let secret = json!({"kind": "Secret", "metadata": {"name": "my-webshop"}, "stringData": {"a": "webshop", "b": "ClusterIP", "c": "hunter22"}});
    let mut redactor = redactor("", "");
    redactor.add_rendered(
        &Manifest::read_all(&stream(&secret)).unwrap(),
        &clear("ClusterIP"),
    );
    assert_eq!(
        redactor.text("webshop ClusterIP hunter22"),
        "webshop ClusterIP ***"
    );
}

#[test]
fn the_password_of_any_url_is_masked() {
    let redactor = redactor("", "");
    assert_eq!(
        redactor.text("postgres://u:p@h/db redis://:a/b@h"),
        "postgres://u:***@h/db redis://:***@h"
    );
    let public = "oci://host:5000/a@sha256:0 db://u:$(WORD)@h ssh://git@host:22/a https://h/?a=b";
    assert_eq!(redactor.text(public), public);
}
