//! `check`.

use std::path::PathBuf;
use std::sync::Arc;

use base::{CancelFlag, Diagnostic, Result};
use check::{Checker, Entry, Examination, Ignore, Report, Settings, show};
use clap::{Args, ValueEnum};
use diff::show::counted;
use engine::{Choice, Config, Messages, Results, Session};

use super::flags::{InputFlags, parsed};
use super::lock::Locked;
use super::targets::Targets;
use super::{FAILURE, Failed, Reporter, print, stdout_has_colours, watchdog};

const EXAMPLES: &str = "Examples:
  # Check every cluster of this checkout
  kubectl apptemplate check

  # Check one folder for a version of Kubernetes
  kubectl apptemplate check -f clusters/production --recursive --kube-version 1.34

  # Annotate a pull request with the findings that it introduces
  kubectl apptemplate check --placeholder-secrets --base origin/main -o github

  # Check a chart against your CRDs, or check plain manifests
  kubectl apptemplate check shop --chart ./chart --schemas ./crds
  helm template ./chart | kubectl apptemplate check -f -

The exit status is 0 if the check passes, 1 for an error or a failed render, and 2 for wrong usage.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// Read CRDs, or JSON Schemas in kubeconform's layout, from a file or a folder
    #[arg(long, value_name = "PATH", help_heading = "Checks")]
    schemas: Vec<PathBuf>,
    /// Ask the cluster for its version, and for the CRDs that the input lacks
    #[arg(long, conflicts_with = "offline", help_heading = "Checks")]
    cluster_schemas: bool,
    /// Fail on warnings too
    #[arg(long, help_heading = "Checks")]
    strict: bool,
    /// Turn a rule off, everywhere or for some objects and their output
    #[arg(long, value_name = "RULE[:KIND[/NAME]]", help_heading = "Checks")]
    ignore: Vec<Ignore>,
    /// Report only the findings that this git revision does not already have
    #[arg(long, value_name = "REV", help_heading = "Checks")]
    base: Option<String>,
    #[command(flatten)]
    pub input: InputFlags,
    #[command(flatten)]
    locked: Locked,
    /// The output format. `github` prints annotations for GitHub Actions
    #[arg(
        short,
        long,
        value_name = "FORMAT",
        default_value = "text",
        help_heading = "Output"
    )]
    output: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
    Junit,
    Sarif,
}

/// The report goes to stdout, and the summary after it to stderr.
pub fn run(flags: Flags) -> Result<(), Failed> {
    let reporter = &Reporter::new(flags.input.show_secrets, flags.input.quiet);
    let (text, report) = watchdog::supervise(flags.input.limits(), FAILURE, reporter, |cancel| {
        check(&flags, cancel, reporter)
    })?;
    reporter.check(print(&[text]))?;
    reporter.tell(&summary(&report));
    if report.has_failed() {
        Err(Failed)
    } else {
        Ok(())
    }
}

fn check(
    flags: &Flags,
    cancel: &CancelFlag,
    reporter: &Reporter,
) -> Result<(String, Report), Failed> {
    let base = flags.base.as_deref();
    let targets = reporter
        .check(Targets::find(&flags.input, base).and_then(Targets::without_destinations))?;
    let settings = reporter.check(settings(flags, &targets))?;
    let config = |input: &InputFlags| Config {
        keep_going: true,
        checks: true,
        compares_with_cluster: settings.asks_cluster,
        ..flags.locked.config(input)
    };
    let sessions = targets.sessions(config, cancel, reporter)?;
    let fail = |error| {
        reporter.knowing(&sessions[0], &[]).error(&error);
        Failed
    };
    let mut runs = Vec::new();
    for session in &sessions {
        runs.push((
            Checker::new(&settings, session).map_err(fail)?,
            render(session, base).map_err(fail)?,
        ));
    }
    let mut examined = Vec::new();
    for (checker, (head, base)) in &runs {
        examined.push(examine(checker, head, base).map_err(fail)?);
    }

    let heads: Vec<_> = runs.iter().map(|(_, (head, _))| head).collect();
    let mut reporter = reporter.knowing(&sessions[0], &heads);
    let mut reports = Vec::new();
    for (place, ((examination, messages), (checker, _))) in
        examined.into_iter().zip(&runs).enumerate()
    {
        reports.push(examination.into_report(checker, &mut reporter.redactor));
        if !messages.notes.is_empty() || !messages.warnings.is_empty() {
            targets.announce(place, &reporter);
            reporter.say(&messages);
        }
    }
    let report = match reports.len() {
        1 => reports.remove(0),
        _ => Report::of_clusters(targets.names().into_iter().zip(reports).collect()),
    };
    if let Some(warning) = &targets.warning {
        reporter.warn(warning);
    }
    note_unchecked(&report, flags.input.quiet);
    let text = written(&report, flags, &sessions[0], &reporter);
    // The process ends soon, and freeing a large run piece by piece would only delay that.
    std::mem::forget(runs);
    Ok((text, report))
}

/// Joins the settings of the flags with those of the project file.
fn settings(flags: &Flags, targets: &Targets) -> Result<Settings> {
    if flags.cluster_schemas {
        targets.require_one("`--cluster-schemas` is for one cluster of the checkout")?;
    }
    let of_project = targets.check.ignore.iter().map(parsed);
    let of_project = of_project.collect::<Result<Vec<Ignore>>>()?;
    Ok(Settings {
        schemas: [&targets.schemas[..], &flags.schemas].concat(),
        asks_cluster: flags.cluster_schemas,
        ignores: [flags.ignore.clone(), of_project].concat(),
        is_strict: flags.strict || targets.check.strict,
    })
}

fn examine<'r>(
    checker: &Checker,
    head: &'r Results,
    base: &Option<Result<Results>>,
) -> Result<(Examination<'r>, Messages)> {
    let mut examination = checker.examine(head)?;
    let mut messages = head.messages(|_| true);
    match base {
        Some(Ok(base)) if !examination.is_empty() => {
            let failing = examination.subtract(&checker.examine(base)?);
            if !failing.is_empty() {
                let heading = "these fail at the base too, so a change to them is not checked";
                let names = failing.iter().map(ToString::to_string);
                messages.warnings.push(Diagnostic::listing(heading, names));
            }
        }
        Some(Err(error)) => {
            let context = "the base cannot be rendered, so every finding counts";
            messages.warnings.push(error.clone().prefixed(context));
        }
        _ => {}
    }
    Ok((examination, messages))
}

/// Renders the disk, and the revision if there is one.
fn render(
    session: &Arc<Session>,
    base: Option<&str>,
) -> Result<(Results, Option<Result<Results>>)> {
    let (head, base) = match base {
        Some(name) => {
            let sides = session.compare(name, false)?;
            (sides.head, Some(sides.base))
        }
        None => (session.render()?, None),
    };
    match (&head.absence, &session.config.choice) {
        (None, _) => {}
        // The change has removed this cluster.
        (Some(_), Choice::All) if base.is_some() && session.config.roots.is_some() => {}
        (Some(_), Choice::All) if head.unapplied_objects().next().is_some() => {}
        (Some(_), Choice::All) => {
            return Err("there is nothing to check: the files hold no Kubernetes object".into());
        }
        (Some(absence), _) => return Err(absence.clone()),
    }
    Ok((head, base))
}

/// The kinds need no further mask, and preparing one would take longer than many a render.
fn note_unchecked(report: &Report, is_quiet: bool) {
    let kinds = show::unchecked_kinds(report);
    if kinds.is_empty() {
        return;
    }
    let note = Diagnostic::listing("these kinds have no schema, and are not checked", kinds)
        .with_help("give their definitions with `--schemas` or `--cluster-schemas`");
    Reporter::new(false, is_quiet).say(&Messages {
        notes: vec![note],
        warnings: Vec::new(),
    });
}

fn written(report: &Report, flags: &Flags, session: &Session, reporter: &Reporter) -> String {
    let entries = || show::entries(report, &reporter.redactor, &session.disk);
    match flags.output {
        Format::Text => drawn(report, flags.input.quiet, session, reporter).concat(),
        Format::Json => show::json(report, &entries()),
        Format::Github => show::github(&entries()),
        Format::Junit => show::junit(report, &entries()),
        Format::Sarif => show::sarif(&entries()),
    }
}

fn drawn(report: &Report, is_quiet: bool, session: &Session, reporter: &Reporter) -> Vec<String> {
    let has_colours = stdout_has_colours();
    let entries = report.entries.iter();
    let entries: Vec<_> = entries.filter(|it| !is_quiet || report.fails(it)).collect();
    session.parallel_map(&entries, false, |entry: &&Entry| {
        let diagnostic = entry.with_subjects();
        reporter.finding(entry.is_error, entry.rule, &diagnostic, has_colours) + "\n\n"
    })
}

fn summary(report: &Report) -> String {
    let counts = &report.counts;
    let errors = report.entries.iter().filter(|it| it.is_error).count();
    let warnings = report.entries.len() - errors;
    let without_schema = counts.without_schema.values().sum();
    let mut parts = vec![counted(errors, "error")];
    if warnings > 0 {
        parts.push(counted(warnings, "warning"));
    }
    for (count, words) in [
        (counts.ignored, "ignored"),
        (counts.old, "at the base too"),
        (without_schema, "not checked without a schema"),
        (counts.encrypted, "not checked as encrypted"),
    ] {
        if count > 0 {
            parts.push(format!("{count} {words}"));
        }
    }
    format!(
        "{} checked for Kubernetes {}: {}",
        counted(counts.checked, "object"),
        report.kube_version,
        parts.join(", ")
    )
}
