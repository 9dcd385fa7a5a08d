//! Parses statements, blocks and function definitions.

use std::sync::Arc;

use base::Result;

use super::Parser;
use super::ast::{Definition, Expr, ExprKind, OPERATORS, Statement};
use super::scanner::Token;

impl Parser<'_> {
    /// Up to the `end`, `else` or `elif` that stops them.
    pub(super) fn statements(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        loop {
            let start = self.start();
            match *self.peek() {
                Token::Newline => self.next += 1,
                Token::End | Token::Mark("end" | "else" | "elif") => return Ok(statements),
                Token::Mark(keyword @ ("if" | "for" | "while" | "def")) => {
                    self.next += 1;
                    statements.push(self.nested(|parser| parser.compound(keyword, start))?);
                }
                Token::Hook(id) => {
                    self.next += 1;
                    let arguments = if self.eat("(") {
                        self.arguments()?
                    } else {
                        Vec::new()
                    };
                    statements.push(Statement::Hook {
                        id,
                        arguments,
                        range: self.since(start),
                    });
                    self.end_line()?;
                }
                _ => self.line(&mut statements)?,
            }
        }
    }

    fn end_line(&mut self) -> Result<()> {
        if *self.peek() != Token::Newline {
            return Err(self.expected("the end of the line"));
        }
        self.next += 1;
        Ok(())
    }

    fn compound(&mut self, keyword: &str, start: usize) -> Result<Statement> {
        Ok(match keyword {
            "if" => self.conditional(start)?,
            "for" => {
                let target = self.loop_target()?;
                let items = self.expression_list()?;
                self.bind(&target)?;
                Statement::For {
                    target,
                    items,
                    body: self.loop_body(start)?,
                }
            }
            "while" => Statement::While {
                condition: self.expression()?,
                body: self.loop_body(start)?,
            },
            _ => {
                let (name, range) = self.name()?;
                let target = Expr {
                    kind: ExprKind::Name(self.scopes.mention(name, range.clone())),
                    range: range.clone(),
                };
                self.bind(&target)?;
                self.expect("(")?;
                let kind = self.function(name, ")", |parser| parser.closed_block(start))?;
                Statement::Assign {
                    target,
                    operator: None,
                    value: Expr { kind, range },
                }
            }
        })
    }

    fn conditional(&mut self, start: usize) -> Result<Statement> {
        let mut branches = Vec::new();
        loop {
            let condition = self.expression()?;
            let (body, is_open) = self.block()?;
            branches.push((condition, body));
            if !is_open || !self.eat("elif") {
                let otherwise = if is_open && self.eat("else") {
                    self.closed_block(start)?
                } else {
                    self.close(is_open, start).map(|()| Vec::new())?
                };
                return Ok(Statement::If {
                    branches,
                    otherwise,
                });
            }
        }
    }

    /// The body after a colon, and whether it needs an `end`, which one on the same line does not.
    fn block(&mut self) -> Result<(Vec<Statement>, bool)> {
        self.expect(":")?;
        if *self.peek() == Token::Newline {
            return Ok((self.statements()?, true));
        }
        let mut body = Vec::new();
        self.line(&mut body).map(|()| (body, false))
    }

    fn close(&mut self, is_open: bool, start: usize) -> Result<()> {
        match self.peek() {
            Token::End if is_open => {
                Err(self.error_at("this block has no `end`", start..start + 2))
            }
            _ if is_open => self.expect("end"),
            _ => Ok(()),
        }
    }

    fn closed_block(&mut self, start: usize) -> Result<Vec<Statement>> {
        let (body, is_open) = self.block()?;
        self.close(is_open, start).map(|()| body)
    }

    fn loop_body(&mut self, start: usize) -> Result<Vec<Statement>> {
        self.loops += 1;
        let body = self.closed_block(start)?;
        self.loops -= 1;
        Ok(body)
    }

    /// The parameters up to `closing`, and then the body. Defaults belong to the scope outside.
    pub(super) fn function(
        &mut self,
        name: &str,
        closing: &str,
        body: impl FnOnce(&mut Self) -> Result<Vec<Statement>>,
    ) -> Result<ExprKind> {
        let (mut parameters, mut positional, mut rest) =
            (Vec::<(&str, Option<Expr>)>::new(), None, [None, None]);
        self.separated(closing, |parser| {
            let stars = usize::from(parser.eat("*")) + 2 * usize::from(parser.eat("**"));
            if rest[1].is_some()
                || stars > 2
                || stars == 1 && positional.replace(parameters.len()).is_some()
            {
                return Err(parser.error("a parameter cannot stand here"));
            } else if stars == 1 && parser.at(",") {
                return Ok(());
            }
            let (name, range) = parser.name()?;
            if parameters.iter().any(|(earlier, _)| *earlier == name) || rest.contains(&Some(name))
            {
                return Err(
                    parser.error_at(format!("there are two parameters named `{name}`"), range)
                );
            } else if stars > 0 {
                rest[stars - 1] = Some(name);
                return Ok(());
            }
            let default = parser.eat("=").then(|| parser.expression()).transpose()?;
            if default.is_none()
                && positional.is_none()
                && parameters
                    .last()
                    .is_some_and(|(_, default)| default.is_some())
            {
                return Err(
                    parser.error_at("a required parameter cannot follow an optional one", range)
                );
            }
            parameters.push((name, default));
            Ok(())
        })?;
        let (scope, outer_loops) = (self.scopes.enter(true), std::mem::take(&mut self.loops));
        parameters
            .iter()
            .map(|(name, _)| *name)
            .chain(rest.into_iter().flatten())
            .for_each(|name| self.scopes.declare(name));
        let first_token = self.next;
        let body = body(self)?;
        self.scopes.leave();
        self.loops = outer_loops;
        Ok(ExprKind::Function(Arc::new(Definition {
            name: name.to_owned(),
            has_hooks: self.tokens[first_token..self.next]
                .iter()
                .any(|(token, _)| matches!(token, Token::Hook(_))),
            positional: positional.unwrap_or(parameters.len()),
            parameters: parameters
                .into_iter()
                .map(|(name, default)| (name.to_owned(), default))
                .collect(),
            takes_rest: rest[0].is_some(),
            takes_named_rest: rest[1].is_some(),
            body,
            scope,
        })))
    }

    /// Simple statements with `;` between them.
    fn line(&mut self, out: &mut Vec<Statement>) -> Result<()> {
        loop {
            out.push(self.simple()?);
            if !self.eat(";") || *self.peek() == Token::Newline {
                return self.end_line();
            }
        }
    }

    fn simple(&mut self) -> Result<Statement> {
        let (start, in_function) = (self.start(), self.scopes.current > 0);
        match self.peek().clone() {
            Token::Mark("pass") => {
                return Err(self.error("`pass` is not allowed; a block ends with `end`"));
            }
            Token::Mark("return") if !in_function => {
                return Err(self.error("`return` is outside any function"));
            }
            Token::Mark("load") if in_function => {
                return Err(self.error("`load` cannot be inside a function"));
            }
            Token::Mark(word @ ("break" | "continue")) if self.loops == 0 => {
                return Err(self.error(format!("`{word}` is outside any loop")));
            }
            _ if self.eat("break") => return Ok(Statement::Break),
            _ if self.eat("continue") => return Ok(Statement::Continue),
            _ if self.eat("load") => return self.load(start),
            _ if self.eat("return") => {
                return Ok(Statement::Return(
                    self.starts_expression()
                        .then(|| self.expression_list())
                        .transpose()?,
                ));
            }
            _ => {}
        }
        let target = self.expression_list()?;
        let Token::Mark(mark) = *self.peek() else {
            return Ok(Statement::Expr(target));
        };
        let Some(spelling) = mark.strip_suffix('=') else {
            return Ok(Statement::Expr(target));
        };
        let operator = OPERATORS
            .iter()
            .find(|(known, ..)| *known == spelling)
            .map(|(_, operator, _)| *operator);
        if operator.is_some() && matches!(target.kind, ExprKind::List(_) | ExprKind::Tuple(_)) {
            return Err(self.error(format!("`{mark}` takes one target")));
        }
        self.next += 1;
        let value = self.expression_list()?;
        self.bind(&target)?;
        Ok(Statement::Assign {
            target,
            operator,
            value,
        })
    }

    pub(super) fn bind(&mut self, target: &Expr) -> Result<()> {
        match &target.kind {
            ExprKind::Name(name) => self.scopes.bind(*name),
            ExprKind::List(parts) | ExprKind::Tuple(parts) => {
                parts.iter().try_for_each(|part| self.bind(part))?
            }
            ExprKind::Index(_) | ExprKind::Attribute(..) => {}
            _ => return Err(self.error_at("nothing can be assigned to this", target.range.clone())),
        }
        Ok(())
    }

    fn load(&mut self, start: usize) -> Result<Statement> {
        self.expect("(")?;
        let module = self.string()?.to_owned();
        self.expect(",")?;
        let symbols = self.separated(")", |parser| {
            let from = parser.start();
            let alias = matches!(parser.peek(), Token::Name(_)).then(|| {
                parser
                    .name()
                    .and_then(|(name, _)| parser.expect("=").map(|()| name))
            });
            let (alias, name) = (alias.transpose()?, parser.string()?);
            let range = parser.since(from);
            if name.starts_with('_') {
                return Err(parser.error_at(
                    format!("`{name}` starts with `_`, so it is private to its module"),
                    range,
                ));
            }
            let local = parser.scopes.mention(alias.unwrap_or(name), range.clone());
            parser.scopes.bind(local);
            parser.loaded.push(alias.unwrap_or(name).to_owned());
            Ok((
                Expr {
                    kind: ExprKind::Name(local),
                    range,
                },
                name.to_owned(),
            ))
        })?;
        Ok(Statement::Load {
            module,
            symbols,
            range: self.since(start),
        })
    }
}

impl<'a> Parser<'a> {
    /// A name in quotes, as it stands in the source.
    fn string(&mut self) -> Result<&'a str> {
        let (Token::Str(_), range) = &self.tokens[self.next] else {
            return Err(self.expected("a string"));
        };
        let text = str::from_utf8(&self.source.bytes()[range.clone()]).unwrap_or_default();
        self.next += 1;
        Ok(text.trim_start_matches('r').trim_matches(['"', '\'']))
    }
}
