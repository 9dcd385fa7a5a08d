//! `--recursive`: renders, finds further objects in the output, and renders those.
//!
//! Objects render in rounds, against what earlier rounds have printed. One that misses an object waits
//! while others can go on. Only when all wait do some go on without: `optional`, the cluster and
//! placeholders then apply. If a later round prints what they missed, the whole tree is rendered again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use base::{Diagnostic, Result, Source};
use k8s::{Identity, Object};
use stage::World;

use super::choice::{NO_MATCH, used_charts};
use super::flux::kustomization::source_of;
use super::{Choice, Kind, Lowering, at_kind, edit, in_print_order, objects_in, unexpanded};
use crate::pipeline::Pipeline;
use crate::world::{content, is_not_yet, is_twin, made_secret};

const FOLLOWED: [Kind; 5] = [
    Kind::Kustomization,
    Kind::HelmRelease,
    Kind::App,
    Kind::PackageInstall,
    Kind::PackageRepository,
];
const MAX_DEPTH: usize = 32;
const MAX_MEMBERS: usize = 50_000;
const MAX_PASSES: usize = 6;

/// How likely a render is to print what others need, for what it costs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    LocalFolder,
    Producer,
    Chart,
}

struct Member {
    object: Object,
    parent: Option<usize>,
    depth: usize,
    rank: Rank,
    is_wanted: bool,
    pipeline: Option<Pipeline>,
    state: State,
    /// Whether it has had to wait.
    has_missed: bool,
}

enum State {
    Due,
    Waiting,
    Failed,
    /// With the objects in its output that others may need.
    Rendered(Vec<Object>),
}

/// One pass.
struct Tree<'a> {
    lowering: &'a Lowering<'a>,
    choice: Choice<'a>,
    members: Vec<Member>,
    index_of: HashMap<Identity, usize>,
    /// Those of a higher rank are rendered only if they are wanted.
    reach: Rank,
    /// What the pass before printed, which serves until this one prints it anew.
    earlier: &'a [Object],
}

/// The pipelines have been run, and are in the order to print them.
pub fn render(roots: &[Object], choice: Choice, lowering: &Lowering) -> Result<Vec<Pipeline>> {
    let (world, mut earlier, mut current) = (lowering.world, Vec::new(), roots.to_vec());
    for _ in 0..MAX_PASSES {
        let lowering = lowering.afresh();
        let mut tree = Tree::new(&current, choice, &lowering, &earlier);
        let grown = tree.grow();
        world.set_growing(false);
        grown?;
        let printed: Vec<_> = tree.printed().cloned().collect();
        world.set_printed(printed.iter());
        let twins = twins_of(roots, &printed);
        let is_alike =
            |(one, other): (&Object, &Object)| one.id == other.id && content(one) == content(other);
        if !world.take_staleness() && current.iter().zip(&twins).all(is_alike) {
            return tree.into_pipelines();
        }
        world
            .placeholders()
            .into_iter()
            .for_each(|it| it.forget(printed.iter().map(|object| &object.id)));
        (earlier, current) = (printed, twins);
    }
    Err(Diagnostic::new(format!(
        "the objects still change each other after {MAX_PASSES} renders"
    ))
    .with_help("look for a Secret or ConfigMap whose content depends on itself"))
}

/// A Kustomization that applies the folder of the `-f` files may patch them, and the cluster gets the result.
fn twins_of(roots: &[Object], printed: &[Object]) -> Vec<Object> {
    let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
    printed
        .iter()
        .for_each(|object| by_name.entry(&object.id.name).or_default().push(object));
    let twin = |root: &Object| {
        by_name
            .get(&root.id.name)?
            .iter()
            .copied()
            .find(|object| is_twin(object, root))
    };
    roots
        .iter()
        .map(|root| twin(root).unwrap_or(root).clone())
        .collect()
}

impl<'a> Tree<'a> {
    fn new(
        roots: &[Object],
        choice: Choice<'a>,
        lowering: &'a Lowering<'a>,
        earlier: &'a [Object],
    ) -> Self {
        let reach = match choice {
            Choice::All => Rank::Chart,
            Choice::Labelled(_) => Rank::Producer,
            Choice::Named(_) => Rank::LocalFolder,
        };
        let mut tree = Self {
            lowering,
            choice,
            members: Vec::new(),
            index_of: HashMap::new(),
            reach,
            earlier,
        };
        roots.iter().for_each(|root| tree.add(root, None));
        tree
    }

    /// Each identity renders once: the Kustomization that bootstraps a cluster prints itself.
    fn add(&mut self, object: &Object, parent: Option<usize>) {
        if let Some(&known) = self.index_of.get(&object.id) {
            let known = &self.members[known];
            if known.parent.is_some() && content(&known.object) != content(object) {
                let message = format!(
                    "{} is printed twice, in two forms; the first is rendered",
                    object.id
                );
                let warning = at_kind(object, message)
                    .with_note_at("first at", known.object.node.span.clone());
                self.lowering.world.notices.warn(warning);
            }
            return;
        }
        self.index_of.insert(object.id.clone(), self.members.len());
        self.members.push(Member {
            object: object.clone(),
            parent,
            depth: parent.map_or(0, |parent| self.members[parent].depth + 1),
            rank: Rank::Chart,
            is_wanted: false,
            pipeline: None,
            state: State::Due,
            has_missed: false,
        });
    }

    fn grow(&mut self) -> Result<()> {
        loop {
            self.reconsider()?;
            let due = self.in_reach(|member| matches!(member.state, State::Due));
            let waiting = self.in_reach(|member| matches!(member.state, State::Waiting));
            let lowest = waiting.iter().map(|&index| self.members[index].rank).min();
            if !due.is_empty() {
                self.round(&due, true)?;
            } else if self.reach == Rank::LocalFolder
                && lowest != Some(Rank::LocalFolder)
                && self.lacks_something()
            {
                self.reach = Rank::Producer;
            } else if lowest.is_some() {
                let first: Vec<_> = waiting
                    .into_iter()
                    .filter(|&at| Some(self.members[at].rank) == lowest)
                    .collect();
                self.round(&first, false)?;
            } else if self.reach < Rank::Chart && self.lacks_something() {
                self.reach = Rank::Chart;
            } else {
                return Ok(());
            }
        }
    }

    /// What is wanted, and what a source costs, can change with each object that is found.
    fn reconsider(&mut self) -> Result<()> {
        let named = match self.choice {
            Choice::Named(selection) => {
                let objects: Vec<_> = self
                    .members
                    .iter()
                    .map(|it| &it.object)
                    .filter(|it| selection.fits(it))
                    .cloned()
                    .collect();
                let found = if objects.is_empty() {
                    Vec::new()
                } else {
                    selection.among(&objects, &self.lowering.settings.namespace)?
                };
                found.into_iter().map(|object| object.id.clone()).collect()
            }
            _ => HashSet::new(),
        };
        let used = used_charts(self.members.iter().map(|member| &member.object));
        for index in 0..self.members.len() {
            let Member { object, parent, .. } = &self.members[index];
            let is_chosen = match self.choice {
                Choice::Named(_) => named.contains(&object.id),
                choice => choice.has_labels_of(object) && !used.contains(&object.id),
            };
            let is_at_hand = || {
                source_of(object).is_some_and(|source| self.lowering.sources.is_at_hand(&source))
            };
            let rank = match Kind::of(object) {
                Some(Kind::Kustomization) if is_at_hand() => Rank::LocalFolder,
                Some(Kind::Kustomization | Kind::App | Kind::PackageRepository) => Rank::Producer,
                _ => Rank::Chart,
            };
            let is_wanted =
                is_chosen || parent.is_some_and(|parent| self.members[parent].is_wanted);
            (self.members[index].is_wanted, self.members[index].rank) = (is_wanted, rank);
        }
        Ok(())
    }

    fn in_reach(&self, is_meant: impl Fn(&Member) -> bool) -> Vec<usize> {
        let fits =
            |member: &Member| (member.is_wanted || member.rank <= self.reach) && is_meant(member);
        (0..self.members.len())
            .filter(|&index| fits(&self.members[index]))
            .collect()
    }

    fn wanted(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_wanted)
    }

    /// Whether an object out of reach may print what is wanted, or what that needs.
    fn lacks_something(&self) -> bool {
        let misses =
            |member: &Member| member.has_missed && !matches!(member.state, State::Rendered(_));
        self.wanted().next().is_none() || self.wanted().any(misses)
    }

    fn printed(&self) -> impl DoubleEndedIterator<Item = &Object> {
        self.members.iter().flat_map(Member::printed)
    }

    fn round(&mut self, indices: &[usize], may_wait: bool) -> Result<()> {
        let lowering = self.lowering;
        lowering.world.set_growing(may_wait);
        lowering.forget_failures();
        let outcomes = lowering.jobs.map("rendering", indices, |&index| {
            self.render(&self.members[index])
        });
        let mut has_news = false;
        for (&index, (pipeline, result)) in indices.iter().zip(outcomes) {
            let is_followed =
                |object: &&Object| Kind::of(object).is_some_and(|kind| FOLLOWED.contains(&kind));
            for child in result.iter().flatten().filter(is_followed) {
                if self.members[index].depth >= MAX_DEPTH || self.members.len() >= MAX_MEMBERS {
                    let message = format!(
                        "objects make others more than {MAX_DEPTH} deep, or more than {MAX_MEMBERS} in all"
                    );
                    return Err(at_kind(child, message)
                        .with_note(format!("in the output of {}", pipeline.owner)));
                }
                self.add(child, Some(index));
            }
            let member = &mut self.members[index];
            member.pipeline = Some(pipeline);
            member.state = match result {
                Ok(objects) => State::Rendered(objects),
                Err(error) if may_wait && is_not_yet(&error) => State::Waiting,
                Err(_) => State::Failed,
            };
            member.has_missed |= matches!(member.state, State::Waiting);
            has_news |= !member.printed().is_empty();
        }
        if has_news {
            lowering
                .world
                .set_printed(self.printed().chain(self.earlier));
            let unfinished = self
                .members
                .iter_mut()
                .filter(|member| !matches!(member.state, State::Rendered(_)));
            unfinished.for_each(|member| member.state = State::Due);
        }
        Ok(())
    }

    fn render(&self, member: &Member) -> (Pipeline, Result<Vec<Object>>) {
        let is_subject = match self.choice {
            Choice::All => member.parent.is_none(),
            _ => {
                member.is_wanted
                    && member
                        .parent
                        .is_none_or(|parent| !self.members[parent].is_wanted)
            }
        };
        let mut pipeline = self.lowering.pipeline(&member.object, is_subject);
        // With recording, an error in an object of the output can point at the file that holds it.
        let (world, records) = (
            self.lowering.world.clone() as Arc<dyn World>,
            member.rank < Rank::Chart,
        );
        let kept = pipeline
            .settle(&world, self.lowering.cancel, records, |it| {
                of_interest(it, self.lowering.settings.as_deployed)
            })
            .map(|mut objects| {
                for object in &mut objects {
                    let namespace = pipeline
                        .deployment
                        .namespace_of(object)
                        .unwrap_or(&object.id.namespace);
                    object.id.namespace = namespace.into();
                }
                objects
            });
        (pipeline, kept)
    }

    /// The failure of an object that is not wanted counts only if something is lacking.
    fn into_pipelines(mut self) -> Result<Vec<Pipeline>> {
        let (world, is_lacking) = (self.lowering.world, self.lacks_something());
        let has_failed = |member: &Member| matches!(member.state, State::Failed);
        if self.wanted().next().is_none() && !self.members.iter().any(has_failed) {
            let objects: Vec<_> = self
                .members
                .into_iter()
                .map(|member| member.object)
                .collect();
            return Err(match self.choice {
                Choice::Named(selection) => {
                    selection.not_among(&objects, "the files and their output")
                }
                _ => NO_MATCH.into(),
            });
        }
        let failed = self
            .members
            .iter()
            .filter(|member| !member.is_wanted && has_failed(member));
        let failed: Vec<_> = failed.map(|member| member.object.id.to_string()).collect();
        let may_matter = matches!(self.choice, Choice::Labelled(_))
            || self.wanted().any(|member| member.has_missed);
        if !is_lacking && !failed.is_empty() && may_matter {
            let message = format!(
                "these failed to render, so what they hold is not used: {}",
                failed.join(", ")
            );
            world.notices.warn(Diagnostic::new(message));
        }
        let given = world
            .given
            .all
            .iter()
            .map(|given| &given.object)
            .filter(|_| matches!(self.choice, Choice::All));
        let warning = unexpanded::warning(given.chain(self.wanted().flat_map(Member::printed)));
        warning
            .into_iter()
            .for_each(|warning| world.notices.warn(warning));
        let members: Vec<_> = self
            .members
            .iter()
            .map(|member| (&member.object, member.parent))
            .collect();
        let order = in_print_order(&members)?.into_iter();
        let is_shown = |member: &Member| member.is_wanted || is_lacking && has_failed(member);
        Ok(order
            .filter_map(|at| {
                is_shown(&self.members[at]).then(|| self.members[at].pipeline.take())?
            })
            .collect())
    }
}

impl Member {
    fn printed(&self) -> &[Object] {
        if let State::Rendered(objects) = &self.state {
            objects
        } else {
            &[]
        }
    }
}

/// Those that are rendered in turn, or that a render can refer to. Definitions tell which kinds have namespaces.
fn of_interest(stream: &Source, keeps_definitions: bool) -> Result<Vec<Object>> {
    let mut objects = objects_in(stream)?;
    objects.retain(|object| {
        let Identity { group, kind, .. } = &object.id;
        group.is_empty() && matches!(kind.as_str(), "Secret" | "ConfigMap")
            || group.starts_with("source.") && group.ends_with(".fluxcd.io")
            || kind == "CustomResourceDefinition" && keeps_definitions
            || Kind::of(object).is_some()
            || made_secret(object).is_some()
            || unexpanded::is_unexpanded(object)
    });
    objects
        .iter_mut()
        .for_each(|object| edit::retrace(&mut object.node));
    Ok(objects)
}
