//! What a command works on: the input that was typed, or else each cluster of the enclosing checkout.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{CancelFlag, Diagnostic, Result, did_you_mean};
use engine::{Config, Session};
use project::{CheckSettings, DiffSettings, FILE_NAME, Project};
use sources::Checkout;
use vfs::{FileSystem, RelPath};

use super::flags::{InputFlags, path_from};
use super::{Failed, Reporter};
use crate::registry::registry;

#[derive(Default)]
pub struct Targets {
    pub all: Vec<Target>,
    /// What `--cluster` names beyond these, and so among the clusters that they deploy to.
    pub destinations: Vec<String>,
    /// The rest is empty unless the input is the checkout.
    pub diff: DiffSettings,
    pub check: CheckSettings,
    pub schemas: Vec<PathBuf>,
    /// Says that the project file has changed, which limits a comparison with a revision.
    pub warning: Option<Diagnostic>,
}

pub struct Target {
    /// `None` for an input that was typed.
    pub name: Option<String>,
    pub input: InputFlags,
}

/// The checkout around the working directory.
pub fn checkout() -> Result<Option<Checkout>> {
    Ok(Checkout::around(&FileSystem::disk(&[])?, &[".".into()]))
}

impl Targets {
    /// With a `base`, the clusters that only this revision has count too.
    pub fn find(input: &InputFlags, base: Option<&str>) -> Result<Self> {
        let checkout = if input.means_checkout() {
            checkout()?
        } else {
            None
        };
        let Some(checkout) = checkout else {
            let all = vec![Target {
                name: None,
                input: input.clone(),
            }];
            return Ok(Self {
                all,
                destinations: input.clusters.clone(),
                ..Self::default()
            });
        };
        let registry = registry(input.flux(), input.argocd.options());
        let files = |revision| checkout.files(revision, &RelPath::default(), false);
        let mut project = Project::read(&files(None)?, &registry)?;
        let mut warning = None;
        if base.is_some() {
            // A change may be what mends the project file.
            let earlier = Project::read(&files(base)?, &registry).unwrap_or_default();
            if project.compare_with(earlier) {
                let message = format!(
                    "`{FILE_NAME}` has changed, \
                     and its new versions, variables and objects are used on both sides"
                );
                warning = Some(message.into());
            }
        }
        Self::of_project(project, input, checkout.top(), warning)
    }

    fn of_project(
        project: Project,
        input: &InputFlags,
        top: &Path,
        warning: Option<Diagnostic>,
    ) -> Result<Self> {
        if project.clusters.is_empty() {
            let message = "no cluster starts in this checkout: \
                it has no bootstrap, and no Kustomization, Application or App";
            let help = format!(
                "name the input with `-f`, `--chart`, `-k` or `--ytt`, \
                 or list its `roots` in `{FILE_NAME}`"
            );
            return Err(Diagnostic::new(message).with_help(help));
        }
        let names: Vec<_> = project
            .clusters
            .iter()
            .map(|cluster| &cluster.name)
            .collect();
        let (chosen, destinations): (Vec<_>, Vec<_>) = input
            .clusters
            .iter()
            .cloned()
            .partition(|name| names.contains(&name));
        if let Some(unknown) = destinations.first()
            && chosen.is_empty()
            && names.len() > 1
        {
            return Err(no_such_cluster(unknown, &names));
        }
        let mut all = Vec::new();
        for cluster in project
            .clusters
            .iter()
            .filter(|cluster| chosen.is_empty() || chosen.contains(&cluster.name))
        {
            all.push(Target {
                name: Some(cluster.name.clone()),
                input: input.for_cluster(cluster, top)?,
            });
        }
        let schemas = project
            .schemas
            .iter()
            .map(|path| path_from(top, path))
            .collect();
        Ok(Self {
            all,
            destinations,
            diff: project.diff,
            check: project.check,
            schemas,
            warning,
        })
    }

    /// Refuses a `--cluster` that names a destination, for a command that works on all of those.
    pub fn without_destinations(self) -> Result<Self> {
        match (self.destinations.first(), &self.all[0].name) {
            (None, _) => Ok(self),
            (Some(unknown), Some(_)) => Err(no_such_cluster(unknown, &self.names())),
            (Some(_), None) => {
                let message = "here `--cluster` chooses among the checkout's clusters, \
                    and cannot stand beside `-f`";
                Err(message.into())
            }
        }
    }

    /// `reason` says why the command cannot have several.
    pub fn require_one(&self, reason: &str) -> Result<()> {
        match self.all.len() {
            1 => Ok(()),
            _ => Err(needs_one_cluster(reason, &self.names())),
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.all
            .iter()
            .filter_map(|target| target.name.clone())
            .collect()
    }

    /// Makes a session for each target. They share what they fetch, and the secrets that they come to know.
    pub fn sessions(
        &self,
        config: impl Fn(&InputFlags) -> Config,
        cancel: &CancelFlag,
        reporter: &Reporter,
    ) -> Result<Vec<Arc<Session>>, Failed> {
        let mut sessions: Vec<Arc<Session>> = Vec::new();
        for Target { input, .. } in &self.all {
            let registry = registry(input.flux(), input.argocd.options());
            let session = Session::new(
                config(input),
                registry,
                cancel.clone(),
                sessions.first().map(|first| &**first),
            );
            sessions.push(reporter.check(session)?);
        }
        Ok(sessions)
    }

    /// The name of a target, unless it is the only one.
    pub fn name_among_several(&self, place: usize) -> Option<&str> {
        match &self.all[..] {
            [_] => None,
            all => all[place].name.as_deref(),
        }
    }

    /// Says on stderr which cluster the next messages are about, if there are several.
    pub fn announce(&self, place: usize, reporter: &Reporter) {
        if let Some(name) = self.name_among_several(place) {
            reporter.tell(&format!("cluster {name}:"));
        }
    }
}

pub fn no_such_cluster(name: &str, known: &[impl AsRef<str>]) -> Diagnostic {
    let help =
        did_you_mean(name, known).unwrap_or_else(|| format!("the clusters are: {}", listed(known)));
    Diagnostic::new(format!("there is no cluster `{name}`")).with_help(help)
}

pub fn needs_one_cluster(reason: &str, names: &[impl AsRef<str>]) -> Diagnostic {
    Diagnostic::new(format!(
        "{reason}, and there are several: {}",
        listed(names)
    ))
    .with_help("choose one with `--cluster NAME`")
}

fn listed(names: &[impl AsRef<str>]) -> String {
    names
        .iter()
        .map(AsRef::as_ref)
        .collect::<Vec<_>>()
        .join(", ")
}
