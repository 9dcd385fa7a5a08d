//! The command line: flags in, text out.
//!
//! Manifests go to stdout, all at once and only when everything has succeeded. All else goes to stderr.

mod argocd_flags;
mod cache;
mod check;
mod completion;
mod diff;
mod explain;
mod flags;
mod interrupt;
mod lock;
mod output;
mod output_dir;
mod print_app;
mod render;
mod rendering;
mod report;
mod watchdog;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use base::{Diagnostic, Result};
use clap::{CommandFactory, Parser, Subcommand};

use report::Reporter;

const FAILURE: u8 = 1;
const NOTHING_TO_EXPLAIN: &str =
    "say what to render: with `-f`, `--chart`, `-k` or `--ytt`, or first with `app/NAME`";
const EXAMPLES: &str = "Examples:
  kubectl apptemplate render -f app.yaml | kubectl apply -f -
  kubectl apptemplate render -f clusters/production --recursive
  kubectl apptemplate check -f clusters/production --recursive
  kubectl apptemplate explain -f app.yaml deployment/web spec.replicas
  kubectl apptemplate diff -f clusters/production --recursive --base origin/main";

/// Prints the manifests that a GitOps controller would apply.
#[derive(Parser)]
#[command(name = "kubectl-apptemplate", bin_name = "kubectl apptemplate", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Render Apps, Packages, Flux objects or a chart, and print the manifests
    Render(Box<render::Flags>),
    /// Find what a cluster would refuse, and the line to mend, without a cluster
    Check(Box<check::Flags>),
    /// Say where a value, an object or a field comes from
    Explain(Box<explain::Flags>),
    /// Show what would change: against the cluster, a git revision or a saved render
    Diff(Box<diff::Flags>),
    /// Write the commit or digest of every source and image to a lock file
    Lock(Box<lock::Flags>),
    /// Show or clean the cache of fetched content
    #[command(subcommand)]
    Cache(cache::Command),
    /// Print a script that completes commands and flags
    Completion(completion::Flags),
    /// Print the JSON Schema of an App, for editors
    Schema,
    /// Print this program's version
    Version,
}

/// Whatever went wrong has been reported.
struct Failed;

/// 0 means done, 1 failed, and 2, which clap gives, wrong usage.
pub fn run() -> ExitCode {
    let reporter = Reporter::default();
    // These words are a command line that is not finished, so clap must not judge them.
    if std::env::args_os()
        .nth(1)
        .is_some_and(|word| word == "__complete")
    {
        let words: Vec<_> = std::env::args_os()
            .skip(2)
            .map(|word| word.to_string_lossy().into())
            .collect();
        return print(&[completion::answer(&words, Cli::command())])
            .map_or(FAILURE.into(), |()| ExitCode::SUCCESS);
    }
    let outcome = match Cli::parse().command {
        Command::Render(flags) if flags.input.lacks_input() => no_input(),
        Command::Lock(flags) if flags.input.lacks_input() => no_input(),
        Command::Diff(flags) if flags.input.lacks_input() => no_input(),
        Command::Check(flags) if flags.input.lacks_input() => no_input(),
        Command::Explain(mut flags) => match flags.take_question() {
            Err(message) => wrong_usage(&message),
            Ok(_) if flags.input.lacks_input() => wrong_usage(NOTHING_TO_EXPLAIN),
            Ok(question) => explain::run(*flags, question),
        },
        Command::Diff(flags) => return diff::run(*flags),
        Command::Render(flags) => render::run(*flags),
        Command::Check(flags) => check::run(*flags),
        Command::Lock(flags) => lock::run(*flags),
        Command::Cache(command) => reporter.check(cache::run(command)),
        Command::Completion(flags) => {
            reporter.check(print(&[completion::script(&flags, Cli::command())]))
        }
        Command::Schema => reporter.check(print(&[format!(
            "{:#}\n",
            carvel::app_schema(crate::registry::STAGES)
        )])),
        Command::Version => reporter.check(print(&[concat!(
            "kubectl-apptemplate ",
            env!("CARGO_PKG_VERSION"),
            "\n"
        )])),
    };
    outcome.map_or(FAILURE.into(), |()| ExitCode::SUCCESS)
}

fn no_input() -> ! {
    wrong_usage("a name needs `--chart` or `--ytt`, or a kind, as in `app/NAME`")
}

fn wrong_usage(message: &str) -> ! {
    Cli::command()
        .error(clap::error::ErrorKind::MissingRequiredArgument, message)
        .exit()
}

/// A reader that has seen enough and closed the pipe is no error.
fn print(pieces: &[impl AsRef<[u8]>]) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match pieces
        .iter()
        .try_for_each(|piece| stdout.write_all(piece.as_ref()))
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}
