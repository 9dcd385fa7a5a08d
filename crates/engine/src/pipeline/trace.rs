//! Keeps what each stage of a pipeline read and gave, for `explain`.

use std::time::Instant;

use base::Source;
use explain::{Fetched, StageLabel, StageTrace, Trace};
use k8s::Identity;
use stage::{FileSet, Journal, KindFilter, RelPath, Stage, Values};

/// Each records more than the one before, and takes longer.
#[derive(Clone)]
pub enum Detail {
    Times,
    /// Which values are looked up, without origins.
    Reads,
    Origins,
    Values,
    /// Each change to the objects of these kinds.
    Changes(KindFilter),
}

pub struct Tracer {
    detail: Detail,
    pub trace: Trace,
    pub fetched: Vec<Fetched>,
}

/// A stage that has begun.
pub struct Running {
    pub journal: Option<Journal>,
    stage: StageTrace,
    start: Instant,
}

impl Tracer {
    pub fn new(owner: &Identity, detail: Detail) -> Self {
        Self {
            trace: Trace {
                owner: owner.clone(),
                stages: Vec::new(),
                has_origins: !matches!(detail, Detail::Times | Detail::Reads),
            },
            detail,
            fetched: Vec::new(),
        }
    }

    pub fn records_origins(&self) -> bool {
        self.trace.has_origins
    }

    pub fn begin(
        &self,
        name: &'static str,
        stage: &dyn Stage,
        files: &FileSet,
        values: &[Values],
    ) -> Running {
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
            Detail::Reads => (!values.is_empty()).then(Journal::default),
            Detail::Values => Some(Journal::default()),
            Detail::Changes(kinds) => Some(Journal {
                follows: Some(kinds.clone()),
                ..Journal::default()
            }),
        };
        let inputs = stage.paths(files).into_iter().map(name_of).collect();
        Running {
            journal,
            ..self.start(name, inputs, names)
        }
    }

    /// The controller's deploy rules count as one more stage.
    pub fn begin_deploying(&self) -> Running {
        self.start("--as-deployed", vec!["-".into()], Vec::new())
    }

    pub fn end(&mut self, running: Running, output: Option<Source>) {
        let Journal { values, drafts, .. } = running.journal.unwrap_or_default();
        self.trace.stages.push(StageTrace {
            time: running.start.elapsed(),
            ledgers: values.into_inner(),
            drafts: drafts.into_inner(),
            output,
            ..running.stage
        });
    }

    fn start(&self, name: &'static str, inputs: Vec<String>, values: Vec<String>) -> Running {
        let stage = StageTrace {
            label: StageLabel {
                number: self.trace.stages.len() + 1,
                name,
            },
            inputs,
            values,
            time: Default::default(),
            ledgers: Vec::new(),
            drafts: Vec::new(),
            output: None,
        };
        Running {
            journal: None,
            stage,
            start: Instant::now(),
        }
    }
}

fn name_of_values(values: &Values, files: &FileSet) -> String {
    match values {
        Values::File(file) if file.name() == stage::STREAM_NAME => "the stream".into(),
        Values::File(file) => file.name().into(),
        Values::Inline(map) => format!("`values` in {}", map.span.clone().traced().source.name()),
        Values::Folder(folder) => files.root.name_of(folder),
        Values::Assignment(set) => set.span.source.name().into(),
    }
}
