//! `lock`: renders, and writes down what each source and image stood for.

use std::path::PathBuf;

use base::Result;
use clap::Args;
use fetch::Lock;

use super::flags::InputFlags;
use super::{FAILURE, Failed, Reporter, interrupt, watchdog};

const DEFAULT_FILE: &str = "apptemplate.lock.yaml";

const EXAMPLES: &str = "Examples:
  kubectl apptemplate lock -f app.yaml
  kubectl apptemplate render -f app.yaml --locked --offline";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(flatten)]
    pub input: InputFlags,
    /// The file to write
    #[arg(long, value_name = "FILE", default_value = DEFAULT_FILE, help_heading = "Output")]
    lock_file: PathBuf,
}

/// For the commands that read a lock file.
#[derive(Args)]
pub struct Locked {
    /// Take every commit and digest from the lock file, and fail on what it lacks
    #[arg(long, help_heading = "Network")]
    locked: bool,
    /// The lock file for --locked
    #[arg(long, value_name = "FILE", default_value = DEFAULT_FILE, requires = "locked", help_heading = "Network")]
    lock_file: PathBuf,
}

impl Locked {
    pub fn read(&self, files: &vfs::FileSystem) -> Result<Option<Lock>> {
        self.locked
            .then(|| Lock::read(files, &self.lock_file))
            .transpose()
    }
}

pub fn run(Flags { input, lock_file }: Flags, reporter: &Reporter) -> Result<(), Failed> {
    let files = reporter.check(input.disk())?;
    let lock = watchdog::supervise(input.limits(), FAILURE, reporter, |cancel| {
        let plan = reporter.check(input.plan(&files, None, &reporter.notices, cancel))?;
        plan.run(cancel, reporter, |_, _| Ok(()))
            .map(|_| plan.world.fetcher.lock())
    })?;
    reporter.check(interrupt::deferred(|| lock.write(&files, &lock_file)))
}
