//! The dependencies that a chart's folder lacks, for a caller that can fetch them.

use std::sync::Arc;

use base::{At, Diagnostic, Result, Span, bail};
use go::semver::{Range, Version};
use stage::{File, RelPath, Tree};

use super::{Chart, Dependency};
use crate::loose::{Fields, list};

pub struct Needed {
    pub name: String,
    /// A range.
    pub version: String,
    pub repository: String,
    pub span: Span,
}

/// Helm reads a chart's lock file, and refuses a malformed one, even if it fetches nothing.
pub(super) fn read_lock(file: &File) -> Result<Vec<Dependency>> {
    let root = yaml::parse_first(&file.text()?)?;
    list(Fields::of(&root)?.get("dependencies"), Dependency::read)
}

impl Needed {
    fn of(dependency: &Dependency) -> Self {
        Self {
            name: dependency.name.clone(),
            version: dependency.version.clone(),
            repository: dependency.repository.clone(),
            span: dependency.span.clone(),
        }
    }

    /// The chart that a `file://` repository names. `folder` is that of the chart which needs it.
    pub fn local(&self, tree: &Tree, folder: &RelPath) -> Option<Result<Arc<Chart>>> {
        let path = RelPath::new(&format!("{folder}/{}", self.path()?));
        Some(path.and_then(|path| self.open(tree, &path)))
    }

    /// What a `file://` repository names.
    pub fn path(&self) -> Option<&str> {
        self.repository.strip_prefix("file://")
    }

    /// The name by which `@NAME` or `alias:NAME` refers to a repository.
    pub fn repository_name(&self) -> Option<&str> {
        let listed = &self.repository;
        listed.strip_prefix('@').or(listed.strip_prefix("alias:"))
    }

    /// Opens a chart that must have a fitting version.
    pub fn open(&self, tree: &Tree, path: &RelPath) -> Result<Arc<Chart>> {
        let chart = Chart::open(tree, path)?;
        if !satisfies(chart.version(), &self.version) {
            bail!(
                "its version, {}, does not satisfy `{}`",
                chart.version(),
                self.version
            );
        }
        Ok(chart.into())
    }
}

fn satisfies(version: &str, range: &str) -> bool {
    let parsed = Range::parse(range).zip(Version::parse(version));
    parsed.is_some_and(|(range, version)| range.contains(&version))
}

impl Chart {
    /// As its lock file lists them, if it has one.
    pub fn needed(&self) -> Vec<Needed> {
        let absent = self.pinned().iter().filter(|wanted| self.lacks(wanted));
        absent.map(Needed::of).collect()
    }

    /// What `helm dependency build` fetches, if the chart cannot be rendered without it. That replaces the copies in
    /// `charts/` too, so those are dropped.
    fn take_dependencies(&mut self) -> Result<Vec<Needed>> {
        let listed = self.metadata.dependencies.as_deref().unwrap_or_default();
        if !listed.iter().any(|wanted| self.lacks(wanted)) {
            return Ok(Vec::new());
        }
        if let Some(locked) = &self.locked {
            check_lock(listed, locked)?;
        }
        let fetched = self
            .pinned()
            .iter()
            .filter(|wanted| !wanted.repository.is_empty());
        let needed: Vec<_> = fetched.map(Needed::of).collect();
        self.subcharts
            .retain(|chart| needed.iter().all(|wanted| wanted.name != chart.name()));
        Ok(needed)
    }

    /// Adds those dependencies, each as `find` gives it.
    pub fn build_dependencies(
        &mut self,
        find: impl Fn(&Needed) -> Result<Arc<Chart>>,
    ) -> Result<()> {
        for needed in self.take_dependencies()? {
            let context = format!("cannot add the dependency `{}`", needed.name);
            let found = find(&needed).map_err(|error| error.prefixed(context));
            self.add_subchart(found.at(&needed.span)?);
        }
        Ok(())
    }

    fn pinned(&self) -> &[Dependency] {
        let listed = self.locked.as_ref().or(self.metadata.dependencies.as_ref());
        listed.map_or(&[], Vec::as_slice)
    }

    fn lacks(&self, wanted: &Dependency) -> bool {
        self.subcharts
            .iter()
            .all(|chart| chart.name() != wanted.name)
    }

    /// Two aliases of one chart need it once.
    pub fn add_subchart(&mut self, subchart: Arc<Chart>) {
        if !self
            .subcharts
            .iter()
            .any(|own| (own.name(), own.version()) == (subchart.name(), subchart.version()))
        {
            self.subcharts.push(subchart);
        }
    }
}

/// Helm compares a digest of both lists. Going on with a stale lock would hide a change of version.
fn check_lock(listed: &[Dependency], locked: &[Dependency]) -> Result<()> {
    let fits = |wanted: &Dependency, pin: &Dependency| {
        pin.name == wanted.name
            && (pin.version == wanted.version || satisfies(&pin.version, &wanted.version))
    };
    let unlocked = listed
        .iter()
        .find(|wanted| !locked.iter().any(|pin| fits(wanted, pin)));
    let unlisted = || {
        locked
            .iter()
            .find(|pin| !listed.iter().any(|wanted| fits(wanted, pin)))
    };
    match unlocked.or_else(unlisted) {
        None => Ok(()),
        Some(stale) => {
            let message = format!(
                "the chart and its lock file disagree about `{}`",
                stale.name
            );
            Err(Diagnostic::new(message)
                .at(stale.span.clone())
                .with_help("`helm dependency update` writes the lock file anew"))
        }
    }
}
