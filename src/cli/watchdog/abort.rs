//! Holds a thread that aborts, so that the watchdog can report the fault and choose the exit status.
//!
//! A failed allocation, a stack overflow and a panic all end in `abort`, which raises SIGABRT and kills the
//! process as soon as the handler returns. So the handler sets a flag and then blocks, by writing to a full pipe.

use std::io::{self, ErrorKind, PipeReader, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{panic, process, thread};

use rustix::io::ioctl_fionbio;
use signal_hook::consts::SIGABRT;
use signal_hook::{flag, low_level};

use super::Fault;

/// How long the watchdog gets to report an abort.
const REPORT_TIME: Duration = Duration::from_secs(5);

static PANICKED: AtomicBool = AtomicBool::new(false);

/// Once this is dropped, an abort kills the process as usual.
pub struct Trap {
    aborted: Arc<AtomicBool>,
    failure_status: u8,
    has_backstop: bool,
    /// The handler's write blocks only while this end is open.
    _reader: PipeReader,
}

impl Trap {
    pub fn install(failure_status: u8) -> io::Result<Self> {
        let aborted = Arc::new(AtomicBool::new(false));
        let (reader, mut writer) = io::pipe()?;
        // The actions run in the order of their registration.
        flag::register(SIGABRT, aborted.clone())?;
        low_level::pipe::register(SIGABRT, writer.try_clone()?)?;
        fill(&mut writer)?;
        abort_on_panic();
        Ok(Self {
            aborted,
            failure_status,
            has_backstop: false,
            _reader: reader,
        })
    }

    pub fn fault(&self) -> Option<Fault> {
        if !self.aborted.load(Ordering::SeqCst) {
            None
        } else if PANICKED.load(Ordering::SeqCst) {
            Some(Fault::Panic)
        } else {
            Some(Fault::Exhausted)
        }
    }

    /// The watchdog may need a lock that the held thread owns, or may itself abort and be held.
    /// A further thread then ends the process, without a lock or an allocation.
    pub fn ensure_backstop(&mut self) {
        if self.has_backstop {
            return;
        }
        let aborted = self.aborted.clone();
        let status = self.failure_status.into();
        let backstop = thread::Builder::new().spawn(move || {
            while !aborted.load(Ordering::SeqCst) {
                thread::sleep(Duration::from_secs(1));
            }
            thread::sleep(REPORT_TIME);
            let _best_effort = rustix::io::write(io::stderr(), b"error: the render crashed\n");
            low_level::exit(status)
        });
        self.has_backstop = backstop.is_ok();
    }
}

/// Leaves the pipe so that the next write blocks, through this descriptor or a clone of it.
fn fill(writer: &mut io::PipeWriter) -> io::Result<()> {
    ioctl_fionbio(&*writer, true)?;
    loop {
        match writer.write_all(&[0; 4096]) {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            Err(error) => return Err(error),
        }
    }
    Ok(ioctl_fionbio(&*writer, false)?)
}

/// Marks a panic as such, after Rust's own message. A debug build aborts too, to behave as a release does.
fn abort_on_panic() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        print(info);
        // The standard library panics in this way when an allocation is too large even to ask for.
        if info.payload_as_str() != Some("capacity overflow") {
            PANICKED.store(true, Ordering::SeqCst);
        }
        process::abort()
    }));
}
