//! Parses expressions.

use base::Result;
use num_traits::ToPrimitive;

use super::Parser;
use super::ast::{
    Argument, COMPARISON_PRECEDENCE, Clause, Comprehension, Expr, ExprKind, NOT_PRECEDENCE,
    OPERATORS, Operator, Statement,
};
use super::scanner::Token;

impl Parser<'_> {
    fn node(&self, kind: ExprKind, start: usize) -> Expr {
        Expr {
            kind,
            range: self.since(start),
        }
    }

    pub(super) fn starts_expression(&self) -> bool {
        match self.peek() {
            Token::Mark(mark) => ["(", "[", "{", "-", "+", "~", "not", "lambda"].contains(mark),
            other => !matches!(other, Token::Newline | Token::Hook(_) | Token::End),
        }
    }

    /// One expression, or a tuple without parentheses.
    pub(super) fn expression_list(&mut self) -> Result<Expr> {
        self.tuple_of(Self::expression, false)
    }

    fn tuple_of(&mut self, item: fn(&mut Self) -> Result<Expr>, may_trail: bool) -> Result<Expr> {
        let (start, first) = (self.start(), item(self)?);
        if !self.at(",") {
            return Ok(first);
        }
        let mut items = vec![first];
        while self.eat(",") && (!may_trail || self.starts_expression()) {
            items.push(item(self)?);
        }
        Ok(self.node(ExprKind::Tuple(items), start))
    }

    /// With the `in` after it.
    pub(super) fn loop_target(&mut self) -> Result<Expr> {
        let target = self.tuple_of(Self::postfix, true)?;
        self.expect("in").map(|()| target)
    }

    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| {
            let start = parser.start();
            if parser.eat("lambda") {
                let kind = parser.function("lambda", ":", |parser| {
                    Ok(vec![Statement::Return(Some(parser.expression()?))])
                })?;
                return Ok(parser.node(kind, start));
            }
            let value = parser.binary(1)?;
            if !parser.eat("if") {
                return Ok(value);
            }
            let condition = parser.binary(1)?;
            parser.expect("else")?;
            let kind = ExprKind::Conditional(Box::new([condition, value, parser.expression()?]));
            Ok(parser.node(kind, start))
        })
    }

    fn binary(&mut self, least: u8) -> Result<Expr> {
        let start = self.start();
        let mut left = if least <= NOT_PRECEDENCE && self.eat("not") {
            let kind = ExprKind::Not(Box::new(
                self.nested(|parser| parser.binary(NOT_PRECEDENCE))?,
            ));
            self.node(kind, start)
        } else {
            self.postfix()?
        };
        let mut after_comparison = false;
        while let Some(&(_, operator, precedence)) = OPERATORS
            .iter()
            .find(|(mark, _, precedence)| *precedence >= least && self.at(mark))
        {
            if std::mem::replace(&mut after_comparison, precedence == COMPARISON_PRECEDENCE)
                && after_comparison
            {
                return Err(self
                    .error("comparisons cannot be chained")
                    .with_help("join them with `and`"));
            }
            self.deepen()?;
            self.next += 1;
            if operator == Operator::NotIn {
                self.expect("in")?;
            }
            let kind = ExprKind::Binary(
                operator,
                Box::new([left, self.nested(|parser| parser.binary(precedence + 1))?]),
            );
            left = self.node(kind, start);
        }
        Ok(left)
    }

    fn postfix(&mut self) -> Result<Expr> {
        let start = self.start();
        let mut kind = self.atom()?;
        while let Token::Mark(mark @ ("." | "(" | "[")) = *self.peek() {
            let operand = self.node(kind, start);
            self.deepen()?;
            self.next += 1;
            kind = match mark {
                "." => ExprKind::Attribute(Box::new(operand), self.name()?.0.into()),
                "(" => ExprKind::Call(Box::new(operand), self.arguments()?),
                _ => self.subscript(operand)?,
            };
        }
        Ok(self.node(kind, start))
    }

    fn subscript(&mut self, operand: Expr) -> Result<ExprKind> {
        let first = match (!self.at(":"))
            .then(|| self.expression_list())
            .transpose()?
        {
            Some(index) if self.eat("]") => return Ok(ExprKind::Index(Box::new([operand, index]))),
            first => first,
        };
        let mut bound = || {
            (self.eat(":") && self.starts_expression())
                .then(|| self.expression())
                .transpose()
        };
        let bounds = [first, bound()?, bound()?];
        self.expect("]")
            .map(|()| ExprKind::Slice(Box::new(operand), Box::new(bounds)))
    }

    /// Up to and with the `)`.
    pub(super) fn arguments(&mut self) -> Result<Vec<Argument>> {
        let (mut latest, mut names) = (0, Vec::new());
        self.separated(")", |parser| {
            let start = parser.start();
            let (rank, argument) = match parser.peek().clone() {
                _ if parser.eat("*") => (2, Argument::Spread(parser.expression()?)),
                _ if parser.eat("**") => (3, Argument::SpreadNamed(parser.expression()?)),
                Token::Name(name) if parser.tokens[parser.next + 1].0 == Token::Mark("=") => {
                    if names.contains(&name) {
                        return Err(parser.error(format!("the argument `{name}` is given twice")));
                    }
                    names.push(name);
                    parser.next += 2;
                    (
                        1,
                        Argument::Named(name.as_bytes().into(), parser.expression()?),
                    )
                }
                _ => (0, Argument::Positional(parser.expression()?)),
            };
            if rank < latest && (rank, latest) != (1, 2) || rank == latest && rank > 1 {
                return Err(parser.error_at(
                    "this argument cannot follow the ones before it",
                    parser.since(start),
                ));
            }
            latest = latest.max(rank);
            Ok(argument)
        })
    }

    fn atom(&mut self) -> Result<ExprKind> {
        if !self.starts_expression() || self.at("not") || self.at("lambda") {
            return Err(self.expected("a value"));
        }
        let (token, range) = self.tokens[self.next].clone();
        self.next += 1;
        Ok(match token {
            Token::Name(name) => ExprKind::Name(self.scopes.mention(name, range)),
            Token::Int(number) => number.to_i64().map_or(ExprKind::Big(number), ExprKind::Int),
            Token::Float(number) => ExprKind::Float(number),
            Token::Str(text) => ExprKind::Str(text.into()),
            Token::Mark("(") if self.eat(")") => ExprKind::Tuple(Vec::new()),
            Token::Mark("(") => {
                let inner = self.tuple_of(Self::expression, true)?;
                self.expect(")").map(|()| inner.kind)?
            }
            Token::Mark("[") => self.collection("]")?,
            Token::Mark("{") => self.collection("}")?,
            Token::Mark(sign) => ExprKind::Unary(sign, Box::new(self.nested(Self::postfix)?)),
            _ => return Err(self.expected("a value")),
        })
    }

    fn collection(&mut self, closing: &str) -> Result<ExprKind> {
        let (mark, is_dict) = (self.scopes.mark(), closing == "}");
        let entry = |parser: &mut Self| {
            let key = is_dict
                .then(|| {
                    parser
                        .expression()
                        .and_then(|key| parser.expect(":").map(|()| key))
                })
                .transpose()?;
            Ok((key, parser.expression()?))
        };
        let mut entries = Vec::new();
        if !self.at(closing) {
            let (key, value) = entry(self)?;
            if self.at("for") {
                return self.comprehension(key, value, mark, closing);
            } else if !self.at(closing) {
                self.expect(",")?;
            }
            entries.push((key, value));
        }
        entries.extend(self.separated(closing, entry)?);
        Ok(match is_dict {
            true => ExprKind::Dict(
                entries
                    .into_iter()
                    .filter_map(|(key, value)| Some((key?, value)))
                    .collect(),
            ),
            false => ExprKind::List(entries.into_iter().map(|(_, value)| value).collect()),
        })
    }

    fn comprehension(
        &mut self,
        key: Option<Expr>,
        value: Expr,
        mark: (usize, usize),
        closing: &str,
    ) -> Result<ExprKind> {
        self.scopes.enter_comprehension(mark);
        let (mut clauses, inner) = (Vec::new(), self.scopes.current);
        while !self.eat(closing) {
            self.deepen()?;
            if self.eat("if") {
                clauses.push(Clause::If(self.binary(1)?));
                continue;
            }
            self.expect("for")?;
            let target = self.loop_target()?;
            self.bind(&target)?;
            // The first list is looked up outside: `[x for x in x]`.
            if clauses.is_empty() {
                self.scopes.leave();
            }
            clauses.push(Clause::For {
                target,
                items: self.binary(1)?,
            });
            self.scopes.current = inner;
        }
        self.scopes.leave();
        Ok(ExprKind::Comprehension(Box::new(Comprehension {
            key,
            value,
            clauses,
        })))
    }
}
