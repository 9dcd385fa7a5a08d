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
