//! What a render asked of a tree, so that the same can be asked of another.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Mutex;

use base::{Result, Secrecy, locked};

use super::{Entry, Gap, Tree};
use crate::{File, RelPath};

/// A file counts as read once it is handed out, and what was absent counts too.
#[derive(Default)]
pub struct ReadLog(Mutex<Reads>);

#[derive(Default)]
struct Reads {
    entries: BTreeMap<RelPath, Result<Option<Entry>>>,
    /// Where each path led without its links.
    links: BTreeMap<RelPath, Option<RelPath>>,
    are_links: BTreeMap<RelPath, bool>,
    walks: Vec<Walk>,
    secret_files: BTreeSet<RelPath>,
    gaps: BTreeMap<RelPath, Gap>,
}

struct Walk {
    top: RelPath,
    skipped: HashSet<String>,
    /// `None` if the walk failed.
    found: Option<Vec<(String, File)>>,
}

impl ReadLog {
    /// Whether `other` gives the same answer to every question.
    pub fn holds_for(&self, other: &Tree) -> bool {
        let reads = locked(&self.0);
        let mut entries = reads.entries.iter();
        let mut links = reads.links.iter();
        entries.all(|(path, seen)| is_same_entry(seen, &other.entry(path)))
            && links.all(|(path, seen)| other.without_links(path).ok() == *seen)
            && reads
                .are_links
                .iter()
                .all(|(path, seen)| other.is_link(path) == *seen)
            && reads.walks.iter().all(|walk| walk.holds_for(other))
    }

    /// The files that were handed out, with their paths from the root.
    pub fn files(&self) -> Vec<(RelPath, File)> {
        let reads = locked(&self.0);
        let mut files = BTreeMap::new();
        for walk in &reads.walks {
            for (inner, file) in walk.found.iter().flatten() {
                files.insert(walk.top.child(inner), file.clone());
            }
        }
        for (path, seen) in &reads.entries {
            if let Ok(Some(Entry::File(file))) = seen {
                files.insert(path.clone(), file.clone());
            }
        }
        for path in &reads.secret_files {
            if let Some(file) = files.get_mut(path) {
                file.secrecy = Secrecy::Secret;
            }
        }
        files.into_iter().collect()
    }

    /// What the render would have found, had it not been left out of the source.
    pub fn gaps(&self) -> BTreeMap<RelPath, Gap> {
        locked(&self.0).gaps.clone()
    }

    pub(super) fn add_gaps(&self, gaps: impl IntoIterator<Item = (RelPath, Gap)>) {
        locked(&self.0).gaps.extend(gaps);
    }

    pub(super) fn add_entry(&self, path: &RelPath, seen: &Result<Option<Entry>>) {
        let entries = &mut locked(&self.0).entries;
        // A stage may lay a file over the tree, and only the first answer is the tree's own.
        if !entries.contains_key(path) {
            entries.insert(path.clone(), seen.clone());
        }
    }

    pub(super) fn add_link(&self, path: &RelPath, real: Option<RelPath>) {
        locked(&self.0).links.insert(path.clone(), real);
    }

    pub(super) fn add_is_link(&self, path: &RelPath, is_link: bool) {
        locked(&self.0).are_links.insert(path.clone(), is_link);
    }

    pub(super) fn add_walk(
        &self,
        top: &RelPath,
        skipped: HashSet<String>,
        found: Option<Vec<(String, File)>>,
    ) {
        let top = top.clone();
        locked(&self.0).walks.push(Walk {
            top,
            skipped,
            found,
        });
    }

    pub(super) fn add_secret_file(&self, path: RelPath) {
        locked(&self.0).secret_files.insert(path);
    }
}

impl Walk {
    /// A path that is new is not skipped, so it counts as a difference.
    fn holds_for(&self, other: &Tree) -> bool {
        let again = other.walk(&self.top, &|path, _| self.skipped.contains(path));
        let (Some(earlier), Ok(later)) = (&self.found, again) else {
            return false;
        };
        let mut pairs = earlier.iter().zip(&later);
        earlier.len() == later.len()
            && pairs.all(|(one, other)| one.0 == other.0 && one.1.has_content_of(&other.1))
    }
}

fn is_same_entry(one: &Result<Option<Entry>>, other: &Result<Option<Entry>>) -> bool {
    match (one, other) {
        (Ok(None), Ok(None)) | (Ok(Some(Entry::Folder)), Ok(Some(Entry::Folder))) => true,
        (Ok(Some(Entry::File(one))), Ok(Some(Entry::File(other)))) => one.has_content_of(other),
        _ => false,
    }
}
