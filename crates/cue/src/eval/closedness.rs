//! Which fields a struct allows.
//!
//! A step of a route may close: a reference to a definition does, at every depth. Each such step on
//! the route of any of a vertex's struct literals must vouch for each of its fields, which it does by
//! lying on the route of a conjunct of that field, or of a `...`. An embedded step is excused if the
//! struct that embeds it vouches in some other way.

use std::ptr;

use super::Evaluator;
use super::fault::{Fault, Res, Severity};
use super::route::{Route, Step};
use super::structs::Shape;
use super::vertex::{Place, Vertex, each};
use crate::syntax::ast::Presence;

impl<'a> Evaluator<'a, '_> {
    pub(super) fn check_closedness(&self, vertex: &'a Vertex<'a>, shape: &'a Shape<'a>) -> Res<'a, ()> {
        let mut literals: Vec<_> = each(&shape.layouts).filter(|layout| self.holds(layout.place)).collect();
        literals.retain(|layout| refuses(layout.route, vertex.depth, self.next_stamp(), false));
        if literals.is_empty() {
            return Ok(());
        }
        for arc in each(&shape.arcs) {
            let Some(label) = arc.label().filter(|label| label.is_regular()) else { continue };
            if !self.presence(arc).is_ok_and(|presence| presence <= Presence::Required) {
                continue;
            }
            let conjuncts: Vec<_> = arc.each_conjunct().filter(|conjunct| self.holds(conjunct.place)).collect();
            let stamp = self.next_stamp();
            conjuncts
                .iter()
                .map(|conjunct| conjunct.route)
                .chain(each(&shape.openings))
                .for_each(|route| vouch(route, stamp));
            if let Some(closed) = literals.iter().find(|layout| refuses(layout.route, vertex.depth, stamp, false)) {
                let fault = self.draft(Severity::Conflict, "this field is not allowed", self.label_position(arc));
                let notes = self.store.keep_all(&[("the struct is closed at", closed.literal.pos)]);
                fault.vertex.set(Some(arc));
                return Err(self.store.keep(Fault { notes, unknown: Some((label, vertex)), ..fault }));
            }
        }
        Ok(())
    }

    /// Whether a conjunct counts, as far as can be told now.
    pub(super) fn holds(&self, place: Place<'a>) -> bool {
        match place {
            Place::Plain(_) => true,
            Place::Guarded(guard, _) => self.environments(guard).map_or(true, |all| !all.is_empty()),
        }
    }
}

fn vouch<'a>(route: &'a Route<'a>, stamp: u32) {
    let mut through: Option<&Route> = None;
    for step in route.steps() {
        match step.vouched.get() {
            (last, Some(known)) if last == stamp && through.is_some_and(|through| ptr::eq(through, known)) => return,
            (last, _) if last == stamp => return step.vouched.set((stamp, None)),
            _ => step.vouched.set((stamp, through)),
        }
        step.twin.get().into_iter().for_each(|twin| vouch(twin, stamp));
        through = Some(step);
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
        if step.twin.get().is_some_and(|twin| refuses(twin, depth, stamp, objects)) {
            return true;
        }
        let closes = match &step.step {
            Step::Reference(reference) => reference.closes,
            Step::Host(is_closed) => is_closed.get(),
            Step::Close => step.depth == depth,
            Step::Embed => {
                let (last, through) = step.before.map_or((0, None), |host| host.vouched.get());
                objects &= last != stamp || through.is_some_and(|through| ptr::eq(through, step));
                false
            }
            Step::Start | Step::Copy(_) => false,
        };
        objects |= closes && step.vouched.get().0 != stamp;
    }
    objects
}
