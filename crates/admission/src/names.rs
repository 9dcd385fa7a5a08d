//! The forms of names.

pub(crate) fn is_subdomain(text: &str) -> bool {
    let is_lower = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    text.len() <= 253 && text.split('.').all(|label| is_word(label, is_lower, b"-"))
}

pub(crate) fn is_label_value(text: &str) -> bool {
    text.is_empty()
        || text.len() <= 63 && is_word(text, |byte| byte.is_ascii_alphanumeric(), b"-_.")
}

pub(crate) fn is_qualified(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').unwrap_or(("a", text));
    is_subdomain(prefix) && !name.is_empty() && is_label_value(name)
}

fn is_word(text: &str, is_end: impl Fn(u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    let ends_well = [bytes.first(), bytes.last()]
        .iter()
        .all(|end| end.is_some_and(|&byte| is_end(byte)));
    ends_well
        && bytes
            .iter()
            .all(|byte| is_end(*byte) || inner.contains(byte))
}
