//! `diff`.

mod cluster;
mod comparison;
mod pruning;
mod revision;
mod saved;

use std::path::PathBuf;
use std::process::ExitCode;

use base::CancelFlag;
use clap::{Args, ValueEnum};
use diff::{Ignore, Report, show};
use engine::Config;

use super::flags::{InputFlags, parsed};
use super::lock::Locked;
use super::targets::{self, Targets};
use super::{Failed, Reporter, print, stdout_has_colours, watchdog};

pub const FAILURE: u8 = 2;
const EXAMPLES: &str = "Examples:
  # Show what this branch changes, in every cluster of the checkout
  kubectl apptemplate diff

  # Write a pull request comment, without keys or a cluster
  kubectl apptemplate diff --placeholder-secrets --base origin/main -o markdown

  # Compare with the live cluster, which is the default when an input is given
  kubectl apptemplate diff -f app.yaml --source .

  # Compare with an earlier render
  kubectl apptemplate diff shop --chart ./chart --saved before.yaml --ignore spec.replicas

The exit status is 0 without differences, 1 with them, and 2 on failure.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// Compare with this git revision [default without an input: the merge base with the default branch]
    #[arg(long, value_name = "REV", help_heading = "Comparison")]
    base: Option<String>,
    /// With --base, render everything, and not only what the change can affect
    #[arg(long, conflicts_with = "saved", help_heading = "Comparison")]
    all: bool,
    /// Compare with the saved output of `render`: a file, a folder or `-` for stdin
    #[arg(
        long,
        value_name = "PATH",
        conflicts_with = "base",
        help_heading = "Comparison"
    )]
    saved: Option<PathBuf>,
    /// Ignore objects or fields: KIND, KIND/NAME, FIELD.PATH or KIND[/NAME]:FIELD.PATH
    #[arg(long, value_name = "WHAT", help_heading = "Comparison")]
    ignore: Vec<Ignore>,
    #[command(flatten)]
    pub input: InputFlags,
    #[command(flatten)]
    locked: Locked,
    /// Show each changed chart label and checksum annotation, instead of counting them
    #[arg(long, help_heading = "Output")]
    unfold: bool,
    /// The output format. `markdown` is sized for a pull request comment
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

/// What a report leaves out, and whom it is for.
struct Style {
    ignore: Vec<Ignore>,
    output: Format,
}

/// The exit statuses are those of `kubectl diff`.
pub fn run(flags: Flags) -> ExitCode {
    let reporter = &Reporter::new(flags.input.show_secrets, flags.input.quiet);
    let outcome = watchdog::supervise(flags.input.limits(), FAILURE, reporter, |cancel| {
        let mut report = compare(&flags, cancel, reporter)?;
        if !flags.unfold && flags.output != Format::Json {
            report.fold();
        }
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
    let base = reporter.check(base_of(flags, reporter))?;
    let targets = reporter.check(
        Targets::find(&flags.input, base.as_deref()).and_then(Targets::without_destinations),
    )?;
    if base.is_none() {
        reporter.check(targets.require_one(
            "a live cluster or a saved render is compared with one cluster of the checkout",
        ))?;
    }
    let of_project = targets.diff.ignore.iter().map(parsed);
    let of_project: Vec<Ignore> = reporter.check(of_project.collect())?;
    let style = Style {
        ignore: [flags.ignore.clone(), of_project].concat(),
        output: flags.output,
    };
    let is_live = base.is_none() && flags.saved.is_none();
    let config = |input: &InputFlags| {
        let config = flags.locked.config(input);
        Config {
            keep_going: true,
            as_deployed: if is_live {
                Some(true)
            } else {
                config.as_deployed
            },
            compares_with_cluster: is_live,
            ..config
        }
    };
    let mut reports = Vec::new();
    for (place, session) in targets
        .sessions(config, cancel, reporter)?
        .iter()
        .enumerate()
    {
        targets.announce(place, reporter);
        reports.push(match (&base, &flags.saved) {
            (Some(name), _) => revision::compare(name, flags.all, session, &style, reporter),
            (_, Some(path)) => saved::compare(path, session, &style, reporter),
            _ => cluster::compare(session, &style, reporter),
        }?);
    }
    let mut report = match reports.len() {
        1 => reports.remove(0),
        _ => Report::of_clusters(targets.names().into_iter().zip(reports).collect()),
    };
    report
        .warnings
        .extend(targets.warning.map(|warning| warning.message.clone()));
    Ok(report)
}

/// A checkout is compared with the commit at which it left its default branch, unless another side is named.
fn base_of(flags: &Flags, reporter: &Reporter) -> base::Result<Option<String>> {
    let has_other_side =
        flags.base.is_some() || flags.saved.is_some() || flags.input.names_live_cluster();
    let checkout = if flags.input.means_checkout() && !has_other_side {
        targets::checkout()?
    } else {
        None
    };
    let Some(checkout) = checkout else {
        return match &flags.base {
            None if flags.all => {
                Err("`--all` is for a comparison with a revision, which `--base` names".into())
            }
            base => Ok(base.clone()),
        };
    };
    let (branch, commit) = checkout.merge_base()?;
    reporter.tell(&format!(
        "comparing with {}, where the checkout left {}",
        &commit[..7],
        show::printable(&branch)
    ));
    Ok(Some(commit))
}

fn written(report: &Report, format: Format) -> String {
    match format {
        Format::Text => show::text(report, stdout_has_colours()),
        Format::Markdown => show::markdown(report),
        Format::Json => show::json(report),
    }
}
