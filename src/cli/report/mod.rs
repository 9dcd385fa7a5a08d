//! Prints errors and warnings on stderr. Nothing reaches it without passing through the redactor.

mod draw;

use std::io::Write;
use std::sync::Arc;

use annotate_snippets::{Level, Renderer};
use base::{Diagnostic, Result, Span};
use engine::{Messages, Results, Session};
use redact::{ClearText, Redactor};

use super::Failed;
use draw::draw;

/// Until it is told of a run's secrets, it masks only by position.
pub struct Reporter {
    pub redactor: Redactor,
    is_quiet: bool,
}

impl Default for Reporter {
    fn default() -> Self {
        Self::new(false, false)
    }
}

impl Reporter {
    pub fn new(shows_secrets: bool, is_quiet: bool) -> Self {
        let redactor = if shows_secrets {
            Redactor::none()
        } else {
            Redactor::new(&[], Arc::default())
        };
        Self { redactor, is_quiet }
    }

    /// A reporter that masks what the session has read, wherever it has flowed in the messages of these results.
    pub fn knowing(&self, session: &Session, sides: &[&Results]) -> Self {
        let secrets = session.secrets();
        if self.redactor.shows_secrets() || secrets.is_empty() {
            return Self::new(self.redactor.shows_secrets(), self.is_quiet);
        }
        let texts = sides
            .iter()
            .flat_map(|results| [results.clear_texts(), results.flag_values()].concat());
        let mut redactor = Redactor::new(&secrets, Arc::new(ClearText::new(texts)));
        for results in sides {
            results.add_message_flows(&mut redactor);
        }
        Self {
            redactor,
            is_quiet: self.is_quiet,
        }
    }

    pub fn check<T>(&self, result: Result<T>) -> Result<T, Failed> {
        result.map_err(|error| {
            self.error(&error);
            Failed
        })
    }

    /// Like [`Self::check`], for an error that may hold a secret which the session has read.
    pub fn check_in<T>(&self, session: &Session, result: Result<T>) -> Result<T, Failed> {
        result.or_else(|error| self.knowing(session, &[]).check(Err(error)))
    }

    pub fn error(&self, error: &Diagnostic) {
        let mut error = error.clone();
        if let Some(note) = error.span.as_ref().and_then(no_break_space) {
            error = error.with_note(note);
        }
        self.report(Level::ERROR, &error);
    }

    pub fn warn(&self, warning: &Diagnostic) {
        if !self.is_quiet {
            self.report(Level::WARNING, warning);
        }
    }

    pub fn say(&self, messages: &Messages) {
        if !self.is_quiet {
            for note in &messages.notes {
                self.report(Level::NOTE, note);
            }
        }
        for warning in &messages.warnings {
            self.warn(warning);
        }
    }

    /// Prints a line as it is, so the line must hold no text of the user's.
    pub fn tell(&self, line: &str) {
        if !self.is_quiet {
            let _ = writeln!(anstream::stderr(), "{line}");
        }
    }

    /// The text without colours, for a report.
    pub fn plain(&self, level: Level, diagnostic: &Diagnostic) -> String {
        draw(level, None, diagnostic, &self.redactor, &Renderer::plain())
    }

    /// A finding of `check`, with the name of its rule.
    pub fn finding(
        &self,
        is_error: bool,
        rule: &str,
        diagnostic: &Diagnostic,
        has_colours: bool,
    ) -> String {
        let level = if is_error {
            Level::ERROR
        } else {
            Level::WARNING
        };
        let renderer = if has_colours {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        draw(level, Some(rule), diagnostic, &self.redactor, &renderer)
    }

    fn report(&self, level: Level, diagnostic: &Diagnostic) {
        let text = draw(level, None, diagnostic, &self.redactor, &Renderer::styled());
        // If stderr is closed, the exit status must do.
        let _ = writeln!(anstream::stderr(), "{text}");
    }
}

/// A no-break space comes with text that is pasted from a web page, and a parser may stumble over it only in the next line.
fn no_break_space(Span { source, range }: &Span) -> Option<String> {
    let start = source.line_start(source.line_start(range.start).saturating_sub(1));
    let at = start
        + memchr::memmem::find(
            &source.bytes()[start..source.line_end(range.start)],
            "\u{a0}".as_bytes(),
        )?;
    Some(format!(
        "{} holds a no-break space (U+00A0), which only looks like a space",
        source.span(at..at)
    ))
}
