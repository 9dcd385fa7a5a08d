//! `render`.

use std::path::PathBuf;
use std::time::Duration;

use base::{CancelFlag, Result, Source};
use bytes::Bytes;
use clap::Args;

use super::flags::InputFlags;
use super::output::{self, Format};
use super::{Failed, Reporter, output_dir, print, watchdog};
use crate::inputs;
use crate::pipeline::{self, Pipeline};

const EXAMPLES: &str = "Examples:
  kubectl apptemplate render -f app.yaml | kubectl apply -f -
  kubectl apptemplate render -f app.yaml -f secrets.yaml --source ./checkout
  kubectl apptemplate render shop --chart ./chart --set replicas=3
  kubectl apptemplate render shop --chart ./chart --ytt ./overlays";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(flatten)]
    input: InputFlags,
    /// A YAML stream, or one JSON List
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml", help_heading = "Output")]
    output: Format,
    /// Write a folder for each App, and in it a file for each object
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    output_dir: Option<PathBuf>,
    /// Print the App that --chart and --ytt stand for, instead of rendering it
    #[arg(long, requires = "without_app", conflicts_with_all = ["output", "output_dir"], help_heading = "Output")]
    print_app: bool,
    /// Give up after this long; 0 means never
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = watchdog::parse_duration, help_heading = "Output")]
    timeout: Duration,
}

enum Output {
    Text(Vec<Bytes>),
    Folders(PathBuf, Vec<output_dir::Folder>),
}

pub fn run(flags: Flags, reporter: &Reporter) -> Result<(), Failed> {
    let (timeout, worker_reporter) = (flags.timeout, reporter.clone());
    let output = watchdog::supervise(timeout, move |cancel| render(&flags, cancel, &worker_reporter));
    reporter.check(match reporter.check(output)?? {
        Output::Text(pieces) => print(&pieces),
        Output::Folders(top, folders) => output_dir::write(&top, &folders),
    })
}

fn render(flags: &Flags, cancel: &CancelFlag, reporter: &Reporter) -> Result<Output, Failed> {
    if flags.print_app {
        return Ok(Output::Text(vec![reporter.check(flags.input.printed_app())?.into()]));
    }
    let plan = reporter.check(flags.input.plan(reporter.secrets.clone()))?;
    let outcomes = reporter.check(pipeline::run_all(&plan.pipelines, &plan.world, cancel, |pipeline, stream| {
        if plan.recursive {
            inputs::refuse_nested(stream)?;
        }
        shape(flags, pipeline, stream)
    }))?;
    // Every failure is reported, not only the first.
    let reported = outcomes.into_iter().map(|outcome| {
        outcome.warnings.iter().for_each(|warning| reporter.warn(warning));
        reporter.check(outcome.result)
    });
    let results = reported.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
    let (mut streams, mut items, mut folders) = (Vec::new(), Vec::new(), Vec::new());
    for result in results {
        match result {
            Shaped::Stream(text) => {
                // ytt writes `---` only between its documents.
                let needs_marker = streams.iter().any(|earlier: &Bytes| !earlier.is_empty())
                    && !text.is_empty()
                    && !text.starts_with(b"---");
                streams.extend(needs_marker.then(|| Bytes::from_static(b"---\n")).into_iter().chain([text]));
            }
            Shaped::Items(objects) => items.extend(objects),
            Shaped::Folder(folder) => folders.push(folder),
        }
    }
    Ok(match (&flags.output_dir, flags.output) {
        (Some(top), _) => Output::Folders(top.clone(), folders),
        (None, Format::Yaml) => Output::Text(streams),
        (None, Format::Json) => Output::Text(vec![output::json_list(items)]),
    })
}

/// One App's share of the output.
enum Shaped {
    Stream(Bytes),
    Items(Vec<serde_json::Value>),
    Folder(output_dir::Folder),
}

fn shape(flags: &Flags, pipeline: &Pipeline, stream: &Source) -> Result<Shaped> {
    Ok(match (&flags.output_dir, flags.output) {
        (Some(_), format) => {
            Shaped::Folder(output_dir::Folder::new(&pipeline.owner, output::files(stream, format)?, format))
        }
        (None, Format::Yaml) => Shaped::Stream(stream.bytes().clone()),
        (None, Format::Json) => Shaped::Items(output::json_items(stream)?),
    })
}
