//! An object cannot be made in a namespace that does not exist.

use std::collections::BTreeSet;

use base::{Diagnostic, did_you_mean};
use engine::{Destination, Results};

use super::{Applied, may_be_any};
use crate::finding::Finding;
use crate::rules;

const IN_EVERY_CLUSTER: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

pub fn findings<'r>(applied: &[Applied<'_, 'r>], results: &'r Results) -> Vec<Finding<'r>> {
    let made = made(applied, results);
    let mut reported = BTreeSet::new();
    let mut findings = Vec::new();
    for own in applied {
        let name = &own.id.namespace;
        let key = (own.destination.clone(), name.clone());
        if name.is_empty()
            || IN_EVERY_CLUSTER.contains(&name.as_str())
            || made.contains(&key)
            || may_be_any(name)
            // The other objects of that owner would only say the same.
            || !reported.insert((key, own.output.owner()))
        {
            continue;
        }
        let others = made.iter().filter(|(home, _)| home == own.destination);
        let warning = Diagnostic::new(format!("nothing makes the namespace `{name}`"))
            .with_optional_help(did_you_mean(name, others.map(|(_, other)| other)));
        let metadata = own.object.node.get("metadata");
        let field = metadata.and_then(|metadata| metadata.get("namespace"));
        let span = field.map_or_else(|| own.object.kind_span(), |field| field.span.clone());
        findings.push(Finding {
            names: vec![name.clone()],
            ..Finding::new(rules::UNKNOWN_NAMESPACE, warning, Some(own.output)).at(&own.id, span)
        });
    }
    findings
}

fn made(applied: &[Applied], results: &Results) -> BTreeSet<(Destination, String)> {
    let namespaces = applied
        .iter()
        .filter(|it| it.id.group.is_empty() && it.id.kind == "Namespace");
    let mut made: BTreeSet<_> = namespaces
        .map(|it| (it.destination.clone(), it.id.name.clone()))
        .collect();
    for object in results.given_objects() {
        // The tree starts from the objects of a controller that is installed, so their namespaces are there.
        if results.session().registry.kind_of(&object.id).is_some() {
            made.insert((None, object.id.namespace.clone()));
        } else if object.id.group.is_empty() && object.id.kind == "Namespace" {
            made.insert((None, object.id.name.clone()));
        }
    }
    for output in &results.outputs {
        if let Some((rules, destination)) = results.deployment(output) {
            let own = rules.made_namespaces().into_iter();
            made.extend(own.map(|name| (destination.clone(), name)));
        }
    }
    made
}
