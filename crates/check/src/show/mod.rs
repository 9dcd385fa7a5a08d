//! Writes a report for programs. Each format is made of [`Shown`] entries, so that masking is done in one place.

mod github;
mod json;
mod junit;
mod sarif;

use std::path::Path;

use base::Span;
use redact::Redactor;
use serde::Serialize;
use vfs::{FileSystem, Kind};

use crate::report::Subject;
use crate::{Entry, Report};
pub use github::github;
pub use json::json;
pub use junit::junit;
pub use sarif::sarif;

/// An entry as masked text.
pub struct Shown<'a> {
    entry: &'a Entry,
    message: String,
    help: Option<String>,
    place: Option<Place>,
    notes: Vec<(String, Option<Place>)>,
    /// The first of its places that is a file of the user's, and not one of a fetched chart.
    own_place: Option<Place>,
    /// The message, the help and the notes, a line each.
    text: String,
}

#[derive(Clone, PartialEq, Serialize)]
struct Place {
    file: String,
    line: usize,
    column: usize,
}

pub fn entries<'a>(report: &'a Report, redactor: &Redactor, disk: &FileSystem) -> Vec<Shown<'a>> {
    let shown = report.entries.iter();
    shown
        .map(|entry| Shown::new(entry, redactor, disk))
        .collect()
}

impl<'a> Shown<'a> {
    fn new(entry: &'a Entry, redactor: &Redactor, disk: &FileSystem) -> Self {
        let diagnostic = entry.with_subjects();
        let masked = |text: &str| redactor.message(text, diagnostic.span.as_ref());
        let place_of = |span: &Span| Place {
            file: redactor.file_name(span.source.name()),
            line: span.line(),
            column: span.column(),
        };
        let of_notes = diagnostic.notes.iter().filter_map(|it| it.span.as_ref());
        let mut spans = diagnostic
            .span
            .iter()
            .chain(of_notes)
            .chain(&entry.owner_span);
        let own = spans.find(|span| {
            span.source.origins().is_none()
                && disk.kind(Path::new(span.source.name())) == Some(Kind::File)
        });
        let notes = diagnostic.notes.iter();
        let mut shown = Self {
            entry,
            message: masked(&diagnostic.message),
            help: diagnostic.help.as_deref().map(masked),
            place: diagnostic.span.as_ref().map(place_of),
            notes: notes
                .map(|note| (masked(&note.message), note.span.as_ref().map(place_of)))
                .collect(),
            own_place: own.map(place_of),
            text: String::new(),
        };
        shown.text = shown.lines().join("\n");
        shown
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = vec![self.message.clone()];
        if self.place != self.own_place {
            lines.extend(self.place.iter().map(|place| format!("at {place}")));
        }
        lines.extend(self.help.iter().map(|help| format!("help: {help}")));
        lines.extend(self.notes.iter().map(|(words, place)| match place {
            Some(place) => format!("note: {words} {place}"),
            None => format!("note: {words}"),
        }));
        lines
    }

    fn level(&self) -> &'static str {
        if self.entry.is_error {
            "error"
        } else {
            "warning"
        }
    }

    fn subjects(&self) -> &[Subject] {
        &self.entry.subjects
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// "Gear (parts.example/v1)" for each kind without a schema, with its number of objects.
pub fn unchecked_kinds(report: &Report, redactor: &Redactor) -> Vec<(String, usize)> {
    let kinds = report.counts.without_schema.iter();
    kinds
        .map(|((kind, api_version), count)| {
            (
                redactor.file_name(&format!("{kind} ({api_version})")),
                *count,
            )
        })
        .collect()
}
