//! From template text to a tree in which variables and functions are already resolved.

mod actions;
pub(crate) mod ast;
mod expressions;
mod literals;
mod scanner;
mod scope;

use std::sync::Arc;

use base::{Diagnostic, Result, Source};

use crate::{Library, Text};
pub use scanner::Delimiters;

/// How deep blocks and parentheses may nest in the text.
const MAX_NESTING: usize = 1000;

/// A parsed file: its own text, and the templates that it defines.
pub struct Template {
    pub(crate) body: Arc<ast::Body>,
    pub(crate) definitions: Vec<(Text, Arc<ast::Body>)>,
}

struct Parser<'a> {
    source: &'a Source,
    library: &'static Library,
    scanner: scanner::Scanner<'a>,
    scope: scope::Scope<'a>,
    definitions: foldhash::HashMap<Text, Arc<ast::Body>>,
    nesting: usize,
    /// The parts of all unfinished lists, so that each list allocates once and exactly.
    nodes: Vec<ast::Node>,
    operands: Vec<ast::Expr>,
    fields: Vec<ast::Name>,
}

impl Template {
    pub fn parse(source: &Source, library: &'static Library) -> Result<Self> {
        Self::parse_between(Delimiters::BRACES, source, library)
    }

    pub fn parse_between(
        delimiters: Delimiters,
        source: &Source,
        library: &'static Library,
    ) -> Result<Self> {
        let scanner = scanner::Scanner::new(source.bytes(), delimiters);
        let (scope, (definitions, nodes, operands, fields)) =
            (scope::Scope::new(), Default::default());
        let mut parser = Parser {
            source,
            library,
            scanner,
            scope,
            definitions,
            nesting: 0,
            nodes,
            operands,
            fields,
        };
        let body = parser.file()?;
        Ok(Self {
            body,
            definitions: parser.definitions.into_iter().collect(),
        })
    }
}

impl Parser<'_> {
    #[cold]
    fn error(&self, message: impl Into<String>, range: std::ops::Range<usize>) -> Diagnostic {
        Diagnostic::new(message).at(crate::eval::locate(self.source, range))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            let at = self.scanner.at;
            return Err(self.error(
                format!("blocks and parentheses nest more than {MAX_NESTING} deep"),
                at..at,
            ));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }
}
