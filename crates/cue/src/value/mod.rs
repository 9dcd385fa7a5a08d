//! Scalars, and sets of kinds.

pub mod number;

use std::cmp::Ordering;
use std::fmt;
use std::ops::{BitAnd, BitOr};

#[derive(Clone, Copy)]
pub enum Atom<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// Beyond 64 bits. Such numbers are rare in configuration, so they and floats are kept as text.
    BigInt(&'a str),
    Float(&'a str),
    String(&'a str),
    Bytes(&'a [u8]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kinds(u16);

impl<'a> Atom<'a> {
    pub fn kind(self) -> Kinds {
        match self {
            Self::Null => Kinds::NULL,
            Self::Bool(_) => Kinds::BOOL,
            Self::Int(_) | Self::BigInt(_) => Kinds::INT,
            Self::Float(_) => Kinds::FLOAT,
            Self::String(_) => Kinds::STRING,
            Self::Bytes(_) => Kinds::BYTES,
        }
    }

    /// Of a string or of bytes.
    pub fn bytes(self) -> Option<&'a [u8]> {
        match self {
            Self::String(text) => Some(text.as_bytes()),
            Self::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// Numbers compare with numbers, and the other kinds each with itself.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        Some(match (self, other) {
            (Self::Null, Self::Null) => Ordering::Equal,
            (Self::Bool(a), Self::Bool(b)) => a.cmp(&b),
            (Self::Int(a), Self::Int(b)) => a.cmp(&b),
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            _ => number::decimal(self)?.cmp(&number::decimal(other)?),
        })
    }
}

/// Whether the two unify: `1` and `1.0` do not.
impl PartialEq for Atom<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind() && self.compare(*other) == Some(Ordering::Equal)
    }
}

/// As an interpolation gives it.
impl fmt::Display for Atom<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Null => f.write_str("null"),
            Self::Bool(truth) => truth.fmt(f),
            Self::Int(whole) => whole.fmt(f),
            Self::BigInt(text) | Self::String(text) => f.write_str(text),
            Self::Float(_) => f.write_str(
                &number::decimal(*self)
                    .map(|exact| number::spell(&exact))
                    .unwrap_or_default(),
            ),
            Self::Bytes(bytes) => f.write_str(&String::from_utf8_lossy(bytes)),
        }
    }
}

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOL: Self = Self(2);
    pub const INT: Self = Self(4);
    pub const FLOAT: Self = Self(8);
    pub const STRING: Self = Self(16);
    pub const BYTES: Self = Self(32);
    pub const STRUCT: Self = Self(64);
    pub const LIST: Self = Self(128);
    pub const FUNCTION: Self = Self(256);
    pub const ALL: Self = Self(511);
    pub const NUMBER: Self = Self(Self::INT.0 | Self::FLOAT.0);
    pub const TEXT: Self = Self(Self::STRING.0 | Self::BYTES.0);
    pub const COMPOSITE: Self = Self(Self::STRUCT.0 | Self::LIST.0);

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [&str; 9] = [
            "null", "bool", "int", "float", "string", "bytes", "struct", "list", "function",
        ];
        match *self {
            Self::NUMBER => f.write_str("number"),
            kinds if kinds | Self::NULL == Self::ALL => f.write_str("_"),
            kinds => {
                let names: Vec<_> = (0..NAMES.len())
                    .filter(|bit| kinds.0 >> bit & 1 == 1)
                    .map(|bit| NAMES[bit])
                    .collect();
                f.write_str(&names.join(" | "))
            }
        }
    }
}
