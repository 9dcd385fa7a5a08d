//! The operators on concrete values.

use std::cmp::Ordering;

use super::Evaluator;
use super::equality::Compared;
use super::fault::{Fault, Res};
use super::vertex::Value;
use crate::store::Pos;
use crate::syntax::ast::Op;
use crate::value::{Atom, Kinds, number};

impl<'a> Evaluator<'a, '_> {
    pub(super) fn unary(&self, op: Op, operand: Value<'a>, pos: Pos) -> Res<'a, Atom<'a>> {
        match (op, operand) {
            (Op::Not, Value::Atom(Atom::Bool(truth))) => Ok(Atom::Bool(!truth)),
            (Op::Add, Value::Atom(atom)) if atom.kind().meets(Kinds::NUMBER) => Ok(atom),
            (Op::Subtract, Value::Atom(atom)) if let Some(exact) = number::decimal(atom) => Ok(
                number::from_decimal(self.store, &-exact, atom.kind() == Kinds::INT),
            ),
            _ => Err(self.conflict(
                &format!("`{}` cannot take {}", op.text(), self.kinds(operand)),
                pos,
            )),
        }
    }

    pub fn binary(&self, op: Op, left: Value<'a>, right: Value<'a>, pos: Pos) -> Res<'a, Atom<'a>> {
        if op.compares() {
            return self.compare(op, left, right, pos).map(Atom::Bool);
        }
        // The right side is always evaluated, but its kind does not matter once the left has decided.
        if let (Op::And, Value::Atom(decided @ Atom::Bool(false)))
        | (Op::Or, Value::Atom(decided @ Atom::Bool(true))) = (op, left)
        {
            return Ok(decided);
        }
        let (Value::Atom(a), Value::Atom(b)) = (left, right) else {
            return Err(self.mismatch(op, left, right, pos));
        };
        let like = |model: Atom, bytes: &[u8]| match model {
            Atom::String(_) => Atom::String(self.store.text(&String::from_utf8_lossy(bytes))),
            _ => Atom::Bytes(self.store.keep_all(bytes)),
        };
        match (op, a, b) {
            (Op::And | Op::Or, Atom::Bool(_), Atom::Bool(_)) => Ok(b),
            (Op::Add, ..)
                if let (Some(first), Some(second), true) =
                    (a.bytes(), b.bytes(), a.kind() == b.kind()) =>
            {
                self.within(base::check_bytes(first.len() + second.len()), pos)?;
                Ok(like(a, &[first, second].concat()))
            }
            (Op::Multiply, text, Atom::Int(count @ 0..))
            | (Op::Multiply, Atom::Int(count @ 0..), text)
                if let Some(bytes) = text.bytes() =>
            {
                self.within(
                    base::check_bytes(bytes.len().saturating_mul(count as usize)),
                    pos,
                )?;
                Ok(like(text, &bytes.repeat(count as usize)))
            }
            _ => match number::arithmetic(self.store, op, a, b) {
                Some(result) => result.map_err(|cause| self.conflict(cause, pos)),
                None => Err(self.mismatch(op, left, right, pos)),
            },
        }
    }

    pub(super) fn compare(
        &self,
        op: Op,
        left: Value<'a>,
        right: Value<'a>,
        pos: Pos,
    ) -> Res<'a, bool> {
        let order = match (op, left, right) {
            (Op::Equal | Op::NotEqual, Value::Atom(a), Value::Atom(b)) => {
                return Ok(a.compare(b).is_some_and(Ordering::is_eq) == (op == Op::Equal));
            }
            (Op::Equal | Op::NotEqual, ..) => {
                return Ok(self.is_equal(left, right, Compared::Regular, pos)? == (op == Op::Equal));
            }
            (Op::Match | Op::NotMatch, Value::Atom(text), Value::Atom(Atom::String(pattern)))
                if let Some(text) = text.bytes() =>
            {
                return Ok(self.regexp(pattern, pos)?.is_match(text) == (op == Op::Match));
            }
            (_, Value::Atom(a), Value::Atom(b)) if a.kind().meets(Kinds::NUMBER | Kinds::TEXT) => {
                a.compare(b)
            }
            _ => None,
        };
        match (op, order) {
            (Op::Less, Some(order)) => Ok(order.is_lt()),
            (Op::LessOrEqual, Some(order)) => Ok(order.is_le()),
            (Op::Greater, Some(order)) => Ok(order.is_gt()),
            (Op::GreaterOrEqual, Some(order)) => Ok(order.is_ge()),
            _ => Err(self.mismatch(op, left, right, pos)),
        }
    }

    fn mismatch(&self, op: Op, left: Value<'a>, right: Value<'a>, pos: Pos) -> &'a Fault<'a> {
        let (left, right) = (self.kinds(left), self.kinds(right));
        let hint = match op {
            Op::Add if left | right == Kinds::LIST => "; use `list.Concat`",
            Op::Multiply if left | right == Kinds::LIST | Kinds::INT => "; use `list.Repeat`",
            _ => "",
        };
        self.conflict(
            &format!("`{}` cannot take {left} and {right}{hint}", op.text()),
            pos,
        )
    }
}
