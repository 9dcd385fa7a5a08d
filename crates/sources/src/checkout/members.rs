//! Which paths of a working tree belong to the repository: those that are tracked, or not ignored.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use base::{Diagnostic, Result, causes};
use gix::Repository;
use gix::index::entry::{Flags, Mode};
use gix::worktree::stack::state::ignore::Source;
use gix::worktree::{Index, Stack};
use vfs::{File, FileSystem, RelPath, Tree};

pub struct Members {
    files: FileSystem,
    top: PathBuf,
    /// The checkout, and its submodules, each after the one that holds it.
    parts: Vec<Part>,
    /// Submodules that the source does without.
    left_out: Vec<RelPath>,
}

struct Part {
    place: RelPath,
    repository: Repository,
    index: Index,
    ignore_rules: RefCell<Stack>,
}

impl Members {
    /// Also reads the submodules that have to do with the folder `needed`, if any.
    pub fn read(
        files: &FileSystem,
        repository: Repository,
        top: &Path,
        needed: Option<&RelPath>,
    ) -> Result<Self> {
        let real_top = top.canonicalize().map_err(|error| error.to_string())?;
        let mut members = Self {
            files: files.clone(),
            top: real_top,
            parts: Vec::new(),
            left_out: Vec::new(),
        };
        let mut pending = vec![(RelPath::default(), repository)];
        while let Some((place, repository)) = pending.pop() {
            let index = repository
                .index_or_empty()
                .map_err(|error| causes(&error))?;
            for entry in index
                .entries()
                .iter()
                .filter(|entry| entry.mode == Mode::COMMIT)
            {
                let path = place.join(&entry.path(&index).to_string())?;
                if needed.is_some_and(|needed| needed.overlaps(&path)) {
                    pending.push((path.clone(), submodule(top, &path)?));
                } else {
                    members.left_out.push(path);
                }
            }
            let rules =
                repository.excludes(&index, None, Source::WorktreeThenIdMappingIfNotSkipped);
            let ignore_rules = rules.map_err(|error| causes(&error))?.detach().into();
            members.parts.push(Part {
                place,
                repository,
                index,
                ignore_rules,
            });
        }
        Ok(members)
    }

    pub fn lack(&self, path: &RelPath, is_folder: bool) -> bool {
        let place = self.top.join(path.as_str());
        if path.as_str().split('/').any(|name| name == ".git") || self.left_out.contains(path) {
            return true;
        } else if let Some(is_committed) = self.files.is_committed(&place) {
            return !is_committed;
        }
        let Some((part, inner)) = self
            .parts
            .iter()
            .rev()
            .find_map(|part| Some((part, path.below(&part.place)?)))
        else {
            return false;
        };
        // Git does not add the files of another checkout that lies in this one.
        !part.tracks(inner)
            && (part.ignores(inner, is_folder) || is_folder && place.join(".git").exists())
    }

    /// A sparse checkout lacks files of the commit. Each is an error to the render that reads it.
    pub fn add_absent(&self, folder: &RelPath, tree: &mut Tree) -> Result<()> {
        for Part { place, index, .. } in &self.parts {
            for entry in index
                .entries()
                .iter()
                .filter(|entry| entry.flags.contains(Flags::SKIP_WORKTREE))
            {
                let path = place.join(&entry.path(index).to_string())?;
                if !path.overlaps(folder)
                    || self.files.kind(&self.top.join(path.as_str())).is_some()
                {
                    continue;
                }
                let help =
                    "`git sparse-checkout add` gets it, and `--remote` fetches the source instead";
                let fault =
                    Diagnostic::new(format!("the sparse checkout lacks `{path}`")).with_help(help);
                match path.below(folder) {
                    Some(inner) if !entry.mode.is_sparse() => {
                        tree.insert(RelPath::new(inner)?, File::refused(path.to_string(), fault))
                    }
                    _ => return Err(fault),
                }
            }
        }
        Ok(())
    }
}

impl Part {
    /// Whether git tracks the path, or anything below it.
    fn tracks(&self, path: &str) -> bool {
        self.index.entry_by_path(path.into()).is_some()
            || self
                .index
                .prefixed_entries(format!("{path}/").as_str().into())
                .is_some()
    }

    fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let mut rules = self.ignore_rules.borrow_mut();
        let found = rules.at_entry(
            path,
            is_folder.then_some(Mode::DIR),
            &self.repository.objects,
        );
        found.is_ok_and(|found| found.is_excluded())
    }
}

/// Read as the empty folder that it is, it would give fewer objects and no error.
fn submodule(top: &Path, path: &RelPath) -> Result<Repository> {
    let folder = top.join(path.as_str());
    if !folder.is_symlink()
        && let Ok(repository) = gix::open(&folder)
    {
        return Ok(repository);
    }
    let help = "`git submodule update --init --recursive` gets it, \
        and `--remote` fetches the source instead";
    Err(Diagnostic::new(format!("the submodule `{path}` is not checked out")).with_help(help))
}
