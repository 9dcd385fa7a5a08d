//! `lock`: renders, and writes down what each source and image stood for.

use std::path::PathBuf;

use clap::Args;

use super::flags::InputFlags;
use super::{Failed, Reporter, watchdog};

pub const DEFAULT_FILE: &str = "apptemplate.lock.yaml";

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    pub input: InputFlags,
    /// The file to write
    #[arg(long, value_name = "FILE", default_value = DEFAULT_FILE, help_heading = "Output")]
    lock_file: PathBuf,
}

pub fn run(Flags { input, lock_file }: Flags, reporter: &Reporter) -> Result<(), Failed> {
    let worker = reporter.clone();
    let lock = watchdog::supervise(input.timeout, move |cancel| {
        let plan = worker.check(input.plan(None, &worker.notices, cancel))?;
        plan.run(cancel, &worker, |_, _| Ok(())).map(|_| plan.world.fetcher.lock())
    });
    reporter.check(reporter.check(lock)??.write(&lock_file))
}
