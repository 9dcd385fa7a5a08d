//! Turns the [`Trace`] of a pipeline into answers: its [`overview`], its [`values`], and the [`history`] of
//! its objects. Each answer is masked as it is made, prints as text, and serializes as JSON.

mod blame;
mod history;
mod lineage;
mod overview;
mod shown;
mod text;
mod unread;
mod values;
mod version;

use std::fmt;
use std::time::Duration;

use base::Source;
use k8s::Identity;
use manifest::Manifest;
use redact::Redactor;
use serde::Serialize;
use stage::{Draft, Ledger};

pub use blame::{at_writer, name_maker};
pub use history::{History, history};
pub use overview::{Fetched, Overview, overview};
pub use unread::unread_errors;
pub use values::{StageValues, values};

/// One run of one pipeline.
pub struct Trace {
    pub owner: Identity,
    pub stages: Vec<StageTrace>,
    /// Without origins it tells only which values were looked up, and not what became of them.
    pub has_origins: bool,
}

pub struct StageTrace {
    pub label: StageLabel,
    /// What it reads besides its values.
    pub inputs: Vec<String>,
    pub values: Vec<String>,
    pub time: Duration,
    pub ledgers: Vec<Ledger>,
    pub drafts: Vec<Draft>,
    /// The whole stream after it, if there is one yet.
    pub output: Option<Source>,
}

#[derive(Clone, Copy, Serialize)]
pub struct StageLabel {
    /// Counted from 1.
    pub number: usize,
    pub name: &'static str,
}

impl Trace {
    /// The objects of every stage's output.
    pub fn objects(&self) -> impl Iterator<Item = Manifest> {
        self.versions().map(|version| version.object)
    }

    /// Tells the redactor where secrets flowed in each stream of this run. `shadow` is the trace of the shadow
    /// render, recorded in the same detail, or `None` if that render failed.
    pub fn add_flows(&self, shadow: Option<&Trace>, redactor: &mut Redactor) {
        for (index, stage) in self.stages.iter().enumerate() {
            let other = shadow.and_then(|shadow| shadow.stages.get(index));
            for (index, draft) in stage.drafts.iter().enumerate() {
                let other = other.and_then(|other| other.drafts.get(index));
                redactor.add_flow(&draft.stream, other.map(|other| &other.stream));
            }
            if let Some(output) = &stage.output {
                redactor.add_flow(output, other.and_then(|other| other.output.as_ref()));
            }
        }
    }

    fn versions(&self) -> impl Iterator<Item = version::Version> {
        self.stages
            .iter()
            .filter_map(|stage| stage.output.as_ref())
            .flat_map(version::read_all)
    }
}

impl fmt::Display for StageLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stage {} ({})", self.number, self.name)
    }
}
