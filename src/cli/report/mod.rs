//! Draws errors and warnings on stderr. Nothing reaches it without passing through the redactor.

use std::io::Write;
use std::sync::Arc;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use base::{Diagnostic, Note, Result, Span};
use engine::{Messages, Results, Session};
use redact::{ClearText, Redactor};

use super::Failed;

/// Rendered lines shown before and after the faulty one.
const EXCERPT_LINES: (usize, usize) = (3, 2);
/// Of a longer chain of calls, only the two ends are shown.
const MAX_NOTES: usize = 16;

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

    /// For a line that holds no text of the user's.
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

fn draw(
    level: Level,
    rule: Option<&str>,
    diagnostic: &Diagnostic,
    redactor: &Redactor,
    renderer: &Renderer,
) -> String {
    let masked = |text: &str| redactor.message(text, diagnostic.span.as_ref());
    let mut title = level.secondary_title(masked(&diagnostic.message));
    if let Some(rule) = rule {
        title = title.id(rule);
    }
    let mut main = Group::with_title(title);
    if let Some(span) = &diagnostic.span {
        main = main
            .element(quote(span, (0, 0), redactor).path(redactor.file_name(span.source.name())));
    }
    if let Some(help) = &diagnostic.help {
        main = main.element(Level::HELP.message(masked(help)));
    }
    for note in shortened(&diagnostic.notes) {
        main = main.element(Level::NOTE.message(masked(&note)));
    }
    let mut groups = vec![main];
    if let Some(span) = &diagnostic.excerpt {
        let title = format!(
            "the fault is here in {}",
            redactor.file_name(span.source.name())
        );
        groups.push(Level::NOTE.secondary_title(title).element(quote(
            span,
            EXCERPT_LINES,
            redactor,
        )));
    }
    renderer.render(&groups)
}

/// It comes with text that is pasted from a web page, and a parser may stumble over it only in the next line.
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

/// The span's first line with some around it. The span is underlined.
fn quote(
    span: &Span,
    (before, after): (usize, usize),
    redactor: &Redactor,
) -> Snippet<'static, Annotation<'static>> {
    let source = &span.source;
    let own = source.line_start(span.range.start)..source.line_end(span.range.start);
    let start = (0..before).fold(own.start, |start, _| {
        source.line_start(start.saturating_sub(1))
    });
    let end = (0..after).fold(own.end, |end, _| {
        source.line_end((end + 1).min(source.bytes().len()))
    });
    let shown = source.span(start..end);
    let (text, marked) = redactor.quotation(&shown, span.range.start..span.range.end.min(own.end));
    Snippet::source(text)
        .line_start(shown.line())
        .fold(false)
        .annotation(AnnotationKind::Primary.span(marked))
}

/// A recursion's many equal notes become one.
fn shortened(notes: &[Note]) -> Vec<String> {
    let line = |same: &[Note]| {
        let place = same[0]
            .span
            .as_ref()
            .map(|span| match span.source.bytes().is_empty() {
                // An empty file or a folder has no line to name.
                true => format!(" {}", span.source.name()),
                false => format!(" {span}"),
            })
            .map(|place| place.replace('\n', "\\n"))
            .unwrap_or_default();
        let times = if same.len() > 1 {
            format!(" ({} times)", same.len())
        } else {
            String::new()
        };
        format!("{}{place}{times}", same[0].message)
    };
    let runs: Vec<_> = notes.chunk_by(|a, b| a == b).collect();
    if runs.len() <= MAX_NOTES {
        return runs.into_iter().map(line).collect();
    }
    let (first, last) = (&runs[..MAX_NOTES / 2], &runs[runs.len() - MAX_NOTES / 2..]);
    let gap = format!("… and {} more …", runs.len() - MAX_NOTES);
    first
        .iter()
        .copied()
        .map(line)
        .chain([gap])
        .chain(last.iter().copied().map(line))
        .collect()
}
