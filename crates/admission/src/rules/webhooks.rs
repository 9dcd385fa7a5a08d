//! Admission webhooks, and what they share with policies and with the conversion of custom kinds.

use go::url::Url;

use super::{policies, selectors};
use crate::fault::Rule;
use crate::field::Field;
use crate::forms::{self, names};

pub(super) fn configuration(object: Field) {
    for webhook in object.get("webhooks").unique_by("name").children() {
        webhook.get("name").required().form(&forms::DOTTED_NAME);
        webhook.get("rules").each(rule);
        matching(webhook);
        client(webhook.get("clientConfig"));
        review_versions(webhook.get("admissionReviewVersions"));
        conditions(webhook.get("matchConditions"));
        webhook.get("failurePolicy").not_empty().choice("Fail Ignore");
        webhook.get("sideEffects").required().choice("None NoneOnDryRun");
        webhook.get("reinvocationPolicy").not_empty().choice("Never IfNeeded");
        webhook.get("timeoutSeconds").within(1..=30);
    }
}

pub(super) fn matching(owner: Field) {
    owner.get("matchPolicy").not_empty().choice("Exact Equivalent");
    selectors::labels(owner.get("namespaceSelector"));
    selectors::labels(owner.get("objectSelector"));
}

pub(super) fn conditions(conditions: Field) {
    for condition in conditions.max_items(64).unique_by("name").children() {
        condition.get("name").required().form(&forms::QUALIFIED);
        policies::expression(condition.get("expression").required());
    }
}

pub(super) fn rule(rule: Field) {
    wildcard_alone(rule.get("operations").required().each_choice("CREATE UPDATE DELETE CONNECT *"), "*");
    wildcard_alone(rule.get("apiGroups").required(), "*");
    wildcard_alone(rule.get("apiVersions").required().each(Field::required), "*");
    rule.get("scope").not_empty().choice("Cluster Namespaced *");
    let resources = rule.get("resources").required().each(Field::required);
    wildcard_alone(resources, "*/*");
    // The server sees an overlap only where the wildcard comes first.
    let mut wildcards = Vec::new();
    for resource in resources.children() {
        let (name, part) = resource.text().split_once('/').unwrap_or((resource.text(), ""));
        if wildcards.contains(&(name, "*")) && !part.is_empty() || wildcards.contains(&("*", part)) && !part.is_empty() {
            resource.conflict(&[], "is covered by a wildcard before it");
        } else if name == "*" || part == "*" {
            wildcards.push((name, part));
        }
    }
    let last_plain = resources.children().filter(|resource| !resource.text().contains('/')).last();
    if let Some(resource) = last_plain.filter(|resource| resource.text() != "*" && resources.contains("*")) {
        resource.conflict(&[], "is covered by a wildcard before it");
    }
}

pub(super) fn wildcard_alone(list: Field, wildcard: &str) {
    if list.len() > 1 && list.contains(wildcard) {
        list.conflict(&[], &format!("cannot have another item beside `{wildcard}`"));
    }
}

pub(super) fn review_versions(versions: Field) {
    versions.required().unique().each_form(&forms::LETTER_LABEL);
    if !versions.contains("v1") && !versions.contains("v1beta1") {
        versions.report(Rule::Choice, "must have `v1` or `v1beta1`").depends_on(&[versions]).send();
    }
}

pub(super) fn client(client: Field) {
    let url = client.exactly_one_of("service url").get("url").not_empty();
    let is_plain_https =
        |url: Url| url.scheme == "https" && !url.host.is_empty() && url.userinfo.is_empty() && url.query.is_empty() && url.fragment.is_empty();
    if url.is_filled() && !Url::parse(url.text()).is_ok_and(is_plain_https) {
        url.fault(Rule::Format, "must be an `https://` URL without a user, a query or a fragment");
    }
    client.get("service").if_set(|service| {
        service.requires("name namespace").get("port").port();
        let path = service.get("path").form(&forms::ABSOLUTE_PATH);
        let inner = path.text().strip_prefix('/').unwrap_or_default();
        if !inner.is_empty() && !inner.strip_suffix('/').unwrap_or(inner).split('/').all(names::is_subdomain) {
            path.fault(Rule::Format, "must have only lower-case letters, digits, `-` and `.` between its slashes");
        }
    });
}
