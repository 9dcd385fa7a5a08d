//! The files in a source's folder that change its fields. Argo CD Image Updater writes them.

use base::Result;
use stage::{Entry, RelPath, Tree};
use yaml::{Kind, Node, edit};

use crate::spec::TOOL_BLOCKS;

/// The source's fields after `.argocd-source.yaml`, and then after the file for this one Application.
pub fn applied(source: &Node, tree: &Tree, folder: &RelPath, application: &str) -> Result<Node> {
    let mut fields = source.clone();
    for name in [
        ".argocd-source.yaml",
        &format!(".argocd-source-{application}.yaml"),
    ] {
        let Some(Entry::File(file)) = tree.entry(&folder.join(name)?)? else {
            continue;
        };
        if let Some(patch) = yaml::parse_first(&file.text()?)?.filter(|root| !root.is_null()) {
            merge(&mut fields, &edit::only(&patch, &TOOL_BLOCKS)?, false)?;
        }
    }
    Ok(fields)
}

/// A JSON merge patch. Argo CD reads the result over the old fields, so a null deletes only within `valuesObject`.
fn merge(target: &mut Node, patch: &Node, is_in_values: bool) -> Result<()> {
    if !patch.is_map() {
        *target = patch.clone();
        return Ok(());
    }
    let entries = target.entries().unwrap_or_default().into_iter();
    let mut merged: Vec<_> = entries
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    for (key, value) in patch.entries()? {
        let is_same_key = |(own, _): &(Node, Node)| own.text() == key.text();
        if value.is_null() {
            merged.retain(|entry| !is_in_values || !is_same_key(entry));
            continue;
        }
        let place = merged.iter().rposition(is_same_key).unwrap_or(merged.len());
        if place == merged.len() {
            merged.push((key.clone(), edit::null(&value.span)));
        }
        merge(
            &mut merged[place].1,
            value,
            is_in_values || key.text() == Some("valuesObject"),
        )?;
    }
    let like = if target.is_map() { &*target } else { patch };
    *target = Node {
        kind: Kind::Map(merged),
        style: yaml::Style::Block,
        tag: None,
        anchor: None,
        span: like.span.clone(),
    };
    Ok(())
}
