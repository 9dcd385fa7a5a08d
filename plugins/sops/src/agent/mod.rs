//! The user's keys that cannot be used as they are: those behind a command, a plugin, a passphrase or gpg, and SSH keys.
//!
//! Invariant: only the environment and the user's key files name a program. Of a file's content, a program gets the
//! sealed key and a recipient's name, and neither as an argument.

mod gpg;
mod program;
mod ssh;
mod terminal;

use std::collections::HashMap;
use std::io::Read;
use std::sync::Mutex;

use age::armor::ArmoredReader;
use age::plugin::{self, IdentityPluginV1};
use base::locked;
use pgp::types::{KeyDetails, Password};
use stage::{KeyAgent, KeyFile, SealedKey};
use zeroize::Zeroizing;

use crate::keys::{self, Keyring, Method, Secret};
use terminal::Terminal;

const KEY_COMMAND: &str = "SOPS_AGE_KEY_CMD";
/// age's own limit. The library would choose one by timing this machine.
const MAX_WORK_FACTOR: u8 = 22;

/// One key is opened at a time, so that two questions never share the terminal.
#[derive(Default)]
pub struct Agent(Mutex<Memory>);

/// It remembers failures too, so that nothing is run or asked twice.
#[derive(Default)]
struct Memory {
    /// By recipient and sealed key.
    opened: HashMap<(String, String), Result<Secret, Vec<String>>>,
    /// What the commands have printed, by variable and recipient.
    printed: HashMap<(&'static str, String), Outcome<Secret>>,
    /// The text of each key file that has a passphrase, by its name.
    unlocked: HashMap<String, Outcome<Secret>>,
    passphrases: HashMap<String, Outcome<Zeroizing<String>>>,
    ssh_keys: HashMap<String, Outcome<age::ssh::Identity>>,
}

type Outcome<T> = Result<T, String>;

/// One try to open a key.
struct Search<'a> {
    key: &'a SealedKey<'a>,
    memory: &'a mut Memory,
    faults: Vec<String>,
}

impl KeyAgent for Agent {
    fn places(&self) -> Vec<String> {
        let commands = [KEY_COMMAND, ssh::KEY_COMMAND].into_iter();
        let commands = commands.filter(|name| program::variable(name).is_some());
        let mut places: Vec<_> = commands.map(String::from).collect();
        places.extend(ssh::files().iter().map(|path| path.display().to_string()));
        places.extend(gpg::has_keyring().then(|| "gpg's keyring".to_owned()));
        places
    }

    fn open(&self, key: &SealedKey, files: &[KeyFile]) -> Result<Secret, Vec<String>> {
        let mut memory = locked(&self.0);
        let name = (key.recipient.to_owned(), key.armored.to_owned());
        if let Some(known) = memory.opened.get(&name) {
            return known.clone();
        }
        let mut search = Search {
            key,
            memory: &mut memory,
            faults: Vec::new(),
        };
        let found = if key.is_pgp {
            search.pgp(files)
        } else if key.recipient.starts_with("ssh-") {
            search.ssh()
        } else {
            search.age(files)
        };
        let result = found.ok_or(search.faults);
        memory.opened.insert(name, result.clone());
        result
    }
}

impl Search<'_> {
    fn note<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        outcome.map_err(|fault| self.faults.push(fault)).ok()
    }

    /// What has been had already goes before whatever takes a new question or a new run.
    fn age(&mut self, files: &[KeyFile]) -> Option<Secret> {
        let printed = self.memory.printed.values();
        let mut known = printed.chain(self.memory.unlocked.values()).flatten();
        let of_known = known.find_map(|text| self.with_plain_identities(text));
        of_known
            .or_else(|| {
                let text = self.run(KEY_COMMAND)?;
                self.with_identities(KEY_COMMAND, &text)
            })
            .or_else(|| {
                let mut files = files.iter();
                files.find_map(|file| self.with_identities(&file.name, &file.bytes))
            })
    }

    fn with_plain_identities(&self, text: &Secret) -> Option<Secret> {
        let file = KeyFile {
            name: String::new(),
            bytes: text.clone(),
        };
        Keyring::new(&[file], Some(Method::Age)).open(Method::Age, self.key.armored)
    }

    fn with_identities(&mut self, name: &str, text: &Secret) -> Option<Secret> {
        let mut text = text.clone();
        if keys::has_age_passphrase(&text) {
            let unlocked = self.memory.unlocked.entry(name.into());
            let unlocked = unlocked.or_insert_with(|| unlock(name, &text)).clone();
            text = self.note(unlocked)?;
        }
        self.with_plain_identities(&text).or_else(|| {
            let lines = std::str::from_utf8(&text).ok()?.lines();
            let mut identities = lines.filter_map(|line| line.trim().parse().ok());
            identities.find_map(|identity| self.with_plugin(identity))
        })
    }

    fn with_plugin(&mut self, identity: plugin::Identity) -> Option<Secret> {
        let name = identity.plugin().to_owned();
        let program = format!("`age-plugin-{name}`");
        let plugin = IdentityPluginV1::new(&name, &[identity], Terminal);
        let plugin = self.note(plugin.map_err(|_| format!("{program} is not on the PATH")))?;
        match keys::open_age(self.key.armored, [&plugin as _].into_iter()) {
            Err(age::DecryptError::NoMatchingKeys) => None,
            opened => self.note(opened.map_err(|error| format!("{program} has failed: {error}"))),
        }
    }

    /// What the command in this variable prints, if there is one. As in sops, it is told the recipient.
    fn run(&mut self, variable: &'static str) -> Option<Secret> {
        let line = program::variable(variable)?;
        let recipient = self.note(plain_recipient(self.key.recipient))?;
        let printed = self.memory.printed.entry((variable, recipient.clone()));
        let printed = printed.or_insert_with(|| program::key_command(variable, &line, &recipient));
        let printed = printed.clone();
        self.note(printed)
    }

    fn passphrase(&mut self, name: &str) -> Option<Zeroizing<String>> {
        let known = self.memory.passphrases.entry(name.into());
        let passphrase = known.or_insert_with(|| terminal::passphrase(name)).clone();
        self.note(passphrase)
    }

    fn pgp(&mut self, files: &[KeyFile]) -> Option<Secret> {
        let wanted = self.key.recipient.replace([' ', '!'], "").to_uppercase();
        let is_wanted = |fingerprint: String| fingerprint.to_uppercase().ends_with(&wanted);
        for key in Keyring::new(files, Some(Method::Pgp)).pgp {
            let fingerprint = key.primary_key.fingerprint().to_string();
            let mut subkeys = key.secret_subkeys.iter();
            let fits = is_wanted(fingerprint.clone())
                || subkeys.any(|subkey| is_wanted(subkey.key.fingerprint().to_string()));
            let name = format!("the PGP key {}", fingerprint.to_uppercase());
            if fits
                && keys::has_pgp_passphrase(&key)
                && let Some(passphrase) = self.passphrase(&name)
            {
                let password = Password::from(passphrase.as_str());
                match keys::open_pgp(self.key.armored, &[key], &password) {
                    Some(secret) => return Some(secret),
                    None => self.faults.push(terminal::wrong_passphrase(&name)),
                }
            }
        }
        let opened = gpg::has_keyring().then(|| gpg::open(self.key.armored))?;
        self.note(opened)
    }
}

/// The user's command may put it into a shell's line, so nothing but a key's own characters may pass.
fn plain_recipient(recipient: &str) -> Outcome<String> {
    let is_made_of = |word: &str, further: &str| {
        word.chars()
            .all(|c| c.is_ascii_alphanumeric() || further.contains(c))
    };
    match recipient.split_whitespace().collect::<Vec<_>>()[..] {
        [key] if key.starts_with("age1") && is_made_of(key, "-_") => Ok(key.into()),
        [kind @ ("ssh-ed25519" | "ssh-rsa"), key, ..]
            if key.starts_with("AAAA") && is_made_of(key, "+/=") =>
        {
            Ok(format!("{kind} {key}"))
        }
        _ => Err("your key command is not run for a malformed recipient".into()),
    }
}

/// Decrypts a key file that `age -p` has written.
fn unlock(name: &str, sealed: &[u8]) -> Outcome<Secret> {
    let damaged = || format!("{name} is damaged");
    let file = age::Decryptor::new(ArmoredReader::new(sealed)).map_err(|_| damaged())?;
    if !file.is_scrypt() {
        return Err(format!(
            "{name} is encrypted with another key, not with a passphrase"
        ));
    }
    let mut identity = age::scrypt::Identity::new(terminal::passphrase(name)?.as_str().into());
    identity.set_max_work_factor(MAX_WORK_FACTOR);
    let mut reader = file
        .decrypt([&identity as _].into_iter())
        .map_err(|_| terminal::wrong_passphrase(name))?;
    let mut text = Zeroizing::new(Vec::with_capacity(2 * sealed.len()));
    reader.read_to_end(&mut text).map_err(|_| damaged())?;
    Ok(text)
}
