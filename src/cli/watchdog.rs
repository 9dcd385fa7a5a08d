//! Ends a run that takes too long.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use base::{CancelFlag, Exceeded, Result};

/// How long cancelled work gets to say which line it was in.
const GRACE: Duration = Duration::from_secs(2);

/// Runs `work` on a thread fit for rendering. If it ignores the flag, as making a key does, it is
/// left behind, and ends with the process.
pub fn supervise<T: Send + 'static>(
    timeout: Duration,
    work: impl FnOnce(&CancelFlag) -> T + Send + 'static,
) -> Result<T> {
    let (cancel, (sender, receiver)) = (CancelFlag::default(), mpsc::channel());
    let flag = cancel.clone();
    let spawned = base::render_thread().spawn(move || drop(sender.send(work(&flag))));
    spawned.map_err(|error| format!("cannot start a thread: {error}"))?;
    let result = receiver.recv_timeout(if timeout.is_zero() { Duration::MAX } else { timeout }).or_else(|_| {
        cancel.raise();
        receiver.recv_timeout(GRACE)
    });
    result.map_err(|error| match error {
        RecvTimeoutError::Timeout => Exceeded::Time.into(),
        RecvTimeoutError::Disconnected => "the render ended without a result".into(),
    })
}

pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let nanoseconds = go::duration::parse(text).and_then(|nanoseconds| nanoseconds.try_into().ok());
    nanoseconds.map(Duration::from_nanos).ok_or("expected a duration such as 30s or 5m")
}
