//! Decides a vertex's disjunctions, one after the other, by trying each alternative in a vertex of its own.

use std::ptr;

use super::Evaluator;
use super::constraints::Scalar;
use super::fault::{Fault, Res, Severity};
use super::vertex::{Outcome, Place, Site, State, Verdict, Vertex, each};
use crate::syntax::ast::{Alternative, Expr, Node, Presence};
use crate::value::Kinds;

/// The most trials for one vertex.
const MAX_TRIALS: usize = 100_000;

/// Unifying two gives the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    /// From a disjunction without a default.
    Neutral,
    Default,
    Other,
}

#[derive(Clone)]
struct Trial<'a> {
    vertex: &'a Vertex<'a>,
    state: &'a State<'a>,
    mode: Mode,
    /// Whether its last alternative was marked as a default, whatever became of that.
    was_marked: bool,
    /// For each later disjunction: the alternative's mode, and its mode among those nested in it.
    marks: Vec<(Mode, Option<Mode>)>,
}

impl<'a> Trial<'a> {
    fn new(vertex: &'a Vertex<'a>, state: &'a State<'a>) -> Self {
        Self {
            vertex,
            state,
            mode: Mode::Neutral,
            was_marked: false,
            marks: Vec::new(),
        }
    }
}

struct Search<'a> {
    vertex: &'a Vertex<'a>,
    state: &'a State<'a>,
    trials: usize,
    failures: Vec<&'a Fault<'a>>,
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn decide(&self, vertex: &'a Vertex<'a>, state: &'a State<'a>) {
        let (before, pos) = (state.scalar.get(), state.undecided.borrow()[0].0.pos);
        let mut search = Search {
            vertex,
            state,
            trials: 0,
            failures: Vec::new(),
        };
        let mut left = self.solve(&mut search, Trial::new(vertex, state), 0);
        left.sort_by_key(|trial| trial.mode != Mode::Default);
        let outcome = match &left[..] {
            [only] if ptr::eq(only.vertex, vertex) => return,
            [only] => Outcome::Same(only.vertex),
            [] => {
                state.fault.set(None);
                let fault = self.explain(&search, pos);
                self.fail(
                    vertex,
                    state,
                    self.noted(fault, "the value is at", before.pos),
                );
                Outcome::Own
            }
            _ if let Some(wait) = left.iter().find_map(|trial| trial.state.longest_wait()) => {
                vertex.state.set(None);
                state.fault.set(Some(wait));
                return;
            }
            _ => Outcome::Several {
                trials: self
                    .store
                    .arena
                    .alloc_slice_fill_iter(left.iter().map(|trial| trial.vertex)),
                defaults: left
                    .iter()
                    .filter(|trial| trial.mode == Mode::Default)
                    .count(),
            },
        };
        state.outcome.set(outcome);
        state.undecided.borrow_mut().clear();
        state.drop_tasks();
        state.is_settled.set(true);
    }

    /// Decides all of a trial's disjunctions but the last `outer`.
    fn solve(&self, search: &mut Search<'a>, start: Trial<'a>, outer: usize) -> Vec<Trial<'a>> {
        let is_open = |trial: &Trial| trial.state.undecided.borrow().len() > outer;
        let mut live = vec![start];
        while live.iter().any(is_open) {
            let mut next = Vec::new();
            for mut trial in live {
                if is_open(&trial) {
                    self.branch(search, &trial, &mut next);
                } else {
                    trial.marks.push((Mode::Neutral, None));
                    next.push(trial);
                }
            }
            live = next;
            let is_over = outer == 0 && !live.iter().any(is_open);
            if outer == 0 && !is_over {
                live.retain(|trial| {
                    self.evident_clash(trial.state)
                        .map(|fault| search.failures.push(fault))
                        .is_none()
                });
            }
            // A lone trial can be checked later, if anything ever walks to it.
            if is_over && (live.len() > 1 || !search.vertex.is_rooted) {
                live.retain(|trial| {
                    let verdict =
                        self.trying(search, trial.vertex, || self.verify_trial(trial.vertex));
                    verdict.map_err(|fault| search.failures.push(fault)).is_ok()
                });
            }
            // A struct may yet fail deep inside, and which defaults count depends on what is left.
            if is_over || live.iter().all(|trial| trial.state.shape.get().is_none()) {
                fold_marks(&mut live);
                live = self.distinct(search, live, is_over);
            }
        }
        fold_marks(&mut live);
        live
    }

    fn branch(&self, search: &mut Search<'a>, from: &Trial<'a>, found: &mut Vec<Trial<'a>>) {
        let (expr, outer) = (
            from.state.undecided.borrow()[0].0,
            from.state.undecided.borrow().len() - 1,
        );
        let (all, known) = (alternatives(expr), from.state.scalar.get());
        let may_fit = |index: &usize| match all[*index].expr.meaning() {
            Node::Atom(atom) => known.allows(atom),
            Node::Type(kinds) => known.kinds.meets(kinds),
            Node::Struct(literal) if literal.is_struct => known.kinds.meets(Kinds::STRUCT),
            Node::List(_) => known.kinds.meets(Kinds::LIST),
            _ => true,
        };
        let (fitting, has_default) = (
            (0..all.len()).filter(may_fit).collect::<Vec<_>>(),
            all.iter().any(|one| one.is_default),
        );
        if fitting.is_empty() {
            let fault = self.clash(known, "each alternative", expr.pos);
            search.failures.push(self.blame(search.vertex, fault));
        }
        for &index in &fitting {
            let (vertex, state) = match self.attempt(
                search,
                from,
                index,
                fitting.len() == 1 && (search.vertex.is_rooted || known.atom.is_some()),
            ) {
                Ok(passed) => passed,
                Err(fault) => {
                    search.failures.push(fault);
                    continue;
                }
            };
            let nested = self.solve(search, Trial::new(vertex, state), outer);
            let own = [Mode::Neutral, Mode::Other, Mode::Default]
                [usize::from(has_default) + usize::from(all[index].is_default)];
            let is_nested = nested.len() > 1;
            found.extend(nested.into_iter().map(|trial| {
                let marks = [&from.marks[..], &[(own, is_nested.then_some(trial.mode))]].concat();
                Trial {
                    mode: from.mode,
                    was_marked: from.was_marked,
                    marks,
                    ..trial
                }
            }));
        }
    }

    /// Takes an alternative of a trial's first disjunction, in the trial itself if there is no other.
    fn attempt(
        &self,
        search: &mut Search<'a>,
        from: &Trial<'a>,
        index: usize,
        is_only: bool,
    ) -> Res<'a, (&'a Vertex<'a>, &'a State<'a>)> {
        let (subject, pos) = (
            search.vertex.subject(),
            from.state.undecided.borrow()[0].0.pos,
        );
        let _level = self.enter(pos)?;
        search.trials += 1;
        if search.trials > MAX_TRIALS {
            let message = format!(
                "the disjunctions of `{}` have more than {MAX_TRIALS} combinations",
                subject.path()
            );
            return Err(self.abort(message, pos));
        }
        let (vertex, state) = if is_only {
            (from.vertex, from.state)
        } else {
            let trial = Vertex {
                trial_of: Some(subject),
                ..Vertex::new(self.store, subject.parent, subject.key)
            };
            (
                self.store.keep(trial),
                self.store.keep(State::new(self.store)),
            )
        };
        vertex.state.set(Some(state));
        let work = || {
            if !is_only {
                self.catch_up(vertex, state, from.state);
            }
            self.choose(vertex, state, index);
            if !state.is_undecided() {
                self.conclude(vertex, state);
            }
        };
        self.trying(search, vertex, || self.working_on(state, work));
        state.fault.get().map_or(Ok((vertex, state)), Err)
    }

    /// Brings a new trial to where another is. The frames of a struct are tied to their vertex, so
    /// only a scalar's state can be copied.
    fn catch_up(&self, vertex: &'a Vertex<'a>, state: &'a State<'a>, model: &State<'a>) {
        if model.shape.get().is_none() && model.open_tasks.get() == 0 {
            state.scalar.set(model.scalar.get());
            state.included.set(model.included.get());
            state.choices.set(model.choices.get());
            let moved = each(&model.undecided).map(|(expr, site)| (expr, Site { vertex, ..site }));
            return state.undecided.borrow_mut().extend(moved);
        }
        self.add_own_conjuncts(vertex, state);
        self.drain(vertex, state);
        let choices: Vec<_> = model.choices.get().iter().collect();
        choices
            .into_iter()
            .rev()
            .for_each(|index| self.choose(vertex, state, index));
    }

    fn choose(&self, vertex: &'a Vertex<'a>, state: &'a State<'a>, index: usize) {
        let first = state
            .is_undecided()
            .then(|| state.undecided.borrow_mut().remove(0));
        let Some((chosen, site)) =
            first.and_then(|(expr, site)| Some((alternatives(expr).get(index)?, site)))
        else {
            return self.fail(
                vertex,
                state,
                self.incomplete("this disjunction depends on itself", self.position(vertex)),
            );
        };
        state.newly_undecided.set(0);
        state
            .choices
            .set(state.choices.get().with(self.store, index));
        self.add(state, chosen.expr, site);
        self.drain(vertex, state);
    }

    /// Lets a trial stand in for its vertex, and afterwards forgets what others learnt from it.
    fn trying<T>(&self, search: &Search<'a>, trial: &'a Vertex<'a>, work: impl FnOnce() -> T) -> T {
        if ptr::eq(trial, search.vertex) {
            return work();
        }
        let known = self.speculated.borrow().len();
        search.state.outcome.set(Outcome::Trying(trial));
        let result = work();
        search.state.outcome.set(Outcome::Own);
        for vertex in self.speculated.borrow_mut().drain(known..) {
            match vertex.state.get().filter(|state| state.level.get() == 0) {
                Some(state) if vertex.ancestors().any(|outer| ptr::eq(outer, trial)) => {
                    state.is_speculative.set(false)
                }
                Some(_) => vertex.state.set(None),
                None => {}
            }
        }
        result
    }

    /// Two different literals in one member, as in `{kind: "a"} & {kind: "b"}`. That shows without any
    /// evaluation, so the trial need not be multiplied by the disjunctions that are left.
    fn evident_clash(&self, state: &State<'a>) -> Option<&'a Fault<'a>> {
        self.children(state)
            .filter(|child| child.presence.get() == Presence::Member)
            .find_map(|child| {
                let mut atoms = child.each_conjunct().filter_map(|conjunct| {
                    match (conjunct.place, conjunct.expr.node) {
                        (Place::Plain(_), Node::Atom(atom)) => Some((atom, conjunct.expr.pos)),
                        _ => None,
                    }
                });
                let (first, pos) = atoms.next()?;
                let (other, other_pos) = atoms.find(|(other, _)| *other != first)?;
                let known = Scalar {
                    atom: Some(first),
                    pos,
                    ..Scalar::ANY
                };
                Some(self.blame(child, self.clash(known, &self.show(other), other_pos)))
            })
    }

    /// CUE also drops an alternative whose own fields cannot be computed, though not for deeper ones.
    fn verify_trial(&self, trial: &'a Vertex<'a>) -> Res<'a, ()> {
        self.verify(trial)?;
        let state = self.expand(trial);
        if let Verdict::Sound(Some(unmet)) = state.verdict.get() {
            return Err(unmet);
        }
        let faults = self
            .children(state)
            .filter_map(|child| self.resolved(child).1.fault.get());
        faults
            .into_iter()
            .find(|fault| fault.severity == Severity::Incomplete)
            .map_or(Ok(()), Err)
    }

    fn distinct(
        &self,
        search: &Search<'a>,
        trials: Vec<Trial<'a>>,
        is_over: bool,
    ) -> Vec<Trial<'a>> {
        let mut kept: Vec<Trial> = Vec::with_capacity(trials.len());
        for trial in trials {
            let is_twin = |other: &&mut Trial<'a>| match is_over {
                true => self.trying(search, trial.vertex, || {
                    self.is_identical(other.vertex, trial.vertex)
                }),
                false => {
                    other.state.has_scalar_of(trial.state)
                        && other.state.open_tasks.get() + trial.state.open_tasks.get() == 0
                }
            };
            match kept.iter_mut().find(is_twin) {
                Some(twin) if trial.mode == Mode::Default => twin.mode = Mode::Default,
                Some(_) => {}
                None => kept.push(trial),
            }
        }
        kept
    }

    /// The alternative that got furthest is most likely the one that was meant.
    fn explain(&self, search: &Search<'a>, pos: crate::store::Pos) -> &'a Fault<'a> {
        let rank = |fault: &&&'a Fault<'a>| {
            (
                !fault.is_conflict(),
                fault.vertex.get().map_or(0, |vertex| vertex.depth),
            )
        };
        match search.failures.iter().max_by_key(rank) {
            Some(fault) => self.noted(fault, "no other alternative fits either, in", pos),
            None => self.conflict("no alternative fits", pos),
        }
    }
}

fn alternatives<'a>(expr: &Expr<'a>) -> &'a [Alternative<'a>] {
    if let Node::Disjunction(all) = expr.meaning() {
        all
    } else {
        &[]
    }
}

/// A side whose defaults have all failed counts as having had none.
fn fold_marks(trials: &mut [Trial]) {
    for round in 0..trials.first().map_or(0, |trial| trial.marks.len()) {
        let had_default = trials
            .iter()
            .any(|trial| trial.mode == Mode::Default || trial.was_marked);
        let has_default = trials
            .iter()
            .any(|trial| trial.marks[round].0 == Mode::Default);
        let mut is_marked_inside = false;
        for trial in trials.iter_mut() {
            let left = if had_default {
                trial.mode
            } else {
                Mode::Neutral
            };
            trial.mode = match trial.marks[round] {
                (own, Some(nested)) => left.max(own).max(nested),
                (own, None) => left.max(if has_default { own } else { Mode::Neutral }),
            };
            trial.was_marked = trial.marks[round].0 == Mode::Default;
            is_marked_inside |= trial.marks[round].1.is_some() && trial.mode != Mode::Neutral;
        }
        let unmarked = trials
            .iter_mut()
            .filter(|trial| is_marked_inside && trial.mode == Mode::Neutral);
        unmarked.for_each(|trial| trial.mode = Mode::Other);
    }
    for trial in trials.iter_mut() {
        trial.marks.clear();
    }
}
