//! Runs a pipeline once more, and keeps what each stage read and gave.

use std::sync::Arc;
use std::time::Instant;

use base::{Budget, CancelFlag, Result, Source};
use explain::{StageLabel, StageTrace, Trace};
use stage::{FileSet, Journal, KindFilter, RelPath, Values, World};

use super::{Pipeline, Step};

/// Each records more than the one before, and takes longer.
#[derive(Clone)]
pub enum Detail {
    Times,
    Origins,
    Values,
    /// Each change to the objects of these kinds.
    Changes(KindFilter),
}

pub(super) struct Tracer {
    detail: Detail,
    pub trace: Trace,
}

/// A stage that has begun.
pub(super) struct Running {
    pub journal: Option<Journal>,
    stage: StageTrace,
    start: Instant,
}

impl Pipeline {
    /// With the output. Its warnings are those of the normal run, so they are dropped.
    pub fn trace(
        &self,
        world: &Arc<dyn World>,
        cancel: &CancelFlag,
        detail: Detail,
    ) -> Result<(Trace, Source)> {
        let (recording, mut tracer) = (!matches!(detail, Detail::Times), Tracer::new(self, detail));
        let stream = self.run_steps(
            world,
            &Budget::new(cancel.clone()),
            recording,
            Some(&mut tracer),
            &mut Vec::new(),
        )?;
        let (start, deployed) = (
            Instant::now(),
            self.deployment.apply(stream.clone(), &**world)?.0,
        );
        if deployed.bytes() != stream.bytes() {
            let stage = tracer.next_stage("--as-deployed", vec!["-".into()], Vec::new());
            tracer.end(
                Running {
                    journal: None,
                    stage,
                    start,
                },
                Some(deployed.clone()),
            );
        }
        Ok((tracer.trace, deployed))
    }
}

impl Tracer {
    pub fn new(pipeline: &Pipeline, detail: Detail) -> Self {
        Self {
            detail,
            trace: Trace {
                owner: pipeline.owner.clone(),
                stages: Vec::new(),
            },
        }
    }

    pub fn begin(&self, step: &Step, files: &FileSet, values: &[Values]) -> Running {
        let name_of = |path: &str| match RelPath::new(path) {
            Ok(inner) if path != "-" && !path.contains(':') => files.root.name_of(&inner),
            _ => fetch::public_url(path),
        };
        let mut names = Vec::new();
        for name in values.iter().map(|values| name_of_values(values, files)) {
            names.retain(|earlier| *earlier != name);
            names.push(name);
        }
        let journal = match &self.detail {
            Detail::Times | Detail::Origins => None,
            Detail::Values => Some(Journal::default()),
            Detail::Changes(kinds) => Some(Journal {
                follows: Some(kinds.clone()),
                ..Journal::default()
            }),
        };
        let stage = self.next_stage(
            step.name,
            step.stage.paths(files).into_iter().map(name_of).collect(),
            names,
        );
        Running {
            journal,
            stage,
            start: Instant::now(),
        }
    }

    pub fn end(
        &mut self,
        Running {
            journal,
            stage,
            start,
        }: Running,
        output: Option<Source>,
    ) {
        let Journal { values, drafts, .. } = journal.unwrap_or_default();
        let (ledgers, drafts) = (values.into_inner(), drafts.into_inner());
        self.trace.stages.push(StageTrace {
            time: start.elapsed(),
            ledgers,
            drafts,
            output,
            ..stage
        });
    }

    fn next_stage(
        &self,
        name: &'static str,
        inputs: Vec<String>,
        values: Vec<String>,
    ) -> StageTrace {
        let label = StageLabel {
            number: self.trace.stages.len() + 1,
            name,
        };
        StageTrace {
            label,
            inputs,
            values,
            time: Default::default(),
            ledgers: Vec::new(),
            drafts: Vec::new(),
            output: None,
        }
    }
}

fn name_of_values(values: &Values, files: &FileSet) -> String {
    match values {
        Values::File(file) if file.origins().is_some() => "the stream".into(),
        Values::File(file) => file.name().into(),
        Values::Inline(map) => format!("`values` in {}", map.span.clone().traced().source.name()),
        Values::Folder(folder) => files.root.name_of(folder),
        Values::Assignment(set) => set.span.source.name().into(),
    }
}
