//! Ends a run that takes too long.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use base::{CancelFlag, Exceeded, STACK_BYTES, locked};

use super::{Failed, Reporter};

/// How long cancelled work gets to say which line it was in.
const GRACE: Duration = Duration::from_secs(2);

/// Runs `work` on a stack fit for rendering. If it ignores the flag, as making a key does, the process ends
/// with `failure_status`. It stays on this thread, since handing it to another costs a small render a tenth of its time.
pub fn supervise<T>(
    timeout: Duration,
    failure_status: u8,
    reporter: &Reporter,
    work: impl FnOnce(&CancelFlag) -> Result<T, Failed>,
) -> Result<T, Failed> {
    let (cancel, is_done) = (CancelFlag::default(), Arc::new(Mutex::new(false)));
    if !timeout.is_zero() {
        let (cancel, is_done, own_reporter) = (cancel.clone(), is_done.clone(), reporter.clone());
        let watchdog = thread::Builder::new().spawn(move || {
            thread::sleep(timeout);
            cancel.raise();
            thread::sleep(GRACE);
            // Held to the end, so that work which finishes just now writes nothing.
            let is_done = locked(&is_done);
            if !*is_done {
                let _failed = own_reporter.check::<()>(Err(Exceeded::Time.into()));
                std::process::exit(failure_status.into());
            }
        });
        reporter
            .check(watchdog.map_err(|error| format!("cannot start a thread: {error}").into()))?;
    }
    let result = stacker::grow(STACK_BYTES, || work(&cancel));
    *locked(&is_done) = true;
    reporter.check(Ok(result))?
}

pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let nanoseconds = go::duration::parse(text).and_then(|nanoseconds| nanoseconds.try_into().ok());
    nanoseconds
        .map(Duration::from_nanos)
        .ok_or("expected a duration such as 30s or 5m")
}
