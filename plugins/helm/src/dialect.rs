//! The one place for what differs between releases of Helm.

use stage::HelmVersion;

use crate::Client;
use crate::values::NullRule;

type Group = (&'static str, &'static [&'static str]);

/// The API groups and versions that Helm assumes without a cluster, in the order that it lists them.
const BUILT_IN_APIS: [Group; 23] = [
    ("", &["v1"]),
    (
        "admissionregistration.k8s.io",
        &["v1", "v1alpha1", "v1beta1"],
    ),
    ("internal.apiserver.k8s.io", &["v1alpha1"]),
    ("apps", &["v1", "v1beta1", "v1beta2"]),
    ("authentication.k8s.io", &["v1", "v1alpha1", "v1beta1"]),
    ("authorization.k8s.io", &["v1", "v1beta1"]),
    ("autoscaling", &["v1", "v2"]),
    ("batch", &["v1", "v1beta1"]),
    ("certificates.k8s.io", &["v1", "v1beta1", "v1alpha1"]),
    ("coordination.k8s.io", &["v1alpha2", "v1beta1", "v1"]),
    ("discovery.k8s.io", &["v1", "v1beta1"]),
    ("events.k8s.io", &["v1", "v1beta1"]),
    ("extensions", &["v1beta1"]),
    (
        "flowcontrol.apiserver.k8s.io",
        &["v1", "v1beta1", "v1beta2", "v1beta3"],
    ),
    ("networking.k8s.io", &["v1", "v1beta1"]),
    ("node.k8s.io", &["v1", "v1alpha1", "v1beta1"]),
    ("policy", &["v1", "v1beta1"]),
    ("rbac.authorization.k8s.io", &["v1", "v1beta1", "v1alpha1"]),
    ("resource.k8s.io", &["v1", "v1beta2", "v1beta1", "v1alpha3"]),
    ("scheduling.k8s.io", &["v1alpha2", "v1beta1", "v1"]),
    ("storage.k8s.io", &["v1beta1", "v1", "v1alpha1"]),
    ("storagemigration.k8s.io", &["v1beta1"]),
    ("apiextensions.k8s.io", &["v1beta1", "v1"]),
];

const INSTALL_ORDER: [&str; 38] = [
    "PriorityClass",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodSecurityPolicy",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "SecretList",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleList",
    "ClusterRoleBinding",
    "ClusterRoleBindingList",
    "Role",
    "RoleList",
    "RoleBinding",
    "RoleBindingList",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

pub struct Dialect {
    /// `.Capabilities.HelmVersion`: the version, commit, tree state, Go version and client version.
    pub build_info: [&'static str; 5],
    pub default_kube_version: &'static str,
    /// The built-in groups that have other versions than in the newest Helm.
    other_versions: &'static [Group],
    /// Whether `.Chart` is a struct, whose JSON has the keys of Chart.yaml. Later it is a map.
    pub has_chart_struct: bool,
    /// Other kinds come after these, by name.
    pub install_order: &'static [&'static str],
    pub null_rule: NullRule,
    /// How many documents of a values file are read.
    pub values_documents: usize,
    /// Whether a values file is split into lines before it is parsed, which has faults of its own.
    pub reads_values_by_line: bool,
    /// Whether `--kube-version` keeps what a vendor appended.
    pub keeps_vendor_suffix: bool,
    /// Whether `toToml` writes large and small floats with an exponent, and `mustToToml` and `mustToYaml` exist.
    pub has_new_encoders: bool,
    /// Whether a file's last document keeps the blank lines at its end. They count in a `|+` scalar.
    pub keeps_trailing_space: bool,
    /// The hooks of one release of Helm only, and then the events that make a hook a test.
    pub own_hook_events: &'static [&'static str],
    pub test_events: &'static [&'static str],
    /// Set for Helm 2, whose server rendered charts, and knew no `crds/`.
    pub tiller_version: Option<&'static str>,
}

impl Dialect {
    pub fn of(client: Client, version: HelmVersion) -> &'static Self {
        match (client, version) {
            (Client::Tiller { .. }, _) => &Self::TILLER,
            (Client::Helm, HelmVersion::Three) => &Self::HELM_3,
            (Client::Helm, HelmVersion::Four) => &Self::HELM_4,
        }
    }

    pub fn built_in_apis(&self) -> impl Iterator<Item = Group> {
        BUILT_IN_APIS.into_iter().map(|own| {
            *self
                .other_versions
                .iter()
                .find(|other| other.0 == own.0)
                .unwrap_or(&own)
        })
    }

    const TILLER: Self = Self {
        null_rule: NullRule::DeleteDefaults,
        own_hook_events: &["crd-install"],
        test_events: &["test-success", "test-failure"],
        tiller_version: Some("v2.17.0"),
        ..Self::HELM_4
    };

    const HELM_3: Self = Self {
        build_info: [
            "v3.19.0",
            "3d8990f0836691f0229297773f3524598f46bda6",
            "clean",
            "go1.24.7",
            "",
        ],
        default_kube_version: "v1.34.0",
        other_versions: &[
            ("autoscaling", &["v1", "v2", "v2beta1", "v2beta2"]),
            ("scheduling.k8s.io", &["v1alpha1", "v1beta1", "v1"]),
            ("storagemigration.k8s.io", &["v1alpha1"]),
        ],
        has_chart_struct: true,
        // Without the two kinds of webhook.
        install_order: INSTALL_ORDER.split_at(INSTALL_ORDER.len() - 2).0,
        null_rule: NullRule::DeleteDefaults,
        values_documents: 1,
        reads_values_by_line: false,
        keeps_vendor_suffix: false,
        has_new_encoders: false,
        keeps_trailing_space: false,
        ..Self::HELM_4
    };

    const HELM_4: Self = Self {
        build_info: [
            "v4.2.0",
            "06468084e85c244c712834933d25ea232a4c2093",
            "clean",
            "go1.26.3",
            "v1.36",
        ],
        default_kube_version: "v1.36.0",
        other_versions: &[],
        has_chart_struct: false,
        install_order: &INSTALL_ORDER,
        // New in 4.2.0, and reported there as a regression.
        null_rule: NullRule::DeleteDefaultsAndOwnNulls,
        values_documents: usize::MAX,
        reads_values_by_line: true,
        keeps_vendor_suffix: true,
        has_new_encoders: true,
        keeps_trailing_space: true,
        own_hook_events: &[],
        test_events: &["test", "test-success"],
        tiller_version: None,
    };
}
