//! Makes a report of the findings, in which each fault stands once.

use std::collections::HashMap;

use base::{Diagnostic, Span};
use k8s::Identity;
use redact::Redactor;

use crate::finding::without_indexes;
use crate::masking::{add_secrets, mask_kinds, masked};
use crate::tracing::{record, traced};
use crate::{Checker, Counts, Examination};

/// Of a fault that many objects have, the text names this many, and as many places.
const MAX_NAMED: usize = 3;

pub struct Report {
    /// The errors come first.
    pub entries: Vec<Entry>,
    pub counts: Counts,
    pub kube_version: String,
    pub is_strict: bool,
}

/// One fault, with all the objects that have it.
pub struct Entry {
    pub rule: &'static str,
    pub is_error: bool,
    /// Whoever prints it must still mask it, as any other.
    pub diagnostic: Diagnostic,
    pub(crate) subjects: Vec<Subject>,
    /// The clusters that have it. Empty for the only cluster of a run.
    pub clusters: Vec<String>,
    /// Where the first owner is written.
    pub(crate) owner_span: Option<Span>,
}

/// An object that has a fault, and its owner. Both are masked.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    pub object: Option<Identity>,
    pub owner: Option<Identity>,
}

impl Examination<'_> {
    pub fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    /// The redactor learns where secrets have flowed in the outputs that have findings.
    pub fn into_report(mut self, checker: &Checker, redactor: &mut Redactor) -> Report {
        if !redactor.shows_secrets() {
            mask_kinds(&mut self.counts, self.results);
        }
        let recordings = record(&self.findings, self.results);
        let diagnostics: Vec<_> = self
            .findings
            .iter()
            .map(|it| traced(it, &recordings))
            .collect();
        add_secrets(&self.findings, &diagnostics, self.results, redactor);

        let mut entries: Vec<Entry> = Vec::new();
        let mut places = HashMap::new();
        for (finding, diagnostic) in self.findings.iter().zip(diagnostics) {
            let diagnostic = masked(diagnostic, finding, redactor);
            // Each render has a generated text of its own, under the same name.
            let place = diagnostic.span.as_ref().map(|span| {
                let owner = span.source.origins().and(finding.owner());
                (span.source.name().to_owned(), span.range.start, owner)
            });
            let key = (finding.rule, place, without_indexes(&diagnostic.message));
            let subject = Subject {
                object: finding.object.as_ref().map(|id| redactor.identity(id)),
                owner: finding.owner().map(|id| redactor.identity(id)),
            };
            let number = *places.entry(key).or_insert(entries.len());
            match entries.get_mut(number) {
                Some(entry) => entry.repeat(subject, &diagnostic),
                None => entries.push(Entry {
                    rule: finding.rule,
                    is_error: finding.is_error,
                    diagnostic,
                    subjects: vec![subject],
                    clusters: Vec::new(),
                    owner_span: finding.output.and_then(|it| Some(it.object()?.kind_span())),
                }),
            }
        }
        entries.sort_by_key(|entry| !entry.is_error);
        Report {
            entries,
            counts: self.counts,
            kube_version: checker.version.numbers_only(),
            is_strict: checker.settings.is_strict,
        }
    }
}

impl Report {
    pub fn fails(&self, entry: &Entry) -> bool {
        entry.is_error || self.is_strict
    }

    pub fn has_failed(&self) -> bool {
        self.entries.iter().any(|entry| self.fails(entry))
    }
}

impl Entry {
    /// The diagnostic, with a note that names the objects.
    pub fn with_subjects(&self) -> Diagnostic {
        let mut diagnostic = self.diagnostic.clone();
        if let Some(clusters) = diff::show::in_clusters(&self.clusters).strip_prefix(", ") {
            diagnostic = diagnostic.with_note(clusters);
        }
        // The error of a render names its owner already.
        let is_named = |subject: &Subject| {
            let owner = subject
                .owner
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            subject.object.is_none()
                && (owner.is_empty()
                    || diagnostic
                        .notes
                        .iter()
                        .any(|it| it.message.ends_with(&owner)))
        };
        if self.subjects.iter().all(is_named) {
            return diagnostic;
        }
        let named = self.subjects.iter().take(MAX_NAMED);
        let mut names: Vec<_> = named.map(ToString::to_string).collect();
        if self.subjects.len() > MAX_NAMED {
            names.push(format!("and {} more", self.subjects.len() - MAX_NAMED));
        }
        diagnostic.with_note(format!("in {}", names.join(", ")))
    }

    /// One line of a template may be fed by many values.
    fn repeat(&mut self, subject: Subject, again: &Diagnostic) {
        if self.subjects.last() != Some(&subject) {
            self.subjects.push(subject);
        }
        let known = &self.diagnostic.notes;
        if let Some(note) = again.notes.first()
            && let Some(span) = &note.span
            && !known.contains(note)
            && known.len() < again.notes.len() + MAX_NAMED - 1
        {
            self.diagnostic = self
                .diagnostic
                .clone()
                .with_note_at(&note.message, span.clone());
        }
    }
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.object.as_ref().map(diff::show::title), &self.owner) {
            (Some(object), Some(owner)) => write!(f, "{object} of {owner}"),
            (Some(object), None) => f.write_str(&object),
            (None, Some(owner)) => write!(f, "{owner}"),
            (None, None) => Ok(()),
        }
    }
}
