//! Containers and their ports.

use foldhash::HashSet;

use super::{environment, mounts, probes, security};
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;
use crate::rules::{PROTOCOLS, resources};

pub(super) fn main(container: Field, pod: Field) {
    common(container, pod);
    probes::check(container, pod);
    // From 1.34 the server takes any policy here, and a gate gives it a meaning.
    if container.release() < 34 {
        container.get("restartPolicy").forbidden("outside an init container");
    }
}

pub(super) fn init(container: Field, pod: Field) {
    common(container, pod);
    let policy = container.get("restartPolicy");
    if container.release() < 34 {
        policy.choice("Always");
    }
    for path in ["lifecycle.postStart", "lifecycle.preStop", "livenessProbe", "readinessProbe", "startupProbe"] {
        container.at(path).only_with(policy, "", "Always");
    }
    if policy.text() == "Always" {
        probes::check(container, pod);
    }
    no_shared_host_port(container.get("ports").children());
}

fn common(container: Field, pod: Field) {
    container.get("name").required().form(&forms::DNS_LABEL);
    container.get("image").required();
    container.get("imagePullPolicy").choice("Always IfNotPresent Never");
    container.get("terminationMessagePolicy").choice("File FallbackToLogsOnError");
    container.get("ports").unique_by("name").each(port);
    environment::check(container);
    mounts::check(container, pod.get("volumes"));
    security::container(container.get("securityContext"));
    resources::requirements(container.get("resources"));
    if container.release() >= 34 {
        claims(container.at("resources.claims"), pod.get("resourceClaims"));
    }
    if container.release() >= 33 {
        resize_policies(container.get("resizePolicy"), pod);
    }
}

fn port(port: Field) {
    port.get("name").form(&forms::PORT_NAME);
    port.get("containerPort").required().port();
    port.get("hostPort").unless_zero(Field::port);
    port.get("protocol").choice(PROTOCOLS);
}

pub(super) fn host_ports(pod: Field) {
    let ports = || pod.get("containers").children().flat_map(|container| container.get("ports").children());
    no_shared_host_port(ports());
    if pod.get("hostNetwork").is_true() {
        for port in ports() {
            let outer = port.get("hostPort");
            let inner = port.get("containerPort");
            if outer.int().is_some_and(|number| number != 0) && outer.int() != inner.int() {
                outer.conflict(&[inner], "must equal `containerPort` on the host's network");
            }
        }
    }
}

fn no_shared_host_port<'a>(ports: impl Iterator<Item = Field<'a>>) {
    let mut seen = HashSet::default();
    for port in ports {
        let number = port.get("hostPort");
        if number.int().is_some_and(|number| number != 0)
            && !seen.insert((number.int(), port.get("protocol").text_or("TCP"), port.get("hostIP").text()))
        {
            number.report(Rule::Duplicate, "is taken by another port of the pod").depends_on(&[port]).send();
        }
    }
}

fn claims(claims: Field, of_pod: Field) {
    claims.unique_in("name and request", |claim| Some((claim.get("name").text(), claim.get("request").text())));
    for claim in claims.children() {
        claim.get("request").form(&forms::DNS_LABEL);
        mounts::find_named(claim.get("name").required(), of_pod);
    }
}

fn resize_policies(policies: Field, pod: Field) {
    for policy in policies.unique_by("resourceName").children() {
        policy.get("resourceName").required().choice("cpu memory");
        let restart = policy.get("restartPolicy").required().choice("NotRequired RestartContainer");
        if pod.get("restartPolicy").text() == "Never" {
            restart.choice("NotRequired");
        }
    }
}
