//! Follows each object through the drafts and outputs of a trace, whatever happens to its name.

use std::collections::{HashMap, HashSet};

use base::Source;
use k8s::Identity;
use stage::Cause;

use crate::version::{self, Version};
use crate::{StageLabel, Trace};

pub struct Lineage {
    /// Each state that differs from the one before. The first has a version, and only the last may lack one.
    pub states: Vec<State>,
    birthmarks: Vec<(String, usize)>,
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
}

/// In the order of the last output, and then those that were removed. `wants` must go by the kind alone.
pub fn follow(trace: &Trace, wants: &dyn Fn(&Identity) -> bool) -> Vec<Lineage> {
    let mut tracker = Tracker {
        wants,
        lineages: Vec::new(),
        previous: Vec::new(),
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
        let marks: Vec<_> = versions.iter().map(Version::birthmarks).collect();
        let ancestors = self.ancestors(&versions, &marks, cause);
        let before = std::mem::take(&mut self.previous);
        for ((version, birthmarks), ancestor) in versions.into_iter().zip(marks).zip(ancestors) {
            let index = ancestor.unwrap_or_else(|| {
                self.lineages.push(Lineage {
                    states: Vec::new(),
                    birthmarks: Vec::new(),
                });
                self.lineages.len() - 1
            });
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
            lineage.birthmarks = birthmarks;
            self.previous.push(index);
        }
        before
    }

    /// The lineage that each version continues. The surest signs are tried first.
    fn ancestors(
        &self,
        versions: &[Version],
        marks: &[Vec<(String, usize)>],
        cause: &Cause,
    ) -> Vec<Option<usize>> {
        let (mut found, mut claimed) = (vec![None; versions.len()], HashSet::new());
        if matches!(cause, Cause::Source) {
            return found;
        }
        let id_of = |index: usize| {
            self.lineages[index]
                .current()
                .map(|version| &version.object.id)
        };
        let everyone: Vec<_> = self
            .previous
            .iter()
            .copied()
            .chain(self.living().rev())
            .collect();
        let mut by_id = HashMap::<_, Vec<usize>>::new();
        everyone
            .iter()
            .for_each(|&index| by_id.entry(id_of(index)).or_default().push(index));
        let is_edit = matches!(cause, Cause::Edit(..));
        let renamable = if is_edit { &self.previous } else { &everyone };
        for sign in [
            Sign::NameAndMark,
            Sign::MarkAndPartOfName,
            Sign::Mark,
            Sign::Name,
            Sign::Leftover,
        ] {
            for (at, version) in versions.iter().enumerate() {
                let id = &version.object.id;
                let has_mark = |index: &usize| {
                    self.lineages[*index]
                        .birthmarks
                        .iter()
                        .any(|it| marks[at].contains(it))
                };
                let is_free = |index: &usize| {
                    !claimed.contains(index) && id_of(*index).is_some_and(|it| it.kind == id.kind)
                };
                let mut namesakes = by_id
                    .get(&Some(id))
                    .into_iter()
                    .flatten()
                    .copied()
                    .filter(is_free);
                let mut others = renamable.iter().copied().filter(is_free);
                let kept_name = |index: &usize| {
                    id_of(*index)
                        .filter(|old| id.name.contains(&old.name))
                        .map(|old| old.name.len())
                };
                found[at] = found[at].or_else(|| match sign {
                    Sign::NameAndMark => namesakes.find(has_mark),
                    Sign::MarkAndPartOfName => others
                        .filter(has_mark)
                        .filter(|it| kept_name(it).is_some())
                        .rev()
                        .max_by_key(kept_name),
                    Sign::Mark => others.find(has_mark),
                    Sign::Name => namesakes.next(),
                    Sign::Leftover => others
                        .next()
                        .filter(|_| is_edit && versions.len() == self.previous.len()),
                });
                claimed.extend(found[at]);
            }
        }
        found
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
