//! `lock`: renders, and writes down what each source and image stood for.

use std::path::PathBuf;

use base::Result;
use clap::Args;
use engine::Config;

use super::flags::InputFlags;
use super::targets::Targets;
use super::{FAILURE, Failed, Reporter, interrupt, rendering, watchdog};

const DEFAULT_FILE: &str = "apptemplate.lock.yaml";

const EXAMPLES: &str = "Examples:
  # Write apptemplate.lock.yaml, and fill the cache
  kubectl apptemplate lock -f app.yaml

  # Render exactly that content again, without a network
  kubectl apptemplate render -f app.yaml --locked --offline";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(flatten)]
    pub input: InputFlags,
    /// The lock file to write
    #[arg(long, value_name = "FILE", default_value = DEFAULT_FILE, help_heading = "Output")]
    lock_file: PathBuf,
}

// For the commands that read a lock file. A doc comment here would replace their own in `--help`.
#[derive(Args)]
pub struct Locked {
    /// Take every commit and digest from the lock file, and fail if one is missing there
    #[arg(long, help_heading = "Network")]
    locked: bool,
    /// The lock file for --locked
    #[arg(long, value_name = "FILE", default_value = DEFAULT_FILE, requires = "locked", help_heading = "Network")]
    lock_file: PathBuf,
}

impl Locked {
    /// The settings of the input flags, with this lock file.
    pub fn config(&self, input: &InputFlags) -> Config {
        Config {
            lock_file: self.locked.then(|| self.lock_file.clone()),
            ..input.config()
        }
    }
}

pub fn run(Flags { input, lock_file }: Flags) -> Result<(), Failed> {
    let reporter = &Reporter::new(input.show_secrets, input.quiet);
    let (lock, disk) = watchdog::supervise(input.limits(), FAILURE, reporter, |cancel| {
        let targets =
            reporter.check(Targets::find(&input, None).and_then(Targets::without_destinations))?;
        let mut written = Err(Failed);
        for (place, session) in targets
            .sessions(InputFlags::config, cancel, reporter)?
            .iter()
            .enumerate()
        {
            targets.announce(place, reporter);
            let results = rendering::render(session, reporter)?;
            let done = rendering::for_each(&results, |_| Ok(()));
            rendering::report(&results, &done, reporter);
            if done.iter().any(Result::is_err) {
                return Err(Failed);
            }
            // The sessions share their pins, so the last one has them all.
            written = Ok((results.lock(), session.disk.clone()));
        }
        written
    })?;
    reporter.check(interrupt::deferred(|| lock.write(&disk, &lock_file)))
}
