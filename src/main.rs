//! `kubectl apptemplate`: prints the manifests that a controller would apply.
//!
//! [`inputs`] lowers each object to a pipeline, [`pipeline`] runs it against the [`world`], and
//! [`cli`] is the one place that prints.

mod cli;
mod flux_source;
mod inputs;
mod pipeline;
mod world;

#[cfg(unix)]
use rustix::process::{Resource, Rlimit};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    // A core dump would put keys and plaintext on a disk.
    #[cfg(unix)]
    let _best_effort = rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let status = cli::run();
    // All output is flushed. An ordinary exit would have the allocator hand back its memory piece by piece.
    signal_hook::low_level::exit(status.into())
}
