//! Which of a source's files exist for a render.

use std::cell::RefCell;
use std::path::Path;

use base::{Diagnostic, Result};
use fetch::{IGNORE_FILE, Ignore};
use stage::{File, RelPath, Tree};

const GIT_FILES: &str = ".git/\n.gitignore\n.gitmodules\n.gitattributes";
/// These hold only for a source without a pattern of its own.
const DEFAULTS: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .sops.yaml .flux.yaml \
    .goreleaser.yml .travis.yml .gitlab-ci.yml .drone.yml appveyor.yml cloudbuild.yaml codeship-services.yml \
    codeship-steps.yml";

/// A link that leads outside, or to nothing, is an error only to the render that reads it.
pub fn of_folder(folder: &Path) -> Result<Tree> {
    let (disk, mut tree, refused) = (Tree::on_disk(folder)?, Tree::default(), RefCell::new(Vec::new()));
    let skips = |path: &str, is_folder: bool| {
        let Ok(path) = RelPath::new(path) else { return true };
        let fault = folder.join(path.as_str()).is_symlink().then(|| match disk.entry(&path) {
            Ok(None) => Some(Diagnostic::new(format!("`{}` is a link to nothing", disk.name_of(&path)))),
            entry => entry.err(),
        });
        let is_git = is_folder && path.as_str().rsplit('/').next() == Some(".git");
        fault.flatten().map(|fault| refused.borrow_mut().push((path, fault))).is_some() || is_git
    };
    for (path, file) in disk.walk(&RelPath::default(), &skips)? {
        tree.insert(RelPath::new(&path)?, file);
    }
    for (path, fault) in refused.take() {
        tree.insert(path.clone(), File::refused(disk.name_of(&path), fault));
    }
    Ok(tree)
}

pub fn only(tree: &Tree, keeps: impl Fn(&RelPath) -> bool) -> Result<Tree> {
    let mut kept = Tree::default();
    for (path, file) in tree.sorted(&RelPath::default())? {
        let path = RelPath::new(&path)?;
        if keeps(&path) {
            kept.insert(path, file);
        }
    }
    Ok(kept)
}

/// For git and OCI: every `.sourceignore` counts, the deeper the later, and `field` last.
pub fn without_ignored(tree: &Tree, field: &str) -> Result<Tree> {
    let (root, mut own, mut built_in) = (RelPath::default(), Ignore::default(), Ignore::default());
    let mut files = tree.walk(&root, &|path, is_folder| !is_folder && path.rsplit('/').next() != Some(IGNORE_FILE))?;
    files.sort_by_key(|(path, _)| path.len());
    for (path, file) in files {
        own.add(&RelPath::new(path.trim_end_matches(IGNORE_FILE))?, &file.bytes()?);
    }
    own.add(&root, field.as_bytes());
    built_in.add(&root, GIT_FILES.as_bytes());
    if own.is_empty() {
        built_in.add(&root, DEFAULTS.replace(' ', "\n").as_bytes());
    }
    only(tree, |path| own.hides(path).or_else(|| built_in.hides(path)) != Some(true))
}

/// For a bucket, only the root's `.sourceignore` counts, and nothing is built in.
pub fn of_bucket(tree: &Tree, prefix: &str, field: &str) -> Result<Tree> {
    let (root, mut ignore) = (RelPath::default(), Ignore::default());
    if let Some(stage::Entry::File(file)) = tree.entry(&RelPath::new(IGNORE_FILE)?)? {
        ignore.add(&root, &file.bytes()?);
    }
    ignore.add(&root, field.as_bytes());
    only(tree, |path| path.as_str().starts_with(prefix) && ignore.hides(path) != Some(true))
}
