//! What the content of a checkout may name or link to.
//!
//! A checkout may hold a stranger's pull request, so its content reaches only the checkout itself, less `.git`,
//! and the folders that the user admits.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use base::Diagnostic;

/// The top of the checkout that holds a path without links. A submodule is a part of its superproject.
///
/// Only a `.git` entry counts, since no commit can hold one. A folder that looks like a bare repository can be
/// committed, with a configuration that names any working tree.
pub fn checkout_around(real: &Path) -> Option<&Path> {
    let mut found = None;
    for folder in real.ancestors() {
        let git = folder.join(".git");
        if git.symlink_metadata().is_ok() {
            found = Some(folder);
            if !is_of_submodule(&git) {
                break;
            }
        }
    }
    found
}

/// A submodule's `.git` is a file that points into its superproject's `modules` folder.
fn is_of_submodule(git: &Path) -> bool {
    fs::read_to_string(git).is_ok_and(|pointer| pointer.contains("/modules/"))
}

/// Includes the spellings under which macOS and Windows find the same folder.
pub fn is_git_name(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let name = name.trim_end_matches(['.', ' ']);
    name.eq_ignore_ascii_case(".git") || name.eq_ignore_ascii_case("git~1")
}

/// Whether `real` is one of the folders or lies below one, but not in a `.git` there.
pub fn is_within(real: &Path, folders: &[impl AsRef<Path>]) -> bool {
    let mut inner_paths = folders
        .iter()
        .filter_map(|folder| real.strip_prefix(folder).ok());
    inner_paths.any(|inner| !inner.iter().any(is_git_name))
}

/// The checkouts that hold these paths, and each path that lies in none. Empty if no path lies in a checkout.
pub fn regions_of(real_paths: &[PathBuf]) -> Vec<PathBuf> {
    let checkouts: Vec<_> = real_paths
        .iter()
        .map(|real| checkout_around(real))
        .collect();
    if checkouts.iter().all(Option::is_none) {
        return Vec::new();
    }
    let region = |(checkout, real): (Option<&Path>, &PathBuf)| checkout.unwrap_or(real).to_owned();
    checkouts.into_iter().zip(real_paths).map(region).collect()
}

/// The error for a path that the boundary forbids. `subject` ends in a verb, such as "`a.yaml` lies".
///
/// It is the same whether or not anything is there, so that content cannot probe the machine.
pub fn refusal(subject: &str, real: &Path) -> Diagnostic {
    if real.iter().any(is_git_name) {
        return Diagnostic::new(format!("{subject} in `.git`, which no render may read"));
    }
    Diagnostic::new(format!("{subject} outside the checkout"))
        .with_help("`--allow-read DIR` admits a further folder, if you trust this content")
}
