//! Pods, and the templates of pods.

mod containers;
mod environment;
mod mounts;
mod probes;
pub(super) mod scheduling;
mod security;
mod volumes;

use super::{metadata, resources};
use crate::checks::no_repeats;
use crate::fault::Rule;
use crate::field::Field;
use crate::forms::{self, names};

const MAX_SEARCH_BYTES: usize = 2048;

pub(super) fn pod(pod: Field) {
    let spec = pod.get("spec");
    annotations(pod.at("metadata.annotations"), spec);
    pod_spec(spec);
    for image in all_containers(spec).map(|container| container.get("image")) {
        if image.text().trim() != image.text() {
            image.fault(Rule::Format, "must not start or end with a space");
        }
    }
    if spec.get("schedulingGates").is_filled() {
        spec.get("nodeName").forbidden("together with `schedulingGates`");
    }
}

pub(super) fn template(template: Field) {
    metadata::labels_and_annotations(template.get("metadata"));
    annotations(template.at("metadata.annotations"), template.get("spec"));
    pod_spec(template.get("spec"));
}

fn all_containers(spec: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    spec.get("containers").children().chain(spec.get("initContainers").children())
}

/// Reports `field` unless the pod has a container with this name.
pub(super) fn names_container(field: Field, name: &str, spec: Field) {
    if !all_containers(spec).any(|container| container.get("name").text() == name) {
        let report = field.report(Rule::Reference, "names no container of the pod");
        report.depends_on(&[spec.get("containers"), spec.get("initContainers")]).send();
    }
}

fn pod_spec(spec: Field) {
    spec.get("containers").required().each(|container| containers::main(container, spec));
    spec.get("initContainers").each(|container| containers::init(container, spec));
    no_repeats(all_containers(spec).map(|container| container.get("name")));
    containers::host_ports(spec);
    spec.get("ephemeralContainers").forbidden("in a new pod");
    volumes::check(spec.get("volumes"));
    scheduling::check(spec);
    security::pod(spec);
    dns(spec);

    spec.get("restartPolicy").choice("Always OnFailure Never");
    spec.get("activeDeadlineSeconds").within(1..=i32::MAX.into());
    let account = spec.get("serviceAccountName").form(&forms::SUBDOMAIN);
    if !account.is_filled() {
        spec.get("serviceAccount").form(&forms::SUBDOMAIN);
    }
    spec.get("runtimeClassName").not_empty().form(&forms::SUBDOMAIN);
    spec.get("readinessGates").each(|gate| gate.get("conditionType").required().form(&forms::QUALIFIED));
    resources::list(spec.get("overhead"));
    if spec.release() >= 34 {
        shared_resources(spec);
        claims(spec.get("resourceClaims"));
    }
}

fn shared_resources(spec: Field) {
    let shared = spec.get("resources");
    resources::requirements(shared);
    shared.get("claims").forbidden("for a whole pod");
    for entry in shared.get("limits").children().chain(shared.get("requests").children()) {
        if !matches!(entry.key(), "cpu" | "memory") && !entry.key().starts_with("hugepages-") {
            entry.forbidden("for a whole pod");
        }
    }
    let amounts = |list, name| spec.get("containers").children().map(move |it| it.get("resources").get(list).get(name));
    for request in shared.get("requests").children() {
        let needed = amounts("requests", request.key()).filter_map(Field::quantity).fold(0, i128::saturating_add);
        if request.quantity().is_some_and(|amount| amount < needed) {
            request.conflict(&[], "is less than the containers request together");
        }
    }
    for limit in shared.get("limits").children().filter(|limit| limit.quantity().is_some()) {
        for own in amounts("limits", limit.key()).filter(|own| own.quantity() > limit.quantity()) {
            own.conflict(&[], "is more than the limit of the whole pod");
        }
    }
}

fn claims(claims: Field) {
    for claim in claims.unique_by("name").children() {
        claim.get("name").required().form(&forms::DNS_LABEL);
        claim.exactly_one_of("resourceClaimName resourceClaimTemplateName");
        claim.get("resourceClaimName").not_empty().form(&forms::SUBDOMAIN);
        claim.get("resourceClaimTemplateName").not_empty().form(&forms::SUBDOMAIN);
    }
}

fn dns(spec: Field) {
    // A StatefulSet sets both itself.
    if spec.root().get("kind").text() != "StatefulSet" {
        spec.get("hostname").form(&forms::DNS_LABEL);
        spec.get("subdomain").form(&forms::DNS_LABEL);
    }
    for alias in spec.get("hostAliases").children() {
        alias.get("ip").required().form(&forms::IP);
        alias.get("hostnames").each_form(&forms::SUBDOMAIN);
    }
    let config = spec.get("dnsConfig");
    if spec.get("dnsPolicy").choice("ClusterFirst ClusterFirstWithHostNet Default None").text() == "None" {
        config.requires("nameservers");
    }
    config.get("nameservers").max_items(3).each_form(&forms::IP);
    config.get("options").each(|option| option.requires("name"));
    let searches = config.get("searches").max_items(32);
    if searches.children().map(|domain| domain.text().len() + 1).sum::<usize>() > MAX_SEARCH_BYTES + 1 {
        searches.fault(Rule::Range, "is longer than 2048 bytes in all");
    }
    for domain in searches.children() {
        let text = domain.required().text();
        let name = text.strip_suffix('.').unwrap_or(text);
        let is_allowed_now = spec.release() >= 33 && (text == "." || names::is_subdomain(&name.replace('_', "a")));
        if !names::is_subdomain(name) && !is_allowed_now {
            domain.form(&forms::SUBDOMAIN);
        }
    }
}

/// Those that the server itself reads.
fn annotations(annotations: Field, spec: Field) {
    for annotation in annotations.children() {
        let text = annotation.text();
        if let Some(name) = annotation.key().strip_prefix("container.apparmor.security.beta.kubernetes.io/") {
            names_container(annotation, name, spec);
            if !text.starts_with("localhost/") {
                annotation.choice("runtime/default unconfined localhost/NAME");
            }
        } else if annotation.key() == "seccomp.security.alpha.kubernetes.io/pod"
            || annotation.key().starts_with("container.seccomp.security.alpha.kubernetes.io/")
        {
            if !text.starts_with("localhost/") {
                annotation.required().choice("runtime/default docker/default unconfined localhost/NAME");
            }
        } else if annotation.key() == "controller.kubernetes.io/pod-deletion-cost" && text.parse::<i32>().is_err() {
            annotation.fault(Rule::Format, "must hold a whole number");
        }
    }
}
