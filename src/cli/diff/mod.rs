//! `diff`.

mod cluster;
mod comparison;
mod pruning;
mod revision;
mod saved;

use std::path::PathBuf;
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use base::CancelFlag;
use clap::{Args, ValueEnum};
use diff::{Ignore, Report, show};
use engine::Config;

use super::flags::InputFlags;
use super::lock::Locked;
use super::{Failed, Reporter, print, rendering, watchdog};

const FAILURE: u8 = 2;
const EXAMPLES: &str = "Examples:
  kubectl apptemplate diff -f app.yaml --source .
  kubectl apptemplate diff -f app.yaml --source . --base origin/main -o markdown
  kubectl apptemplate diff shop --chart ./chart --saved before.yaml --ignore '**.helm.sh/chart'

The exit status is 0 without differences, 1 with them, and 2 on failure.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(flatten)]
    pub input: InputFlags,
    #[command(flatten)]
    locked: Locked,
    /// Compare with a render of this git revision, instead of the cluster
    #[arg(long, value_name = "REV", help_heading = "Comparison")]
    base: Option<String>,
    /// With --base, render everything, and not only what the change can reach
    #[arg(long, requires = "base", help_heading = "Comparison")]
    all: bool,
    /// Compare with what `render` gave earlier: a file, a folder, or `-` for stdin
    #[arg(
        long,
        value_name = "PATH",
        conflicts_with = "base",
        help_heading = "Comparison"
    )]
    saved: Option<PathBuf>,
    /// Leave out KIND, KIND/NAME, FIELD.PATH or KIND[/NAME]:FIELD.PATH
    #[arg(long, value_name = "WHAT", help_heading = "Comparison")]
    ignore: Vec<Ignore>,
    /// For a terminal, a pull request's comment, or a program
    #[arg(
        short,
        long,
        value_name = "FORMAT",
        default_value = "text",
        help_heading = "Output"
    )]
    output: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

/// The exit statuses are those of `kubectl diff`.
pub fn run(flags: Flags) -> ExitCode {
    let reporter = &Reporter::new(flags.input.show_secrets, flags.input.quiet);
    let outcome = watchdog::supervise(flags.input.limits(), FAILURE, reporter, |cancel| {
        let report = compare(&flags, cancel, reporter)?;
        let status = if report.failures.is_empty() {
            u8::from(report.has_changes())
        } else {
            FAILURE
        };
        Ok((written(&report, flags.output), status))
    });
    let printed =
        outcome.and_then(|(text, status)| reporter.check(print(&[text]).map(|()| status)));
    ExitCode::from(printed.unwrap_or(FAILURE))
}

fn compare(flags: &Flags, cancel: &CancelFlag, reporter: &Reporter) -> Result<Report, Failed> {
    let mut config = Config {
        keep_going: true,
        ..flags.locked.config(&flags.input)
    };
    if flags.base.is_none() && flags.saved.is_none() {
        config.as_deployed = Some(true);
        config.compares_with_cluster = true;
    }
    let session = rendering::session(&flags.input, config, cancel, reporter)?;
    match (&flags.base, &flags.saved) {
        (Some(name), _) => revision::compare(name, &session, flags, reporter),
        (_, Some(path)) => saved::compare(path, &session, flags, reporter),
        _ => cluster::compare(&session, flags, reporter),
    }
}

fn written(report: &Report, format: Format) -> String {
    match format {
        Format::Text => show::text(
            report,
            AutoStream::choice(&std::io::stdout()) != ColorChoice::Never,
        ),
        Format::Markdown => show::markdown(report),
        Format::Json => show::json(report),
    }
}
