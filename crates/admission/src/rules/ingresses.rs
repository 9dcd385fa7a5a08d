//! Ingresses and their classes.

use crate::fault::Rule;
use crate::field::Field;
use crate::forms::{self, addresses};

pub(super) fn ingress(object: Field) {
    let spec = object.get("spec").at_least_one_of("rules defaultBackend");
    spec.get("defaultBackend").if_set(backend);
    let class = spec.get("ingressClassName").not_empty().form(&forms::SUBDOMAIN);
    let annotation = object.at("metadata.annotations").get("kubernetes.io/ingress.class");
    if class.is_set() && !annotation.is_absent() && annotation.text() != class.text() {
        annotation.conflict(&[class], "differs from `spec.ingressClassName`");
    }
    for rule in spec.get("rules").children() {
        let host = rule.get("host").form(&forms::HOST);
        if addresses::parse_ip(host.text()).is_some() {
            host.fault(Rule::Format, "must be a name, and not an IP address");
        }
        rule.get("http").if_set(|http| http.get("paths").required().each(path));
    }
    for tls in spec.get("tls").children() {
        tls.get("hosts").each_form(&forms::HOST);
        tls.get("secretName").form(&forms::SUBDOMAIN);
    }
}

fn path(entry: Field) {
    let kind = entry.get("pathType").required().choice("Exact Prefix ImplementationSpecific");
    let path = entry.get("path").form(&forms::ABSOLUTE_PATH);
    if matches!(kind.text(), "Exact" | "Prefix") {
        let text = path.required().text();
        let is_unclean = ["//", "/./", "/../", "%2f", "%2F"].iter().any(|part| text.contains(part));
        if is_unclean || text.ends_with("/.") || text.ends_with("/..") {
            path.fault(Rule::Format, "must not have an empty part, a `.` or `..`, or an encoded slash");
        }
    }
    backend(entry.get("backend"));
}

fn backend(backend: Field) {
    backend.exactly_one_of("service resource").get("resource").if_set(reference);
    backend.get("service").if_set(|service| {
        let form = if service.release() < 36 { &forms::LETTER_LABEL } else { &forms::DNS_LABEL };
        service.get("name").required().form(form);
        let port = service.get("port");
        let name = port.get("name").form(&forms::PORT_NAME);
        if port.get("number").int() != Some(0) {
            port.exactly_one_of("number name").get("number").port();
        } else if !name.is_filled() {
            port.get("number").port();
        }
    });
}

fn reference(reference: Field) {
    reference.get("apiGroup").not_empty().form(&forms::SUBDOMAIN);
    for key in ["kind", "name"] {
        reference.get(key).required().form(&forms::PATH_SEGMENT);
    }
}

pub(super) fn class(object: Field) {
    object.at("spec.controller").required().max_length(250).form(&forms::DOMAIN_PATH);
    object.at("spec.parameters").if_set(|parameters| {
        reference(parameters);
        let scope = parameters.get("scope").not_empty().choice("Cluster Namespace");
        let namespace = parameters.get("namespace").only_with(scope, "Cluster", "Namespace");
        if scope.text() == "Namespace" {
            namespace.required().form(&forms::DNS_LABEL);
        }
    });
}
