//! The memory of one run: an arena that is freed at once, the labels, and the sources.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::hash::{Hash, Hasher};

use base::{Diagnostic, Secrecy, Source, Span};
use bumpalo::Bump;
use foldhash::HashMap;

use crate::syntax::ast::{Binding, Expr, Node};

pub type List<'a, T> = bumpalo::collections::Vec<'a, T>;

/// Nothing in the arena is dropped, so nothing in it may own memory elsewhere.
pub struct Store<'a> {
    pub arena: &'a Bump,
    labels: RefCell<HashMap<(&'a str, Class), Label<'a>>>,
    sources: RefCell<Vec<Source>>,
}

/// A range of one of the store's sources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pos {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

/// Interned: two labels are equal if they are the same object.
#[derive(Clone, Copy)]
pub struct Label<'a>(&'a Name<'a>);

pub struct Name<'a> {
    pub text: &'a str,
    pub class: Class,
    /// What the name stands for in the scope that the parser is closing.
    pub bound: Cell<Option<Binding<'a>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    Regular,
    Definition,
    /// With the number of its package, outside of which it cannot be named.
    Hidden(u32),
}

impl<'a> Store<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Self {
            arena,
            labels: RefCell::default(),
            sources: RefCell::default(),
        }
    }

    pub fn keep<T>(&self, value: T) -> &'a T {
        self.arena.alloc(value)
    }

    pub fn keep_all<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    pub fn text(&self, text: &str) -> &'a str {
        self.arena.alloc_str(text)
    }

    pub fn list<T>(&self) -> RefCell<List<'a, T>> {
        RefCell::new(List::new_in(self.arena))
    }

    pub fn expr(&self, node: Node<'a>, pos: Pos) -> &'a Expr<'a> {
        self.keep(Expr { node, pos })
    }

    /// The label that a string stands for.
    pub fn label(&self, text: &'a str) -> Label<'a> {
        self.intern(text, Class::Regular)
    }

    pub fn identifier(&self, text: &'a str, package: u32) -> Label<'a> {
        match text.as_bytes() {
            [b'#', ..] => self.intern(text, Class::Definition),
            [b'_', ..] => self.intern(text, Class::Hidden(package)),
            _ => self.label(text),
        }
    }

    fn intern(&self, text: &'a str, class: Class) -> Label<'a> {
        let new = || {
            Label(self.keep(Name {
                text,
                class,
                bound: Cell::new(None),
            }))
        };
        *self
            .labels
            .borrow_mut()
            .entry((text, class))
            .or_insert_with(new)
    }

    /// Gives the file's number.
    pub fn register(&self, source: &Source) -> u32 {
        let mut sources = self.sources.borrow_mut();
        sources.push(source.clone());
        sources.len() as u32 - 1
    }

    pub fn span(&self, pos: Pos) -> Option<Span> {
        Some(
            self.sources
                .borrow()
                .get(pos.file as usize)?
                .span(pos.start as usize..pos.end as usize),
        )
    }

    pub fn error(&self, message: impl Into<String>, pos: Pos) -> Diagnostic {
        self.span(pos)
            .into_iter()
            .fold(Diagnostic::new(message), Diagnostic::at)
    }

    /// By the file's name, then by the place in it.
    pub fn compare(&self, a: Pos, b: Pos) -> std::cmp::Ordering {
        let sources = self.sources.borrow();
        let key = |pos: Pos| {
            (
                pos == Pos::NONE,
                sources.get(pos.file as usize).map(Source::name),
                pos.start,
            )
        };
        key(a).cmp(&key(b))
    }

    /// Any value may be computed from a secret one, so one secret input hides them all.
    pub fn may_show_values(&self) -> bool {
        self.sources
            .borrow()
            .iter()
            .all(|source| source.secrecy() == Secrecy::Public)
    }
}

impl Pos {
    pub const NONE: Self = Self {
        file: u32::MAX,
        start: 0,
        end: 0,
    };
}

impl Label<'_> {
    pub fn is_regular(self) -> bool {
        self.class == Class::Regular
    }

    pub fn is_definition(self) -> bool {
        self.class == Class::Definition || !self.is_regular() && self.text.starts_with("_#")
    }
}

impl<'a> std::ops::Deref for Label<'a> {
    type Target = Name<'a>;

    fn deref(&self) -> &Name<'a> {
        self.0
    }
}

impl PartialEq for Label<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Label<'_> {}

impl Hash for Label<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

/// As it is written in a path.
impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = self.text.starts_with(char::is_alphabetic)
            && self.text.chars().all(crate::syntax::is_word_part);
        if is_word || !self.is_regular() {
            f.write_str(self.text)
        } else {
            write!(f, "{:?}", self.text)
        }
    }
}
