//! A container's variables, and the fields of its pod that it can read.

use crate::fault::Rule;
use crate::field::Field;
use crate::forms::{self, names};

const FIELDS_FOR_VARIABLES: &str = "metadata.name metadata.namespace metadata.uid spec.nodeName spec.serviceAccountName \
    status.hostIP status.hostIPs status.podIP status.podIPs";
pub(super) const FIELDS_FOR_FILES: &str = "metadata.name metadata.namespace metadata.uid metadata.labels metadata.annotations";
const RESOURCES: &str = "limits.cpu limits.memory limits.ephemeral-storage requests.cpu requests.memory requests.ephemeral-storage";

pub(super) fn check(container: Field) {
    let form = if container.release() < 32 { &forms::OLD_VARIABLE } else { &forms::VARIABLE };
    for variable in container.get("env").children() {
        variable.get("name").required().form(form);
        variable.at_most_one_of("value valueFrom").get("valueFrom").if_set(value_source);
    }
    for source in container.get("envFrom").children() {
        source.exactly_one_of("configMapRef secretRef").get("prefix").form(form);
        for key in ["configMapRef", "secretRef"] {
            source.get(key).if_set(|reference| prefix_of_name(reference.get("name")));
        }
    }
}

/// Here the server lets a name end in a dash.
fn prefix_of_name(name: Field) {
    let stem = name.required().text().strip_suffix('-');
    if !stem.is_some_and(|stem| names::is_subdomain(&format!("{stem}a"))) {
        name.form(&forms::SUBDOMAIN);
    }
}

fn value_source(source: Field) {
    if !source.get("fileKeyRef").is_set() {
        source.exactly_one_of("configMapKeyRef secretKeyRef fieldRef resourceFieldRef");
    }
    for key in ["configMapKeyRef", "secretKeyRef"] {
        source.get(key).if_set(|reference| {
            reference.get("name").required().form(&forms::SUBDOMAIN);
            reference.get("key").required().form(&forms::DATA_KEY);
        });
    }
    source.get("fieldRef").if_set(|reference| field_reference(reference, FIELDS_FOR_VARIABLES));
    source.get("resourceFieldRef").if_set(resource_reference);
}

pub(super) fn field_reference(reference: Field, allowed: &str) {
    reference.get("apiVersion").choice("v1");
    let path = reference.get("fieldPath").required();
    let subscript = path.text().strip_suffix("']").and_then(|text| text.split_once("['"));
    let is_valid_key = match subscript {
        Some(("metadata.labels", key)) => names::is_qualified(key),
        Some(("metadata.annotations", key)) => (forms::ANNOTATION_KEY.fits)(key),
        // The old name of `spec.nodeName`.
        None if path.text() == "spec.host" && allowed == FIELDS_FOR_VARIABLES => return,
        _ => {
 path.choice(allowed);
 return;
 }
    };
    if !is_valid_key {
        path.fault(Rule::Label, "has an invalid key in its brackets");
    }
}

pub(super) fn resource_reference(reference: Field) {
    let resource = reference.get("resource").required();
    if !resource.text().starts_with("limits.hugepages-") && !resource.text().starts_with("requests.hugepages-") {
        resource.choice(RESOURCES);
    }
    let units = match resource.text().ends_with(".cpu") {
        true => "1m 1",
        false => "1 1k 1M 1G 1T 1P 1E 1Ki 1Mi 1Gi 1Ti 1Pi 1Ei",
    };
    let divisor = reference.get("divisor");
    if divisor.quantity().is_some_and(|amount| amount != 0)
        && !units.split(' ').any(|unit| forms::quantity::parse(unit) == divisor.quantity())
    {
        let complaint = format!("must be {}", crate::checks::alternatives(units.split(' ')));
        divisor.report(Rule::Choice, &complaint).depends_on(&[resource]).send();
    }
}
