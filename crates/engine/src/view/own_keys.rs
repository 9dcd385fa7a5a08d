//! The user's own keys for sops: where sops looks for age identities, and the files of `--pgp-key`.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::Result;
use etcetera::BaseStrategy;
use stage::KeyFile;

pub fn read(pgp_files: &[PathBuf]) -> Result<Vec<KeyFile>> {
    let mut keys = Vec::new();
    if let Some(text) = variable("SOPS_AGE_KEY") {
        keys.push(KeyFile {
            name: "SOPS_AGE_KEY".into(),
            bytes: text.into_encoded_bytes().into(),
        });
    }
    if let Some(path) = variable("SOPS_AGE_KEY_FILE") {
        keys.push(read_file(Path::new(&path))?);
    }
    if let Some(path) = usual_file()
        && path.exists()
    {
        keys.push(read_file(&path)?);
    }
    for path in pgp_files {
        keys.push(read_file(path)?);
    }
    Ok(keys)
}

fn usual_file() -> Option<PathBuf> {
    let folder = match variable("XDG_CONFIG_HOME") {
        Some(folder) => folder.into(),
        None => {
            let folders = etcetera::base_strategy::choose_native_strategy().ok()?;
            // sops takes `Application Support` on macOS.
            if cfg!(target_os = "macos") {
                folders.data_dir()
            } else {
                folders.config_dir()
            }
        }
    };
    Some(folder.join("sops/age/keys.txt"))
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn read_file(path: &Path) -> Result<KeyFile> {
    let name = path.display().to_string();
    let bytes = std::fs::read(path)
        .map_err(|error| format!("cannot read the key file `{name}`: {error}"))?;
    Ok(KeyFile {
        name,
        bytes: bytes.into(),
    })
}
