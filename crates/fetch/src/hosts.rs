//! Spares each server: only so many requests are under way, and none starts while it has asked for a pause.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base::{Memo, Semaphore, locked};
use jiff::Timestamp;
use reqwest::Url;

pub const REQUESTS_PER_HOST: usize = 32;

#[derive(Default)]
pub struct Hosts(Memo<String, Arc<Host>>);

pub struct Host {
    requests: Semaphore,
    paused_until: Mutex<Instant>,
}

impl Hosts {
    pub fn of(&self, url: &Url) -> Arc<Host> {
        self.0.get(url.origin().ascii_serialization(), || {
            Arc::new(Host {
                requests: Semaphore::new(REQUESTS_PER_HOST),
                paused_until: Mutex::new(Instant::now()),
            })
        })
    }
}

impl Host {
    pub fn wait_for_turn(&self) -> base::Permit<'_> {
        let permit = self.requests.acquire();
        let until = *locked(&self.paused_until);
        std::thread::sleep(until.saturating_duration_since(Instant::now()));
        permit
    }

    pub fn pause(&self, length: Duration) {
        let mut until = locked(&self.paused_until);
        *until = (*until).max(Instant::now() + length);
    }
}

/// The header `Retry-After` holds seconds or a date.
pub fn retry_after(header: &str, now: Timestamp) -> Option<Duration> {
    if let Ok(seconds) = header.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = jiff::fmt::rfc2822::parse(header).ok()?.timestamp();
    Some(date.duration_since(now).try_into().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_given_in_seconds_or_as_a_date() {
        let now = "2027-01-01T00:00:00Z".parse().unwrap();
        let seconds = |header| retry_after(header, now).map(|pause| pause.as_secs());
        assert_eq!(seconds("7"), Some(7));
        assert_eq!(seconds("Fri, 01 Jan 2027 00:00:09 GMT"), Some(9));
        assert_eq!(seconds("Thu, 31 Dec 2026 00:00:00 GMT"), Some(0));
        assert_eq!(seconds("soon"), None);
    }
}
