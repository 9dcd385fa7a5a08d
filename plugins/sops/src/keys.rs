//! Private keys, and opening a data key with them. Keys and data keys are zeroed when dropped.

use std::io::Read;

use age::armor::ArmoredReader;
use pgp::composed::{DecryptionOptions, Deserializable, Message, SignedSecretKey, TheRing};
use pgp::types::Password;
use stage::KeyFile;
use zeroize::Zeroizing;

const PGP_START: &str = "-----BEGIN PGP PRIVATE KEY BLOCK-----";
/// A data key has 32 bytes, and a share of one 33.
const MAX_SECRET_BYTES: usize = 64;

pub const NO_OWN_KEYS: &str = "you have no key of your own in SOPS_AGE_KEY, SOPS_AGE_KEY_FILE, sops's default key file or `--pgp-key`";

pub type Secret = Zeroizing<Vec<u8>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Age,
    Pgp,
}

#[derive(Default)]
pub struct Keyring {
    age: Vec<Box<dyn age::Identity + Send + Sync>>,
    pgp: Vec<SignedSecretKey>,
    places: Vec<String>,
    /// What could not be used. That matters only if no other key fits.
    pub(crate) faults: Vec<String>,
}

impl Keyring {
    /// Takes the keys of one method, or with `None` of both.
    pub fn new(files: &[KeyFile], only: Option<Method>) -> Self {
        let mut keyring = Self::default();
        for KeyFile { name, bytes } in files {
            let text = Zeroizing::new(encoding_rs::UTF_8.decode(bytes).0.into_owned());
            keyring.places.push(name.clone());
            match (text.contains(PGP_START), only) {
                (true, Some(Method::Age)) => keyring
                    .faults
                    .push(format!("{name} is for `pgp`, and the stage says `age`")),
                (false, Some(Method::Pgp)) => keyring
                    .faults
                    .push(format!("{name} holds no armored PGP private key")),
                (true, _) => text
                    .match_indices(PGP_START)
                    .for_each(|(at, _)| keyring.add_pgp(name, &text[at..])),
                (false, _) => keyring.add_age(name, &text),
            }
        }
        keyring
    }

    /// Where the keys came from.
    pub fn places(&self) -> String {
        self.places.join(", ")
    }

    fn add_age(&mut self, name: &str, text: &str) {
        for (index, line) in text
            .lines()
            .enumerate()
            .filter(|(_, line)| !line.trim_start().starts_with('#'))
        {
            let read = |word: &str| {
                age::IdentityFile::from_buffer(word.as_bytes())
                    .ok()?
                    .into_identities()
                    .ok()
            };
            match line
                .split_whitespace()
                .map(read)
                .collect::<Option<Vec<_>>>()
            {
                Some(identities) => self.age.extend(identities.into_iter().flatten()),
                None if self.faults.last().is_some_and(|fault| fault.contains(name)) => {}
                None => self.faults.push(format!(
                    "line {} of {name} is not a plain age identity",
                    index + 1
                )),
            }
        }
    }

    fn add_pgp(&mut self, name: &str, block: &str) {
        let keys = SignedSecretKey::from_string_many(block)
            .and_then(|(keys, _)| keys.collect::<Result<Vec<_>, _>>());
        let Ok(keys) = keys else {
            return self.faults.push(format!("{name} holds a damaged PGP key"));
        };
        if keys
            .iter()
            .any(|key| key.primary_key.secret_params().is_encrypted())
        {
            self.faults.push(format!(
                "a PGP key in {name} has a passphrase, which is never asked for"
            ));
        }
        self.pgp.extend(keys);
    }

    /// `None` if no key fits.
    pub(crate) fn open(&self, method: Method, armored: &str) -> Option<Secret> {
        match method {
            Method::Age => {
                let file = age::Decryptor::new(ArmoredReader::new(armored.as_bytes())).ok()?;
                read_secret(
                    file.decrypt(self.age.iter().map(|identity| &**identity as _))
                        .ok()?,
                )
            }
            Method::Pgp => {
                let (message, _) = Message::from_string(armored).ok()?;
                let no_password = Password::empty();
                let ring = TheRing {
                    secret_keys: self.pgp.iter().collect(),
                    key_passwords: vec![&no_password],
                    // GnuPG 2.3 and later write a packet of their own for the keys that they make.
                    decrypt_options: DecryptionOptions::new().enable_gnupg_aead(),
                    ..TheRing::default()
                };
                let (opened, _) = message.decrypt_the_ring(ring, true).ok()?;
                read_secret(opened.decompress().ok()?)
            }
        }
    }
}

/// Into a buffer that never moves, so that no copy stays behind.
fn read_secret(reader: impl Read) -> Option<Secret> {
    let mut secret = Zeroizing::new(Vec::with_capacity(2 * MAX_SECRET_BYTES));
    reader
        .take(MAX_SECRET_BYTES as u64)
        .read_to_end(&mut secret)
        .ok()?;
    Some(secret)
}
