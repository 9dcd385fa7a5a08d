//! Files by relative path: a folder that is read lazily, with files in memory laid over it.
//!
//! Invariant: nothing outside the folder is ever read, whatever its links point at.

mod disk;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Diagnostic, MAX_BYTES, Result, Secrecy, Source, check_bytes};
use bytes::Bytes;

use crate::RelPath;
use disk::Folder;

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Tree {
    folder: Option<Arc<Folder>>,
    memory: Arc<BTreeMap<RelPath, File>>,
}

pub enum Entry {
    File(File),
    Folder,
}

/// A file that may not have been read yet.
#[derive(Clone)]
pub struct File {
    /// How messages call it.
    pub name: String,
    pub secrecy: Secrecy,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Memory(Bytes),
    Disk(PathBuf),
}

impl Tree {
    pub fn on_disk(folder: &Path) -> Result<Self> {
        Ok(Self { folder: Some(Arc::new(Folder::open(folder)?)), memory: Arc::default() })
    }

    /// Hides any file of that path.
    pub fn insert(&mut self, path: RelPath, file: File) {
        Arc::make_mut(&mut self.memory).insert(path, file);
    }

    pub fn entry(&self, path: &RelPath) -> Result<Option<Entry>> {
        if let Some(file) = self.memory.get(path) {
            Ok(Some(Entry::File(file.clone())))
        } else if path.is_root() || self.memory.keys().any(|file| file.below(path).is_some()) {
            Ok(Some(Entry::Folder))
        } else {
            self.folder.as_ref().map_or(Ok(None), |folder| folder.entry(path))
        }
    }

    /// How messages call a path.
    pub fn name_of(&self, path: &RelPath) -> String {
        self.folder.as_ref().map_or_else(|| path.to_string(), |folder| folder.name_of(path))
    }

    /// The files below `top`, with their paths from there, folder by folder in byte order.
    /// `skips` is told each such path and whether it is a folder; a skipped folder is not opened.
    pub fn walk(&self, top: &RelPath, skips: &dyn Fn(&str, bool) -> bool) -> Result<Vec<(String, File)>> {
        let mut found = self.folder.as_ref().map_or(Ok(Vec::new()), |folder| folder.walk(top, skips))?;
        let is_kept =
            |path: &str| !skips(path, false) && !path.match_indices('/').any(|(end, _)| skips(&path[..end], true));
        let overlay =
            self.memory.iter().filter_map(|(path, file)| Some((path.below(top).filter(|path| is_kept(path))?, file)));
        found.splice(0..0, overlay.map(|(path, file)| (path.to_owned(), file.clone())));
        found.sort_by(|(a, _), (b, _)| a.split('/').cmp(b.split('/')));
        found.dedup_by(|(later, _), (earlier, _)| later == earlier);
        Ok(found)
    }
}

impl File {
    pub fn in_memory(name: impl Into<String>, bytes: impl Into<Bytes>, secrecy: Secrecy) -> Self {
        Self { name: name.into(), secrecy, content: Content::Memory(bytes.into()) }
    }

    /// A file that the user named, which may be anywhere.
    pub fn on_disk(path: &Path, secrecy: Secrecy) -> Self {
        Self { name: path.display().to_string(), secrecy, content: Content::Disk(path.to_owned()) }
    }

    pub fn bytes(&self) -> Result<Bytes> {
        match &self.content {
            Content::Memory(bytes) => Ok(bytes.clone()),
            Content::Disk(path) => {
                let file = std::fs::File::open(path).map_err(|error| unreadable(&self.name, &error))?;
                let size = file.metadata().map_or(0, |metadata| metadata.len());
                read_bounded(file, size, &self.name)
            }
        }
    }

    pub fn text(&self) -> Result<Source> {
        Source::decode(&self.name, self.bytes()?, self.secrecy)
    }

    pub fn standard_input(secrecy: Secrecy) -> Result<Self> {
        const NAME: &str = "standard input";
        Ok(Self::in_memory(NAME, read_bounded(std::io::stdin().lock(), 0, NAME)?, secrecy))
    }
}

fn read_bounded(reader: impl Read, expected_size: u64, name: &str) -> Result<Bytes> {
    let check = |size| check_bytes(size).map_err(|limit| unreadable(name, &limit));
    check(expected_size as usize)?;
    let mut bytes = Vec::with_capacity(expected_size as usize);
    reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
    check(bytes.len()).map(|()| bytes.into())
}

fn unreadable(name: &str, cause: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot read `{name}`: {cause}"))
}
