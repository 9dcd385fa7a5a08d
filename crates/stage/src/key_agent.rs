//! The user's own keys that take a program, a passphrase or a search to use.

use zeroize::Zeroizing;

use crate::KeyFile;

/// One serves a whole command, so that it asks for nothing twice.
pub trait KeyAgent: Send + Sync {
    /// Where it would look, beyond the key files. To tell this, it runs no program.
    fn places(&self) -> Vec<String>;

    /// `files` must be the user's own, since a key in them may name a plugin. The error lists what went wrong.
    fn open(&self, key: &SealedKey, files: &[KeyFile]) -> Result<Zeroizing<Vec<u8>>, Vec<String>>;
}

/// A data key, encrypted for one recipient. All of it is content.
pub struct SealedKey<'a> {
    /// Otherwise it is age's.
    pub is_pgp: bool,
    pub recipient: &'a str,
    pub armored: &'a str,
}
