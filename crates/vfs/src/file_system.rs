//! The user's own files: the disk, or a commit that is laid over a checkout on it.
//!
//! A path that the user typed may lie anywhere. A link on its way is content if it lies in a checkout, and so is
//! held to the [`boundary`].

use std::fs::{self, FileType};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use base::{Memo, Result, Secrecy, bail};
use bytes::Bytes;

use crate::file::{read_bounded, read_from_disk, unreadable};
use crate::{File, Tree, boundary};

/// Linux has the same limit.
pub(crate) const MAX_LINK_HOPS: usize = 40;

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct FileSystem {
    commit: Option<Arc<dyn Commit>>,
    /// The folders beyond a checkout that its content may read, without links.
    admitted: Arc<[PathBuf]>,
    /// Standard input and pipes can be read only once, and both sides of a diff need them.
    streams: Arc<Memo<PathBuf, Result<Bytes>>>,
}

/// The folders that some content may read. None stands for no limit.
pub struct Regions(Vec<PathBuf>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    Other,
}

/// A commit in the place of its checkout. Its paths are absolute, and only their last name may be a link.
pub trait Commit: Send + Sync {
    fn id(&self) -> Option<String>;

    fn kind(&self, path: &Path) -> io::Result<Kind>;

    fn list(&self, folder: &Path) -> io::Result<Vec<(PathBuf, Kind)>>;

    /// A file's bytes, or a link's target. `None` leaves it to the disk.
    fn content(&self, path: &Path) -> io::Result<Option<Bytes>>;

    /// Whether the commit has this path. `None` outside the checkout.
    fn has(&self, path: &Path) -> Option<bool>;
}

impl FileSystem {
    /// The disk, on which content may also read the `admitted` folders.
    pub fn disk(admitted: &[PathBuf]) -> Result<Self> {
        let plain = Self::default();
        let admitted = admitted
            .iter()
            .map(|folder| plain.real_path(folder))
            .collect::<Result<_>>()?;
        Ok(Self { admitted, ..plain })
    }

    pub fn at(&self, commit: Arc<dyn Commit>) -> Self {
        Self {
            commit: Some(commit),
            ..self.clone()
        }
    }

    /// A file that the user named; `-` is standard input.
    pub fn file(&self, path: &Path, secrecy: Secrecy) -> Result<File> {
        if path.as_os_str() == "-" {
            const NAME: &str = "standard input";
            let bytes = self.streams.get(path.to_owned(), || {
                read_bounded(io::stdin().lock(), 0, NAME)
            })?;
            return Ok(File::in_memory(NAME, bytes, secrecy));
        }
        let name = path.display().to_string();
        let real = self.follow_links(path)?;
        let is_in_checkout = self
            .commit
            .as_ref()
            .is_some_and(|commit| commit.has(&real).is_some());
        match self.own_kind(&real) {
            Ok(Kind::File) => {
                let mut file = self.stored(name, real);
                file.secrecy = secrecy;
                Ok(file)
            }
            Err(error) if is_in_checkout => Err(unreadable(&name, &error)),
            // The link of a shell's `<(...)` names no path, and only the system can follow it.
            _ => {
                let bytes = self
                    .streams
                    .get(path.to_owned(), || read_from_disk(path, &name))?;
                Ok(File::in_memory(name, bytes, secrecy))
            }
        }
    }

    /// A folder that the user named. Nothing outside it is read.
    pub fn folder(&self, path: &Path) -> Result<Tree> {
        Tree::on_disk(self, path, Vec::new())
    }

    /// A folder that holds the paths that the user `typed`, and what their content names. If any of them lies in
    /// a checkout, only the checkouts and the other typed paths can be read.
    pub fn folder_around(&self, root: &Path, typed: &[&Path]) -> Result<Tree> {
        Tree::on_disk(self, root, self.regions(typed).0)
    }

    /// Where the content of the `typed` paths may read.
    pub fn regions(&self, typed: &[&Path]) -> Regions {
        let real_paths: Vec<_> = typed
            .iter()
            .filter_map(|path| self.follow_links(path).ok())
            .collect();
        Regions(boundary::regions_of(&real_paths))
    }

    /// Fails unless content may read a path that it names. Gives that path without links.
    pub fn check_named(&self, path: &Path, Regions(regions): &Regions) -> Result<PathBuf> {
        let real = self.follow_links(path)?;
        if regions.is_empty() || boundary::is_within(&real, regions) || self.admits(&real) {
            return Ok(real);
        }
        Err(boundary::refusal(
            &format!("`{}` lies", path.display()),
            &real,
        ))
    }

    /// The absolute path, with no link in it, of something that exists.
    pub fn real_path(&self, path: &Path) -> Result<PathBuf> {
        let real = self.follow_links(path)?;
        self.own_kind(&real)
            .map_err(|error| unreadable(&path.display().to_string(), &error))?;
        Ok(real)
    }

    /// The absolute path with no link in it, whether or not anything is there.
    pub fn follow_links(&self, path: &Path) -> Result<PathBuf> {
        let start = if path.is_absolute() {
            Ok(PathBuf::new())
        } else {
            working_directory()
        };
        let start = start.map_err(|error| unreadable(".", &error))?;
        self.follow(start, path, &path.display().to_string(), &mut 0)
    }

    /// The way from `root` to `path`, with slashes. `None` if it lies outside.
    pub fn path_from(&self, root: &Path, path: &Path) -> Option<String> {
        let real = self.real_path(path).ok()?;
        let inner = real.strip_prefix(self.real_path(root).ok()?).ok()?;
        let names: Vec<_> = inner
            .iter()
            .map(|name| name.to_str())
            .collect::<Option<_>>()?;
        Some(if names.is_empty() {
            ".".into()
        } else {
            names.join("/")
        })
    }

    /// Whether the disk has this path, and the commit that is laid over it does not.
    pub fn is_new(&self, path: &Path) -> bool {
        let is_absent = |real: PathBuf| {
            self.own_kind(&real).is_err() && self.is_committed(&real) == Some(false)
        };
        self.commit.is_some() && path.exists() && self.follow_links(path).is_ok_and(is_absent)
    }

    /// What the path leads to. `None` if there is nothing, or nothing that may be read.
    pub fn kind(&self, path: &Path) -> Option<Kind> {
        self.own_kind(&self.follow_links(path).ok()?).ok()
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.kind(path) == Some(Kind::Folder)
    }

    /// A folder's entries by name, less `.git`. Each path starts with `folder`, and its own link is not followed.
    pub fn list(&self, folder: &Path) -> Result<Vec<(PathBuf, Kind)>> {
        let listed = self.list_real(&self.follow_links(folder)?);
        let mut entries =
            listed.map_err(|error| unreadable(&folder.display().to_string(), &error))?;
        for (path, _) in &mut entries {
            *path = folder.join(path.file_name().unwrap_or_default());
        }
        entries.sort_by(|(one, _), (other, _)| one.cmp(other));
        Ok(entries)
    }

    /// The commit that is laid over this folder, if one is.
    pub fn commit_at(&self, folder: &Path) -> Option<String> {
        self.is_committed(&self.real_path(folder).ok()?)?;
        self.commit.as_ref()?.id()
    }

    /// Whether the commit has this absolute path. `None` if no commit is laid over it.
    pub fn is_committed(&self, path: &Path) -> Option<bool> {
        let commit = self.commit.as_ref()?;
        commit.has(
            &self
                .follow_links(path.parent()?)
                .ok()?
                .join(path.file_name()?),
        )
    }

    pub(crate) fn admits(&self, real: &Path) -> bool {
        boundary::is_within(real, &self.admitted)
    }

    pub(crate) fn stored(&self, name: String, real: PathBuf) -> File {
        File::stored(name, real, self.commit.clone())
    }

    /// What stands at an absolute path, of which only the last name may be a link.
    pub(crate) fn own_kind(&self, path: &Path) -> io::Result<Kind> {
        match &self.commit {
            Some(commit) => commit.kind(path),
            None => Ok(path.symlink_metadata()?.file_type().into()),
        }
    }

    pub(crate) fn list_real(&self, real: &Path) -> io::Result<Vec<(PathBuf, Kind)>> {
        let mut entries = match &self.commit {
            Some(commit) => commit.list(real)?,
            None => list_on_disk(real)?,
        };
        entries.retain(|(path, _)| !path.file_name().is_some_and(boundary::is_git_name));
        Ok(entries)
    }

    /// Walks `path` from the folder `real`. Messages call it `name`.
    pub(crate) fn follow(
        &self,
        mut real: PathBuf,
        path: &Path,
        name: &str,
        hops: &mut usize,
    ) -> Result<PathBuf> {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                Component::Prefix(_) => real.push(component),
                // Windows has two spellings of a root, and a commit knows the canonical one.
                Component::RootDir => {
                    real = fs::canonicalize(real.join(component))
                        .map_err(|error| unreadable(name, &error))?;
                }
                Component::Normal(entry) => {
                    real.push(entry);
                    match self.own_kind(&real) {
                        Ok(Kind::Link) => real = self.follow_link(&real, name, hops)?,
                        Err(error) if error.kind() == ErrorKind::Other => {
                            return Err(unreadable(name, &error));
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(real)
    }

    fn follow_link(&self, link: &Path, name: &str, hops: &mut usize) -> Result<PathBuf> {
        *hops += 1;
        if *hops > MAX_LINK_HOPS {
            bail!("cannot read `{name}`: its links go round");
        }
        let target = self
            .read_link(link)
            .map_err(|error| unreadable(name, &error))?;
        let folder = link.parent().unwrap_or(link);
        let real = self.follow(folder.to_owned(), &target, name, hops)?;
        match boundary::checkout_around(folder) {
            Some(checkout) if !boundary::is_within(&real, &[checkout]) && !self.admits(&real) => {
                Err(boundary::refusal(
                    &format!("`{name}` is behind a link that ends"),
                    &real,
                ))
            }
            _ => Ok(real),
        }
    }

    fn read_link(&self, link: &Path) -> io::Result<PathBuf> {
        if let Some(commit) = &self.commit
            && let Some(target) = commit.content(link)?
        {
            return Ok(String::from_utf8_lossy(&target).into_owned().into());
        }
        fs::read_link(link)
    }
}

/// The working directory in its canonical spelling, which Unix gives by itself.
fn working_directory() -> io::Result<PathBuf> {
    if cfg!(unix) {
        std::env::current_dir()
    } else {
        fs::canonicalize(".")
    }
}

/// Lists a folder in no order, and follows no link.
pub fn list_on_disk(folder: &Path) -> io::Result<Vec<(PathBuf, Kind)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        entries.push((entry.path(), entry.file_type()?.into()));
    }
    Ok(entries)
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        if kind.is_file() {
            Self::File
        } else if kind.is_dir() {
            Self::Folder
        } else if kind.is_symlink() {
            Self::Link
        } else {
            Self::Other
        }
    }
}
