//! Runs a pipeline: it opens the inputs, and then passes the files from step to step.

use std::mem;
use std::sync::Arc;

use base::{Budget, Diagnostic, Origins, Result, Source, parallel_map};
use explain::Fetched;
use sources::Artifact;
use stage::{Context, FileSet, Stage, Values, World};
use vfs::Tree;
use yaml::Node;

use super::{
    Input, Loaded, NO_STAGE_FOR_VALUES, Pipeline, Step, Tracer, misdirected, step, values,
};
use crate::{StageOptions, View};

const PRINTS_NOTHING: &str = "sops only decrypts files for a later stage, such as `ytt: {}`";

/// What one run of a pipeline carries from step to step.
struct Run<'a> {
    view: &'a View,
    world: Arc<dyn World>,
    budget: Budget,
    recording: bool,
    tracer: Option<&'a mut Tracer>,
    flags: FlagValues<'a>,
    fetched: Vec<Fetched>,
    /// The notes that tell an error which sources the present root came from.
    provenance: Vec<String>,
}

/// The values of the flags that no step has taken yet.
#[derive(Default)]
struct FlagValues<'a> {
    plain: &'a [Values],
    data: &'a [Values],
    /// The stage that has taken the plain values, and those values.
    receiver: Option<(Arc<dyn Stage>, &'a [Values])>,
}

impl Pipeline {
    /// Gives what the last stage printed.
    pub(crate) fn run(
        &self,
        view: &View,
        recording: bool,
        tracer: Option<&mut Tracer>,
    ) -> Result<Source> {
        let owner = view.job().owner();
        let mut run = Run {
            view,
            world: Arc::new(view.clone()),
            budget: Budget::new(view.side().session.cancel.clone()),
            recording,
            tracer,
            flags: FlagValues::of(view),
            fetched: Vec::new(),
            provenance: Vec::new(),
        };
        let root = run.open_root(&self.inputs)?;
        view.note(|record| record.printed.clear());

        let mut files = FileSet { root, stream: None };
        for (index, step) in self.steps.iter().enumerate() {
            files = run.step(index + 1, step, files)?;
        }
        if !run.flags.plain.is_empty() && view.stop_after().is_none() {
            return Err(Diagnostic::new(NO_STAGE_FOR_VALUES).with_note(format!("in {owner}")));
        }
        if let Some(tracer) = run.tracer {
            tracer.fetched = run.fetched;
        }

        if let Some(stream) = files.stream_text() {
            return Ok(stream);
        }
        if !self.steps.is_empty() {
            let warning = Diagnostic::new(format!("no stage of {owner} prints anything"));
            view.warn(warning.with_help(PRINTS_NOTHING));
        }
        Ok(Source::generated("the output", "", Origins::NONE))
    }
}

impl Run<'_> {
    fn open_root(&mut self, inputs: &[Input]) -> Result<Tree> {
        let view = self.view;
        let owner = view.job().owner();
        let _running = base::activity::enter(format!("the sources of {owner}"));
        let artifacts = parallel_map(inputs, fetch::CONCURRENCY, |input| {
            view.watch_with(input.open.clone())
        });

        let mut root = Tree::default();
        for (input, artifact) in inputs.iter().zip(artifacts) {
            let in_input = |error: Diagnostic| {
                if input.is_declared_elsewhere {
                    error.with_note(format!("in {owner}"))
                } else {
                    error.with_note(format!("in the `fetch` of {owner}"))
                }
            };
            let Artifact { tree, revision, .. } = artifact.map_err(in_input)?;
            if input.folder.is_root() {
                root = tree;
            } else {
                root.mount(&input.folder, &tree).map_err(in_input)?;
            }
            if input.is_declared_elsewhere {
                self.provenance
                    .push(provenance_note(&input.description, &revision));
            }
            let path = (!input.folder.is_root()).then(|| input.folder.to_string());
            self.fetched.push(Fetched {
                source: input.description.clone(),
                revision,
                path,
            });
        }
        let revisions = self
            .fetched
            .iter()
            .filter_map(|source| source.revision.clone());
        view.note(|record| record.versions = revisions.collect());
        Ok(root)
    }

    /// `number` counts from 1.
    fn step(&mut self, number: usize, step: &Step, mut files: FileSet) -> Result<FileSet> {
        let view = self.view;
        let owner = view.job().owner();
        let place_of = |name| format!("stage {number} ({name}) of {owner}");
        let _running = base::activity::enter(place_of(step.name));
        let mut loaded = step
            .load(view)
            .map_err(|error| error.with_note(format!("in {owner}")))?;
        let name = loaded.name.unwrap_or(step.name);
        let in_step =
            |diagnostic: Diagnostic| diagnostic.with_note(format!("in {}", place_of(name)));

        let mut set_aside = None;
        if let Some(root) = loaded.root.take() {
            set_aside = Some(mem::replace(&mut files, FileSet { root, stream: None }));
            self.provenance.clear();
        }
        self.note_source(&loaded);

        let earlier_receiver = self.flags.receiver.take_if(|_| step.takes_data_values);
        let of_flags = self.flags.take_for(step, &loaded);
        let values = values::resolve(loaded.values, &step.values, &of_flags, &files, view)
            .map_err(in_step)?;
        let stage = &*loaded.stage;
        let running = self
            .tracer
            .as_ref()
            .map(|tracer| tracer.begin(name, stage, &files, &values));
        let cx = Context {
            world: &self.world,
            owner,
            values,
            budget: &self.budget,
            recording: self.recording,
            journal: running
                .as_ref()
                .and_then(|running| running.journal.as_ref()),
            warnings: Default::default(),
            build_stage: &|name, fields| nested_stage(name, fields, view),
        };
        if let Some((receiver, given)) = earlier_receiver {
            misdirected::warn(given, &*receiver, stage, &files, &cx);
        }

        let turn = view.wait_for_turn();
        let result = step.run(stage, files, &cx);
        drop(turn);
        for warning in cx.warnings.into_inner() {
            view.warn(in_step(warning));
        }
        let with_provenance = |error| self.provenance.iter().fold(error, Diagnostic::with_note);
        let mut files = result.map_err(in_step).map_err(with_provenance)?;

        if let Some(earlier) = set_aside {
            files = step::appended(earlier, files);
        }
        if let Some((tracer, running)) = self.tracer.as_mut().zip(running) {
            tracer.end(running, files.stream_text());
        }
        Ok(files)
    }

    /// Records where the content came from that a step has fetched for itself, such as a chart.
    fn note_source(&mut self, loaded: &Loaded) {
        let version = loaded.version.clone().or(loaded.revision.clone());
        self.view.note(|record| record.versions.extend(version));
        if let Some(source) = &loaded.source {
            self.provenance
                .push(provenance_note(source, &loaded.revision));
            self.fetched.push(Fetched {
                source: source.clone(),
                revision: loaded.revision.clone(),
                path: None,
            });
        }
    }
}

impl<'a> FlagValues<'a> {
    /// Only an object that the user asked for gets any.
    fn of(view: &'a View) -> Self {
        if !view.job().is_subject() {
            return Self::default();
        }
        let (plain, data) = view.side().values.split_at(view.side().first_data_value);
        Self {
            plain,
            data,
            receiver: None,
        }
    }

    /// Each sort of values goes to the first step that takes it.
    fn take_for(&mut self, step: &Step, loaded: &Loaded) -> Vec<Values> {
        let mut taken = Vec::new();
        if step.takes_values && loaded.takes_values && !self.plain.is_empty() {
            self.receiver = Some((loaded.stage.clone(), self.plain));
            taken.extend_from_slice(mem::take(&mut self.plain));
        }
        if step.takes_data_values {
            taken.extend_from_slice(mem::take(&mut self.data));
        }
        taken
    }
}

/// Builds a stage that another runs as a part of itself, as kustomize does for `helmCharts`.
fn nested_stage(name: &str, fields: &Node, view: &View) -> Result<Box<dyn Stage>> {
    let options = StageOptions {
        helm_version: None,
        lookup: false,
        exec_refusal: Some("no stage may run it as a part of itself"),
        shows_values_schema: false,
        ..view.stage_options()
    };
    (view.registry().stage(name)?.build)(fields, &options)
}

fn provenance_note(source: &str, revision: &Option<String>) -> String {
    match revision {
        Some(revision) => format!("from {source} at {revision}"),
        None => format!("from {source}"),
    }
}
