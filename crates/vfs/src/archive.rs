//! Unpacks tar and zip archives into a snapshot.

use std::io::{self, Cursor, Read};

use base::{Diagnostic, Result, bail};
use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;

use crate::Tree;
use crate::snapshot::{MAX_UNPACKED_BYTES, Member, Snapshot, member_path};

const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
const ZIP: &[u8] = b"PK\x03\x04";

/// Gives whether the content is an archive. Only the bytes tell that, since the name of a download says nothing.
pub fn unpack_any(bytes: &[u8], snapshot: &mut Snapshot) -> Result<bool> {
    if bytes.starts_with(ZIP) {
        return unzip(bytes, snapshot).map(|()| true);
    }
    let is_tar = tar::Archive::new(inflated(bytes))
        .entries()
        .is_ok_and(|mut entries| matches!(entries.next(), Some(Ok(_))));
    if is_tar {
        untar(bytes, snapshot, Snapshot::add)?;
    }
    Ok(is_tar)
}

/// Unpacks a tar archive, with or without gzip.
pub fn unpack_tar(bytes: &[u8]) -> Result<Tree> {
    let mut snapshot = Snapshot::default();
    untar(bytes, &mut snapshot, Snapshot::add)?;
    snapshot.into_whole_tree()
}

fn inflated(bytes: &[u8]) -> impl Read {
    let reader: Box<dyn Read> = if bytes.starts_with(GZIP) {
        Box::new(MultiGzDecoder::new(bytes))
    } else {
        Box::new(bytes)
    };
    // A long name is read whole, before any entry can be counted.
    reader.take(2 * MAX_UNPACKED_BYTES)
}

/// Reads a tar archive, with or without gzip. `add` is given each file and symbolic link.
pub fn untar(
    bytes: &[u8],
    snapshot: &mut Snapshot,
    mut add: impl FnMut(&mut Snapshot, &str, Member) -> Result<()>,
) -> Result<()> {
    if bytes.starts_with(ZSTD) {
        bail!("it is compressed with zstd, and only gzip is read");
    }
    for entry in tar::Archive::new(inflated(bytes))
        .entries()
        .map_err(damaged)?
    {
        let mut entry = entry.map_err(damaged)?;
        let kind = entry.header().entry_type();
        let size = entry.size();
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let target =
            String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        snapshot.charge(size)?;
        let member = if kind.is_symlink() {
            Member::Link(target)
        } else if kind.is_hard_link() {
            let to_top = "../".repeat(member_path(&name)?.as_str().matches('/').count());
            Member::Link(format!("{to_top}{}", member_path(&target)?))
        } else if (kind.is_file() || kind.is_gnu_sparse()) && !name.ends_with('/') {
            Member::File(read_exactly(&mut entry, size)?)
        } else {
            continue;
        };
        add(snapshot, &name, member)?;
    }
    Ok(())
}

fn unzip(bytes: &[u8], snapshot: &mut Snapshot) -> Result<()> {
    let mut zip =
        zip::ZipArchive::new(Cursor::new(bytes)).map_err(|error| damaged(error.into()))?;
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index).map_err(|error| damaged(error.into()))?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let size = entry.size();
        snapshot.charge(size)?;
        if !entry.is_dir() {
            let content = read_exactly(&mut entry, size)?;
            let member = if entry.is_symlink() {
                Member::Link(String::from_utf8_lossy(&content).into_owned())
            } else {
                Member::File(content)
            };
            snapshot.add(&name, member)?;
        }
    }
    Ok(())
}

/// It reads on to the end, where a zip's checksum is checked.
fn read_exactly(reader: &mut impl Read, size: u64) -> Result<Bytes> {
    let mut content = Vec::new();
    match reader
        .take(size + 1)
        .read_to_end(&mut content)
        .map_err(damaged)?
    {
        read if read as u64 == size => Ok(content.into()),
        _ => Err(damaged(io::Error::other(
            "a file's size is not what its header says",
        ))),
    }
}

fn damaged(cause: io::Error) -> Diagnostic {
    Diagnostic::new(format!("the archive is damaged: {cause}"))
}
