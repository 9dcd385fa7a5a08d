//! Traces findings to their lines, and says each fault once.

use std::collections::HashMap;

use base::{Diagnostic, Note, Source, Span};
use engine::{Output, Results};
use explain::Trace;
use k8s::Identity;
use manifest::Manifest;
use redact::{ClearText, Redactor};

use crate::finding::{Finding, without_indexes};
use crate::{Checker, Counts, Examination};

/// Of a fault that many objects have, the text names this many, and as many places.
const MAX_NAMED: usize = 3;

pub struct Report {
    /// Errors first.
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
    /// Those that have it. Empty for the only cluster of a run.
    pub clusters: Vec<String>,
    /// Where the first owner is written.
    pub(crate) owner_span: Option<Span>,
}

/// Masked.
#[derive(PartialEq)]
pub(crate) struct Subject {
    pub object: Option<Identity>,
    pub owner: Option<Identity>,
}

/// The streams with origins, by the address of their output.
type Recordings = HashMap<usize, (Source, Option<Trace>)>;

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
                let owner = finding.owner().filter(|_| span.source.origins().is_some());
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
        if let Some(
            note @ Note {
                span: Some(span), ..
            },
        ) = again.notes.first()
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

fn address(output: &Output) -> usize {
    std::ptr::from_ref(output).addr()
}

fn distinct<'r>(outputs: impl Iterator<Item = &'r Output>) -> Vec<&'r Output> {
    let mut outputs: Vec<_> = outputs.collect();
    outputs.sort_by_key(|output| address(output));
    outputs.dedup_by_key(|output| address(output));
    outputs
}

fn is_in_stream(span: &Span, output: &Output) -> bool {
    let product = output.result().as_ref();
    product.is_ok_and(|it| std::ptr::eq(it.rendered.stream.bytes(), span.source.bytes()))
}

/// Only what has findings runs again.
fn record(findings: &[Finding], results: &Results) -> Recordings {
    let places = findings.iter().flat_map(|finding| {
        let related = finding
            .related
            .as_ref()
            .map(|(_, output, span)| (*output, span));
        finding
            .output
            .zip(finding.span.as_ref())
            .into_iter()
            .chain(related)
    });
    let in_streams = places.filter(|(output, span)| is_in_stream(span, output));
    let outputs = distinct(in_streams.map(|(output, _)| output));
    let recorded = results.session().parallel_map(&outputs, false, |output| {
        Some((address(output), results.recorded(output)?))
    });
    recorded.into_iter().flatten().collect()
}

fn traced(finding: &Finding, recordings: &Recordings) -> Diagnostic {
    let at_writer = |diagnostic, output: Option<&Output>, span: &Span| {
        let output = output.filter(|output| is_in_stream(span, output));
        match output.and_then(|output| recordings.get(&address(output))) {
            Some((stream, trace)) => {
                explain::at_writer(diagnostic, stream.span(span.range.clone()), trace.as_ref())
            }
            None => explain::at_writer(diagnostic, span.clone(), None),
        }
    };
    let mut diagnostic = finding.diagnostic.clone();
    if let Some(span) = &finding.span {
        diagnostic = at_writer(diagnostic, finding.output, span);
    }
    if let Some((words, output, span)) = &finding.related
        && let Some(place) = &at_writer(Diagnostic::new(""), Some(output), span).span
    {
        diagnostic = diagnostic.with_note_at(*words, place.clone());
    }
    diagnostic
}

fn add_secrets(
    findings: &[Finding],
    diagnostics: &[Diagnostic],
    results: &Results,
    redactor: &mut Redactor,
) {
    let outputs = distinct(findings.iter().filter_map(|finding| finding.output));
    results.add_flows(&outputs, redactor);

    // A password that a chart makes up is only known by its Secret, and only generated text can hold it.
    let quoting = findings.iter().zip(diagnostics).filter(|(_, diagnostic)| {
        let span = diagnostic.span.as_ref();
        diagnostic.excerpt.is_some() || span.is_some_and(|span| span.source.origins().is_some())
    });
    let products = distinct(quoting.filter_map(|(finding, _)| finding.output))
        .into_iter()
        .filter_map(|output| output.result().as_ref().ok());
    let manifests: Vec<_> = products
        .flat_map(|product| Manifest::read_all(&product.rendered.stream).unwrap_or_default())
        .collect();
    if manifests.iter().any(|manifest| manifest.id.is_secret()) {
        redactor.add_rendered(&manifests, &ClearText::new(results.clear_texts()));
    }
}

/// Nearly every output has a kind without a schema, and a shadow render of each would cost too much. So in a run
/// with secrets, a kind is named only if an input spells it.
fn mask_kinds(counts: &mut Counts, results: &Results) {
    if counts.without_schema.is_empty() || results.session().secrets().is_empty() {
        return;
    }
    let texts = results.clear_texts();
    let shown = |word: String| {
        let is_clear = texts
            .iter()
            .any(|text| memchr::memmem::find(text, word.as_bytes()).is_some());
        if is_clear { word } else { redact::MASK.into() }
    };
    for ((kind, api_version), count) in std::mem::take(&mut counts.without_schema) {
        let masked = (shown(kind), shown(api_version));
        *counts.without_schema.entry(masked).or_default() += count;
    }
}

/// Masks the keys and names into which a secret has flowed. Only the object tells them, and not the message.
fn masked(diagnostic: Diagnostic, finding: &Finding, redactor: &Redactor) -> Diagnostic {
    let Some(id) = &finding.object else {
        return diagnostic;
    };
    // What looks like a variable in the data of a Secret may be a part of a password.
    if id.is_secret() && finding.is_about_variable() && !redactor.shows_secrets() {
        let name = diagnostic
            .message
            .split('`')
            .nth(1)
            .unwrap_or_default()
            .to_owned();
        return diagnostic.replacing(&format!("`{name}`"), &format!("`{}`", redact::MASK));
    }
    finding
        .keys
        .iter()
        .chain(&finding.names)
        .fold(diagnostic, |diagnostic, text| {
            match redactor.object_text(id, text) {
                shown if shown == *text => diagnostic,
                shown => diagnostic.replacing(text, &shown),
            }
        })
}
