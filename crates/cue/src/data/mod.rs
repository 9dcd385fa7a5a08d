//! Plain data: YAML, JSON and TOML as CUE expressions, and CUE's values in those formats.

mod read;
mod write;

use crate::value::Atom;
pub use read::{
    Dialect, Format, from_json, from_toml, from_yaml, from_yaml_file, from_yaml_with_empty, record,
    sequence,
};

pub enum Data<'a> {
    Atom(Atom<'a>),
    List(Vec<Data<'a>>),
    Struct(Vec<(&'a str, Data<'a>)>),
}

impl Data<'_> {
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Struct(fields) = self else {
            return None;
        };
        fields
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value)
    }
}
