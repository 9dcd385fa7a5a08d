//! The names that need no import.

use super::call::{Builtin, Call, Outcome, function, validator};
use crate::eval::{Key, Res, Value};
use crate::store::{Pos, Store};
use crate::syntax::ast::{Alternative, Node, Op};
use crate::value::{Atom, Kinds, number};

static FUNCTIONS: &[Builtin] = &[
    function("len", 1, length),
    function("close", 1, |c| match c.arguments[0] {
        Value::Vertex(open) => Ok(Node::Closed(open)),
        atom => Err(c.ev.wrong_kind("`close` needs a struct", atom, c.pos)),
    }),
    function("and", 1, |c| {
        let all = c
            .items(0)?
            .into_iter()
            .map(Node::Vertex)
            .chain([Node::Type(Kinds::ALL)]);
        Ok(Node::Unify(
            c.ev.store.keep_all(
                &all.map(|node| c.ev.store.expr(node, c.pos))
                    .collect::<Vec<_>>(),
            ),
        ))
    }),
    function("or", 1, |c| {
        let alternative = |item| Alternative {
            expr: c.ev.store.expr(Node::Vertex(item), c.pos),
            is_default: false,
        };
        match c.items(0)?.into_iter().map(alternative).collect::<Vec<_>>() {
            all if all.is_empty() => Err(c.ev.incomplete("`or` was given an empty list", c.pos)),
            all => Ok(Node::Disjunction(c.ev.store.keep_all(&all))),
        }
    }),
    function("div", 2, |c| divide(c, Op::Div)),
    function("mod", 2, |c| divide(c, Op::Mod)),
    function("quo", 2, |c| divide(c, Op::Quo)),
    function("rem", 2, |c| divide(c, Op::Rem)),
    function("error", 1, |c| {
        Err(c
            .ev
            .conflict(c.text(0).unwrap_or("this is an explicit error"), c.pos))
    }),
    validator("matchN", 3, Kinds::ALL, |c| {
        let data = snapshot(c, c.arguments[0])?;
        count_matches(
            c,
            c.items(2)?
                .into_iter()
                .map(|schema| matches(c, data, Value::Vertex(schema))),
            false,
        )
    }),
    validator("matchIf", 4, Kinds::ALL, |c| {
        let data = snapshot(c, c.arguments[0])?;
        let schema = c.arguments[if matches(c, data, c.arguments[1])? == Some(true) {
            2
        } else {
            3
        }];
        c.ev.verify_final(c.unify(data, schema)).and(c.give(true))
    }),
];

pub fn predeclared<'a>(store: &Store<'a>, name: &str, pos: Pos) -> Option<Node<'a>> {
    let ranged = |kinds, limits: &[Atom<'a>]| {
        let bound =
            |(op, limit): (Op, &Atom<'a>)| Node::Unary(op, store.expr(Node::Atom(*limit), pos));
        let bounds = [Op::GreaterOrEqual, Op::LessOrEqual]
            .into_iter()
            .zip(limits)
            .map(bound);
        let all: Vec<_> = [Node::Type(kinds)]
            .into_iter()
            .chain(bounds)
            .map(|node| store.expr(node, pos))
            .collect();
        Node::Unify(store.keep_all(&all))
    };
    let floats = |highest: &'static str| {
        ranged(
            Kinds::NUMBER,
            &[
                Atom::Float(store.text(&format!("-{highest}"))),
                Atom::Float(highest),
            ],
        )
    };
    Some(match name.strip_prefix("__").unwrap_or(name) {
        // A hint to CUE's own evaluator, which changes no value.
        "no_sharing" if name.starts_with("__") => Node::Type(Kinds::ALL),
        "bool" => Node::Type(Kinds::BOOL),
        "int" => Node::Type(Kinds::INT),
        "float" => Node::Type(Kinds::FLOAT),
        "number" => Node::Type(Kinds::NUMBER),
        "string" => Node::Type(Kinds::STRING),
        "bytes" => Node::Type(Kinds::BYTES),
        "uint" => ranged(Kinds::INT, &[Atom::Int(0)]),
        "rune" => ranged(Kinds::INT, &[Atom::Int(0), Atom::Int(0x10ffff)]),
        "float32" => floats("3.40282346638528859811704183484516925440e+38"),
        "float64" => floats("1.797693134862315708145274237317043567981e+308"),
        name if let Some((sign @ ("" | "u"), bits @ ("8" | "16" | "32" | "64" | "128"))) =
            name.split_once("int") =>
        {
            let size = num_bigint::BigInt::from(1) << bits.parse::<usize>().ok()?;
            let lowest = if sign == "u" {
                0.into()
            } else {
                -(&size / 2u8)
            };
            ranged(
                Kinds::INT,
                &[&lowest, &(size + &lowest - 1)].map(|limit| number::from_integer(store, limit)),
            )
        }
        name => Node::Function(FUNCTIONS.iter().find(|function| function.name == name)?),
    })
}

fn length<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    match c.ev.concrete(c.arguments[0])? {
        list @ Value::Vertex(_) if c.ev.kinds(list) == Kinds::LIST => c.give(c.items(0)?.len()),
        Value::Vertex(fields) => c.give(c.ev.members(fields)?.len()),
        atom => c.give(
            c.atom(atom, "a string, bytes, a list or a struct", Atom::bytes)?
                .len(),
        ),
    }
}

fn divide<'a>(c: &Call<'a, '_>, op: Op) -> Outcome<'a> {
    c.give(c.ev.binary(
        op,
        c.ev.concrete(c.arguments[0])?,
        c.ev.concrete(c.arguments[1])?,
        c.pos,
    )?)
}

/// A value with its defaults taken, and without its closedness and its validators.
pub fn snapshot<'a>(c: &Call<'a, '_>, value: Value<'a>) -> Outcome<'a> {
    let _level = c.ev.enter(c.pos)?;
    match c.ev.concrete(value) {
        Ok(Value::Atom(atom)) => c.give(atom),
        Ok(list @ Value::Vertex(_)) if c.ev.kinds(list) == Kinds::LIST => c.give(
            c.items_of(list)?
                .into_iter()
                .map(|item| snapshot(c, Value::Vertex(item)))
                .collect::<Res<Vec<_>>>()?,
        ),
        Ok(Value::Vertex(fields)) => {
            let named =
                c.ev.members(fields)?
                    .into_iter()
                    .filter_map(|member| match member.key {
                        Key::Label(label) => {
                            Some(snapshot(c, Value::Vertex(member)).map(|node| (label.text, node)))
                        }
                        _ => None,
                    });
            Ok(c.record(named.collect::<Res<Vec<_>>>()?))
        }
        Err(_) => c.give(value),
    }
}

/// `None` if it does not yet, but may.
pub fn matches<'a>(c: &Call<'a, '_>, data: Node<'a>, schema: Value<'a>) -> Res<'a, Option<bool>> {
    match c.ev.verify_final(c.unify(data, schema)) {
        Ok(()) => Ok(Some(true)),
        Err(wait) if wait.waits_for().is_some() => Err(wait),
        Err(fault) => Ok(fault.is_conflict().then_some(false)),
    }
}

/// Whether the second argument, a number or a bound, allows this many matches.
pub fn count_matches<'a>(
    c: &Call<'a, '_>,
    all: impl Iterator<Item = Res<'a, Option<bool>>>,
    can_grow: bool,
) -> Outcome<'a> {
    let all = all.collect::<Res<Vec<_>>>()?;
    let count = Atom::Int(all.iter().filter(|found| **found == Some(true)).count() as i64);
    let is_allowed = match c.arguments[1] {
        Value::Atom(wanted) => wanted == count,
        Value::Vertex(wanted) => c.ev.admits(wanted, count),
    };
    c.not_yet(is_allowed, can_grow || all.contains(&None))
}
