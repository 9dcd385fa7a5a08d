//! ValidatingAdmissionPolicies and their bindings. An expression is parsed, but its types are not checked.

use super::{selectors, webhooks};
use crate::custom::cel;
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

pub(super) fn policy(object: Field) {
    let spec = object.get("spec").at_least_one_of("validations auditAnnotations");
    spec.get("failurePolicy").not_empty().choice("Fail Ignore");
    spec.get("paramKind").if_set(parameter_kind);
    resources(spec.get("matchConstraints").requires("resourceRules"));
    webhooks::conditions(spec.get("matchConditions"));
    for variable in spec.get("variables").children() {
        let name = variable.get("name").required();
        let is_word = name.text().bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || name.text().starts_with(|first: char| first.is_ascii_digit()) {
            name.fault(Rule::Name, "is not a valid name in CEL");
        }
        expression(variable.get("expression").required());
    }
    for validation in spec.get("validations").children() {
        expression(validation.get("expression").required());
        expression(validation.get("messageExpression"));
        one_line(validation.get("message"));
        validation.get("reason").not_empty().choice("Forbidden Invalid RequestEntityTooLarge");
    }
    for annotation in spec.get("auditAnnotations").max_items(20).unique_by("key").children() {
        annotation.get("key").required().form(&forms::LABEL_VALUE);
        expression(annotation.get("valueExpression").required());
    }
}

pub(super) fn binding(object: Field) {
    let spec = object.get("spec");
    spec.get("policyName").required().form(&forms::SUBDOMAIN);
    resources(spec.get("matchResources"));
    let actions = spec.get("validationActions").required().unique().each_choice("Deny Warn Audit");
    if actions.contains("Deny") && actions.contains("Warn") {
        actions.conflict(&[], "cannot have both `Deny` and `Warn`");
    }
    spec.get("paramRef").if_set(|reference| {
        reference.exactly_one_of("name selector").get("name").form(&forms::PATH_SEGMENT);
        selectors::labels(reference.get("selector"));
        reference.get("parameterNotFoundAction").required().choice("Allow Deny");
    });
}

fn parameter_kind(kind: Field) {
    kind.get("kind").required().form(&forms::KIND);
    let field = kind.get("apiVersion").required();
    let (group, version) = field.text().split_once('/').unwrap_or(("", field.text()));
    if !(group.is_empty() || forms::names::is_subdomain(group)) || !forms::names::is_letter_label(version) {
        field.fault(Rule::Format, "is not a valid group and version");
    }
}

fn resources(matching: Field) {
    webhooks::matching(matching);
    for rule in matching.get("resourceRules").children().chain(matching.get("excludeResourceRules").children()) {
        webhooks::rule(rule);
        rule.get("resourceNames").unique().each(|name| name.form(&forms::PATH_SEGMENT));
    }
}

pub(super) fn expression(field: Field) {
    if field.is_filled() && cel::has_syntax_error(field.text()) {
        field.fault(Rule::Format, "is not a valid CEL expression");
    }
}

pub(super) fn one_line(message: Field) {
    if message.text().trim().contains('\n') {
        message.fault(Rule::Format, "must not have a line break");
    }
}
