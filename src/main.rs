//! `kubectl apptemplate`: prints the manifests that a controller would apply.
//!
//! [`cli`] turns flags into the engine's `Config` and prints its results. [`registry`] lists the controllers and stages.

mod cli;
mod registry;

#[cfg(unix)]
use rustix::process::{Resource, Rlimit};

/// A heavy chart spends a third of its time in the system's allocator and in page faults, and musl's is slower still.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // A core dump would put keys and plaintext on a disk.
    #[cfg(unix)]
    let _best_effort = rustix::process::setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            maximum: Some(0),
        },
    );
    cli::run()
}
