//! Security contexts, and what a pod shares with its host.

use super::all_containers;
use crate::field::Field;
use crate::forms;

const LINUX_IN_PODS: &str = "appArmorProfile seLinuxOptions seLinuxChangePolicy seccompProfile fsGroup fsGroupChangePolicy sysctls \
    runAsUser runAsGroup supplementalGroups supplementalGroupsPolicy";
const LINUX_IN_CONTAINERS: &str = "appArmorProfile seLinuxOptions seccompProfile capabilities readOnlyRootFilesystem privileged \
    allowPrivilegeEscalation procMount runAsUser runAsGroup";
const IPC_SYSCTLS: [&str; 7] = ["fs.mqueue.", "kernel.sem", "kernel.shmall", "kernel.shmmax", "kernel.shmmni", "kernel.msgmax", "kernel.msgmn"];

pub(super) fn pod(pod: Field) {
    let context = pod.get("securityContext").if_set(common);
    id(context.get("fsGroup"));
    context.get("supplementalGroups").each(id);
    context.get("fsGroupChangePolicy").not_empty().choice("OnRootMismatch Always");
    if pod.release() >= 33 {
        context.get("supplementalGroupsPolicy").not_empty().choice("Merge Strict");
        context.get("seLinuxChangePolicy").not_empty().choice("Recursive MountOption");
        user_namespace(pod);
    }
    for sysctl in context.get("sysctls").unique_by("name").children() {
        let name = sysctl.get("name").required().form(&forms::SYSCTL);
        let shared = match name.text().replace('/', ".") {
            text if text.starts_with("net.") => "hostNetwork",
            text if IPC_SYSCTLS.iter().any(|prefix| text.starts_with(prefix)) => "hostIPC",
            _ => continue,
        };
        if pod.get(shared).is_true() && pod.release() >= 29 {
            name.conflict(&[], &format!("cannot be set for a pod with `{shared}`"));
        }
    }
    let shares_processes = pod.get("shareProcessNamespace");
    if shares_processes.is_true() && pod.get("hostPID").is_true() {
        shares_processes.forbidden("together with `hostPID`");
    }
    pod.get("os").if_set(|os| operating_system(os.get("name"), pod));
    host_process(pod);
}

pub(super) fn container(context: Field) {
    context.if_set(common);
    if context.release() >= 33 {
        context.get("procMount").not_empty().choice("Default Unmasked");
    }
    let escalation = context.get("allowPrivilegeEscalation");
    if escalation.is_false() {
        if context.get("privileged").is_true() {
            escalation.conflict(&[], "cannot be false in a privileged container");
        }
        if context.at("capabilities.add").contains("CAP_SYS_ADMIN") {
            escalation.conflict(&[], "cannot be false in a container that adds `CAP_SYS_ADMIN`");
        }
    }
}

fn id(id: Field) {
    id.within(0..=i32::MAX.into());
}

fn common(context: Field) {
    id(context.get("runAsUser"));
    id(context.get("runAsGroup"));
    context.get("seccompProfile").if_set(|it| {
        profile(it).if_set(|path| path.form(&forms::INNER_PATH));
    });
    context.get("appArmorProfile").if_set(|it| profile(it).not_empty().max_length(4095));
    let windows = context.get("windowsOptions");
    windows.get("gmsaCredentialSpecName").not_empty().form(&forms::SUBDOMAIN);
    windows.get("gmsaCredentialSpec").not_empty();
    windows.get("runAsUserName").not_empty();
}

/// Gives its `localhostProfile`.
fn profile(profile: Field) -> Field {
    let kind = profile.get("type").required().choice("RuntimeDefault Localhost Unconfined");
    let local = profile.get("localhostProfile").only_with(kind, "", "Localhost");
    if kind.text() == "Localhost" && !local.is_set() {
        local.required();
    }
    local
}

fn user_namespace(pod: Field) {
    let host_users = pod.get("hostUsers");
    if host_users.is_false() {
        for shared in ["hostNetwork", "hostPID", "hostIPC"].map(|key| pod.get(key)) {
            // A gate in 1.35 allows the host's network.
            if shared.is_true() && (shared.key() != "hostNetwork" || pod.release() < 35) {
                shared.forbidden("with `hostUsers: false`");
            }
        }
        if pod.release() >= 34 {
            for container in all_containers(pod) {
                container.get("volumeDevices").forbidden("with `hostUsers: false`");
            }
        }
        return;
    }
    for mount in all_containers(pod).map(|container| container.at("securityContext.procMount")) {
        if mount.text() == "Unmasked" {
            mount.conflict(&[host_users], "can unmask only with `hostUsers: false`");
        }
    }
}

fn operating_system(name: Field, pod: Field) {
    let (in_pod, in_containers) = match name.required().choice("linux windows").text() {
        "linux" => ("windowsOptions", "windowsOptions"),
        "windows" => (LINUX_IN_PODS, LINUX_IN_CONTAINERS),
        _ => return,
    };
    let forbid = |owner: Field, keys: &'static str| {
        for key in keys.split(' ') {
            owner.get(key).forbidden("for the pod's `os`");
        }
    };
    forbid(pod.get("securityContext"), in_pod);
    for container in all_containers(pod) {
        forbid(container.get("securityContext"), in_containers);
    }
    if name.text() == "windows" {
        forbid(pod, "shareProcessNamespace");
        for shared in [pod.get("hostPID"), pod.get("hostIPC")].into_iter().filter(|flag| flag.is_true()) {
            shared.forbidden("for the pod's `os`");
        }
    }
}

/// On Windows, either all of a pod's containers are processes of the host, or none is.
fn host_process(pod: Field) {
    const FLAG: &str = "securityContext.windowsOptions.hostProcess";
    let of_pod = pod.at(FLAG);
    let flags = || all_containers(pod).map(|container| container.at(FLAG)).map(|own| if own.is_set() { own } else { of_pod });
    for own in flags().filter(|own| of_pod.is_set() && own.value() != of_pod.value()) {
        own.conflict(&[of_pod], "differs from that of the pod");
    }
    if let Some(flag) = flags().find(|flag| flag.is_true()) {
        if !flags().all(Field::is_true) {
            flag.conflict(&[pod], "must be true for all of the pod's containers, or for none");
        } else if !pod.get("hostNetwork").is_true() {
            flag.conflict(&[pod], "needs `hostNetwork` to be true");
        }
    }
}
