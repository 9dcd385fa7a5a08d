//! The syntax tree. It is immutable, and may be shared between threads.

use std::ops::Range;
use std::sync::Arc;

use num_bigint::BigInt;

/// One occurrence of a name: an index into the program's table of what each one means.
pub type Use = usize;

pub enum Statement {
    Expr(Expr),
    /// With an operator, it is `+=` or one of its kin.
    Assign {
        target: Expr,
        operator: Option<Operator>,
        value: Expr,
    },
    If {
        branches: Vec<(Expr, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    For {
        target: Expr,
        items: Expr,
        body: Vec<Statement>,
    },
    While {
        condition: Expr,
        body: Vec<Statement>,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    /// Each symbol is the name that it gets here, and its name in the module.
    Load {
        module: String,
        symbols: Vec<(Expr, String)>,
        range: Range<usize>,
    },
    Hook {
        id: usize,
        arguments: Vec<Argument>,
        range: Range<usize>,
    },
}

pub struct Expr {
    pub kind: ExprKind,
    pub range: Range<usize>,
}

pub enum ExprKind {
    Name(Use),
    Int(i64),
    Big(BigInt),
    Float(f64),
    Str(Arc<[u8]>),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    Comprehension(Box<Comprehension>),
    Not(Box<Expr>),
    Unary(&'static str, Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// The condition, then the two results.
    Conditional(Box<[Expr; 3]>),
    Attribute(Box<Expr>, Box<str>),
    Index(Box<[Expr; 2]>),
    Slice(Box<Expr>, Box<[Option<Expr>; 3]>),
    Call(Box<Expr>, Vec<Argument>),
    Function(Arc<Definition>),
}

pub struct Comprehension {
    /// Only a dict's has one.
    pub key: Option<Expr>,
    pub value: Expr,
    pub clauses: Vec<Clause>,
}

pub enum Clause {
    For { target: Expr, items: Expr },
    If(Expr),
}

pub enum Argument {
    Positional(Expr),
    Named(Arc<[u8]>, Expr),
    Spread(Expr),
    SpreadNamed(Expr),
}

/// Its parameters take the first slots: the named ones, then `*args`, then `**kwargs`.
pub struct Definition {
    pub name: String,
    pub has_hooks: bool,
    pub parameters: Vec<(String, Option<Expr>)>,
    /// How many of the parameters can be given by position.
    pub positional: usize,
    pub takes_rest: bool,
    pub takes_named_rest: bool,
    pub body: Vec<Statement>,
    pub scope: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
}

pub const NOT_PRECEDENCE: u8 = 3;
pub const COMPARISON_PRECEDENCE: u8 = 4;

/// With their spellings and precedences.
pub const OPERATORS: [(&str, Operator, u8); 21] = [
    ("or", Operator::Or, 1),
    ("and", Operator::And, 2),
    ("==", Operator::Equal, 4),
    ("!=", Operator::NotEqual, 4),
    ("<", Operator::Less, 4),
    ("<=", Operator::AtMost, 4),
    (">", Operator::Greater, 4),
    (">=", Operator::AtLeast, 4),
    ("in", Operator::In, 4),
    ("not", Operator::NotIn, 4),
    ("|", Operator::BitOr, 5),
    ("^", Operator::BitXor, 6),
    ("&", Operator::BitAnd, 7),
    ("<<", Operator::ShiftLeft, 8),
    (">>", Operator::ShiftRight, 8),
    ("+", Operator::Add, 9),
    ("-", Operator::Subtract, 9),
    ("*", Operator::Multiply, 10),
    ("/", Operator::Divide, 10),
    ("//", Operator::FloorDivide, 10),
    ("%", Operator::Modulo, 10),
];
