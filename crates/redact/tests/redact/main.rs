//! Tests the crate through its public interface.

mod clear;
mod flows;
mod messages;
mod scramble;

use std::sync::Arc;

use redact::{ClearText, Redactor};

const PASSWORD: &str = "Tr0ub4dor/k9+Zq&x7\"w<Jm";

fn clear(text: &str) -> ClearText {
    ClearText::new([text.to_owned().into()])
}

fn redactor(secret: &str, clear_text: &str) -> Redactor {
    Redactor::new(&[secret.into()], Arc::new(clear(clear_text)))
}

fn scrambled(value: &str) -> String {
    let bytes = redact::scramble(value.as_bytes(), &clear("type: ClusterIP"), &[7; 32]);
    String::from_utf8(bytes).unwrap()
}
