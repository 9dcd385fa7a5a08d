//! What is known of a value apart from its members: kinds, an atom, bounds and validators.

use std::cmp::Ordering;

use super::Evaluator;
use super::fault::{Fault, Res};
use super::route::Route;
use super::vertex::{Chain, Outcome, State, Value, Vertex};
use crate::library::Builtin;
use crate::store::Pos;
use crate::syntax::ast::Op;
use crate::value::{Atom, Kinds};

#[derive(Clone, Copy)]
pub struct Scalar<'a> {
    pub kinds: Kinds,
    pub atom: Option<Atom<'a>>,
    /// Of the atom, or else of what last narrowed the kinds.
    pub pos: Pos,
    pub checks: Chain<'a, &'a Check<'a>>,
}

pub struct Check<'a> {
    pub test: Test<'a>,
    pub pos: Pos,
    /// The route of a validator that stands for schemas of its own, and so closes nothing.
    pub opening: Option<&'a Route<'a>>,
}

#[derive(Clone, Copy)]
pub enum Test<'a> {
    Bound(Op, Value<'a>),
    /// A validator, with all arguments but the first.
    Call(&'static Builtin, &'a [Value<'a>]),
}

impl Scalar<'_> {
    pub const ANY: Self = Self {
        kinds: Kinds::ALL,
        atom: None,
        pos: Pos::NONE,
        checks: Chain::EMPTY,
    };
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn narrow(&self, vertex: &'a Vertex<'a>, state: &State<'a>, kinds: Kinds, pos: Pos) {
        let known = state.scalar.get();
        if !known.kinds.meets(kinds) {
            self.fail(vertex, state, self.clash(known, &kinds.to_string(), pos));
        } else if known.kinds & kinds != known.kinds {
            state.scalar.set(Scalar {
                kinds: known.kinds & kinds,
                pos,
                ..known
            });
        }
    }

    pub(super) fn add_atom(
        &self,
        vertex: &'a Vertex<'a>,
        state: &State<'a>,
        atom: Atom<'a>,
        pos: Pos,
    ) {
        let known = state.scalar.get();
        if !known.allows(atom) {
            self.fail(vertex, state, self.clash(known, &self.show(atom), pos));
        } else if known.atom.is_none() {
            state.scalar.set(Scalar {
                kinds: atom.kind(),
                atom: Some(atom),
                pos,
                ..known
            });
        }
    }

    pub(super) fn clash(&self, known: Scalar<'a>, new: &str, pos: Pos) -> &'a Fault<'a> {
        let old = known
            .atom
            .map_or_else(|| known.kinds.to_string(), |atom| self.show(atom));
        self.noted(
            self.conflict(&format!("{new} conflicts with {old}"), pos),
            "the other is at",
            known.pos,
        )
    }

    pub(super) fn bound(&self, op: Op, limit: Value<'a>, pos: Pos) -> Res<'a, &'a Check<'a>> {
        let allowed = match op {
            Op::Equal | Op::NotEqual => Kinds::ALL,
            Op::Match | Op::NotMatch => Kinds::TEXT,
            _ => Kinds::NUMBER | Kinds::TEXT,
        };
        match self.kinds(limit).meets(allowed) {
            true => Ok(self.store.keep(Check {
                test: Test::Bound(op, limit),
                pos,
                opening: None,
            })),
            false => Err(self.wrong_kind(&format!("`{}` needs {allowed}", op.text()), limit, pos)),
        }
    }

    pub(super) fn add_check(
        &self,
        vertex: &'a Vertex<'a>,
        state: &State<'a>,
        check: &'a Check<'a>,
    ) {
        let kinds = match check.test {
            Test::Bound(Op::NotEqual, Value::Atom(Atom::Null)) => Kinds::ALL.without(Kinds::NULL),
            Test::Bound(_, limit) if self.kinds(limit).meets(Kinds::NUMBER) => Kinds::NUMBER,
            Test::Bound(_, limit) => self.kinds(limit),
            Test::Call(function, _) => function.validates,
        };
        self.narrow(vertex, state, kinds, check.pos);
        let known = state.scalar.get();
        if !known.checks.iter().any(|other| other.is_like(check)) {
            state.scalar.set(Scalar {
                checks: known.checks.with(self.store, check),
                ..known
            });
        }
    }

    /// Holds the atom against the checks, or else the bounds against each other.
    pub(super) fn check_scalar(&self, vertex: &'a Vertex<'a>, state: &State<'a>) -> Res<'a, ()> {
        let Scalar {
            kinds,
            atom,
            pos,
            checks,
        } = state.scalar.get();
        if checks.is_empty() || state.is_broken() {
            return Ok(());
        } else if let Some(atom) = atom {
            return checks
                .iter()
                .try_for_each(|check| self.apply_check(check, Value::Atom(atom), vertex, pos));
        }
        let bounds = |ops: [Op; 2]| {
            checks.iter().filter_map(move |check| match check.test {
                Test::Bound(op, Value::Atom(limit)) if ops.contains(&op) => {
                    Some((check, op == ops[0], limit))
                }
                _ => None,
            })
        };
        for (lower, excludes_low, low) in bounds([Op::Greater, Op::GreaterOrEqual]) {
            for (upper, excludes_high, high) in bounds([Op::Less, Op::LessOrEqual]) {
                let has_room = match (low, high) {
                    (Atom::Int(low), Atom::Int(high)) if kinds == Kinds::INT => {
                        i128::from(low) + i128::from(excludes_low)
                            <= i128::from(high) - i128::from(excludes_high)
                    }
                    _ if excludes_low || excludes_high => low.compare(high) == Some(Ordering::Less),
                    _ => low.compare(high) != Some(Ordering::Greater),
                };
                if !has_room {
                    let message = format!(
                        "no value is both {} and {}",
                        self.spell(lower),
                        self.spell(upper)
                    );
                    return Err(self.noted(
                        self.conflict(&message, lower.pos),
                        "the other is at",
                        upper.pos,
                    ));
                }
            }
        }
        Ok(())
    }

    pub(super) fn apply_check(
        &self,
        check: &Check<'a>,
        value: Value<'a>,
        vertex: &'a Vertex<'a>,
        pos: Pos,
    ) -> Res<'a, ()> {
        let passes = match check.test {
            Test::Bound(op, limit) => self.compare(op, value, limit, check.pos),
            Test::Call(function, rest) => {
                function.accepts(self, value, rest, self.outside(vertex), check.pos)
            }
        };
        match passes {
            Ok(true) => Ok(()),
            Ok(false) => {
                let fault = self.conflict(
                    &format!(
                        "{} does not satisfy {}",
                        self.show_value(value),
                        self.spell(check)
                    ),
                    pos,
                );
                Err(self.noted(fault, "the constraint is at", check.pos))
            }
            Err(fault) => Err(self.noted(fault, "the value is at", pos)),
        }
    }

    /// Whether an atom would unify with a settled vertex.
    pub fn admits(&self, vertex: &'a Vertex<'a>, atom: Atom<'a>) -> bool {
        let (vertex, state) = self.resolved(vertex);
        if let Outcome::Several { trials, .. } = state.outcome.get() {
            return trials.iter().any(|trial| self.admits(trial, atom));
        }
        let scalar = state.scalar.get();
        let passes = |check| {
            self.apply_check(check, Value::Atom(atom), vertex, Pos::NONE)
                .is_ok()
        };
        state.fault.get().is_none() && scalar.allows(atom) && scalar.checks.iter().all(passes)
    }

    /// `admits` cannot tell a malformed regular expression from one that does not match.
    pub(super) fn check_regexps(&self, vertex: &'a Vertex<'a>) -> Res<'a, ()> {
        let state = self.resolved(vertex).1;
        if let Outcome::Several { trials, .. } = state.outcome.get() {
            return trials
                .iter()
                .try_for_each(|trial| self.check_regexps(trial));
        }
        state
            .scalar
            .get()
            .checks
            .iter()
            .try_for_each(|check| match check.test {
                Test::Bound(Op::Match | Op::NotMatch, Value::Atom(Atom::String(pattern))) => {
                    self.regexp(pattern, check.pos).map(drop)
                }
                _ => Ok(()),
            })
    }

    /// Those of a vertex that is resolved already, or of an atom.
    pub fn kinds(&self, value: Value<'a>) -> Kinds {
        match value {
            Value::Atom(atom) => atom.kind(),
            Value::Vertex(vertex) => self.resolved(vertex).1.scalar.get().kinds,
        }
    }

    pub fn wrong_kind(&self, rule: &str, found: Value<'a>, pos: Pos) -> &'a Fault<'a> {
        self.conflict(&format!("{rule}, and this is {}", self.kinds(found)), pos)
    }

    /// `int & >0`
    pub(super) fn describe(&self, vertex: &'a Vertex<'a>) -> String {
        let scalar = self.resolved(vertex).1.scalar.get();
        let parts = || {
            [scalar.kinds.to_string()]
                .into_iter()
                .chain(scalar.checks.iter().map(|check| self.spell(check)))
        };
        scalar.atom.map_or_else(
            || parts().collect::<Vec<_>>().join(" & "),
            |atom| self.show(atom),
        )
    }

    fn show_value(&self, value: Value<'a>) -> String {
        match value {
            Value::Atom(atom) => self.show(atom),
            Value::Vertex(_) => format!("the {}", self.kinds(value)),
        }
    }

    fn spell(&self, check: &Check<'a>) -> String {
        match check.test {
            Test::Bound(op, limit) => format!("{}{}", op.text(), self.show_value(limit)),
            Test::Call(function, [Value::Atom(only)]) => {
                format!("{}({})", function.name, self.show(*only))
            }
            Test::Call(function, _) => function.name.into(),
        }
    }
}

impl<'a> Scalar<'a> {
    pub fn allows(&self, atom: Atom<'a>) -> bool {
        self.kinds.meets(atom.kind()) && self.atom.is_none_or(|known| known == atom)
    }
}

impl Check<'_> {
    pub fn is_like(&self, other: &Self) -> bool {
        let is_same = |a: &Value, b: &Value| match (a, b) {
            (Value::Atom(a), Value::Atom(b)) => a == b,
            _ => false,
        };
        std::ptr::eq(self, other)
            || match (self.test, other.test) {
                (Test::Bound(a, low), Test::Bound(b, high)) => a == b && is_same(&low, &high),
                (Test::Call(a, first), Test::Call(b, second)) => {
                    std::ptr::eq(a, b) && first.iter().zip(second).all(|(a, b)| is_same(a, b))
                }
                _ => false,
            }
    }
}
