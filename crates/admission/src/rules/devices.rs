//! The classes of devices, and the claims for them.

use super::{metadata, policies};
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

const MAX_ITEMS: usize = 32;

pub(super) fn class(object: Field) {
    selectors(object.get("spec"));
    object.at("spec.config").max_items(MAX_ITEMS).each(configuration);
}

pub(super) fn claim_template(object: Field) {
    metadata::only_labels_and_annotations(object.at("spec.metadata"));
    claim(object.get("spec"));
}

pub(super) fn claim(object: Field) {
    let devices = object.at("spec.devices");
    for request in named(devices.get("requests").max_items(MAX_ITEMS)).children() {
        request.exactly_one_of("exactly firstAvailable").get("exactly").if_set(wanted);
        named(request.get("firstAvailable").max_items(8)).each(wanted);
    }
    devices.get("config").max_items(MAX_ITEMS).each(configuration);
    for user in devices.get("config").children().chain(devices.get("constraints").children()) {
        user.get("requests").unique().each(|name| names_request(name.required(), devices.get("requests")));
    }
    for constraint in devices.get("constraints").max_items(MAX_ITEMS).children() {
        constraint.at_least_one_of("matchAttribute distinctAttribute");
        let attribute = constraint.get("matchAttribute");
        if attribute.is_set() && !attribute.text().contains('/') {
            attribute.fault(Rule::Name, "needs a domain, as in `example.com/name`");
        }
    }
}

/// `REQUEST`, or `REQUEST/ALTERNATIVE`.
fn names_request(name: Field, requests: Field) {
    let wanted = name.text().split('/').next().unwrap_or_default();
    if !requests.children().any(|request| request.get("name").text() == wanted) {
        name.report(Rule::Reference, "names none of the claim's `requests`").depends_on(&[requests]).send();
    }
}

fn named(list: Field) -> Field {
    list.unique_by("name").each(|item| item.get("name").required().form(&forms::DNS_LABEL))
}

fn wanted(request: Field) {
    request.get("deviceClassName").required().form(&forms::SUBDOMAIN);
    selectors(request);
    let mode = request.get("allocationMode").choice("ExactCount All");
    request.get("count").unless_zero(|count| count.at_least(1).only_with(mode, "ExactCount", "ExactCount"));
}

fn selectors(owner: Field) {
    let selectors = owner.get("selectors").max_items(MAX_ITEMS);
    selectors.each(|selector| policies::expression(selector.at("cel.expression").required()));
}

fn configuration(configuration: Field) {
    configuration.get("opaque").requires("driver parameters").get("driver").form(&forms::DRIVER);
}
