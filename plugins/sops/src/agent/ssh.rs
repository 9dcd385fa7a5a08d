//! SSH keys as age identities, from where sops takes them.

use std::path::PathBuf;

use age::ssh::Identity;
use data_encoding::BASE64;
use zeroize::Zeroizing;

use super::{Outcome, Search, program, terminal};
use crate::keys::{self, Secret};

pub const KEY_COMMAND: &str = "SOPS_AGE_SSH_PRIVATE_KEY_CMD";

pub fn files() -> Vec<PathBuf> {
    let usual = ["id_ed25519", "id_rsa"]
        .into_iter()
        .filter_map(|name| Some(std::env::home_dir()?.join(".ssh").join(name)));
    let named = program::variable("SOPS_AGE_SSH_PRIVATE_KEY_FILE").map(PathBuf::from);
    named
        .into_iter()
        .chain(usual.filter(|path| path.exists()))
        .collect()
}

impl Search<'_> {
    pub(super) fn ssh(&mut self) -> Option<Secret> {
        let of_files = files().iter().find_map(|path| {
            let name = path.display().to_string();
            let text = std::fs::read(path).map_err(|error| format!("cannot read {name}: {error}"));
            let text = Zeroizing::new(self.note(text)?);
            self.with_ssh_key(&name, &text)
        });
        of_files.or_else(|| {
            let text = self.run(KEY_COMMAND)?;
            self.with_ssh_key(KEY_COMMAND, &text)
        })
    }

    fn with_ssh_key(&mut self, name: &str, text: &[u8]) -> Option<Secret> {
        if is_of_another(text, self.key.recipient) {
            return None;
        }
        let identity = match Identity::from_buffer(text, None) {
            Ok(Identity::Encrypted(locked)) => {
                let unlock = || -> Outcome<Identity> {
                    let key = locked.decrypt(terminal::passphrase(name)?.as_str().into());
                    key.map(Identity::from)
                        .map_err(|_| terminal::wrong_passphrase(name))
                };
                self.memory
                    .ssh_keys
                    .entry(name.into())
                    .or_insert_with(unlock)
                    .clone()
            }
            Ok(plain @ Identity::Unencrypted(_)) => Ok(plain),
            _ => Err(format!(
                "{name} is not an Ed25519 or RSA key that age can use"
            )),
        };
        let identity = self.note(identity)?;
        keys::open_age(self.key.armored, [&identity as _].into_iter()).ok()
    }
}

/// OpenSSH's format holds the public key in the clear, so no passphrase is asked for a key that cannot fit.
fn is_of_another(private: &[u8], recipient: &str) -> bool {
    let holds_recipient = || {
        let text = std::str::from_utf8(private).ok()?;
        let body = text
            .strip_prefix("-----BEGIN OPENSSH PRIVATE KEY-----")?
            .split('-')
            .next()?;
        let body = Zeroizing::new(body.replace(char::is_whitespace, ""));
        let key = Zeroizing::new(BASE64.decode(body.as_bytes()).ok()?);
        let public = BASE64
            .decode(recipient.split_whitespace().nth(1)?.as_bytes())
            .ok()?;
        Some(memchr::memmem::find(&key, &public).is_some())
    };
    holds_recipient() == Some(false)
}
