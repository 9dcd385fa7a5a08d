//! Finds the folders that a kustomization leads to, since the source of `-k DIR` must hold them all.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::Secrecy;
use vfs::{FileSystem, Kind};
use yaml::Node;

use super::files::KUSTOMIZATIONS;

const LISTS: [&str; 6] = [
    "resources",
    "bases",
    "components",
    "generators",
    "transformers",
    "validators",
];

/// Real paths. What cannot be read is skipped, for the stage to report.
pub fn reached_from(files: &FileSystem, top: &Path) -> BTreeSet<PathBuf> {
    let (mut found, mut passed, mut pending) = (BTreeSet::new(), Vec::new(), vec![top.to_owned()]);
    while let Some(path) = pending.pop() {
        let Some(folder) = files
            .check_named(&path, &[top])
            .ok()
            .filter(|real| files.is_folder(real))
        else {
            continue;
        };
        if found.insert(folder.clone())
            && let Some(fields) = kustomization(files, &folder)
        {
            passed.extend(
                folder
                    .ancestors()
                    .take(climb(&fields) + 1)
                    .last()
                    .map(Path::to_owned),
            );
            let listed = LISTS
                .iter()
                .filter_map(|list| fields.get(list)?.items())
                .flatten();
            let chart_home = fields
                .get("helmGlobals")
                .and_then(|globals| globals.get("chartHome"));
            let paths = listed
                .chain(chart_home)
                .filter_map(Node::text)
                .filter(|path| !path.starts_with('/'));
            pending.extend(paths.map(|path| folder.join(path)));
        }
    }
    found.extend(passed);
    found
}

/// How far up any path in these fields goes, even one that comes down again.
fn climb(node: &Node) -> usize {
    let own = node
        .text()
        .filter(|text| !text.contains(char::is_whitespace))
        .map(|text| text.split(['/', '=']).filter(|name| *name == "..").count());
    let values = node
        .entries()
        .unwrap_or_default()
        .into_iter()
        .map(|(_, value)| value);
    own.or_else(|| {
        node.items()
            .into_iter()
            .flatten()
            .chain(values)
            .map(climb)
            .max()
    })
    .unwrap_or(0)
}

pub fn kustomization(files: &FileSystem, folder: &Path) -> Option<Node> {
    let path = KUSTOMIZATIONS
        .iter()
        .map(|name| folder.join(name))
        .find(|path| files.kind(path) == Some(Kind::File))?;
    yaml::parse_first(&files.file(&path, Secrecy::Public).ok()?.text().ok()?).ok()?
}
