//! Follows each object through the drafts and outputs of a trace, whatever happens to its name.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use base::Source;
use k8s::Identity;
use stage::Cause;

use crate::version::{self, KindOrigin, Version};
use crate::{StageLabel, Trace};

pub struct Lineage {
    /// Each state that differs from the one before. The first has a version, and only the last may lack one.
    pub states: Vec<State>,
    kind_origins: Vec<KindOrigin>,
}

pub struct State {
    pub stage: StageLabel,
    pub cause: Cause,
    pub version: Option<Version>,
}

struct Tracker<'a> {
    wants: &'a dyn Fn(&Identity) -> bool,
    lineages: Vec<Lineage>,
    /// Those in the last stream, which may have been a draft of only some objects.
    previous: Vec<usize>,
    /// The lineages that have, or once had, each name.
    by_name: HashMap<String, BTreeSet<usize>>,
}

/// In the order of the last output, and then those that were removed. `wants` must go by the kind alone.
pub fn follow(trace: &Trace, wants: &dyn Fn(&Identity) -> bool) -> Vec<Lineage> {
    let mut tracker = Tracker {
        wants,
        lineages: Vec::new(),
        previous: Vec::new(),
        by_name: HashMap::new(),
    };
    for stage in &trace.stages {
        for draft in &stage.drafts {
            let before = tracker.advance(&draft.stream, stage.label, &draft.cause);
            if matches!(draft.cause, Cause::Edit(..)) {
                tracker.remove_absent(before, stage.label, &draft.cause);
            }
        }
        if let Some(output) = &stage.output {
            tracker.advance(output, stage.label, &Cause::Stage);
            tracker.remove_absent(tracker.living().collect(), stage.label, &Cause::Stage);
        }
    }
    let mut lineages: Vec<_> = tracker.lineages.into_iter().map(Some).collect();
    let living: Vec<_> = tracker
        .previous
        .iter()
        .filter_map(|&index| lineages[index].take())
        .collect();
    living
        .into_iter()
        .chain(lineages.into_iter().flatten())
        .collect()
}

impl Lineage {
    pub fn versions(&self) -> impl DoubleEndedIterator<Item = &Version> {
        self.states
            .iter()
            .filter_map(|state| state.version.as_ref())
    }

    /// `None` if it was removed.
    pub fn current(&self) -> Option<&Version> {
        self.states.last()?.version.as_ref()
    }
}

impl Tracker<'_> {
    fn living(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.lineages.len()).filter(|&index| self.lineages[index].current().is_some())
    }

    /// Gives the lineages of the stream before.
    fn advance(&mut self, stream: &Source, stage: StageLabel, cause: &Cause) -> Vec<usize> {
        let mut versions = version::read_all(stream);
        versions.retain(|version| (self.wants)(&version.object.id));
        let marks: Vec<_> = versions.iter().map(Version::kind_origins).collect();
        let ancestors = self.ancestors(&versions, &marks, cause);
        let before = std::mem::take(&mut self.previous);
        for ((version, kind_origins), ancestor) in versions.into_iter().zip(marks).zip(ancestors) {
            let index = ancestor.unwrap_or_else(|| {
                self.lineages.push(Lineage {
                    states: Vec::new(),
                    kind_origins: Vec::new(),
                });
                self.lineages.len() - 1
            });
            let name = version.object.id.name.clone();
            self.by_name.entry(name).or_default().insert(index);
            let lineage = &mut self.lineages[index];
            if lineage
                .current()
                .is_none_or(|current| current.object.content != version.object.content)
            {
                lineage.states.push(State {
                    stage,
                    cause: cause.clone(),
                    version: Some(version),
                });
            }
            lineage.kind_origins = kind_origins;
            self.previous.push(index);
        }
        before
    }

    /// The lineage that each version continues. The surest signs are tried first.
    fn ancestors(
        &self,
        versions: &[Version],
        marks: &[Vec<KindOrigin>],
        cause: &Cause,
    ) -> Vec<Option<usize>> {
        let mut found = vec![None; versions.len()];
        if matches!(cause, Cause::Source) || self.lineages.is_empty() {
            return found;
        }
        let is_edit = matches!(cause, Cause::Edit(..));
        let previous: HashMap<_, _> = self.previous.iter().zip(0..).collect();
        let renamable = LazyCell::new(|| match is_edit {
            true => self.previous.clone(),
            false => self
                .previous
                .iter()
                .copied()
                .chain(self.living().rev())
                .collect(),
        });
        let by_mark = LazyCell::new(|| self.by_mark(&renamable));
        let mut claimed = HashSet::new();
        for sign in Sign::ALL {
            for (at, version) in versions.iter().enumerate() {
                if found[at].is_some() {
                    continue;
                }
                let id = &version.object.id;
                let is_free = |index: &usize| {
                    !claimed.contains(index)
                        && self.id_of(*index).is_some_and(|it| it.kind == id.kind)
                };
                let has_mark = |index: &usize| {
                    let own = &self.lineages[*index].kind_origins;
                    own.iter().any(|it| marks[at].contains(it))
                };
                let namesakes = || {
                    let bearers = self.bearers(&id.name);
                    bearers.filter(|index| self.id_of(*index) == Some(id) && is_free(index))
                };
                // Those of the stream before go first, and then the youngest.
                let rank =
                    |index: &usize| (*previous.get(index).unwrap_or(&usize::MAX), Reverse(*index));
                let may_be_renamed = |index: &usize| !is_edit || previous.contains_key(index);
                found[at] = match sign {
                    Sign::NameAndMark => namesakes().filter(has_mark).min_by_key(rank),
                    Sign::MarkAndPartOfName => parts_of(&id.name).find_map(|part| {
                        let bearers = self.bearers(part).filter(may_be_renamed);
                        bearers.filter(is_free).filter(has_mark).min_by_key(rank)
                    }),
                    Sign::Mark => {
                        let lists = marks[at].iter().filter_map(|mark| by_mark.get(mark));
                        let firsts = lists.filter_map(|list| list.iter().copied().find(is_free));
                        firsts.min_by_key(rank)
                    }
                    Sign::Name => namesakes().min_by_key(rank),
                    Sign::Leftover if is_edit && versions.len() == self.previous.len() => {
                        renamable.iter().copied().find(is_free)
                    }
                    Sign::Leftover => None,
                };
                claimed.extend(found[at]);
            }
        }
        found
    }

    fn bearers(&self, name: &str) -> impl Iterator<Item = usize> {
        let once = self.by_name.get(name).into_iter().flatten().copied();
        once.filter(move |&index| self.id_of(index).is_some_and(|id| id.name == name))
    }

    fn id_of(&self, index: usize) -> Option<&Identity> {
        Some(&self.lineages[index].current()?.object.id)
    }

    fn by_mark(&self, indexes: &[usize]) -> HashMap<&KindOrigin, Vec<usize>> {
        let mut by_mark: HashMap<_, Vec<_>> = HashMap::new();
        for &index in indexes {
            for mark in &self.lineages[index].kind_origins {
                by_mark.entry(mark).or_default().push(index);
            }
        }
        by_mark
    }

    fn remove_absent(&mut self, expected: Vec<usize>, stage: StageLabel, cause: &Cause) {
        let present: HashSet<_> = self.previous.iter().collect();
        for index in expected.iter().filter(|index| !present.contains(index)) {
            self.lineages[*index].states.push(State {
                stage,
                cause: cause.clone(),
                version: None,
            });
        }
    }
}

/// What a name may have been before it got a prefix or a suffix, the longest first.
fn parts_of(name: &str) -> impl Iterator<Item = &str> {
    /// Kubernetes takes no longer name, and a name has as many parts as the square of its length.
    const LONGEST: usize = 253;
    let shortest = if name.len() > LONGEST { name.len() } else { 0 };
    (shortest..=name.len()).rev().flat_map(move |length| {
        (0..=name.len() - length).filter_map(move |start| name.get(start..start + length))
    })
}

/// What tells that two versions are one object.
#[derive(Clone, Copy)]
enum Sign {
    NameAndMark,
    MarkAndPartOfName,
    Mark,
    Name,
    /// An edit left the number of objects as it was, so it replaced this one.
    Leftover,
}

impl Sign {
    const ALL: [Self; 5] = [
        Self::NameAndMark,
        Self::MarkAndPartOfName,
        Self::Mark,
        Self::Name,
        Self::Leftover,
    ];
}
