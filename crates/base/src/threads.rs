//! Sharing work among threads, and doing each piece only once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

use crate::STACK_BYTES;

/// Has the stack that a [`Budget`](crate::Budget) counts on.
pub fn render_thread() -> thread::Builder {
    thread::Builder::new()
        .name("render".into())
        .stack_size(STACK_BYTES)
}

/// The results are in the items' order. The calling thread works too, so a single item starts no
/// other, and a thread that cannot be started only costs time.
pub fn parallel_map<I: Sync, T: Send>(
    items: &[I],
    threads: usize,
    work: impl Fn(&I) -> T + Sync,
) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed
            .map_while(|index| Some((index, work(items.get(index)?))))
            .collect::<Vec<_>>()
    };
    thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads.min(items.len()))
            .map_while(|_| render_thread().spawn_scoped(scope, drain).ok())
            .collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    })
}

pub fn cores() -> usize {
    // On Linux, asking reads several files.
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZeroUsize::get))
}

/// Like [`parallel_map`], for work that takes as long as reading so many `bytes` of YAML. Little of it stays on this thread.
pub fn spread<I: Send, T: Send>(
    items: Vec<I>,
    bytes: impl Fn(&I) -> usize,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    /// Less than this does not pay for starting a thread.
    const BYTES_A_THREAD: usize = 40 << 10;
    let sizes: Vec<_> = items.iter().map(bytes).collect();
    let beside_largest = sizes.iter().sum::<usize>() - sizes.iter().max().unwrap_or(&0);
    if beside_largest < BYTES_A_THREAD {
        return items.into_iter().map(work).collect();
    }
    let mut queue: Vec<_> = items
        .into_iter()
        .map(|item| Mutex::new(Some(item)))
        .enumerate()
        .collect();
    queue.sort_by_key(|(index, _)| Reverse(sizes[*index]));
    let threads = cores().min(1 + beside_largest / BYTES_A_THREAD);
    let done = parallel_map(&queue, threads, |(index, item)| {
        Some((*index, work(locked(item).take()?)))
    });
    done.into_iter()
        .flatten()
        .collect::<BTreeMap<_, _>>()
        .into_values()
        .collect()
}

/// Runs `work`, while another thread prepares what it will need. `work` must be able to do without that.
pub fn with_helper<T>(prepare: impl FnOnce() + Send, work: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        let _only_costs_time = render_thread().spawn_scoped(scope, prepare);
        work()
    })
}

/// For data that a panic elsewhere cannot leave half changed.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets only so many threads do something at a time.
pub struct Semaphore {
    free: Mutex<usize>,
    freed: Condvar,
}

/// Gives its place back when it is dropped.
pub struct Permit<'a>(&'a Semaphore);

impl Semaphore {
    pub fn new(permits: usize) -> Self {
        Self {
            free: Mutex::new(permits),
            freed: Condvar::new(),
        }
    }

    pub fn acquire(&self) -> Permit<'_> {
        let free = self.freed.wait_while(locked(&self.free), |free| *free == 0);
        *free.unwrap_or_else(PoisonError::into_inner) -= 1;
        Permit(self)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        *locked(&self.0.free) += 1;
        self.0.freed.notify_one();
    }
}

/// Works out each answer once. A thread that asks meanwhile waits for it.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        let answer = locked(&self.0).entry(key).or_default().clone();
        answer.get_or_init(work).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spread_work_keeps_its_order() {
        let sizes = vec![1 << 20, 0, 3 << 20, 2 << 20];
        assert_eq!(spread(sizes, |&size| size, |size| size >> 20), [1, 0, 3, 2]);
    }

    #[test]
    fn threads_share_one_answer_and_keep_the_order() {
        let (memo, runs) = (Memo::default(), AtomicUsize::new(0));
        let results = parallel_map(&[3, 1, 3, 3, 1], 4, |&item| {
            memo.get(item, || {
                runs.fetch_add(1, Ordering::Relaxed);
                item * 2
            })
        });
        assert_eq!((results, runs.into_inner()), (vec![6, 2, 6, 6, 2], 2));
    }
}
