//! Tells recursion that ends from a structural cycle, which does not.

use std::ptr;

use super::route::{Route, Step};
use super::vertex::{Key, State, Vertex, each};
use crate::syntax::ast::{Decl, Presence};

#[derive(PartialEq)]
pub enum Recursion {
    None,
    /// It goes only as far as data reaches, or as a comprehension lets it.
    Bounded,
    Endless,
}

/// What it would mean to copy `target` into `vertex`, for a reference that came by `route`.
pub fn classify<'a>(
    route: &'a Route<'a>,
    target: &'a Vertex<'a>,
    vertex: &'a Vertex<'a>,
    state: &State<'a>,
) -> Recursion {
    let named = || {
        vertex
            .ancestors()
            .take_while(|below| below.key != Key::None)
    };
    let is_ancestor = named()
        .filter_map(|below| below.parent)
        .any(|owner| owner.is(target));
    let last = route.steps().find(|step| step.leads_to(target));
    if !is_ancestor && last.is_none_or(|last| is_handed_in(route, last)) {
        return Recursion::None;
    }
    let is_own = |route| last.is_some_and(|last| passes(route, last));
    let has_data = state
        .literals
        .get()
        .iter()
        .any(|literal| !literal.is_cyclic && !is_own(literal));
    let is_bounded = last.is_some_and(|last| {
        let is_call = !state.literals.get().is_empty()
            && since(route, last).any(|step| matches!(step.step, Step::Comprehension));
        is_call
            || named()
                .take_while(|below| below.depth > last.depth)
                .any(|below| !is_made_by(below, is_own))
    });
    if has_data || is_bounded {
        Recursion::Bounded
    } else {
        Recursion::Endless
    }
}

/// A struct that is being worked on may need a copy of itself, as in `S={for x in (S & {}).a {…}}`. That copy has
/// the same need, and so on. The third such copy in a row waits for the first struct, whose level this gives.
pub fn copied_again<'a>(
    route: &'a Route<'a>,
    target: &'a Vertex<'a>,
    vertex: &'a Vertex<'a>,
) -> Option<u32> {
    let level_if_around = |outer: &'a Vertex<'a>, copy: &'a Vertex<'a>| {
        let level = outer.state.get()?.level.get();
        let is_around =
            level != 0 && !copy.is_rooted && copy.ancestors().any(|above| above.is(outer));
        is_around.then_some(level)
    };
    let originals_of = |copy: &'a Vertex<'a>| {
        route.steps().filter_map(move |step| match step.step {
            Step::Reference(made) if made.from.is(copy) => {
                Some((made.target, level_if_around(made.target, copy)?))
            }
            _ => None,
        })
    };
    level_if_around(target, vertex)?;
    originals_of(target)
        .flat_map(|(earlier, _)| originals_of(earlier))
        .map(|(_, level)| level)
        .min()
}

fn passes<'a>(route: &'a Route<'a>, step: &Route<'a>) -> bool {
    route.steps().any(|other| ptr::eq(other, step))
}

fn since<'a>(route: &'a Route<'a>, last: &'a Route<'a>) -> impl Iterator<Item = &'a Route<'a>> {
    route.steps().take_while(move |step| !ptr::eq(*step, last))
}

/// In `T & {x: T}`, `T`'s own mention of `x` leads to `T` again. But it does so through a conjunct
/// that was handed in from outside, and there are only so many of those.
fn is_handed_in<'a>(route: &'a Route<'a>, last: &'a Route<'a>) -> bool {
    let (Step::Reference(earlier), mut copied) = (&last.step, None) else {
        return false;
    };
    since(route, last).any(|step| {
        let own = std::mem::replace(
            &mut copied,
            if let Step::Copy(own) = step.step {
                Some(own)
            } else {
                None
            },
        );
        let Step::Reference(later) = step.step else {
            return false;
        };
        !own.is_some_and(|own| passes(own, last))
            && later.anchor.ancestors().any(|outer| outer.is(earlier.from))
    })
}

/// Whether the conjuncts on certain routes are enough for a field or an item to be there. They are
/// not if they only give an optional field, a pattern or a list's tail.
fn is_made_by<'a>(child: &'a Vertex<'a>, counts: impl Fn(&'a Route<'a>) -> bool) -> bool {
    let Some(shape) = child
        .parent
        .and_then(|owner| owner.state.get()?.shape.get())
    else {
        return true;
    };
    let Some(label) = child.label() else {
        return !each(&shape.rests).any(|rest| counts(rest.route));
    };
    let declares = |decl: &Decl<'a>| match decl {
        Decl::Field(field) => field.label == label && field.presence == Presence::Member,
        other => matches!(other, Decl::Dynamic(_, Presence::Member)),
    };
    each(&shape.layouts)
        .any(|layout| layout.literal.decls.iter().any(declares) && counts(layout.route))
}
