//! Finds the variables that were substituted into a value before its stage got it.
//!
//! The render that printed the input did that, so its drafts are where they show.

use base::{Origin, OriginKind, Span};
use k8s::Identity;
use manifest::{Path, Step};

use crate::Trace;
use crate::version::{self, Version};

/// The objects in which variables were replaced, as they stood just after that.
pub struct Substituted(Vec<Version>);

pub struct Variable {
    /// The text that names it.
    pub used: Span,
    pub given: Span,
}

impl Substituted {
    pub fn new(traces: &[Trace]) -> Self {
        let stages = traces.iter().flat_map(|trace| &trace.stages);
        let streams = stages.flat_map(|stage| &stage.drafts).map(|it| &it.stream);
        let with_variables = streams.filter(|stream| {
            let origins = stream.origins();
            origins.is_some_and(|all| all.iter().any(|it| variable(it).is_some()))
        });
        Self(with_variables.flat_map(version::read_all).collect())
    }

    /// The variables in the value at `path`, which `owner` gives at `place`.
    pub fn variables(&self, owner: &Identity, path: &[String], place: &Span) -> Vec<Variable> {
        let mut pattern = Path::of_keys(path);
        pattern.0.insert(0, Step::Anywhere);
        let place = place.clone().traced();
        let is_at_place = |piece: &Origin| {
            piece.span.source.name() == place.source.name() && piece.span.line() == place.line()
        };
        for version in &self.0 {
            if version.object.id.or_in_namespace(&owner.namespace) != *owner {
                continue;
            }
            let paths = pattern.find(&version.object.content);
            let mut fields = version.fields();
            let mut candidates = paths.iter().filter_map(|path| fields.at(path));
            if let Some(field) = candidates.find(|it| it.pieces().iter().any(is_at_place)) {
                let mut found: Vec<_> = field.origins().iter().filter_map(variable).collect();
                found.dedup_by(|a, b| a.used == b.used && a.given == b.given);
                return found;
            }
        }
        Vec::new()
    }
}

/// A stage's own values have a feed, and a variable has none.
fn variable(origin: &Origin) -> Option<Variable> {
    let used = origin.via.first()?;
    (origin.kind == OriginKind::Data && origin.feed.is_empty()).then(|| Variable {
        used: used.clone().traced(),
        given: origin.span.clone().traced(),
    })
}
