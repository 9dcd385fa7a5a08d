//! Encrypted documents among others: in the previous stage's output, or in a file of objects.

use base::{At, Origins, Result, Secrecy, Source};
use stage::{Part, World};
use yaml::{Document, Kind, Node};

use crate::formats::yaml::{read_documents, write_document};
use crate::{LazyKeys, Mac, decrypt};

pub const LEAF_START: &str = "ENC[AES256_GCM,";

/// The places of the documents that came from one file, which is told by the MAC that they share.
pub fn encrypted_groups(all: &[Document]) -> Vec<Vec<usize>> {
    let mut groups: Vec<(&str, Vec<usize>)> = Vec::new();
    for (place, document) in all.iter().enumerate() {
        let Some(mac) = mac_of(&document.root) else {
            continue;
        };
        match groups.iter_mut().find(|(known, _)| *known == mac) {
            Some((_, places)) => places.push(place),
            None => groups.push((mac, vec![place])),
        }
    }
    groups.into_iter().map(|(_, places)| places).collect()
}

/// Gives each document of one group as YAML.
pub fn decrypt_group(
    documents: &[Document],
    mac: Mac,
    keys: LazyKeys,
    world: &dyn World,
) -> Result<Vec<Source>> {
    let source = &documents[0].root.span.source;
    let plain = read_documents(documents)
        .and_then(|file| decrypt::documents(file, source, mac, keys, world));
    let plain =
        plain.map_err(|error| error.prefixed(format!("cannot decrypt `{}`", source.name())))?;
    let name = stage::names::decrypted(source.name());
    Ok(plain
        .iter()
        .map(|entries| Source::new(&name, write_document(entries), Secrecy::Secret))
        .collect())
}

/// `None` if the document is not encrypted. Empty if it is and has lost its MAC, which decrypting then reports.
fn mac_of(document: &Node) -> Option<&str> {
    let may_be = memchr::memmem::find(document.span.bytes(), LEAF_START.as_bytes()).is_some();
    (may_be && has_encrypted_leaf(document)).then(|| document.text_at(&["sops", "mac"]))
}

fn has_encrypted_leaf(node: &Node) -> bool {
    match &node.kind {
        Kind::Scalar(text) => text.starts_with(LEAF_START),
        Kind::List(items) => items.iter().any(has_encrypted_leaf),
        Kind::Map(fields) => fields.iter().any(|(_, value)| has_encrypted_leaf(value)),
        Kind::Alias(_) => false,
    }
}

/// The other documents keep their bytes.
pub fn decrypt(parts: &mut [Part], keys: LazyKeys, world: &dyn World) -> Result<()> {
    let (mut documents, mut ranges, mut edits) = (Vec::new(), Vec::new(), Vec::new());
    for (index, part) in parts.iter().enumerate() {
        let source = Source::generated(
            "the stage's output",
            part.text.clone(),
            part.origins.clone(),
        );
        for (document, range) in yaml::parse_with_ranges(&source)? {
            documents.push(document);
            ranges.push((index, range));
        }
    }
    for places in encrypted_groups(&documents) {
        let group: Vec<_> = places
            .iter()
            .map(|&place| documents[place].clone())
            .collect();
        let plain = decrypt_group(&group, Mac::Checked, keys, world).at(&group[0].root.span)?;
        edits.extend(places.into_iter().zip(plain));
    }
    edits.sort_by_key(|(place, _)| std::cmp::Reverse(*place));
    for (place, plain) in edits {
        let (index, range) = &ranges[place];
        let part = &mut parts[*index];
        part.text = [
            &part.text[..range.start],
            b"---\n",
            plain.bytes(),
            &part.text[range.end..],
        ]
        .concat()
        .into();
        part.origins = Origins::NONE;
    }
    Ok(())
}
