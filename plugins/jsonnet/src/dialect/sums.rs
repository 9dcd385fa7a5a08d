//! Finds the folds that only add to their accumulator, as `std.foldl(function(all, x) all + { [x]: 1 }, …)` does.
//!
//! The interpreter copies every layer of an object at each `+`, and keeps each copy, so such a fold of 3,000 objects
//! takes gigabytes. The library's `sum` adds the same objects in halves.

use std::collections::HashMap;
use std::ops::Range;

use rsjsonnet_lang::ast::{Arg, BinaryOp, Expr, ExprKind};
use rsjsonnet_lang::span::SpanManager;
use rsjsonnet_lang::token::{STokenKind, Token, TokenKind};

pub struct Sums {
    /// Where each identifier stands.
    names: HashMap<String, Vec<usize>>,
    /// A file that uses `std` in another way than `std.name` may have one of its own.
    has_own_std: bool,
}

impl Sums {
    pub fn new(tokens: &[Token], spans: &SpanManager) -> Self {
        let mut names: HashMap<_, Vec<_>> = HashMap::new();
        let mut has_own_std = false;
        for pair in tokens.windows(2) {
            if let TokenKind::Ident(name) = pair[0].kind {
                let is_selected = matches!(pair[1].kind, TokenKind::Simple(STokenKind::Dot));
                has_own_std |= name.value() == "std" && !is_selected;
                let start = spans.get_span(pair[0].span).1;
                names.entry(name.value().into()).or_default().push(start);
            }
        }
        Self { names, has_own_std }
    }

    /// `range` is that of the first argument.
    pub fn is_sum(&self, callee: &Expr, arguments: &[Arg], range: Range<usize>) -> bool {
        let is_named = |expr: &Expr, wanted: &str| matches!(expr.kind, ExprKind::Ident(name) if name.value.value() == wanted);
        let (
            ExprKind::Field(owner, member),
            [
                Arg::Positional(step),
                Arg::Positional(_),
                Arg::Positional(_),
            ],
        ) = (callee.kind, arguments)
        else {
            return false;
        };
        let ExprKind::Func([accumulator, _], mut body) = step.kind else {
            return false;
        };
        while let ExprKind::Local(_, inner) | ExprKind::Paren(inner) = body.kind {
            body = inner;
        }
        let (ExprKind::Binary(left, BinaryOp::Add, _) | ExprKind::ObjExt(left, ..)) = body.kind
        else {
            return false;
        };
        let name = accumulator.name.value.value();
        !self.has_own_std
            && is_named(owner, "std")
            && member.value.value() == "foldl"
            && is_named(left, name)
            // It stands as the parameter and before the `+`, so what is added does not depend on it.
            && self.count(name, range) == 2
    }

    fn count(&self, name: &str, range: Range<usize>) -> usize {
        let places = self.names.get(name).map_or(&[][..], Vec::as_slice);
        places.partition_point(|at| *at < range.end)
            - places.partition_point(|at| *at < range.start)
    }
}
