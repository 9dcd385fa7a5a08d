//! Finds the source of a kustomization that the user names by its folder. That source must hold all of its bases.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::Secrecy;
use vfs::{FileSystem, Kind};
use yaml::Node;

use crate::folder::FILE_NAMES;

const LISTS: [&str; 6] = [
    "resources",
    "bases",
    "components",
    "generators",
    "transformers",
    "validators",
];

/// A folder that holds the paths that the user typed.
pub struct Root {
    pub folder: PathBuf,
    /// Each typed path from there, with slashes.
    pub paths: Vec<String>,
}

impl Root {
    /// The working directory if it holds the paths and what `kustomization` leads to, and else the nearest folder
    /// that does.
    pub fn holding(
        files: &FileSystem,
        typed: &[&Path],
        kustomization: Option<&Path>,
    ) -> base::Result<Self> {
        let mut candidates = vec![PathBuf::from(".")];
        for path in typed {
            let real = files.real_path(path)?;
            candidates.extend(
                path.ancestors()
                    .skip(1)
                    .chain(real.ancestors().skip(1))
                    .map(Path::to_owned),
            );
        }
        let bases = kustomization
            .map(|top| reached_from(files, top))
            .unwrap_or_default();
        for folder in candidates {
            let holds_bases = files
                .real_path(&folder)
                .is_ok_and(|real| bases.iter().all(|base| base.starts_with(&real)));
            let paths: Option<_> = typed
                .iter()
                .map(|path| files.path_from(&folder, path))
                .collect();
            if holds_bases && let Some(paths) = paths {
                return Ok(Self { folder, paths });
            }
        }
        Err("the paths must be UTF-8, and lie in one folder".into())
    }
}

/// The kustomization of a folder, if it has one.
pub fn kustomization_file(files: &FileSystem, folder: &Path) -> Option<PathBuf> {
    let entries = files.list(folder).ok()?.into_iter();
    let mut paths = entries
        .filter(|(_, kind)| *kind != Kind::Folder)
        .map(|(path, _)| path);
    paths.find(|path| FILE_NAMES.iter().any(|name| path.ends_with(name)))
}

/// The fields of a folder's kustomization. `None` if they cannot be read, which a build then reports.
pub fn kustomization_fields(files: &FileSystem, folder: &Path) -> Option<Node> {
    let mut paths = FILE_NAMES.iter().map(|name| folder.join(name));
    let path = paths.find(|path| files.kind(path) == Some(Kind::File))?;
    yaml::parse_first(&files.file(&path, Secrecy::Public).ok()?.text().ok()?).ok()?
}

/// Real paths. What cannot or may not be read is skipped, for the build to report.
fn reached_from(files: &FileSystem, top: &Path) -> BTreeSet<PathBuf> {
    let regions = files.regions(&[top]);
    let mut found = BTreeSet::new();
    let mut passed = Vec::new();
    let mut pending = vec![top.to_owned()];
    while let Some(path) = pending.pop() {
        let Ok(folder) = files.check_named(&path, &regions) else {
            continue;
        };
        if files.is_folder(&folder)
            && found.insert(folder.clone())
            && let Some(fields) = kustomization_fields(files, &folder)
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
            let paths = listed.chain(chart_home).filter_map(Node::text);
            pending.extend(
                paths
                    .filter(|path| !path.starts_with('/'))
                    .map(|path| folder.join(path)),
            );
        }
    }
    found.extend(passed);
    found
}

/// How far up any path in these fields goes, even one that comes down again.
fn climb(node: &Node) -> usize {
    if let Some(text) = node.text() {
        let is_path = !text.contains(char::is_whitespace);
        return if is_path {
            text.split(['/', '=']).filter(|name| *name == "..").count()
        } else {
            0
        };
    }
    let values = node
        .entries()
        .unwrap_or_default()
        .into_iter()
        .map(|(_, value)| value);
    node.items()
        .into_iter()
        .flatten()
        .chain(values)
        .map(climb)
        .max()
        .unwrap_or(0)
}
