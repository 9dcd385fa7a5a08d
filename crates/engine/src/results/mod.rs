//! What a run has rendered, and what can be asked of it afterwards.

mod checking;
mod messages;
mod redaction;

use std::sync::Arc;

use base::{Diagnostic, Result, Source};
use explain::{Fetched, Trace};
use k8s::{Identity, Object};

use crate::catalog::{Catalog, Known};
use crate::job::Job;
use crate::pipeline::Tracer;
use crate::render::{self, Outcome, Product};
use crate::side::Side;
use crate::view::Mode;
use crate::{DeployRules, Detail, Session, View};
pub use messages::Messages;

pub struct Results {
    /// The outputs, in the order to print them. Failures are among them.
    pub outputs: Vec<Output>,
    /// Why there was nothing to render, if there was not.
    pub absence: Option<Diagnostic>,
    /// The objects that a diff has not rendered, because its change does not reach them.
    pub skipped: Vec<Identity>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// The renders that only provided objects to others.
    pub(crate) unprinted: Vec<Arc<Outcome>>,
    pub(crate) given: Vec<Arc<Known>>,
    /// For `check`: the given objects that are in no output.
    pub(crate) unapplied: Vec<Arc<Known>>,
    pub(crate) side: Arc<Side>,
    catalog: Arc<Catalog>,
}

#[derive(Clone)]
pub struct Output {
    pub(crate) outcome: Arc<Outcome>,
    /// The owners without whose success it would not be rendered.
    pub makers: Vec<Identity>,
    /// Whether a diff has rendered it only in case it prints something that the change reaches.
    pub(crate) is_speculative: bool,
}

/// One more run of a pipeline, with what each stage read and gave.
pub struct Traced {
    pub trace: Trace,
    pub sources: Vec<Fetched>,
    pub stream: Source,
}

impl Output {
    pub(crate) fn new(outcome: Arc<Outcome>, makers: Vec<Identity>) -> Self {
        Self {
            outcome,
            makers,
            is_speculative: false,
        }
    }

    pub fn owner(&self) -> &Identity {
        self.outcome.render.job.owner()
    }

    pub fn result(&self) -> &Result<Product> {
        &self.outcome.result
    }

    /// The cluster that its objects go to, unless that is the one that the inputs are in.
    pub fn destination(&self) -> Option<&str> {
        self.result().as_ref().ok()?.destination.as_deref()
    }

    /// The versions of its charts and of its fetched sources.
    pub fn versions(&self) -> &[String] {
        &self.outcome.render.record.versions
    }

    /// Whether it is an input file, or the build of an input folder.
    pub fn is_input(&self) -> bool {
        matches!(self.outcome.render.job, Job::Print(_) | Job::Build(_))
    }

    /// Whether it is the content of an input file, and no controller's object was rendered for it.
    pub fn is_input_file(&self) -> bool {
        matches!(self.outcome.render.job, Job::Print(_))
    }
}

impl Results {
    pub(crate) fn empty(side: &Arc<Side>, catalog: &Arc<Catalog>) -> Self {
        Self {
            outputs: Vec::new(),
            absence: None,
            skipped: Vec::new(),
            warnings: Vec::new(),
            unprinted: Vec::new(),
            given: Vec::new(),
            unapplied: Vec::new(),
            side: side.clone(),
            catalog: catalog.clone(),
        }
    }

    pub fn session(&self) -> &Arc<Session> {
        &self.side.session
    }

    /// The commit or digest of all that was fetched.
    pub fn lock(&self) -> fetch::Lock {
        self.side.resolver.fetcher.lock()
    }

    /// Reads an output's stream. An error in it points at the template that wrote the text.
    pub fn read<T>(&self, output: &Output, read: impl Fn(&Source) -> Result<T>) -> Result<T> {
        let job = &output.outcome.render.job;
        let in_output = |stream: &Source| {
            read(stream).map_err(|error| render::in_output_of(job.owner(), error))
        };
        let product = output.result().as_ref().map_err(Diagnostic::clone)?;
        in_output(&product.rendered.stream).map_err(|error| {
            render::traced(&error, job, |tracer| {
                let again = render::run_with(
                    &self.side,
                    &self.catalog,
                    job,
                    Mode::default(),
                    Some(tracer),
                );
                in_output(&again.result.ok()?.rendered.stream).err()
            })
        })
    }

    pub fn trace(&self, output: &Output, detail: Detail) -> Result<Traced> {
        self.trace_in(output, detail, Mode::default())
    }

    /// The rules of an object of the cluster that is no longer rendered, to find what goes with it.
    pub fn rules_of(&self, object: Object) -> Option<Arc<dyn DeployRules>> {
        let known = Arc::new(Known::new(object, &self.session().registry));
        if !known.kind?.is_followed {
            return None;
        }
        let job = Job::Object {
            known,
            destination: None,
            is_subject: false,
            implied_root: None,
        };
        Some(render::plan(&self.view(&job)).ok()?.rules)
    }

    fn trace_in(&self, output: &Output, detail: Detail, mode: Mode) -> Result<Traced> {
        let job = &output.outcome.render.job;
        let mut tracer = Tracer::new(job.owner(), detail);
        let product =
            render::run_with(&self.side, &self.catalog, job, mode, Some(&mut tracer)).result?;
        Ok(Traced {
            trace: tracer.trace,
            sources: tracer.fetched,
            stream: product.rendered.stream,
        })
    }

    fn view(&self, job: &Job) -> View {
        View::new(&self.side, &self.catalog, job.clone(), Mode::default())
    }

    /// The outcomes of the outputs, and of the renders that only provided objects to others.
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = &Arc<Outcome>> {
        self.outputs
            .iter()
            .map(|output| &output.outcome)
            .chain(&self.unprinted)
    }
}
