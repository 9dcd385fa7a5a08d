//! The syntax tree. Ranges count bytes of the body's source.
//!
//! Most of a chart's templates are parsed and never run, so the size of these types sets the speed.

use std::ops::Range;

use base::Source;

use crate::Text;
use crate::function::Function;

/// A file's own text, or one `define`.
pub struct Body {
    pub source: Source,
    pub nodes: Box<[Node]>,
    /// How many variables it needs room for; the first is `$`.
    pub slots: usize,
}

pub enum Node {
    Text(Range<usize>),
    /// Prints its value, unless it sets variables.
    Action(Pipeline),
    If(Box<Block>),
    With(Box<Block>),
    Range(Box<Block>),
    Template(Box<Invocation>),
    Break,
    Continue,
}

pub struct Block {
    pub pipeline: Pipeline,
    pub then: Box<[Node]>,
    pub otherwise: Box<[Node]>,
}

pub struct Invocation {
    pub name: Text,
    pub argument: Option<Pipeline>,
    pub range: Range<usize>,
}

pub struct Pipeline {
    /// The variables that it declares or assigns.
    pub targets: Box<[Variable]>,
    /// Each command takes the value of the one before as its last argument.
    pub value: Expr,
}

pub struct Expr {
    pub kind: ExprKind,
    pub range: Range<usize>,
}

pub enum ExprKind {
    Dot,
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Complex([f64; 2]),
    Str(Text),
    Variable(Variable),
    Group(Box<Pipeline>),
    /// A chain of fields, the last of which may be a method with arguments.
    Fields {
        /// `None` is dot.
        receiver: Option<Box<Expr>>,
        fields: Box<[Name]>,
        arguments: Option<Box<Arguments>>,
    },
    Call {
        function: &'static Function,
        name_start: usize,
        arguments: Arguments,
    },
    /// `and` stops at the first false value, and `or` at the first true one.
    ShortCircuit {
        stops_at: bool,
        arguments: Arguments,
    },
    /// A fault that Go reports only if it is run.
    Invalid(Box<str>),
}

#[derive(Default)]
pub struct Arguments {
    /// The written ones, and then the piped one.
    pub all: Box<[Expr]>,
    /// A piped argument is evaluated before the others.
    pub last_is_piped: bool,
}

pub struct Name {
    pub text: Text,
    /// Where it starts, after its dot.
    pub start: usize,
}

/// `None` where Go's parser accepts a variable that does not exist when it is run.
pub type Variable = Option<usize>;

impl Body {
    /// A blank body does not replace an earlier one of the same name.
    pub fn is_blank(&self) -> bool {
        let is_space = |range: &Range<usize>| {
            go::unicode::chars(&self.source.bytes()[range.clone()]).all(char::is_whitespace)
        };
        self.nodes
            .iter()
            .all(|node| matches!(node, Node::Text(range) if is_space(range)))
    }
}

impl Name {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}
