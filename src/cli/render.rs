//! `render`.

use std::path::PathBuf;
use std::sync::Arc;

use base::{CancelFlag, Result, Source};
use bytes::Bytes;
use clap::Args;
use stage::World;

use super::flags::InputFlags;
use super::output::{self, Format};
use super::{FAILURE, Failed, Reporter, interrupt, lock, output_dir, print, watchdog};
use crate::pipeline::{Detail, Pipeline};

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
    /// Write a folder for each App, and in it a file for each object
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    output_dir: Option<PathBuf>,
    /// Print the App that --chart, -k and --ytt stand for, instead of rendering it
    #[arg(long, requires = "without_app", conflicts_with_all = ["output", "output_dir"], help_heading = "Output")]
    print_app: bool,
    /// Fail on a value that is given to Helm or ytt, and that no template reads
    #[arg(long, conflicts_with = "print_app", help_heading = "Values")]
    strict_values: bool,
    #[command(flatten)]
    locked: lock::Locked,
}

enum Output {
    Text(Vec<Bytes>),
    Folders(PathBuf, Vec<output_dir::Folder>),
}

pub fn run(flags: Flags, reporter: &Reporter) -> Result<(), Failed> {
    let output = watchdog::supervise(flags.input.limits(), FAILURE, reporter, |cancel| {
        render(&flags, cancel, reporter)
    })?;
    reporter.check(match output {
        Output::Text(pieces) => print(&pieces),
        Output::Folders(top, folders) => interrupt::deferred(|| output_dir::write(&top, &folders)),
    })
}

fn render(flags: &Flags, cancel: &CancelFlag, reporter: &Reporter) -> Result<Output, Failed> {
    if flags.print_app {
        return Ok(Output::Text(vec![
            reporter.check(flags.input.printed_app())?.into(),
        ]));
    }
    let files = reporter.check(flags.input.disk())?;
    let lock = reporter.check(flags.locked.read(&files))?;
    reporter.check(
        flags
            .output_dir
            .as_ref()
            .map(|top| files.follow_links(top))
            .transpose(),
    )?;
    let plan = reporter.check(flags.input.plan(&files, lock, &reporter.notices, cancel))?;
    let world: Arc<dyn World> = plan.world.clone();
    let results = plan.run(cancel, reporter, |pipeline, stream| {
        let traced = flags
            .strict_values
            .then(|| pipeline.trace(&world, cancel, Detail::Values))
            .transpose()?;
        Ok((
            shape(flags, pipeline, stream)?,
            traced.map(|(trace, _)| explain::unread_errors(&trace)),
        ))
    })?;
    let unread = results.iter().flat_map(|(_, errors)| errors).flatten();
    unread
        .map(|error| reporter.check(Err(error.clone())))
        .fold(Ok(()), Result::and)?;
    let (mut streams, mut items, mut folders) = (Vec::new(), Vec::new(), Vec::new());
    for (result, _) in results {
        match result {
            Shaped::Stream(text) => {
                // ytt writes `---` only between its documents.
                let needs_marker = streams.iter().any(|earlier: &Bytes| !earlier.is_empty())
                    && !text.is_empty()
                    && !text.starts_with(b"---");
                streams.extend(
                    needs_marker
                        .then(|| Bytes::from_static(b"---\n"))
                        .into_iter()
                        .chain([text]),
                );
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
        (Some(_), format) => Shaped::Folder(output_dir::Folder::new(
            &pipeline.owner,
            output::files(stream, format)?,
            format,
        )),
        (None, Format::Yaml) => Shaped::Stream(stream.bytes().clone()),
        (None, Format::Json) => Shaped::Items(output::json_items(stream)?),
    })
}
