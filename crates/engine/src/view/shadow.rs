//! The shadow of a render: the same render once more, with each secret value scrambled.
//!
//! Whatever differs between the two has flowed from a secret, however a template has spelt it. That tells what to
//! mask, and whether a request to the network would carry a secret away.

use std::collections::BTreeSet;
use std::sync::Arc;

use base::{Diagnostic, Result};
use bytes::Bytes;
use redact::ClearText;
use stage::Values;
use yaml::Preset;

use super::{Halt, Mode, View};
use crate::catalog::Known;
use crate::record::Record;
use crate::render::{self, Outcome, Render};

pub struct Shadow {
    /// For each object of the real render that may bear a secret, what its printer's shadow printed in its place.
    forms: Vec<(Arc<Known>, Result<Arc<Known>>)>,
    /// A shadow makes no request that the real render has not made.
    requests: BTreeSet<String>,
    clear: ClearText,
    seed: [u8; 32],
}

impl Shadow {
    pub(super) fn scramble(&self, value: &[u8]) -> Vec<u8> {
        redact::scramble(value, &self.clear, &self.seed)
    }

    pub(super) fn form_of(&self, known: &Arc<Known>) -> Result<Arc<Known>> {
        match self
            .forms
            .iter()
            .find(|(real, _)| real.object.id == known.object.id)
        {
            Some((_, form)) => form.clone(),
            None => Ok(known.clone()),
        }
    }
}

impl View {
    /// The mode in which the shadow of the render with this record runs.
    pub(crate) fn shadow_mode(&self, record: &Record) -> Mode {
        let mut forms: Vec<(Arc<Known>, _)> = Vec::new();
        for known in &record.secret_bearers {
            if forms
                .iter()
                .all(|(earlier, _)| !Arc::ptr_eq(earlier, known))
            {
                forms.push((known.clone(), self.shadow_form(known)));
            }
        }
        let mut texts: Vec<_> = record
            .trees
            .iter()
            .flat_map(|tree| tree.clear_texts())
            .collect();
        // The real form of an object that bears a secret holds that secret, and the shadow's does not.
        let plain = self
            .job()
            .known()
            .into_iter()
            .chain(record.objects())
            .filter(|known| known.secret_printer().is_none());
        let scrambled = forms.iter().filter_map(|(_, form)| form.as_ref().ok());
        texts.extend(
            plain
                .chain(scrambled)
                .filter_map(|known| clear_text_of(known)),
        );
        for values in &self.side().values {
            if let Values::File(file) = values {
                texts.push(file.bytes().clone());
            }
        }
        let shadow = Shadow {
            forms,
            requests: record.requests.clone(),
            clear: ClearText::new(texts),
            seed: self.side().session.scrambling_seed(),
        };
        Mode {
            shadow: Some(Arc::new(shadow)),
            ..Mode::default()
        }
    }

    /// The shadow of a render is made when it is first needed.
    pub(crate) fn shadow_of<'r>(&self, render: &'r Render) -> &'r Arc<Outcome> {
        render.shadow.get_or_init(|| {
            let view = Self::new(
                self.side(),
                self.catalog(),
                render.job.clone(),
                Mode::default(),
            );
            Arc::new(render::run(
                self.side(),
                self.catalog(),
                &render.job,
                view.shadow_mode(&render.record),
            ))
        })
    }

    pub(super) fn shadow_form(&self, known: &Arc<Known>) -> Result<Arc<Known>> {
        let Some((printer, place)) = known.secret_printer() else {
            return Ok(known.clone());
        };
        let printed = &self
            .shadow_of(printer)
            .result
            .as_ref()
            .map_err(Diagnostic::clone)?
            .printed;
        let at_place = printed
            .get(*place)
            .filter(|form| form.object.id.kind == known.object.id.kind);
        let form = printed
            .iter()
            .find(|form| form.object.id == known.object.id)
            .or(at_place);
        Ok(form
            .ok_or("whether it is printed depends on a secret")?
            .clone())
    }

    /// Records requests, unless a Secret of the cluster has gone into one of them.
    pub(super) fn clear_requests(&self, requests: &[String]) -> Result<()> {
        if let Some(shadow) = &self.mode().shadow {
            self.note(|record| record.requests.extend(requests.iter().cloned()));
            let are_known = requests
                .iter()
                .all(|request| shadow.requests.contains(request));
            return if are_known {
                Ok(())
            } else {
                Err("the address depends on a secret".into())
            };
        }
        if self.any_record(|record| record.has_cluster_secrets) && !self.config().is_from_cluster()
        {
            let mut so_far = Record::default();
            for scope in self.scopes() {
                so_far.add(&scope.record());
            }
            let shadow = render::run(
                self.side(),
                self.catalog(),
                self.job(),
                self.shadow_mode(&so_far),
            );
            if !requests
                .iter()
                .all(|request| shadow.render.record.requests.contains(request))
            {
                self.stop(Halt::Refused);
                let message =
                    "this address may hold a Secret of the cluster, so it is not contacted";
                let help = "give the Secret with `-f` if you trust this content, \
                    or use `--placeholder-secrets`";
                return Err(Diagnostic::new(message).with_help(help));
            }
        }
        self.note(|record| record.requests.extend(requests.iter().cloned()));
        Ok(())
    }
}

/// The text of an object as it stands in the clear. A Secret has none.
pub fn clear_text_of(known: &Known) -> Option<Bytes> {
    let id = &known.object.id;
    if id.is_secret() || id.kind.is_empty() || known.kind.is_some_and(|kind| kind.holds_credentials)
    {
        return None;
    } else if let Some((group, _)) = &known.seal {
        return Some(
            group
                .documents
                .iter()
                .flat_map(|document| document.root.span.bytes())
                .copied()
                .collect(),
        );
    }
    let content = yaml::to_json(&known.object.node, &Preset::KUBERNETES).ok()?;
    Some(yaml::to_yaml(&content, &Preset::KUBERNETES).into())
}
