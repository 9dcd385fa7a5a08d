//! The pipelines that the flags ask for, and running them with all that they have to say reported.

use std::sync::Arc;

use base::{CancelFlag, Result, Source};
use stage::{Placeholders, World};

use super::{Failed, Reporter};
use crate::pipeline::{Jobs, Pipeline};
use crate::world::RealWorld;

pub struct Plan {
    pub pipelines: Vec<Pipeline>,
    pub world: Arc<RealWorld>,
    pub jobs: Jobs,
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
        let may_wait = self.jobs.may_wait
            && self
                .pipelines
                .iter()
                .any(|pipeline| pipeline.fetch.is_remote());
        let outcomes = Jobs {
            may_wait,
            ..self.jobs.clone()
        }
        .map("rendering", &self.pipelines, |pipeline| {
            pipeline.run(&world, cancel, |stream| finish(pipeline, stream))
        });
        self.world
            .working_tree
            .notice()
            .iter()
            .for_each(|notice| reporter.note(notice));
        let placeholders = world
            .placeholders()
            .into_iter()
            .flat_map(Placeholders::listing);
        self.world
            .fetcher
            .cache_fault()
            .into_iter()
            .chain(placeholders)
            .for_each(|it| reporter.notices.warn(it));
        let reported = outcomes.into_iter().map(|outcome| {
            outcome
                .warnings
                .iter()
                .for_each(|warning| reporter.warn(warning));
            reporter.check(outcome.result)
        });
        let reported: Vec<_> = reported.collect();
        if self.recursive {
            let failed = reported.iter().filter(|result| result.is_err()).count();
            reporter.tell(&format!(
                "{} rendered, {failed} failed",
                reported.len() - failed
            ));
        }
        reported.into_iter().collect()
    }
}
