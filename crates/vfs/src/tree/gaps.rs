//! Paths that a source has and its tree lacks. They are kept so that a message can say why a file is absent.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::Result;

use super::Tree;
use crate::RelPath;

#[derive(Clone, Copy, PartialEq)]
pub enum Gap {
    /// A symbolic link, in a source that keeps none.
    Link { is_folder: bool },
    /// The text says what leaves it out, as in "git ignores it".
    Ignored(&'static str),
}

impl Tree {
    /// The files that `keeps` accepts. `reason` is that of the others.
    pub fn filtered(&self, reason: &'static str, keeps: impl Fn(&RelPath) -> bool) -> Result<Self> {
        let mut memory = BTreeMap::new();
        let mut gaps = BTreeMap::clone(&self.gaps);
        for (path, gap) in &mut gaps {
            if matches!(gap, Gap::Link { .. }) && !keeps(path) {
                *gap = Gap::Ignored(reason);
            }
        }
        for (path, file) in self.walk(&RelPath::default(), &|_, _| false)? {
            let path = RelPath::new(&path)?;
            if keeps(&path) {
                memory.insert(path, Some(file));
            } else {
                gaps.insert(path, Gap::Ignored(reason));
            }
        }
        Ok(Self {
            memory: Arc::new(memory),
            gaps: Arc::new(gaps),
            links: self.links.clone(),
            ..Self::default()
        })
    }

    /// Leaves out the symbolic links of a repository, and all that is behind them.
    pub fn drop_links(&mut self) {
        for link in std::mem::take(&mut self.links).iter() {
            let behind: Vec<_> = self
                .in_memory_below(link)
                .map(|(inner, _)| link.child(inner))
                .collect();
            let memory = Arc::make_mut(&mut self.memory);
            for path in behind.iter().chain([link]) {
                memory.remove(path);
            }
            let gap = Gap::Link {
                is_folder: !behind.is_empty(),
            };
            Arc::make_mut(&mut self.gaps).insert(link.clone(), gap);
        }
    }

    /// The gap at this path or above it. A folder of which every file is left out has that of its first.
    pub(super) fn gap_at(&self, path: &RelPath) -> Option<(RelPath, Gap)> {
        let text = path.as_str();
        let ends = text
            .match_indices('/')
            .map(|(end, _)| end)
            .chain([text.len()]);
        let mut above = ends.map(|end| RelPath::default().child(&text[..end]));
        let own = above.find_map(|place| Some((place.clone(), *self.gaps.get(&place)?)));
        own.or_else(|| {
            self.gaps_below(path)
                .next()
                .map(|(place, gap)| (place.clone(), *gap))
        })
    }

    /// The dropped links that a walk would have come to.
    pub(super) fn links_below(
        &self,
        top: &RelPath,
        skips: &dyn Fn(&str, bool) -> bool,
    ) -> Vec<(RelPath, Gap)> {
        let is_reached = |path: &RelPath, gap: &Gap| {
            let (Gap::Link { is_folder }, Some(inner)) = (gap, path.below(top)) else {
                return false;
            };
            let mut above = inner.match_indices('/').map(|(end, _)| &inner[..end]);
            !skips(inner, *is_folder) && !above.any(|folder| skips(folder, true))
        };
        let reached = self
            .gaps_below(top)
            .filter(|(path, gap)| is_reached(path, gap));
        reached.map(|(path, gap)| (path.clone(), *gap)).collect()
    }

    fn gaps_below<'a>(&'a self, top: &'a RelPath) -> impl Iterator<Item = (&'a RelPath, &'a Gap)> {
        self.gaps
            .range(top.start_of_children()..)
            .take_while(|(path, _)| path.below(top).is_some())
    }
}
