//! What to fetch and which steps to run, and the running of it.

mod misdirected;
mod set;
mod step;
mod trace;
mod values;

use std::sync::Arc;

use base::{Budget, Diagnostic, Origins, Result, Source, side_by_side};
use explain::Fetched;
use sources::Artifact;
use stage::{Context, FileSet, World};
use vfs::{RelPath, Tree};
use yaml::Node;

use crate::record::Opener;
use crate::{DeployRules, KubectlRules, StageOptions, View};
pub use set::{SetSyntax, parse_set, parse_set_as};
pub use step::{Loaded, Step};
pub use trace::Detail;
pub(crate) use trace::Tracer;
pub use values::{ValuesSource, is_encrypted};

const PRINTS_NOTHING: &str = "sops only decrypts files for a later stage, such as `ytt: {}`";
const NO_STAGE_FOR_VALUES: &str = "values are given, but no stage takes any";

/// A plan. Nothing is fetched or run to make one.
pub struct Pipeline {
    /// They make the root that every stage sees.
    pub inputs: Vec<Input>,
    pub steps: Vec<Step>,
    pub rules: Arc<dyn DeployRules>,
    /// A name for the cluster that its objects go to, if that is not the one that its own object is in.
    pub destination: Option<String>,
}

/// One source of the root.
pub struct Input {
    /// The folder that it fills.
    folder: RelPath,
    description: String,
    /// Whether another object says where it comes from, so that errors must name it.
    is_declared_elsewhere: bool,
    open: Opener,
}

impl Input {
    pub fn new(
        folder: RelPath,
        description: String,
        open: impl Fn(&View) -> Result<Artifact> + Send + Sync + 'static,
    ) -> Self {
        Self {
            folder,
            description,
            is_declared_elsewhere: false,
            open: Arc::new(open),
        }
    }

    /// The whole root, from a source that is an object of its own.
    pub fn of_source(
        name: String,
        open: impl Fn(&View) -> Result<Artifact> + Send + Sync + 'static,
    ) -> Self {
        Self {
            is_declared_elsewhere: true,
            ..Self::new(RelPath::default(), name, open)
        }
    }
}

impl Pipeline {
    pub fn new(inputs: Vec<Input>, steps: Vec<Step>, rules: impl DeployRules + 'static) -> Self {
        Self {
            inputs,
            steps,
            rules: Arc::new(rules),
            destination: None,
        }
    }

    /// It prints nothing.
    pub(crate) fn empty() -> Self {
        let rules = KubectlRules {
            namespace: None,
            keeps_order: true,
        };
        Self::new(Vec::new(), Vec::new(), rules)
    }

    /// Flags are only for an object that the user asked for.
    pub(crate) fn apply_flags(&mut self, view: &View, kind: &str) -> Result<()> {
        let all = self.steps.len();
        match view.stop_after() {
            Some(count) if count > all => {
                return Err(format!(
                    "`--stop-after {count}` is past the {kind}'s last stage, which is {all}"
                )
                .into());
            }
            Some(count) => self.steps.truncate(count),
            None => {}
        }
        let data_step = self.steps.iter().position(|step| step.takes_data_values);
        let mut flags = view.config().value_flags.iter();
        let has_data_values = flags.any(|(flag, _)| flag.gives_data_values());
        match data_step {
            Some(place) if view.config().shows_values_schema => {
                self.steps.truncate(place + 1);
                self.steps[place].values.clear();
            }
            None if view.config().shows_values_schema => {
                return Err("`--values-schema` needs a ytt stage, and there is none".into());
            }
            None if has_data_values && view.stop_after().is_none() => {
                return Err(
                    Diagnostic::new("data values are given, but there is no ytt stage")
                        .with_help("other stages take `--values` and `--set`"),
                );
            }
            _ => {}
        }
        let takes_values = self.steps.iter().any(|step| step.takes_values);
        if !takes_values && !view.side().values.is_empty() && view.stop_after().is_none() {
            return Err(NO_STAGE_FOR_VALUES.into());
        }
        Ok(())
    }

    /// Gives what the last stage printed.
    pub(crate) fn run(
        &self,
        view: &View,
        recording: bool,
        mut tracer: Option<&mut Tracer>,
    ) -> Result<Source> {
        let owner = view.job().owner();
        let world: Arc<dyn World> = Arc::new(view.clone());
        let budget = Budget::new(view.side().session.cancel.clone());
        let build_stage = |name: &str, fields: &Node| {
            let options = StageOptions {
                helm_version: None,
                lookup: false,
                exec_refusal: Some("no stage may run it as a part of itself"),
                shows_values_schema: false,
                ..view.stage_options()
            };
            (view.registry().stage(name)?.build)(fields, &options)
        };
        let mut fetched = Vec::new();
        let mut provenance = Vec::new();
        let root = self.open_root(view, &mut fetched, &mut provenance)?;
        let revisions = fetched.iter().filter_map(|source| source.revision.clone());
        view.note(|record| record.versions = revisions.collect());
        let mut files = FileSet { root, stream: None };
        view.note(|record| record.printed.clear());
        let (mut flag_values, mut data_values) = if view.job().is_subject() {
            view.side().values.split_at(view.side().first_data_value)
        } else {
            Default::default()
        };
        // The stage that has got the flags' values, and those.
        let mut receiver = None;
        for (index, step) in self.steps.iter().enumerate() {
            let place_of = |name| format!("stage {} ({name}) of {owner}", index + 1);
            let _running = base::activity::enter(place_of(step.name));
            let loaded = step
                .load(view)
                .map_err(|error| error.with_note(format!("in {owner}")))?;
            let name = loaded.name.unwrap_or(step.name);
            let in_step =
                |diagnostic: Diagnostic| diagnostic.with_note(format!("in {}", place_of(name)));
            let mut set_aside = None;
            if let Some(root) = loaded.root {
                set_aside = Some(std::mem::replace(
                    &mut files,
                    FileSet { root, stream: None },
                ));
                provenance.clear();
            }
            let version = loaded.version.or(loaded.revision.clone());
            view.note(|record| record.versions.extend(version));
            if let Some(source) = loaded.source {
                provenance.push(provenance_note(&source, &loaded.revision));
                fetched.push(Fetched {
                    source,
                    revision: loaded.revision,
                    path: None,
                });
            }
            let mut of_flags = Vec::new();
            let earlier_receiver = receiver.take_if(|_| step.takes_data_values);
            if step.takes_values && loaded.takes_values && !flag_values.is_empty() {
                receiver = Some((loaded.stage.clone(), flag_values));
                of_flags.extend_from_slice(std::mem::take(&mut flag_values));
            }
            if step.takes_data_values {
                of_flags.extend_from_slice(std::mem::take(&mut data_values));
            }
            let values = values::resolve(loaded.values, &step.values, &of_flags, &files, view)
                .map_err(in_step)?;
            let running = tracer
                .as_ref()
                .map(|tracer| tracer.begin(name, &*loaded.stage, &files, &values));
            let cx = Context {
                world: &world,
                owner,
                values,
                budget: &budget,
                recording,
                journal: running
                    .as_ref()
                    .and_then(|running| running.journal.as_ref()),
                warnings: Default::default(),
                build_stage: &build_stage,
            };
            if let Some((stage, given)) = earlier_receiver {
                misdirected::warn(given, &*stage, &*loaded.stage, &files, &cx);
            }
            let turn = view.wait_for_turn();
            let result = step.run(&*loaded.stage, files, &cx);
            drop(turn);
            for warning in cx.warnings.into_inner() {
                view.warn(in_step(warning));
            }
            files = result.map_err(|error| {
                provenance
                    .iter()
                    .fold(in_step(error), Diagnostic::with_note)
            })?;
            if let Some(earlier) = set_aside {
                files = step::appended(earlier, files);
            }
            if let Some((tracer, running)) = tracer.as_mut().zip(running) {
                tracer.end(running, files.stream_text());
            }
        }
        if !flag_values.is_empty() && view.stop_after().is_none() {
            return Err(Diagnostic::new(NO_STAGE_FOR_VALUES).with_note(format!("in {owner}")));
        }
        if let Some(tracer) = tracer {
            tracer.fetched = fetched;
        }
        Ok(files.stream_text().unwrap_or_else(|| {
            if !self.steps.is_empty() {
                view.warn(
                    Diagnostic::new(format!("no stage of {owner} prints anything"))
                        .with_help(PRINTS_NOTHING),
                );
            }
            Source::generated("the output", "", Origins::NONE)
        }))
    }

    fn open_root(
        &self,
        view: &View,
        fetched: &mut Vec<Fetched>,
        provenance: &mut Vec<String>,
    ) -> Result<Tree> {
        let owner = view.job().owner();
        let _running = base::activity::enter(format!("the sources of {owner}"));
        let artifacts = side_by_side(&self.inputs, fetch::CONCURRENCY, |input| {
            view.watch_with(input.open.clone())
        });
        let mut root = Tree::default();
        for (input, artifact) in self.inputs.iter().zip(artifacts) {
            let in_input = |error: Diagnostic| match input.is_declared_elsewhere {
                true => error.with_note(format!("in {owner}")),
                false => error.with_note(format!("in the `fetch` of {owner}")),
            };
            let Artifact { tree, revision, .. } = artifact.map_err(in_input)?;
            if input.folder.is_root() {
                root = tree;
            } else {
                root.mount(&input.folder, &tree).map_err(in_input)?;
            }
            if input.is_declared_elsewhere {
                provenance.push(provenance_note(&input.description, &revision));
            }
            let path = (!input.folder.is_root()).then(|| input.folder.to_string());
            fetched.push(Fetched {
                source: input.description.clone(),
                revision,
                path,
            });
        }
        Ok(root)
    }
}

fn provenance_note(source: &str, revision: &Option<String>) -> String {
    match revision {
        Some(revision) => format!("from {source} at {revision}"),
        None => format!("from {source}"),
    }
}
