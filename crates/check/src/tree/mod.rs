//! The rules that look across objects, which no API server can.

mod dependencies;
mod namespaces;
mod owners;

use std::collections::HashSet;

use base::Diagnostic;
use engine::{Choice, Destination, Output, Results, Role};
use k8s::{Identity, Object};

use crate::batch::Batch;
use crate::finding::Finding;
use crate::rules;

/// An object that an owner applies.
struct Applied<'a, 'r> {
    /// The identity has no namespace if its kind has none, whatever the object says.
    id: Identity,
    object: &'a Object,
    output: &'r Output,
    destination: &'r Destination,
    is_shared: bool,
}

pub fn findings<'r>(batches: &[Batch<'r>], results: &'r Results) -> Vec<Finding<'r>> {
    let config = &results.session().config;
    // Without the controllers' rules, objects lack their namespaces.
    if !config.is_deployed() || batches.iter().all(|batch| batch.output.is_none()) {
        return Vec::new();
    }
    let applied = applied(batches);
    let mut findings = owners::findings(&applied, &results.session().registry);
    if matches!(config.choice, Choice::All) && !results.outputs.iter().any(hides_a_part) {
        findings.extend(unapplied_files(results));
        if config.recursive {
            findings.extend(dependencies::findings(batches, results));
            findings.extend(namespaces::findings(&applied, results));
        }
    }
    findings
}

/// A chart seldom holds what these rules look for, and in many runs one cannot be fetched.
fn hides_a_part(output: &Output) -> bool {
    output.result().is_err() && output.role() != Some(Role::Chart)
}

fn applied<'a, 'r>(batches: &'a [Batch<'r>]) -> Vec<Applied<'a, 'r>> {
    let objects = batches.iter().flat_map(|batch| &batch.objects);
    let cluster_kinds: HashSet<_> = objects
        .filter_map(|object| k8s::defined_kind(&object.node))
        .filter_map(|(kind, is_namespaced)| (!is_namespaced).then_some(kind))
        .collect();
    let mut applied = Vec::new();
    for batch in batches {
        let Some((output, product)) = batch.output else {
            continue;
        };
        for object in &batch.objects {
            let mut id = object.id.clone();
            let is_namespaced = k8s::is_namespaced_built_in(&id)
                .unwrap_or_else(|| !cluster_kinds.contains(&id.only_kind()));
            if !is_namespaced {
                id.namespace.clear();
            }
            applied.push(Applied {
                id,
                object,
                output,
                destination: &product.destination,
                is_shared: product.rules.shares(object),
            });
        }
    }
    applied
}

fn unapplied_files<'r>(results: &Results) -> impl Iterator<Item = Finding<'r>> {
    let strays = results.stray_manifests().into_iter();
    strays.map(|(object, listing)| {
        let file = object.node.span.source.name();
        let warning = Diagnostic::new(format!("nothing applies `{file}`"))
            .with_help(format!("list it in `{listing}`, or remove it"));
        Finding::new(rules::UNAPPLIED_FILE, warning, None).at(&object.id, object.kind_span())
    })
}

/// A placeholder may stand for any name.
fn may_be_any(name: &str) -> bool {
    (0..name.len()).any(|at| stage::Placeholders::is_one(&name.as_bytes()[at..]))
}
