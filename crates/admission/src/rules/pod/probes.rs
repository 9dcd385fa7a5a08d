//! Probes, and the hooks of a container's lifecycle.

use crate::field::Field;
use crate::forms;

const DEFAULT_GRACE_SECONDS: i64 = 30;

pub(super) fn check(container: Field, pod: Field) {
    for key in ["livenessProbe", "startupProbe"] {
        let threshold = container.get(key).if_set(probe).get("successThreshold");
        threshold.unless_zero(|threshold| threshold.within(1..=1));
    }
    let readiness = container.get("readinessProbe").if_set(probe);
    readiness.get("terminationGracePeriodSeconds").forbidden("in a readiness probe");
    for key in ["postStart", "preStop"] {
        container.get("lifecycle").get(key).if_set(|it| hook(it, pod));
    }
}

fn probe(probe: Field) {
    action(probe.exactly_one_of("exec httpGet tcpSocket grpc"));
    probe.get("grpc").if_set(|call| call.get("port").required().port());
    for key in ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"] {
        probe.get(key).at_least(0);
    }
    probe.get("terminationGracePeriodSeconds").at_least(1);
}

fn hook(hook: Field, pod: Field) {
    action(hook.exactly_one_of("exec httpGet tcpSocket sleep"));
    let grace = pod.get("terminationGracePeriodSeconds");
    let seconds = hook.at("sleep.seconds").at_least(0);
    // The server takes a negative period for one second.
    let most = grace.int().map_or(DEFAULT_GRACE_SECONDS, |most| if most < 0 { 1 } else { most });
    if seconds.int() > Some(most) {
        seconds.conflict(&[grace], "is more than the pod's `terminationGracePeriodSeconds`");
    }
}

fn action(action: Field) {
    action.get("exec").if_set(|exec| exec.requires("command"));
    action.get("tcpSocket").if_set(|socket| socket.get("port").required().port_or_name());
    action.get("httpGet").if_set(|request| {
        request.get("port").required().port_or_name();
        request.get("scheme").choice("HTTP HTTPS");
        request.get("httpHeaders").each(|header| header.get("name").required().form(&forms::HEADER));
    });
}
