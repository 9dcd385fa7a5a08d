//! A template is compiled to a Starlark program, whose hooks build its YAML or text as they are reached.

mod builder;
mod code;
mod outline;
mod text;
mod yaml_code;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use base::{Result, Source, Span};
use starlark::{Bytes, Program};

pub use builder::Builder;
use code::Code;

use crate::data::{Item, Shape, read_documents};

/// How a library's YAML is read.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Dialect {
    pub ignores_unknown_comments: bool,
    pub overrides_keys: bool,
    pub is_strict: bool,
    pub ignores_required_version: bool,
}

pub enum Compiled {
    /// YAML with no code in it.
    Plain(Vec<Item>),
    Template(Template),
}

pub struct Template {
    pub program: Arc<Program>,
    hooks: Vec<Hook>,
}

enum Hook {
    /// For the next node.
    Annotate {
        name: Rc<str>,
        span: Span,
        is_on_document: bool,
    },
    /// `family` holds the numbers of the node and of all nodes inside it.
    Open {
        parent: Shape,
        item: Item,
        family: Range<usize>,
    },
    SetValue,
    Text(Bytes),
    /// Adds its argument to the text.
    Print,
    /// The text so far is the next node's key.
    TextIsKey,
    TextIsValue,
}

impl Compiled {
    pub fn starlark(source: &Source) -> Result<Self> {
        Ok(Self::Template(Template {
            program: Arc::new(Program::parse(source)?),
            hooks: Vec::new(),
        }))
    }

    pub fn text(source: &Source) -> Result<Self> {
        let mut code = Code::default();
        text::compile(&mut code, source.bytes(), &|range| source.span(range))?;
        code.finish().map(Self::Template)
    }

    pub fn plain_yaml(source: &Source, dialect: Dialect) -> Result<Self> {
        read_documents(&yaml::parse(source)?, dialect.is_strict).map(Self::Plain)
    }

    /// A file is a template only if a comment in it begins with `#@`.
    pub fn yaml(source: &Source, dialect: Dialect) -> Result<Self> {
        let documents = yaml::parse(source)?;
        let comments = comments(source, &documents);
        if !comments.iter().any(is_annotation) {
            return read_documents(&documents, dialect.is_strict).map(Self::Plain);
        }
        yaml_code::compile(
            &outline::of(source, &documents, comments, dialect)?,
            dialect,
        )?
        .finish()
        .map(Self::Template)
    }

    /// Each use of an annotation, and whether it stands on a document.
    pub fn uses_of<'a>(&'a self, wanted: &'a str) -> impl Iterator<Item = (&'a Span, bool)> {
        let hooks = if let Self::Template(template) = self {
            &template.hooks[..]
        } else {
            &[]
        };
        hooks.iter().filter_map(move |hook| match hook {
            Hook::Annotate {
                name,
                span,
                is_on_document,
            } if &**name == wanted => Some((span, *is_on_document)),
            _ => None,
        })
    }
}

pub fn is_annotation(comment: &Span) -> bool {
    comment.bytes().starts_with(b"#@")
}

pub fn comments(source: &Source, documents: &[yaml::Document]) -> Vec<Span> {
    if !documents.is_empty() {
        return documents
            .iter()
            .flat_map(|document| &document.comments)
            .map(|comment| comment.span.clone())
            .collect();
    }
    // With no document, every line is a comment or blank.
    let mut end = 0;
    let starts = memchr::memchr_iter(b'#', source.bytes());
    starts
        .filter_map(|start| {
            (start >= end)
                .then(|| end = source.line_end(start))
                .map(|()| source.span(start..end))
        })
        .collect()
}
