//! Keeps Ctrl-C from leaving a file half written.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use base::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

/// A signal that comes meanwhile ends the process afterwards. This must be its last work.
pub fn deferred(write: impl FnOnce() -> Result<()>) -> Result<()> {
    let caught = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)
            .map_err(|error| error.to_string())?;
    }
    write()?;
    match caught.load(Ordering::Relaxed) {
        0 => Ok(()),
        signal => signal_hook::low_level::emulate_default_handler(signal as i32)
            .map_err(|error| error.to_string().into()),
    }
}
