//! The paths that kustomize 5.8 knows, gaps included: a field that it misses must not change here either.
//!
//! Types are written `Kind`, `group/Kind`, `/v1/Kind` or `group/v1/Kind`, with spaces between them.

use std::sync::LazyLock;

use super::table::{Table, sorted};
use super::{Config, FieldSpec, Referenced};

const POD: &str = "spec/template/spec";
const CRON_POD: &str = "spec/jobTemplate/spec/template/spec";
const RBAC: &str = "rbac.authorization.k8s.io";
const ADMISSION: &str = "admissionregistration.k8s.io";

pub fn config() -> Config {
    macro_rules! built_in {
        ($row:ty, $rows:expr) => {{
            static ROWS: LazyLock<Vec<$row>> = LazyLock::new(|| sorted($rows));
            Table::BuiltIn(&ROWS)
        }};
    }
    Config {
        name_prefix: built_in!(FieldSpec, at("", "metadata/name")),
        name_suffix: built_in!(FieldSpec, at("", "metadata/name")),
        namespace: built_in!(FieldSpec, namespaces()),
        common_labels: built_in!(FieldSpec, join([selectors(), template_labels()])),
        labels: Table::default(),
        template_labels: built_in!(FieldSpec, template_labels()),
        common_annotations: built_in!(FieldSpec, metadata("annotations", "StatefulSet")),
        var_reference: built_in!(FieldSpec, var_references()),
        images: built_in!(FieldSpec, images()),
        replicas: built_in!(
            FieldSpec,
            created(
                "Deployment ReplicationController ReplicaSet StatefulSet",
                "spec/replicas"
            )
        ),
        name_reference: built_in!(Referenced, name_references()),
    }
}

fn namespaces() -> Vec<FieldSpec> {
    join([
        created("Namespace", "metadata/name"),
        created(
            "apiregistration.k8s.io/APIService",
            "spec/service/namespace",
        ),
        at(
            "apiextensions.k8s.io/CustomResourceDefinition",
            "spec/conversion/webhook/clientConfig/service/namespace",
        ),
    ])
}

fn images() -> Vec<FieldSpec> {
    let paths = [
        "containers[]/image",
        "initContainers[]/image",
        "volumes[]/image/reference",
    ];
    join(["spec", POD].map(|pod| join(paths.map(|path| created("", &format!("{pod}/{path}"))))))
}

fn template_labels() -> Vec<FieldSpec> {
    let claim_labels = created(
        "apps/StatefulSet",
        "spec/volumeClaimTemplates[]/metadata/labels",
    );
    join([metadata("labels", "apps/StatefulSet"), claim_labels])
}

fn metadata(section: &str, stateful_set: &str) -> Vec<FieldSpec> {
    let workloads = format!(
        "/v1/ReplicationController Deployment ReplicaSet DaemonSet {stateful_set} batch/Job"
    );
    join([
        created("", &format!("metadata/{section}")),
        created(&workloads, &format!("spec/template/metadata/{section}")),
        created(
            "batch/CronJob",
            &format!("spec/jobTemplate/metadata/{section}"),
        ),
        created(
            "batch/CronJob",
            &format!("spec/jobTemplate/spec/template/metadata/{section}"),
        ),
    ])
}

fn selectors() -> Vec<FieldSpec> {
    let scheduled = |path: &str| {
        at(
            "apps/Deployment apps/StatefulSet",
            &format!("{POD}/{path}/labelSelector/matchLabels"),
        )
    };
    let affinity = |name| {
        join([
            scheduled(&format!(
                "affinity/{name}/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm"
            )),
            scheduled(&format!(
                "affinity/{name}/requiredDuringSchedulingIgnoredDuringExecution"
            )),
        ])
    };
    let policy = |path| {
        at(
            "networking.k8s.io/NetworkPolicy",
            &format!("{path}/podSelector/matchLabels"),
        )
    };
    join([
        created("/v1/Service /v1/ReplicationController", "spec/selector"),
        created(
            "Deployment ReplicaSet DaemonSet apps/StatefulSet",
            "spec/selector/matchLabels",
        ),
        at(
            "batch/Job policy/PodDisruptionBudget",
            "spec/selector/matchLabels",
        ),
        at(
            "batch/CronJob",
            "spec/jobTemplate/spec/selector/matchLabels",
        ),
        join(["podAffinity", "podAntiAffinity"].map(affinity)),
        scheduled("topologySpreadConstraints"),
        join(["spec", "spec/ingress/from", "spec/egress/to"].map(policy)),
    ])
}

fn var_references() -> Vec<FieldSpec> {
    let pods = [
        ("Pod", "spec"),
        ("DaemonSet Deployment Job ReplicaSet StatefulSet", POD),
        ("CronJob", CRON_POD),
    ];
    join([
        under(
            &pods,
            &in_containers(&["args", "command", "env/value", "volumeMounts/mountPath"]),
        ),
        under(
            &[
                ("Pod", "spec"),
                ("DaemonSet Deployment Job ReplicaSet", POD),
                ("CronJob", "spec/jobTemplate/spec/template"),
            ],
            &["volumes/nfs/server"],
        ),
        under(
            &[
                ("PersistentVolume", "spec"),
                ("StatefulSet", "spec/volumeClaimTemplates/spec"),
            ],
            &["nfs/server"],
        ),
        under(
            &[("Ingress", "spec")],
            &["rules/host", "tls/hosts", "tls/secretName"],
        ),
        under(&[("Service", "spec/ports")], &["port", "targetPort"]),
        at("Deployment", "spec/template/metadata/annotations"),
        under(&[("", "metadata")], &["labels", "annotations"]),
    ])
}

fn name_references() -> Vec<Referenced> {
    let workloads = "Deployment ReplicaSet DaemonSet StatefulSet Job";
    let pods = [
        ("/v1/Pod", "spec"),
        ("PodTemplate", "template/spec"),
        (workloads, POD),
        ("CronJob", CRON_POD),
    ];
    let some_pods = [
        ("Pod", "spec"),
        (
            "Deployment ReplicationController DaemonSet StatefulSet Job",
            POD,
        ),
        ("CronJob", CRON_POD),
    ];
    let annotations = [("Ingress", "metadata/annotations")];
    let config_map = join([
        under(
            &pods,
            &[
                "volumes/configMap/name",
                "volumes/projected/sources/configMap/name",
            ],
        ),
        under(
            &pods,
            &in_containers(&[
                "env/valueFrom/configMapKeyRef/name",
                "envFrom/configMapRef/name",
            ]),
        ),
        under(
            &annotations,
            &[r"nginx.ingress.kubernetes.io\/fastcgi-params-configmap"],
        ),
        at("Node", "spec/configSource/configMap"),
        at("Role ClusterRole", "rules/resourceNames"),
    ]);
    let secret = join([
        under(
            &pods,
            &[
                "volumes/secret/secretName",
                "volumes/projected/sources/secret/name",
                "imagePullSecrets/name",
            ],
        ),
        under(
            &pods,
            &in_containers(&["env/valueFrom/secretKeyRef/name", "envFrom/secretRef/name"]),
        ),
        under(
            &annotations,
            &[
                r"ingress.kubernetes.io\/auth-secret",
                r"nginx.ingress.kubernetes.io\/auth-secret",
            ],
        ),
        under(
            &annotations,
            &[r"nginx.ingress.kubernetes.io\/auth-tls-secret"],
        ),
        under(
            &[("StorageClass", "parameters")],
            &[
                "secretName",
                "adminSecretName",
                "userSecretName",
                "secretRef",
            ],
        ),
        under(
            &[("serving.knative.dev/v1/Service", POD)],
            &["containers/env/valueFrom/secretKeyRef/name"],
        ),
        at("Ingress", "spec/tls/secretName"),
        at("ServiceAccount", "imagePullSecrets/name"),
        at("Role ClusterRole", "rules/resourceNames"),
        at("PersistentVolume", "spec/azureFile/secretName"),
    ]);
    let webhooks = format!(
        "{ADMISSION}/ValidatingWebhookConfiguration {ADMISSION}/MutatingWebhookConfiguration"
    );
    let service = join([
        under(
            &[("Ingress", "spec/rules/http/paths/backend")],
            &["serviceName", "service/name"],
        ),
        under(
            &[("Ingress", "spec")],
            &["backend/serviceName", "defaultBackend/service/name"],
        ),
        at("apps/StatefulSet", "spec/serviceName"),
        at("apiregistration.k8s.io/APIService", "spec/service/name"),
        at(&webhooks, "webhooks/clientConfig/service"),
    ]);
    let storage_class = join([
        at(
            "PersistentVolume PersistentVolumeClaim",
            "spec/storageClassName",
        ),
        at(
            "StatefulSet",
            "spec/volumeClaimTemplates/spec/storageClassName",
        ),
    ]);
    let volume = join([
        at("PersistentVolumeClaim", "spec/volumeName"),
        at("ClusterRole", "rules/resourceNames"),
    ]);
    let bindings = format!("{RBAC}/RoleBinding {RBAC}/ClusterRoleBinding");
    let policy = format!("{ADMISSION}/ValidatingAdmissionPolicy");
    let table = [
        (
            "Deployment ReplicationController ReplicaSet StatefulSet",
            at("HorizontalPodAutoscaler", "spec/scaleTargetRef/name"),
        ),
        ("/v1/ConfigMap", config_map),
        ("/v1/Secret", secret),
        ("/v1/Service", service),
        (
            "/v1/ServiceAccount",
            join([
                at(&bindings, "subjects"),
                under(&some_pods, &["serviceAccountName"]),
            ]),
        ),
        (
            "/v1/PersistentVolumeClaim",
            under(&some_pods, &["volumes/persistentVolumeClaim/claimName"]),
        ),
        ("/v1/PersistentVolume", volume),
        ("storage.k8s.io/v1/StorageClass", storage_class),
        (
            "scheduling.k8s.io/v1/PriorityClass",
            under(&some_pods, &["priorityClassName"]),
        ),
        (
            &format!("{RBAC}/Role"),
            at(&format!("{RBAC}/RoleBinding"), "roleRef/name"),
        ),
        (
            &format!("{RBAC}/ClusterRole"),
            at(&bindings, "roleRef/name"),
        ),
        (&policy, at(&format!("{policy}Binding"), "spec/policyName")),
    ];
    let referenced = |FieldSpec {
                          group,
                          version,
                          kind,
                          ..
                      },
                      specs: &Vec<_>| Referenced {
        group,
        version,
        kind,
        field_specs: specs.clone(),
    };
    table
        .iter()
        .flat_map(|(types, specs)| {
            at(types, "")
                .into_iter()
                .map(move |it| referenced(it, specs))
        })
        .collect()
}

fn at(types: &str, path: &str) -> Vec<FieldSpec> {
    let spec = |name: &str| {
        let (api, kind) = name.rsplit_once('/').unwrap_or(("", name));
        let (group, version) = api.split_once('/').unwrap_or((api, ""));
        FieldSpec {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
            path: path.into(),
            create: false,
        }
    };
    types.split(' ').map(spec).collect()
}

fn created(types: &str, path: &str) -> Vec<FieldSpec> {
    at(types, path)
        .into_iter()
        .map(|spec| FieldSpec {
            create: true,
            ..spec
        })
        .collect()
}

/// Each of the paths below each of the places, which are types with a path.
fn under(places: &[(&str, &str)], paths: &[impl AsRef<str>]) -> Vec<FieldSpec> {
    let below = |&(types, top)| {
        paths
            .iter()
            .flat_map(move |path| at(types, &[top, path.as_ref()].join("/")))
    };
    places.iter().flat_map(below).collect()
}

fn in_containers(paths: &[&str]) -> Vec<String> {
    paths
        .iter()
        .flat_map(|path| {
            [
                format!("containers/{path}"),
                format!("initContainers/{path}"),
            ]
        })
        .collect()
}

fn join<const N: usize>(lists: [Vec<FieldSpec>; N]) -> Vec<FieldSpec> {
    lists.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Row;

    #[test]
    fn no_built_in_spec_covers_another() {
        let mut config = config();
        let references: Vec<_> = config
            .name_reference
            .iter()
            .map(|it| it.field_specs.clone())
            .collect();
        for specs in config
            .lists()
            .into_iter()
            .map(|table| table.to_vec())
            .chain(references)
        {
            let mut merged = Vec::new();
            FieldSpec::merge(&mut merged, &specs).unwrap();
            assert_eq!(merged.len(), specs.len());
        }
    }
}
