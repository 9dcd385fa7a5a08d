//! The forms that a string may be held to, each with the words for a fault.

pub(crate) mod addresses;
pub(crate) mod names;
pub(crate) mod quantity;
mod schedule;

use go::time::Zone;

use crate::fault::Rule;

pub(crate) struct Form {
    pub rule: Rule,
    /// It follows "is not".
    pub name: &'static str,
    pub help: &'static str,
    pub fits: fn(&str) -> bool,
}

macro_rules! forms {
    ($($constant:ident: $rule:ident, $name:literal, $help:literal, $fits:expr;)*) => {
        $(pub(crate) const $constant: Form = Form { rule: Rule::$rule, name: $name, help: $help, fits: $fits };)*
    };
}

forms! {
    SUBDOMAIN: Name, "a valid name",
        "use up to 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end", names::is_subdomain;
    DNS_LABEL: Name, "a valid name",
        "use up to 63 lower-case letters, digits and `-`, with a letter or digit at each end", names::is_dns_label;
    LETTER_LABEL: Name, "a valid name",
        "use up to 63 lower-case letters, digits and `-`; start with a letter, and end with a letter or digit",
        names::is_letter_label;
    PATH_SEGMENT: Name, "a valid name", "it cannot be `.` or `..`, nor hold `/` or `%`", names::is_path_segment;
    KIND: Name, "a valid name for a kind", "use up to 63 letters, digits and `-`, and start with a letter",
        |text| names::is_letter_label(&text.to_ascii_lowercase());
    DRIVER: Name, "a valid name for a driver", "use up to 63 letters, digits, `-` and `.`, with a letter or digit at each end",
        |text| text.len() <= 63 && names::is_subdomain(&text.to_ascii_lowercase());
    PORT_NAME: Name, "a valid name for a port",
        "use up to 15 lower-case letters, digits and single inner `-`, with at least one letter; a number must have no quotes",
        names::is_port_name;
    DATA_KEY: Name, "a valid key for data", "use up to 253 letters, digits, `-`, `_` and `.`", names::is_data_key;
    VARIABLE: Name, "a valid name for a variable", "use printable ASCII characters other than `=`",
        |text| text.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'=');
    OLD_VARIABLE: Name, "a valid name for a variable",
        "before Kubernetes 1.32, use letters, digits, `_`, `-` and `.`, and do not start with a digit",
        |text| !text.starts_with(|first: char| first.is_ascii_digit()) && names::is_file_word(text);
    HEADER: Name, "a valid name for a header", "use letters, digits and `-`",
        |text| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    SYSCTL: Name, "a valid name for a sysctl", "use lower-case words with `.` or `/` between them", names::is_sysctl;
    QUALIFIED: Name, "a valid name",
        "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end, after an optional `example.com/`",
        names::is_qualified;
    PROVISIONER: Name, "a valid name for a provisioner", "write it as `csi.example.com` or `example.com/name`",
        |text| names::is_qualified(&text.to_ascii_lowercase());
    DOTTED_NAME: Name, "a domain of three parts or more", "write it as `name.example.com`",
        |text| names::is_subdomain(text) && text.matches('.').count() >= 2;
    DOMAIN_PATH: Name, "a domain with a path", "write it as `example.com/name`", names::is_domain_path;
    LABEL_KEY: Label, "a valid label key",
        "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end, after an optional `example.com/`",
        names::is_qualified;
    ANNOTATION_KEY: Label, "a valid annotation key",
        "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end, after an optional `example.com/`",
        |text| names::is_qualified(text) || names::is_qualified(&text.to_ascii_lowercase());
    LABEL_VALUE: Label, "a valid label value",
        "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end", names::is_label_value;
    HOST: Format, "a valid host name", "use lower-case letters, digits, `-` and `.`; it may start with `*.`",
        |text| text.len() <= 253 && names::is_subdomain(text.strip_prefix("*.").unwrap_or(text));
    IP: Format, "an IP address", "write it as `192.0.2.1` or `2001:db8::1`", |text| addresses::parse_ip(text).is_some();
    CIDR: Format, "a range of addresses", "write it as `192.0.2.0/24`", |text| addresses::parse_cidr(text).is_some();
    QUANTITY: Format, "a quantity", "write a number with an optional suffix, such as `500m`, `128Mi` or `2G`",
        |text| quantity::parse(text.trim()).is_some();
    PERCENTAGE: Format, "a number or a percentage", "write `2` without quotes, or `25%`", |text| percentage(text).is_some();
    BASE64: Format, "valid base64", "encode the value; a Secret takes plain text in `stringData`",
        |text| go::encoding::decode_base64(text.as_bytes()).is_ok();
    TIME: Format, "a time", "write it as `2025-01-31T12:00:00Z`", |text| parse_time(text).is_some();
    SCHEDULE: Format, "a valid schedule",
        "give the minute, hour, day of the month, month and day of the week (0 to 6), or a word such as `@daily`",
        schedule::is_valid;
    NO_BACKSTEP: Format, "an allowed path", "no part of it may be `..`", |text| !has_backstep(text);
    INNER_PATH: Format, "a path within its volume", "it must be relative, and no part of it may be `..`",
        |text| !text.starts_with('/') && !has_backstep(text);
    FILE_PATH: Format, "a path within its volume", "it must be relative and not start with `..`, and no part of it may be `..`",
        |text| !text.starts_with('/') && !text.starts_with("..") && !has_backstep(text);
    ABSOLUTE_PATH: Format, "an absolute path", "start it with `/`", |text| text.starts_with('/');
}

/// What `--placeholder-secrets` puts in a value's place, as it is and in base64, and what sops leaves in an encrypted file.
const STAND_INS: [&str; 3] = ["placeholder-", "cGxhY2Vob2xkZXIt", "ENC[AES256_GCM,"];

/// Whether this stands for a secret value that we could not read.
pub(crate) fn is_stand_in(text: &str) -> bool {
    STAND_INS.iter().any(|mark| text.contains(mark))
}

/// Also a variable that something may yet replace: Flux's or envsubst's, or that of Argo CD's Vault plugin.
pub(crate) fn is_placeholder(text: &str) -> bool {
    let has = |open, close| text.split_once(open).is_some_and(|(_, rest)| rest.contains(close));
    is_stand_in(text) || has("${", '}') || has("<path:", '>')
}

pub(crate) fn percentage(text: &str) -> Option<i64> {
    let digits = text.strip_suffix('%').filter(|digits| is_digits(digits))?;
    Some(digits.parse().unwrap_or(i64::MAX))
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// RFC 3339, as nanoseconds since 1970.
pub(crate) fn parse_time(text: &str) -> Option<i128> {
    go::layout::parse(go::layout::RFC_3339_NANO, text, &Zone::UTC).map(|time| time.instant())
}

fn has_backstep(path: &str) -> bool {
    path.split('/').any(|part| part == "..")
}
