//! What messages call the files that are not on a disk. These names are made and taken apart here alone.

use k8s::Identity;

const DECRYPTED: &str = " (decrypted)";

/// Of a file that sops has opened.
pub fn decrypted(name: &str) -> String {
    format!("{name}{DECRYPTED}")
}

/// Of one key of a Secret or a ConfigMap.
pub fn of_key(object: &Identity, key: &str) -> String {
    format!("{object}[{key}]")
}

/// Up to the end of the file's own name, or of the key, so that it ends in the extension.
pub fn with_extension(name: &str) -> &str {
    name.trim_end_matches(DECRYPTED).trim_end_matches(']')
}
