//! The APIs that a cluster serves: the built-in ones of its version, and those that its CRDs define.
//!
//! An API is spelt as Helm spells it: `GROUP/VERSION`, or `GROUP/VERSION/Kind`.

use std::ops::Range;

use yaml::Node;

use crate::KubeVersion;

const NEVER: u64 = u64::MAX;

/// Each version of a group, with the minor releases that serve these kinds by default. Kinds of subresources count.
///
/// This is the discovery of real API servers from 1.17 to 1.34. For 1.19, 1.26 to 1.28 and the releases after 1.34, it
/// follows the API's reference and its guide to removals. An earlier release counts as 1.17.
#[rustfmt::skip]
const SERVED: &[(&str, Range<u64>, &str)] = &[
    ("v1", 0..NEVER, "Binding ComponentStatus ConfigMap Endpoints Event Eviction LimitRange Namespace Node NodeProxyOptions PersistentVolume PersistentVolumeClaim Pod PodAttachOptions PodExecOptions PodPortForwardOptions PodProxyOptions PodTemplate ReplicationController ResourceQuota Scale Secret Service ServiceAccount ServiceProxyOptions TokenRequest"),
    ("admissionregistration.k8s.io/v1", 0..NEVER, "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
    ("admissionregistration.k8s.io/v1", 30..NEVER, "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"),
    ("admissionregistration.k8s.io/v1", 36..NEVER, "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding"),
    ("admissionregistration.k8s.io/v1beta1", 0..22, "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
    ("apiextensions.k8s.io/v1", 0..NEVER, "CustomResourceDefinition"),
    ("apiextensions.k8s.io/v1beta1", 0..22, "CustomResourceDefinition"),
    ("apiregistration.k8s.io/v1", 0..NEVER, "APIService"),
    ("apiregistration.k8s.io/v1beta1", 0..22, "APIService"),
    ("apps/v1", 0..NEVER, "ControllerRevision DaemonSet Deployment ReplicaSet Scale StatefulSet"),
    ("authentication.k8s.io/v1", 0..NEVER, "TokenReview"),
    ("authentication.k8s.io/v1", 28..NEVER, "SelfSubjectReview"),
    ("authentication.k8s.io/v1beta1", 0..22, "TokenReview"),
    ("authorization.k8s.io/v1", 0..NEVER, "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview"),
    ("authorization.k8s.io/v1beta1", 0..22, "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview"),
    ("autoscaling/v1", 0..NEVER, "HorizontalPodAutoscaler"),
    ("autoscaling/v2", 23..NEVER, "HorizontalPodAutoscaler"),
    ("autoscaling/v2beta1", 0..25, "HorizontalPodAutoscaler"),
    ("autoscaling/v2beta2", 0..26, "HorizontalPodAutoscaler"),
    ("batch/v1", 0..NEVER, "Job"),
    ("batch/v1", 21..NEVER, "CronJob"),
    ("batch/v1beta1", 0..25, "CronJob"),
    ("certificates.k8s.io/v1", 19..NEVER, "CertificateSigningRequest"),
    ("certificates.k8s.io/v1", 37..NEVER, "ClusterTrustBundle PodCertificateRequest"),
    ("certificates.k8s.io/v1beta1", 0..22, "CertificateSigningRequest"),
    ("coordination.k8s.io/v1", 0..NEVER, "Lease"),
    ("coordination.k8s.io/v1beta1", 0..22, "Lease"),
    ("discovery.k8s.io/v1", 21..NEVER, "EndpointSlice"),
    ("discovery.k8s.io/v1beta1", 0..25, "EndpointSlice"),
    ("events.k8s.io/v1", 19..NEVER, "Event"),
    ("events.k8s.io/v1beta1", 0..25, "Event"),
    ("extensions/v1beta1", 0..22, "Ingress"),
    ("flowcontrol.apiserver.k8s.io/v1", 29..NEVER, "FlowSchema PriorityLevelConfiguration"),
    ("flowcontrol.apiserver.k8s.io/v1beta1", 20..26, "FlowSchema PriorityLevelConfiguration"),
    ("flowcontrol.apiserver.k8s.io/v1beta2", 23..29, "FlowSchema PriorityLevelConfiguration"),
    ("flowcontrol.apiserver.k8s.io/v1beta3", 26..32, "FlowSchema PriorityLevelConfiguration"),
    ("networking.k8s.io/v1", 0..NEVER, "NetworkPolicy"),
    ("networking.k8s.io/v1", 19..NEVER, "Ingress IngressClass"),
    ("networking.k8s.io/v1", 33..NEVER, "IPAddress ServiceCIDR"),
    ("networking.k8s.io/v1beta1", 0..22, "Ingress"),
    ("networking.k8s.io/v1beta1", 18..22, "IngressClass"),
    ("node.k8s.io/v1", 20..NEVER, "RuntimeClass"),
    ("node.k8s.io/v1beta1", 0..25, "RuntimeClass"),
    ("policy/v1", 21..NEVER, "PodDisruptionBudget"),
    ("policy/v1beta1", 0..25, "PodDisruptionBudget PodSecurityPolicy"),
    ("rbac.authorization.k8s.io/v1", 0..NEVER, "ClusterRole ClusterRoleBinding Role RoleBinding"),
    ("rbac.authorization.k8s.io/v1beta1", 0..22, "ClusterRole ClusterRoleBinding Role RoleBinding"),
    ("resource.k8s.io/v1", 34..NEVER, "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"),
    ("resource.k8s.io/v1", 37..NEVER, "DeviceTaintRule"),
    ("scheduling.k8s.io/v1", 0..NEVER, "PriorityClass"),
    ("scheduling.k8s.io/v1beta1", 0..22, "PriorityClass"),
    ("storage.k8s.io/v1", 0..NEVER, "CSINode StorageClass VolumeAttachment"),
    ("storage.k8s.io/v1", 18..NEVER, "CSIDriver"),
    ("storage.k8s.io/v1", 24..NEVER, "CSIStorageCapacity"),
    ("storage.k8s.io/v1", 34..NEVER, "VolumeAttributesClass"),
    ("storage.k8s.io/v1beta1", 0..22, "CSIDriver CSINode StorageClass VolumeAttachment"),
    ("storage.k8s.io/v1beta1", 21..27, "CSIStorageCapacity"),
    ("storagemigration.k8s.io/v1", 37..NEVER, "StorageVersionMigration"),
];

/// Each built-in kind under each of its `GROUP/VERSION`s, with the minor releases that serve it by default.
pub fn built_in_kinds() -> impl Iterator<Item = (&'static str, &'static str, Range<u64>)> {
    SERVED.iter().flat_map(|(api_version, releases, kinds)| {
        kinds
            .split(' ')
            .map(|kind| (*api_version, kind, releases.clone()))
    })
}

/// The versions of groups come first, and then the kinds, as in Helm.
pub fn built_in_apis(version: &KubeVersion) -> Vec<String> {
    let rows = || {
        SERVED
            .iter()
            .filter(|(_, releases, _)| releases.contains(&version.numbers[1]))
    };
    let mut apis: Vec<_> = rows()
        .map(|(api_version, ..)| api_version.to_string())
        .collect();
    apis.dedup();
    for (api_version, _, kinds) in rows() {
        apis.extend(kinds.split(' ').map(|kind| format!("{api_version}/{kind}")));
    }
    apis
}

/// The `GROUP/VERSION` of an API that names a kind, and that kind.
pub fn split_api(api: &str) -> Option<(&str, &str)> {
    api.rsplit_once('/')
        .filter(|(_, kind)| kind.starts_with(char::is_uppercase))
}

/// Empty unless `object` is a CustomResourceDefinition.
pub fn defined_apis(object: &Node) -> Vec<String> {
    let Some(((kind, _), spec)) = crate::defined_kind(object).zip(object.get("spec")) else {
        return Vec::new();
    };
    let names: Vec<_> = match spec.get("versions").and_then(Node::items) {
        Some(versions) => {
            let served = versions
                .iter()
                .filter(|version| version.text_at(&["served"]) != "false");
            served.map(|version| version.text_at(&["name"])).collect()
        }
        None => vec![spec.text_at(&["version"])],
    };
    let mut apis = Vec::new();
    for name in names.into_iter().filter(|name| !name.is_empty()) {
        apis.push(format!("{}/{name}", kind.group));
        apis.push(format!("{}/{name}/{}", kind.group, kind.kind));
    }
    apis
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_api_is_served_from_its_first_release_until_its_removal() {
        let has = |version: &str, api: &str| {
            built_in_apis(&version.parse().unwrap()).contains(&api.into())
        };
        let releases = ["1.20.0", "1.21.0", "1.24.9", "1.25.0"];
        assert_eq!(
            releases.map(|it| has(it, "policy/v1/PodDisruptionBudget")),
            [false, true, true, true]
        );
        assert_eq!(
            releases.map(|it| has(it, "policy/v1beta1")),
            [true, true, true, false]
        );
    }
}
