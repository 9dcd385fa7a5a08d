//! What to fetch, and which steps to run.

mod misdirected;
mod run;
mod set;
mod step;
mod trace;
mod values;

use std::sync::Arc;

use base::{Diagnostic, Result};
use sources::Artifact;
use vfs::RelPath;

use crate::record::Opener;
use crate::{DeployRules, KubectlRules, View};
pub use set::{SetSyntax, parse_set, parse_set_as};
pub use step::{Loaded, Step};
pub use trace::Detail;
pub(crate) use trace::Tracer;
pub use values::{ValuesSource, is_encrypted};

const NO_STAGE_FOR_VALUES: &str = "values are given, but no stage takes any";

/// A plan. Nothing is fetched or run to make one.
pub struct Pipeline {
    /// The inputs make up the root folder, which every stage sees.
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

    /// A pipeline that prints nothing.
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
}
