//! Decrypts a file's leaves in their order, and checks the MAC over all of them.

use aes::Aes256;
use aes_gcm::aead::consts::U32;
use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{AesGcm, KeyInit};
use base::{Diagnostic, Result, Source, bail};
use data_encoding::{BASE64, HEXUPPER};
use sha2::{Digest, Sha256, Sha512};
use stage::{Placeholders, World};

use crate::formats::{Encrypted, Format};
use crate::metadata::{Metadata, Test};
use crate::tree::{Entries, Entry, Value};
use crate::{LazyKeys, stand_in};

/// sops's nonces have 32 bytes, not the usual 12.
type Cipher = AesGcm<Aes256, U32>;

/// kustomize sorts an object's keys and adds to them, so Flux cannot check the MAC, and does not.
/// Each value is authenticated with its path all the same.
#[derive(Clone, Copy, PartialEq)]
pub enum Mac {
    Checked,
    Ignored,
}

pub fn file(
    source: &Source,
    [from, to]: [Format; 2],
    mac: Mac,
    keys: LazyKeys,
    world: &dyn World,
) -> Result<Vec<u8>> {
    let plain = || to.write(documents(from.read(source)?, source, mac, keys, world)?);
    plain().map_err(|error| error.prefixed(format!("cannot decrypt `{}`", source.name())))
}

/// The values that were encrypted are masked in messages from now on.
pub fn documents(
    file: Encrypted,
    source: &Source,
    mac: Mac,
    keys: LazyKeys,
    world: &dyn World,
) -> Result<Vec<Entries>> {
    let Encrypted {
        mut documents,
        metadata,
    } = file;
    let metadata = Metadata::read(
        &metadata.ok_or("it has no `sops` metadata, so it is not encrypted or is cut off")?,
    )?;
    if let Some(placeholders) = world.placeholders() {
        documents
            .iter_mut()
            .try_for_each(|entries| stand_in::fill(entries, source.name(), placeholders))?;
        return Ok(documents);
    }
    let mut decrypt = || {
        let key = metadata.data_key(keys).map_err(Placeholders::offer)?;
        let cipher = Cipher::new_from_slice(&key).map_err(|_| "its data key is damaged")?;
        let mut walk = Walk {
            cipher,
            metadata: &metadata,
            source,
            mac: Sha512::new(),
            world,
        };
        if metadata.mac_only_encrypted {
            walk.mac.update(Sha256::digest("sops"));
        }
        documents
            .iter_mut()
            .try_for_each(|entries| walk.entries(entries, "", false))?;
        let stored = walk
            .open(&metadata.mac, &metadata.last_modified)
            .map(|(mac, _)| mac);
        if mac == Mac::Checked && stored != Some(HEXUPPER.encode(&walk.mac.finalize()).into()) {
            bail!(
                "its MAC does not match, so something was changed, added or removed without sops"
            );
        }
        Ok(())
    };
    decrypt().map_err(|error| metadata.with_recipients(error))?;
    Ok(documents)
}

struct Walk<'a> {
    cipher: Cipher,
    metadata: &'a Metadata,
    source: &'a Source,
    mac: Sha512,
    world: &'a dyn World,
}

impl Walk<'_> {
    /// `path` is each key so far, followed by a colon. `is_picked` says whether the selector's test has passed on the way.
    fn entries(&mut self, entries: &mut Entries, path: &str, is_picked: bool) -> Result<()> {
        let (test, mut after_comment) = (&self.metadata.selector.test, false);
        for entry in entries {
            if let Some(comment) = self.encrypted_comment(entry, path) {
                // A bare annotation of ytt's is no secret, and messages must be able to name it.
                let is_annotation = comment.starts_with('@') && !comment.contains(' ');
                if !is_annotation {
                    // A comment may be code for ytt, so it is never scrambled.
                    self.world.secret(comment.clone().into());
                }
                *entry = Entry::comment(comment);
            }
            match entry {
                Entry::Comment { text, .. } => {
                    after_comment |=
                        matches!(test, Test::Comment(regexp) if regexp.is_match(text.as_bytes()));
                }
                Entry::Item(value) => {
                    self.value(value, path, is_picked | std::mem::take(&mut after_comment))?
                }
                Entry::Field(key, value) => {
                    let fits = match test {
                        Test::KeySuffix(suffix) => key.ends_with(suffix),
                        Test::Key(regexp) => regexp.is_match(key.as_bytes()),
                        Test::Comment(_) => std::mem::take(&mut after_comment),
                    };
                    self.value(value, &format!("{path}{key}:"), is_picked || fits)?;
                }
            }
        }
        Ok(())
    }

    /// In a list, sops stores a comment as an item. One that does not decrypt stays as it is.
    fn encrypted_comment(&self, entry: &Entry, path: &str) -> Option<String> {
        let stored = match entry {
            Entry::Comment { text, .. } => text,
            Entry::Item(Value::Text(item)) if item.ends_with(b",type:comment]") => {
                str::from_utf8(item).ok()?
            }
            _ => return None,
        };
        let (comment, _) = self.open(stored, if path.is_empty() { ":" } else { path })?;
        String::from_utf8(comment).ok()
    }

    fn value(&mut self, value: &mut Value, path: &str, is_picked: bool) -> Result<()> {
        let is_encrypted = is_picked == self.metadata.selector.picks_encrypted;
        match value {
            Value::Map(entries) | Value::List(entries) => {
                return self.entries(entries, path, is_picked);
            }
            Value::Null => {}
            Value::Text(text) if text.is_empty() => {}
            _ if is_encrypted => {
                let plain = self.leaf(&value.text(), path)?;
                self.mac.update(plain.plaintext());
                *value = self.declared_secret(plain, path);
                return Ok(());
            }
            _ => {}
        }
        if is_encrypted || !self.metadata.mac_only_encrypted {
            self.mac.update(value.plaintext());
        }
        Ok(())
    }

    /// What the World gives for a decrypted leaf, with the leaf's type.
    fn declared_secret(&self, plain: Value, path: &str) -> Value {
        let given = self.world.secret(plain.plaintext());
        match plain {
            // Without these the document would be no object.
            _ if matches!(path, "apiVersion:" | "kind:") => plain,
            Value::Text(_) => Value::Text(given),
            Value::Int(_) => String::from_utf8_lossy(&given)
                .parse()
                .map_or(plain, Value::Int),
            Value::Float(_) => String::from_utf8_lossy(&given)
                .parse()
                .map_or(plain, Value::Float),
            _ => plain,
        }
    }

    fn leaf(&self, stored: &str, path: &str) -> Result<Value> {
        let field = path.trim_end_matches(':').replace(':', ".");
        if !stored.starts_with("ENC[") {
            // No position: it would show a value that was meant to be secret.
            bail!("`{field}` should be encrypted, and is not");
        }
        let typed = |(plain, kind): (Vec<u8>, &str)| match (kind, str::from_utf8(&plain).ok()) {
            ("str" | "bytes", _) => Some(Value::Text(plain)),
            ("int", text) => text?.parse().ok().map(Value::Int),
            ("float", text) => go::float::parse(text?).map(Value::Float),
            ("bool", text) => text?.to_lowercase().parse().ok().map(Value::Bool),
            ("time", text) => Some(Value::Time(text?.into())),
            _ => None,
        };
        self.open(stored, path).and_then(typed).ok_or_else(|| {
            let error = Diagnostic::new(format!(
                "the value of `{field}` was changed or moved after it was encrypted"
            ));
            let found = memchr::memmem::find(self.source.bytes(), stored.as_bytes());
            found.into_iter().fold(error, |error, at| {
                error.at(self.source.span(at..at + stored.len()))
            })
        })
    }

    /// The plaintext, and the name of its type.
    fn open<'t>(&self, stored: &'t str, associated: &str) -> Option<(Vec<u8>, &'t str)> {
        let (data, rest) = stored
            .strip_prefix("ENC[AES256_GCM,data:")?
            .split_once(",iv:")?;
        let (nonce, rest) = rest.split_once(",tag:")?;
        let (tag, rest) = rest.split_once(",type:")?;
        let [data, nonce, tag] = [data, nonce, tag].map(|part| BASE64.decode(part.as_bytes()).ok());
        let (sealed, nonce) = ([data?, tag?].concat(), <[u8; 32]>::try_from(nonce?).ok()?);
        let plain = self
            .cipher
            .decrypt(
                &nonce.into(),
                Payload {
                    msg: &sealed,
                    aad: associated.as_bytes(),
                },
            )
            .ok()?;
        Some((plain, rest.split_once(']')?.0))
    }
}
