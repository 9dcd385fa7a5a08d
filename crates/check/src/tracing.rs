//! Traces a finding in generated text back to the line that wrote it.

use std::collections::HashMap;

use base::{Diagnostic, Source, Span};
use engine::{Output, Results};
use explain::Trace;

use crate::finding::Finding;

/// The streams with origins, by the address of their output.
pub type Recordings = HashMap<usize, (Source, Option<Trace>)>;

/// Only what has findings runs again.
pub fn record(findings: &[Finding], results: &Results) -> Recordings {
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

pub fn traced(finding: &Finding, recordings: &Recordings) -> Diagnostic {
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

pub fn distinct<'r>(outputs: impl Iterator<Item = &'r Output>) -> Vec<&'r Output> {
    let mut outputs: Vec<_> = outputs.collect();
    outputs.sort_by_key(|output| address(output));
    outputs.dedup_by_key(|output| address(output));
    outputs
}

fn address(output: &Output) -> usize {
    std::ptr::from_ref(output).addr()
}

fn is_in_stream(span: &Span, output: &Output) -> bool {
    let product = output.result().as_ref();
    product.is_ok_and(|it| std::ptr::eq(it.rendered.stream.bytes(), span.source.bytes()))
}
