//! Files by relative path: a folder that is read lazily, with files in memory laid over it.
//!
//! Invariant: nothing in `.git` or outside the folder is ever read, but for what the user has admitted.

mod disk;
mod gaps;
mod log;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Result, bail};

use crate::{File, FileSystem, RelPath};
use disk::{Folder, Walked};
pub use gaps::Gap;
pub use log::ReadLog;

const ONLY_FILE: &str = "file";

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Tree {
    folder: Option<Arc<Folder>>,
    /// `None` hides the folder's file.
    memory: Arc<BTreeMap<RelPath, Option<File>>>,
    /// The paths of `memory` that stand for a symbolic link.
    pub(crate) links: Arc<BTreeSet<RelPath>>,
    gaps: Arc<BTreeMap<RelPath, Gap>>,
    log: Option<Arc<ReadLog>>,
}

#[derive(Clone)]
pub enum Entry {
    File(File),
    Folder,
}

impl Tree {
    /// Unless `regions` is empty, only what lies in them can be read.
    pub(crate) fn on_disk(
        files: &FileSystem,
        folder: &Path,
        regions: Vec<PathBuf>,
    ) -> Result<Self> {
        Ok(Self {
            folder: Some(Arc::new(Folder::open(files, folder, regions)?)),
            ..Self::default()
        })
    }

    /// A folder's files, less what `skips` names, as in [`Self::walk`]. A repository holds more than a render
    /// needs, so a link that leads outside, to nothing or to what is skipped is an error only when it is read.
    pub fn of_repository(
        files: &FileSystem,
        folder: &Path,
        skips: &dyn Fn(&str, bool) -> bool,
    ) -> Result<Self> {
        let root = RelPath::default();
        let gaps = RefCell::new(BTreeMap::new());
        let noted_skips = |path: &str, is_folder| {
            let is_skipped = skips(path, is_folder);
            if is_skipped {
                gaps.borrow_mut()
                    .insert(root.child(path), Gap::Ignored("git would not commit it"));
            }
            is_skipped
        };
        let Walked { files, links } =
            Folder::open(files, folder, Vec::new())?.walk(&root, &noted_skips, true)?;
        let memory = files
            .into_iter()
            .map(|(path, file)| (root.child(&path), Some(file)));
        Ok(Self {
            memory: Arc::new(memory.collect()),
            links: Arc::new(links),
            gaps: Arc::new(gaps.into_inner()),
            ..Self::default()
        })
    }

    /// A tree that holds one file, whose place in it does not matter.
    pub fn of_file(file: File) -> Self {
        let mut tree = Self::default();
        tree.insert(RelPath::default().child(ONLY_FILE), file);
        tree
    }

    /// The file of a tree that [`Self::of_file`] made.
    pub fn only_file(&self) -> Result<File> {
        self.file(&RelPath::default().child(ONLY_FILE))
    }

    /// The same files. Every question about them goes into the log.
    pub fn logged(&self, log: Arc<ReadLog>) -> Self {
        Self {
            log: Some(log),
            ..self.clone()
        }
    }

    /// Tells the log that a file holds the data of a Secret.
    pub fn mark_secret(&self, path: RelPath) {
        if let Some(log) = &self.log {
            log.add_secret_file(path);
        }
    }

    /// Hides any file of that path.
    pub fn insert(&mut self, path: RelPath, file: File) {
        Arc::make_mut(&mut self.memory).insert(path, Some(file));
    }

    pub fn remove(&mut self, file: RelPath) {
        Arc::make_mut(&mut self.memory).insert(file, None);
    }

    /// Lays all files of `other` over `folder`.
    pub fn mount(&mut self, folder: &RelPath, other: &Self) -> Result<()> {
        for (path, file) in other.walk(&RelPath::default(), &|_, _| false)? {
            self.insert(folder.child(&path), file);
        }
        Ok(())
    }

    /// The files below a folder, as a tree of their own.
    pub fn subtree(&self, folder: &RelPath) -> Result<Self> {
        if folder.is_root() {
            return Ok(self.clone());
        } else if !matches!(self.entry(folder)?, Some(Entry::Folder)) {
            bail!("there is no folder `{}`", self.name_of(folder));
        }
        let mut tree = Self::default();
        for (path, file) in self.walk(folder, &|_, _| false)? {
            tree.insert(RelPath::default().child(&path), file);
        }
        Ok(tree)
    }

    /// The files in memory below `top`, with their paths from there.
    fn in_memory_below(&self, top: &RelPath) -> impl Iterator<Item = (&str, Option<&File>)> {
        self.memory
            .range(top.start_of_children()..)
            .map_while(move |(path, file)| Some((path.below(top)?, file.as_ref())))
    }

    pub fn entry(&self, path: &RelPath) -> Result<Option<Entry>> {
        let entry = self.find(path);
        if let Some(log) = &self.log {
            log.add_entry(path, &entry);
            if matches!(entry, Ok(None)) {
                log.add_gaps(self.gap_at(path));
            }
        }
        entry
    }

    /// Like [`Self::entry`], for a file that must be there.
    pub fn file(&self, path: &RelPath) -> Result<File> {
        match self.entry(path)? {
            Some(Entry::File(file)) => Ok(file),
            _ => bail!("there is no file `{}`", self.name_of(path)),
        }
    }

    fn find(&self, path: &RelPath) -> Result<Option<Entry>> {
        if let Some(file) = self.memory.get(path) {
            Ok(file.clone().map(Entry::File))
        } else if path.is_root() || self.in_memory_below(path).any(|(_, file)| file.is_some()) {
            Ok(Some(Entry::Folder))
        } else {
            self.folder
                .as_ref()
                .map_or(Ok(None), |folder| folder.entry(path))
        }
    }

    /// The same place, by a path that holds no link.
    pub fn without_links(&self, path: &RelPath) -> Result<RelPath> {
        let real = self
            .folder
            .as_ref()
            .map_or(Ok(None), |folder| folder.without_links(path));
        let real = real.map(|real| real.unwrap_or_else(|| path.clone()));
        if let Some(log) = &self.log {
            log.add_link(path, real.clone().ok());
        }
        real
    }

    /// Whether this path of a repository is a symbolic link.
    pub fn is_link(&self, path: &RelPath) -> bool {
        let is_link = self.links.contains(path);
        if let Some(log) = &self.log {
            log.add_is_link(path, is_link);
        }
        is_link
    }

    /// How messages call a path.
    pub fn name_of(&self, path: &RelPath) -> String {
        self.folder
            .as_ref()
            .map_or_else(|| path.to_string(), |folder| folder.name_of(path))
    }

    /// The files below `top`, with their paths from there, folder by folder in byte order.
    /// `skips` is told each such path and whether it is a folder; a skipped folder is not opened.
    pub fn walk(
        &self,
        top: &RelPath,
        skips: &dyn Fn(&str, bool) -> bool,
    ) -> Result<Vec<(String, File)>> {
        let Some(log) = &self.log else {
            return self.files_below(top, skips);
        };
        let skipped = RefCell::new(HashSet::new());
        let found = self.files_below(top, &|path, is_folder| {
            let is_skipped = skips(path, is_folder);
            if is_skipped {
                skipped.borrow_mut().insert(path.to_owned());
            }
            is_skipped
        });
        log.add_gaps(self.links_below(top, skips));
        log.add_walk(top, skipped.into_inner(), found.clone().ok());
        found
    }

    fn files_below(
        &self,
        top: &RelPath,
        skips: &dyn Fn(&str, bool) -> bool,
    ) -> Result<Vec<(String, File)>> {
        let mut found = match &self.folder {
            Some(folder) => folder.walk(top, skips, false)?.files,
            None => Vec::new(),
        };
        let is_kept = |path: &str| {
            !skips(path, false)
                && !path
                    .match_indices('/')
                    .any(|(end, _)| skips(&path[..end], true))
        };
        found.retain(|(path, _)| {
            self.memory.is_empty() || !self.memory.contains_key(&top.child(path))
        });
        let overlay = self.in_memory_below(top).filter(|(path, _)| is_kept(path));
        found.extend(overlay.filter_map(|(path, file)| Some((path.to_owned(), file?.clone()))));
        found.sort_by(|(a, _), (b, _)| a.split('/').cmp(b.split('/')));
        Ok(found)
    }

    /// All files below `top`, in byte order of their paths from there.
    pub fn sorted(&self, top: &RelPath) -> Result<Vec<(String, File)>> {
        let mut found = self.walk(top, &|_, _| false)?;
        found.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(found)
    }
}
