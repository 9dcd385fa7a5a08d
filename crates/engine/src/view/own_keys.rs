//! The user's own keys for sops: where sops looks for age identities, and the files of `--pgp-key`.

use std::env;
use std::path::{Path, PathBuf};

use base::Result;
use etcetera::BaseStrategy;
use stage::KeyFile;

pub fn read(pgp_files: &[PathBuf]) -> Result<Vec<KeyFile>> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let inline = variable("SOPS_AGE_KEY").map(|text| {
        Ok(KeyFile {
            name: "SOPS_AGE_KEY".into(),
            bytes: text.into_encoded_bytes().into(),
        })
    });
    // sops takes `Application Support` on macOS.
    let system = || {
        let folders = etcetera::base_strategy::choose_native_strategy().ok()?;
        Some(if cfg!(target_os = "macos") {
            folders.data_dir()
        } else {
            folders.config_dir()
        })
    };
    let usual = variable("XDG_CONFIG_HOME")
        .map(PathBuf::from)
        .or_else(system)
        .map(|it| it.join("sops/age/keys.txt"));
    let paths = variable("SOPS_AGE_KEY_FILE")
        .map(PathBuf::from)
        .into_iter()
        .chain(usual.filter(|path| path.exists()));
    inline
        .into_iter()
        .chain(
            paths
                .chain(pgp_files.iter().cloned())
                .map(|path| read_file(&path)),
        )
        .collect()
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
