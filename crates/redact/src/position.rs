//! Finds what is secret for where it stands: the data of a Secret, and the values in a secret file.
//!
//! A quoted line may be broken YAML, so it is judged by its looks.

use std::ops::Range;
use std::sync::Arc;

use base::{Memo, Secrecy, Source};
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

/// Where the Secrets of each quoted source are. `explain` may quote thousands of lines of one source.
#[derive(Default)]
pub struct SecretDocuments(Memo<Range<usize>, Arc<Searched>>);

struct Searched {
    documents: Vec<Range<usize>>,
    /// The memo's key is the address of the text, which no other text may take.
    _source: Source,
}

impl SecretDocuments {
    /// The Secret whose document holds the line.
    fn around(&self, source: &Source, line: &Range<usize>) -> Option<Range<usize>> {
        let text = source.bytes();
        let address = text.as_ptr().addr();
        let searched = self.0.get(address..address + text.len(), || {
            let mut bounds = vec![0];
            bounds.extend(memchr::memmem::find_iter(text, b"\n---"));
            bounds.push(text.len());
            let documents = bounds.windows(2).map(|pair| pair[0]..pair[1]);
            Arc::new(Searched {
                documents: documents
                    .filter(|document| names_secret_kind(&text[document.clone()]))
                    .collect(),
                _source: source.clone(),
            })
        });
        let documents = &searched.documents;
        let next = documents.get(documents.partition_point(|document| document.end < line.end))?;
        (next.start < line.end).then(|| next.clone())
    }
}

/// The secret part of the line that holds `offset` is all but its indentation, dashes and key.
pub fn secret_part(
    source: &Source,
    offset: usize,
    secrets: &SecretDocuments,
) -> Option<Range<usize>> {
    let line = source.line_start(offset)..source.line_end(offset);
    match source.secrecy() {
        Secrecy::Secret => {}
        Secrecy::Objects
            if let Some(secret) = secrets.around(source, &line)
                && ends_in_data(&source.bytes()[secret.start..line.end]) => {}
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

/// Whether `data` is the last field to have begun in this first part of a Secret.
fn ends_in_data(secret: &[u8]) -> bool {
    let bare = |text: &[u8]| {
        String::from_utf8_lossy(text)
            .replace(['"', '\'', ' ', '\r'], "")
            .replace([',', '{', '}', '-'], "\n")
            + "\n"
    };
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
    secret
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
