//! Which lists a strategic merge patch merges, and which kinds have no namespace.
//!
//! These are the facts of Kubernetes 1.21.2, the only version that kustomize knows; to it, later kinds
//! are custom resources. They come from that version's OpenAPI document. Starting at each definition with an
//! `x-kubernetes-group-version-kind`, keep the paths that lead to a list whose `x-kubernetes-patch-strategy`
//! holds `merge`. Its keys are `x-kubernetes-list-map-keys`, or else `x-kubernetes-patch-merge-key`. A kind has
//! no namespace if none of its `get` paths holds `namespaces/{namespace}`. Kinds that cannot be stored are left out.

/// A field that is a merged list, or leads to one.
#[derive(Clone, Copy)]
pub struct Field {
    name: &'static str,
    /// What identifies an item. It is empty for a list of scalars, and `None` for a map.
    pub keys: Option<&'static [&'static str]>,
    /// Of the map, or of each item.
    fields: &'static [Field],
}

impl Field {
    pub fn field(&self, name: &str) -> Option<Field> {
        self.fields.iter().find(|field| field.name == name).copied()
    }
}

const fn map(name: &'static str, fields: &'static [Field]) -> Field {
    Field {
        name,
        keys: None,
        fields,
    }
}

const fn list(
    name: &'static str,
    keys: &'static [&'static str],
    fields: &'static [Field],
) -> Field {
    Field {
        name,
        keys: Some(keys),
        fields,
    }
}

const METADATA: Field = map(
    "metadata",
    &[
        list("finalizers", &[], &[]),
        list("ownerReferences", &["uid"], &[]),
    ],
);
const CONDITIONS: Field = list("conditions", &["type"], &[]);
const STATUS: Field = map("status", &[CONDITIONS]);
const ENV: Field = list("env", &["name"], &[]);
const DEVICES: Field = list("volumeDevices", &["devicePath"], &[]);
const MOUNTS: Field = list("volumeMounts", &["mountPath"], &[]);
const CONTAINER: &[Field] = &[
    ENV,
    DEVICES,
    MOUNTS,
    list("ports", &["containerPort", "protocol"], &[]),
];
const POD_SPEC: Field = map(
    "spec",
    &[
        list("containers", &["name"], CONTAINER),
        list("initContainers", &["name"], CONTAINER),
        list("ephemeralContainers", &["name"], &[ENV, DEVICES, MOUNTS]),
        list("hostAliases", &["ip"], &[]),
        list("imagePullSecrets", &["name"], &[]),
        list(
            "topologySpreadConstraints",
            &["topologyKey", "whenUnsatisfiable"],
            &[],
        ),
        list(
            "volumes",
            &["name"],
            &[map("ephemeral", &[map("volumeClaimTemplate", &[METADATA])])],
        ),
    ],
);
const POD_TEMPLATE: Field = map("template", &[METADATA, POD_SPEC]);
const WORKLOAD_SPEC: Field = map("spec", &[POD_TEMPLATE]);

const PLAIN: &[Field] = &[METADATA];
const WITH_STATUS: &[Field] = &[METADATA, STATUS];
const WORKLOAD: &[Field] = &[METADATA, WORKLOAD_SPEC, STATUS];
const CRON_JOB: &[Field] = &[
    METADATA,
    map("spec", &[map("jobTemplate", &[METADATA, WORKLOAD_SPEC])]),
];
const POD: &[Field] = &[
    METADATA,
    POD_SPEC,
    map("status", &[CONDITIONS, list("podIPs", &["ip"], &[])]),
];
const SERVICE: &[Field] = &[
    METADATA,
    map("spec", &[list("ports", &["port", "protocol"], &[])]),
    STATUS,
];
const SERVICE_ACCOUNT: &[Field] = &[METADATA, list("secrets", &["name"], &[])];
const WEBHOOKS: &[Field] = &[METADATA, list("webhooks", &["name"], &[])];
const CSI_NODE: &[Field] = &[METADATA, map("spec", &[list("drivers", &["name"], &[])])];
const NODE: &[Field] = &[
    METADATA,
    map("spec", &[list("podCIDRs", &[], &[])]),
    map("status", &[CONDITIONS, list("addresses", &["type"], &[])]),
];

/// `None` for a kind that this version lacks.
pub fn schema_of(group: &str, version: &str, kind: &str) -> Option<Field> {
    look_up(group, version, kind).map(|(_, fields)| map("", fields))
}

pub fn is_cluster_scoped(group: &str, version: &str, kind: &str) -> bool {
    matches!(look_up(group, version, kind), Some((Scope::Cluster, _)))
}

enum Scope {
    Cluster,
    Namespace,
}

fn look_up(group: &str, version: &str, kind: &str) -> Option<(Scope, &'static [Field])> {
    use Scope::{Cluster, Namespace};
    Some(match (group, version, kind) {
        (
            "",
            "v1",
            "ConfigMap" | "Secret" | "Endpoints" | "Event" | "LimitRange" | "ResourceQuota",
        ) => (Namespace, PLAIN),
        ("", "v1", "ComponentStatus") => (Cluster, &[METADATA, CONDITIONS]),
        ("", "v1", "Namespace") => (Cluster, WITH_STATUS),
        ("", "v1", "Node") => (Cluster, NODE),
        ("", "v1", "PersistentVolume") => (Cluster, PLAIN),
        ("", "v1", "PersistentVolumeClaim") => (Namespace, WITH_STATUS),
        ("", "v1", "Pod") => (Namespace, POD),
        ("", "v1", "PodTemplate") => (Namespace, &[METADATA, POD_TEMPLATE]),
        ("", "v1", "Service") => (Namespace, SERVICE),
        ("", "v1", "ServiceAccount") => (Namespace, SERVICE_ACCOUNT),
        ("", "v1", "ReplicationController")
        | ("apps", "v1", "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet")
        | ("batch", "v1", "Job") => (Namespace, WORKLOAD),
        ("apps", "v1", "ControllerRevision")
        | ("autoscaling", "v1" | "v2beta1" | "v2beta2", "HorizontalPodAutoscaler")
        | ("extensions", "v1beta1", "Ingress")
        | ("networking.k8s.io", "v1", "NetworkPolicy")
        | ("storage.k8s.io", "v1beta1", "CSIStorageCapacity") => (Namespace, PLAIN),
        (
            "flowcontrol.apiserver.k8s.io",
            "v1beta1",
            "FlowSchema" | "PriorityLevelConfiguration",
        )
        | ("policy", "v1beta1", "PodSecurityPolicy") => (Cluster, PLAIN),
        (_, "v1" | "v1beta1", _) => match (group, kind) {
            (
                "admissionregistration.k8s.io",
                "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
            ) => (Cluster, WEBHOOKS),
            ("apiregistration.k8s.io", "APIService") => (Cluster, WITH_STATUS),
            ("batch", "CronJob") => (Namespace, CRON_JOB),
            ("policy", "PodDisruptionBudget") => (Namespace, WITH_STATUS),
            ("storage.k8s.io", "CSINode") => (Cluster, CSI_NODE),
            ("apiextensions.k8s.io", "CustomResourceDefinition")
            | ("certificates.k8s.io", "CertificateSigningRequest")
            | ("networking.k8s.io", "IngressClass")
            | ("node.k8s.io", "RuntimeClass")
            | ("rbac.authorization.k8s.io", "ClusterRole" | "ClusterRoleBinding")
            | ("scheduling.k8s.io", "PriorityClass")
            | ("storage.k8s.io", "CSIDriver" | "StorageClass" | "VolumeAttachment") => {
                (Cluster, PLAIN)
            }
            ("coordination.k8s.io", "Lease")
            | ("discovery.k8s.io", "EndpointSlice")
            | ("events.k8s.io", "Event")
            | ("networking.k8s.io", "Ingress")
            | ("rbac.authorization.k8s.io", "Role" | "RoleBinding") => (Namespace, PLAIN),
            _ => return None,
        },
        _ => return None,
    })
}
