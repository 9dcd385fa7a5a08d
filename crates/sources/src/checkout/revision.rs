//! A commit of a local checkout, seen in the place of its working tree. Nothing is written.
//!
//! What git ignores, such as a chart's downloaded dependencies, is in no commit and stays as it is.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use base::{Diagnostic, Result, causes, check_bytes, check_items, locked};
use bytes::Bytes;
use fetch::LFS_POINTER;
use gix::index::entry::Mode;
use gix::objs::tree::EntryKind;
use gix::worktree::stack::state::ignore::Source;
use gix::{ObjectId, Repository, ThreadSafeRepository};
use vfs::{Commit, Kind};

use super::{SHALLOW_HELP, repository_around};

pub struct Revision {
    top: PathBuf,
    /// `None` if it was named by its tree.
    id: Option<String>,
    /// The checkout's, and then those of its submodules.
    repositories: Vec<ThreadSafeRepository>,
    members: BTreeMap<PathBuf, Member>,
    ignored_reads: Mutex<BTreeSet<PathBuf>>,
}

enum Member {
    Folder,
    /// A file or a link, with the number of its repository.
    Blob(Kind, usize, ObjectId),
    /// A submodule that lacks the commit.
    Unfetched,
}

impl Revision {
    /// Finds the revision in the checkout that holds the first of `inputs` to lie in one.
    pub fn open(name: &str, inputs: &[PathBuf]) -> Result<Self> {
        let (repository, top) = repository_around(inputs)
            .ok_or("`--base` needs a git checkout, and no input lies in one")?;
        Self::of(repository, top, name)
    }

    /// `top` is that of the repository's checkout, without links.
    pub(super) fn of(repository: Repository, top: PathBuf, name: &str) -> Result<Self> {
        let tree = repository
            .rev_parse_single(name)
            .ok()
            .and_then(|id| Some(id.object().ok()?.peel_to_tree().ok()?.id));
        let tree = tree.ok_or_else(|| {
            let is_shallow = repository.is_shallow().unwrap_or(false);
            let help = is_shallow.then(|| SHALLOW_HELP.into());
            Diagnostic::new(format!("the checkout has no revision `{name}`"))
                .with_optional_help(help)
        })?;
        let commit = repository.rev_parse_single(format!("{name}^{{commit}}").as_str());
        let mut revision = Self {
            top,
            id: commit.ok().map(|id| id.to_string()),
            repositories: Vec::new(),
            members: BTreeMap::new(),
            ignored_reads: Mutex::default(),
        };
        revision
            .add(repository, tree, revision.top.clone())
            .map_err(|error| error.prefixed(format!("cannot read `{name}`")))?;
        Ok(revision)
    }

    fn add(&mut self, repository: Repository, tree: ObjectId, top: PathBuf) -> Result<()> {
        let number = self.repositories.len();
        let mut pending = vec![(top, tree)];
        self.repositories.push(repository.clone().into_sync());
        while let Some((folder, id)) = pending.pop() {
            let tree = repository.find_tree(id).map_err(|error| causes(&error))?;
            for entry in tree.iter() {
                let entry = entry.map_err(|error| causes(&error))?;
                let name = entry.filename().to_string();
                let id = entry.object_id();
                if Path::new(&name).file_name() != Some(name.as_ref()) {
                    return Err(
                        format!("it holds the name `{name}`, which git does not allow").into(),
                    );
                }
                let path = folder.join(name);
                let kind = match entry.mode().kind() {
                    EntryKind::Tree => {
                        pending.push((path, id));
                        continue;
                    }
                    EntryKind::Commit => {
                        self.add_submodule(path, id)?;
                        continue;
                    }
                    EntryKind::Link => Kind::Link,
                    _ => Kind::File,
                };
                self.members.insert(path, Member::Blob(kind, number, id));
            }
            self.members.insert(folder, Member::Folder);
            check_items(self.members.len() + pending.len())?;
        }
        Ok(())
    }

    /// One that is not checked out is an empty folder, as in the working tree.
    fn add_submodule(&mut self, path: PathBuf, commit: ObjectId) -> Result<()> {
        let repository = gix::open(&path).ok();
        let tree = repository
            .as_ref()
            .and_then(|it| Some(it.find_object(commit).ok()?.peel_to_tree().ok()?.id));
        match (repository, tree) {
            (Some(repository), Some(tree)) => self.add(repository, tree, path)?,
            (Some(_), None) => _ = self.members.insert(path, Member::Unfetched),
            (None, _) => _ = self.members.insert(path, Member::Folder),
        }
        Ok(())
    }

    /// Whether a commit could hold this path: it lies in the checkout, and git does not ignore it.
    pub fn could_hold(&self, path: &Path) -> bool {
        path.canonicalize()
            .is_ok_and(|real| real.starts_with(&self.top) && !self.ignores(&real))
    }

    /// The ignored files that were read so far, from the checkout's top.
    pub fn ignored_reads(&self) -> Vec<PathBuf> {
        locked(&self.ignored_reads).iter().cloned().collect()
    }

    fn ignores(&self, path: &Path) -> bool {
        let repository = self.repositories[0].to_thread_local();
        let ask = || {
            let inner = path.strip_prefix(&self.top).ok()?;
            let index = repository.index_or_empty().ok()?;
            let names: Vec<_> = inner.iter().map(|name| name.to_string_lossy()).collect();
            let mut rules = repository
                .excludes(&index, None, Source::WorktreeThenIdMappingIfNotSkipped)
                .ok()?;
            let is_excluded = rules
                .at_path(inner, path.is_dir().then_some(Mode::DIR))
                .ok()?
                .is_excluded();
            Some(
                is_excluded
                    && index
                        .entry_by_path(names.join("/").as_str().into())
                        .is_none(),
            )
        };
        ask().unwrap_or(false)
    }

    /// Whether a path that the commit lacks is read from the disk all the same.
    fn is_left_to_disk(&self, path: &Path, kind: Kind) -> bool {
        let holds_one = |entries: Vec<(PathBuf, Kind)>| {
            entries
                .iter()
                .any(|(path, kind)| self.is_left_to_disk(path, *kind))
        };
        !path.starts_with(&self.top)
            || !path.ends_with(".git")
                && (self.ignores(path)
                    || kind == Kind::Folder && vfs::list_on_disk(path).is_ok_and(holds_one))
    }
}

impl Member {
    fn kind(&self) -> Kind {
        if let Self::Blob(kind, ..) = self {
            *kind
        } else {
            Kind::Folder
        }
    }
}

impl Commit for Revision {
    fn id(&self) -> Option<String> {
        self.id.clone()
    }

    fn kind(&self, path: &Path) -> io::Result<Kind> {
        match self.members.get(path) {
            Some(Member::Unfetched) => Err(io::Error::other(
                "its submodule lacks the commit; fetch it there",
            )),
            Some(member) => Ok(member.kind()),
            None => {
                let kind = path.symlink_metadata()?.file_type().into();
                if !self.is_left_to_disk(path, kind) {
                    return Err(io::Error::new(
                        ErrorKind::NotFound,
                        "the revision does not have it",
                    ));
                }
                Ok(kind)
            }
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(PathBuf, Kind)>> {
        let mut entries = match vfs::list_on_disk(folder) {
            Err(_) if self.members.contains_key(folder) => Vec::new(),
            listed => listed?,
        };
        entries.retain(|(path, kind)| {
            !self.members.contains_key(path) && self.is_left_to_disk(path, *kind)
        });
        let below = self
            .members
            .range(folder.to_owned()..)
            .take_while(|(path, _)| path.starts_with(folder));
        let children = below.filter(|(path, _)| path.parent() == Some(folder));
        entries.extend(children.map(|(path, member)| (path.clone(), member.kind())));
        Ok(entries)
    }

    fn content(&self, path: &Path) -> io::Result<Option<Bytes>> {
        let (repository, id) = match self.members.get(path) {
            Some(Member::Blob(_, number, id)) => {
                (self.repositories[*number].to_thread_local(), *id)
            }
            Some(_) => return Err(ErrorKind::IsADirectory.into()),
            None => {
                locked(&self.ignored_reads)
                    .extend(path.strip_prefix(&self.top).map(Path::to_owned));
                return Ok(None);
            }
        };
        let size = repository
            .find_header(id)
            .map_err(|error| io::Error::other(causes(&error)))?
            .size();
        check_bytes(size as usize).map_err(|limit| io::Error::other(limit.to_string()))?;
        let bytes = repository
            .find_object(id)
            .map_err(|error| io::Error::other(causes(&error)))?
            .detach()
            .data;
        if bytes.starts_with(LFS_POINTER) {
            return Err(io::Error::other(
                "the revision keeps it in Git LFS, which is not read",
            ));
        }
        Ok(Some(bytes.into()))
    }

    fn has(&self, path: &Path) -> Option<bool> {
        path.starts_with(&self.top)
            .then(|| self.members.contains_key(path))
    }
}
