//! Tells an error which earlier stage and template made the object that it is about.

use base::{Diagnostic, Span};
use k8s::Identity;

use crate::{Trace, lineage, version};

/// `plain` is the error of a normal run, whose positions lie in the streams. `error` is that of the recorded
/// run, and `trace` holds the stages that succeeded in it.
pub fn name_maker(error: Diagnostic, plain: &Diagnostic, trace: &Trace) -> Diagnostic {
    let spans = plain
        .span
        .iter()
        .chain(plain.notes.iter().filter_map(|note| note.span.as_ref()));
    let Some(id) = spans
        .filter(|span| span.source.origins().is_some())
        .find_map(object_at)
    else {
        return error;
    };
    let lineages = lineage::follow(trace, &|other| other.kind == id.kind);
    let lineage = lineages
        .iter()
        .find(|it| it.current().is_some_and(|version| version.object.id == id));
    let Some(birth) = lineage.and_then(|lineage| lineage.states.first()) else {
        return error;
    };
    let made = format!("{} was made in {}", diff::show::title(&id), birth.stage);
    // The outermost call stands in the template that was run.
    match birth
        .version
        .as_ref()
        .and_then(|version| version.makers().pop())
    {
        Some(template) => error.with_note_at(format!("{made} by"), template),
        None => error.with_note(made),
    }
}

fn object_at(span: &Span) -> Option<Identity> {
    let mut objects = version::read_all(&span.source).into_iter();
    objects
        .find(|it| span.range.start < it.node.span.range.end)
        .map(|it| it.object.id)
}
