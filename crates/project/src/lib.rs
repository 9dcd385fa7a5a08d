//! The clusters of a checkout, for a command that is given no input.
//!
//! The [`file`] `apptemplate.yaml` may list them. Otherwise the checkout's [`documents`] tell their [`roots`].
//!
//! Invariant: the project file is content. It names only paths of the checkout, and grants nothing.

mod documents;
mod file;
mod names;
mod roots;

use base::{At, Diagnostic, Result, did_you_mean};
use engine::Registry;
use vfs::{RelPath, Tree};

use file::ProjectFile;
pub use file::{CheckSettings, DiffSettings, FILE_NAME, Settings, Text, schema};

#[derive(Default)]
pub struct Project {
    pub clusters: Vec<Cluster>,
    pub diff: DiffSettings,
    pub check: CheckSettings,
    /// The paths of the project file's `check.schemas`.
    pub schemas: Vec<RelPath>,
    /// The bytes of the project file. They are empty if there is none.
    text: Vec<u8>,
}

#[derive(Default)]
pub struct Cluster {
    pub name: String,
    /// The files and folders whose objects the cluster gets.
    pub roots: Vec<RelPath>,
    /// The files whose objects are only referred to.
    pub references: Vec<RelPath>,
    /// The project's defaults, and then its own, which win.
    pub settings: Vec<Settings>,
}

impl Project {
    /// `tree` is all that a commit of the checkout would hold.
    pub fn read(tree: &Tree, registry: &Registry) -> Result<Self> {
        let (file, text) = ProjectFile::read(tree)?;
        let lists_roots = file
            .clusters
            .values()
            .any(|settings| !settings.roots.is_empty());
        let mut clusters = if lists_roots {
            Vec::new()
        } else {
            roots::find(tree, registry)?
        };
        if let Some(root) = file.defaults.roots.first() {
            return Err("only a cluster has `roots`").at(&root.span);
        }
        for (name, settings) in &file.clusters {
            if !settings.roots.is_empty() {
                let roots = paths_in(tree, &settings.roots)?;
                clusters.push(Cluster {
                    name: checked_name(name).at(&settings.span)?,
                    roots,
                    ..Cluster::default()
                });
            } else if clusters.iter().all(|cluster| cluster.name != *name) {
                let nearest = did_you_mean(name, clusters.iter().map(|cluster| &cluster.name));
                let error = Diagnostic::new(format!(
                    "no cluster `{name}` was found, so it needs `roots`"
                ));
                return Err(error.at(settings.span.clone()).with_optional_help(nearest));
            }
        }
        for cluster in &mut clusters {
            let own = file
                .clusters
                .get(&cluster.name)
                .map(|settings| &settings.value);
            for settings in [&file.defaults].into_iter().chain(own) {
                cluster
                    .references
                    .extend(paths_in(tree, &settings.objects)?);
                cluster.settings.push(settings.clone());
            }
        }
        Ok(Self {
            clusters,
            schemas: paths_in(tree, &file.check.schemas)?,
            diff: file.diff,
            check: file.check,
            text,
        })
    }

    /// Readies it for a comparison with an earlier revision, so that a change cannot hide itself: that revision's
    /// roots count too, and a diff leaves out only what both leave out. Gives whether the project file differs.
    pub fn compare_with(&mut self, earlier: Self) -> bool {
        for old in earlier.clusters {
            let shares_root =
                |cluster: &Cluster| cluster.roots.iter().any(|root| old.roots.contains(root));
            let place = self
                .clusters
                .iter()
                .position(|cluster| cluster.name == old.name);
            match place.or_else(|| self.clusters.iter().position(shares_root)) {
                Some(place) => self.clusters[place].add_roots(old.roots),
                None => self.clusters.push(Cluster {
                    references: Vec::new(),
                    ..old
                }),
            }
        }
        self.diff
            .ignore
            .retain(|own| earlier.diff.ignore.iter().any(|old| old.value == own.value));
        self.text != earlier.text
    }
}

impl Cluster {
    fn add_roots(&mut self, more: Vec<RelPath>) {
        for root in more {
            if self
                .roots
                .iter()
                .all(|own| *own != root && root.below(own).is_none())
            {
                self.roots.retain(|own| own.below(&root).is_none());
                self.roots.push(root);
            }
        }
    }
}

/// A cluster's name is also that of a folder of `--output-dir`.
fn checked_name(name: &str) -> Result<String> {
    if name.is_empty() || names::plain(name) != name {
        return Err(
            "a cluster's name may hold only letters, digits, `-`, `_` and an inner `.`".into(),
        );
    }
    Ok(name.into())
}

fn paths_in(tree: &Tree, texts: &[Text]) -> Result<Vec<RelPath>> {
    let find = |text: &Text| {
        let path = RelPath::new(text).map_err(|_| "this path leads outside the checkout")?;
        match tree.entry(&path)? {
            Some(_) => Ok(path),
            None => Err(Diagnostic::new(format!(
                "the checkout has no `{path}` that git would commit"
            ))),
        }
    };
    texts.iter().map(|text| find(text).at(&text.span)).collect()
}
