//! What stands in a struct: fields, `let`s, comprehensions and embedded values.

use base::Result;

use super::Parser;
use super::ast::{
    Binding, Clause, Comprehension, Computed, Decl, Expr, Field, Item, Node, Op, Presence,
};
use super::scanner::Token;
use super::scopes::Declared;
use crate::store::{Label, Pos};
use crate::value::Atom;

type Alias<'a> = Option<(Label<'a>, Pos)>;

/// An expression that may still turn out to be a label.
struct Head<'a> {
    expr: &'a Expr<'a>,
    first: Token,
    /// `X=label`
    alias: Alias<'a>,
    /// `[K=pattern]`
    key_alias: Alias<'a>,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn declarations(&mut self, closer: Token) -> Result<Vec<Decl<'a>>> {
        let mut decls = Vec::new();
        while self.scanner.token != closer {
            if self.scanner.token == Token::End {
                return Err(self.expected("`}`"));
            }
            decls.extend(self.declaration()?);
            self.end_item(closer)?;
        }
        Ok(decls)
    }

    fn declaration(&mut self) -> Result<Option<Decl<'a>>> {
        if self.attribute().is_some() {
            return Ok(None);
        } else if self.eat_token(Token::Ellipsis) {
            return Ok(Some(Decl::Ellipsis));
        } else if self.starts_comprehension() {
            return Ok(Some(Decl::Comprehension(self.comprehension()?)));
        } else if self.is_word("let") && self.scanner.next().token == Token::Word {
            let (name, value) = self.let_clause()?;
            self.declare_alias(name, Binding::Let(value), true);
            return Ok(None);
        }
        let head = self.head()?;
        match head.alias {
            _ if self.ends_label() => self.field(head).map(Some),
            None => Ok(Some(Decl::Embed(head.expr))),
            Some((name, pos)) => Err(self
                .store
                .error(format!("write `let {name} = ...` to name a value"), pos)),
        }
    }

    fn head(&mut self) -> Result<Head<'a>> {
        let (alias, first) = (self.alias(), self.scanner.token);
        let name = (first == Token::Mark(b'[')).then(|| self.scanner.next());
        if !name
            .is_some_and(|name| name.token == Token::Word && name.next().token == Token::Mark(b'='))
        {
            return Ok(Head {
                expr: self.expression()?,
                first,
                alias,
                key_alias: None,
            });
        }
        let (start, key_alias, pattern) = (self.advance(), self.alias(), self.expression()?);
        self.expect(b']')?;
        let expr = self.list_of(&[Item::Value(pattern)], None, start);
        if self.ends_label() {
            Ok(Head {
                expr,
                first,
                alias,
                key_alias,
            })
        } else {
            Err(self.expected("`:`"))
        }
    }

    fn alias(&mut self) -> Alias<'a> {
        let is_alias =
            self.scanner.token == Token::Word && self.scanner.next().token == Token::Mark(b'=');
        let name = is_alias.then(|| self.name())?;
        self.advance();
        Some(name)
    }

    fn ends_label(&self) -> bool {
        matches!(
            self.scanner.token,
            Token::Mark(b':' | b'?') | Token::Op(Op::Not)
        )
    }

    fn field(&mut self, head: Head<'a>) -> Result<Decl<'a>> {
        let _level = self.nest()?;
        let presence = match () {
            () if self.eat(b'?') => Presence::Optional,
            () if self.eat_token(Token::Op(Op::Not)) => Presence::Required,
            () => Presence::Member,
        };
        self.expect(b':')?;
        let pos = head.expr.pos;
        let label = match (head.first, head.expr.node) {
            (Token::Word, Node::Name(name)) if !name.label.text.starts_with("__") => {
                self.free.pop();
                let (label, binding) = (name.label, Binding::Field(name.label));
                self.declared.push(Declared {
                    label,
                    binding,
                    pos,
                    is_alias: false,
                    must_be_used: false,
                });
                label
            }
            (Token::Word, Node::Atom(Atom::Null | Atom::Bool(_))) => self
                .store
                .label(&self.scanner.text[pos.start as usize..pos.end as usize]),
            (Token::Quote, Node::Atom(Atom::String(text))) => self.store.label(text),
            (Token::Quote, Node::Interpolation(_)) | (Token::Mark(b'('), _) => {
                head.alias
                    .into_iter()
                    .for_each(|alias| self.declare_alias(alias, Binding::Dynamic(head.expr), true));
                return Ok(Decl::Dynamic(
                    self.computed(head.expr, None, None)?,
                    presence,
                ));
            }
            (Token::Mark(b'['), Node::List(list))
                if let ([Item::Value(pattern)], None, Presence::Member) =
                    (list.items, list.rest, presence) =>
            {
                return Ok(Decl::Pattern(self.computed(
                    pattern,
                    head.alias,
                    head.key_alias,
                )?));
            }
            _ => {
                return Err(self
                    .store
                    .error("this cannot be a label", pos)
                    .with_help("put it in quotes"));
            }
        };
        head.alias
            .into_iter()
            .for_each(|alias| self.declare_alias(alias, Binding::Field(label), true));
        Ok(Decl::Field(Field {
            label,
            presence,
            value: self.field_value()?,
            pos,
        }))
    }

    fn computed(
        &mut self,
        label: &'a Expr<'a>,
        alias: Alias<'a>,
        key: Alias<'a>,
    ) -> Result<&'a Computed<'a>> {
        let (scope, is_framed) = (self.open_scope(), alias.or(key).is_some());
        if let Some(alias) = alias {
            self.declare_alias(alias, Binding::Vertex, false);
        }
        if let Some(key) = key {
            self.declare_alias(key, Binding::Key, false);
        }
        let value = self.field_value()?;
        if is_framed {
            self.close_scope(scope)?;
        }
        Ok(self.store.keep(Computed {
            label,
            value,
            is_framed,
        }))
    }

    /// What follows a colon, which may be another field.
    fn field_value(&mut self) -> Result<&'a Expr<'a>> {
        let (start, scope) = (self.pos(), self.open_scope());
        let head = self.head()?;
        if self.ends_label() {
            let field = self.field(head)?;
            return self.finish_struct(scope, &[field], start);
        }
        let mut value = head.expr;
        if let Some(alias) = head.alias {
            self.declare_alias(alias, Binding::Vertex, false);
            self.close_scope(scope)?;
            value = self.store.expr(Node::Aliased(value), value.pos);
        }
        while let Some(attribute) = self.attribute() {
            if attribute.name == "embed"
                && self
                    .header
                    .attributes
                    .iter()
                    .any(|known| known.name == "extern")
            {
                let content = self.reference(self.store.label("@embed"), attribute.pos);
                self.embeds.push((attribute, content));
                let both = [value, self.store.expr(Node::Name(content), attribute.pos)];
                value = self
                    .store
                    .expr(Node::Unify(self.store.keep_all(&both)), value.pos);
            }
        }
        Ok(value)
    }

    /// `if` and `for` are labels and names too.
    pub(super) fn starts_comprehension(&self) -> bool {
        if !self.is_word("if") && !self.is_word("for") {
            return false;
        }
        let after = self.scanner.next();
        match after.token {
            Token::Op(Op::Not) => after.next().token != Token::Mark(b':'),
            Token::Mark(mark) => b"([{".contains(&mark),
            token => token != Token::LineEnd && token != Token::End,
        }
    }

    pub(super) fn comprehension(&mut self) -> Result<&'a Comprehension<'a>> {
        let (mut clauses, mut scopes) = (Vec::new(), Vec::new());
        while self.scanner.token != Token::Mark(b'{') {
            let _level = self.nest()?;
            if self.is_word("if") {
                self.advance();
                clauses.push(Clause::If(self.expression()?));
            } else if self.is_word("for") {
                self.advance();
                let first = self.required_name()?;
                let second = if self.eat(b',') {
                    Some(self.required_name()?)
                } else {
                    None
                };
                if !self.is_word("in") {
                    return Err(self.expected("`in`"));
                }
                self.advance();
                clauses.push(Clause::For(self.expression()?));
                scopes.push(self.open_scope());
                self.declare_alias(second.unwrap_or(first), Binding::Vertex, false);
                if second.is_some() {
                    self.declare_alias(first, Binding::Key, false);
                }
            } else if self.is_word("let") {
                // The value runs in the clause's frame, but does not see its own name.
                let own = self.open_scope();
                let (name, value) = self.let_clause()?;
                self.close_scope(own)?;
                clauses.push(Clause::Let);
                scopes.push(self.open_scope());
                self.declare_alias(name, Binding::Let(value), false);
            } else {
                return Err(self.expected("`{`, `for`, `if` or `let`"));
            }
            self.eat_comma();
        }
        let body = self.struct_literal()?;
        scopes
            .into_iter()
            .rev()
            .try_for_each(|scope| self.close_scope(scope))?;
        Ok(self.store.keep(Comprehension {
            clauses: self.store.keep_all(&clauses),
            body,
        }))
    }

    fn let_clause(&mut self) -> Result<((Label<'a>, Pos), &'a Expr<'a>)> {
        self.advance();
        if self.is_word("_") {
            return Err(self.store.error("`_` cannot be declared", self.pos()));
        }
        let name = self.required_name()?;
        self.expect(b'=')?;
        Ok((name, self.expression()?))
    }

    fn required_name(&mut self) -> Result<(Label<'a>, Pos)> {
        if self.scanner.token == Token::Word {
            Ok(self.name())
        } else {
            Err(self.expected("a name"))
        }
    }

    pub(super) fn name(&mut self) -> (Label<'a>, Pos) {
        (
            self.store.identifier(self.scanner.word(), self.package),
            self.advance(),
        )
    }
}
