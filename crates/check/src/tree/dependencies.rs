//! A controller waits for ever for a dependency that does not exist.

use std::collections::BTreeSet;

use base::{Diagnostic, did_you_mean};
use engine::{Destination, Results};
use k8s::Identity;

use super::may_be_any;
use crate::batch::Batch;
use crate::finding::Finding;
use crate::rules;

pub fn findings<'r>(batches: &[Batch<'r>], results: &'r Results) -> Vec<Finding<'r>> {
    let rendered = results.outputs.iter().map(|it| (it.home(), it.owner()));
    let given = results.given_objects().map(|object| (&None, &object.id));
    let known: BTreeSet<_> = rendered.chain(given).collect();
    let mut findings = Vec::new();
    for (batch, own) in batches.iter().flat_map(Batch::each) {
        let Some(controller) = results.session().registry.controller_of(&own.id) else {
            continue;
        };
        let output = batch.output.map(|(output, _)| output);
        for dependency in controller.links(own).depends_on {
            // An object of an input file may leave its namespace to `-n`.
            let default = results.session().config.namespace.as_deref();
            let id = dependency
                .value
                .or_in_namespace(default.unwrap_or("default"));
            if known.contains(&(batch.destination(), &id)) || may_be_any(&id.name) {
                continue;
            }
            let warning = Diagnostic::new(format!("this depends on {id}, which nothing makes"))
                .with_optional_help(hint(&id, batch.destination(), &known));
            findings.push(Finding {
                names: vec![id.name, id.namespace],
                ..Finding::new(rules::UNKNOWN_DEPENDENCY, warning, output)
                    .at(&own.id, dependency.span)
            });
        }
    }
    findings
}

fn hint(
    wanted: &Identity,
    destination: &Destination,
    known: &BTreeSet<(&Destination, &Identity)>,
) -> Option<String> {
    let peers = known.iter().filter(|(home, id)| {
        *home == destination && id.kind == wanted.kind && id.group == wanted.group
    });
    let peers: Vec<_> = peers.map(|(_, id)| *id).collect();
    match peers.iter().find(|id| id.name == wanted.name) {
        Some(elsewhere) => Some(format!(
            "there is one in the namespace `{}`",
            elsewhere.namespace
        )),
        None => did_you_mean(&wanted.name, peers.iter().map(|id| &id.name)),
    }
}
