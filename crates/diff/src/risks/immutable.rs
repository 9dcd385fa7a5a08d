//! The fields of built-in kinds that an API server lets no update change.

use manifest::{Manifest, Path};
use serde_json::Value;

use crate::{FieldChange, stored};

/// What it means if one side lacks a field.
#[derive(Clone, Copy)]
enum Absent {
    Differs,
    /// The server gives it this value.
    Is(&'static str),
    /// The cluster fills it in, or lets it be set once.
    MayBeAny,
}

use Absent::{Differs, Is, MayBeAny};

type Field = (&'static str, Absent);

/// The fixed fields of a ConfigMap or a Secret that is marked `immutable`.
const FROZEN: &[Field] = &[
    ("immutable", Differs),
    ("data", Differs),
    ("binaryData", Differs),
];

fn fields_of(group: &str, kind: &str) -> &'static [Field] {
    match (group, kind) {
        ("apps", "Deployment" | "DaemonSet" | "ReplicaSet") => &[("spec.selector", Differs)],
        ("apps", "StatefulSet") => &[
            ("spec.selector", Differs),
            ("spec.serviceName", Differs),
            ("spec.volumeClaimTemplates", Differs),
            ("spec.podManagementPolicy", Is("OrderedReady")),
        ],
        ("batch", "Job") => &[
            ("spec.selector", MayBeAny),
            ("spec.template", Differs),
            ("spec.completionMode", Is("NonIndexed")),
            ("spec.podFailurePolicy", Differs),
            ("spec.successPolicy", Differs),
            ("spec.backoffLimitPerIndex", Differs),
        ],
        ("", "Service") => &[
            ("spec.clusterIP", MayBeAny),
            ("spec.loadBalancerClass", MayBeAny),
        ],
        ("", "PersistentVolumeClaim") => &[
            ("spec.accessModes", Differs),
            ("spec.storageClassName", MayBeAny),
            ("spec.volumeMode", Is("Filesystem")),
            ("spec.volumeName", MayBeAny),
            ("spec.selector", Differs),
            ("spec.dataSource", MayBeAny),
            ("spec.dataSourceRef", MayBeAny),
        ],
        ("", "PersistentVolume") => &[
            ("spec.volumeMode", Is("Filesystem")),
            ("spec.csi", Differs),
            ("spec.hostPath", Differs),
            ("spec.iscsi", Differs),
            ("spec.local", Differs),
            ("spec.nfs", Differs),
        ],
        ("", "Secret") => &[("type", Is("Opaque"))],
        ("", "ResourceQuota") => &[("spec.scopes", Differs)],
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => {
            &[("roleRef.kind", Differs), ("roleRef.name", Differs)]
        }
        ("storage.k8s.io", "StorageClass") => &[
            ("provisioner", Differs),
            ("parameters", Differs),
            ("reclaimPolicy", Is("Delete")),
            ("volumeBindingMode", Is("Immediate")),
        ],
        ("storage.k8s.io", "CSIDriver") => &[
            ("spec.attachRequired", Is("true")),
            ("spec.volumeLifecycleModes", Is(r#"["Persistent"]"#)),
        ],
        ("scheduling.k8s.io", "PriorityClass") => &[
            ("value", Is("0")),
            ("preemptionPolicy", Is("PreemptLowerPriority")),
        ],
        ("networking.k8s.io", "IngressClass") => &[("spec.controller", Differs)],
        ("node.k8s.io", "RuntimeClass") => &[("handler", Differs)],
        ("discovery.k8s.io", "EndpointSlice") => &[("addressType", Differs)],
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            &[("spec.scope", Differs), ("spec.names.kind", Differs)]
        }
        _ => &[],
    }
}

/// Only a field that `changes` reach counts, since a live object has many that no render sets.
pub fn changed_fields(
    old: &Manifest,
    new: &Manifest,
    changes: &[FieldChange],
) -> impl Iterator<Item = &'static str> {
    let id = &new.id;
    let is_frozen = (id.is_secret() || id.is_config_map()) && old.content["immutable"] == true;
    let fields = fields_of(&id.group, &id.kind).iter();
    let is_changed = |(name, absent): &&Field| {
        let path = Path::of_keys(name.split('.'));
        let is_reached = changes
            .iter()
            .any(|change| change.path.0.starts_with(&path.0) || path.0.starts_with(&change.path.0));
        let value = |object| value_at(object, &path);
        is_reached && differ(value(old), value(new), *absent)
    };
    fields
        .chain(if is_frozen { FROZEN } else { &[] })
        .filter(is_changed)
        .map(|(name, _)| *name)
}

pub fn shrinks(old: &Manifest, new: &Manifest) -> bool {
    let storage = |object: &Manifest| {
        stored::thousandths(&object.content["spec"]["resources"]["requests"]["storage"])
    };
    new.id.group.is_empty()
        && new.id.kind == "PersistentVolumeClaim"
        && storage(old)
            .zip(storage(new))
            .is_some_and(|(old, new)| new < old)
}

fn value_at<'a>(object: &'a Manifest, path: &Path) -> Option<&'a Value> {
    path.get(&object.content)
        .filter(|value| !stored::is_blank(value))
}

fn differ(old: Option<&Value>, new: Option<&Value>, absent: Absent) -> bool {
    match (old, new, absent) {
        (Some(old), Some(new), _) => old != new,
        (None, None, _) => false,
        (Some(set), None, Is(default)) | (None, Some(set), Is(default)) => {
            manifest::scalar_text(set) != default
        }
        // No address that the cluster has chosen is that of a headless Service.
        (None, Some(set), MayBeAny) => set == "None",
        (_, _, absent) => matches!(absent, Differs),
    }
}
