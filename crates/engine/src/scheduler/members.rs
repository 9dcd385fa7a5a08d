//! The objects that are to be rendered, and which of them the user wants.

use std::collections::HashSet;
use std::sync::Arc;

use base::{Diagnostic, Result};
use k8s::Identity;

use super::Scheduler;
use crate::Role;
use crate::catalog::{Destination, Known};
use crate::inputs::Wanted;
use crate::job::Job;
use crate::render::{Outcome, Render};

const MAX_DEPTH: usize = 32;
const MAX_MEMBERS: usize = 50_000;

/// An object in one cluster.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub destination: Destination,
    pub id: Identity,
}

pub struct Member {
    pub key: Key,
    pub known: Arc<Known>,
    /// Its place among the roots of the input, if it is one.
    pub root: Option<usize>,
    pub(super) implied_root: Option<std::path::PathBuf>,
    /// The member whose output holds it.
    pub printer: Option<usize>,
    pub depth: usize,
    pub consumes: Option<Identity>,
    pub is_wanted: bool,
    pub is_subject: bool,

    pub state: State,
    /// The outcome of the last attempt which counted. Its objects are in the catalog.
    pub outcome: Option<Arc<Outcome>>,
    /// The last attempt, whether or not it counted.
    pub latest: Option<Arc<Render>>,
    /// The units of the input that its outcome takes the place of.
    pub applied_units: Vec<usize>,
    pub has_waited: bool,
    /// Whether it has needed the network before it read any local file.
    pub is_remote: bool,
    pub may_fetch: bool,
    pub wake: Wake,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Due,
    /// It needs the network.
    Remote,
    Waiting,
    Done,
    Removed,
}

/// Whether the change that a diff shows reaches a member that needs the network.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wake {
    No,
    /// The change does not reach the member, but may reach what the member prints.
    Maybe,
    Yes,
}

/// How likely a render is to print what others need, for what it costs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Nothing,
    LocalProducer,
    Producer,
    Chart,
}

impl Key {
    pub fn local(id: &Identity) -> Self {
        Self {
            destination: None,
            id: id.clone(),
        }
    }
}

impl Member {
    pub fn job(&self) -> Job {
        Job::Object {
            known: self.known.clone(),
            destination: self.key.destination.clone(),
            is_subject: self.is_subject,
            implied_root: self.implied_root.clone(),
        }
    }

    pub fn has_job_of(&self, other: &Self) -> bool {
        self.known.is_same(&other.known)
            && self.is_subject == other.is_subject
            && self.implied_root == other.implied_root
    }

    pub fn is_producer(&self) -> bool {
        self.known.role == Some(Role::Producer)
    }

    pub fn publishes(&self) -> bool {
        self.root.is_some() && self.known.kind.is_some_and(|kind| kind.publishes)
    }

    pub fn lacks_api(&self) -> bool {
        self.latest
            .as_ref()
            .is_some_and(|render| render.record.lacks_api())
    }

    pub fn has_failed(&self) -> bool {
        self.state == State::Done
            && self
                .outcome
                .as_ref()
                .is_some_and(|outcome| outcome.result.is_err())
    }

    pub(super) fn rank(&self) -> Rank {
        if !self.is_producer() {
            Rank::Chart
        } else if self.is_remote || self.publishes() {
            Rank::Producer
        } else {
            Rank::LocalProducer
        }
    }
}

impl Scheduler {
    pub fn member(&self, key: &Key) -> Option<&Member> {
        self.numbers.get(key).map(|&number| &self.members[number])
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members
            .iter()
            .filter(|member| member.state != State::Removed)
    }

    /// Lets a member go on to the network. Gives whether that changes anything.
    pub fn wake(&mut self, key: &Key, wake: Wake) -> bool {
        let Some(&number) = self.numbers.get(key) else {
            return false;
        };
        let member = &mut self.members[number];
        let is_news = wake > member.wake;
        member.wake = member.wake.max(wake);
        is_news
    }

    pub(super) fn add_member(
        &mut self,
        key: Key,
        known: Arc<Known>,
        root: Option<usize>,
        printer: Option<usize>,
    ) -> Result<()> {
        let depth = match (root, printer) {
            (None, Some(printer)) => self.members[printer].depth + 1,
            _ => 0,
        };
        if depth > MAX_DEPTH || self.numbers.len() >= MAX_MEMBERS {
            let message = format!(
                "objects make others more than {MAX_DEPTH} deep, or more than {MAX_MEMBERS} in all"
            );
            let error = Diagnostic::new(message).at(known.object.kind_span());
            return Err(match printer {
                Some(printer) => {
                    error.with_note(format!("in the output of {}", self.members[printer].key.id))
                }
                None => error,
            });
        }
        self.numbers.insert(key.clone(), self.members.len());
        self.members.push(Member {
            key,
            consumes: self.consumed_by(&known),
            known,
            root,
            implied_root: root.and_then(|root| self.inputs.roots[root].implied_root.clone()),
            printer,
            depth,
            is_wanted: false,
            is_subject: false,
            state: State::Due,
            outcome: None,
            latest: None,
            applied_units: Vec::new(),
            has_waited: false,
            is_remote: false,
            may_fetch: false,
            wake: Wake::No,
        });
        Ok(())
    }

    /// A member renders again only if a render could tell its new form from the old one.
    pub(super) fn set_form(&mut self, number: usize, known: Arc<Known>) {
        let consumes = self.consumed_by(&known);
        let member = &mut self.members[number];
        let bears_secret = |known: &Known| known.secret_printer().is_some();
        if !member.known.is_same(&known)
            || bears_secret(&known) && !bears_secret(&member.known) && member.root.is_none()
        {
            member.state = State::Due;
        }
        member.consumes = consumes;
        member.known = known;
    }

    /// Removes a member, and all that it has made.
    pub(super) fn remove_member(&mut self, number: usize) {
        self.retract(number);
        self.members[number].state = State::Removed;
        self.numbers.remove(&self.members[number].key);
        self.dirty.insert(self.members[number].key.clone());
        for child in number + 1..self.members.len() {
            let member = &self.members[child];
            if member.state != State::Removed
                && member.root.is_none()
                && member.printer == Some(number)
            {
                self.remove_member(child);
            }
        }
    }

    /// What is wanted can change with each object that is found.
    pub(super) fn decide_wanted(&mut self) -> Result<()> {
        let chosen = self.chosen()?;
        let mut wanted = chosen.clone();
        // A root may be printed by a later member, so one pass may not be enough.
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (number, member) in self.members.iter().enumerate() {
                if !wanted[number] && member.printer.is_some_and(|printer| wanted[printer]) {
                    wanted[number] = true;
                    has_grown = true;
                }
            }
        }
        let config = &self.side.session.config;
        let has_flags = !self.side.values.is_empty()
            || !config.value_flags.is_empty()
            || config.stop_after.is_some()
            || config.shows_values_schema;
        let is_all = matches!(self.inputs.wanted, Wanted::All);
        for (number, member) in self.members.iter_mut().enumerate() {
            let is_made = member.root.is_none()
                && (is_all || member.printer.is_some_and(|printer| wanted[printer]));
            let is_subject = has_flags && chosen[number] && !is_made;
            if is_subject != member.is_subject && member.state != State::Removed {
                member.state = State::Due;
            }
            member.is_subject = is_subject;
            member.is_wanted = wanted[number];
        }
        Ok(())
    }

    /// For each member, whether the user's choice names it.
    fn chosen(&self) -> Result<Vec<bool>> {
        let is_chosen_root =
            |member: &Member| member.root.map(|root| self.inputs.roots[root].is_chosen);
        let mut chosen = vec![false; self.members.len()];
        let alive = self
            .members
            .iter()
            .enumerate()
            .filter(|(_, member)| member.state != State::Removed);
        match &self.inputs.wanted {
            Wanted::Named(selection) if self.side.session.config.recursive => {
                let (numbers, objects): (Vec<_>, Vec<_>) = alive
                    .map(|(number, member)| (number, &member.known.object))
                    .unzip();
                for place in selection.among(&objects, &self.side.namespace)? {
                    chosen[numbers[place]] = true;
                }
            }
            wanted => {
                let consumed: HashSet<_> = self
                    .members()
                    .filter_map(|member| member.consumes.as_ref())
                    .collect();
                for (number, member) in alive {
                    let is_candidate =
                        is_chosen_root(member).unwrap_or(!matches!(wanted, Wanted::All));
                    chosen[number] = is_candidate
                        && wanted.has_labels_of(&member.known.object)
                        && !consumed.contains(&member.key.id);
                }
            }
        }
        Ok(chosen)
    }

    fn consumed_by(&self, known: &Known) -> Option<Identity> {
        self.side
            .session
            .registry
            .controller_of(&known.object.id)?
            .links(&known.object)
            .consumes
    }
}
