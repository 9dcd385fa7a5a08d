//! Tells an error which stage, template and value made what it is about.

use base::{Diagnostic, OriginKind, Span};
use k8s::Identity;
use manifest::Path;

use crate::{Trace, lineage, version};

/// Text that was made of a whole map has read each of its values.
const MAX_VALUES: usize = 3;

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

/// Points at the line that wrote `span` of a recorded stream, with a note for each value that went into it. Without
/// a `trace`, values have no names. Text that no file wrote stays where it is.
pub fn at_writer(error: Diagnostic, span: Span, trace: Option<&Trace>) -> Diagnostic {
    let (Some(origins), Some(origin)) = (span.source.origins(), span.origin()) else {
        return error.at(span);
    };
    let is_printed_value = origin.kind == OriginKind::Data && !origin.via.is_empty();
    let chain = [origin.span].into_iter().chain(origin.via);
    let mut writers = chain
        .skip(usize::from(is_printed_value))
        .map(Span::traced)
        .filter(is_in_file);
    let mut error = error.at(writers.next().unwrap_or(span.clone()));

    // A map's first line stands for all of it, since each of its other lines has values of its own.
    let end = span.range.end.min(span.source.line_end(span.range.start));
    let pieces = origins.slice(span.range.start..end.max(span.range.start + 1));
    let feed = pieces.feed();
    let stages = trace.iter().flat_map(|trace| &trace.stages);
    let mut values = Vec::new();
    for ledger in stages.flat_map(|stage| &stage.ledgers) {
        for (path, leaf) in &ledger.leaves {
            let mention = ledger.mentions.get(path).and_then(|all| all.last());
            if let Some(mention) = mention
                && feed.contains(&leaf.tag)
            {
                // A list is one leaf, and the origin knows the very item.
                let own = pieces
                    .iter()
                    .find(|piece| piece.kind == OriginKind::Data && piece.feed.contains(&leaf.tag));
                let place = own.map_or(&mention.span, |piece| &piece.span);
                values.push((format!("`{}` is set at", Path::of_keys(path)), place));
            }
        }
    }
    if values.is_empty() {
        let data = pieces.iter().filter(|piece| piece.kind == OriginKind::Data);
        values.extend(data.map(|piece| ("the value comes from".into(), &piece.span)));
    }
    for (words, place) in values.into_iter().take(MAX_VALUES) {
        let place = place.clone().traced();
        if is_in_file(&place) && error.span.as_ref() != Some(&place) {
            error = error.with_note_at(words, place);
        }
    }
    // The outermost call stands in the template that was run.
    match writers.last() {
        Some(call) => error.with_note_at("printed by", call),
        None => error,
    }
}

fn is_in_file(span: &Span) -> bool {
    span.source.origins().is_none()
}

fn object_at(span: &Span) -> Option<Identity> {
    let mut objects = version::read_all(&span.source).into_iter();
    objects
        .find(|it| span.range.start < it.node.span.range.end)
        .map(|it| it.object.id)
}
