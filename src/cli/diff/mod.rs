//! `diff`.

mod drift;
mod sides;

use std::path::PathBuf;
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use base::CancelFlag;
use clap::{Args, ValueEnum};
use diff::{Base, Ignore, Report, show};

use super::flags::InputFlags;
use super::lock::Locked;
use super::{Failed, Reporter, print, watchdog};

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
    /// Do not mask secrets in the differences or in messages
    #[arg(long, help_heading = "Output")]
    show_secrets: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

/// The exit statuses are those of `kubectl diff`.
pub fn run(flags: Flags, reporter: &Reporter) -> ExitCode {
    const FAILURE: u8 = 2;
    let reporter = &reporter.showing_secrets(flags.show_secrets);
    let outcome = watchdog::supervise(flags.input.limits(), FAILURE, reporter, |cancel| {
        compare(&flags, cancel, reporter)
            .map(|report| (written(&report, flags.output), !report.has_changes()))
    });
    let printed =
        outcome.and_then(|(text, is_same)| reporter.check(print(&[text]).map(|()| is_same)));
    ExitCode::from(printed.map_or(FAILURE, |is_same| u8::from(!is_same)))
}

fn compare(flags: &Flags, cancel: &CancelFlag, reporter: &Reporter) -> Result<Report, Failed> {
    let sides::Sides { before, after } = match (&flags.base, &flags.saved) {
        (Some(revision), _) => sides::with_revision(revision, flags, cancel, reporter),
        (_, Some(path)) => sides::with_saved(path, flags, cancel, reporter),
        _ => sides::with_cluster(flags, cancel, reporter),
    }?;
    let base = flags.saved.as_ref().map_or(Base::Cluster, |_| Base::Saved);
    let base = if flags.base.is_some() {
        Base::Rendered
    } else {
        base
    };
    let mut redactor = reporter.redactor();
    let manifests = before.iter().chain(&after).map(|object| &object.manifest);
    redactor.add_rendered(manifests, &redact::ClearText::default());
    Ok(diff::compare(before, after, base, &flags.ignore, &redactor))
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
