//! `explain`.

mod question;

use std::fmt::Display;
use std::sync::Arc;

use base::{CancelFlag, Diagnostic, Result};
use clap::{Args, ValueEnum};
use explain::{Fetched, Trace};
use redact::{ClearText, Redactor};
use serde::Serialize;
use stage::World;

use super::flags::InputFlags;
use super::lock::Locked;
use super::plan::Plan;
use super::{FAILURE, Failed, Reporter, print, watchdog};
use crate::pipeline::{Content, Detail, Pipeline};
use question::Question;

const EXAMPLES: &str = "Examples:
  kubectl apptemplate explain -f app.yaml
  kubectl apptemplate explain -f app.yaml values image
  kubectl apptemplate explain -f app.yaml deployment/web spec.replicas
  kubectl apptemplate explain app/shop -n production deployment/web
  kubectl apptemplate explain shop --chart ./chart '*/*' '**.image'";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(flatten)]
    pub input: InputFlags,
    /// `values [PATH]`, or `KIND/NAME [FIELD.PATH]` for a rendered object. Without it, the pipeline is shown
    #[arg(value_name = "QUESTION")]
    words: Vec<String>,
    #[command(flatten)]
    locked: Locked,
    /// For a terminal or a program
    #[arg(
        short,
        long,
        value_name = "FORMAT",
        default_value = "text",
        help_heading = "Output"
    )]
    output: Format,
    /// Do not mask secrets in the answer or in messages
    #[arg(long, help_heading = "Output")]
    show_secrets: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Flags {
    /// Leaves the input's name, if there is one among the words. The error is one of usage.
    pub fn take_question(&mut self) -> Result<Question, String> {
        let words: Vec<_> = self
            .input
            .name
            .take()
            .into_iter()
            .chain(self.words.drain(..))
            .collect();
        let (name, question) = Question::read(&words)?;
        self.input.name = name.cloned();
        Ok(question)
    }
}

pub fn run(flags: Flags, question: Question, reporter: &Reporter) -> Result<(), Failed> {
    let reporter = &reporter.showing_secrets(flags.show_secrets);
    let text = watchdog::supervise(flags.input.limits(), FAILURE, reporter, |cancel| {
        let files = reporter.check(flags.input.disk())?;
        let plan = reporter.check(
            flags
                .locked
                .read(&files)
                .and_then(|lock| flags.input.plan(&files, lock, &reporter.notices, cancel)),
        )?;
        let traces = trace(&plan, question.detail(), cancel, reporter)?;
        let objects: Vec<_> = traces.iter().flat_map(Trace::objects).collect();
        let mut redactor = reporter.redactor();
        redactor.add_rendered(&objects, &ClearText::default());
        reporter.check(answer(&question, &traces, &plan, flags.output, &redactor))
    })?;
    reporter.check(print(&[text]))
}

/// Each pipeline is first run as `render` runs it, so that it fails and warns in the same way.
fn trace(
    plan: &Plan,
    detail: Detail,
    cancel: &CancelFlag,
    reporter: &Reporter,
) -> Result<Vec<Trace>, Failed> {
    let world: Arc<dyn World> = plan.world.clone();
    let traced = plan.run(cancel, reporter, |pipeline, rendered| {
        if matches!(detail, Detail::Changes(_)) {
            yaml::parse(rendered)?;
        }
        let (trace, again) = pipeline.trace(&world, cancel, detail.clone())?;
        Ok((trace, again.bytes() == rendered.bytes()))
    })?;
    for (trace, _) in traced.iter().filter(|(_, is_same)| !is_same) {
        reporter.warn(&Diagnostic::new(format!(
            "two runs of {} gave different output; this is the second",
            trace.owner
        )));
    }
    Ok(traced.into_iter().map(|(trace, _)| trace).collect())
}

fn answer(
    question: &Question,
    traces: &[Trace],
    plan: &Plan,
    format: Format,
    redactor: &Redactor,
) -> Result<String> {
    match question {
        Question::Pipeline => {
            let overview =
                |(trace, pipeline)| explain::overview(trace, sources(pipeline, plan), redactor);
            written(
                "pipelines",
                &traces
                    .iter()
                    .zip(&plan.pipelines)
                    .map(overview)
                    .collect::<Vec<_>>(),
                format,
            )
        }
        Question::Values(path) => written(
            "stages",
            &explain::values(traces, path.as_ref(), redactor)?,
            format,
        ),
        Question::History(objects, field) => written(
            "objects",
            &explain::history(traces, objects, field.as_ref(), redactor)?,
            format,
        ),
    }
}

fn sources(pipeline: &Pipeline, plan: &Plan) -> Vec<Fetched> {
    let fetched = pipeline.fetch.0.iter().map(|(folder, content)| {
        let (source, revision) = match content {
            Content::Folder(tree) => (
                format!("the folder `{}`", tree.name_of(&Default::default())),
                None,
            ),
            Content::Inline(..) => ("inline files".into(), None),
            Content::Remote(remote, _) => (
                fetch::describe(&remote.location),
                plan.world.fetcher.revision(&remote.location),
            ),
            Content::Artifact {
                source, revision, ..
            } => (source.clone(), revision.clone()),
        };
        Fetched {
            source,
            revision,
            path: (!folder.is_root()).then(|| folder.to_string()),
        }
    });
    fetched.collect()
}

fn written(key: &str, answers: &[impl Display + Serialize], format: Format) -> Result<String> {
    Ok(match format {
        Format::Text => answers
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join("\n"),
        Format::Json => {
            let listed = serde_json::to_value(answers)
                .map_err(|error| format!("cannot write JSON: {error}"))?;
            diff::show::json_text(&serde_json::json!({key: listed}))
        }
    })
}
