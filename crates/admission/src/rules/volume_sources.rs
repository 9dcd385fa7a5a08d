//! The sources that both a pod's volume and a PersistentVolume can have.

use crate::field::Field;
use crate::forms;

const REQUIRED: [(&str, &str); 18] = [
    ("awsElasticBlockStore", "volumeID"),
    ("azureDisk", "diskName diskURI"),
    ("azureFile", "secretName shareName"),
    ("cephfs", "monitors"),
    ("cinder", "volumeID"),
    ("flexVolume", "driver"),
    ("gcePersistentDisk", "pdName"),
    ("gitRepo", "repository"),
    ("glusterfs", "endpoints path"),
    ("hostPath", "path"),
    ("iscsi", "targetPortal iqn"),
    ("local", "path"),
    ("nfs", "server path"),
    ("photonPersistentDisk", "pdID"),
    ("portworxVolume", "volumeID"),
    ("quobyte", "registry volume"),
    ("rbd", "monitors image"),
    ("scaleIO", "gateway system volumeName"),
];

/// The first of these sources that is set. It reports any other.
pub(super) fn only_one<'a>(sources: impl Iterator<Item = Field<'a>>) -> Option<Field<'a>> {
    let mut sources = sources.filter(|source| source.is_set() && !source.is_unreadable());
    let first = sources.next()?;
    for other in sources {
        other.forbidden(&format!("together with `{}`", first.key()));
    }
    Some(first)
}

pub(super) fn check(source: Field) {
    if let Some((_, keys)) = REQUIRED.iter().find(|(name, _)| *name == source.key()) {
        source.requires(keys);
    }
    match source.key() {
        "awsElasticBlockStore" | "gcePersistentDisk" => source.get("partition").within(0..=255),
        "azureDisk" => {
            source.get("cachingMode").not_empty().choice("None ReadOnly ReadWrite");
            source.get("kind").not_empty().choice("Shared Dedicated Managed")
        }
        "cinder" => source.get("secretRef").if_set(|secret| secret.requires("name")),
        "fc" => {
            if source.exactly_one_of("targetWWNs wwids").get("targetWWNs").is_filled() {
                source.get("lun").required().within(0..=255);
            }
            source
        }
        "flocker" => source.exactly_one_of("datasetName datasetUUID"),
        "gitRepo" => source.get("directory").form(&forms::INNER_PATH),
        "hostPath" => {
            source.get("path").form(&forms::NO_BACKSTEP);
            source.get("type").choice("Directory DirectoryOrCreate File FileOrCreate Socket CharDevice BlockDevice")
        }
        "iscsi" => iscsi(source),
        "local" => source.get("path").form(&forms::NO_BACKSTEP),
        "nfs" => source.get("path").form(&forms::ABSOLUTE_PATH),
        "storageos" => source.get("volumeName").required().form(&forms::DNS_LABEL),
        "vsphereVolume" => source.requires("volumePath"),
        _ => source,
    };
}

fn iscsi(source: Field) -> Field {
    for name in [source.get("iqn"), source.get("initiatorName")] {
        if name.is_filled() && !["iqn", "eui", "naa"].iter().any(|prefix| name.text().starts_with(prefix)) {
            name.fault(crate::fault::Rule::Format, "must start with `iqn`, `eui` or `naa`");
        }
    }
    if source.get("chapAuthDiscovery").is_true() || source.get("chapAuthSession").is_true() {
        source.requires("secretRef");
    }
    source.get("lun").within(0..=255)
}
