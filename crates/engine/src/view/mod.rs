//! One render's door to the outside. Whatever passes through it goes into the render's record.

mod credentials;
mod discovery;
mod files;
mod objects;
mod own_keys;
mod process;
mod shadow;
mod shared;
mod world;

use std::path::Path;
use std::sync::{Arc, Mutex};

use base::{At, Diagnostic, Result, locked};
use k8s::Object;
use serde::de::DeserializeOwned;
use stage::Placeholders;
use yaml::{Node, Spanned};

use crate::catalog::{Catalog, Destination};
use crate::job::Job;
use crate::record::Record;
use crate::side::{Purpose, Side};
use crate::{Config, Registry, StageOptions};
pub use credentials::Declaration;
pub(crate) use shadow::{Shadow, clear_text_of};
pub use shared::Shared;

/// Cheap to clone.
#[derive(Clone)]
pub struct View(Arc<Scope>);

/// A part of a render that has a record of its own, because other renders may share its result.
struct Scope {
    attempt: Arc<Attempt>,
    outer: Option<View>,
    record: Mutex<Record>,
    placeholders: Option<Placeholders>,
}

/// One run of one job.
struct Attempt {
    side: Arc<Side>,
    catalog: Arc<Catalog>,
    job: Job,
    mode: Mode,
    halt: Mutex<Option<Halt>>,
}

#[derive(Clone, Default)]
pub(crate) struct Mode {
    /// Whether other renders may yet print a missing object, so that it is waited for.
    pub is_patient: bool,
    /// Whether a render that has read no local file stops before its first fetch.
    pub defers_fetches: bool,
    /// Whether it waits for its turn to run a stage. A render within another must not, since that one may hold the turn.
    pub takes_turns: bool,
    pub shadow: Option<Arc<Shadow>>,
}

/// Why an attempt does not count. It is kept beside the error, so that no stage can swallow it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Halt {
    Fetch,
    Wait,
    /// The render has failed for a reason of its own, so no other may share its partial results.
    Refused,
}

impl View {
    pub(crate) fn new(side: &Arc<Side>, catalog: &Arc<Catalog>, job: Job, mode: Mode) -> Self {
        let attempt = Attempt {
            side: side.clone(),
            catalog: catalog.clone(),
            job,
            mode,
            halt: Mutex::default(),
        };
        Self::of(Arc::new(attempt), None)
    }

    pub fn config(&self) -> &Config {
        &self.side().session.config
    }

    pub fn registry(&self) -> &Registry {
        &self.side().session.registry
    }

    /// The namespace of objects that name none.
    pub fn default_namespace(&self) -> &str {
        &self.side().namespace
    }

    /// The folder that is the object's source, if `--chart`, `-k` and `--ytt` stand for that object.
    pub fn implied_root(&self) -> Option<&Path> {
        match self.job() {
            Job::Object { implied_root, .. } => implied_root.as_deref(),
            _ => None,
        }
    }

    /// How many of its steps are run, if not all. It is only for an object that the user asked for.
    pub fn stop_after(&self) -> Option<usize> {
        let count = self.config().stop_after?;
        self.job().is_subject().then_some(count.get())
    }

    /// Whether the object, or anything that was read for it so far, came from the network or the cluster.
    pub fn has_fetched(&self) -> bool {
        self.any_record(|record| record.has_fetched)
    }

    pub fn stage_options(&self) -> StageOptions {
        let exec_refusal = if self.has_fetched() {
            Some("fetched content names it, and `--allow-exec` covers only your own files")
        } else if !self.config().allow_exec {
            Some("pass `--allow-exec` if you trust the App")
        } else {
            None
        };
        StageOptions {
            lookup: self.config().lookup,
            helm_version: None,
            exec_refusal,
            ignores_required_versions: self.config().ignores_required_versions,
            shows_values_schema: self.config().shows_values_schema && self.job().is_subject(),
        }
    }

    pub fn warn(&self, warning: Diagnostic) {
        if warning.lint().is_none() || self.config().checks {
            self.note(|record| record.warnings.push(warning));
        }
    }

    /// Reads fields of which a controller may have gained more since, and warns of the unknown ones.
    pub fn read<T: DeserializeOwned>(&self, node: &Node) -> Result<T> {
        let (read, warnings) = yaml::from_node_lenient(node).at(&node.span)?;
        self.note(|record| record.warnings.extend(warnings));
        Ok(read)
    }

    /// Like [`Self::read`], for an object's `spec`.
    pub fn read_spec<T: DeserializeOwned>(&self, object: &Object) -> Result<Spanned<T>> {
        let spec = object
            .node
            .get("spec")
            .ok_or_else(|| format!("{} has no `spec`", object.id))
            .at(&object.node.span)?;
        Ok(Spanned {
            value: self.read(spec)?,
            span: spec.span.clone(),
        })
    }

    pub(crate) fn side(&self) -> &Arc<Side> {
        &self.0.attempt.side
    }

    pub(crate) fn catalog(&self) -> &Arc<Catalog> {
        &self.0.attempt.catalog
    }

    pub(crate) fn job(&self) -> &Job {
        &self.0.attempt.job
    }

    pub(crate) fn destination(&self) -> &Destination {
        self.job().destination()
    }

    pub(crate) fn halt(&self) -> Option<Halt> {
        *locked(&self.0.attempt.halt)
    }

    /// A view of the same, whose reads and halts count for nothing, and which fetches nothing.
    pub(crate) fn detached(&self) -> Self {
        let mode = Mode {
            defers_fetches: true,
            ..self.mode().clone()
        };
        Self::new(self.side(), self.catalog(), self.job().clone(), mode)
    }

    /// What this scope has recorded so far.
    pub(crate) fn record(&self) -> Record {
        let mut record = locked(&self.0.record).clone();
        if let Some(placeholders) = &self.0.placeholders {
            record.stood_in.add(&placeholders.stood_in());
        }
        record
    }

    pub(crate) fn note(&self, change: impl FnOnce(&mut Record)) {
        change(&mut locked(&self.0.record));
    }

    fn of(attempt: Arc<Attempt>, outer: Option<Self>) -> Self {
        let side = &attempt.side;
        let placeholders = side
            .session
            .config
            .placeholder_secrets
            .then(|| Placeholders::new(side.purpose != Purpose::Alone));
        Self(Arc::new(Scope {
            attempt,
            outer,
            record: Mutex::default(),
            placeholders,
        }))
    }

    fn inner(&self) -> Self {
        Self::of(self.0.attempt.clone(), Some(self.clone()))
    }

    pub(crate) fn wait_for_turn(&self) -> Option<base::Permit<'_>> {
        let running = &self.side().session.running_stages;
        self.mode().takes_turns.then(|| running.acquire())
    }

    fn mode(&self) -> &Mode {
        &self.0.attempt.mode
    }

    /// This scope, and those around it.
    fn scopes(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |view| view.0.outer.as_ref())
    }

    fn any_record(&self, test: impl Fn(&Record) -> bool) -> bool {
        self.scopes().any(|view| test(&locked(&view.0.record)))
    }

    /// Gives an error that only unwinds the attempt. It never reaches the user.
    fn stop(&self, halt: Halt) -> Diagnostic {
        let mut current = locked(&self.0.attempt.halt);
        *current = (*current).max(Some(halt));
        Diagnostic::new("the render was put off")
    }
}
