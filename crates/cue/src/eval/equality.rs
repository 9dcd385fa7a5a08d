//! Two kinds of sameness: of data, for `==`, and of alternatives, so that `a | a` is `a`.

use std::ptr;

use super::Evaluator;
use super::fault::Res;
use super::structs::Shape;
use super::vertex::{Outcome, State, Value, Vertex, each};
use crate::store::Pos;
use crate::syntax::ast::Presence;
use crate::value::Kinds;

/// The fields that count in a comparison.
#[derive(Clone, Copy, PartialEq)]
pub enum Compared {
    Regular,
    /// Hidden fields and definitions too.
    All,
}

impl<'a> Evaluator<'a, '_> {
    /// Here `1` differs from `1.0`: only two bare numbers around `==` compare across kinds.
    pub fn is_equal(
        &self,
        a: Value<'a>,
        b: Value<'a>,
        compared: Compared,
        pos: Pos,
    ) -> Res<'a, bool> {
        let _level = self.enter(pos)?;
        let (a, b) = match (self.concrete(a)?, self.concrete(b)?) {
            (Value::Atom(a), Value::Atom(b)) => return Ok(a == b),
            (a @ Value::Vertex(first), b @ Value::Vertex(second))
                if self.kinds(a) == self.kinds(b) =>
            {
                (first, second)
            }
            _ => return Ok(false),
        };
        let is_list = self.kinds(Value::Vertex(a)) == Kinds::LIST;
        let children = |of| {
            if is_list {
                self.items(of)
            } else {
                self.members(of)
            }
        };
        let (mut first, mut second) = (children(a)?, children(b)?);
        for side in [&mut first, &mut second] {
            side.sort_by_key(|child| child.label().map(|label| label.text));
        }
        for (a, b) in first.iter().zip(&second) {
            if a.key != b.key
                || !self.is_equal(Value::Vertex(a), Value::Vertex(b), compared, pos)?
            {
                return Ok(false);
            }
        }
        Ok(first.len() == second.len()
            && (compared == Compared::Regular || self.hides_the_same(a, b)))
    }

    fn hides_the_same(&self, a: &'a Vertex<'a>, b: &'a Vertex<'a>) -> bool {
        let hidden = |of| {
            self.children(self.expand(of))
                .filter(|child| child.label().is_some_and(|label| !label.is_regular()))
        };
        hidden(a).count() == hidden(b).count()
            && hidden(a).all(|this| {
                hidden(b).any(|that| this.key == that.key && self.is_identical(this, that))
            })
    }

    pub(super) fn is_identical(&self, a: &'a Vertex<'a>, b: &'a Vertex<'a>) -> bool {
        let ((a, first), (b, second)) = (self.resolved(a), self.resolved(b));
        if ptr::eq(a, b) {
            return true;
        } else if self.enter(Pos::NONE).is_err() || first.level.get() + second.level.get() > 0 {
            return false;
        }
        match (
            first.fault.get(),
            second.fault.get(),
            first.outcome.get(),
            second.outcome.get(),
        ) {
            (None, None, Outcome::Own, Outcome::Own) => {
                first.has_scalar_of(second) && self.has_same_members(first, second)
            }
            (
                None,
                None,
                Outcome::Several {
                    trials: these,
                    defaults,
                },
                Outcome::Several {
                    trials: those,
                    defaults: count,
                },
            ) => {
                let has_twin = |(index, this): (usize, &&'a Vertex<'a>)| {
                    let peers = if index < defaults {
                        &those[..count]
                    } else {
                        &those[count..]
                    };
                    peers.iter().any(|that| self.is_identical(this, that))
                };
                these.len() == those.len()
                    && defaults == count
                    && these.iter().enumerate().all(has_twin)
            }
            (Some(this), Some(that), ..) => this.pos == that.pos,
            _ => false,
        }
    }

    fn has_same_members(&self, first: &State<'a>, second: &State<'a>) -> bool {
        let (Some(these), Some(those)) = (first.shape.get(), second.shape.get()) else {
            return first.scalar.get().atom.is_some()
                || first.shape.get().is_none() && second.shape.get().is_none();
        };
        let _level = self.enter(Pos::NONE);
        let presence = |arc| self.presence(arc).unwrap_or(Presence::Absent);
        let count = |shape: &'a Shape<'a>| {
            each(&shape.arcs)
                .filter(|arc| presence(arc) != Presence::Absent)
                .count()
        };
        let has_twin = |this: &'a Vertex<'a>| match (
            presence(this),
            this.label().and_then(|label| self.find_arc(those, label)),
        ) {
            (Presence::Absent, _) => true,
            // What is optional may be recursive, so it is not looked into.
            (Presence::Optional, Some(that)) => presence(that) == Presence::Optional,
            (own, that) => {
                that.is_some_and(|that| presence(that) == own && self.is_identical(this, that))
            }
        };
        these.closed_at.get().is_some() == those.closed_at.get().is_some()
            && these.items.borrow().len() == those.items.borrow().len()
            && count(these) == count(those)
            && each(&these.arcs).all(has_twin)
            && each(&these.items)
                .zip(each(&those.items))
                .all(|(this, that)| self.is_identical(this, that))
    }
}

impl<'a> State<'a> {
    pub(super) fn has_scalar_of(&self, other: &Self) -> bool {
        let (this, that) = (self.scalar.get(), other.scalar.get());
        let covers = |a: super::constraints::Scalar<'a>, b: super::constraints::Scalar<'a>| {
            a.checks
                .iter()
                .all(|check| b.checks.iter().any(|other| other.is_like(check)))
        };
        let is_concrete = this.atom.is_some() || self.shape.get().is_some();
        this.kinds == that.kinds
            && this.atom == that.atom
            && (is_concrete || covers(this, that) && covers(that, this))
    }
}
