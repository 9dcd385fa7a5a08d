//! Keeps secrets out of a report.

use base::Diagnostic;
use engine::Results;
use manifest::Manifest;
use redact::{ClearText, Redactor};

use crate::Counts;
use crate::finding::Finding;
use crate::tracing::distinct;

pub fn add_secrets(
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
pub fn mask_kinds(counts: &mut Counts, results: &Results) {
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
pub fn masked(diagnostic: Diagnostic, finding: &Finding, redactor: &Redactor) -> Diagnostic {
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
