//! `explain`.

mod question;

use std::fmt::Display;
use std::sync::Arc;

use base::{CancelFlag, Diagnostic, Result};
use clap::{Args, ValueEnum};
use engine::{Config, Detail, Session, Traced};
use explain::Trace;
use redact::{ClearText, Redactor};
use serde::Serialize;
use serde_json::{Value, json};

use super::flags::InputFlags;
use super::lock::Locked;
use super::targets::Targets;
use super::{FAILURE, Failed, Reporter, print, rendering, watchdog};
use question::Question;

const EXAMPLES: &str = "Examples:
  # Show the sources and the stages
  kubectl apptemplate explain -f app.yaml

  # Show which file sets each value under `image`, and the values that no template reads
  kubectl apptemplate explain -f app.yaml values image

  # Show the template line and the values behind a field
  kubectl apptemplate explain -f app.yaml deployment/web spec.replicas

  # Explain an object of an App that is in the cluster
  kubectl apptemplate explain app/shop -n production deployment/web

  # Explain every image of a chart
  kubectl apptemplate explain shop --chart ./chart '*/*' '**.image'";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(flatten)]
    pub input: InputFlags,
    /// What to explain: `values [PATH]`, or a rendered object as `KIND/NAME [FIELD.PATH]`. Without a question, the sources and stages are shown
    #[arg(value_name = "QUESTION")]
    words: Vec<String>,
    #[command(flatten)]
    locked: Locked,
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

/// One part of the answer to a question, masked.
struct Answer {
    text: String,
    json: Value,
}

/// What one cluster has to say.
struct Asked {
    answers: Result<Vec<Answer>>,
    /// Whether nothing has failed to render.
    is_whole: bool,
    /// It knows the cluster's secrets.
    reporter: Reporter,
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

/// The second result is false if something has failed to render.
fn explain(
    flags: &Flags,
    question: &Question,
    cancel: &CancelFlag,
    reporter: &Reporter,
) -> Result<(String, bool), Failed> {
    let targets = reporter
        .check(Targets::find(&flags.input, None).and_then(Targets::without_destinations))?;
    let config = |input: &InputFlags| Config {
        keep_going: true,
        ..flags.locked.config(input)
    };
    let mut answers: Vec<(Answer, Vec<String>)> = Vec::new();
    let mut refusal = None;
    let mut is_whole = true;
    for (place, session) in targets
        .sessions(config, cancel, reporter)?
        .iter()
        .enumerate()
    {
        targets.announce(place, reporter);
        let asked = ask(question, session, reporter)?;
        is_whole &= asked.is_whole;
        let name = targets.name_among_several(place).map(str::to_owned);
        match asked.answers {
            Err(error) => refusal = Some((error, asked.reporter)),
            Ok(own) => {
                for answer in own {
                    let shared = answers
                        .iter_mut()
                        .find(|(known, _)| name.is_some() && known.text == answer.text);
                    match shared {
                        Some((_, clusters)) => clusters.extend(name.clone()),
                        None => answers.push((answer, Vec::from_iter(name.clone()))),
                    }
                }
            }
        }
    }
    // What one cluster lacks, another may have.
    if answers.is_empty()
        && let Some((error, reporter)) = refusal
    {
        reporter.error(&error);
        return Err(Failed);
    }
    Ok((written(question, answers, flags.output), is_whole))
}

fn ask(question: &Question, session: &Arc<Session>, reporter: &Reporter) -> Result<Asked, Failed> {
    let results = rendering::render(session, reporter)?;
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

    let mut reporter = reporter.knowing(session, &[&results]);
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
    let answers = answer(question, &traces, sources, &reporter.redactor);
    Ok(Asked {
        answers,
        is_whole,
        reporter,
    })
}

fn answer(
    question: &Question,
    traces: &[Trace],
    sources: Vec<Vec<explain::Fetched>>,
    redactor: &Redactor,
) -> Result<Vec<Answer>> {
    match question {
        Question::Pipeline => {
            let overviews = traces
                .iter()
                .zip(sources)
                .map(|(trace, sources)| explain::overview(trace, sources, redactor));
            overviews.map(Answer::of).collect()
        }
        Question::Values(path) => explain::values(traces, path.as_ref(), redactor)?
            .into_iter()
            .map(Answer::of)
            .collect(),
        Question::History(objects, field) => {
            explain::history(traces, objects, field.as_ref(), redactor)?
                .into_iter()
                .map(Answer::of)
                .collect()
        }
    }
}

impl Answer {
    fn of(answer: impl Display + Serialize) -> Result<Self> {
        let json =
            serde_json::to_value(&answer).map_err(|error| format!("cannot write JSON: {error}"))?;
        Ok(Self {
            text: answer.to_string(),
            json,
        })
    }
}

/// Each answer comes with the clusters that give it, if there are several.
fn written(question: &Question, answers: Vec<(Answer, Vec<String>)>, format: Format) -> String {
    let as_text = |(answer, clusters): (Answer, Vec<String>)| match &clusters[..] {
        [] => answer.text,
        _ => format!("[{}] {}", clusters.join(", "), answer.text),
    };
    let as_json = |(mut answer, clusters): (Answer, Vec<String>)| {
        if !clusters.is_empty() {
            answer.json["clusters"] = clusters.into();
        }
        answer.json
    };
    let key = match question {
        Question::Pipeline => "pipelines",
        Question::Values(_) => "stages",
        Question::History(..) => "objects",
    };
    let answers = answers.into_iter();
    match format {
        Format::Text => answers.map(as_text).collect::<Vec<_>>().join("\n"),
        Format::Json => {
            diff::show::json_text(&json!({key: answers.map(as_json).collect::<Value>()}))
        }
    }
}
