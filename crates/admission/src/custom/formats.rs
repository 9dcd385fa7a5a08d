//! The formats that a definition can give a value.

use crate::field::Field;
use crate::forms::{self, addresses, names};
use crate::tree::Value;

/// `None` for a format that we do not check. The server ignores those that it does not know.
pub(super) fn fits(format: &str, field: Field) -> Option<bool> {
    let text = match field.value() {
        Value::Text(text) => text,
        Value::Int(whole) if format == "int32" => return Some(i32::try_from(*whole).is_ok()),
        _ => return Some(true),
    };
    Some(match format {
        "byte" => go::encoding::decode_base64(text.as_bytes()).is_ok(),
        "date" => forms::parse_time(&format!("{text}T00:00:00Z")).is_some(),
        "date-time" | "datetime" => forms::parse_time(&text.to_uppercase()).is_some(),
        // Beside Go's form, the server takes any text that has a number with a unit in it, such as `3 days`.
        "duration" => go::duration::parse(text).is_some() || has_unit(text),
        "ipv4" => addresses::parse_ip(text).is_some() && text.contains('.'),
        "ipv6" => addresses::parse_ip(text).is_some() && text.contains(':'),
        "cidr" => addresses::parse_cidr(text).is_some(),
        "uri" => text.starts_with('/') || text == "*" || go::url::Url::parse(text).is_ok_and(|url| !url.scheme.is_empty()),
        "email" => text.rsplit_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty()),
        "hostname" => !text.is_empty() && !text.contains([' ', '_', '/', ':', '*']) && !text.contains(".."),
        "mac" => text.len() >= 14 && text.split([':', '-', '.']).all(|part| matches!(part.len(), 2 | 4) && is_hex(part)),
        "uuid" | "uuid3" | "uuid4" | "uuid5" => {
            let digits = text.replace('-', "");
            digits.len() == 32 && is_hex(&digits)
        }
        "k8s-short-name" if field.release() >= 34 => names::is_dns_label(text),
        "k8s-long-name" if field.release() >= 34 => names::is_subdomain(text),
        _ => return None,
    })
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn has_unit(text: &str) -> bool {
    let after_digits = text.split(|letter: char| letter.is_ascii_digit()).skip(1);
    after_digits.map(str::trim_start).any(|rest| rest.to_lowercase().starts_with(['n', 'u', 'µ', 'm', 's', 'h', 'd', 'w']))
}
