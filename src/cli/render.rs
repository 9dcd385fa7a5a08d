//! `render`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base::{CancelFlag, Diagnostic, Result, Source};
use bytes::Bytes;
use clap::Args;
use engine::{Choice, Config, Detail, Output, Results};
use manifest::Objects;

use super::flags::InputFlags;
use super::output::{self, Format};
use super::output_dir::{self, Folder};
use super::{FAILURE, Failed, Reporter, interrupt, lock, print, print_app, rendering, watchdog};

const EXAMPLES: &str = "Examples:
  kubectl apptemplate render -f app.yaml | kubectl apply -f -
  kubectl apptemplate render -f app.yaml -f secrets.yaml --source ./checkout
  kubectl apptemplate render -f app.yaml --locked --offline
  kubectl apptemplate render -f clusters/production --recursive
  kubectl apptemplate render helmrelease/shop -n production
  kubectl apptemplate render shop --chart ./chart --set replicas=3
  kubectl apptemplate render shop --chart ./chart --ytt ./overlays
  kubectl apptemplate render -k overlays/production";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(flatten)]
    pub input: InputFlags,
    /// A YAML stream, or one JSON List
    #[arg(
        short,
        long,
        value_name = "FORMAT",
        default_value = "yaml",
        help_heading = "Output"
    )]
    output: Format,
    /// Write a folder for each input, and in it a file for each object
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    output_dir: Option<PathBuf>,
    /// Print the App that --chart, -k and --ytt stand for, instead of rendering it
    #[arg(long, requires = "without_app", conflicts_with_all = ["output", "output_dir"], help_heading = "Output")]
    print_app: bool,
    /// Fail on a value that is given to Helm or ytt, and that no template reads
    #[arg(long, conflicts_with = "print_app", help_heading = "Values")]
    strict_values: bool,
    /// Print only the objects of these kinds, as in `--only namespace,crd` for a first apply
    #[arg(long, value_name = "KIND[/NAME],...", value_delimiter = ',', value_parser = parse_objects, conflicts_with_all = ["print_app", "output_dir"], help_heading = "Output")]
    only: Vec<Objects>,
    /// Print what has rendered even if something else has failed; the exit status is still 1
    #[arg(long, help_heading = "Output")]
    keep_going: bool,
    #[command(flatten)]
    locked: lock::Locked,
}

/// What is to be written, once all is rendered.
enum Writing {
    Text(Vec<Bytes>),
    Folders(PathBuf, output_dir::Plan),
}

/// One output's share of that. The Namespaces and the definitions of custom kinds are apart from the rest.
enum Share {
    Streams([Bytes; 2]),
    Items([Vec<serde_json::Value>; 2]),
    Folder(Folder),
}

fn parse_objects(text: &str) -> Result<Objects, &'static str> {
    Objects::read(text).ok_or("expected KIND or KIND/NAME")
}

pub fn run(flags: Flags) -> Result<(), Failed> {
    let reporter = &Reporter::new(flags.input.show_secrets, flags.input.quiet);
    let (writing, is_whole) =
        watchdog::supervise(flags.input.limits(), FAILURE, reporter, |cancel| {
            render(&flags, cancel, reporter)
        })?;
    reporter.check(match writing {
        Writing::Text(pieces) => print(&pieces),
        Writing::Folders(top, plan) => interrupt::deferred(|| output_dir::write(&top, &plan)),
    })?;
    if is_whole { Ok(()) } else { Err(Failed) }
}

/// Gives whether nothing has failed, too.
fn render(
    flags: &Flags,
    cancel: &CancelFlag,
    reporter: &Reporter,
) -> Result<(Writing, bool), Failed> {
    let config = Config {
        keep_going: flags.keep_going,
        ..flags.locked.config(&flags.input)
    };
    let session = rendering::session(&flags.input, config, cancel, reporter)?;
    if flags.print_app {
        return Ok((
            Writing::Text(vec![
                reporter.check(print_app::printed_app(&session))?.into(),
            ]),
            true,
        ));
    }
    let real_top = reporter.check(
        flags
            .output_dir
            .as_ref()
            .map(|top| session.disk.follow_links(top))
            .transpose(),
    )?;
    let results = rendering::render(&session, reporter)?;
    let shares = rendering::for_each(&results, |output| share_of(output, &results, flags));
    rendering::report(&results, &shares, reporter);
    let is_whole = shares.iter().all(Result::is_ok)
        & (!flags.strict_values || has_no_unread_values(&results, reporter));
    if !is_whole && !flags.keep_going {
        return Err(Failed);
    }

    if flags.output_dir.is_none() {
        warn_of_mixed_clusters(&results, reporter);
    }

    let mut streams = [Vec::new(), Vec::new()];
    let mut items = [Vec::new(), Vec::new()];
    let mut folders = Vec::new();
    for share in shares.into_iter().flatten() {
        match share {
            Share::Streams([first, rest]) => {
                streams[0].push(first);
                streams[1].push(rest);
            }
            Share::Items([first, rest]) => {
                items[0].extend(first);
                items[1].extend(rest);
            }
            Share::Folder(folder) => folders.push(folder),
        }
    }
    let is_empty = streams.iter().flatten().all(Bytes::is_empty) && items.iter().all(Vec::is_empty);
    if is_empty && !flags.only.is_empty() {
        reporter.warn(&"no object is of a kind that `--only` names".into());
    }
    let writing = match (flags.output_dir.clone().zip(real_top), flags.output) {
        (Some((top, real_top)), _) => {
            let is_complete = is_whole && matches!(session.config.choice, Choice::All);
            Writing::Folders(
                top,
                output_dir::Plan {
                    folders,
                    inputs: output_dir::inputs_of(&session, &real_top),
                    is_complete,
                },
            )
        }
        (None, Format::Yaml) => Writing::Text(output::joined(streams.concat())),
        (None, Format::Json) => Writing::Text(vec![output::json_list(items.concat())]),
    };
    // The process ends soon, and freeing a large run piece by piece would only delay that.
    std::mem::forget(results);
    Ok((writing, is_whole))
}

fn warn_of_mixed_clusters(results: &Results, reporter: &Reporter) {
    let rendered = results
        .outputs
        .iter()
        .filter(|output| output.result().is_ok());
    let clusters: BTreeSet<_> = rendered.map(Output::destination).collect();
    if clusters.len() > 1 {
        let heading =
            "do not apply this output as a whole, since parts of it are for these other clusters";
        let warning =
            Diagnostic::listing(heading, clusters.into_iter().flatten().map(String::from));
        reporter
            .knowing(results.session(), &[results])
            .warn(&warning.with_help("`--output-dir` writes a folder for each owner"));
    }
}

fn share_of(output: &Output, results: &Results, flags: &Flags) -> Result<Share> {
    let boundary = output
        .result()
        .as_ref()
        .map_or(0, |product| product.prerequisites);
    results.read(output, |stream: &Source| {
        match (&flags.output_dir, flags.output) {
            (Some(_), format) => Ok(Share::Folder(Folder::new(
                output.owner(),
                output::files(stream, format)?,
                format,
            ))),
            (None, Format::Yaml) => {
                output::yaml_parts(stream, boundary, &flags.only).map(Share::Streams)
            }
            (None, Format::Json) => {
                output::json_parts(stream, boundary, &flags.only).map(Share::Items)
            }
        }
    })
}

fn has_no_unread_values(results: &Results, reporter: &Reporter) -> bool {
    let traced = rendering::for_each(results, |output| results.trace(output, Detail::Values));
    let errors: Vec<_> = traced
        .iter()
        .flatten()
        .flat_map(|traced| explain::unread_errors(&traced.trace))
        .collect();
    if !errors.is_empty() {
        rendering::report_once(
            &errors.iter().collect::<Vec<_>>(),
            &reporter.knowing(results.session(), &[results]),
        );
    }
    errors.is_empty()
}
