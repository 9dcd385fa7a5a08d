//! What a finished run has to say about itself as a whole.

use std::collections::BTreeSet;

use base::Diagnostic;

use super::{Member, Scheduler};
use crate::inputs::Wanted;
use crate::{Results, Role};

impl Scheduler {
    /// Says why there is nothing to render.
    pub(super) fn absence(&self) -> Diagnostic {
        let objects: Vec<_> = self.members().map(|member| &member.known.object).collect();
        let in_outputs = || {
            self.inputs
                .wanted
                .not_among(&objects, "the files and their output", &self.side.session)
        };
        self.inputs.absence.clone().unwrap_or_else(in_outputs)
    }

    /// Warns of the objects of which a controller makes others that are not rendered here.
    pub(super) fn unexpanded(&self) -> Option<Diagnostic> {
        let is_all =
            matches!(self.inputs.wanted, Wanted::All) && self.side.session.config.tools.is_empty();
        let given = if is_all { &self.inputs.given[..] } else { &[] };
        let given = given.iter().map(|(_, known)| known);
        let wanted = self
            .members()
            .filter(|member| member.is_wanted)
            .filter_map(|member| member.outcome.as_ref()?.result.as_ref().ok());
        let unexpanded = given
            .chain(wanted.flat_map(|product| &product.printed))
            .filter(|known| known.kind.is_some_and(|kind| kind.role == Role::Unexpanded));
        let names: BTreeSet<_> = unexpanded
            .map(|known| known.object.id.to_string())
            .collect();
        (!names.is_empty()).then(|| {
            Diagnostic::listing(
                "the objects that a controller makes of these are not rendered",
                names,
            )
        })
    }

    pub(super) fn printed_twice(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for member in self.members().filter(|member| member.root.is_none()) {
            let mut forms = self
                .printers
                .get(&member.key)
                .into_iter()
                .flat_map(|printers| printers.values());
            if let Some((_, other)) = forms.find(|(_, form)| !form.has_content_of(&member.known)) {
                let message = format!(
                    "{} is printed twice, in two forms; the first is rendered",
                    member.key.id
                );
                let warning = Diagnostic::new(message).at(other.object.kind_span());
                warnings
                    .push(warning.with_note_at("first at", member.known.object.node.span.clone()));
            }
        }
        warnings
    }

    /// Reports each `--source` whose name nothing has.
    ///
    /// A list of separate sources is often written once and used for many commands, so there it is only a warning.
    pub(super) fn check_source_names(&self, results: &mut Results) {
        // What a diff has skipped may be what uses the name.
        if self.side.session.config.sources.is_empty() || !results.skipped.is_empty() {
            return;
        }
        let known = self
            .catalog
            .iter()
            .map(|(_, known)| known)
            .chain(self.members().map(|member| &member.known));
        let named = known.filter(|known| {
            known
                .kind
                .is_some_and(|kind| kind.is_rendered() || kind.role == Role::Source)
        });
        let ids: Vec<_> = named.map(|known| &known.object.id).collect();
        let holds_sources =
            |member: &Member| member.known.kind.is_some_and(|kind| kind.holds_sources);
        let overrides = &self.side.resolver.overrides;
        if self.side.session.config.recursive || !self.members().all(holds_sources) {
            results
                .warnings
                .extend(overrides.unused(&ids, "object or source that is used"));
        } else if !self.numbers.is_empty()
            && let Some(error) = overrides.unused(&ids, "input").into_iter().next()
        {
            results.outputs = vec![self.refusal("--source", error)];
        }
    }
}
