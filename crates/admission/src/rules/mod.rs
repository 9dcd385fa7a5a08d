//! The server's own rules for the built-in kinds, a file for each subject.
//!
//! They were learnt from the API's reference and from a real server's answers, and tests/e2e/verdicts.sh holds them to
//! those answers. A field behind a feature gate that is off by default has no rules, since the server drops it.

mod autoscaling;
mod cluster;
mod data;
mod definitions;
mod devices;
mod endpoints;
mod flow_control;
mod ingresses;
mod jobs;
pub(crate) mod metadata;
mod network_policies;
mod pod;
mod policies;
mod quotas;
mod rbac;
mod resources;
mod selectors;
mod services;
mod storage;
mod volume_sources;
mod webhooks;
mod workloads;

use crate::apis::Api;
use crate::field::Field;

const PROTOCOLS: &str = "TCP UDP SCTP";

pub(crate) fn check(api: Api, object: Field) {
    metadata::check(api, object);
    let rules: fn(Field) = match api.kind {
        "APIService" => cluster::api_service,
        "CSIDriver" => storage::driver,
        "CSIStorageCapacity" => storage::capacity,
        "CertificateSigningRequest" => cluster::signing_request,
        "ClusterRole" => rbac::cluster_role,
        "ClusterRoleBinding" => rbac::cluster_role_binding,
        "ConfigMap" => data::config_map,
        "CronJob" => jobs::cron_job,
        "CustomResourceDefinition" => definitions::definition,
        "DaemonSet" => workloads::daemon_set,
        "Deployment" => workloads::deployment,
        "DeviceClass" => devices::class,
        "EndpointSlice" => endpoints::slice,
        "Endpoints" => endpoints::endpoints,
        "FlowSchema" => flow_control::flow_schema,
        "HorizontalPodAutoscaler" => autoscaling::autoscaler,
        "Ingress" => ingresses::ingress,
        "IngressClass" => ingresses::class,
        "Job" => jobs::job,
        "Lease" => cluster::lease,
        "LimitRange" => quotas::limit_range,
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => webhooks::configuration,
        "Namespace" => cluster::namespace,
        "NetworkPolicy" => network_policies::policy,
        "Node" => cluster::node,
        "PersistentVolume" => storage::volume,
        "PersistentVolumeClaim" => storage::claim,
        "Pod" => pod::pod,
        "PodDisruptionBudget" => workloads::disruption_budget,
        "PodTemplate" => |object| pod::template(object.get("template")),
        "PriorityClass" => cluster::priority_class,
        "PriorityLevelConfiguration" => flow_control::priority_level,
        "ReplicaSet" => workloads::replica_set,
        "ReplicationController" => workloads::replication_controller,
        "ResourceClaim" => devices::claim,
        "ResourceClaimTemplate" => devices::claim_template,
        "ResourceQuota" => quotas::quota,
        "Role" => rbac::role,
        "RoleBinding" => rbac::role_binding,
        "RuntimeClass" => cluster::runtime_class,
        "Secret" => data::secret,
        "Service" => services::service,
        "ServiceCIDR" => services::service_cidr,
        "StatefulSet" => workloads::stateful_set,
        "StorageClass" => storage::class,
        "ValidatingAdmissionPolicy" => policies::policy,
        "ValidatingAdmissionPolicyBinding" => policies::binding,
        "VolumeAttributesClass" => storage::attributes_class,
        _ => return,
    };
    rules(object);
}
