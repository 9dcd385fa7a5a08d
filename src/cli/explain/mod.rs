//! `explain`.

mod question;

use std::fmt::Display;

use base::{CancelFlag, Diagnostic, Result};
use clap::{Args, ValueEnum};
use engine::{Config, Detail, Traced};
use explain::Trace;
use redact::{ClearText, Redactor};
use serde::Serialize;

use super::flags::InputFlags;
use super::lock::Locked;
use super::{FAILURE, Failed, Reporter, print, rendering, watchdog};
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
        let registry = crate::registry::registry(self.input.flux(), self.input.argocd.options());
        let (name, question) = Question::read(&words, &|word| registry.selection(word).is_ok())?;
        self.input.name = name.cloned();
        Ok(question)
    }
}

/// It answers for what has rendered, even if something else has failed.
pub fn run(flags: Flags, question: Question) -> Result<(), Failed> {
    let reporter = &Reporter::new(flags.input.show_secrets, flags.input.quiet);
    let (text, is_whole) =
        watchdog::supervise(flags.input.limits(), FAILURE, reporter, |cancel| {
            explain(&flags, &question, cancel, reporter)
        })?;
    reporter.check(print(&[text]))?;
    if is_whole { Ok(()) } else { Err(Failed) }
}

/// Gives whether nothing has failed, too.
fn explain(
    flags: &Flags,
    question: &Question,
    cancel: &CancelFlag,
    reporter: &Reporter,
) -> Result<(String, bool), Failed> {
    let config = Config {
        keep_going: true,
        ..flags.locked.config(&flags.input)
    };
    let session = rendering::session(&flags.input, config, cancel, reporter)?;
    let results = rendering::render(&session, reporter)?;
    let detail = question.detail();
    let follows_objects = matches!(detail, Detail::Changes(_));
    let traced = rendering::for_each(&results, |output| {
        if follows_objects {
            results.read(output, manifest::nodes)?;
        } else if output.is_input_file() {
            return Ok(None);
        }
        results.trace(output, detail.clone()).map(Some)
    });
    rendering::report(&results, &traced, reporter);
    let is_whole = traced.iter().all(Result::is_ok);

    let mut reporter = reporter.knowing(&session, &[&results]);
    let mut traces = Vec::new();
    let mut sources = Vec::new();
    for (output, traced) in results.outputs.iter().zip(traced) {
        let (
            Ok(product),
            Ok(Some(Traced {
                trace,
                sources: fetched,
                stream,
            })),
        ) = (output.result(), traced)
        else {
            continue;
        };
        results.add_trace_flows(output, &trace, detail.clone(), &mut reporter.redactor);
        if stream.bytes() != product.rendered.stream.bytes() {
            reporter.warn(&Diagnostic::new(format!(
                "two runs of {} gave different output; this is the second",
                trace.owner
            )));
        }
        traces.push(trace);
        sources.push(fetched);
    }
    if traces.is_empty() && !is_whole {
        return Err(Failed);
    }
    let objects: Vec<_> = traces.iter().flat_map(Trace::objects).collect();
    if objects.iter().any(|object| object.id.is_secret()) {
        reporter
            .redactor
            .add_rendered(&objects, &ClearText::new(results.clear_texts()));
    }
    let text = reporter.check(answer(
        question,
        &traces,
        sources,
        flags.output,
        &reporter.redactor,
    ))?;
    Ok((text, is_whole))
}

fn answer(
    question: &Question,
    traces: &[Trace],
    sources: Vec<Vec<explain::Fetched>>,
    format: Format,
    redactor: &Redactor,
) -> Result<String> {
    match question {
        Question::Pipeline => {
            let overviews = traces
                .iter()
                .zip(sources)
                .map(|(trace, sources)| explain::overview(trace, sources, redactor));
            written("pipelines", &overviews.collect::<Vec<_>>(), format)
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
