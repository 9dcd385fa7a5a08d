//! Expressions whose result is computed from concrete operands.

use super::Evaluator;
use super::fault::{Fault, Res, Severity, Wait};
use super::vertex::{Outcome, Site, Value, Vertex};
use crate::store::Pos;
use crate::syntax::ast::{Expr, Item, ListLiteral, Node, Op};
use crate::value::{Atom, Kinds};

impl<'a> Evaluator<'a, '_> {
    /// An atom, or the vertex of a struct or a list.
    pub fn operand(&self, expr: &'a Expr<'a>, site: Site<'a>) -> Res<'a, Value<'a>> {
        self.concrete(self.argument(expr, site)?)
    }

    /// Evaluates no more than it takes to tell an atom from a vertex.
    fn argument(&self, expr: &'a Expr<'a>, site: Site<'a>) -> Res<'a, Value<'a>> {
        match expr.meaning() {
            Node::Atom(atom) => Ok(Value::Atom(atom)),
            Node::Slice(..)
            | Node::Call(..)
            | Node::Unary(..)
            | Node::Binary(..)
            | Node::Interpolation(_) => Ok(match self.compute(expr, site)? {
                Node::Atom(atom) => Value::Atom(atom),
                node => Value::Vertex(self.inline(self.store.expr(node, expr.pos), site)),
            }),
            _ => Ok(self.target(expr, site)?.value),
        }
    }

    pub fn vertex_of(&self, expr: &'a Expr<'a>, site: Site<'a>) -> Res<'a, &'a Vertex<'a>> {
        Ok(match self.target(expr, site)?.value {
            Value::Vertex(vertex) => vertex,
            Value::Atom(_) => self.inline(expr, site),
        })
    }

    pub(super) fn compute(&self, expr: &'a Expr<'a>, site: Site<'a>) -> Res<'a, Node<'a>> {
        let (_level, pos) = (self.enter(expr.pos)?, expr.pos);
        let operand = |expr: &'a Expr<'a>| match expr.meaning() {
            Node::Type(kinds) => Err(self.conflict(
                &format!("an operand must be concrete, and this is `{kinds}`"),
                expr.pos,
            )),
            _ => self.operand(expr, site),
        };
        match expr.meaning() {
            Node::Unary(op, limit) if op.compares() => {
                self.bound(op, operand(limit)?, pos).map(Node::Check)
            }
            Node::Unary(op, only) => self.unary(op, operand(only)?, pos).map(Node::Atom),
            Node::Binary(
                op @ (Op::Equal | Op::NotEqual),
                Expr {
                    node: Node::Bottom, ..
                },
                tested,
            )
            | Node::Binary(
                op @ (Op::Equal | Op::NotEqual),
                tested,
                Expr {
                    node: Node::Bottom, ..
                },
            ) => Ok(Node::Atom(Atom::Bool(
                self.exists(tested, site)? == (op == Op::NotEqual),
            ))),
            Node::Binary(op, left, right) => match (operand(left), operand(right)) {
                (Err(_), Err(fault)) if fault.is_conflict() => Err(fault),
                (left, right) => self.binary(op, left?, right?, pos).map(Node::Atom),
            },
            Node::Interpolation(parts) => self.interpolate(parts, site, pos).map(Node::Atom),
            Node::Slice(of, bounds) => self.slice(self.operand(of, site)?, bounds, site, pos),
            Node::Call(callee, arguments) => {
                let function = self.callee(callee, site)?;
                let values = arguments.iter().map(|argument| match argument.node {
                    Node::Interpolation(_) if function.name == "error" => {
                        Ok(Value::Vertex(self.inline(argument, site)))
                    }
                    _ => self.argument(argument, site),
                });
                function.call(
                    self,
                    self.store.keep_all(&values.collect::<Res<Vec<_>>>()?),
                    site,
                    pos,
                )
            }
            node => Ok(node),
        }
    }

    /// `x != _|_`
    fn exists(&self, expr: &'a Expr<'a>, site: Site<'a>) -> Res<'a, bool> {
        let base = std::iter::successors(Some(expr), |expr| {
            if let Node::Select(of, _) = expr.node {
                Some(of)
            } else {
                None
            }
        });
        let unified = base
            .skip(1)
            .last()
            .filter(|base| matches!(base.node, Node::Unify(_)));
        let checked = unified.map_or(Ok(()), |base| self.verify(self.inline(base, site)));
        let found = checked.and_then(|()| self.argument(expr, site)).and_then(|value| {
            let Value::Vertex(vertex) = value else { return Ok(true) };
            let state = self.resolved(vertex).1;
            let awaits_asker =
                state.fault.get().is_some_and(|fault| matches!(fault.severity, Severity::Waiting(_, Wait::OwnResult)));
            if awaits_asker || matches!(state.outcome.get(), Outcome::Several { defaults, .. } if defaults != 1) {
                return Ok(true);
            }
            let (vertex, state) = self.defaulted(vertex)?;
            let scalar = state.scalar.get();
            match scalar.atom {
                None if !state.is_settled.get() && state.shape.get().is_none() => Err(self.wait_for(vertex, state)),
                None if !scalar.kinds.meets(Kinds::COMPOSITE) => Ok(false),
                _ => self.verify(vertex).map(|()| true),
            }
        });
        match found {
            Err(Fault {
                severity: Severity::Waiting(_, Wait::OwnResult),
                unknown,
                ..
            }) => {
                for &(label, of) in unknown.iter() {
                    self.assume_absent(label, of);
                }
                Ok(false)
            }
            Err(fault) if fault.waits_for().is_none() => Ok(false),
            _ => found,
        }
    }

    fn interpolate(&self, parts: &[&'a Expr<'a>], site: Site<'a>, pos: Pos) -> Res<'a, Atom<'a>> {
        let mut text = Vec::new();
        for part in parts {
            match self.operand(part, site)? {
                Value::Atom(atom) if let Some(bytes) = atom.bytes() => {
                    text.extend_from_slice(bytes)
                }
                Value::Atom(atom) if atom != Atom::Null => text.extend(atom.to_string().bytes()),
                other => {
                    return Err(self.wrong_kind(
                        "only a string, bytes, a number or a bool can be interpolated",
                        other,
                        part.pos,
                    ));
                }
            }
            self.within(base::check_bytes(text.len()), pos)?;
        }
        Ok(match parts[0].node {
            Node::Atom(Atom::Bytes(_)) => Atom::Bytes(self.store.keep_all(&text)),
            _ => Atom::String(self.store.text(&String::from_utf8_lossy(&text))),
        })
    }

    fn slice(
        &self,
        of: Value<'a>,
        bounds: &[Option<&'a Expr<'a>>; 2],
        site: Site<'a>,
        pos: Pos,
    ) -> Res<'a, Node<'a>> {
        let range = |length: usize| {
            let [low, high] = [(bounds[0], 0), (bounds[1], length)].map(|(bound, unset)| {
                bound.map_or(Ok(unset), |bound| match self.operand(bound, site)? {
                    Value::Atom(Atom::Int(index @ 0..)) => Ok(index as usize),
                    other => Err(self.wrong_kind(
                        "a slice's bound must be an int from 0 up",
                        other,
                        bound.pos,
                    )),
                })
            });
            let range =
                Some(low?..high?).filter(|range| range.start <= range.end && range.end <= length);
            range.ok_or_else(|| {
                self.conflict(&format!("the slice does not fit a length of {length}"), pos)
            })
        };
        match of {
            Value::Atom(Atom::Bytes(bytes)) => {
                Ok(Node::Atom(Atom::Bytes(&bytes[range(bytes.len())?])))
            }
            Value::Vertex(list) if self.kinds(of) == Kinds::LIST => {
                let items = self.items(list)?;
                Ok(self.list(
                    items[range(items.len())?]
                        .iter()
                        .map(|item| Node::Vertex(item)),
                    pos,
                ))
            }
            _ => Err(self.wrong_kind("only a list or bytes can be sliced", of, pos)),
        }
    }

    pub fn list(&self, items: impl IntoIterator<Item = Node<'a>>, pos: Pos) -> Node<'a> {
        let items: Vec<_> = items
            .into_iter()
            .map(|node| Item::Value(self.store.expr(node, pos)))
            .collect();
        Node::List(self.store.keep(ListLiteral {
            items: self.store.keep_all(&items),
            rest: None,
        }))
    }
}
