//! Which fields a struct allows.
//!
//! A step of a route may close: a reference to a definition does, at every depth. Each such step on
//! the route of any of a vertex's struct literals must vouch for each of its fields, which it does by
//! lying on the route of a conjunct of that field, or of a `...`. An embedded step is excused if the
//! struct that embeds it vouches in some other way.

use super::Evaluator;
use super::fault::{Fault, Res, Severity};
use super::route::{Route, Step};
use super::vertex::{Place, State, Vertex, each};
use crate::store::Label;
use crate::syntax::ast::Presence;

impl<'a> Evaluator<'a, '_> {
    pub(super) fn check_closedness(
        &self,
        vertex: &'a Vertex<'a>,
        state: &State<'a>,
    ) -> Res<'a, ()> {
        let shape = self.shape(state);
        let mut literals: Vec<_> = each(&shape.layouts)
            .filter(|layout| self.holds(layout.place))
            .collect();
        literals.retain(|layout| refuses(layout.route, vertex.depth, self.next_stamp(), false));
        if literals.is_empty() {
            return Ok(());
        }
        for arc in each(&shape.arcs) {
            let Some(label) = arc.label().filter(|label| label.is_regular()) else {
                continue;
            };
            if !self
                .presence(arc)
                .is_ok_and(|presence| presence <= Presence::Required)
            {
                continue;
            }
            let conjuncts: Vec<_> = arc
                .each_conjunct()
                .filter(|conjunct| self.holds(conjunct.place))
                .collect();
            let stamp = self.next_stamp();
            let routes = conjuncts
                .iter()
                .map(|conjunct| conjunct.route)
                .chain(openings(state));
            routes
                .enumerate()
                .for_each(|(conjunct, route)| vouch(route, stamp, conjunct));
            if let Some(closed) = literals
                .iter()
                .find(|layout| refuses(layout.route, vertex.depth, stamp, false))
            {
                let fault = self.draft(
                    Severity::Conflict,
                    "this field is not allowed",
                    self.label_position(arc),
                );
                let notes = self
                    .store
                    .keep_all(&[("the struct is closed at", closed.literal.pos)]);
                fault.vertex.set(Some(arc));
                return Err(self.store.keep(Fault {
                    notes,
                    unknown: Some((label, vertex)),
                    ..fault
                }));
            }
        }
        Ok(())
    }

    /// Whether no conjunct could ever add this field. CUE does not ask that of a value without a name.
    pub(super) fn is_sealed(&self, vertex: &Vertex, state: &State<'a>, label: Label<'a>) -> bool {
        let Some(shape) = state.shape.get().filter(|_| vertex.is_rooted) else {
            return false;
        };
        if openings(state).next().is_some()
            || each(&shape.patterns).any(|pattern| self.applies(pattern, label))
        {
            return false;
        }
        let stamp = self.next_stamp();
        vertex.in_definition
            || each(&shape.layouts).any(|layout| refuses(layout.route, vertex.depth, stamp, false))
    }

    /// Whether a conjunct counts, as far as can be told now.
    pub(super) fn holds(&self, place: Place<'a>) -> bool {
        match place {
            Place::Plain(_) => true,
            Place::Guarded(guard, _) => {
                self.environments(guard).map_or(true, |all| !all.is_empty())
            }
        }
    }
}

impl<'a> Route<'a> {
    fn is_closing_reference(&self) -> bool {
        matches!(self.step, Step::Reference(reference) if reference.closes)
    }

    /// To be called on a reference that is taken at `vertex`.
    pub fn close_hosts(&self, vertex: &Vertex) {
        for earlier in self
            .before
            .iter()
            .filter(|_| self.is_closing_reference())
            .flat_map(|before| before.steps_at(vertex))
        {
            if let Step::Host(is_closed) = &earlier.step {
                is_closed.set(is_closed.get().or(Some(true)));
            }
        }
    }

    /// To be called on the route of a `...`.
    pub fn open_hosts(&'a self) {
        for earlier in self
            .steps()
            .skip_while(|route| !route.is_closing_reference())
        {
            if let Step::Host(is_closed) = &earlier.step {
                is_closed.set(Some(false));
            }
        }
    }

    /// Whatever this vouches for may extend what is embedded here. CUE takes the outermost struct that
    /// embeds anything, and for a file's top level the whole package.
    fn host(&'a self) -> &'a Self {
        self.outermost_host
            .or(self.steps().last().filter(|_| self.depth == 0))
            .unwrap_or(self)
    }

    /// For how many conjuncts of the field it vouches.
    fn vouchers(&self, stamp: u32) -> u32 {
        let (field, _, count) = self.vouched.get();
        if field == stamp { count } else { 0 }
    }
}

/// The routes that vouch for any field.
fn openings<'a>(state: &State<'a>) -> impl Iterator<Item = &'a Route<'a>> + use<'a> {
    let ellipses = state
        .shape
        .get()
        .into_iter()
        .flat_map(|shape| each(&shape.openings));
    ellipses.chain(
        state
            .scalar
            .get()
            .checks
            .iter()
            .filter_map(|check| check.opening),
    )
}

fn vouch<'a>(route: &'a Route<'a>, stamp: u32, conjunct: usize) {
    for step in route
        .steps()
        .take_while(|step| (step.vouched.get().0, step.vouched.get().1) != (stamp, conjunct))
    {
        step.vouched
            .set((stamp, conjunct, step.vouchers(stamp) + 1));
        step.twin
            .get()
            .into_iter()
            .for_each(|twin| vouch(twin, stamp, conjunct));
    }
}

/// `objects` says whether a later step has refused the field, and is not excused so far.
fn refuses<'a>(route: &'a Route<'a>, depth: u32, stamp: u32, mut objects: bool) -> bool {
    for step in route.steps() {
        let mut visited = step.visited.get();
        if std::mem::replace(&mut visited[usize::from(objects)], stamp) == stamp {
            return false;
        }
        step.visited.set(visited);
        if step
            .twin
            .get()
            .is_some_and(|twin| refuses(twin, depth, stamp, objects))
        {
            return true;
        }
        let mut voucher = step;
        let closes = match &step.step {
            Step::Reference(reference) => reference.closes,
            Step::Host(is_closed) => {
                voucher = step.host();
                is_closed.get() == Some(true)
            }
            Step::Close => step.depth == depth,
            Step::Embed => {
                objects &= step.host().vouchers(stamp) <= step.vouchers(stamp);
                false
            }
            Step::Start | Step::Copy(_) | Step::Comprehension => false,
        };
        objects |= closes && voucher.vouchers(stamp) == 0;
    }
    objects
}
