//! Draws errors and warnings on stderr. Nothing reaches it without passing through the mask.

use std::io::Write;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use base::{Diagnostic, Note, Result, Span};

use super::Failed;
use super::mask::Mask;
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
}

impl Reporter {
    /// For a render that is not the user's present one, so that its warnings would be of no use.
    pub fn for_errors(&self, note: String) -> Self {
        Self {
            notices: self.notices.clone(),
            aside: Some(note),
        }
    }

    /// Reports the World's warnings so far, and then the error, if there is one.
    pub fn check<T>(&self, result: Result<T>) -> Result<T, Failed> {
        self.notices
            .take_warnings()
            .iter()
            .for_each(|warning| self.warn(warning));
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
        let mask = Mask::new(&self.notices.secrets(), diagnostic.span.as_ref());
        let mut main = Group::with_title(level.secondary_title(mask.message(&diagnostic.message)));
        if let Some(span) = &diagnostic.span {
            let (snippet, marked) = quote(span, (0, 0), &mask);
            main = main.element(
                snippet
                    .path(mask.message(span.source.name()))
                    .annotation(AnnotationKind::Primary.span(marked)),
            );
        }
        main = main.elements(
            diagnostic
                .help
                .iter()
                .map(|help| Level::HELP.message(mask.message(help))),
        );
        main = main.elements(
            shortened(&diagnostic.notes)
                .iter()
                .map(|note| Level::NOTE.message(mask.message(note))),
        );
        let excerpt = diagnostic.excerpt.as_ref().map(|span| {
            let (snippet, marked) = quote(span, EXCERPT_LINES, &mask);
            let title = Level::NOTE.secondary_title(
                mask.message(&format!("the fault is here in {}", span.source.name())),
            );
            title.element(snippet.annotation(AnnotationKind::Primary.span(marked)))
        });
        let groups: Vec<_> = [main].into_iter().chain(excerpt).collect();
        // If stderr is closed, the exit status must do.
        let _ = writeln!(anstream::stderr(), "{}", Renderer::styled().render(&groups));
    }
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

/// The span's first line with some around it, and what to underline there.
fn quote(
    span: &Span,
    (before, after): (usize, usize),
    mask: &Mask,
) -> (
    Snippet<'static, annotate_snippets::Annotation<'static>>,
    Range<usize>,
) {
    let source = &span.source;
    let own = source.line_start(span.range.start)..source.line_end(span.range.start);
    let start = (0..before).fold(own.start, |start, _| {
        source.line_start(start.saturating_sub(1))
    });
    let end = (0..after).fold(own.end, |end, _| {
        source.line_end((end + 1).min(source.bytes().len()))
    });
    let shown = source.span(start..end);
    let (text, marked) = mask.quotation(&shown, span.range.start..span.range.end.min(own.end));
    (
        Snippet::source(text).line_start(shown.line()).fold(false),
        marked,
    )
}

/// A recursion's many equal notes become one.
fn shortened(notes: &[Note]) -> Vec<String> {
    let line = |same: &[Note]| {
        let place = same[0]
            .span
            .as_ref()
            .map(|span| format!(" {span}"))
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
