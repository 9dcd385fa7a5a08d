//! `list`.

mod images;
mod tree;

use base::{CancelFlag, Result};
use clap::{Args, ValueEnum};
use engine::Config;

use super::flags::InputFlags;
use super::lock::Locked;
use super::targets::Targets;
use super::{FAILURE, Failed, Reporter, print, watchdog};

const IMAGES: &str = "images";
const EXAMPLES: &str = "Examples:
  # Show the clusters of this checkout, and what each deploys
  kubectl apptemplate list

  # The same for one folder, as JSON
  kubectl apptemplate list -f clusters/production --recursive -o json

  # List all images, or only those that this branch adds
  kubectl apptemplate list images
  kubectl apptemplate list images --base origin/main

If some objects fail to render, the others are still listed, and the exit status is 1.";

#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = "kubectl apptemplate list [images] [OPTIONS] [NAME]")]
pub struct Flags {
    #[command(flatten)]
    pub input: InputFlags,
    /// The input's name, after `images`
    #[arg(hide = true)]
    second_word: Option<String>,
    #[command(flatten)]
    locked: Locked,
    /// With `images`, list only the images that this git revision does not have
    #[arg(long, value_name = "REV", help_heading = "Output")]
    base: Option<String>,
    /// The output format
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
}

#[derive(Clone, Copy)]
pub enum Subject {
    Tree,
    Images,
}

impl Flags {
    /// Leaves the input's name, if there is one among the words. The error is one of usage.
    pub fn take_subject(&mut self) -> Result<Subject, &'static str> {
        if self.input.name.as_deref() == Some(IMAGES) {
            self.input.name = self.second_word.take();
            Ok(Subject::Images)
        } else if self.second_word.is_some() {
            Err("only `images` may stand before the name")
        } else if self.base.is_some() {
            Err("`--base` is for `list images`")
        } else {
            Ok(Subject::Tree)
        }
    }
}

pub fn run(flags: Flags, subject: Subject) -> Result<(), Failed> {
    let reporter = &Reporter::new(flags.input.show_secrets, flags.input.quiet);
    let (text, is_whole) =
        watchdog::supervise(flags.input.limits(), FAILURE, reporter, |cancel| {
            list(&flags, subject, cancel, reporter)
        })?;
    reporter.check(print(&[text]))?;
    if is_whole { Ok(()) } else { Err(Failed) }
}

/// The second result is false if something has failed to render.
fn list(
    flags: &Flags,
    subject: Subject,
    cancel: &CancelFlag,
    reporter: &Reporter,
) -> Result<(String, bool), Failed> {
    let base = flags.base.as_deref();
    let targets = reporter
        .check(Targets::find(&flags.input, base).and_then(Targets::without_destinations))?;
    let config = |input: &InputFlags| Config {
        keep_going: true,
        ..flags.locked.config(input)
    };
    let mut trees = Vec::new();
    let mut images = images::Images::default();
    let mut is_whole = true;
    for (place, session) in targets
        .sessions(config, cancel, reporter)?
        .iter()
        .enumerate()
    {
        targets.announce(place, reporter);
        let name = targets.all[place].name.clone();
        is_whole &= match subject {
            Subject::Tree => tree::add(name, session, reporter, &mut trees)?,
            Subject::Images => images.add(name, base, session, reporter)?,
        };
    }
    let text = match (subject, flags.output) {
        (Subject::Tree, Format::Text) => tree::text(&trees),
        (Subject::Tree, Format::Json) => tree::json(&trees),
        (Subject::Images, Format::Text) => images.text(),
        (Subject::Images, Format::Json) => images.json(),
    };
    Ok((text, is_whole))
}
