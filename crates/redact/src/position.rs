//! Finds what is secret for where it stands: the data of a Secret, and the values in a secret file.
//!
//! A quoted line may be broken YAML, so it is judged by its looks.

use std::ops::Range;

use base::{Secrecy, Source};
use k8s::Identity;
use manifest::{Path, Step};

/// Annotations in which a tool keeps a copy of the whole object.
const COPIES: [&str; 2] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "kapp.k14s.io/original",
];

/// Whether all values at or below this field are secret.
pub fn is_secret_field(id: &Identity, path: &Path) -> bool {
    id.is_secret()
        && match &path.0[..] {
            [Step::Key(top), ..] if top == "data" || top == "stringData" => true,
            [_, _, Step::Key(annotation), ..] => COPIES.contains(&annotation.as_str()),
            _ => false,
        }
}

/// The secret part of the line that holds `offset` is all but its indentation, dashes and key.
pub fn secret_part(source: &Source, offset: usize) -> Option<Range<usize>> {
    let line = source.line_start(offset)..source.line_end(offset);
    match source.secrecy() {
        Secrecy::Secret => {}
        Secrecy::Objects if is_in_secret_data(source.bytes(), &line) => {}
        _ => return None,
    }
    let text = source.bytes()[line.clone()].trim_ascii_end();
    let indent = text
        .iter()
        .take_while(|byte| b" \t-{".contains(byte))
        .count();
    let key = text[indent..]
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-./\"'".contains(byte))
        .count();
    let value = match &text[indent + key..] {
        [b':'] => return None,
        [b':', b' ' | b'\t', value @ ..] => value.trim_ascii_start(),
        _ => &text[indent..],
    };
    (!matches!(value, b"" | b"|" | b"|-"))
        .then(|| line.start + text.len() - value.len()..line.start + text.len())
}

/// Whether the line's document is a Secret, and `data` is the last of a Secret's fields to have begun.
fn is_in_secret_data(text: &[u8], line: &Range<usize>) -> bool {
    let start = memchr::memmem::rfind(&text[..line.end], b"\n---").unwrap_or(0);
    let end = memchr::memmem::find(&text[line.end..], b"\n---")
        .map_or(text.len(), |length| line.end + length);
    let bare = |text: &[u8]| {
        String::from_utf8_lossy(text)
            .replace(['"', '\'', ' ', '\r'], "")
            .replace([',', '{', '}', '-'], "\n")
            + "\n"
    };
    if !names_secret_kind(&text[start..end]) {
        return false;
    }
    let is_other_field = |line: &[u8]| {
        ["apiVersion:", "kind:", "metadata:", "type:"]
            .iter()
            .any(|field| line.starts_with(field.as_bytes()))
    };
    let opens_data = |line: &[u8]| {
        bare(line)
            .lines()
            .any(|part| part.starts_with("data:") || part.starts_with("stringData:"))
    };
    text[start..line.end]
        .rsplit(|&byte| byte == b'\n')
        .find(|line| opens_data(line) || is_other_field(line))
        .is_some_and(opens_data)
}

/// Whether `kind: Secret` stands anywhere in it, in any style. The document may be a large list, so nothing is copied.
fn names_secret_kind(document: &[u8]) -> bool {
    let counts = |byte: &&u8| !b"\"' \r".contains(byte);
    memchr::memmem::find_iter(document, b"Secret").any(|at| {
        let before = document[..at].iter().rev().filter(counts);
        let after = document[at + "Secret".len()..].iter().find(counts);
        before.take("kind:".len()).eq(b"kind:".iter().rev())
            && after.is_none_or(|byte| b"\n,{}-#".contains(byte))
    })
}
