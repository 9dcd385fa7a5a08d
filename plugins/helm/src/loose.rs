//! Reads YAML as Helm reads it into a Go struct: the case of a field's name does not matter, and a
//! number or boolean does for a string, so `appVersion: 1.10` is `"1.1"`.

use std::collections::BTreeMap;

use base::Result;
use yaml::{Node, Preset};

pub struct Fields<'a>(Vec<(&'a Node, &'a Node)>);

impl<'a> Fields<'a> {
    /// Of maps that are laid over each other. Null is an empty map.
    pub fn of(maps: impl IntoIterator<Item = &'a Node>) -> Result<Self> {
        let entries: Result<Vec<_>> = maps
            .into_iter()
            .filter(|map| !map.is_null())
            .map(Node::entries)
            .collect();
        Ok(Self(entries?.concat()))
    }

    /// `None` also if it is null.
    pub fn get(&self, name: &str) -> Option<&'a Node> {
        let spellings = self
            .0
            .iter()
            .filter(|(key, _)| key.text().is_some_and(|key| key.eq_ignore_ascii_case(name)));
        spellings
            .max_by_key(|(key, _)| key.text())
            .map(|(_, value)| *value)
            .filter(|value| !value.is_null())
    }
}

pub fn string(node: Option<&Node>) -> Result<String> {
    let Some(node) = node else {
        return Ok(String::new());
    };
    let scalar = node
        .scalar(&Preset::KUBERNETES)?
        .ok_or_else(|| node.expected("a string"))?;
    Ok(scalar.into_text().unwrap_or_default().into_owned())
}

pub fn list<T>(node: Option<&Node>, read: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
    let items = node.map_or(Ok(&[][..]), |node| {
        node.items().ok_or_else(|| node.expected("a list"))
    })?;
    items.iter().map(read).collect()
}

pub fn string_map(node: &Node) -> Result<BTreeMap<String, String>> {
    let entries = node
        .entries()?
        .into_iter()
        .map(|(key, value)| Ok((key.key(&Preset::KUBERNETES)?.into_owned(), value)));
    let latest = entries.collect::<Result<BTreeMap<_, _>>>()?;
    latest
        .into_iter()
        .map(|(key, value)| Ok((key, string(Some(value))?)))
        .collect()
}
