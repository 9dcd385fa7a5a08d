//! Puts a copy in the place of each alias, and the entries of each `<<` into its map.
//!
//! kustomize has two readers, which disagree about a key that stands before a `<<` that brings it too.

use std::collections::HashSet;

use base::Result;
use yaml::{Kind, Node};

use crate::node::{self, Edit};

/// Or merge keys. Descriptions are full of `&` and `<`, but seldom in these forms.
pub fn may_be_in(text: &[u8]) -> bool {
    memchr::memchr2_iter(b'&', b'<', text).any(|at| match text[at..] {
        [b'<', next, ..] => next == b'<',
        [_, next, ..] => !matches!(next, b' ' | b'&'),
        _ => false,
    })
}

/// As in objects: a map's own keys win.
pub fn expand(root: &mut Node) -> Result<()> {
    expand_with(root, |node| {
        let pairs = node.pairs_mut()?;
        while let Some(at) = pairs.iter().position(|(key, _)| key.is_merge_key()) {
            let (_, mut merged) = pairs.remove(at);
            expand(&mut merged)?;
            for map in merged.items().unwrap_or(std::slice::from_ref(&merged)) {
                for (key, value) in map.entries()? {
                    if !pairs.iter().any(|(own, _)| own.text() == key.text()) {
                        pairs.push((key.clone(), value.clone()));
                    }
                }
            }
        }
        Ok(())
    })
}

/// As in what is read by way of JSON, such as a kustomization: the later key wins.
pub fn expand_as_json(root: &mut Node) -> Result<()> {
    expand_with(root, |node| {
        let (mut seen, mut entries) = (HashSet::new(), node.entries()?);
        entries.reverse();
        entries.retain(|(key, _)| seen.insert(key.text()));
        let pairs = entries
            .into_iter()
            .rev()
            .map(|(key, value)| (key.resolved().clone(), value.clone()))
            .collect();
        node.kind = Kind::Map(pairs);
        Ok(())
    })
}

/// `merge` gets each map that has a `<<`.
fn expand_with(root: &mut Node, merge: fn(&mut Node) -> Result<()>) -> Result<()> {
    node::walk(root, &mut |node| {
        if let Kind::Alias(target) = &node.kind {
            *node = Node::clone(target);
        }
        node.anchor = None;
        let Kind::Map(pairs) = &mut node.kind else {
            return Ok(());
        };
        for (key, _) in pairs
            .iter_mut()
            .filter(|(key, _)| matches!(key.kind, Kind::Alias(_)))
        {
            *key = key.resolved().clone();
        }
        if pairs.iter().any(|(key, _)| key.is_merge_key()) {
            merge(node)
        } else {
            Ok(())
        }
    })
}
