//! Decides what is rendered, and when.
//!
//! Objects render in rounds, each against the catalog as the rounds before have left it. A render that misses an object
//! waits while others can go on. Only when all wait do some go on without: `optional`, the cluster and placeholders
//! then apply. Whenever an object of the catalog changes, the renders that asked for it run again.
//!
//! Invariant: the result depends on neither the order of the inputs nor the number of threads, since the renders of
//! a round do not see each other, and ties are broken by identity.

mod finish;
mod members;
mod order;
mod publish;
mod reach;
#[cfg(test)]
mod tests;
mod warnings;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use base::{Diagnostic, Result};
use k8s::Identity;

use crate::View;
use crate::catalog::{Catalog, Known};
use crate::inputs::{Inputs, Wanted};
use crate::render::{self, Outcome};
use crate::side::Side;
use crate::view::{Halt, Mode};
use members::Rank;
pub(crate) use members::{Key, Member, State, Wake};
pub(crate) use reach::mentions;

/// How often one object may be rendered before that counts as never settling.
const MAX_RUNS: usize = 20;

pub(crate) struct Scheduler {
    pub side: Arc<Side>,
    pub catalog: Arc<Catalog>,
    pub inputs: Inputs,
    /// One that is removed keeps its place, so that numbers stay valid.
    members: Vec<Member>,
    numbers: HashMap<Key, usize>,
    /// The given object of each identity, with its unit. As with `kubectl apply`, the later of two counts.
    given: HashMap<Identity, (usize, Arc<Known>)>,
    root_places: HashMap<Identity, usize>,
    /// The units of the input, by the name of their file.
    units_by_name: HashMap<String, Vec<usize>>,
    /// For each printed object: the members that print it.
    printers: HashMap<Key, BTreeMap<Key, (usize, Arc<Known>)>>,
    /// For each unit of the input: the members that apply it, so that their output takes its place.
    appliers: Vec<BTreeSet<usize>>,
    /// For each kind and name: the members that have asked about it.
    readers: HashMap<Identity, BTreeSet<usize>>,
    /// The objects whose printers have changed since the catalog was brought up to date.
    dirty: BTreeSet<Key>,
    changed_topics: BTreeSet<Identity>,
    runs: HashMap<Key, usize>,
    /// The objects that are not wanted are rendered up to this rank, for what they may print.
    reach: Rank,
    /// Whether an object that has read no local file is only fetched for once it is woken.
    skips_remote: bool,
}

impl Scheduler {
    pub fn new(side: Arc<Side>, mut inputs: Inputs, skips_remote: bool) -> Self {
        let reach = match inputs.wanted {
            _ if !side.session.config.recursive => Rank::Nothing,
            Wanted::All => Rank::Chart,
            Wanted::Labelled(_) => Rank::Producer,
            Wanted::Named(_) => Rank::LocalProducer,
        };
        let given = inputs
            .given
            .iter()
            .map(|given| (given.1.object.id.clone(), given.clone()));
        let mut scheduler = Self {
            side,
            catalog: Arc::new(std::mem::take(&mut inputs.catalog)),
            members: Vec::new(),
            numbers: HashMap::new(),
            given: given.collect(),
            printers: HashMap::new(),
            appliers: vec![BTreeSet::new(); inputs.units.len()],
            readers: HashMap::new(),
            dirty: BTreeSet::new(),
            root_places: HashMap::new(),
            units_by_name: HashMap::new(),
            changed_topics: BTreeSet::new(),
            runs: HashMap::new(),
            reach,
            skips_remote,
            inputs,
        };
        scheduler.add_inputs();
        scheduler
    }

    /// Renders until nothing is left to do. What `other` has rendered of the same object and reads is taken over.
    pub fn settle(&mut self, other: Option<&Self>) -> Result<()> {
        loop {
            self.bring_up_to_date()?;
            self.decide_wanted()?;
            if let Some(round) = self.next_round() {
                self.run_round(&round, true, other)?;
            } else if !self.widen_reach() {
                let Some(lowest) = self.lowest_waiting_rank() else {
                    return Ok(());
                };
                let first = self
                    .in_reach(|member| member.state == State::Waiting && member.rank() == lowest);
                self.run_round(&first, false, other)?;
            }
        }
    }

    /// Those that print what others need go first, and of those the ones that need no network. So an object is
    /// rarely fetched for in a form that its printer is about to replace.
    fn next_round(&self) -> Option<Vec<usize>> {
        let may_fetch =
            |member: &Member| !self.skips_remote || member.wake != Wake::No || member.publishes();
        for is_producer in [true, false] {
            let due = self.in_reach(|member| {
                member.is_producer() == is_producer && member.state == State::Due
            });
            if !due.is_empty() {
                return Some(due);
            }
            let remote = self.in_reach(|member| {
                member.is_producer() == is_producer
                    && member.state == State::Remote
                    && may_fetch(member)
            });
            if !remote.is_empty() {
                return Some(remote);
            }
        }
        None
    }

    fn run_round(
        &mut self,
        numbers: &[usize],
        is_patient: bool,
        other: Option<&Self>,
    ) -> Result<()> {
        for &number in numbers {
            let member = &mut self.members[number];
            member.may_fetch |= member.state == State::Remote;
        }
        let config = &self.side.session.config;
        let defers =
            self.skips_remote || !config.offline && (config.recursive || numbers.len() > 1);
        let may_wait = numbers.iter().any(|&number| self.members[number].may_fetch);
        let outcomes = self
            .side
            .session
            .parallel_map(numbers, may_wait, |&number| {
                let member = &self.members[number];
                let mode = Mode {
                    is_patient,
                    defers_fetches: defers && !member.may_fetch,
                    takes_turns: may_wait,
                    shadow: None,
                };
                let reused = other.and_then(|other| self.outcome_of(other, member));
                reused.unwrap_or_else(|| {
                    Arc::new(render::run(&self.side, &self.catalog, &member.job(), mode))
                })
            });
        for (&number, outcome) in numbers.iter().zip(outcomes) {
            self.accept(number, outcome)?;
        }
        Ok(())
    }

    /// What the other side has rendered for this member, if this side would give the same.
    fn outcome_of(&self, other: &Self, member: &Member) -> Option<Arc<Outcome>> {
        let counterpart = other.member(&member.key).filter(|counterpart| {
            counterpart.state == State::Done && counterpart.has_job_of(member)
        })?;
        let outcome = counterpart.outcome.as_ref()?;
        let holds = outcome
            .render
            .record
            .holds_on_other_side(&self.view_for(member));
        holds.then(|| outcome.clone())
    }

    /// How this side looks to a member, which may be the other side's.
    pub fn view_for(&self, member: &Member) -> View {
        View::new(&self.side, &self.catalog, member.job(), Mode::default())
    }

    fn accept(&mut self, number: usize, outcome: Arc<Outcome>) -> Result<()> {
        let record = &outcome.render.record;
        for topic in record.topics() {
            self.readers.entry(topic).or_default().insert(number);
        }
        let member = &mut self.members[number];
        member.latest = Some(outcome.render.clone());
        match outcome.halt {
            Some(Halt::Fetch) if record.may_read_more() => {
                member.may_fetch = true;
                member.state = State::Due;
            }
            Some(Halt::Fetch) => {
                member.is_remote = true;
                member.state = State::Remote;
            }
            Some(_) => {
                member.has_waited = true;
                member.state = State::Waiting;
            }
            None => {
                member.state = State::Done;
                let runs = self.runs.entry(member.key.clone()).or_default();
                *runs += 1;
                if *runs > MAX_RUNS {
                    let message = format!(
                        "the objects still change each other after {MAX_RUNS} renders of {}",
                        member.key.id
                    );
                    return Err(Diagnostic::new(message).with_help(
                        "look for a Secret or ConfigMap whose content depends on itself",
                    ));
                }
                self.retract(number);
                self.publish(number, outcome);
            }
        }
        Ok(())
    }
}
