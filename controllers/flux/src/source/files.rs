//! Which of a source's files exist for a render.

use base::Result;
use fetch::{IGNORE_FILE, Ignore};
use stage::{RelPath, Tree};

const GIT_FILES: &str = ".git/\n.gitignore\n.gitmodules\n.gitattributes";
/// These hold only for a source without a pattern of its own.
const DEFAULTS: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .sops.yaml .flux.yaml \
    .goreleaser.yml .travis.yml .gitlab-ci.yml .drone.yml appveyor.yml cloudbuild.yaml codeship-services.yml \
    codeship-steps.yml";

const IGNORED: &str =
    "Flux ignores it, by `.sourceignore`, the source's `ignore` or its own defaults";

/// For git and OCI: every `.sourceignore` counts, the deeper the later, and `field` last.
pub fn without_ignored(tree: &Tree, field: &str) -> Result<Tree> {
    let root = RelPath::default();
    let mut own = Ignore::default();
    let mut files = tree.walk(&root, &|path, is_folder| {
        !is_folder && path.rsplit('/').next() != Some(IGNORE_FILE)
    })?;
    files.sort_by_key(|(path, _)| path.len());
    for (path, file) in files {
        own.add(
            &RelPath::new(path.trim_end_matches(IGNORE_FILE))?,
            &file.bytes()?,
        );
    }
    own.add(&root, field.as_bytes());
    without(tree, &own)
}

/// For a generated artifact, in which a `.sourceignore` is a file like any other.
pub fn without_defaults(tree: &Tree) -> Result<Tree> {
    without(tree, &Ignore::default())
}

fn without(tree: &Tree, own: &Ignore) -> Result<Tree> {
    let root = RelPath::default();
    let mut built_in = Ignore::default();
    built_in.add(&root, GIT_FILES.as_bytes());
    if own.is_empty() {
        built_in.add(&root, DEFAULTS.replace(' ', "\n").as_bytes());
    }
    tree.filtered(IGNORED, |path| {
        own.hides(path).or_else(|| built_in.hides(path)) != Some(true)
    })
}

/// For a bucket, only the root's `.sourceignore` counts, and nothing is built in.
pub fn of_bucket(tree: &Tree, prefix: &str, field: &str) -> Result<Tree> {
    let root = RelPath::default();
    let mut ignore = Ignore::default();
    if let Some(stage::Entry::File(file)) = tree.entry(&RelPath::new(IGNORE_FILE)?)? {
        ignore.add(&root, &file.bytes()?);
    }
    ignore.add(&root, field.as_bytes());
    tree.filtered(
        "the bucket's `prefix`, `ignore` or `.sourceignore` leaves it out",
        |path| path.as_str().starts_with(prefix) && ignore.hides(path) != Some(true),
    )
}
