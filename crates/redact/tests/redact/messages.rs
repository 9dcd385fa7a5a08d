use base::{Diagnostic, Origins, Secrecy, Source};
use data_encoding::HEXLOWER;
use redact::Redactor;
use serde_json::json;

use crate::{PASSWORD, redactor, scrambled};

#[test]
fn spellings_and_fragments_are_masked_without_a_shadow() {
    let redactor = redactor(
        &json!({"word": PASSWORD, "dsn": "db://u:hunter2@h"}).to_string(),
        "",
    );
    let twice = json!(json!(PASSWORD).to_string()).to_string();
    for spelling in [
        &PASSWORD
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('"', "&#34;"),
        &go::url::escape_query(PASSWORD.as_bytes()),
        &go::url::escape_segment(PASSWORD.as_bytes()),
        &HEXLOWER.encode(PASSWORD.as_bytes()),
        &twice[3..twice.len() - 3],
        &PASSWORD.to_uppercase(),
        &PASSWORD[..11],
        "hunter2",
    ] {
        assert_eq!(
            redactor.message(&format!("bad {spelling} here"), None),
            "bad *** here"
        );
    }
}

#[test]
fn a_word_in_the_clear_is_not_masked_even_where_the_error_points() {
    let file = "a: production\nb: shh\n";
    let source = Source::new("values", file, Secrecy::Secret);
    let redactor = redactor(file, "namespace: production");
    assert_eq!(
        redactor.message("bad `production`", Some(&source.span(3..13))),
        "bad `production`"
    );
    assert_eq!(
        redactor.message("bad `shh`", Some(&source.span(17..20))),
        "bad `***`"
    );
}

#[test]
fn a_message_is_masked_where_its_shadow_differs() {
    let error = |word: &str| {
        let output = Source::generated("the output", format!("a: [{}", &word[..2]), Origins::NONE);
        Diagnostic::new(format!("cannot use {} as a port", &word[..2])).at(output.span(0..6))
    };
    let real = error(PASSWORD);
    let mut redactor = redactor(PASSWORD, "");
    redactor.add_message_flow(&real, Some(&error(&scrambled(PASSWORD))));
    assert_eq!(
        redactor.message(&format!("App a: {}", real.message), None),
        "App a: cannot use *** as a port"
    );
    assert_eq!(
        redactor.quotation(real.span.as_ref().unwrap(), 4..6),
        ("a: [***".into(), 4..7)
    );
    assert_eq!(redactor.message("Tr is elsewhere", None), "Tr is elsewhere");
}

#[test]
fn an_unlike_shadow_leaves_the_wording_readable() {
    let real = Diagnostic::new("the chart has no such version");
    let mut redactor = redactor(PASSWORD, "");
    redactor.add_message_flow(&real, Some(&Diagnostic::new("access is denied")));
    assert_eq!(redactor.message(&real.message, None), real.message);
}

#[test]
fn control_and_direction_characters_are_escaped_even_when_secrets_show() {
    let redactor = Redactor::none();
    assert_eq!(
        redactor.message("a\x1b[2J\u{202e}\rb\nc", None),
        "a\\u{1b}[2J\\u{202e}\\rb\nc"
    );
    assert_eq!(redactor.file_name("a\nb"), "a\\nb");
    let source = Source::new("values", "a: \u{2066}b\r", Secrecy::Secret);
    assert_eq!(
        redactor.quotation(&source.span(0..8), 6..7),
        ("a: \\u{2066}b".into(), 11..12)
    );
}
