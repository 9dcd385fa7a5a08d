//! Two owners of one object undo each other's changes, and either may delete it.

use std::collections::HashMap;

use base::Diagnostic;
use engine::{Output, Registry, Role};

use super::Applied;
use crate::finding::Finding;
use crate::rules;

pub fn findings<'r>(applied: &[Applied<'_, 'r>], registry: &Registry) -> Vec<Finding<'r>> {
    // A bootstrap is applied once by hand, and then the objects that it holds take the rest over.
    let takes_over = |output: &Output, input: &Output| {
        let kind = registry.kind_of(output.owner());
        input.is_input() && kind.is_some_and(|kind| kind.role == Role::Producer)
    };
    let mut firsts = HashMap::new();
    let mut findings = Vec::new();
    for own in applied {
        if own.is_shared || own.id.name.is_empty() {
            continue;
        }
        let first: &mut &Applied = firsts.entry((own.destination, &own.id)).or_insert(own);
        if takes_over(own.output, first.output) {
            *first = own;
        }
        let first = *first;
        // One `kubectl apply` takes all the input files.
        let are_both_files = first.output.is_input_file() && own.output.is_input_file();
        if first.output.owner() == own.output.owner()
            || are_both_files
            || takes_over(first.output, own.output)
        {
            continue;
        }
        let owners = [first.output.owner(), own.output.owner()];
        let message = format!("{} has two owners: {} and {}", own.id, owners[0], owners[1]);
        let error =
            Diagnostic::new(message).with_help("leave it to one of them, or rename one copy");
        findings.push(Finding {
            related: Some((
                "the first copy is at",
                first.output,
                first.object.kind_span(),
            )),
            names: vec![own.id.name.clone(), own.id.namespace.clone()],
            ..Finding::new(rules::TWO_OWNERS, error, Some(own.output))
                .at(&own.id, own.object.kind_span())
        });
    }
    findings
}
