//! Ends a run that takes too long, uses too much memory or crashes, and says which stage it was in.
//!
//! The work runs on a thread of its own, and the calling thread watches it.

#[cfg(unix)]
mod abort;
mod units;

use std::hint::black_box;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use base::{CancelFlag, Diagnostic, Exceeded, activity, render_thread};

use super::{Failed, Reporter};
pub use units::{parse_duration, parse_size};

/// How often the limits are checked. A thread can fill some tens of MiB in this time.
const TICK: Duration = Duration::from_millis(10);
/// How long cancelled work gets to say which line it was in.
const GRACE: Duration = Duration::from_secs(2);
/// Address space that is kept for drawing the error, in case the work takes all the rest.
const RESERVE_BYTES: usize = 16 << 20;

/// Zero turns a limit off.
#[derive(Clone, Copy)]
pub struct Limits {
    pub timeout: Duration,
    /// The most bytes that the process may have resident.
    pub memory: u64,
}

/// Why a run is ended without its cooperation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(unix), allow(dead_code))]
enum Fault {
    Timeout,
    MemoryLimit,
    /// An allocation failed or a stack overflowed. Rust has printed which.
    Exhausted,
    Panic,
}

/// Runs `work` on a stack fit for rendering. Work that cannot return an error of its own, because it
/// has crashed, is past the memory limit or ignores the flag, ends the process with `failure_status`.
///
/// This installs handlers for the whole process, so a command calls it once.
pub fn supervise<T: Send>(
    limits: Limits,
    failure_status: u8,
    reporter: &Reporter,
    work: impl FnOnce(&CancelFlag) -> Result<T, Failed> + Send,
) -> Result<T, Failed> {
    let started = Instant::now();
    let cancel = &CancelFlag::default();
    let cannot_start = |error| Diagnostic::new(format!("cannot start the render: {error}"));
    #[cfg(unix)]
    let mut trap = reporter.check(abort::Trap::install(failure_status).map_err(cannot_start))?;
    let reserve = black_box(Vec::<u8>::with_capacity(RESERVE_BYTES));
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(1);
        // Rust recognises a stack overflow only on a stack that it made for a thread.
        let worker = render_thread().spawn_scoped(scope, move || {
            let _always_received = sender.send(work(cancel));
        });
        reporter.check(worker.map_err(cannot_start))?;
        let fault = loop {
            match receiver.recv_timeout(TICK) {
                Ok(result) => return result,
                // The worker has panicked and unwound, and the scope passes that on.
                Err(RecvTimeoutError::Disconnected) => return Err(Failed),
                Err(RecvTimeoutError::Timeout) => {}
            }
            // Most runs end before the first tick, and so do not pay for this thread.
            #[cfg(unix)]
            trap.ensure_backstop();
            #[cfg(unix)]
            if let Some(fault) = trap.fault() {
                break fault;
            }
            if let Some(fault) = limits.enforce(started.elapsed(), cancel) {
                break fault;
            }
        };
        drop(reserve);
        // There may have been no room for it until now.
        #[cfg(unix)]
        trap.ensure_backstop();
        let _failed = reporter.check::<()>(Err(fault.diagnostic(limits)));
        // The clean-up in `std::process::exit` needs a lock that an overflowed thread still holds.
        signal_hook::low_level::exit(failure_status.into())
    })
}

impl Limits {
    /// At the timeout the work is first asked to stop, since its own error names a line.
    fn enforce(self, elapsed: Duration, cancel: &CancelFlag) -> Option<Fault> {
        if self.memory != 0
            && let Some(usage) = memory_stats::memory_stats()
            && usage.physical_mem as u64 > self.memory
        {
            return Some(Fault::MemoryLimit);
        }
        if self.timeout.is_zero() || elapsed < self.timeout {
            return None;
        }
        cancel.raise();
        (elapsed >= self.timeout + GRACE).then_some(Fault::Timeout)
    }
}

impl Fault {
    fn diagnostic(self, limits: Limits) -> Diagnostic {
        let mut error = match self {
            Self::Timeout => Exceeded::Time.into(),
            Self::MemoryLimit => Diagnostic::new(format!(
                "the render needs more than {} of memory",
                units::format_size(limits.memory)
            ))
            .with_help("look for a value that grows without end, or raise `--memory-limit`"),
            Self::Exhausted => Diagnostic::new("the render ran out of memory or stack")
                .with_help("look for a value that is huge, holds itself or nests without end"),
            Self::Panic => Diagnostic::new("internal error")
                .with_help("this is a bug in kubectl-apptemplate; please report it"),
        };
        let running = activity::running();
        for description in &running {
            error = error.with_note(format!("in {description}"));
        }
        if running.len() > 1 {
            error = error.with_note("these ran at the same time; `--jobs 1` tells them apart");
        }
        error
    }
}

#[cfg(test)]
mod tests {
    use std::env;
    use std::process::Command;

    use super::*;

    /// The watchdog ends the process, so the calling test runs again in a child, which does the work.
    fn stderr_of(timeout: Duration, work: fn()) -> String {
        const IN_CHILD: &str = "WATCHDOG_TEST_CHILD";
        const STATUS: u8 = 7;
        if env::var_os(IN_CHILD).is_some() {
            let limits = Limits { timeout, memory: 0 };
            let _result = supervise(limits, STATUS, &Reporter::default(), |_| {
                let _activity = activity::enter("the test's stage".into());
                work();
                Ok(())
            });
            unreachable!("the watchdog let the work return");
        }
        let output = Command::new(env::current_exe().unwrap())
            .args(["--exact", "--nocapture", thread::current().name().unwrap()])
            .env(IN_CHILD, "1")
            .output()
            .unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(STATUS.into()), "{stderr}");
        assert!(stderr.contains("in the test's stage"), "{stderr}");
        stderr
    }

    #[test]
    fn work_that_ignores_the_cancel_flag_is_ended() {
        let stderr = stderr_of(Duration::from_millis(1), || {
            loop {
                thread::park();
            }
        });
        assert!(stderr.contains("ran out of time"), "{stderr}");
    }

    #[cfg(unix)]
    #[test]
    fn a_panic_is_an_internal_error_with_its_own_message() {
        let stderr = stderr_of(Duration::ZERO, || panic!("a broken promise"));
        assert!(stderr.contains("a broken promise"), "{stderr}");
        assert!(stderr.contains("internal error"), "{stderr}");
    }
}
