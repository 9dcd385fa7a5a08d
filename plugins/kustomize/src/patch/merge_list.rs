//! Merges lists item by item. The patch's items come first, then the others.

use base::{Diagnostic, Result};
use indexmap::{IndexMap, IndexSet};
use yaml::{Kind, Node};

use super::grouped::Grouped;
use super::merge::{DIRECTIVE, Directive, merge};
use crate::node::{self, Edit};
use crate::openapi::{OpenApi, Schema};

pub struct MergedList<'a> {
    /// Empty for a list of scalars.
    pub keys: Vec<&'a str>,
    /// That of an item.
    pub schema: Option<Schema<'a>>,
    pub api: &'a OpenApi,
}

/// An item's value for each key; empty where it has none.
type Identity = Vec<String>;

impl MergedList<'_> {
    pub fn merge(mut self, old: Option<Node>, patch: Option<&Node>) -> Result<Option<Node>> {
        let listed = patch.and_then(Node::items).unwrap_or_default();
        // An item that holds nothing else speaks for the list, unless another item's `$patch` comes first.
        let directive = listed
            .iter()
            .find(|item| item.field(DIRECTIVE).is_some())
            .filter(|item| item.pairs().len() == 1);
        let is_directive =
            |item: &Node| directive.is_some_and(|directive| std::ptr::eq(directive, item));
        let Some(model) = old
            .as_ref()
            .filter(|old| !old.is_blank())
            .or(patch)
            .or(old.as_ref())
        else {
            return Ok(None);
        };
        let list = Node {
            style: model.style,
            ..node::new(Kind::List(Vec::new()), &model.span)
        };
        let mut old = match (Directive::of(directive)?, old.map(|old| old.kind)) {
            (Directive::Delete, _) => return Ok(None),
            (Directive::Merge, Some(Kind::List(items))) => Some(items),
            _ => None,
        };
        let changes: Vec<_> = listed
            .iter()
            .filter(|item| !is_directive(item) && !item.is_blank())
            .collect();
        if let Some(items) = &mut old {
            items.retain(|item| !item.is_blank());
        }
        Ok(Some(Node {
            kind: Kind::List(self.merge_items(old, &changes)?),
            ..list
        }))
    }

    fn merge_items(&mut self, old: Option<Vec<Node>>, changes: &[&Node]) -> Result<Vec<Node>> {
        let (is_new, mut old) = (old.is_none(), old.unwrap_or_default());
        let all = || changes.iter().copied().chain(&old);
        if self.keys.is_empty() {
            return union(all());
        }
        if let Some(keyless) =
            all().find(|item| self.keys.iter().all(|key| item.text_of(key).is_empty()))
        {
            return self.keep_lone_item(keyless, &old, changes, is_new);
        }
        self.keys
            .retain(|key| all().any(|item| !item.text_of(key).is_empty()));

        // Items with different values of a key that all of them have are never alike.
        let group_key = self
            .keys
            .iter()
            .position(|key| all().all(|item| !item.text_of(key).is_empty()));
        let group_of = |identity: &Identity| {
            group_key
                .map(|key| identity[key].clone())
                .unwrap_or_default()
        };
        let identities = self.identities(all(), &group_of);
        if is_new {
            old = changes.iter().copied().cloned().collect();
        }
        let group_of_item = |item: &Node| group_of(&self.identity(item));
        let mut changes = Grouped::of(changes.iter().copied(), |item| group_of_item(item));
        let mut old = Grouped::of(old, group_of_item);
        let mut merged = Grouped::default();
        for identity in identities {
            let group = group_of(&identity);
            let change = changes
                .find(&group, |item| self.has(item, &identity))
                .copied();
            let own = old.find(&group, |item| self.has(item, &identity));
            let patched = own.as_deref().filter(|_| !is_new).cloned();
            match merge(patched, change, self.schema, self.api)? {
                None if is_new => old.remove(&group, |item| self.has(item, &identity)),
                None => old.remove(&group, |item| self.is_like(item, &identity)),
                Some(item) => {
                    // `$patch: replace` in an item has no effect in kustomize.
                    if let Some(own) = own
                        && (is_new || matches!(Directive::of(change), Ok(Directive::Merge)))
                    {
                        *own = item.clone();
                    }
                    self.put(&mut merged, group, item, &identity);
                }
            }
        }
        // Of two items with one key, the later wins. With several keys, the object's items keep their own order.
        for item in old.into_items() {
            let identity = self.identity(&item);
            let group = group_of(&identity);
            if self.keys.len() > 1 {
                merged.remove(&group, |other| self.has(other, &identity));
            }
            self.put(&mut merged, group, item, &identity);
        }
        Ok(merged.into_items().collect())
    }

    /// kustomize drops the other items of a list in which one lacks its key. Here that is an error.
    fn keep_lone_item(
        &self,
        keyless: &Node,
        old: &[Node],
        changes: &[&Node],
        is_new: bool,
    ) -> Result<Vec<Node>> {
        let kept = match (old, changes) {
            ([only], []) => merge(Some(only.clone()), None, self.schema, self.api)?,
            ([], [only]) if is_new => Some(Node::clone(only)),
            _ => {
                let message = format!(
                    "this item has no `{}`, by which the list is merged",
                    self.keys[0]
                );
                return Err(Diagnostic::new(message).at(keyless.span.clone()));
            }
        };
        Ok(kept.into_iter().filter(|item| !item.is_blank()).collect())
    }

    fn identity(&self, item: &Node) -> Identity {
        self.keys
            .iter()
            .map(|key| item.text_of(key).to_owned())
            .collect()
    }

    /// Each once. A port that names no protocol takes that of another item with its number, and so is not
    /// found itself: a patch must name the protocol just when the object does.
    fn identities<'n>(
        &self,
        items: impl Iterator<Item = &'n Node>,
        group_of: &dyn Fn(&Identity) -> String,
    ) -> IndexSet<Identity> {
        let written: Vec<_> = items.map(|item| self.identity(item)).collect();
        let groups = Grouped::of(&written, |identity| group_of(identity));
        let mut identities = IndexSet::new();
        for own in &written {
            let mut identity = own.clone();
            if own.iter().any(String::is_empty) {
                for other in groups.members(&group_of(own)) {
                    let pairs = || identity.iter().zip(*other);
                    if pairs().any(|(a, b)| a == b)
                        && pairs().all(|(a, b)| a == b || a.is_empty() || b.is_empty())
                    {
                        identity = pairs().map(|(a, b)| a.max(b).clone()).collect();
                    }
                }
            }
            identities.insert(identity);
        }
        identities
    }

    fn has(&self, item: &Node, identity: &Identity) -> bool {
        self.keys
            .iter()
            .zip(identity)
            .all(|(key, value)| value.is_empty() || item.text_of(key) == value)
    }

    /// Like [`Self::has`], but the item must have every key.
    fn is_like(&self, item: &Node, identity: &Identity) -> bool {
        self.has(item, identity) && self.keys.iter().all(|key| item.field(key).is_some())
    }

    fn put(&self, items: &mut Grouped<Node>, group: String, item: Node, identity: &Identity) {
        match items.find(&group, |other| self.is_like(other, identity)) {
            Some(other) => *other = item,
            None => items.push(group, item),
        }
    }
}

fn union<'a>(items: impl Iterator<Item = &'a Node>) -> Result<Vec<Node>> {
    let mut kept = IndexMap::new();
    for item in items {
        let text = item
            .text()
            .ok_or_else(|| item.expected("a scalar, as this list has no merge key"))?;
        kept.entry(text).or_insert(item);
    }
    Ok(kept.into_values().cloned().collect())
}
