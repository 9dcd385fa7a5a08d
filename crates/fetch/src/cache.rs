//! What was fetched, kept for later runs.
//!
//! An entry is one file, which starts with a checksum of its key and content, and is renamed into
//! place when whole. So no lock is needed, a kill leaves no half entry, and a damaged entry reads as
//! absent. Only what a server sent is kept: no login, and nothing that a stage made.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use base::{Diagnostic, Result};
use bytes::Bytes;
use data_encoding::HEXLOWER;
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

const VARIABLE: &str = "APPTEMPLATE_CACHE";
/// The folder may be one that the user keeps other things in, so all of ours is in this one.
const ENTRIES: &str = "entries-v1";

pub struct Cache {
    folder: Option<PathBuf>,
    fault: OnceLock<String>,
}

impl Cache {
    pub fn locate() -> Self {
        let chosen = std::env::var_os(VARIABLE)
            .filter(|folder| !folder.is_empty())
            .map(PathBuf::from);
        let usual = || {
            Some(
                etcetera::base_strategy::choose_native_strategy()
                    .ok()?
                    .cache_dir()
                    .join("kubectl-apptemplate"),
            )
        };
        Self {
            folder: chosen.or_else(usual),
            fault: OnceLock::new(),
        }
    }

    pub fn folder(&self) -> Result<&Path> {
        Ok(self.folder.as_deref().ok_or_else(|| {
            format!("there is no home folder for a cache, and {VARIABLE} names none")
        })?)
    }

    /// In bytes.
    pub fn size(&self) -> Result<u64> {
        Ok(self
            .files()?
            .iter()
            .filter_map(|file| file.metadata().ok())
            .map(|metadata| metadata.len())
            .sum())
    }

    /// Renders that run meanwhile only fetch again.
    pub fn clean(&self) -> Result<()> {
        self.files()?
            .iter()
            .try_for_each(|file| match fs::remove_file(file) {
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    Err(format!("cannot remove `{}`: {error}", file.display()).into())
                }
                _ => Ok(()),
            })
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        let folder = self.folder()?.join(ENTRIES);
        match fs::read_dir(&folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            listing => {
                Ok(listing
                    .map_err(|error| format!("cannot read `{}`: {error}", folder.display()))?)
            }
        }
    }

    pub(crate) fn get(&self, key: &str) -> Option<Bytes> {
        let stored = Bytes::from(fs::read(self.path(key).ok()?).ok()?);
        let (sum, content) = stored.split_first_chunk()?;
        (*sum == checksum(key, content)).then(|| stored.slice_ref(content))
    }

    /// A render does not fail for want of a cache.
    pub(crate) fn put(&self, key: &str, content: &[u8]) {
        let write = || -> Result<()> {
            let (path, mut builder) = (self.path(key)?, fs::DirBuilder::new());
            // It holds the content of private repositories.
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            let written = (builder.recursive(true).create(self.folder()?.join(ENTRIES)))
                .and_then(|()| write_atomically(&path, &[&checksum(key, content), content], false));
            Ok(written.map_err(|error| {
                format!(
                    "cannot write to the cache in `{}`: {error}",
                    path.ancestors().nth(2).unwrap_or(&path).display()
                )
            })?)
        };
        if let Err(error) = write() {
            self.fault.get_or_init(|| error.message.clone());
        }
    }

    pub(crate) fn fault(&self) -> Option<Diagnostic> {
        self.fault.get().map(|fault| {
            Diagnostic::new(fault).with_help(format!("{VARIABLE} can name another folder"))
        })
    }

    fn path(&self, key: &str) -> Result<PathBuf> {
        Ok(self
            .folder()?
            .join(ENTRIES)
            .join(HEXLOWER.encode(&Sha256::digest(key))))
    }
}

fn checksum(key: &str, content: &[u8]) -> [u8; 32] {
    Sha256::new()
        .chain_update(key)
        .chain_update([0])
        .chain_update(content)
        .finalize()
        .into()
}

/// A user's own file gets the usual permissions, and must outlast a power cut.
pub fn write_atomically(path: &Path, pieces: &[&[u8]], is_users: bool) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if is_users {
        0o666
    } else {
        0o600
    }));
    let mut file = builder.tempfile_in(
        path.parent()
            .filter(|folder| *folder != Path::new(""))
            .unwrap_or(Path::new(".")),
    )?;
    pieces.iter().try_for_each(|piece| file.write_all(piece))?;
    if is_users {
        file.as_file().sync_all()?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}
