//! A reference as a conjunct: its target's conjuncts are copied, or its value is shared.

use std::ptr;

use super::Evaluator;
use super::fault::{Res, Severity, Wait};
use super::lookup::Target;
use super::recursion::{self, Recursion};
use super::route::{Reference, Route, Step};
use super::vertex::{Conjunct, Outcome, Site, State, Value, Vertex};
use crate::syntax::ast::{Binding, Expr, Node};
use crate::value::Kinds;

/// Each call such as `(f & {n: 1}).out` has a new target, so a cycle of them shows only in its length.
const MAX_STEPS: usize = 4000;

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
            Target { value: Value::Atom(atom), .. } => return Ok(self.add_atom(vertex, state, atom, expr.pos)),
            Target { value: Value::Vertex(target), .. } if target.is(vertex) => return Ok(()),
            Target { value: Value::Vertex(target), anchor } => (target, anchor),
        };
        if site.route.steps_at(vertex).nth(MAX_STEPS).is_some() {
            return Err(self.abort("structural cycle: this value calls itself without end", expr.pos));
        }
        let closes = names_definition(expr) && !is_passed_on(expr, site)
            || target.label().is_some_and(|label| label.is_definition());
        let step = Step::Reference(Reference { from: vertex, target, anchor, closes });
        let in_definition = closes || site.route.in_definition;
        let mut route = Route { in_definition, is_cyclic: false, ..site.route.then(step, vertex) };
        if route.origin.is_none() && !matches!(expr.node, Node::Vertex(_)) {
            route.origin = Some((expr.pos, is_operand.then_some(vertex.depth)));
        }
        if let Some(first) = state.included.get().iter().find(|known| known.leads_to(target)) {
            if !site.route.steps_at(vertex).any(|earlier| ptr::eq(earlier, first)) {
                route.close_hosts(vertex);
                route.twin.set(first.twin.get());
                first.twin.set(Some(self.store.keep(route)));
            }
            return Ok(());
        }
        match recursion::classify(site.route, target, vertex, state) {
            Recursion::None => {}
            Recursion::Bounded => route.is_cyclic = true,
            Recursion::Endless => {
                let wait = Severity::Waiting(state.level.get(), Wait::Foundation);
                return Err(self.fault(wait, "structural cycle: this value would contain itself", expr.pos));
            }
        }
        if self.take_atom(state, target, vertex) || !route.is_cyclic && self.share(state, target, site) {
            return Ok(());
        }
        route.close_hosts(vertex);
        let route = self.store.keep(route);
        state.included.set(state.included.get().with(self.store, route));
        self.include(state, target, Site { route, ..site });
        Ok(())
    }

    pub(super) fn include(&self, state: &'a State<'a>, target: &'a Vertex<'a>, site: Site<'a>) {
        for conjunct in target.each_conjunct() {
            let is_cyclic = site.route.is_cyclic || conjunct.route.is_cyclic;
            let copy =
                || self.store.keep(Route { is_cyclic, ..site.route.then(Step::Copy(conjunct.route), site.vertex) });
            let route = if conjunct.route.before.is_some() { copy() } else { site.route };
            self.add_conjunct(site.vertex, state, Conjunct { route, ..conjunct });
        }
        let followers = &target.subject().followers;
        followers.set(followers.get().with(self.store, (site.vertex, site.route)));
    }

    /// An atom means the same wherever it is computed, so it is computed once.
    fn take_atom(&self, state: &'a State<'a>, target: &'a Vertex<'a>, vertex: &'a Vertex<'a>) -> bool {
        let is_computed = |conjunct: Conjunct| {
            matches!(conjunct.expr.node, Node::Call(..) | Node::Binary(..) | Node::Interpolation(_))
        };
        if target.state.get().is_none() && !target.each_conjunct().any(is_computed) {
            return false;
        }
        let (_, found) = self.resolved(target);
        let is_sound = found.is_settled.get() && found.fault.get().is_none() && found.shape.get().is_none();
        let is_final = is_sound && matches!(found.outcome.get(), Outcome::Own);
        let scalar = found.scalar.get();
        scalar.atom.filter(|_| is_final).map(|atom| self.add_atom(vertex, state, atom, scalar.pos)).is_some()
    }

    /// A vertex that is nothing but one reference needs no copy.
    fn share(&self, state: &'a State<'a>, target: &'a Vertex<'a>, site: Site<'a>) -> bool {
        let scalar = state.scalar.get();
        let is_alone = state.tasks.borrow().len() == 1 && state.included.get().is_empty() && !state.is_undecided();
        let is_blank = scalar.kinds == Kinds::ALL && scalar.checks.is_empty() && state.shape.get().is_none();
        let is_closed = |vertex: &'a Vertex<'a>| {
            vertex.in_definition || vertex.each_conjunct().any(|conjunct| conjunct.route.in_definition)
        };
        if !is_alone || !is_blank || !state.choices.get().is_empty() || !target.is_rooted || target.trial_of.is_some() {
            return false;
        }
        if is_closed(site.vertex) && !is_closed(target) || state.fault.get().is_some() {
            return false;
        }
        let is_ready = self.expand(target).is_settled.get() && state.tasks.borrow().len() == 1;
        is_ready.then(|| state.outcome.set(Outcome::Same(target))).is_some()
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

/// Whether a reference is all that another field or a `let` holds. CUE then forgets its path.
fn is_passed_on<'a>(expr: &'a Expr<'a>, site: Site<'a>) -> bool {
    match site.route.steps_at(site.vertex).find(|route| !matches!(route.step, Step::Copy(_))).map(|route| &route.step) {
        Some(Step::Reference(outer)) => outer.target.each_conjunct().all(|conjunct| ptr::eq(conjunct.expr, expr)),
        _ => false,
    }
}
