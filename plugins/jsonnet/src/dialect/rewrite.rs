//! Gives a file our `std`, and turns `+` and `%` into calls where they might print a number.

use std::ops::Range;

use base::{At, Result, Source};
use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::ast::{
    Arg, Assert, BinaryOp, Bind, CompSpecPart, Expr, ExprKind, Field, FieldName, Member, ObjInside,
    Param,
};
use rsjsonnet_lang::interner::StrInterner;
use rsjsonnet_lang::lexer::Lexer;
use rsjsonnet_lang::parser::Parser;
use rsjsonnet_lang::span::{SpanId, SpanManager};
use rsjsonnet_lang::token::{STokenKind, TokenKind};

use super::sums::Sums;

/// The import is that of [`super::LIBRARY_NAME`].
const PREFIX: &str = "local __go = import '/<std>', __go_file = std.thisFile; \
    local std = __go.std { thisFile:: __go_file }; ";
/// The calls nest, and the interpreter's parser has no limit of its own.
const MAX_CALLS: usize = 1000;

/// Leads from the rewritten text back to the file.
#[derive(Default)]
pub struct Offsets(Vec<Moved>);

struct Moved {
    old: Range<usize>,
    new: Range<usize>,
}

impl Offsets {
    pub fn original(&self, offset: usize) -> usize {
        let count = self.0.partition_point(|moved| moved.new.start <= offset);
        match self.0[..count].last() {
            None => offset,
            Some(moved) if offset < moved.new.end => moved.old.start,
            Some(moved) => moved.old.end + offset - moved.new.end,
        }
    }
}

/// A file that cannot be parsed stays as it is, for the interpreter to report.
pub fn rewrite(source: &Source) -> Result<(Vec<u8>, Offsets)> {
    let bytes = &source.bytes()[..];
    let Some(rewriter) = find_edits(bytes) else {
        return Ok((bytes.to_vec(), Offsets::default()));
    };
    if let Some(range) = rewriter.too_deep {
        return Err("expressions nest too deep here").at(&source.span(range));
    }
    let mut edits = rewriter.edits;
    edits.retain(|(_, new)| !new.is_empty());
    edits.sort_by_key(|(old, _)| old.start);
    let mut text = Vec::with_capacity(bytes.len() + PREFIX.len());
    let mut offsets = Offsets::default();
    let mut copied = 0;
    for (old, new) in edits {
        text.extend_from_slice(&bytes[copied..old.start]);
        copied = old.end;
        let start = text.len();
        text.extend_from_slice(new.as_bytes());
        offsets.0.push(Moved {
            old,
            new: start..text.len(),
        });
    }
    text.extend_from_slice(&bytes[copied..]);
    Ok((text, offsets))
}

fn find_edits(bytes: &[u8]) -> Option<Rewriter> {
    let arena = Arena::new();
    let interner = StrInterner::new();
    let mut spans = SpanManager::new();
    let (context, _) = spans.insert_source_context(bytes.len());
    let lexer = Lexer::new(&arena, &arena, &interner, &mut spans, context, bytes);
    let tokens = lexer.lex_to_eof(false).ok()?;
    let operators = tokens
        .iter()
        .filter(|token| {
            matches!(
                token.kind,
                TokenKind::Simple(STokenKind::Plus | STokenKind::Percent)
            )
        })
        .map(|token| spans.get_span(token.span).1)
        .collect();
    let sums = Sums::new(&tokens, &spans);
    let parser = Parser::new(&arena, &arena, &interner, &mut spans, tokens);
    let root = parser.parse_root_expr().ok()?;
    let mut rewriter = Rewriter {
        spans,
        operators,
        sums,
        edits: vec![(0..0, PREFIX)],
        too_deep: None,
    };
    rewriter.expression(&root);
    Some(rewriter)
}

struct Rewriter {
    spans: SpanManager,
    /// Where each `+` and `%` is.
    operators: Vec<usize>,
    sums: Sums,
    /// Those at one place are in the order in which they are to be written.
    edits: Vec<(Range<usize>, &'static str)>,
    too_deep: Option<Range<usize>>,
}

/// What an expression's syntax tells of its value.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Text,
    SmallInteger,
    /// An object or an array. Adding one is common, and nearly never meant to print it.
    Collection,
    /// With how many of our calls nest at its start.
    Nothing(usize),
}

impl Rewriter {
    fn range(&self, span: SpanId) -> Range<usize> {
        let (_, start, end) = self.spans.get_span(span);
        start..end
    }

    fn expression(&mut self, expr: &Expr) -> Known {
        use ExprKind::*;
        match expr.kind {
            String(_) | TextBlock(_) | ImportStr(_) => return Known::Text,
            Number(number) if number.exp == 0 && number.digits.len() < 16 => {
                return Known::SmallInteger;
            }
            Paren(inner) => return self.expression(inner),
            Binary(left, operator @ (BinaryOp::Add | BinaryOp::Rem), right) => {
                return self.operation(left, operator, right);
            }
            Null | Bool(_) | SelfObj | Dollar | Number(_) | Ident(_) | SuperField(..) => {}
            Import(_) | ImportBin(_) => {}
            Object(inside) => self.object(&inside),
            ObjExt(base, inside, _) => {
                self.expression(base);
                self.object(&inside);
            }
            Array(items) => self.all(items),
            ArrayComp(item, clauses) => {
                self.expression(item);
                self.clauses(clauses);
            }
            Field(only, _)
            | SuperIndex(_, only)
            | Unary(_, only)
            | Error(only)
            | InSuper(only, _) => {
                self.expression(only);
            }
            Index(left, right) | Binary(left, _, right) => self.all([left, right]),
            Slice(of, start, end, step) => {
                self.all([Some(of), start, end, step].into_iter().flatten())
            }
            If(condition, then, otherwise) => {
                self.all([condition, then].into_iter().chain(otherwise))
            }
            Call(callee, arguments, _) => {
                if let Some(Arg::Positional(first)) = arguments.first()
                    && self.sums.is_sum(callee, arguments, self.range(first.span))
                {
                    self.edits.push((self.range(callee.span), "__go.sum"));
                } else {
                    self.expression(callee);
                }
                for Arg::Positional(value) | Arg::Named(_, value) in arguments {
                    self.expression(value);
                }
            }
            Local(binds, body) => {
                for bind in binds {
                    self.bind(bind);
                }
                self.expression(body);
            }
            Func(parameters, body) => self.function(parameters, body),
            Assert(assertion, body) => {
                self.assertion(assertion);
                self.expression(body);
            }
        }
        match expr.kind {
            Object(_) | ObjExt(..) | Array(_) | ArrayComp(..) => Known::Collection,
            _ => Known::Nothing(0),
        }
    }

    fn operation(&mut self, left: &Expr, operator: BinaryOp, right: &Expr) -> Known {
        let left_range = self.range(left.span);
        let right_range = self.range(right.span);
        let found = self.operators.partition_point(|at| *at < left_range.end);
        let sign = self.operators.get(found).map_or(left_range.end, |at| *at);

        // What goes around the operands depends on both, so the edits are filled in afterwards.
        let before_left = self.reserve(left_range.start..left_range.start);
        let left_is = self.expression(left);
        let after_left = self.reserve(left_range.end..left_range.end);
        let between = self.reserve(sign..sign + 1);
        let before_right = self.reserve(right_range.start..right_range.start);
        let right_is = self.expression(right);
        let after_right = self.reserve(right_range.end..right_range.end);

        use Known::*;
        let call = match (operator, left_is, right_is) {
            (BinaryOp::Add, Text, Text | SmallInteger) | (BinaryOp::Add, SmallInteger, Text) => {
                return Text;
            }
            (BinaryOp::Add, Text, _) => return self.print(before_right, after_right),
            (BinaryOp::Add, _, Text) => return self.print(before_left, after_left),
            (BinaryOp::Add, Collection, _) | (BinaryOp::Add, _, Collection) => None,
            (_, SmallInteger, _) | (_, _, SmallInteger | Text) => None,
            (BinaryOp::Add, ..) => Some(" __go.add("),
            _ => Some(" __go.mod("),
        };
        let calls_in = |known| if let Nothing(calls) = known { calls } else { 0 };
        let calls = calls_in(left_is).max(calls_in(right_is)) + usize::from(call.is_some());
        if calls > MAX_CALLS {
            self.too_deep.get_or_insert(right_range);
        }
        if let Some(call) = call {
            self.edits[before_left].1 = call;
            self.edits[between].1 = ",";
            self.edits[after_right].1 = ")";
        }
        Nothing(calls)
    }

    fn reserve(&mut self, range: Range<usize>) -> usize {
        self.edits.push((range, ""));
        self.edits.len() - 1
    }

    fn print(&mut self, before: usize, after: usize) -> Known {
        self.edits[before].1 = " __go.text(";
        self.edits[after].1 = ")";
        Known::Text
    }

    fn all<'a, 'p: 'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr<'p, 'a>>) {
        for expr in expressions {
            self.expression(expr);
        }
    }

    fn object(&mut self, inside: &ObjInside) {
        match *inside {
            ObjInside::Members(members) => {
                for member in members {
                    self.member(member);
                }
            }
            ObjInside::Comp {
                locals1,
                name,
                body,
                locals2,
                comp_spec,
                ..
            } => {
                for local in locals1.iter().chain(locals2) {
                    self.bind(&local.bind);
                }
                self.all([name, body]);
                self.clauses(comp_spec);
            }
        }
    }

    fn member(&mut self, member: &Member) {
        match member {
            Member::Local(local) => self.bind(&local.bind),
            Member::Assert(assertion) => self.assertion(assertion),
            Member::Field(field) => {
                if let FieldName::Expr(name, _) = field.name() {
                    self.expression(name);
                }
                match field {
                    Field::Value(.., value) => self.function(&[], value),
                    Field::Func(_, parameters, .., body) => self.function(parameters, body),
                }
            }
        }
    }

    fn clauses(&mut self, clauses: &[CompSpecPart]) {
        self.all(clauses.iter().map(|clause| match clause {
            CompSpecPart::For(each) => &each.inner,
            CompSpecPart::If(filter) => &filter.cond,
        }));
    }

    fn bind(&mut self, bind: &Bind) {
        let parameters = bind.params.map(|(parameters, _)| parameters);
        self.function(parameters.unwrap_or_default(), &bind.value);
    }

    fn function(&mut self, parameters: &[Param], body: &Expr) {
        self.all(parameters.iter().filter_map(|it| it.default_value.as_ref()));
        self.expression(body);
    }

    fn assertion(&mut self, assertion: &Assert) {
        self.expression(&assertion.cond);
        self.all(&assertion.msg);
    }
}
