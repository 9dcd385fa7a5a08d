//! Strategic merge, with kustomize's results, which are not always those of the API server.
//!
//! A merge goes through the whole object, not only the parts that the patch names. On its way it drops each key
//! that has no value at all, and keeps an explicit `null`.

use base::{At, Result};
use indexmap::IndexMap;
use yaml::{Kind, Node};

use super::merge_list::MergedList;
use crate::node::{self, Edit};
use crate::openapi::{OpenApi, Schema};

pub const DIRECTIVE: &str = "$patch";

#[derive(PartialEq)]
pub enum Directive {
    Merge,
    Replace,
    Delete,
}

impl Directive {
    pub fn of(map: Option<&Node>) -> Result<Self> {
        match map
            .and_then(|map| map.field(DIRECTIVE))
            .map(|word| (word.text_or_empty(), &word.span))
        {
            None | Some(("merge", _)) => Ok(Self::Merge),
            Some(("replace", _)) => Ok(Self::Replace),
            Some(("delete", _)) => Ok(Self::Delete),
            Some((_, span)) => Err("`$patch` must be `merge`, `replace` or `delete`").at(span),
        }
    }
}

/// `None` if nothing is left.
pub fn merge(
    old: Option<Node>,
    patch: Option<&Node>,
    schema: Option<Schema>,
    api: &OpenApi,
) -> Result<Option<Node>> {
    if patch.is_some_and(Node::is_null) {
        return Ok(None);
    } else if patch.is_none() && old.as_ref().is_none_or(Node::is_null) {
        return Ok(old.filter(|null| null.text() != Some("") || node::is_untyped(null)));
    }
    let old = old.filter(|old| !old.is_null());
    let Some(either) = old.as_ref().or(patch) else {
        return Ok(None);
    };
    if let Some(patch) = patch.filter(|patch| shape(patch) != shape(either)) {
        return Err(patch
            .expected(shape(either))
            .with_note_at("it patches", either.span.clone()));
    }
    if either.is_map() {
        let schema = schema.or_else(|| old.iter().chain(patch).find_map(|map| api.schema_of(map)));
        return merge_map(old, patch, schema, api);
    }
    match (
        schema
            .and_then(Schema::merge_keys)
            .filter(|_| either.items().is_some()),
        old,
        patch,
    ) {
        (Some(keys), old, _) => MergedList {
            keys,
            schema: schema.and_then(Schema::items),
            api,
        }
        .merge(old, patch),
        (None, Some(mut old), Some(patch)) => {
            old.overwrite(patch.clone());
            Ok(Some(old))
        }
        (None, old, _) => Ok(old.map(node::quote_if_ambiguous).or(patch.cloned())),
    }
}

fn merge_map(
    old: Option<Node>,
    patch: Option<&Node>,
    schema: Option<Schema>,
    api: &OpenApi,
) -> Result<Option<Node>> {
    let old = match Directive::of(patch)? {
        Directive::Delete => return Ok(None),
        Directive::Replace => None,
        Directive::Merge => old,
    };
    let Some(mut map) = old.or_else(|| patch.map(|patch| node::empty_map(&patch.span))) else {
        return Ok(None);
    };
    if let Some(patch) = patch.filter(|_| map.is_blank()) {
        map.style = patch.style;
    }
    // Of two entries with one key, the first counts. The flag says whether the object has that key.
    let mut changes = IndexMap::<_, _, foldhash::fast::RandomState>::default();
    for (key, value) in patch.map_or(&[][..], Edit::pairs) {
        let name = key.text().unwrap_or_default();
        changes.entry(name).or_insert((key, value, false));
    }
    let schema_of = |name: &str| schema.and_then(|schema| schema.field(name));
    let pairs = map.pairs_mut()?;
    let own = std::mem::replace(pairs, Vec::with_capacity(pairs.len() + changes.len()));
    for (key, value) in own {
        let name = key.text().unwrap_or_default();
        let change = changes.get_mut(name).map(|(_, change, is_present)| {
            *is_present = true;
            *change
        });
        if let Some(merged) = merge(Some(value), change, schema_of(name), api)? {
            pairs.push((key, merged));
        }
    }
    for (name, (key, change, is_present)) in changes {
        if !is_present
            && name != DIRECTIVE
            && let Some(added) = merge(None, Some(change), schema_of(name), api)?
        {
            pairs.push((key.clone(), added));
        }
    }
    Ok(Some(map))
}

fn shape(node: &Node) -> &'static str {
    match node.kind {
        Kind::Map(_) => "a map",
        Kind::List(_) => "a list",
        _ => "a scalar",
    }
}
