//! The forms of names.

fn is_lower(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

/// Its ends pass `is_end`, and between them the bytes of `inner` are allowed too.
fn is_word(text: &str, is_end: impl Fn(u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    let ends_well = [bytes.first(), bytes.last()].iter().all(|end| end.is_some_and(|&byte| is_end(byte)));
    ends_well && bytes.iter().all(|byte| is_end(*byte) || inner.contains(byte))
}

pub(crate) fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|label| is_word(label, is_lower, b"-"))
}

pub(crate) fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_word(text, is_lower, b"-")
}

pub(crate) fn is_letter_label(text: &str) -> bool {
    is_dns_label(text) && text.starts_with(|first: char| first.is_ascii_lowercase())
}

pub(crate) fn is_path_segment(text: &str) -> bool {
    text != "." && text != ".." && !text.contains(['/', '%'])
}

pub(crate) fn is_port_name(text: &str) -> bool {
    let has_letter = text.bytes().any(|byte| byte.is_ascii_lowercase());
    text.len() <= 15 && is_dns_label(text) && has_letter && !text.contains("--")
}

pub(crate) fn is_label_value(text: &str) -> bool {
    text.is_empty() || text.len() <= 63 && is_word(text, |byte| byte.is_ascii_alphanumeric(), b"-_.")
}

pub(crate) fn is_qualified(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').unwrap_or(("a", text));
    is_subdomain(prefix) && !name.is_empty() && is_label_value(name)
}

/// Safe as the name of a file.
pub(crate) fn is_file_word(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    is_word(text, is_allowed, b"") && text != "." && !text.starts_with("..")
}

pub(crate) fn is_data_key(text: &str) -> bool {
    text.len() <= 253 && is_file_word(text)
}

pub(crate) fn is_sysctl(text: &str) -> bool {
    text.len() <= 253 && text.split(['.', '/']).all(|word| is_word(word, is_lower, b"-_"))
}

pub(crate) fn is_domain_path(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte);
    text.split_once('/').is_some_and(|(domain, path)| is_subdomain(domain) && is_word(path, is_allowed, b""))
}
