//! `list` and `struct`.

use bigdecimal::BigDecimal;
use num_traits::{Signed, Zero};

use super::call::{Builtin, Call, Outcome, function, validator};
use super::predeclared::{count_matches, matches, snapshot};
use super::strings::OUT_OF_RANGE;
use crate::eval::{Compared, Key, Res, Value, Vertex};
use crate::syntax::ast::Node;
use crate::value::{Atom, Kinds, number};

pub const COMPARERS: &str = "
Comparer: {T: _, x: T, y: T, less: bool}
Ascending: {T: number | string, x: T, y: T, less: x < y}
Descending: {T: number | string, x: T, y: T, less: x > y}";

pub static LIST: &[Builtin] = &[
    function("Drop", 2, |c| {
        c.give(
            c.items(0)?
                .into_iter()
                .skip(c.count(1)?)
                .collect::<Vec<_>>(),
        )
    }),
    function("Take", 2, |c| {
        c.give(
            c.items(0)?
                .into_iter()
                .take(c.count(1)?)
                .collect::<Vec<_>>(),
        )
    }),
    function("Slice", 3, |c| {
        c.give(
            c.need(c.items(0)?.get(c.count(1)?..c.count(2)?), OUT_OF_RANGE)?
                .to_vec(),
        )
    }),
    function("Reverse", 1, |c| {
        c.give(c.items(0)?.into_iter().rev().collect::<Vec<_>>())
    }),
    function("Repeat", 2, |c| {
        c.bounded(base::check_items(
            c.items(0)?.len().saturating_mul(c.count(1)?),
        ))?;
        c.give(c.items(0)?.repeat(c.count(1)?))
    }),
    function("Concat", 1, |c| {
        let mut all = Vec::new();
        for list in c.items(0)? {
            all.extend(c.items_of(Value::Vertex(list))?);
            c.bounded(base::check_items(all.len()))?;
        }
        c.give(all)
    }),
    function("FlattenN", 2, |c| {
        let mut all = Vec::new();
        flatten(c, c.arguments[0], c.limit(1)?, &mut all).and_then(|()| c.give(all))
    }),
    function("Range", 3, range),
    function("Sum", 1, |c| c.give(sum(&numbers(c)?))),
    function("Product", 1, |c| {
        let times = |all, next| Some(number::round(all * next)).filter(number::is_in_range);
        c.give(c.need(
            numbers(c)?.into_iter().try_fold(BigDecimal::from(1), times),
            "the product is out of range",
        )?)
    }),
    function("Max", 1, |c| {
        c.give(c.need(numbers(c)?.into_iter().max(), EMPTY)?)
    }),
    function("Min", 1, |c| {
        c.give(c.need(numbers(c)?.into_iter().min(), EMPTY)?)
    }),
    function("Avg", 1, |c| {
        let all = c.need(Some(numbers(c)?).filter(|all| !all.is_empty()), EMPTY)?;
        c.give(number::divide(
            &sum(&all),
            &BigDecimal::from(all.len() as u64),
        ))
    }),
    function("Sort", 2, sort),
    function("SortStable", 2, sort),
    function("SortStrings", 1, |c| {
        let mut texts = c.texts(0)?;
        texts.sort_unstable();
        c.give(texts)
    }),
    validator("IsSortedStrings", 1, Kinds::LIST, |c| {
        c.give(c.texts(0)?.is_sorted())
    }),
    validator("IsSorted", 2, Kinds::LIST, |c| {
        c.give(!any(c.items(0)?.windows(2), |pair| {
            is_less(c, pair[1], pair[0])
        })?)
    }),
    validator("MinItems", 2, Kinds::LIST, |c| {
        c.not_yet(c.items(0)?.len() as i64 >= c.int(1)?, is_open(c)?)
    }),
    validator("MaxItems", 2, Kinds::LIST, |c| {
        c.give(c.items(0)?.len() as i64 <= c.int(1)?)
    }),
    validator("Contains", 2, Kinds::LIST, |c| {
        let is_sought = |item| {
            c.ev.is_equal(Value::Vertex(item), c.arguments[1], Compared::All, c.pos)
        };
        c.not_yet(any(c.items(0)?, is_sought)?, is_open(c)?)
    }),
    validator("UniqueItems", 1, Kinds::LIST, |c| {
        let items: Vec<_> = c.items(0)?.into_iter().map(Value::Vertex).collect();
        let is_equal = |a, b| c.ev.is_equal(a, b, Compared::Regular, c.pos);
        c.give(!any(0..items.len(), |at| {
            any(&items[..at], |earlier| is_equal(*earlier, items[at]))
        })?)
    }),
    validator("MatchN", 3, Kinds::LIST, |c| {
        let test = |item| matches(c, snapshot(c, Value::Vertex(item))?, c.arguments[2]);
        count_matches(c, c.items(0)?.into_iter().map(test), is_open(c)?)
    }),
];

pub static STRUCT: &[Builtin] = &[
    validator("MinFields", 2, Kinds::STRUCT, |c| {
        c.not_yet(field_count(c)? >= c.int(1)?, true)
    }),
    validator("MaxFields", 2, Kinds::STRUCT, |c| {
        c.give(field_count(c)? <= c.int(1)?)
    }),
];

const EMPTY: &str = "the list is empty";

fn field_count<'a>(c: &Call<'a, '_>) -> Res<'a, i64> {
    Ok(c.ev
        .members(c.composite(c.arguments[0], Kinds::STRUCT)?)?
        .len() as i64)
}

fn is_open<'a>(c: &Call<'a, '_>) -> Res<'a, bool> {
    Ok(c.ev.is_open_list(c.composite(c.arguments[0], Kinds::LIST)?))
}

fn any<'a, T>(
    all: impl IntoIterator<Item = T>,
    test: impl Fn(T) -> Res<'a, bool>,
) -> Res<'a, bool> {
    all.into_iter()
        .map(test)
        .find(|result| !matches!(result, Ok(false)))
        .unwrap_or(Ok(false))
}

fn numbers<'a>(c: &Call<'a, '_>) -> Res<'a, Vec<BigDecimal>> {
    c.items(0)?
        .into_iter()
        .map(|item| c.atom(Value::Vertex(item), "numbers", number::decimal))
        .collect()
}

fn sum(all: &[BigDecimal]) -> BigDecimal {
    all.iter()
        .fold(BigDecimal::zero(), |sum, next| number::round(sum + next))
}

fn flatten<'a>(
    c: &Call<'a, '_>,
    list: Value<'a>,
    depth: usize,
    all: &mut Vec<&'a Vertex<'a>>,
) -> Res<'a, ()> {
    let _level = c.ev.enter(c.pos)?;
    for item in c.items_of(list)? {
        match c.ev.concrete(Value::Vertex(item)) {
            Ok(inner) if depth > 0 && c.ev.kinds(inner) == Kinds::LIST => {
                flatten(c, inner, depth - 1, all)?
            }
            Err(fault) if depth > 0 && c.ev.kinds(Value::Vertex(item)).meets(Kinds::LIST) => {
                return Err(fault);
            }
            _ => all.push(item),
        }
    }
    c.bounded(base::check_items(all.len()))
}

fn range<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    let (mut next, limit, step) = (c.decimal(0)?, c.decimal(1)?, c.decimal(2)?);
    if step.is_zero() || next != limit && (next < limit) != step.is_positive() {
        return Err(c.fail("the step does not lead from the start to the end"));
    }
    let count = number::whole_part(&number::divide(&(&limit - &next), &step));
    c.bounded(base::check_items(count.try_into().unwrap_or(usize::MAX)))?;
    let mut all = Vec::new();
    while next != limit && (next < limit) == step.is_positive() {
        let _level = c.ev.enter(c.pos)?;
        all.push(c.give(next.clone())?);
        next += &step;
    }
    c.give(all)
}

/// By insertion, which is stable, and takes a comparison that fails or contradicts itself.
fn sort<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    let (mut sorted, mut failure) = (Vec::<&Vertex>::new(), None);
    for item in c.items(0)? {
        let at = sorted.partition_point(|other| {
            !is_less(c, item, other).unwrap_or_else(|fault| failure.replace(fault).is_some())
        });
        failure.map_or(Ok(()), Err)?;
        sorted.insert(at, item);
    }
    c.give(sorted)
}

fn is_less<'a>(c: &Call<'a, '_>, x: &'a Vertex<'a>, y: &'a Vertex<'a>) -> Res<'a, bool> {
    let comparison = c.unify(
        c.arguments[1],
        c.record([("x", Node::Vertex(x)), ("y", Node::Vertex(y))]),
    );
    let less =
        c.ev.select(comparison, Key::Label(c.ev.store.label("less")), c.pos)?;
    c.atom(Value::Vertex(less), "a bool in `less`", |atom| {
        if let Atom::Bool(truth) = atom {
            Some(truth)
        } else {
            None
        }
    })
}
