//! Whether objects of a kind live in a namespace, in today's Kubernetes.

use yaml::Node;

use crate::Identity;

/// Each built-in group, with its kinds that have no namespace, as `kubectl api-resources` lists them for
/// Kubernetes 1.34. Kinds that are only asked and never stored are left out.
const CLUSTER_SCOPED: [(&str, &[&str]); 20] = [
    (
        "",
        &["ComponentStatus", "Namespace", "Node", "PersistentVolume"],
    ),
    (
        "admissionregistration.k8s.io",
        &[
            "MutatingAdmissionPolicy",
            "MutatingAdmissionPolicyBinding",
            "MutatingWebhookConfiguration",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding",
            "ValidatingWebhookConfiguration",
        ],
    ),
    ("apiextensions.k8s.io", &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io", &["APIService"]),
    ("apps", &[]),
    ("autoscaling", &[]),
    ("batch", &[]),
    (
        "certificates.k8s.io",
        &["CertificateSigningRequest", "ClusterTrustBundle"],
    ),
    ("coordination.k8s.io", &[]),
    ("discovery.k8s.io", &[]),
    ("events.k8s.io", &[]),
    ("extensions", &["PodSecurityPolicy"]),
    (
        "flowcontrol.apiserver.k8s.io",
        &["FlowSchema", "PriorityLevelConfiguration"],
    ),
    (
        "networking.k8s.io",
        &["IPAddress", "IngressClass", "ServiceCIDR"],
    ),
    ("node.k8s.io", &["RuntimeClass"]),
    ("policy", &["PodSecurityPolicy"]),
    (
        "rbac.authorization.k8s.io",
        &["ClusterRole", "ClusterRoleBinding"],
    ),
    ("resource.k8s.io", &["DeviceClass", "ResourceSlice"]),
    ("scheduling.k8s.io", &["PriorityClass"]),
    (
        "storage.k8s.io",
        &[
            "CSIDriver",
            "CSINode",
            "StorageClass",
            "VolumeAttachment",
            "VolumeAttributesClass",
        ],
    ),
];

/// `None` for a custom resource.
pub fn is_namespaced_built_in(id: &Identity) -> Option<bool> {
    CLUSTER_SCOPED
        .iter()
        .find(|(group, _)| *group == id.group)
        .map(|(_, kinds)| !kinds.contains(&id.kind.as_str()))
}

/// If `object` is a CustomResourceDefinition: its group and kind, and whether that kind has namespaces.
pub fn defined_kind(object: &Node) -> Option<(Identity, bool)> {
    if object.text_at(&["kind"]) != "CustomResourceDefinition" {
        return None;
    }
    let kind = Identity {
        group: object.text_at(&["spec", "group"]).into(),
        kind: object.text_at(&["spec", "names", "kind"]).into(),
        ..Identity::default()
    };
    Some((kind, object.text_at(&["spec", "scope"]) != "Cluster"))
}
