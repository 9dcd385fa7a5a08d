//! Has each object judged as an API server would.

use admission::{Fault, Validator, Verdict};
use base::Diagnostic;
use engine::Results;
use k8s::{Identity, Object};
use manifest::Step;

use crate::batch::Batch;
use crate::definitions::Validators;
use crate::finding::Finding;
use crate::rules::{self, Rule};
use crate::{Examination, renders};

/// Handing out single objects would cost the threads more than it evens out.
const OBJECTS_A_TURN: usize = 16;

pub fn judge_all<'r>(
    batches: &[Batch<'r>],
    validators: &Validators,
    latest: Option<&Validator>,
    examination: &mut Examination<'r>,
) {
    let turns: Vec<_> = batches
        .iter()
        .flat_map(|batch| {
            batch
                .objects
                .chunks(OBJECTS_A_TURN)
                .map(move |it| (batch, it))
        })
        .collect();
    let results = examination.results;
    let judged = results
        .session()
        .parallel_map(&turns, false, |(batch, objects)| {
            let validator = &validators[batch.destination()];
            let judged = objects.iter().map(|it| judge(it, batch, validator, latest));
            let mut judged: Vec<_> = judged.collect();
            if is_generated(batch, results) {
                for finding in judged.iter_mut().flat_map(|(_, findings)| findings) {
                    finding.is_error = false;
                }
            }
            judged
        });
    let objects = batches.iter().flat_map(|batch| &batch.objects);
    let counts = &mut examination.counts;
    for (object, (has_schema, findings)) in objects.zip(judged.into_iter().flatten()) {
        if has_schema {
            counts.checked += 1;
        } else {
            let kind = (object.id.kind.clone(), object.api_version.clone());
            *counts.without_schema.entry(kind).or_default() += 1;
        }
        examination.findings.extend(findings);
    }
}

/// Whether a plain manifest has made further inputs. The server takes that manifest, whatever is wrong with those.
fn is_generated(batch: &Batch, results: &Results) -> bool {
    let is_input = |object: &Object| results.session().registry.kind_of(&object.id).is_some();
    batch.output.is_some_and(|(output, _)| {
        batch.objects.iter().all(|object| is_input(object))
            && renders::is_plain_manifest(output, results)
    })
}

/// Gives whether the object has a schema, and its findings.
fn judge<'r>(
    object: &Object,
    batch: &Batch<'r>,
    validator: &Validator,
    latest: Option<&Validator>,
) -> (bool, Vec<Finding<'r>>) {
    let output = batch.output.map(|(output, _)| output);
    if let Some(error) = lack_of_kind(object) {
        let finding = Finding::new(rules::NO_KIND, error, output);
        return (true, vec![finding.at(&object.id, object.node.span.clone())]);
    }
    let (has_schema, mut faults) = match validator.judge(&object.node) {
        Verdict::Checked(faults) => (true, faults),
        Verdict::NoSchema => (false, Vec::new()),
    };
    if let Some(latest) = latest {
        excuse_later_api(&mut faults, object, latest);
    }
    let of_fault = |fault: Fault| {
        let rule = Rule {
            name: fault.rule,
            is_error: fault.is_error,
        };
        let diagnostic = Diagnostic::new(fault.message).with_optional_help(fault.help);
        let keys = fault.path.0.into_iter().filter_map(|step| match step {
            Step::Key(key) => Some(key),
            _ => None,
        });
        Finding {
            keys: keys.collect(),
            ..Finding::new(rule, diagnostic, output).at(&as_written(object), fault.span)
        }
    };
    let mut findings: Vec<_> = faults.into_iter().map(of_fault).collect();
    if let Some((output, product)) = batch.output {
        for lint in product.rules.lints(object) {
            findings.extend(renders::of_lint(&lint, output).map(|finding| Finding {
                object: Some(object.id.clone()),
                ..finding
            }));
        }
    }
    (has_schema, findings)
}

/// An API that only a later Kubernetes serves is a warning, since nothing says that the cluster is too old for it.
fn excuse_later_api(faults: &mut [Fault], object: &Object, latest: &Validator) {
    let is_unserved = |fault: &Fault| fault.rule == "unserved-api";
    if let Some(fault) = faults.iter_mut().find(|it| it.is_error && is_unserved(it))
        && let Verdict::Checked(later) = latest.judge(&object.node)
        && !later.iter().any(is_unserved)
    {
        fault.is_error = false;
        fault.help = Some("give your cluster's version with `--kube-version`".into());
    }
}

/// The engine and kustomize put objects into a namespace, whether or not their kind has any.
fn as_written(object: &Object) -> Identity {
    let mut id = object.id.clone();
    let is_written = !object.node.text_at(&["metadata", "namespace"]).is_empty();
    if !k8s::is_namespaced_built_in(&id).unwrap_or(is_written) {
        id.namespace.clear();
    }
    id
}

fn lack_of_kind(object: &Object) -> Option<Diagnostic> {
    if !object.node.is_map() {
        Some("this document is not a Kubernetes object".into())
    } else if object.id.kind.is_empty() {
        Some("this object has no `kind`".into())
    } else if object.api_version.is_empty() {
        Some("this object has no `apiVersion`".into())
    } else {
        None
    }
}
