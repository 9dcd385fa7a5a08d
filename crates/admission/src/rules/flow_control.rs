//! FlowSchemas and PriorityLevelConfigurations.

use super::webhooks::wildcard_alone;
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

pub(super) fn flow_schema(object: Field) {
    let spec = object.get("spec");
    let least = if object.at("metadata.name").text() == "exempt" { 1 } else { 2 };
    spec.get("matchingPrecedence").unless_zero(|it| it.within(least..=10000));
    spec.at("priorityLevelConfiguration.name").required().form(&forms::SUBDOMAIN);
    spec.get("distinguisherMethod").if_set(|method| method.get("type").required().choice("ByUser ByNamespace"));
    for rule in spec.get("rules").children() {
        rule.get("subjects").required().each(subject);
        rule.at_least_one_of("resourceRules nonResourceRules").get("resourceRules").each(resource_rule);
        for rule in rule.get("nonResourceRules").children() {
            verbs(rule);
            let urls = rule.get("nonResourceURLs").required();
            wildcard_alone(urls, "*");
            if !urls.contains("*") {
                urls.each_form(&forms::ABSOLUTE_PATH).each(url);
            }
        }
    }
}

fn url(url: Field) {
    if url.text().strip_suffix("/*").unwrap_or(url.text()).contains(['*', ' ']) {
        url.fault(Rule::Format, "can have no space, and a wildcard only as its last part");
    }
}

fn subject(subject: Field) {
    let kind = subject.get("kind").required().choice("ServiceAccount User Group");
    for (name, key) in [("ServiceAccount", "serviceAccount"), ("User", "user"), ("Group", "group")] {
        let details = subject.get(key).only_with(kind, "", name);
        if kind.text() == name {
            details.requires("name");
        }
    }
    subject.get("serviceAccount").if_set(|account| {
        account.get("namespace").required().form(&forms::DNS_LABEL);
        if account.get("name").text() != "*" {
            account.get("name").form(&forms::SUBDOMAIN);
        }
    });
}

fn verbs(rule: Field) {
    let verbs = rule.get("verbs").required();
    wildcard_alone(verbs.each_choice("get list watch create update patch delete deletecollection proxy *"), "*");
}

fn resource_rule(rule: Field) {
    verbs(rule);
    wildcard_alone(rule.get("apiGroups").required(), "*");
    wildcard_alone(rule.get("resources").required(), "*");
    let namespaces = rule.get("namespaces");
    if !rule.get("clusterScope").is_true() && rule.get("clusterScope").is_certain() {
        namespaces.required();
    }
    wildcard_alone(namespaces, "*");
    if !namespaces.contains("*") {
        namespaces.each_form(&forms::DNS_LABEL);
    }
}

pub(super) fn priority_level(object: Field) {
    let spec = object.get("spec");
    let kind = spec.get("type").required().choice("Limited Exempt");
    if kind.text() == "Exempt" && object.at("metadata.name").text() != "exempt" {
        kind.conflict(&[], "can be `Exempt` only in the level that is named `exempt`");
    }
    spec.get("exempt").only_with(kind, "", "Exempt");
    let limited = spec.get("limited").only_with(kind, "", "Limited");
    if kind.text() != "Limited" {
        return;
    }
    limited.get("nominalConcurrencyShares").at_least(0);
    limited.get("lendablePercent").within(0..=100);
    limited.get("borrowingLimitPercent").at_least(0);
    let response = limited.at("limitResponse.type").required().choice("Queue Reject");
    let queuing = limited.at("limitResponse.queuing").only_with(response, "", "Queue").each(|number| number.at_least(0));
    if response.text() == "Queue" {
        queuing.required();
    }
    let number = |key, default| queuing.get(key).int().filter(|number| *number != 0).unwrap_or(default);
    if number("handSize", 8) > number("queues", 64) {
        queuing.conflict(&[queuing], "must not have a `handSize` above its `queues`");
    }
}
