//! Encrypted documents among others: in the previous stage's output, or in a file of objects.

use base::{Origins, Result, Secrecy, Source};
use stage::{Part, World};
use yaml::{Document, Kind, Node};

use crate::formats::yaml::{read_documents, write_document};
use crate::{LazyKeys, Mac, decrypt};

pub const LEAF_START: &str = "ENC[AES256_GCM,";

/// Documents that came from one file, which is told by the MAC that they share.
pub struct EncryptedDocuments {
    documents: Vec<Document>,
    /// Where each stands among all.
    pub places: Vec<usize>,
}

impl EncryptedDocuments {
    pub fn among(all: &[Document]) -> Vec<Self> {
        let mut files: Vec<Self> = Vec::new();
        for (place, document) in all.iter().enumerate() {
            let Some(mac) = mac_of(&document.root) else {
                continue;
            };
            match files
                .iter_mut()
                .find(|file| mac_of(&file.documents[0].root) == Some(mac))
            {
                Some(file) => {
                    file.documents.push(document.clone());
                    file.places.push(place);
                }
                None => files.push(Self {
                    documents: vec![document.clone()],
                    places: vec![place],
                }),
            }
        }
        files
    }

    pub fn file(&self) -> &str {
        self.source().name()
    }

    fn source(&self) -> &Source {
        &self.documents[0].root.span.source
    }

    /// Each document as YAML.
    pub fn decrypt(&self, mac: Mac, keys: LazyKeys, world: &dyn World) -> Result<Vec<Source>> {
        let plain = read_documents(&self.documents)
            .and_then(|file| decrypt::documents(file, self.source(), mac, keys, world));
        let plain =
            plain.map_err(|error| error.prefixed(format!("cannot decrypt `{}`", self.file())))?;
        let name = format!("{} (decrypted)", self.file());
        Ok(plain
            .iter()
            .map(|entries| Source::new(&name, write_document(entries), Secrecy::Secret))
            .collect())
    }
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
    for file in EncryptedDocuments::among(&documents) {
        let plain = file
            .decrypt(Mac::Checked, keys, world)
            .map_err(|error| error.at(file.documents[0].root.span.clone()))?;
        edits.extend(file.places.into_iter().zip(plain));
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
