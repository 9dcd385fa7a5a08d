//! Has gpg open a data key, with its agent and whatever card or pinentry that uses.

use std::path::PathBuf;
use std::process::Command;

use pgp::composed::{Esk, Message};

use super::{Outcome, program};
use crate::keys::{MAX_SECRET_BYTES, Secret};

/// With a key of 16,384 bits, sops writes less than this. A longer message could unpack to any size.
const MAX_MESSAGE_BYTES: usize = 4096;

/// Without one gpg has no key, and running it would only make the folder.
pub fn has_keyring() -> bool {
    let usual = || match cfg!(windows) {
        true => Some(PathBuf::from(program::variable("APPDATA")?).join("gnupg")),
        false => Some(std::env::home_dir()?.join(".gnupg")),
    };
    let folder = program::variable("GNUPGHOME")
        .map(PathBuf::from)
        .or_else(usual);
    folder.is_some_and(|folder| folder.is_dir())
}

/// The message is content, so it may not have gpg ask for a password, write a file, or fetch a signer's key.
pub fn open(armored: &str) -> Outcome<Secret> {
    let is_for_key =
        |session_key: &Esk| matches!(session_key, Esk::PublicKeyEncryptedSessionKey(_));
    let is_sealed_key = armored.len() <= MAX_MESSAGE_BYTES
        && armored.matches("-----BEGIN").count() == 1
        && matches!(Message::from_string(armored), Ok((Message::Encrypted { ref esk, .. }, _))
            if !esk.is_empty() && esk.iter().all(is_for_key));
    if !is_sealed_key {
        return Err("gpg is not run for a data key that sops cannot have written".into());
    }
    let mut command = Command::new(program::variable("SOPS_GPG_EXEC").unwrap_or("gpg".into()));
    command.args([
        "--batch",
        "--quiet",
        "--skip-verify",
        "--output",
        "-",
        "--max-output",
    ]);
    command.arg(MAX_SECRET_BYTES.to_string()).arg("--decrypt");
    program::output(command, "gpg", armored)
}
