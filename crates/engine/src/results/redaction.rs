//! Tells a redactor what stands in the clear, and where secrets have flowed.

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;
use explain::Trace;
use redact::Redactor;
use stage::Values;

use super::{Output, Results};
use crate::Detail;
use crate::render::Outcome;
use crate::view::clear_text_of;

impl Results {
    /// The templates, values and objects that anyone who can see the inputs can read.
    pub fn clear_texts(&self) -> Vec<Bytes> {
        let mut texts = Vec::new();
        let mut seen_trees = HashSet::new();
        let mut objects: Vec<_> = self.given.iter().collect();
        for outcome in self.outcomes() {
            let record = &outcome.render.record;
            let trees = record
                .trees
                .iter()
                .filter(|tree| seen_trees.insert(Arc::as_ptr(tree)));
            texts.extend(trees.flat_map(|tree| tree.clear_texts()));
            objects.extend(
                outcome
                    .render
                    .job
                    .known()
                    .into_iter()
                    .chain(record.objects()),
            );
        }
        let mut seen_objects = HashSet::new();
        objects.retain(|known| {
            known.secret_printer().is_none() && seen_objects.insert(Arc::as_ptr(known))
        });
        texts.extend(objects.into_iter().filter_map(|known| clear_text_of(known)));
        texts
    }

    /// The files of `--values`. They may be the user's own passwords, which a chart puts into a Secret.
    pub fn flag_values(&self) -> Vec<Bytes> {
        let files = self.side.values.iter().filter_map(|values| match values {
            Values::File(file) => Some(file.bytes().clone()),
            _ => None,
        });
        files.collect()
    }

    /// Renders the shadows of the outputs that have read secrets.
    pub fn add_flows(&self, outputs: &[&Output], redactor: &mut Redactor) {
        if redactor.shows_secrets() {
            return;
        }
        let with_secrets: Vec<_> = outputs
            .iter()
            .filter(|output| output.outcome.render.record.has_secrets)
            .collect();
        let shadows = self
            .session()
            .parallel_map(&with_secrets, false, |output| self.shadow(&output.outcome));
        for (output, shadow) in with_secrets.into_iter().zip(shadows) {
            if let Ok(product) = output.result() {
                let shadow = shadow
                    .result
                    .as_ref()
                    .ok()
                    .map(|shadow| &shadow.rendered.stream);
                redactor.add_flow(&product.rendered.stream, shadow);
            }
        }
    }

    /// Like [`Self::add_flows`], for each error, and for the first warning of each wording.
    pub fn add_message_flows(&self, redactor: &mut Redactor) {
        let mut seen = HashSet::new();
        for outcome in self
            .outcomes()
            .filter(|outcome| outcome.render.record.has_secrets)
        {
            let printed = &outcome.render.record.printed;
            if !printed.is_empty() {
                redactor.add_printed_flow(printed, &self.shadow(outcome).render.record.printed);
            }
            let warnings = &outcome.render.record.warnings;
            for (place, warning) in warnings
                .iter()
                .enumerate()
                .filter(|(_, warning)| seen.insert(&warning.message))
            {
                redactor.add_message_flow(
                    warning,
                    self.shadow(outcome).render.record.warnings.get(place),
                );
            }
            if let Err(error) = &outcome.result {
                redactor.add_message_flow(error, self.shadow(outcome).result.as_ref().err());
            }
        }
    }

    /// Like [`Self::add_flows`], for every stream of a trace.
    pub fn add_trace_flows(
        &self,
        output: &Output,
        trace: &Trace,
        detail: Detail,
        redactor: &mut Redactor,
    ) {
        let render = &output.outcome.render;
        if render.record.has_secrets && !redactor.shows_secrets() {
            let shadow = self.trace_in(
                output,
                detail,
                self.view(&render.job).shadow_mode(&render.record),
            );
            trace.add_flows(shadow.ok().map(|shadow| shadow.trace).as_ref(), redactor);
        }
    }

    fn shadow(&self, outcome: &Outcome) -> Arc<Outcome> {
        self.view(&outcome.render.job)
            .shadow_of(&outcome.render)
            .clone()
    }
}
