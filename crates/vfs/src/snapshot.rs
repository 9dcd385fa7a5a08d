//! Fetched files, in memory. Nothing in them is trusted: no path or link leads outside.

use std::collections::{BTreeMap, BTreeSet};

use base::{Diagnostic, Result, Secrecy, bail};
use bytes::Bytes;

use crate::file_system::MAX_LINK_HOPS;
use crate::{File, RelPath, Tree};

pub const MAX_UNPACKED_BYTES: u64 = 1 << 30;
const MAX_ENTRIES: usize = 200_000;

#[derive(Clone, Default)]
pub struct Snapshot {
    pub members: BTreeMap<RelPath, Member>,
    /// What has been added, whether or not it is still there.
    entries: usize,
    bytes: u64,
}

#[derive(Clone)]
pub enum Member {
    File(Bytes),
    /// Its target, as written.
    Link(String),
    /// A file that is an error to read.
    Refused(Diagnostic),
}

impl Snapshot {
    /// Counts an entry against the limits. Call it before the entry is read into memory, and for a folder too.
    pub fn charge(&mut self, size: u64) -> Result<()> {
        self.entries += 1;
        self.bytes = self.bytes.saturating_add(size);
        if self.entries > MAX_ENTRIES {
            bail!("it holds more than {MAX_ENTRIES} files and folders");
        } else if self.bytes > MAX_UNPACKED_BYTES {
            bail!("it unpacks to more than {} GiB", MAX_UNPACKED_BYTES >> 30);
        }
        Ok(())
    }

    pub fn add(&mut self, name: &str, member: Member) -> Result<()> {
        self.members.insert(member_path(name)?, member);
        Ok(())
    }

    /// What lies below `folder`, with the paths from there.
    pub fn below<'a>(&'a self, folder: &'a RelPath) -> impl Iterator<Item = (&'a str, &'a Member)> {
        self.members
            .range(folder.start_of_children()..)
            .map_while(|(path, member)| Some((path.below(folder)?, member)))
    }

    /// For a whole repository, where a link that leads outside is an error only to the render that reads it.
    pub fn into_whole_tree(mut self) -> Result<Tree> {
        let root = RelPath::default();
        let members = self
            .members
            .iter()
            .filter(|(_, member)| matches!(member, Member::Link(_)));
        let links: BTreeSet<_> = members.map(|(path, _)| path.clone()).collect();
        let mut refused = Vec::new();
        for path in &links {
            if let Err(reason) = self.resolve(path.as_str(), &root) {
                refused.push((path.clone(), Member::Refused(reason)));
            }
        }
        self.members.extend(refused);
        let mut tree = self.into_tree(&root)?;
        tree.links = links.into();
        Ok(tree)
    }

    /// A link becomes what it leads to, and one to nothing is left out.
    pub fn into_tree(mut self, top: &RelPath) -> Result<Tree> {
        let top = &self
            .resolve(top.as_str(), &RelPath::default())?
            .unwrap_or_else(|| top.clone());
        if self.below(top).next().is_none() {
            if top.is_root() {
                bail!("it holds no file");
            }
            bail!("it has no folder `{top}`");
        }
        let mut tree = Tree::default();
        // Each folder comes with its place in the tree, and the links that led there.
        let mut pending = vec![(top.clone(), RelPath::default(), Vec::new())];
        self.entries = 0;
        while let Some((folder, place, links)) = pending.pop() {
            let below = self.below(&folder).map(|(inner, _)| inner.to_owned());
            for inner in below.collect::<Vec<_>>() {
                self.charge(0)?;
                let path = folder.join(&inner)?;
                let place = place.join(&inner)?;
                let real = match self.members.get(&path) {
                    Some(Member::Link(_)) => self.resolve(path.as_str(), top)?,
                    _ => Some(path.clone()),
                };
                let Some(real) = real else { continue };
                let link_distance = if real != path {
                    Some(0)
                } else {
                    (!links.is_empty()).then(|| inner.split('/').count())
                };
                match self.members.get(&real) {
                    Some(Member::File(bytes)) => tree.insert(
                        place,
                        File::in_memory(path.as_str(), bytes.clone(), Secrecy::Public)
                            .behind_link(link_distance),
                    ),
                    Some(Member::Refused(reason)) => {
                        tree.insert(place, File::refused(path.to_string(), reason.clone()))
                    }
                    _ if path.below(&real).is_some() || links.contains(&path) => {}
                    _ => pending.push((real, place, [&links[..], &[path]].concat())),
                }
            }
        }
        Ok(tree)
    }

    /// Follows every link on the way, none of which may leave `top`. `None` if they go round.
    fn resolve(&self, path: &str, top: &RelPath) -> Result<Option<RelPath>> {
        let outside =
            || Diagnostic::new(format!("`{path}` is a link that leads outside the source"));
        let mut walked = Vec::new();
        let mut ahead = path.rsplit('/').collect::<Vec<_>>();
        let mut hops = 0;
        while let Some(name) = ahead.pop() {
            match name {
                "" | "." => continue,
                ".." => drop(walked.pop().ok_or_else(outside)?),
                name => walked.push(name),
            }
            if let Some(Member::Link(target)) = self.members.get(&RelPath::new(&walked.join("/"))?)
            {
                hops += 1;
                if target.starts_with('/') {
                    return Err(outside());
                } else if hops > MAX_LINK_HOPS {
                    return Ok(None);
                }
                walked.pop();
                ahead.extend(target.rsplit('/'));
            }
        }
        let real = RelPath::new(&walked.join("/"))?;
        if real == *top || real.below(top).is_some() {
            Ok(Some(real))
        } else {
            Err(outside())
        }
    }
}

/// A leading `/` is dropped, as tar drops it.
pub fn member_path(name: &str) -> Result<RelPath> {
    const MAX_PATH_BYTES: usize = 4096;
    if name.len() > MAX_PATH_BYTES {
        bail!("it holds a path of more than {MAX_PATH_BYTES} bytes");
    }
    let path = RelPath::new(name).ok().filter(|path| !path.is_root());
    Ok(path.ok_or_else(|| format!("it holds `{name}`, which leads outside its folder"))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(links: &[(&str, &str)], top: &str) -> Result<Vec<String>> {
        let mut snapshot = Snapshot::default();
        for file in ["app/a.yml", "app/lib/b.yml", "other.yml"] {
            snapshot.add(file, Member::File(Bytes::new()))?;
        }
        links
            .iter()
            .try_for_each(|(name, target)| snapshot.add(name, Member::Link(target.to_string())))?;
        let files = snapshot
            .into_tree(&RelPath::new(top)?)?
            .sorted(&RelPath::default())?;
        Ok(files.into_iter().map(|(path, _)| path).collect())
    }

    #[test]
    fn links_inside_are_followed() {
        let links = [
            ("app/c.yml", "same/b.yml"),
            ("app/same", "./lib"),
            ("app/lib/up", ".."),
            ("app/x", "x"),
            ("bin", "/bin"),
        ];
        assert_eq!(
            paths(&links, "app").unwrap(),
            ["a.yml", "c.yml", "lib/b.yml", "same/b.yml"]
        );
    }

    #[test]
    fn links_outside_are_refused() {
        for (target, top) in [
            ("../other.yml", "app"),
            ("../../x", ""),
            ("/etc/hosts", ""),
            ("lib/../../..", ""),
        ] {
            assert!(
                paths(&[("app/link", target)], top)
                    .unwrap_err()
                    .message
                    .contains("leads outside"),
                "{target}"
            );
        }
    }
}
