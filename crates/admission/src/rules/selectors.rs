//! Selectors of labels and of nodes.

use super::metadata;
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

pub(super) fn labels(selector: Field) {
    metadata::labels(selector.get("matchLabels"));
    for expression in selector.get("matchExpressions").children() {
        expression.get("key").required().form(&forms::LABEL_KEY);
        operator_and_values(expression, "In NotIn Exists DoesNotExist");
        expression.get("values").each(|value| value.form(&forms::LABEL_VALUE));
    }
}

pub(super) fn operator_and_values(expression: Field, operators: &str) {
    let operator = expression.get("operator").required().choice(operators);
    let values = expression.get("values");
    match operator.text() {
        "In" | "NotIn" => _ = values.required(),
        "Gt" | "Lt" => _ = values.required().max_items(1),
        "Exists" | "DoesNotExist" => _ = values.forbidden("with this operator"),
        _ => {}
    }
}

pub(super) fn is_empty(selector: Field) -> bool {
    selector.get("matchLabels").len() + selector.get("matchExpressions").len() == 0
}

/// A workload's selector, which must choose the pods of its own template.
pub(super) fn of_workload(selector: Field, template: Field) {
    labels(selector.required());
    if selector.is_set() && is_empty(selector) {
        selector.report(Rule::Selector, "must select something").depends_on(&[selector]).send();
    }
    matches_template(selector, template);
}

pub(super) fn matches_template(selector: Field, template: Field) {
    let labels = template.at("metadata.labels");
    equal_labels(selector.get("matchLabels"), labels);
    for expression in selector.get("matchExpressions").children() {
        let label = labels.get(expression.get("key").text());
        let is_listed = !label.is_absent() && expression.get("values").contains(label.text());
        let holds = match expression.get("operator").text() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => !label.is_absent(),
            "DoesNotExist" => label.is_absent(),
            _ => true,
        };
        if !holds {
            let report = expression.report(Rule::Selector, "does not hold for the labels of the pod template");
            report.depends_on(&[expression, labels]).send();
        }
    }
}

pub(super) fn equal_labels(wanted: Field, labels: Field) {
    for wanted in wanted.children() {
        let label = labels.get(wanted.key());
        let complaint = match label.is_absent() {
            true => "is not among the labels of the pod template",
            false if label.text() != wanted.text() => "differs from that label in the pod template",
            false => continue,
        };
        wanted.report(Rule::Selector, complaint).depends_on(&[wanted, label]).send();
    }
}

pub(super) fn nodes(selector: Field) {
    for term in selector.get("nodeSelectorTerms").required().children() {
        node_term(term);
        // Only terms that must hold have their values checked.
        if selector.release() >= 33 {
            for expression in term.get("matchExpressions").children() {
                expression.get("values").each(|value| value.form(&forms::LABEL_VALUE));
            }
        }
    }
}

pub(super) fn node_term(term: Field) {
    for expression in term.get("matchExpressions").children() {
        expression.get("key").required().form(&forms::LABEL_KEY);
        operator_and_values(expression, "In NotIn Exists DoesNotExist Gt Lt");
    }
    for expression in term.get("matchFields").children() {
        expression.get("key").required().choice("metadata.name");
        expression.get("operator").required().choice("In NotIn");
        expression.get("values").required().max_items(1).each_form(&forms::SUBDOMAIN);
    }
}
