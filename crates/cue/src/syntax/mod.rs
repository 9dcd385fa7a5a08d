//! Parses a file, and resolves its names as each scope ends.

pub mod ast;
mod declarations;
mod expressions;
mod scanner;
mod scopes;
mod strings;

use base::{Budget, Diagnostic, Level, Result, Source};

use crate::store::{Label, Pos, Store};
use ast::{Expr, Node, Reference};
pub use scanner::is_word_part;
use scanner::{Scanner, Token};
use scopes::Declared;

/// What stands before a file's imports. It decides whether the file belongs to a package.
#[derive(Default)]
pub struct Header<'a> {
    pub package: Option<&'a str>,
    pub attributes: Vec<Attribute<'a>>,
}

#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub name: &'a str,
    pub body: &'a str,
    pub pos: Pos,
}

pub struct Import<'a> {
    pub alias: Option<&'a str>,
    pub path: &'a str,
    pub pos: Pos,
}

pub struct File<'a> {
    pub root: &'a Expr<'a>,
    pub imports: Vec<Import<'a>>,
    /// The top-level fields that the package's other files can name.
    pub fields: Vec<Label<'a>>,
    /// The names that the file does not declare. Each counts the frames up to the file's own.
    pub free: Vec<&'a Reference<'a>>,
    /// Each `@embed`, with the name that is to stand for its content.
    pub embeds: Vec<(Attribute<'a>, &'a Reference<'a>)>,
}

pub struct Parser<'a, 's> {
    store: &'s Store<'a>,
    budget: &'s Budget,
    scanner: Scanner<'a>,
    /// The end of the token before.
    last_end: usize,
    file: u32,
    package: u32,
    pub header: Header<'a>,
    /// Uses that no scope has claimed yet, in order.
    free: Vec<&'a Reference<'a>>,
    /// The names of the open scopes, innermost last.
    declared: Vec<Declared<'a>>,
    embeds: Vec<(Attribute<'a>, &'a Reference<'a>)>,
}

impl<'a, 's> Parser<'a, 's> {
    /// `package` is the number that keeps hidden labels apart.
    pub fn new(store: &'s Store<'a>, budget: &'s Budget, source: &Source, package: u32) -> Self {
        let scanner = Scanner::new(store.text(&String::from_utf8_lossy(source.bytes())));
        let (file, (header, free, declared, embeds)) = (store.register(source), Default::default());
        Self {
            store,
            budget,
            scanner,
            last_end: 0,
            file,
            package,
            header,
            free,
            declared,
            embeds,
        }
    }

    pub fn read_header(mut self) -> Result<Self> {
        while let Some(attribute) = self.attribute() {
            self.header.attributes.push(attribute);
            self.eat_comma();
        }
        if self.is_word("package") && self.scanner.next().token == Token::Word {
            self.advance();
            self.header.package = Some(self.scanner.word()).filter(|name| *name != "_");
            self.advance();
            self.end_item(Token::End)?;
        }
        Ok(self)
    }

    /// What follows the header.
    pub fn file(mut self) -> Result<File<'a>> {
        let mut imports = Vec::new();
        while self.is_word("import")
            && matches!(
                self.scanner.next().token,
                Token::Word | Token::Quote | Token::Mark(b'(')
            )
        {
            self.advance();
            if self.eat(b'(') {
                while !self.eat(b')') {
                    imports.push(self.import()?);
                    self.end_item(Token::Mark(b')'))?;
                }
            } else {
                imports.push(self.import()?);
            }
            self.end_item(Token::End)?;
        }
        let (start, scope) = (self.pos(), self.open_scope());
        let decls = self.declarations(Token::End)?;
        let fields = self
            .declared
            .iter()
            .filter(|name| !name.is_alias)
            .map(|name| name.label)
            .collect();
        let root = self.finish_struct(scope, &decls, start)?;
        self.free
            .iter()
            .for_each(|name| name.up.set(name.up.get() - 1));
        Ok(File {
            root,
            imports,
            fields,
            free: self.free,
            embeds: self.embeds,
        })
    }

    /// A source that is one expression, with its free names.
    pub fn lone_expression(mut self) -> Result<(&'a Expr<'a>, Vec<&'a Reference<'a>>)> {
        let expr = self.expression()?;
        self.eat_comma();
        if self.scanner.token == Token::End {
            Ok((expr, self.free))
        } else {
            Err(self.expected("the end"))
        }
    }

    /// Values that follow each other, as in a stream of JSON.
    pub fn values(mut self) -> Result<Vec<&'a Expr<'a>>> {
        let mut values = Vec::new();
        while self.scanner.token != Token::End {
            values.push(self.expression()?);
            self.eat_comma();
        }
        Ok(values)
    }

    fn import(&mut self) -> Result<Import<'a>> {
        let alias = (self.scanner.token == Token::Word).then(|| self.scanner.word());
        if alias.is_some() {
            self.advance();
        }
        let (path, pos) = self.plain_string("an import path")?;
        Ok(Import { alias, path, pos })
    }

    fn plain_string(&mut self, what: &str) -> Result<(&'a str, Pos)> {
        let error = |parser: &Self| parser.expected(what);
        match if self.scanner.token == Token::Quote {
            self.string()?
        } else {
            return Err(error(self));
        } {
            Expr {
                node: Node::Atom(crate::value::Atom::String(text)),
                pos,
            } => Ok((text, *pos)),
            other => Err(self.store.error(format!("expected {what}"), other.pos)),
        }
    }

    fn attribute(&mut self) -> Option<Attribute<'a>> {
        let text = (self.scanner.token == Token::Attribute).then(|| self.scanner.word())?;
        let (name, body) = text[1..text.len() - 1].split_once('(')?;
        Some(Attribute {
            name,
            body,
            pos: self.advance(),
        })
    }

    fn pos(&self) -> Pos {
        Pos {
            file: self.file,
            start: self.scanner.start as u32,
            end: self.scanner.end as u32,
        }
    }

    /// From `start` to the end of the last token read.
    fn since(&self, start: Pos) -> Pos {
        Pos {
            end: start.start.max(self.last_end as u32),
            ..start
        }
    }

    /// Gives the position of the token that it passes.
    fn advance(&mut self) -> Pos {
        let pos = self.pos();
        (self.last_end, self.scanner) = (self.scanner.end, self.scanner.next());
        pos
    }

    fn is_word(&self, word: &str) -> bool {
        self.scanner.token == Token::Word && self.scanner.word() == word
    }

    fn eat_token(&mut self, token: Token) -> bool {
        (self.scanner.token == token)
            .then(|| self.advance())
            .is_some()
    }

    fn eat(&mut self, mark: u8) -> bool {
        self.eat_token(Token::Mark(mark))
    }

    fn eat_comma(&mut self) -> bool {
        self.eat_token(Token::LineEnd) || self.eat(b',')
    }

    fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{}`", char::from(mark))))
        }
    }

    /// The last item before `closer` needs no comma.
    fn end_item(&mut self, closer: Token) -> Result<()> {
        if self.eat_comma() || self.scanner.token == closer {
            Ok(())
        } else {
            Err(self.expected("`,` or a new line"))
        }
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let found = match self.scanner.token {
            Token::End => "the end of the text".into(),
            Token::LineEnd => "the end of the line".into(),
            Token::Quote => "a string".into(),
            Token::Number => "a number".into(),
            Token::Word => "a name".into(),
            _ => format!("`{}`", self.scanner.word()),
        };
        self.store
            .error(format!("expected {wanted}, found {found}"), self.pos())
    }

    fn nest(&self) -> Result<Level<'s>> {
        self.budget
            .enter()
            .map_err(|limit| self.store.error(limit.to_string(), self.pos()))
    }
}
