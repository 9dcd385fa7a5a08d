//! Turns the [`Trace`] of a pipeline into answers: its [`overview`], its [`values`], and the [`history`] of
//! its objects. Each answer is masked as it is made, prints as text, and serializes as JSON.

mod blame;
mod history;
mod lineage;
mod overview;
mod text;
mod unread;
mod values;
mod veil;
mod version;

use std::fmt;
use std::time::Duration;

use base::Source;
use k8s::Identity;
use serde::Serialize;
use stage::{Draft, Ledger};

pub use blame::name_maker;
pub use history::{History, history};
pub use overview::{Fetched, Overview, overview};
pub use unread::unread_errors;
pub use values::{StageValues, values};
pub use veil::{Mask, Veil};

/// One run of one pipeline.
pub struct Trace {
    pub owner: Identity,
    pub stages: Vec<StageTrace>,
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
    /// Those of every stage's output.
    pub fn objects(&self) -> impl Iterator<Item = diff::Object> {
        self.versions().map(|version| version.object)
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
