//! Draws one diagnostic, with the lines that it quotes.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use base::{Diagnostic, Note, Span};
use redact::Redactor;

/// Rendered lines shown before and after the faulty one.
const EXCERPT_LINES: (usize, usize) = (3, 2);

/// Of a longer chain of calls, only the two ends are shown.
const MAX_NOTES: usize = 16;

pub fn draw(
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
    let runs: Vec<_> = notes.chunk_by(|a, b| a == b).collect();
    if runs.len() <= MAX_NOTES {
        return runs.into_iter().map(note_line).collect();
    }
    let first = &runs[..MAX_NOTES / 2];
    let last = &runs[runs.len() - MAX_NOTES / 2..];
    let gap = format!("… and {} more …", runs.len() - MAX_NOTES);
    first
        .iter()
        .copied()
        .map(note_line)
        .chain([gap])
        .chain(last.iter().copied().map(note_line))
        .collect()
}

/// `same` is a run of equal notes.
fn note_line(same: &[Note]) -> String {
    let note = &same[0];
    let place = match &note.span {
        // An empty file or a folder has no line to name.
        Some(span) if span.source.bytes().is_empty() => format!(" {}", span.source.name()),
        Some(span) => format!(" {span}"),
        None => String::new(),
    };
    let mut line = note.message.clone() + &place.replace('\n', "\\n");
    if same.len() > 1 {
        line += &format!(" ({} times)", same.len());
    }
    line
}
