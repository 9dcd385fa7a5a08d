//! Works on objects side by side. None waits for another, so the result does not depend on timing.

use std::num::NonZeroUsize;

use base::{cores, side_by_side};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

#[derive(Clone)]
pub struct Jobs {
    pub limit: Option<NonZeroUsize>,
    /// Whether the work may wait for the network, so that more threads than cores are of use.
    pub may_wait: bool,
    pub progress: MultiProgress,
}

impl Jobs {
    /// The results are in the items' order. The calling thread must have a stack of [`base::STACK_BYTES`].
    pub fn map<I: Sync, T: Send>(
        &self,
        doing: &'static str,
        items: &[I],
        work: impl Fn(&I) -> T + Sync,
    ) -> Vec<T> {
        if items.len() <= 1 {
            return items.iter().map(work).collect();
        }
        let least = if self.may_wait { fetch::CONCURRENCY } else { 1 };
        let threads = self
            .limit
            .map_or_else(|| cores().max(least), NonZeroUsize::get);
        let bar = self.progress.add(bar(doing, items.len()));
        side_by_side(items, threads, |item| (work(item), bar.inc(1)).0)
    }
}

/// It shows on a terminal only, and goes when it is dropped.
fn bar(doing: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}");
    let bar =
        ProgressBar::hidden().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.set_length(length as u64);
    bar.with_message(doing)
        .with_finish(ProgressFinish::AndClear)
}
