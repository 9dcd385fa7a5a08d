//! The user's own files: the disk, or for `diff --base` a commit that is laid over a checkout.
//!
//! Whatever reads an input asks here, and not `std::fs`, so that it sees the right one of the two.

use std::fs::{self, FileType};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use base::locked;
use bytes::Bytes;

/// As in Linux.
const MAX_LINK_HOPS: usize = 40;

static OVERLAY: Mutex<Option<Arc<dyn Overlay>>> = Mutex::new(None);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    Other,
}

/// Its paths are absolute, and only their last name may be a link.
pub trait Overlay: Send + Sync {
    fn kind(&self, path: &Path) -> io::Result<Kind>;

    fn list(&self, folder: &Path) -> io::Result<Vec<(PathBuf, Kind)>>;

    /// A file's bytes, or a link's target. `None` leaves it to the disk.
    fn content(&self, path: &Path) -> io::Result<Option<Bytes>>;

    /// `None` outside the checkout.
    fn is_committed(&self, path: &Path) -> Option<bool>;
}

/// Every thread sees the overlay until `work` is done.
pub fn with_overlay<T>(overlay: Arc<dyn Overlay>, work: impl FnOnce() -> T) -> T {
    *locked(&OVERLAY) = Some(overlay);
    let result = work();
    *locked(&OVERLAY) = None;
    result
}

fn overlay() -> Option<Arc<dyn Overlay>> {
    locked(&OVERLAY).clone()
}

/// The absolute path with no link in it.
pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    match overlay() {
        Some(overlay) => follow(&*overlay, fs::canonicalize(".")?, path, &mut 0),
        None => fs::canonicalize(path),
    }
}

/// Of what the path leads to.
pub fn kind(path: &Path) -> io::Result<Kind> {
    match overlay() {
        Some(overlay) => overlay.kind(&canonicalize(path)?),
        None => Ok(path.metadata()?.file_type().into()),
    }
}

/// Of what stands at an absolute path, of which only the last name may be a link.
pub(crate) fn own_kind(path: &Path) -> io::Result<Kind> {
    match overlay() {
        Some(overlay) => overlay.kind(path),
        None => Ok(path.symlink_metadata()?.file_type().into()),
    }
}

pub fn is_folder(path: &Path) -> bool {
    kind(path).is_ok_and(|kind| kind == Kind::Folder)
}

pub fn is_file(path: &Path) -> bool {
    kind(path).is_ok_and(|kind| kind == Kind::File)
}

/// In no order. Each path starts with `folder`, and links are not followed.
pub fn list(folder: &Path) -> io::Result<Vec<(PathBuf, Kind)>> {
    let Some(overlay) = overlay() else { return list_on_disk(folder) };
    let entries = overlay.list(&canonicalize(folder)?)?.into_iter();
    Ok(entries.filter_map(|(path, kind)| Some((folder.join(path.file_name()?), kind))).collect())
}

pub fn list_on_disk(folder: &Path) -> io::Result<Vec<(PathBuf, Kind)>> {
    fs::read_dir(folder)?.map(|entry| entry.and_then(|it| Ok((it.path(), it.file_type()?.into())))).collect()
}

/// Whether the overlay's commit has this absolute path. `None` if no commit is laid over it.
pub fn is_committed(path: &Path) -> Option<bool> {
    let overlay = overlay()?;
    overlay.is_committed(&canonicalize(path.parent()?).ok()?.join(path.file_name()?))
}

/// `None` if the disk has the file's bytes.
pub(crate) fn overlaid(path: &Path) -> io::Result<Option<Bytes>> {
    overlay().map_or(Ok(None), |overlay| overlay.content(&canonicalize(path)?))
}

fn follow(overlay: &dyn Overlay, mut real: PathBuf, path: &Path, hops: &mut usize) -> io::Result<PathBuf> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::Normal(name) if overlay.kind(&real.join(name))? == Kind::Link => {
                *hops += 1;
                if *hops > MAX_LINK_HOPS {
                    return Err(io::Error::new(ErrorKind::InvalidInput, "its links go round"));
                }
                let stored = overlay.content(&real.join(name))?.map(|text| String::from_utf8_lossy(&text).into_owned());
                let target = stored.map_or_else(|| fs::read_link(real.join(name)), |text| Ok(text.into()))?;
                real = follow(overlay, real, &target, hops)?;
            }
            // Windows has two spellings of a root, and the overlay knows the canonical one.
            Component::RootDir => real = fs::canonicalize(real.join(component))?,
            other => real.push(other),
        }
    }
    Ok(real)
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_symlink() => Self::Link,
            _ => Self::Other,
        }
    }
}
