//! A reference as a conjunct: its target's conjuncts are copied, or its value is shared.

use std::ptr;

use super::Evaluator;
use super::fault::{Res, Severity, Wait};
use super::lookup::Target;
use super::recursion::{self, Recursion};
use super::route::{Reference, Route, Step};
use super::tasks::{Job, Status};
use super::vertex::{Conjunct, Outcome, Place, Site, State, Value, Vertex, each};
use crate::store::Label;
use crate::syntax::ast::{Binding, Expr, Node};
use crate::value::Kinds;

/// Each call such as `(f & {n: 1}).out` has a new target, so a cycle of them shows only in its length.
const MAX_STEPS: usize = 4000;
/// How often a value may contain itself while a condition or data could still end it.
const MAX_RECURSION: usize = 250;

impl<'a> Evaluator<'a, '_> {
    pub(super) fn add_reference(
        &self,
        state: &'a State<'a>,
        expr: &'a Expr<'a>,
        site: Site<'a>,
        is_operand: bool,
    ) -> Res<'a, ()> {
        let vertex = site.vertex;
        let (target, anchor) = match self.target(expr, site)? {
            Target {
                value: Value::Atom(atom),
                ..
            } => {
                self.add_atom(vertex, state, atom, expr.pos);
                return Ok(());
            }
            Target {
                value: Value::Vertex(target),
                anchor,
            } => (self.behind_aliases(target), anchor),
        };
        if target.is(vertex) {
            return Ok(());
        }
        if site.route.steps_at(vertex).nth(MAX_STEPS).is_some() {
            return Err(self.abort(
                "structural cycle: this value calls itself without end",
                expr.pos,
            ));
        }
        let first = state
            .included
            .get()
            .iter()
            .find(|known| known.leads_to(target));
        // A definition that is embedded already closes nothing further.
        let is_embedded = first.is_some_and(|first| {
            first.is_embedded_at(vertex) && !site.route.is_embedded_at(vertex)
        });
        let closes = !is_embedded
            && (names_definition(expr) || target.label().is_some_and(Label::is_definition));
        let step = Step::Reference(Reference {
            from: vertex,
            target,
            anchor,
            closes,
        });
        let in_definition = closes || site.route.in_definition;
        let mut route = Route {
            in_definition,
            is_cyclic: false,
            ..site.route.then(step, vertex)
        };
        if route.origin.is_none() && !matches!(expr.node, Node::Vertex(_)) {
            route.origin = Some((expr.pos, is_operand.then_some(vertex.depth)));
        }
        if let Some(first) = first {
            if !site
                .route
                .steps_at(vertex)
                .any(|earlier| ptr::eq(earlier, first))
            {
                route.close_hosts(vertex);
                route.twin.set(first.twin.get());
                first.twin.set(Some(self.store.keep(route)));
            }
            return Ok(());
        }
        if let Some(level) = recursion::copied_again(site.route, target, vertex) {
            // Trials that wait are made afresh each time, and so they would multiply.
            return Err(if vertex.trial_of.is_some() {
                self.abort(
                    "structural cycle: this alternative needs the struct that it decides",
                    expr.pos,
                )
            } else {
                self.cycle(level, Wait::Value, expr.pos)
            });
        }
        let recursion = match recursion::classify(site.route, target, vertex, state) {
            Recursion::Endless if self.is_chosen_call(state, target, site) => Recursion::Bounded,
            recursion => recursion,
        };
        match recursion {
            Recursion::None => {}
            Recursion::Bounded
                if site
                    .route
                    .steps()
                    .filter(|step| step.leads_to(target))
                    .count()
                    > MAX_RECURSION =>
            {
                return Err(self.abort(
                    format!("this value contains itself more than {MAX_RECURSION} deep"),
                    expr.pos,
                ));
            }
            Recursion::Bounded => route.is_cyclic = true,
            Recursion::Endless => {
                let wait = Severity::Waiting(state.level.get(), Wait::Foundation);
                return Err(self.fault(
                    wait,
                    "structural cycle: this value would contain itself",
                    expr.pos,
                ));
            }
        }
        if self.take_atom(state, target, vertex)
            || !route.is_cyclic && self.share(state, target, site)
        {
            return Ok(());
        }
        route.close_hosts(vertex);
        let route = self.store.keep(route);
        state
            .included
            .set(state.included.get().with(self.store, route));
        self.include(state, target, Site { route, ..site });
        Ok(())
    }

    /// Whether this is `F & {x: …}` inside an alternative of `F`, with an argument that is a concrete part of another value.
    /// That argument may choose an alternative that ends the recursion.
    fn is_chosen_call(&self, state: &State<'a>, target: &'a Vertex<'a>, site: Site<'a>) -> bool {
        let last = site.route.steps().find(|step| step.leads_to(target));
        let has_chosen = |outer: &Vertex| {
            outer
                .state
                .get()
                .is_some_and(|state| !state.choices.get().is_empty())
        };
        let is_in_alternative = site
            .vertex
            .ancestors()
            .skip(1)
            .take_while(|outer| last.is_none_or(|last| outer.depth >= last.depth))
            .any(has_chosen);
        let Some(shape) = state.shape.get().filter(|_| is_in_alternative) else {
            return false;
        };
        each(&shape.layouts).any(|layout| {
            let Place::Plain(env) = layout.place else {
                return false;
            };
            layout.literal.fields().any(|field| {
                let is_part = matches!(field.value.node, Node::Select(..) | Node::Index(..));
                is_part && self.operand(field.value, Site { env, ..site }).is_ok()
            })
        })
    }

    /// CUE skips a field that only names another, and with it any definition on the path that it names.
    fn behind_aliases(&self, mut target: &'a Vertex<'a>) -> &'a Vertex<'a> {
        while matches!(
            target.conjuncts.borrow()[..],
            [Conjunct {
                expr: Expr {
                    node: Node::Name(_) | Node::Select(..),
                    ..
                },
                ..
            }]
        ) && let Outcome::Same(shared) = self.expand(target).outcome.get()
            && shared.trial_of.is_none()
        {
            target = shared;
        }
        target
    }

    pub(super) fn include(&self, state: &'a State<'a>, target: &'a Vertex<'a>, site: Site<'a>) {
        for conjunct in target.each_conjunct() {
            let is_cyclic = site.route.is_cyclic || conjunct.route.is_cyclic;
            let copy = || {
                self.store.keep(Route {
                    is_cyclic,
                    ..site.route.then(Step::Copy(conjunct.route), site.vertex)
                })
            };
            let route = if conjunct.route.before.is_some() {
                copy()
            } else {
                site.route
            };
            self.add_conjunct(site.vertex, state, Conjunct { route, ..conjunct });
        }
        let followers = &target.subject().followers;
        followers.set(followers.get().with(self.store, (site.vertex, site.route)));
    }

    /// An atom means the same wherever it is computed, so it is computed once.
    fn take_atom(
        &self,
        state: &'a State<'a>,
        target: &'a Vertex<'a>,
        vertex: &'a Vertex<'a>,
    ) -> bool {
        let is_computed = |conjunct: Conjunct| {
            matches!(
                conjunct.expr.node,
                Node::Call(..) | Node::Binary(..) | Node::Interpolation(_)
            )
        };
        if target.state.get().is_none() && !target.each_conjunct().any(is_computed) {
            return false;
        }
        let (_, found) = self.resolved(target);
        let is_sound =
            found.is_settled.get() && found.fault.get().is_none() && found.shape.get().is_none();
        let is_final = is_sound && matches!(found.outcome.get(), Outcome::Own);
        let scalar = found.scalar.get();
        scalar
            .atom
            .filter(|_| is_final)
            .map(|atom| self.add_atom(vertex, state, atom, scalar.pos))
            .is_some()
    }

    /// A vertex that is nothing but one reference needs no copy.
    fn share(&self, state: &'a State<'a>, target: &'a Vertex<'a>, site: Site<'a>) -> bool {
        let is_closed = |vertex: &'a Vertex<'a>| {
            vertex.in_definition
                || vertex
                    .each_conjunct()
                    .any(|conjunct| conjunct.route.in_definition)
        };
        let is_blank = || {
            let (scalar, has_choices) = (
                state.scalar.get(),
                state.is_undecided() || !state.choices.get().is_empty(),
            );
            let has_parts =
                state.shape.get().is_some() || !state.included.get().is_empty() || has_choices;
            scalar.kinds == Kinds::ALL
                && scalar.checks.is_empty()
                && !has_parts
                && state.fault.get().is_none()
        };
        if !is_blank()
            || !target.is_rooted
            || target.trial_of.is_some()
            || is_closed(site.vertex) && !is_closed(target)
        {
            return false;
        }
        // A guard may well yield nothing.
        for (index, task) in each(&state.tasks).enumerate() {
            if matches!(
                (task.job, task.status),
                (Job::Guarded(..), Status::Ready(_))
            ) {
                _ = self.run(state, index, task);
            }
        }
        let is_alone = || state.open_tasks.get() == 1 && is_blank();
        let is_ready = is_alone() && self.expand(target).is_settled.get() && is_alone();
        is_ready
            .then(|| state.outcome.set(Outcome::Same(target)))
            .is_some()
    }
}

/// Whether any name on the path is a definition's.
fn names_definition(mut expr: &Expr) -> bool {
    loop {
        expr = match expr.node {
            Node::Name(name) => {
                return matches!(name.binding.get(), Some(Binding::Field(label)) if label.is_definition());
            }
            Node::Select(_, label) if label.is_definition() => return true,
            Node::Select(of, _) | Node::Index(of, _) => of,
            _ => return false,
        };
    }
}
