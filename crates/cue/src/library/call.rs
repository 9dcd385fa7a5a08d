//! A call of a builtin: its arguments by type, and its result from Rust's types.

use std::fmt::Display;

use bigdecimal::BigDecimal;
use num_bigint::BigInt;

use crate::data::{self, Data};
use crate::eval::{Check, Evaluator, Fault, Res, Site, Test, Value, Vertex};
use crate::store::Pos;
use crate::syntax::ast::Node;
use crate::value::{Atom, Kinds, number};

pub type Outcome<'a> = Res<'a, Node<'a>>;
type Body = for<'a, 'c> fn(&Call<'a, 'c>) -> Outcome<'a>;

pub struct Builtin {
    pub name: &'static str,
    pub arity: usize,
    /// How many arguments may follow those.
    pub optional: usize,
    /// For a function that gives a bool: the kinds that it validates when its first argument is left out.
    pub validates: Kinds,
    body: Body,
}

pub const fn function(name: &'static str, arity: usize, body: Body) -> Builtin {
    Builtin {
        name,
        arity,
        optional: 0,
        validates: Kinds::NONE,
        body,
    }
}

pub const fn validator(name: &'static str, arity: usize, validates: Kinds, body: Body) -> Builtin {
    Builtin {
        name,
        arity,
        optional: 0,
        validates,
        body,
    }
}

pub struct Call<'a, 'c> {
    pub ev: &'c Evaluator<'a, 'c>,
    name: &'static str,
    pub arguments: &'c [Value<'a>],
    pub is_validating: bool,
    pub site: Site<'a>,
    pub pos: Pos,
}

impl Builtin {
    pub const fn with_optional(self) -> Self {
        Self {
            optional: 1,
            ..self
        }
    }

    pub fn call<'a>(
        &'static self,
        ev: &Evaluator<'a, '_>,
        arguments: &'a [Value<'a>],
        site: Site<'a>,
        pos: Pos,
    ) -> Outcome<'a> {
        if self.validates != Kinds::NONE && arguments.len() + 1 == self.arity {
            let opening = (self.validates == Kinds::ALL).then_some(site.route);
            Ok(Node::Check(ev.store.keep(Check {
                test: Test::Call(self, arguments),
                pos,
                opening,
            })))
        } else if (self.arity..=self.arity + self.optional).contains(&arguments.len()) {
            (self.body)(&Call {
                ev,
                name: self.name,
                arguments,
                is_validating: false,
                site,
                pos,
            })
        } else {
            Err(ev.conflict(
                &format!(
                    "`{}` takes {} arguments, not {}",
                    self.name,
                    self.arity,
                    arguments.len()
                ),
                pos,
            ))
        }
    }

    pub fn accepts<'a>(
        &self,
        ev: &Evaluator<'a, '_>,
        value: Value<'a>,
        rest: &[Value<'a>],
        site: Site<'a>,
        pos: Pos,
    ) -> Res<'a, bool> {
        let call = Call {
            ev,
            name: self.name,
            arguments: &[&[value], rest].concat(),
            is_validating: true,
            site,
            pos,
        };
        Ok(matches!((self.body)(&call)?, Node::Atom(Atom::Bool(true))))
    }
}

impl<'a> Call<'a, '_> {
    pub fn fail(&self, cause: impl Display) -> &'a Fault<'a> {
        self.ev
            .conflict(&format!("`{}`: {cause}", self.name), self.pos)
    }

    pub fn refuse(&self, what: &str) -> &'a Fault<'a> {
        self.ev.refuse(&format!("`{}`{what}", self.name), self.pos)
    }

    /// Fails unless there is a value.
    pub fn need<T>(&self, found: Option<T>, cause: &str) -> Res<'a, T> {
        found.ok_or_else(|| self.fail(cause))
    }

    /// Reaching a limit ends the run.
    pub fn bounded<T>(&self, result: Result<T, impl Into<base::Diagnostic>>) -> Res<'a, T> {
        result.map_err(|error| self.ev.abort(error, self.pos))
    }

    pub fn typed<T>(
        &self,
        value: Value<'a>,
        wanted: &str,
        take: impl FnOnce(Value<'a>) -> Option<T>,
    ) -> Res<'a, T> {
        let value = self.ev.concrete(value)?;
        take(value).ok_or_else(|| {
            self.ev
                .wrong_kind(&format!("`{}` needs {wanted}", self.name), value, self.pos)
        })
    }

    pub fn atom<T>(
        &self,
        value: Value<'a>,
        wanted: &str,
        take: impl FnOnce(Atom<'a>) -> Option<T>,
    ) -> Res<'a, T> {
        self.typed(value, wanted, |value| {
            if let Value::Atom(atom) = value {
                take(atom)
            } else {
                None
            }
        })
    }

    pub fn text_of(&self, value: Value<'a>) -> Res<'a, &'a str> {
        self.atom(value, "a string", |atom| {
            if let Atom::String(text) = atom {
                Some(text)
            } else {
                None
            }
        })
    }

    pub fn items_of(&self, value: Value<'a>) -> Res<'a, Vec<&'a Vertex<'a>>> {
        self.ev.items(self.composite(value, Kinds::LIST)?)
    }

    pub fn composite(&self, value: Value<'a>, kind: Kinds) -> Res<'a, &'a Vertex<'a>> {
        self.typed(value, &format!("a {kind}"), |value| match value {
            Value::Vertex(vertex) if self.ev.kinds(value) == kind => Some(vertex),
            _ => None,
        })
    }

    pub fn text(&self, index: usize) -> Res<'a, &'a str> {
        self.text_of(self.arguments[index])
    }

    pub fn bytes(&self, index: usize) -> Res<'a, &'a [u8]> {
        self.atom(self.arguments[index], "a string or bytes", Atom::bytes)
    }

    pub fn int(&self, index: usize) -> Res<'a, i64> {
        self.atom(self.arguments[index], "an int", |atom| {
            if let Atom::Int(whole) = atom {
                Some(whole)
            } else {
                None
            }
        })
    }

    pub fn count(&self, index: usize) -> Res<'a, usize> {
        self.need(
            self.int(index)?.try_into().ok(),
            "a count or an index cannot be negative",
        )
    }

    /// Go's way: a negative number means all.
    pub fn limit(&self, index: usize) -> Res<'a, usize> {
        Ok(self.int(index)?.try_into().unwrap_or(usize::MAX))
    }

    pub fn integer(&self, index: usize) -> Res<'a, BigInt> {
        let exact = |atom: Atom| number::decimal(atom).filter(|_| atom.kind() == Kinds::INT);
        Ok(number::whole_part(&self.atom(
            self.arguments[index],
            "an int",
            exact,
        )?))
    }

    pub fn decimal(&self, index: usize) -> Res<'a, BigDecimal> {
        self.atom(self.arguments[index], "a number", number::decimal)
    }

    pub fn float(&self, index: usize) -> Res<'a, f64> {
        self.need(
            number::spell(&self.decimal(index)?).parse().ok(),
            "the number is out of range",
        )
    }

    pub fn items(&self, index: usize) -> Res<'a, Vec<&'a Vertex<'a>>> {
        self.items_of(self.arguments[index])
    }

    pub fn texts(&self, index: usize) -> Res<'a, Vec<&'a str>> {
        self.items(index)?
            .into_iter()
            .map(|item| self.text_of(Value::Vertex(item)))
            .collect()
    }

    pub fn data(&self, index: usize) -> Res<'a, Data<'a>> {
        self.ev.export(self.arguments[index])
    }

    pub fn give(&self, result: impl IntoNode<'a>) -> Outcome<'a> {
        Ok(result.into_node(self))
    }

    pub fn record(&self, fields: impl IntoIterator<Item = (&'a str, Node<'a>)>) -> Node<'a> {
        let store = self.ev.store;
        data::record(
            store,
            fields
                .into_iter()
                .map(|(name, node)| (name, self.pos, store.expr(node, self.pos))),
            self.pos,
        )
    }

    /// The vertex of `a & b`.
    pub fn unify(&self, a: impl IntoNode<'a>, b: impl IntoNode<'a>) -> &'a Vertex<'a> {
        let store = self.ev.store;
        let both = [a.into_node(self), b.into_node(self)].map(|node| store.expr(node, self.pos));
        self.ev.inline(
            store.expr(Node::Unify(store.keep_all(&both)), self.pos),
            self.ev.outside(self.site.vertex),
        )
    }

    /// A validator that is not satisfied may be so later, if the value can still grow.
    pub fn not_yet(&self, is_met: bool, can_grow: bool) -> Outcome<'a> {
        match !is_met && can_grow && self.is_validating {
            true => Err(self.ev.incomplete(
                &format!("the value does not satisfy `{}`", self.name),
                self.pos,
            )),
            false => self.give(is_met),
        }
    }
}

pub trait IntoNode<'a> {
    fn into_node(self, call: &Call<'a, '_>) -> Node<'a>;
}

macro_rules! into_node {
    ($($source:ty => |$value:ident, $store:pat_param| $node:expr),* $(,)?) => {$(
        impl<'a> IntoNode<'a> for $source {
            fn into_node(self, call: &Call<'a, '_>) -> Node<'a> {
                let ($value, $store) = (self, call.ev.store);
                $node
            }
        }
    )*};
}

into_node! {
    Node<'a> => |node, _| node,
    Atom<'a> => |atom, _| Node::Atom(atom),
    &'a Vertex<'a> => |vertex, _| Node::Vertex(vertex),
    Value<'a> => |value, _| match value { Value::Atom(atom) => Node::Atom(atom), Value::Vertex(vertex) => Node::Vertex(vertex) },
    bool => |truth, _| Node::Atom(Atom::Bool(truth)),
    i64 => |whole, _| Node::Atom(Atom::Int(whole)),
    usize => |count, _| Node::Atom(Atom::Int(count as i64)),
    BigInt => |whole, store| Node::Atom(number::from_integer(store, &whole)),
    &'a str => |text, _| Node::Atom(Atom::String(text)),
    String => |text, store| Node::Atom(Atom::String(store.text(&text))),
    Vec<u8> => |bytes, store| Node::Atom(Atom::Bytes(store.keep_all(&bytes))),
    // A whole result is an int.
    BigDecimal => |exact, store| Node::Atom(match exact.is_integer() {
        true => number::from_integer(store, &number::whole_part(&exact)),
        false => number::from_decimal(store, &exact, false),
    }),
}

impl<'a, T: IntoNode<'a>> IntoNode<'a> for Vec<T> {
    fn into_node(self, call: &Call<'a, '_>) -> Node<'a> {
        call.ev
            .list(self.into_iter().map(|item| item.into_node(call)), call.pos)
    }
}
