//! Every kind of Flux's API groups for sources, Helm and kustomize.

use engine::{KindInfo, Role};

const SOURCE_VERSIONS: &[&str] = &[
    "source.toolkit.fluxcd.io/v1",
    "source.toolkit.fluxcd.io/v1beta2",
];

pub const HELM_RELEASE: KindInfo = KindInfo {
    is_followed: true,
    ..KindInfo::new(
        Role::Chart,
        "HelmRelease",
        &[
            "helm.toolkit.fluxcd.io/v2",
            "helm.toolkit.fluxcd.io/v2beta2",
            "helm.toolkit.fluxcd.io/v2beta1",
        ],
        &["helmrelease", "helmreleases", "hr"],
    )
};
pub const HELM_CHART: KindInfo = KindInfo::new(
    Role::Chart,
    "HelmChart",
    SOURCE_VERSIONS,
    &["helmchart", "helmcharts", "hc"],
);
pub const KUSTOMIZATION: KindInfo = KindInfo {
    is_followed: true,
    applies_folders: true,
    ..KindInfo::new(
        Role::Producer,
        "Kustomization",
        &[
            "kustomize.toolkit.fluxcd.io/v1",
            "kustomize.toolkit.fluxcd.io/v1beta2",
        ],
        &["kustomization", "kustomizations", "ks"],
    )
};
pub const GIT_REPOSITORY: KindInfo = source(
    "GitRepository",
    &["gitrepository", "gitrepositories", "gitrepo"],
);
pub const OCI_REPOSITORY: KindInfo = source(
    "OCIRepository",
    &["ocirepository", "ocirepositories", "ocirepo"],
);
pub const HELM_REPOSITORY: KindInfo = source(
    "HelmRepository",
    &["helmrepository", "helmrepositories", "helmrepo"],
);
pub const BUCKET: KindInfo = source("Bucket", &["bucket", "buckets"]);
pub const EXTERNAL_ARTIFACT: KindInfo = source(
    "ExternalArtifact",
    &["externalartifact", "externalartifacts"],
);
pub const ARTIFACT_GENERATOR: KindInfo = KindInfo::new(
    Role::Source,
    "ArtifactGenerator",
    &["source.extensions.fluxcd.io/v1beta1"],
    &[],
);

pub const ALL: &[KindInfo] = &[
    HELM_RELEASE,
    HELM_CHART,
    KUSTOMIZATION,
    GIT_REPOSITORY,
    OCI_REPOSITORY,
    HELM_REPOSITORY,
    BUCKET,
    EXTERNAL_ARTIFACT,
    ARTIFACT_GENERATOR,
];
pub const GROUPS: &[&str] = &[
    "helm.toolkit.fluxcd.io",
    "kustomize.toolkit.fluxcd.io",
    "source.toolkit.fluxcd.io",
    "source.extensions.fluxcd.io",
];

const fn source(name: &'static str, spellings: &'static [&'static str]) -> KindInfo {
    KindInfo::new(Role::Source, name, SOURCE_VERSIONS, spellings)
}
