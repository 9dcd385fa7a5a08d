//! Expressions, by precedence climbing.

use base::Result;

use super::Parser;
use super::ast::{Alternative, Expr, Item, ListLiteral, Node, Op};
use super::scanner::Token;
use crate::store::Pos;
use crate::value::{Atom, Kinds, number};

impl<'a> Parser<'a, '_> {
    pub(super) fn expression(&mut self) -> Result<&'a Expr<'a>> {
        let (start, first) = (self.pos(), self.alternative()?);
        if self.scanner.token != Token::Mark(b'|') {
            let misplaced = || {
                self.store.error(
                    "`*` marks a default, which needs a `|` and an alternative",
                    start,
                )
            };
            return if first.is_default {
                Err(misplaced())
            } else {
                Ok(first.expr)
            };
        }
        let mut all = vec![first];
        while self.eat(b'|') {
            all.push(self.alternative()?);
        }
        Ok(self.node(Node::Disjunction(self.store.keep_all(&all)), start))
    }

    fn alternative(&mut self) -> Result<Alternative<'a>> {
        if self.eat_token(Token::Op(Op::Multiply)) {
            return Ok(Alternative {
                expr: self.unary()?,
                is_default: true,
            });
        }
        let (start, mut expr) = (self.pos(), self.binary(0)?);
        if self.scanner.token == Token::Mark(b'&') {
            let mut all = vec![expr];
            while self.eat(b'&') {
                all.push(self.binary(0)?);
            }
            expr = self.node(Node::Unify(self.store.keep_all(&all)), start);
        }
        Ok(Alternative {
            expr,
            is_default: false,
        })
    }

    /// Takes the operators that bind more tightly than `above`.
    fn binary(&mut self, above: u8) -> Result<&'a Expr<'a>> {
        let (start, mut left) = (self.pos(), self.unary()?);
        while let Some((op, precedence)) = self
            .operator()
            .filter(|(_, precedence)| *precedence > above)
        {
            self.advance();
            let right = self.binary(precedence)?;
            left = self.node(Node::Binary(op, left, right), start);
        }
        Ok(left)
    }

    fn operator(&self) -> Option<(Op, u8)> {
        Some(match self.scanner.token {
            Token::Op(Op::Not) => return None,
            Token::Op(op @ Op::Or) => (op, 1),
            Token::Op(op @ Op::And) => (op, 2),
            Token::Op(op @ (Op::Add | Op::Subtract)) => (op, 4),
            Token::Op(op) => (op, if op.compares() { 3 } else { 5 }),
            Token::Word => (
                [Op::Div, Op::Mod, Op::Quo, Op::Rem]
                    .into_iter()
                    .find(|op| self.is_word(op.text()))?,
                5,
            ),
            _ => return None,
        })
    }

    fn unary(&mut self) -> Result<&'a Expr<'a>> {
        let (_level, start) = (self.nest()?, self.pos());
        if let Token::Op(op) = self.scanner.token
            && (op.compares() || matches!(op, Op::Add | Op::Subtract | Op::Not))
        {
            self.advance();
            let operand = self.unary()?;
            return Ok(match (op, operand.node) {
                (Op::Subtract, Node::Atom(Atom::Int(whole @ 0..))) => {
                    self.node(Node::Atom(Atom::Int(-whole)), start)
                }
                _ => self.node(Node::Unary(op, operand), start),
            });
        }
        let mut expr = self.operand()?;
        loop {
            let node = match () {
                () if self.eat(b'.') => match self.scanner.token {
                    Token::Word => Node::Select(expr, self.name().0),
                    _ => Node::Select(
                        expr,
                        self.store.label(self.plain_string("a field's name")?.0),
                    ),
                },
                () if self.eat(b'[') => self.index(expr)?,
                () if self.eat(b'(') => {
                    let mut arguments = Vec::new();
                    while !self.eat(b')') {
                        arguments.push(self.expression()?);
                        self.end_item(Token::Mark(b')'))?;
                    }
                    Node::Call(expr, self.store.keep_all(&arguments))
                }
                () => return Ok(expr),
            };
            expr = self.node(node, start);
        }
    }

    fn index(&mut self, of: &'a Expr<'a>) -> Result<Node<'a>> {
        let bound = |parser: &mut Self, unless| {
            (parser.scanner.token != Token::Mark(unless))
                .then(|| parser.expression())
                .transpose()
        };
        let node = match (bound(self, b':')?, self.eat(b':')) {
            (Some(index), false) => Node::Index(of, index),
            (low, _) => Node::Slice(of, self.store.keep([low, bound(self, b']')?])),
        };
        self.eat_token(Token::LineEnd);
        self.expect(b']').map(|()| node)
    }

    fn operand(&mut self) -> Result<&'a Expr<'a>> {
        let node = match (self.scanner.token, self.scanner.word()) {
            (Token::Quote, _) => return self.string(),
            (Token::Mark(b'{'), _) => return self.struct_literal(),
            (Token::Mark(b'['), _) => return self.list_literal(),
            (Token::Mark(b'('), _) => {
                self.advance();
                let inner = self.expression()?;
                self.eat_token(Token::LineEnd);
                return self.expect(b')').map(|()| inner);
            }
            (Token::Bottom, _) => Node::Bottom,
            (Token::Number, text) => Node::Atom(
                number::literal(self.store, text)
                    .ok_or_else(|| self.store.error("this is not a valid number", self.pos()))?,
            ),
            (Token::Word, "_") => Node::Type(Kinds::ALL),
            (Token::Word, "null") => Node::Atom(Atom::Null),
            (Token::Word, word @ ("true" | "false")) => Node::Atom(Atom::Bool(word == "true")),
            (Token::Word, word) => {
                let name = self.reference(self.store.identifier(word, self.package), self.pos());
                self.free.push(name);
                Node::Name(name)
            }
            _ => return Err(self.expected("a value")),
        };
        Ok(self.store.expr(node, self.advance()))
    }

    pub(super) fn struct_literal(&mut self) -> Result<&'a Expr<'a>> {
        let (_level, start, scope) = (self.nest()?, self.advance(), self.open_scope());
        let decls = self.declarations(Token::Mark(b'}'))?;
        self.advance();
        self.finish_struct(scope, &decls, start)
    }

    fn list_literal(&mut self) -> Result<&'a Expr<'a>> {
        let (start, mut items, mut rest) = (self.advance(), Vec::new(), None);
        while rest.is_none() && self.scanner.token != Token::Mark(b']') {
            let mut needs_comma = true;
            if self.scanner.token == Token::Ellipsis {
                let any = self.store.expr(Node::Type(Kinds::ALL), self.advance());
                let is_bare = matches!(
                    self.scanner.token,
                    Token::Mark(b']' | b',') | Token::LineEnd
                );
                rest = Some(if is_bare { any } else { self.expression()? });
            } else if self.starts_comprehension() {
                items.push(Item::Comprehension(self.comprehension()?));
                needs_comma = false;
            } else {
                items.push(Item::Value(self.expression()?));
            }
            let ends_line = self.eat_token(Token::LineEnd);
            if !self.eat(b',')
                && (needs_comma || !ends_line)
                && self.scanner.token != Token::Mark(b']')
            {
                return Err(self.expected("`,` or `]`"));
            }
        }
        self.expect(b']')?;
        Ok(self.list_of(&items, rest, start))
    }

    pub(super) fn list_of(
        &self,
        items: &[Item<'a>],
        rest: Option<&'a Expr<'a>>,
        start: Pos,
    ) -> &'a Expr<'a> {
        self.node(
            Node::List(self.store.keep(ListLiteral {
                items: self.store.keep_all(items),
                rest,
            })),
            start,
        )
    }

    pub(super) fn node(&self, node: Node<'a>, start: Pos) -> &'a Expr<'a> {
        self.store.expr(node, self.since(start))
    }
}
