//! From source text to a tree whose names are resolved.

pub(crate) mod ast;
mod expressions;
mod scanner;
pub(crate) mod scopes;
mod statements;

use std::ops::Range;

use base::{Diagnostic, Result, Source, Span};

use scanner::Token;
use scopes::{Resolved, Scopes};

/// How deep blocks and expressions may nest in the text.
const MAX_NESTING: usize = 2000;

pub struct Program {
    source: Source,
    pub(crate) body: Vec<ast::Statement>,
    pub(crate) names: Resolved,
    /// What `load` bound, which the module does not pass on.
    pub(crate) loaded: Vec<String>,
}

/// Begins a statement that calls [`Host::hook`](crate::Host::hook). Arguments in parentheses may follow.
pub fn write_hook(code: &mut Vec<u8>, id: usize) {
    code.push(scanner::HOOK_MARK);
    code.extend(id.to_string().bytes());
}

struct Parser<'a> {
    source: &'a Source,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    scopes: Scopes<'a>,
    loaded: Vec<String>,
    nesting: usize,
    loops: usize,
}

impl Program {
    /// If `source` is generated, errors point at where its code came from.
    pub fn parse(source: &Source) -> Result<Self> {
        let tokens = scanner::scan(source.bytes())
            .map_err(|(message, range)| Diagnostic::new(message).at(source.span(range).traced()))?;
        let mut parser = Parser {
            source,
            tokens,
            next: 0,
            scopes: Scopes::of_module(),
            loaded: Vec::new(),
            nesting: 0,
            loops: 0,
        };
        let body = parser.statements()?;
        if *parser.peek() != Token::End {
            return Err(parser
                .error("there is no block for this to end")
                .with_help("a one-line `if x: y` takes no `end`"));
        }
        let names = parser.scopes.resolve().map_err(|(name, range, help)| {
            Diagnostic::new(format!("`{name}` is not defined"))
                .at(source.span(range).traced())
                .with_optional_help(help)
        })?;
        Ok(Self {
            source: source.clone(),
            body,
            names,
            loaded: parser.loaded,
        })
    }

    pub(crate) fn locate(&self, range: &Range<usize>) -> Span {
        self.source.span(range.clone()).traced()
    }

    pub(crate) fn text(&self, range: &Range<usize>) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.source.bytes()[range.clone()])
    }
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.next].0
    }

    fn at(&self, mark: &str) -> bool {
        matches!(self.peek(), Token::Mark(found) if *found == mark)
    }

    fn start(&self) -> usize {
        self.tokens[self.next].1.start
    }

    /// From `start` to the end of the last token taken.
    fn since(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.next.saturating_sub(1)].1.end.max(start)
    }

    fn eat(&mut self, mark: &str) -> bool {
        let found = self.at(mark);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, mark: &str) -> Result<()> {
        if self.eat(mark) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{mark}`")))
        }
    }

    fn name(&mut self) -> Result<(&'a str, Range<usize>)> {
        let (Token::Name(name), range) = self.tokens[self.next].clone() else {
            return Err(self.expected("a name"));
        };
        self.next += 1;
        Ok((name, range))
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.error_at(message, self.tokens[self.next].1.clone())
    }

    fn error_at(&self, message: impl Into<String>, range: Range<usize>) -> Diagnostic {
        Diagnostic::new(message).at(self.source.span(range).traced())
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let found = match self.peek() {
            Token::Name(text) | Token::Mark(text) => format!("`{text}`"),
            Token::Int(_) | Token::Float(_) => "a number".into(),
            Token::Str(_) => "a string".into(),
            Token::Newline | Token::Hook(_) | Token::End => "the end of the line".into(),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    /// Counts one more level of the tree. The caller gives it back.
    fn deepen(&mut self) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            Err(self.error(format!("the code nests more than {MAX_NESTING} deep")))
        } else {
            Ok(())
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.nesting;
        let parsed = self.deepen().and_then(|()| parse(self));
        self.nesting = outer;
        parsed
    }

    /// Items with commas between them, and perhaps one after, up to and with `closing`.
    fn separated<T>(
        &mut self,
        closing: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            items.push(item(self)?);
            if !self.at(closing) && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{closing}`")));
            }
        }
        Ok(items)
    }
}
