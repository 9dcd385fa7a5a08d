//! Expands a vertex: takes its conjuncts apart, one level deep.

use std::ptr;

use super::Evaluator;
use super::constraints::{Check, Test};
use super::fault::{Fault, Res, Severity, Wait};
use super::route::Step;
use super::tasks::Job;
use super::vertex::{Conjunct, Outcome, Place, Site, State, Value, Vertex};
use crate::store::Pos;
use crate::syntax::ast::{Expr, Item, Node};
use crate::value::Kinds;

/// No configuration nests this deep, unless it goes on for ever.
const MAX_NESTING: u32 = 2000;

impl<'a> Evaluator<'a, '_> {
    /// The state is settled, unless the vertex waits for something on the stack.
    #[inline]
    pub(super) fn expand(&self, vertex: &'a Vertex<'a>) -> &'a State<'a> {
        match vertex.state.get() {
            Some(state) if state.is_settled.get() || state.level.get() != 0 => {
                self.redirections
                    .set(self.redirections.get() + u64::from(state.is_speculative.get()));
                state
            }
            known => self.resume(vertex, known),
        }
    }

    fn resume(&self, vertex: &'a Vertex<'a>, known: Option<&'a State<'a>>) -> &'a State<'a> {
        let state = known.unwrap_or_else(|| self.store.keep(State::new(self.store)));
        let redirections = self.redirections.get();
        vertex.state.set(Some(state));
        self.working_on(state, || {
            if known.is_none() {
                self.add_own_conjuncts(vertex, state);
            }
            self.drain(vertex, state);
            if state.is_undecided() && state.fault.get().is_none() {
                self.decide(vertex, state);
            } else {
                self.conclude(vertex, state);
            }
        });
        if self.redirections.get() != redirections && vertex.trial_of.is_none() {
            state.is_speculative.set(true);
            self.speculated.borrow_mut().push(vertex);
        }
        state
    }

    pub(super) fn working_on<T>(&self, state: &State, work: impl FnOnce() -> T) -> T {
        if state.level.get() != 0 {
            return work();
        }
        self.nested(|level| {
            state.level.set(level);
            let result = work();
            state.level.set(0);
            result
        })
    }

    pub(super) fn add_own_conjuncts(&self, vertex: &'a Vertex<'a>, state: &'a State<'a>) {
        if vertex.depth > MAX_NESTING {
            let message =
                format!("values nest more than {MAX_NESTING} deep, so there is a structural cycle");
            return self.fail(vertex, state, self.abort(message, self.position(vertex)));
        }
        vertex
            .each_conjunct()
            .for_each(|conjunct| self.add_conjunct(vertex, state, conjunct));
    }

    /// Settles the state, if no task waits for anything but the vertex itself.
    pub(super) fn conclude(&self, vertex: &'a Vertex<'a>, state: &'a State<'a>) {
        if let Some(wait) = state.longest_wait().filter(|_| !state.is_broken()) {
            let fault = self.after(state.level.get(), wait);
            if fault.waits_for().is_some() {
                return;
            }
            self.fail(vertex, state, fault);
        }
        state.drop_tasks();
        // A literal whose embedded values came to nothing is a struct after all.
        if let Some(shape) = state
            .shape
            .get()
            .filter(|shape| shape.is_struct_by_default.get() == Some(true))
            && state.scalar.get().kinds.meets(Kinds::STRUCT)
        {
            let pos = shape
                .layouts
                .borrow()
                .first()
                .map_or(Pos::NONE, |layout| layout.literal.pos);
            self.narrow(vertex, state, Kinds::STRUCT, pos);
        }
        state.is_settled.set(true);
    }

    pub(super) fn fail(&self, vertex: &'a Vertex<'a>, state: &State<'a>, fault: &'a Fault<'a>) {
        self.blame(vertex, fault);
        if state
            .fault
            .get()
            .is_none_or(|known| fault.is_conflict() && !known.is_conflict())
        {
            state.fault.set(Some(fault));
        }
    }

    pub(super) fn add_conjunct(
        &self,
        vertex: &'a Vertex<'a>,
        state: &'a State<'a>,
        conjunct: Conjunct<'a>,
    ) {
        let Conjunct { expr, place, route } = conjunct;
        match place {
            Place::Plain(env) => self.add(state, expr, Site { vertex, env, route }),
            Place::Guarded(guard, _) => self.add_guarded(
                state,
                expr,
                guard,
                Site {
                    vertex,
                    env: None,
                    route,
                },
            ),
        }
    }

    /// What needs no other value is unified at once. The rest becomes a task.
    pub(super) fn add(&self, state: &'a State<'a>, expr: &'a Expr<'a>, site: Site<'a>) {
        self.add_operand(state, expr, site, false);
    }

    fn add_operand(
        &self,
        state: &'a State<'a>,
        expr: &'a Expr<'a>,
        site: Site<'a>,
        is_operand: bool,
    ) {
        let (vertex, pos) = (site.vertex, expr.pos);
        let _level = match self.enter(pos) {
            Ok(level) => level,
            Err(fault) => return self.fail(vertex, state, fault),
        };
        match expr.meaning() {
            Node::Bottom => self.fail(
                vertex,
                state,
                self.conflict("this is an explicit error, `_|_`", pos),
            ),
            Node::Atom(atom) => self.add_atom(vertex, state, atom, pos),
            Node::Type(Kinds::ALL) => self.add_top(state, site),
            Node::Type(kinds) => self.narrow(vertex, state, kinds, pos),
            Node::Check(check) => self.add_check(vertex, state, check),
            Node::Function(function)
                if function.arity == 1 && function.validates != Kinds::NONE =>
            {
                self.add_check(
                    vertex,
                    state,
                    self.store.keep(Check {
                        test: Test::Call(function, &[]),
                        pos,
                        opening: None,
                    }),
                );
            }
            Node::Refused(name) => self.fail(vertex, state, self.refuse(name, pos)),
            Node::Function(_) => self.narrow(vertex, state, Kinds::FUNCTION, pos),
            Node::Unary(
                op,
                Expr {
                    node: Node::Atom(limit),
                    ..
                },
            ) if op.compares() => match self.bound(op, Value::Atom(*limit), pos) {
                Ok(check) => self.add_check(vertex, state, check),
                Err(fault) => self.fail(vertex, state, fault),
            },
            Node::Struct(literal) => self.add_struct(state, literal, site, is_operand),
            Node::List(literal) => {
                self.narrow(vertex, state, Kinds::LIST, pos);
                state
                    .literals
                    .set(state.literals.get().with(self.store, site.route));
                if literal
                    .items
                    .iter()
                    .any(|item| matches!(item, Item::Comprehension(_)))
                {
                    self.schedule(state, Job::List(literal, pos), site);
                } else if let Err(fault) = self.add_list(state, literal, pos, site) {
                    self.fail(vertex, state, fault);
                }
            }
            Node::Unify(all) => all
                .iter()
                .for_each(|operand| self.add_operand(state, operand, site, true)),
            Node::Aliased(value) => self.add(state, value, site.framed(self.store, vertex)),
            Node::Disjunction(_) => {
                let met = state
                    .newly_undecided
                    .replace(state.newly_undecided.get() + 1);
                state
                    .undecided
                    .borrow_mut()
                    .insert(met as usize, (expr, site));
            }
            Node::Closed(open) => {
                self.narrow(vertex, state, Kinds::STRUCT, pos);
                self.include(state, open, self.step(site, Step::Close));
            }
            Node::Name(_) | Node::Select(..) | Node::Index(..) | Node::Vertex(_) => {
                self.schedule(state, Job::Reference(expr, is_operand), site);
            }
            Node::Slice(..)
            | Node::Call(..)
            | Node::Unary(..)
            | Node::Binary(..)
            | Node::Interpolation(_) => {
                self.schedule(state, Job::Compute(expr), site);
            }
        }
    }

    /// An embedded `_` leaves its struct's kind open.
    fn add_top(&self, state: &'a State<'a>, site: Site<'a>) {
        if let Some(shape) = state.shape.get()
            && site.route.is_embedded_at(site.vertex)
        {
            shape.is_struct_by_default.set(Some(false));
        }
    }

    /// Follows a vertex to the one that holds its value.
    pub(super) fn resolved(&self, mut vertex: &'a Vertex<'a>) -> (&'a Vertex<'a>, &'a State<'a>) {
        loop {
            let state = self.expand(vertex);
            match state.outcome.get() {
                Outcome::Same(other) => vertex = other,
                Outcome::Trying(trial) if !ptr::eq(trial, vertex) => {
                    self.redirections.set(self.redirections.get() + 1);
                    vertex = trial;
                }
                _ => return (vertex, state),
            }
        }
    }

    /// The same, taking the default of a disjunction.
    pub(super) fn defaulted(
        &self,
        vertex: &'a Vertex<'a>,
    ) -> Res<'a, (&'a Vertex<'a>, &'a State<'a>)> {
        let (vertex, state) = self.resolved(vertex);
        match (state.fault.get(), state.outcome.get()) {
            (Some(fault), _) => Err(fault),
            (
                _,
                Outcome::Several {
                    trials,
                    defaults: 1,
                },
            ) => self.defaulted(trials[0]),
            (_, Outcome::Several { trials, defaults }) => {
                let left = &trials[..if defaults == 0 {
                    trials.len()
                } else {
                    defaults
                }];
                let described: Vec<_> = left
                    .iter()
                    .take(6)
                    .map(|trial| self.describe(trial))
                    .collect();
                let message = format!("nothing chooses among {}", described.join(" | "));
                Err(self.blame(vertex, self.incomplete(&message, self.position(vertex))))
            }
            _ => Ok((vertex, state)),
        }
    }

    /// An atom, or the vertex of a struct or a list.
    pub fn concrete(&self, value: Value<'a>) -> Res<'a, Value<'a>> {
        let Value::Vertex(vertex) = value else {
            return Ok(value);
        };
        let (vertex, state) = self.defaulted(vertex)?;
        let scalar = state.scalar.get();
        match scalar.atom {
            Some(atom) => Ok(Value::Atom(atom)),
            None if state.shape.get().is_some()
                && matches!(scalar.kinds, Kinds::STRUCT | Kinds::LIST) =>
            {
                Ok(Value::Vertex(vertex))
            }
            None if !state.is_settled.get() => Err(self.wait_for(vertex, state)),
            None => {
                let message = format!(
                    "a concrete value is missing: all that is known is `{}`",
                    self.describe(vertex)
                );
                Err(self.blame(vertex, self.incomplete(&message, self.position(vertex))))
            }
        }
    }

    pub(super) fn wait_for(&self, vertex: &'a Vertex<'a>, state: &State<'a>) -> &'a Fault<'a> {
        match state.longest_wait().filter(|_| state.level.get() == 0) {
            Some(wait) if !matches!(wait.severity, Severity::Waiting(_, Wait::Foundation)) => wait,
            _ => self.cycle(state.level.get(), Wait::Value, self.position(vertex)),
        }
    }

    pub(super) fn blame(&self, vertex: &'a Vertex<'a>, fault: &'a Fault<'a>) -> &'a Fault<'a> {
        fault.vertex.set(fault.vertex.get().or(Some(vertex)));
        fault
    }

    /// The best place to show for a vertex's value.
    pub fn position(&self, vertex: &'a Vertex<'a>) -> Pos {
        let narrowed = vertex
            .state
            .get()
            .map(|state| state.scalar.get().pos)
            .filter(|pos| *pos != Pos::NONE);
        narrowed
            .or(vertex
                .each_conjunct()
                .map(|conjunct| conjunct.expr.pos)
                .next())
            .unwrap_or(Pos::NONE)
    }
}
