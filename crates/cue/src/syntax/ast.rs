//! The syntax tree, with its names resolved. Data files and builtins make such trees too.

use std::cell::Cell;

use crate::eval::{Check, Vertex};
use crate::library::Builtin;
use crate::store::{Label, Pos};
use crate::value::{Atom, Kinds};

pub struct Expr<'a> {
    pub node: Node<'a>,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Bottom,
    Atom(Atom<'a>),
    /// `int`, and `_` for all kinds.
    Type(Kinds),
    Struct(&'a Struct<'a>),
    List(&'a ListLiteral<'a>),
    Name(&'a Reference<'a>),
    Select(&'a Expr<'a>, Label<'a>),
    Index(&'a Expr<'a>, &'a Expr<'a>),
    Slice(&'a Expr<'a>, &'a [Option<&'a Expr<'a>>; 2]),
    Call(&'a Expr<'a>, &'a [&'a Expr<'a>]),
    /// A comparison with one operand is a bound.
    Unary(Op, &'a Expr<'a>),
    Binary(Op, &'a Expr<'a>, &'a Expr<'a>),
    /// Never empty.
    Unify(&'a [&'a Expr<'a>]),
    Disjunction(&'a [Alternative<'a>]),
    /// The first part is a literal, whose kind is that of the result.
    Interpolation(&'a [&'a Expr<'a>]),
    /// `X=value`, which has a frame of its own.
    Aliased(&'a Expr<'a>),
    // The rest has no syntax.
    Vertex(&'a Vertex<'a>),
    /// The result of `close`.
    Closed(&'a Vertex<'a>),
    Check(&'a Check<'a>),
    Function(&'static Builtin),
    /// A function of CUE's that is not implemented, by name.
    Refused(&'a str),
}

#[derive(Clone, Copy)]
pub struct Alternative<'a> {
    pub expr: &'a Expr<'a>,
    pub is_default: bool,
}

pub struct Reference<'a> {
    pub label: Label<'a>,
    pub pos: Pos,
    /// How many frames lie between the use and the declaration.
    pub up: Cell<u32>,
    pub binding: Cell<Option<Binding<'a>>>,
}

#[derive(Clone, Copy)]
pub enum Binding<'a> {
    Field(Label<'a>),
    /// A field with a computed label.
    Dynamic(&'a Expr<'a>),
    Let(&'a Expr<'a>),
    /// The frame's vertex: the element of a `for`, or the value behind an alias.
    Vertex,
    /// That vertex's label or index.
    Key,
    /// Needs no frame: a predeclared name, a package or an embedded file.
    Global(&'a Expr<'a>),
}

/// Each instance has a frame. Its `let`s are found in the bindings of their names.
pub struct Struct<'a> {
    pub decls: &'a [Decl<'a>],
    pub pos: Pos,
    /// Whether it has embedded values or comprehensions.
    pub embeds: bool,
    /// Without a regular field, a literal that embeds may stand for a value of any kind.
    pub is_struct: bool,
}

#[derive(Clone, Copy)]
pub enum Decl<'a> {
    Field(Field<'a>),
    Dynamic(&'a Computed<'a>, Presence),
    Pattern(&'a Computed<'a>),
    Embed(&'a Expr<'a>),
    Comprehension(&'a Comprehension<'a>),
    Ellipsis,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub label: Label<'a>,
    pub presence: Presence,
    pub value: &'a Expr<'a>,
    pub pos: Pos,
}

/// A field whose label is an expression or a pattern.
pub struct Computed<'a> {
    pub label: &'a Expr<'a>,
    pub value: &'a Expr<'a>,
    /// Whether an alias names a pattern's field or label, so that the value has a frame for it.
    pub is_framed: bool,
}

/// Unifying two gives the lesser.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Member,
    Required,
    Optional,
    Absent,
}

pub struct ListLiteral<'a> {
    pub items: &'a [Item<'a>],
    /// The `T` of `...T`.
    pub rest: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Value(&'a Expr<'a>),
    Comprehension(&'a Comprehension<'a>),
}

pub struct Comprehension<'a> {
    pub clauses: &'a [Clause<'a>],
    /// A struct literal.
    pub body: &'a Expr<'a>,
}

/// `for` and `let` each open a frame.
#[derive(Clone, Copy)]
pub enum Clause<'a> {
    For(&'a Expr<'a>),
    If(&'a Expr<'a>),
    Let,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Op {
    Add,
    Subtract,
    Multiply,
    Divide,
    Div,
    Mod,
    Quo,
    Rem,
    And,
    Or,
    Not,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Match,
    NotMatch,
}

impl Op {
    pub fn text(self) -> &'static str {
        [
            "+", "-", "*", "/", "div", "mod", "quo", "rem", "&&", "||", "!", "==", "!=", "<", "<=",
            ">", ">=", "=~", "!~",
        ][self as usize]
    }

    pub fn compares(self) -> bool {
        self as u8 >= Self::Equal as u8
    }
}

impl<'a> Struct<'a> {
    pub fn new(decls: &'a [Decl<'a>], pos: Pos) -> Self {
        let embeds = decls
            .iter()
            .any(|decl| matches!(decl, Decl::Embed(_) | Decl::Comprehension(_)));
        let is_regular = |decl: &Decl| match decl {
            Decl::Field(field) => field.presence == Presence::Member && field.label.is_regular(),
            Decl::Dynamic(_, presence) => *presence == Presence::Member,
            _ => false,
        };
        Self {
            decls,
            pos,
            embeds,
            is_struct: !embeds || decls.iter().any(is_regular),
        }
    }

    /// Those with a fixed label.
    pub fn fields(&self) -> impl Iterator<Item = &'a Field<'a>> + use<'a> {
        self.decls.iter().filter_map(|decl| {
            if let Decl::Field(field) = decl {
                Some(field)
            } else {
                None
            }
        })
    }
}

impl<'a> Expr<'a> {
    /// What a global name stands for, or else the node itself.
    pub fn meaning(&self) -> Node<'a> {
        match self.node {
            Node::Name(name) if let Some(Binding::Global(global)) = name.binding.get() => {
                global.node
            }
            node => node,
        }
    }
}
