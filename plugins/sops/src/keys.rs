//! Private keys, and opening a data key with them. Keys and data keys are zeroed when dropped.

use std::io::Read;
use std::sync::Arc;

use age::armor::ArmoredReader;
use pgp::composed::{DecryptionOptions, Deserializable, Message, SignedSecretKey, TheRing};
use pgp::types::Password;
use stage::{KeyAgent, KeyFile, SealedKey};
use zeroize::Zeroizing;

const PGP_START: &str = "-----BEGIN PGP PRIVATE KEY BLOCK-----";
/// A data key has 32 bytes, and a share of one 33.
pub const MAX_SECRET_BYTES: usize = 64;

pub const NO_OWN_KEYS: &str = "you have no key of your own in SOPS_AGE_KEY, SOPS_AGE_KEY_FILE, SOPS_AGE_KEY_CMD, sops's default key file, ~/.ssh, gpg's keyring or `--pgp-key`";

pub type Secret = Zeroizing<Vec<u8>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Age,
    Pgp,
}

#[derive(Default)]
pub struct Keyring {
    age: Vec<Box<dyn age::Identity + Send + Sync>>,
    pub(crate) pgp: Vec<SignedSecretKey>,
    /// With the files that it may need.
    agent: Option<(Arc<dyn KeyAgent>, Vec<KeyFile>)>,
    is_own: bool,
    places: Vec<String>,
    /// What could not be used. That matters only if no other key fits.
    pub(crate) faults: Vec<String>,
}

impl Keyring {
    /// Takes the keys of one method, or with `None` of both.
    pub fn new(files: &[KeyFile], only: Option<Method>) -> Self {
        Self::default().with_files(files, only)
    }

    /// The user's own keys. `None` if there are none.
    pub fn own(files: Vec<KeyFile>, agent: Option<Arc<dyn KeyAgent>>) -> Option<Self> {
        let empty = Self {
            is_own: true,
            ..Self::default()
        };
        let mut keyring = empty.with_files(&files, None);
        keyring
            .places
            .extend(agent.iter().flat_map(|agent| agent.places()));
        keyring.agent = agent.map(|agent| (agent, files));
        (!keyring.places.is_empty()).then_some(keyring)
    }

    fn with_files(self, files: &[KeyFile], only: Option<Method>) -> Self {
        let mut keyring = self;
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
                (false, _) if has_age_passphrase(bytes) => {
                    keyring.leave_to_agent(format!(
                        "{name} has a passphrase, which is never asked for"
                    ));
                }
                (false, _) => keyring.add_age(name, &text),
            }
        }
        keyring
    }

    /// Where the keys came from.
    pub fn places(&self) -> String {
        self.places.join(", ")
    }

    /// Notes a key that only the agent could use. That is a fault unless the key is the user's own.
    fn leave_to_agent(&mut self, fault: String) {
        if !self.is_own {
            self.faults.push(fault);
        }
    }

    fn add_age(&mut self, name: &str, text: &str) {
        for (index, line) in text
            .lines()
            .enumerate()
            .filter(|(_, line)| !line.trim_start().starts_with('#'))
        {
            // The library would start the program that such a line names, and a Secret is content.
            if line
                .split_whitespace()
                .any(|word| word.parse::<age::plugin::Identity>().is_ok())
            {
                self.leave_to_agent(format!(
                    "line {} of {name} names an age plugin, which only your own keys may",
                    index + 1
                ));
                continue;
            }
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
        if keys.iter().any(has_pgp_passphrase) {
            self.leave_to_agent(format!(
                "a PGP key in {name} has a passphrase, which is never asked for"
            ));
        }
        self.pgp.extend(keys);
    }

    /// `None` if no key fits.
    pub(crate) fn open(&self, method: Method, armored: &str) -> Option<Secret> {
        match method {
            Method::Age => open_age(armored, self.age.iter().map(|identity| &**identity as _)).ok(),
            Method::Pgp => open_pgp(armored, &self.pgp, &Password::empty()),
        }
    }

    /// Only the user's own keyring has an agent. What goes wrong is added to `faults`.
    pub(crate) fn ask_agent(&self, key: &SealedKey, faults: &mut Vec<String>) -> Option<Secret> {
        let (agent, files) = self.agent.as_ref()?;
        agent
            .open(key, files)
            .map_err(|more| faults.extend(more))
            .ok()
    }
}

pub fn open_age<'a>(
    armored: &str,
    identities: impl Iterator<Item = &'a dyn age::Identity>,
) -> Result<Secret, age::DecryptError> {
    let file = age::Decryptor::new(ArmoredReader::new(armored.as_bytes()))?;
    read_secret(file.decrypt(identities)?).ok_or(age::DecryptError::DecryptionFailed)
}

pub fn open_pgp(armored: &str, keys: &[SignedSecretKey], password: &Password) -> Option<Secret> {
    let (message, _) = Message::from_string(armored).ok()?;
    let ring = TheRing {
        secret_keys: keys.iter().collect(),
        key_passwords: vec![password],
        // GnuPG 2.3 and later write a packet of their own for the keys that they make.
        decrypt_options: DecryptionOptions::new().enable_gnupg_aead(),
        ..TheRing::default()
    };
    let (opened, _) = message.decrypt_the_ring(ring, true).ok()?;
    read_secret(opened.decompress().ok()?)
}

/// Whether a file of identities is itself encrypted.
pub fn has_age_passphrase(file: &[u8]) -> bool {
    let starts = [
        &b"age-encryption.org/"[..],
        b"-----BEGIN AGE ENCRYPTED FILE-----",
    ];
    starts
        .iter()
        .any(|start| file.trim_ascii_start().starts_with(start))
}

pub fn has_pgp_passphrase(key: &SignedSecretKey) -> bool {
    let mut subkeys = key.secret_subkeys.iter();
    key.primary_key.secret_params().is_encrypted()
        || subkeys.any(|subkey| subkey.key.secret_params().is_encrypted())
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
