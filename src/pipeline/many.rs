//! Runs pipelines side by side. None waits for another, so the result does not depend on timing.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use base::{CancelFlag, Diagnostic, Result, STACK_BYTES, Source};
use stage::World;

use super::{Outcome, Pipeline};

pub fn render_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

pub fn no_thread(error: std::io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot start a thread: {error}"))
}

/// The outcomes are in the pipelines' order. The calling thread, which must be a
/// [`render_thread`], works too, so that a single pipeline starts no other.
pub fn run_all<T: Send>(
    pipelines: &[Pipeline],
    world: &Arc<dyn World>,
    cancel: &CancelFlag,
    finish: impl Fn(&Pipeline, &Source) -> Result<T> + Sync,
) -> Result<Vec<Outcome<T>>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .map_while(|index| Some((index, pipelines.get(index)?)));
        claimed
            .map(|(index, pipeline)| (index, pipeline.run(world, cancel, |stream| finish(pipeline, stream))))
            .collect::<Vec<_>>()
    };
    let cores = if pipelines.len() > 1 { thread::available_parallelism().map_or(1, NonZeroUsize::get) } else { 1 };
    thread::scope(|scope| {
        let helpers: Result<Vec<_>, _> =
            (1..cores.min(pipelines.len())).map(|_| render_thread().spawn_scoped(scope, work)).collect();
        let (helpers, mut outcomes) = (helpers.map_err(no_thread)?, work());
        for helper in helpers {
            outcomes.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        outcomes.sort_by_key(|(index, _)| *index);
        Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
    })
}
