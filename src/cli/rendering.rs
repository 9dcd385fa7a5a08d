//! What every command does first: render, and report on it.

use std::sync::Arc;

use base::{Diagnostic, Result};
use engine::{Output, Results, Session};

use super::{Failed, Reporter};

pub fn render(session: &Arc<Session>, reporter: &Reporter) -> Result<Results, Failed> {
    let rendered = session.render().and_then(|results| match &results.absence {
        Some(absence) => Err(absence.clone()),
        None => Ok(results),
    });
    reporter.check_in(session, rendered)
}

/// Does some work on each output that has rendered.
pub fn for_each<T: Send>(
    results: &Results,
    work: impl Fn(&Output) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    results
        .session()
        .parallel_map(&results.outputs, false, |output| match output.result() {
            Ok(_) => work(output),
            Err(error) => Err(error.clone()),
        })
}

/// Says what the run has to say, and each failure. `done` has an item for each output.
pub fn report<T>(results: &Results, done: &[Result<T>], reporter: &Reporter) {
    let messages = results.messages(|_| true);
    let errors: Vec<_> = done
        .iter()
        .filter_map(|result| result.as_ref().err())
        .collect();
    // Finding out what to mask takes time, and most runs have nothing to say.
    if !errors.is_empty() || !messages.notes.is_empty() || !messages.warnings.is_empty() {
        let reporter = reporter.knowing(results.session(), &[results]);
        reporter.say(&messages);
        report_once(&errors, &reporter);
    }
    if results.session().config.recursive {
        let outputs = results.outputs.iter().zip(done);
        let rendered = outputs
            .filter(|(output, result)| result.is_ok() && !output.is_input_file())
            .count();
        reporter.tell(&format!("{rendered} rendered, {} failed", errors.len()));
    }
}

/// Objects that need one broken thing may fail with the very same error.
pub fn report_once(errors: &[&Diagnostic], reporter: &Reporter) {
    let mut earlier: Option<&Diagnostic> = None;
    for &error in errors {
        if !earlier.is_some_and(|it| {
            (&it.message, &it.span, &it.notes) == (&error.message, &error.span, &error.notes)
        }) {
            reporter.error(error);
        }
        earlier = Some(error);
    }
}
