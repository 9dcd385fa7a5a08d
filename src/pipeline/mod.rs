//! What to fetch, then which steps to run; and the running of it.

mod deployment;
mod downward;
mod fetch;
mod key_values;
mod many;
mod set;
mod stages;
mod step;
mod trace;
mod values;

use std::sync::Arc;

use base::{Budget, CancelFlag, Diagnostic, Origins, Result, Source};
use k8s::Identity;
use stage::{Context, FileSet, World};
use yaml::Node;

pub use self::fetch::{Content, Fetch};
pub use deployment::Deployment;
pub use key_values::KeyValues;
pub use many::Jobs;
pub use set::parse_set;
pub use stages::{STAGES, StageOptions, find_stage};
pub use step::Step;
pub use trace::Detail;
use trace::Tracer;
pub use values::{ValuesFrom, ValuesSource};

const PRINTS_NOTHING: &str = "sops only decrypts files for a later stage, such as `ytt: {}`";

pub struct Pipeline {
    /// The object that it was made from. References are looked up in its namespace.
    pub owner: Identity,
    pub fetch: Fetch,
    pub steps: Vec<Step>,
    pub deployment: Deployment,
    /// Flux's list of the fields that it leaves to others. Only `diff` reads it.
    pub drift_rules: Option<Node>,
    /// What the steps gave, if they have been run already.
    settled: Option<Outcome<Source>>,
}

#[derive(Clone)]
pub struct Outcome<T> {
    pub result: Result<T>,
    pub warnings: Vec<Diagnostic>,
}

impl Pipeline {
    pub fn new(owner: Identity, fetch: Fetch, steps: Vec<Step>, deployment: Deployment) -> Self {
        Self {
            owner,
            fetch,
            steps,
            deployment,
            drift_rules: None,
            settled: None,
        }
    }

    /// For an object that no pipeline could be made of.
    pub fn refused(owner: Identity, error: Diagnostic) -> Self {
        let settled = Some(Outcome {
            result: Err(error),
            warnings: Vec::new(),
        });
        Self {
            settled,
            ..Self::new(
                owner,
                Fetch(Vec::new()),
                Vec::new(),
                Deployment::of_release("", false),
            )
        }
    }

    /// `finish` is given the output.
    pub fn run<T>(
        &self,
        world: &Arc<dyn World>,
        cancel: &CancelFlag,
        finish: impl Fn(&Source) -> Result<T>,
    ) -> Outcome<T> {
        self.traced(|tracer| {
            let Outcome {
                result,
                mut warnings,
            } = self.stream(world, cancel, tracer.is_some(), tracer);
            let in_owner =
                |diagnostic: Diagnostic| diagnostic.with_note(format!("in {}", self.owner));
            let result = result.and_then(|stream| {
                let (stream, remarks) =
                    self.deployment.apply(stream, &**world).map_err(in_owner)?;
                warnings.extend(remarks.into_iter().map(in_owner));
                finish(&stream).map_err(|error| self.in_output(error))
            });
            Outcome { result, warnings }
        })
    }

    /// Runs the steps now, for `inspect` to see what they print, and keeps that for [`Self::run`].
    pub fn settle<T>(
        &mut self,
        world: &Arc<dyn World>,
        cancel: &CancelFlag,
        always_records: bool,
        inspect: impl Fn(&Source) -> Result<T>,
    ) -> Result<T> {
        let Outcome { result, warnings } = self.traced(|tracer| {
            let Outcome { result, warnings } =
                self.stream(world, cancel, tracer.is_some() || always_records, tracer);
            let inspected = |stream| {
                Ok((
                    inspect(&stream).map_err(|error| self.in_output(error))?,
                    stream,
                ))
            };
            Outcome {
                result: result.and_then(inspected),
                warnings,
            }
        });
        let stream = result
            .as_ref()
            .map(|(_, stream)| stream.clone())
            .map_err(Diagnostic::clone);
        self.settled = Some(Outcome {
            result: stream,
            warnings,
        });
        result.map(|(found, _)| found)
    }

    fn in_output(&self, error: Diagnostic) -> Diagnostic {
        error.with_note(format!("in the output of {}", self.owner))
    }

    fn stream(
        &self,
        world: &Arc<dyn World>,
        cancel: &CancelFlag,
        recording: bool,
        tracer: Option<&mut Tracer>,
    ) -> Outcome<Source> {
        self.settled
            .clone()
            .filter(|settled| !recording || settled.result.is_err())
            .unwrap_or_else(|| {
                let mut warnings = Vec::new();
                let result = self.run_steps(
                    world,
                    &Budget::new(cancel.clone()),
                    recording,
                    tracer,
                    &mut warnings,
                );
                Outcome { result, warnings }
            })
    }

    fn run_steps(
        &self,
        world: &Arc<dyn World>,
        budget: &Budget,
        recording: bool,
        mut tracer: Option<&mut Tracer>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Source> {
        let owner = &self.owner;
        let root = self
            .fetch
            .run(&**world, owner)
            .map_err(|error| error.with_note(format!("in the `fetch` of {owner}")))?;
        let mut files = FileSet { root, stream: None };
        for (index, step) in self.steps.iter().enumerate() {
            let _activity =
                base::activity::enter(format!("stage {} ({}) of {owner}", index + 1, step.name));
            let in_step = |diagnostic: Diagnostic| {
                diagnostic.with_note(format!("in stage {} ({}) of {owner}", index + 1, step.name))
            };
            let values = values::resolve(&step.values, &files, &**world, owner).map_err(in_step)?;
            let build_stage = stages::build_nested;
            let running = tracer
                .as_ref()
                .map(|tracer| tracer.begin(step, &files, &values));
            let journal = running
                .as_ref()
                .and_then(|running| running.journal.as_ref());
            let cx = Context {
                world,
                owner,
                values,
                budget,
                recording,
                journal,
                warnings: Default::default(),
                build_stage,
            };
            let result = step.run(files, &cx);
            warnings.extend(cx.warnings.into_inner().into_iter().map(in_step));
            files = result.map_err(|error| {
                self.fetch
                    .artifacts()
                    .fold(in_step(error), Diagnostic::with_note)
            })?;
            if let Some((tracer, running)) = tracer.as_mut().zip(running) {
                tracer.end(running, files.stream_text());
            }
        }
        Ok(files.stream_text().unwrap_or_else(|| {
            warnings.push(
                Diagnostic::new(format!("no stage of {owner} prints anything"))
                    .with_help(PRINTS_NOTHING),
            );
            Source::generated("the output", "", Origins::NONE)
        }))
    }

    /// If anything fails in generated text, all of it is run once more with recording on, to find the
    /// template that wrote that text.
    fn traced<T>(&self, attempt: impl Fn(Option<&mut Tracer>) -> Outcome<T>) -> Outcome<T> {
        let mut outcome = attempt(None);
        if let Err(error) = &mut outcome.result
            && error.needs_origins()
            && let mut tracer = Tracer::new(self, Detail::Origins)
            && let Err(recorded) = attempt(Some(&mut tracer)).result
            && recorded.message == error.message
        {
            *error = explain::name_maker(recorded.traced(), error, &tracer.trace);
        }
        outcome
    }
}
