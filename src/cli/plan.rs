//! The pipelines that the flags ask for, and running them with all that they have to say reported.

use std::sync::Arc;

use base::{CancelFlag, Result, Source};
use stage::World;

use super::{Failed, Reporter};
use crate::inputs;
use crate::pipeline::{self, Pipeline};
use crate::world::RealWorld;

pub struct Plan {
    pub pipelines: Vec<Pipeline>,
    pub world: Arc<RealWorld>,
    pub recursive: bool,
}

impl Plan {
    /// `finish` is given each pipeline's output. Every failure is reported, not only the first.
    pub fn run<T: Send>(
        &self,
        cancel: &CancelFlag,
        reporter: &Reporter,
        finish: impl Fn(&Pipeline, &Source) -> Result<T> + Sync,
    ) -> Result<Vec<T>, Failed> {
        let world: Arc<dyn World> = self.world.clone();
        let outcomes = pipeline::run_all(&self.pipelines, &world, cancel, |pipeline, stream| {
            if self.recursive {
                inputs::refuse_nested(stream)?;
            }
            finish(pipeline, stream)
        });
        self.world.fetcher.cache_fault().into_iter().for_each(|fault| reporter.notices.warn(fault));
        let reported = outcomes.into_iter().map(|outcome| {
            outcome.warnings.iter().for_each(|warning| reporter.warn(warning));
            reporter.check(outcome.result)
        });
        reported.collect::<Vec<_>>().into_iter().collect()
    }
}
