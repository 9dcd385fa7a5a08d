//! A file that is read when its bytes are needed.

use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Diagnostic, MAX_BYTES, Result, Secrecy, Source, check_bytes};
use bytes::Bytes;

use crate::Commit;

#[derive(Clone)]
pub struct File {
    /// How messages call it.
    pub name: String,
    pub secrecy: Secrecy,
    /// How many names up its path the nearest symbolic link is: 0 if it is one itself.
    pub link_distance: Option<usize>,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Memory(Bytes),
    /// The path has passed the boundary, and holds no link.
    Stored(PathBuf, Option<Arc<dyn Commit>>),
    Refused(Diagnostic),
}

impl File {
    pub fn in_memory(name: impl Into<String>, bytes: impl Into<Bytes>, secrecy: Secrecy) -> Self {
        Self {
            name: name.into(),
            secrecy,
            link_distance: None,
            content: Content::Memory(bytes.into()),
        }
    }

    /// A file whose content cannot be had. That matters only if it is read.
    pub fn refused(name: String, reason: Diagnostic) -> Self {
        Self {
            name,
            secrecy: Secrecy::Public,
            link_distance: None,
            content: Content::Refused(reason),
        }
    }

    pub(crate) fn stored(name: String, real: PathBuf, commit: Option<Arc<dyn Commit>>) -> Self {
        Self {
            name,
            secrecy: Secrecy::Public,
            link_distance: None,
            content: Content::Stored(real, commit),
        }
    }

    pub(crate) fn behind_link(mut self, distance: Option<usize>) -> Self {
        self.link_distance = distance;
        self
    }

    pub fn bytes(&self) -> Result<Bytes> {
        match &self.content {
            Content::Memory(bytes) => Ok(bytes.clone()),
            Content::Refused(reason) => Err(reason.clone()),
            Content::Stored(real, None) => read_from_disk(real, &self.name),
            Content::Stored(real, Some(commit)) => match commit.content(real) {
                Ok(Some(bytes)) => Ok(bytes),
                Ok(None) => read_from_disk(real, &self.name),
                Err(error) => Err(unreadable(&self.name, &error)),
            },
        }
    }

    /// A file on the disk is not read for this. One that cannot be read has the size 0.
    pub fn size(&self) -> u64 {
        match &self.content {
            Content::Stored(real, None) => {
                std::fs::metadata(real).map_or(0, |metadata| metadata.len())
            }
            _ => self.bytes().map_or(0, |bytes| bytes.len() as u64),
        }
    }

    /// Where it lies, unless it is only in memory.
    pub fn real_path(&self) -> Option<&Path> {
        match &self.content {
            Content::Stored(real, _) => Some(real),
            _ => None,
        }
    }

    /// Two files that cannot be read for one reason are alike too.
    pub fn has_content_of(&self, other: &Self) -> bool {
        match (self.bytes(), other.bytes()) {
            (Ok(own), Ok(other)) => own == other,
            (Err(own), Err(other)) => own.message == other.message,
            _ => false,
        }
    }

    pub fn text(&self) -> Result<Source> {
        Source::decode(&self.name, self.bytes()?, self.secrecy)
    }
}

pub(crate) fn read_from_disk(path: &Path, name: &str) -> Result<Bytes> {
    let file = std::fs::File::open(path).map_err(|error| unreadable(name, &error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    read_bounded(file, size, name)
}

pub(crate) fn read_bounded(reader: impl Read, expected_size: u64, name: &str) -> Result<Bytes> {
    let check = |size| check_bytes(size).map_err(|limit| unreadable(name, &limit));
    check(expected_size as usize)?;
    let mut bytes = Vec::with_capacity(expected_size as usize);
    reader
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(name, &error))?;
    check(bytes.len())?;
    Ok(bytes.into())
}

pub(crate) fn unreadable(name: &str, cause: &dyn Display) -> Diagnostic {
    Diagnostic::new(format!("cannot read `{name}`: {cause}"))
}
