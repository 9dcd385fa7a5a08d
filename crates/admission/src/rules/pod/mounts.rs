//! A container's mounts and devices, against the volumes of its pod.

use crate::checks::no_repeats;
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

pub(super) fn check(container: Field, volumes: Field) {
    let mounts = container.get("volumeMounts");
    let devices = container.get("volumeDevices").unique_by("name");
    for mount in mounts.children() {
        find_named(mount.requires("name mountPath").get("name"), volumes);
        mount.at_most_one_of("subPath subPathExpr");
        mount.get("subPath").form(&forms::INNER_PATH);
        mount.get("subPathExpr").form(&forms::INNER_PATH);
        propagation(mount, container.at("securityContext.privileged"));
    }
    for device in devices.children() {
        let name = device.requires("name devicePath").get("name");
        device.get("devicePath").form(&forms::NO_BACKSTEP);
        if let Some(volume) = find_named(name, volumes)
            && !volume.get("persistentVolumeClaim").is_set()
            && !volume.get("ephemeral").is_set()
        {
            name.conflict(&[volume], "must name a volume that is a claim");
        }
        if mounts.children().any(|mount| mount.get("name").text() == name.text()) {
            name.conflict(&[name], "names a volume that is mounted too");
        }
    }
    let mount_paths = mounts.children().map(|mount| mount.get("mountPath"));
    no_repeats(mount_paths.chain(devices.children().map(|device| device.get("devicePath"))));
}

fn propagation(mount: Field, privileged: Field) {
    let mode = mount.get("mountPropagation").not_empty().choice("None HostToContainer Bidirectional");
    if mode.text() == "Bidirectional" && !privileged.is_true() {
        mode.conflict(&[privileged], "can go both ways only in a privileged container");
    }
    if mount.release() < 31 {
        return;
    }
    let recursive = mount.get("recursiveReadOnly").not_empty().choice("Disabled IfPossible Enabled");
    if matches!(recursive.text(), "IfPossible" | "Enabled") {
        recursive.only_with(mode, "None", "None");
        if !mount.get("readOnly").is_true() {
            recursive.conflict(&[mount], "needs `readOnly` to be true");
        }
    }
}

/// The item of the pod's `list` that has this name. It reports if there is none.
pub(super) fn find_named<'a>(name: Field<'a>, list: Field<'a>) -> Option<Field<'a>> {
    let found = list.children().find(|item| item.get("name").text() == name.text());
    if found.is_none() && name.is_filled() && !is_provided_later(name) {
        let names: Vec<_> = list.children().map(|item| item.get("name")).collect();
        let help = base::did_you_mean(name.text(), names.iter().map(|name| name.text()));
        let report = name.report(Rule::Reference, &format!("names none of the pod's `{}`", list.key()));
        if !list.is_unreadable() {
            report.help(help).depends_on(&names).send();
        }
    }
    found
}

/// A StatefulSet gives its pods a volume for each of its claims.
fn is_provided_later(name: Field) -> bool {
    let claims = name.root().at("spec.volumeClaimTemplates");
    let is_match = |own: Field| own.text() == name.text() || !own.is_certain();
    claims.is_unreadable() || claims.children().any(|claim| is_match(claim.at("metadata.name")))
}
