//! An App's `spec.fetch`: which source lands in which folder of the root.

use base::{At, Diagnostic, Result, Span, did_you_mean};
use stage::{Inline, RelPath};
use yaml::{Node, Spanned};

const FIELDS: [&str; 2] = ["inline", "path"];
const NOT_BUILT: [&str; 5] = ["git", "http", "image", "imgpkgBundle", "helmChart"];
const USE_SOURCE: &str = "`--source DIR` takes a folder for what the App would fetch";

/// A single entry without a `path` is the root. Otherwise each lands in its `path`, or under its number.
pub fn lower(entries: &[Node], spec: &Span, offline: bool) -> Result<Vec<(RelPath, Spanned<Inline>)>> {
    if entries.is_empty() {
        return Err(Diagnostic::new("the App has nothing in `spec.fetch`").at(spec.clone()).with_help(USE_SOURCE));
    }
    let mut fetches: Vec<(RelPath, Spanned<Inline>)> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        entry
            .entries()?
            .into_iter()
            .try_for_each(|(key, _)| check_field(key.text().unwrap_or_default(), offline).at(&key.span))?;
        let inline =
            yaml::from_node(entry.get("inline").ok_or("this entry of `fetch` names no source").at(&entry.span)?)?;
        let path =
            entry.get("path").map(yaml::from_node::<Spanned<String>>).transpose()?.filter(|path| !path.is_empty());
        let span = path.as_ref().map_or(&entry.span, |path| &path.span);
        let folder = match &path {
            Some(path) => RelPath::new(path).at(span)?,
            None if entries.len() == 1 => RelPath::default(),
            None => RelPath::new(&index.to_string())?,
        };
        let overlaps = |other: &&RelPath| **other == folder || other.below(&folder).or(folder.below(other)).is_some();
        if path.is_some() && folder.is_root() {
            return Err("a source's `path` cannot be the root").at(span);
        } else if let Some(other) = fetches.iter().map(|(other, _)| other).find(overlaps) {
            return Err(format!("the paths `{other}` and `{folder}` overlap")).at(span);
        }
        fetches.push((folder, inline));
    }
    Ok(fetches)
}

fn check_field(name: &str, offline: bool) -> Result<()> {
    if FIELDS.contains(&name) {
        return Ok(());
    } else if !NOT_BUILT.contains(&name) {
        let help = did_you_mean(name, NOT_BUILT.into_iter().chain(FIELDS));
        return Err(Diagnostic::new(format!("unknown kind of source `{name}`")).with_optional_help(help));
    }
    let message = match offline {
        true => format!("the `{name}` source cannot be fetched offline"),
        false => format!("this release cannot fetch a `{name}` source"),
    };
    Err(Diagnostic::new(message).with_help(USE_SOURCE))
}
