//! One list of a configuration. Most builds need few of the built-in ones, so each is made when it is first read.

use std::ops::Deref;
use std::sync::LazyLock;

use base::Result;
use serde::Deserialize;

use crate::order::type_key;

pub trait Row: Clone + 'static {
    /// Kind, group and version.
    fn type_names(&self) -> [&str; 3];

    fn merge(rows: &mut Vec<Self>, more: &[Self]) -> Result<()>;
}

#[derive(Deserialize)]
#[serde(from = "Vec<R>", bound = "R: Row + Deserialize<'de>")]
pub enum Table<R: 'static> {
    BuiltIn(&'static LazyLock<Vec<R>>),
    Given(Vec<R>),
}

impl<R: Row> Table<R> {
    pub fn to_mut(&mut self) -> &mut Vec<R> {
        match self {
            Self::Given(rows) => rows,
            Self::BuiltIn(rows) => {
                *self = Self::Given(rows.to_vec());
                self.to_mut()
            }
        }
    }

    pub fn merge(&mut self, more: &Self) -> Result<()> {
        match (&*self, more) {
            (_, Self::Given(more)) if more.is_empty() => {}
            // No built-in row covers another.
            (Self::BuiltIn(_), Self::BuiltIn(_)) => {}
            (Self::Given(own), Self::BuiltIn(more)) if own.is_empty() => {
                *self = Self::BuiltIn(more)
            }
            _ => {
                R::merge(self.to_mut(), more)?;
                *self = std::mem::take(self.to_mut()).into();
            }
        }
        Ok(())
    }
}

/// The order decides which of two overlapping specs is kept, and which type a name is first taken for.
pub fn sorted<R: Row>(mut rows: Vec<R>) -> Vec<R> {
    rows.sort_by_cached_key(|row| {
        let [kind, group, version] = row.type_names();
        type_key(group, version, kind)
    });
    rows
}

impl<R: Row> From<Vec<R>> for Table<R> {
    fn from(rows: Vec<R>) -> Self {
        Self::Given(sorted(rows))
    }
}

impl<R> Default for Table<R> {
    fn default() -> Self {
        Self::Given(Vec::new())
    }
}

impl<R> Deref for Table<R> {
    type Target = [R];

    fn deref(&self) -> &[R] {
        match self {
            Self::BuiltIn(rows) => rows,
            Self::Given(rows) => rows,
        }
    }
}
