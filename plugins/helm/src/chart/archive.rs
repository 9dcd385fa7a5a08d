//! Unpacks a chart's `.tgz` in memory.

use std::io::{self, Read};

use base::{Diagnostic, Result, bail};
use flate2::bufread::MultiGzDecoder;
use stage::{File, RelPath};

/// Helm's limit for one archive. Here it holds for a chart and all the archives inside it together.
const MAX_UNPACKED_BYTES: u64 = 100 << 20;

/// Counts tar's headers too, so that empty files cannot be had for free.
pub struct Allowance(u64);

impl Default for Allowance {
    fn default() -> Self {
        Self(MAX_UNPACKED_BYTES)
    }
}

/// The files, with their paths from inside the archive's one top folder.
pub fn unpack(archive: &File, allowance: &mut Allowance) -> Result<Vec<(String, File)>> {
    let compressed = archive.bytes()?;
    let mut tar = tar::Archive::new(MultiGzDecoder::new(&compressed[..]).take(allowance.0));
    let members = read_members(&mut tar, allowance.0);
    allowance.0 = tar.into_inner().limit();
    if allowance.0 == 0
        || members
            .as_ref()
            .is_err_and(|error| error.kind() == io::ErrorKind::FileTooLarge)
    {
        bail!(
            "with `{}`, the chart unpacks to more than {} MiB",
            archive.name,
            MAX_UNPACKED_BYTES >> 20
        );
    }
    let members = members.map_err(|cause| {
        Diagnostic::new(format!(
            "`{}` is not a chart's .tgz archive: {cause}",
            archive.name
        ))
    })?;
    let file = |(member, bytes): (String, Vec<u8>)| {
        let inner = member
            .split_once('/')
            .map(|(_, inner)| inner)
            .filter(|inner| !inner.starts_with('/'));
        let Some(path) = inner
            .and_then(|inner| RelPath::new(inner).ok())
            .filter(|path| !path.is_root())
        else {
            bail!(
                "`{}` holds `{member}`, which is outside the chart's folder",
                archive.name
            );
        };
        Ok((
            path.as_str().to_owned(),
            File::in_memory(format!("{}/{member}", archive.name), bytes, archive.secrecy),
        ))
    };
    let files = members.into_iter().map(file).collect::<Result<Vec<_>>>()?;
    super::check_sizes(&files)?;
    Ok(files)
}

/// As in Helm, a link is an empty file; it is never followed.
fn read_members(
    tar: &mut tar::Archive<impl Read>,
    most_bytes: u64,
) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut members = Vec::new();
    for entry in tar.entries()? {
        let mut entry = entry?;
        let (kind, path) = (
            entry.header().entry_type(),
            String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/"),
        );
        if kind.is_gnu_sparse() {
            return Err(io::Error::other("it holds a sparse file"));
        } else if entry.size() > most_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        } else if !kind.is_dir() && !kind.is_pax_global_extensions() && !path.ends_with('/') {
            let mut bytes = vec![0; entry.size() as usize];
            entry.read_exact(&mut bytes)?;
            members.push((path, bytes));
        }
    }
    Ok(members)
}
