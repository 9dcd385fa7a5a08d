//! Draws errors and warnings on stderr. Nothing reaches it without passing through the redactor.

use std::io::Write;
use std::sync::Arc;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use base::{Diagnostic, Note, Result, Span};
use redact::Redactor;

use super::Failed;
use crate::world::Notices;

/// Rendered lines shown before and after the faulty one.
const EXCERPT_LINES: (usize, usize) = (3, 2);
/// Of a longer chain of calls, only the two ends are shown.
const MAX_NOTES: usize = 16;

#[derive(Clone, Default)]
pub struct Reporter {
    pub notices: Notices,
    /// Added to each error. With one, there are no warnings.
    aside: Option<String>,
    shows_secrets: bool,
}

impl Reporter {
    /// For a render that is not the user's present one, so that its warnings would be of no use.
    pub fn for_errors(&self, note: String) -> Self {
        Self {
            aside: Some(note),
            ..self.clone()
        }
    }

    pub fn showing_secrets(&self, shows_secrets: bool) -> Self {
        Self {
            shows_secrets,
            ..self.clone()
        }
    }

    /// A redactor for the secrets that have been read so far.
    pub fn redactor(&self) -> Redactor {
        if self.shows_secrets {
            return Redactor::none();
        }
        Redactor::new(&self.notices.secrets(), Arc::default())
    }

    /// Reports the World's warnings so far, and then the error, if there is one.
    pub fn check<T>(&self, result: Result<T>) -> Result<T, Failed> {
        for warning in self.notices.take_warnings() {
            self.warn(&warning);
        }
        result.map_err(|error| {
            let notes = error
                .span
                .as_ref()
                .and_then(no_break_space)
                .into_iter()
                .chain(self.aside.clone());
            self.report(Level::ERROR, &notes.fold(error, Diagnostic::with_note));
            Failed
        })
    }

    pub fn warn(&self, warning: &Diagnostic) {
        if self.aside.is_none() {
            self.report(Level::WARNING, warning);
        }
    }

    pub fn note(&self, note: &Diagnostic) {
        if self.aside.is_none() {
            self.report(Level::NOTE, note);
        }
    }

    /// For a line that holds no text of the user's.
    pub fn tell(&self, line: &str) {
        if self.aside.is_none() {
            let _ = writeln!(anstream::stderr(), "{line}");
        }
    }

    fn report(&self, level: Level, diagnostic: &Diagnostic) {
        // If stderr is closed, the exit status must do.
        let _ = writeln!(
            anstream::stderr(),
            "{}",
            draw(level, diagnostic, &self.redactor(), &Renderer::styled())
        );
    }
}

/// With `Renderer::plain`, the text has no colours and can stand in a report.
pub fn draw(
    level: Level,
    diagnostic: &Diagnostic,
    redactor: &Redactor,
    renderer: &Renderer,
) -> String {
    let masked = |text: &str| redactor.message(text, diagnostic.span.as_ref());
    let mut main = Group::with_title(level.secondary_title(masked(&diagnostic.message)));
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
            .map(|span| format!(" {span}").replace('\n', "\\n"))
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
