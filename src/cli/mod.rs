//! The command line: flags in, text out.
//!
//! Manifests go to stdout, all at once and only when everything has succeeded. All else goes to stderr.

mod argocd_flags;
mod cache;
mod check;
mod completion;
mod destinations;
mod diff;
mod explain;
mod flags;
mod interrupt;
mod list;
mod lock;
mod output;
mod output_dir;
mod print_app;
mod render;
mod rendering;
mod report;
mod targets;
mod watchdog;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use base::{Diagnostic, Result};
use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use report::Reporter;

const FAILURE: u8 = 1;
const NO_CHECKOUT: &str = "say what to render, with `-f`, `--chart`, `-k`, `--ytt` or `app/NAME`, or run this in a git checkout";
const EXAMPLES: &str = "Examples:
  # In a GitOps repository: see what it deploys, check it, and diff this branch
  kubectl apptemplate list
  kubectl apptemplate check
  kubectl apptemplate diff

  # Render one Application, HelmRelease or App
  kubectl apptemplate render -f app.yaml

  # Find the template line and the value behind a field
  kubectl apptemplate explain -f app.yaml deployment/web spec.replicas";

/// Renders, checks and diffs what Argo CD, Flux or kapp-controller would apply, without a cluster.
#[derive(Parser)]
#[command(name = "kubectl-apptemplate", bin_name = "kubectl apptemplate", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Print the manifests that a controller's object, a repository or a chart would deploy
    Render(Box<render::Flags>),
    /// Find what an API server would reject, and point at the line to fix
    Check(Box<check::Flags>),
    /// Show where a value, an object or a field comes from
    Explain(Box<explain::Flags>),
    /// Show what would change, compared with a git revision, the cluster or a saved render
    Diff(Box<diff::Flags>),
    /// List the tree of rendered objects, or the container images
    List(Box<list::Flags>),
    /// Pin every source and image to its commit or digest in a lock file
    Lock(Box<lock::Flags>),
    /// Show or clean the cache of fetched content
    #[command(subcommand)]
    Cache(cache::Command),
    /// Print a shell completion script
    Completion(completion::Flags),
    /// Print the JSON Schema of an App or of apptemplate.yaml, for editors
    Schema {
        #[arg(default_value = "app")]
        of: SchemaOf,
    },
    /// Print this program's version
    Version,
}

impl Command {
    /// The input of a command that renders, and its exit status for a failure.
    fn input(&mut self) -> Option<(&mut flags::InputFlags, u8)> {
        match self {
            Self::Render(flags) => Some((&mut flags.input, FAILURE)),
            Self::Check(flags) => Some((&mut flags.input, FAILURE)),
            Self::Explain(flags) => Some((&mut flags.input, FAILURE)),
            Self::Diff(flags) => Some((&mut flags.input, diff::FAILURE)),
            Self::List(flags) => Some((&mut flags.input, FAILURE)),
            Self::Lock(flags) => Some((&mut flags.input, FAILURE)),
            Self::Cache(_) | Self::Completion(_) | Self::Schema { .. } | Self::Version => None,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum SchemaOf {
    /// An App, with this program's stages
    App,
    /// The project file, apptemplate.yaml
    Project,
}

/// Whatever went wrong has been reported.
struct Failed;

/// 0 means done, 1 failed, and 2, which clap gives, wrong usage.
pub fn run() -> ExitCode {
    let reporter = Reporter::default();
    // These words are a command line that is not finished, so clap must not judge them.
    let mut words = std::env::args_os().skip(1);
    if words.next().is_some_and(|word| word == "__complete") {
        let words: Vec<_> = words.map(|word| word.to_string_lossy().into()).collect();
        let printed = print(&[completion::answer(&words, Cli::command())]);
        return printed.map_or(FAILURE.into(), |()| ExitCode::SUCCESS);
    }

    let mut command = parse().command;
    if let Some((input, failure)) = command.input()
        && reporter.check(input.complete_grants()).is_err()
    {
        return failure.into();
    }
    run_command(command, &reporter)
}

fn run_command(command: Command, reporter: &Reporter) -> ExitCode {
    let outcome = match command {
        Command::Explain(mut flags) => {
            let question = flags
                .take_question()
                .unwrap_or_else(|message| wrong_usage(&message));
            require_input(&flags.input);
            explain::run(*flags, question)
        }
        Command::List(mut flags) => {
            let subject = flags
                .take_subject()
                .unwrap_or_else(|message| wrong_usage(message));
            require_input(&flags.input);
            list::run(*flags, subject)
        }
        Command::Diff(flags) => {
            require_input(&flags.input);
            return diff::run(*flags);
        }
        Command::Render(flags) => {
            require_input(&flags.input);
            render::run(*flags)
        }
        Command::Check(flags) => {
            require_input(&flags.input);
            check::run(*flags)
        }
        Command::Lock(flags) => {
            require_input(&flags.input);
            lock::run(*flags)
        }
        Command::Cache(command) => reporter.check(cache::run(command)),
        Command::Completion(flags) => {
            reporter.check(print(&[completion::script(&flags, Cli::command())]))
        }
        Command::Schema { of } => {
            let schema = match of {
                SchemaOf::App => carvel::app_schema(crate::registry::STAGES),
                SchemaOf::Project => project::schema().to_value(),
            };
            reporter.check(print(&[format!("{schema:#}\n")]))
        }
        Command::Version => reporter.check(print(&[concat!(
            "kubectl-apptemplate ",
            env!("CARGO_PKG_VERSION"),
            "\n"
        )])),
    };
    outcome.map_or(FAILURE.into(), |()| ExitCode::SUCCESS)
}

fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidArg)
            && error.kind() == clap::error::ErrorKind::UnknownArgument
            && let Some(hint) = flags::chart_hint(word)
        {
            wrong_usage(&hint);
        }
        error.exit()
    })
}

/// `app/shop` is an object even if a folder of that name holds a chart, and beside `--ytt` a plain word is a name.
fn chart_in_place_of_name(input: &flags::InputFlags) -> Option<String> {
    let name = input.name.as_ref()?;
    let registry = crate::registry::registry(input.flux(), input.argocd.options());
    let may_be_chart = match name.split_once('/') {
        Some((kind, _)) => registry.kind_called(kind).is_none(),
        None => input.config().tools.is_empty(),
    };
    may_be_chart.then(|| flags::chart_hint(name))?
}

fn require_input(input: &flags::InputFlags) {
    if let Some(hint) = chart_in_place_of_name(input) {
        wrong_usage(&hint);
    } else if let Some(message) = input.lacks_tool() {
        wrong_usage(message);
    } else if input.lacks_input() {
        wrong_usage("a name needs `--chart` or `--ytt`, or a kind, as in `app/NAME`");
    } else if input.means_checkout() && !matches!(targets::checkout(), Ok(Some(_))) {
        wrong_usage(NO_CHECKOUT);
    }
}

fn wrong_usage(message: &str) -> ! {
    Cli::command()
        .error(clap::error::ErrorKind::MissingRequiredArgument, message)
        .exit()
}

fn stdout_has_colours() -> bool {
    AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
}

/// A reader that has seen enough and closed the pipe is no error.
fn print(pieces: &[impl AsRef<[u8]>]) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    let written = pieces
        .iter()
        .try_for_each(|piece| stdout.write_all(piece.as_ref()));
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}
