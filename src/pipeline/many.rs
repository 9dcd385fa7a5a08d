//! Runs pipelines side by side. None waits for another, so the result does not depend on timing.

use std::num::NonZeroUsize;
use std::sync::Arc;

use base::{CancelFlag, Result, Source, side_by_side};
use stage::World;

use super::{Outcome, Pipeline};

/// The outcomes are in the pipelines' order. The calling thread must be a [`base::render_thread`].
pub fn run_all<T: Send>(
    pipelines: &[Pipeline],
    world: &Arc<dyn World>,
    cancel: &CancelFlag,
    finish: impl Fn(&Pipeline, &Source) -> Result<T> + Sync,
) -> Vec<Outcome<T>> {
    let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let waits = pipelines.iter().any(|pipeline| pipeline.fetch.is_remote());
    let threads = if pipelines.len() > 1 { cores().max(if waits { fetch::CONCURRENCY } else { 1 }) } else { 1 };
    side_by_side(pipelines, threads, |pipeline| pipeline.run(world, cancel, |stream| finish(pipeline, stream)))
}
