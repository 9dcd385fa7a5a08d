//! `kubectl apptemplate`: prints the manifests that a controller would apply.
//!
//! [`inputs`] lowers each object to a pipeline, [`pipeline`] runs it against the [`world`], and
//! [`cli`] is the one place that prints.

mod cli;
mod inputs;
mod pipeline;
mod world;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
