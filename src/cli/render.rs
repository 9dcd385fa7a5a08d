//! `render`.

use std::path::PathBuf;
use std::sync::Arc;

use base::{CancelFlag, Result, Source};
use bytes::Bytes;
use clap::Args;
use engine::{Choice, Config, Detail, Output, Results, Session};
use manifest::Objects;

use super::flags::InputFlags;
use super::output::{self, Format};
use super::output_dir::{self, Folder};
use super::targets::Targets;
use super::{
    FAILURE, Failed, Reporter, destinations, interrupt, lock, print, print_app, rendering, watchdog,
};

const EXAMPLES: &str = "Examples:
  # Render everything that one cluster of this checkout deploys
  kubectl apptemplate render --cluster production

  # The same, starting from a folder
  kubectl apptemplate render -f clusters/production --recursive

  # Render one Application, HelmRelease or App, and apply the result
  kubectl apptemplate render -f app.yaml | kubectl apply -f -

  # Use a local folder instead of fetching the source
  kubectl apptemplate render -f app.yaml -f secrets.yaml --source ./checkout

  # Render a HelmRelease that is in the cluster
  kubectl apptemplate render helmrelease/shop -n production

  # Render a chart with ytt overlays, or a kustomization
  kubectl apptemplate render shop --chart ./chart --set replicas=3 --ytt ./overlays
  kubectl apptemplate render -k overlays/production

The exit status is 0 on success, 1 on failure, and 2 for wrong usage.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(flatten)]
    pub input: InputFlags,
    /// The output format: a YAML stream, or one JSON List
    #[arg(
        short,
        long,
        value_name = "FORMAT",
        default_value = "yaml",
        help_heading = "Output"
    )]
    output: Format,
    /// Write a folder for each input into DIR, with one file for each object
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    output_dir: Option<PathBuf>,
    /// Print the Carvel App that is equivalent to --chart, -k and --ytt, instead of rendering
    #[arg(long, requires = "without_app", conflicts_with_all = ["output", "output_dir"], help_heading = "Output")]
    print_app: bool,
    /// Print the first ytt stage's data values schema as OpenAPI, instead of rendering
    #[arg(long, alias = "data-values-schema-inspect", conflicts_with_all = ["print_app", "output", "output_dir", "only", "recursive", "stop_after", "strict_values", "as_deployed", "values", "ValueFlags"], help_heading = "ytt")]
    values_schema: bool,
    /// Fail if a value is given to Helm or ytt but no template reads it
    #[arg(long, conflicts_with = "print_app", help_heading = "Values")]
    strict_values: bool,
    /// Print only the objects of these kinds, as in `--only namespace,crd` for a first apply
    #[arg(long, value_name = "KIND[/NAME],...", value_delimiter = ',', value_parser = parse_objects, conflicts_with_all = ["print_app", "output_dir"], help_heading = "Output")]
    only: Vec<Objects>,
    /// Do not render HelmReleases, or Applications whose chart is remote
    #[arg(long, conflicts_with = "without_app", help_heading = "Output")]
    no_charts: bool,
    /// Print whatever rendered even if other objects failed. The exit status is still 1
    #[arg(long, help_heading = "Output")]
    keep_going: bool,
    #[command(flatten)]
    locked: lock::Locked,
}

/// What is to be written, once all is rendered.
enum Writing {
    Text(Vec<Bytes>),
    Folders(Vec<(PathBuf, output_dir::Plan)>),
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
        Writing::Folders(plans) => interrupt::deferred(|| {
            plans
                .iter()
                .try_for_each(|(top, plan)| output_dir::write(top, plan))
        }),
    })?;
    if is_whole { Ok(()) } else { Err(Failed) }
}

/// The second result is false if something has failed to render.
fn render(
    flags: &Flags,
    cancel: &CancelFlag,
    reporter: &Reporter,
) -> Result<(Writing, bool), Failed> {
    let targets = reporter.check(Targets::find(&flags.input, None))?;
    let config = |input: &InputFlags| Config {
        keep_going: flags.keep_going,
        skips_charts: flags.no_charts,
        shows_values_schema: flags.values_schema,
        ..flags.locked.config(input)
    };
    let sessions = targets.sessions(config, cancel, reporter)?;
    if flags.print_app {
        let app = reporter.check(print_app::printed_app(&sessions[0]))?;
        return Ok((Writing::Text(vec![app.into()]), true));
    }
    let Some(top) = &flags.output_dir else {
        let one = targets.require_one("one stream is for one cluster");
        reporter.check(
            one.map_err(|error| error.with_note("`--output-dir` writes a folder for each")),
        )?;
        let (shares, is_whole) = shares(&sessions[0], &targets, flags, reporter)?;
        return Ok((Writing::Text(text_of(shares, flags, reporter)), is_whole));
    };
    let mut plans = Vec::new();
    let mut is_whole = true;
    for (place, (target, session)) in targets.all.iter().zip(&sessions).enumerate() {
        targets.announce(place, reporter);
        let top = target
            .name
            .as_ref()
            .map_or(top.clone(), |name| top.join(name));
        let real_top = reporter.check(session.disk.follow_links(&top))?;
        let (shares, has_all) = shares(session, &targets, flags, reporter)?;
        is_whole &= has_all;
        let folder_of = |share| match share {
            Share::Folder(folder) => Some(folder),
            _ => None,
        };
        let plan = output_dir::Plan {
            folders: shares.into_iter().filter_map(folder_of).collect(),
            inputs: output_dir::inputs_of(session, &real_top),
            is_complete: has_all
                && matches!(session.config.choice, Choice::All)
                && targets.destinations.is_empty(),
        };
        plans.push((top, plan));
    }
    Ok((Writing::Folders(plans), is_whole))
}

/// The second result is false if something has failed to render.
fn shares(
    session: &Arc<Session>,
    targets: &Targets,
    flags: &Flags,
    reporter: &Reporter,
) -> Result<(Vec<Share>, bool), Failed> {
    let mut results = rendering::render(session, reporter)?;
    match destinations::choose(&mut results, targets, flags.output_dir.is_none()) {
        Ok(None) => {}
        Ok(Some(warning)) => reporter.knowing(session, &[&results]).warn(&warning),
        Err(error) => return reporter.knowing(session, &[&results]).check(Err(error)),
    }
    let shares = rendering::for_each(&results, |output| share_of(output, &results, flags));
    rendering::report(&results, &shares, reporter);
    let mut is_whole = shares.iter().all(Result::is_ok);
    if flags.strict_values {
        is_whole &= report_unread_values(&results, reporter);
    }
    if !is_whole && !flags.keep_going {
        return Err(Failed);
    }
    // The process ends soon, and freeing a large run piece by piece would only delay that.
    std::mem::forget(results);
    Ok((shares.into_iter().flatten().collect(), is_whole))
}

fn text_of(shares: Vec<Share>, flags: &Flags, reporter: &Reporter) -> Vec<Bytes> {
    let mut streams = [Vec::new(), Vec::new()];
    let mut items = [Vec::new(), Vec::new()];
    for share in shares {
        match share {
            Share::Streams([first, rest]) => {
                streams[0].push(first);
                streams[1].push(rest);
            }
            Share::Items([first, rest]) => {
                items[0].extend(first);
                items[1].extend(rest);
            }
            Share::Folder(_) => {}
        }
    }
    let is_empty = streams.iter().flatten().all(Bytes::is_empty) && items.iter().all(Vec::is_empty);
    if is_empty && !flags.only.is_empty() {
        reporter.warn(&"no object is of a kind that `--only` names".into());
    }
    match flags.output {
        Format::Yaml => output::joined(streams.concat()),
        Format::Json => vec![output::json_list(items.concat())],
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

/// Gives whether every value is read.
fn report_unread_values(results: &Results, reporter: &Reporter) -> bool {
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
