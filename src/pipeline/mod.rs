//! What to fetch, then which steps to run; and the running of it.

mod deployment;
mod downward;
mod fetch;
mod many;
mod set;
mod stages;
mod values;

use std::sync::Arc;

use base::{Budget, CancelFlag, Diagnostic, Origins, Result, Source};
use k8s::Identity;
use stage::{Context, FileSet, Stage, World};

pub use self::fetch::{Content, Fetch};
pub use deployment::Deployment;
pub use many::run_all;
pub use set::parse_set;
pub use stages::{StageOptions, find_stage};
pub use values::{ValuesFrom, ValuesSource};

const PRINTS_NOTHING: &str = "sops only decrypts files for a later stage, such as `ytt: {}`";

pub struct Pipeline {
    /// The object that it was made from. References are looked up in its namespace.
    pub owner: Identity,
    pub fetch: Fetch,
    pub steps: Vec<Step>,
    pub deployment: Deployment,
}

pub struct Step {
    pub name: &'static str,
    pub stage: Box<dyn Stage>,
    /// Resolved just before the step runs, since one may name the stream.
    pub values: Vec<ValuesSource>,
}

pub struct Outcome<T> {
    pub result: Result<T>,
    pub warnings: Vec<Diagnostic>,
}

impl Pipeline {
    /// `finish` is given the last stream. If anything fails in generated text, all of it is run once
    /// more with recording on, to find the template that wrote that text.
    fn run<T>(&self, world: &Arc<dyn World>, cancel: &CancelFlag, finish: impl Fn(&Source) -> Result<T>) -> Outcome<T> {
        let attempt = |recording| {
            let mut warnings = Vec::new();
            let stream = self.run_steps(world, &Budget::new(cancel.clone()), recording, &mut warnings);
            let result = stream.and_then(|stream| {
                finish(&stream).map_err(|error| error.with_note(format!("in the output of {}", self.owner)))
            });
            Outcome { result, warnings }
        };
        let mut outcome = attempt(false);
        if let Err(error) = &mut outcome.result
            && error.needs_origins()
            && let Err(recorded) = attempt(true).result
            && recorded.message == error.message
        {
            *error = recorded.traced();
        }
        outcome
    }

    fn run_steps(
        &self,
        world: &Arc<dyn World>,
        budget: &Budget,
        recording: bool,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Source> {
        let owner = &self.owner;
        let root =
            self.fetch.run(&**world, owner).map_err(|error| error.with_note(format!("in the `fetch` of {owner}")))?;
        let mut files = FileSet { root, stream: None };
        for (index, step) in self.steps.iter().enumerate() {
            let in_step = |diagnostic: Diagnostic| {
                diagnostic.with_note(format!("in stage {} ({}) of {owner}", index + 1, step.name))
            };
            let values = values::resolve(&step.values, &files, &**world, owner).map_err(in_step)?;
            let build_stage = stages::build_nested;
            let cx = Context { world, owner, values, budget, recording, warnings: Default::default(), build_stage };
            let result = step.stage.run(files, &cx);
            warnings.extend(cx.warnings.into_inner().into_iter().map(in_step));
            files = result.map_err(in_step)?;
        }
        let stream = files.stream_text().unwrap_or_else(|| {
            warnings.push(Diagnostic::new(format!("no stage of {owner} prints anything")).with_help(PRINTS_NOTHING));
            Source::generated("the output", "", Origins::NONE)
        });
        let in_owner = |diagnostic: Diagnostic| diagnostic.with_note(format!("in {owner}"));
        let (stream, remarks) = self.deployment.apply(stream, &**world).map_err(in_owner)?;
        warnings.extend(remarks.into_iter().map(in_owner));
        Ok(stream)
    }
}
