//! The kinds of object that are rendered, and how the command line names one.

use base::{Diagnostic, Result, did_you_mean};
use cluster::Fault;
use k8s::{Identity, Object};

use super::package_choice::ref_name;
use crate::world::RealWorld;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    App,
    PackageInstall,
    Package,
    PackageRepository,
    HelmRelease,
    HelmChart,
    Kustomization,
    HelmApplicationVersion,
    /// Made here, of Tiller's requests.
    TillerRelease,
}

struct Names {
    kind: Kind,
    name: &'static str,
    /// The newest first.
    api_versions: &'static [&'static str],
    /// As kubectl takes them.
    spellings: &'static [&'static str],
}

const KINDS: [Names; 9] = [
    Names {
        kind: Kind::App,
        name: "App",
        api_versions: &["kappctrl.k14s.io/v1alpha1"],
        spellings: &["app", "apps"],
    },
    Names {
        kind: Kind::PackageInstall,
        name: "PackageInstall",
        api_versions: &["packaging.carvel.dev/v1alpha1"],
        spellings: &["packageinstall", "packageinstalls", "pkgi"],
    },
    Names {
        kind: Kind::Package,
        name: "Package",
        api_versions: &["data.packaging.carvel.dev/v1alpha1"],
        spellings: &["package", "packages", "pkg"],
    },
    Names {
        kind: Kind::PackageRepository,
        name: "PackageRepository",
        api_versions: &["packaging.carvel.dev/v1alpha1"],
        spellings: &["packagerepository", "packagerepositories", "pkgr"],
    },
    Names {
        kind: Kind::HelmRelease,
        name: "HelmRelease",
        api_versions: &[
            "helm.toolkit.fluxcd.io/v2",
            "helm.toolkit.fluxcd.io/v2beta2",
            "helm.toolkit.fluxcd.io/v2beta1",
        ],
        spellings: &["helmrelease", "helmreleases", "hr"],
    },
    Names {
        kind: Kind::HelmChart,
        name: "HelmChart",
        api_versions: &[
            "source.toolkit.fluxcd.io/v1",
            "source.toolkit.fluxcd.io/v1beta2",
        ],
        spellings: &["helmchart", "helmcharts", "hc"],
    },
    Names {
        kind: Kind::Kustomization,
        name: "Kustomization",
        api_versions: &[
            "kustomize.toolkit.fluxcd.io/v1",
            "kustomize.toolkit.fluxcd.io/v1beta2",
        ],
        spellings: &["kustomization", "kustomizations", "ks"],
    },
    Names {
        kind: Kind::HelmApplicationVersion,
        name: "HelmApplicationVersion",
        api_versions: &["application.kubesphere.io/v1alpha1"],
        spellings: &[
            "helmapplicationversion",
            "helmapplicationversions",
            "happver",
        ],
    },
    Names {
        kind: Kind::TillerRelease,
        name: "Release",
        api_versions: &["hapi.release/v2"],
        spellings: &[],
    },
];

impl Kind {
    /// A kind is known by its group too: KubeSphere has a HelmRelease, and kustomize a Kustomization.
    pub fn of(object: &Object) -> Option<Self> {
        let is_meant = |names: &&Names| {
            names.name == object.id.kind && names.kind.identity("", "").group == object.id.group
        };
        KINDS.iter().find(is_meant).map(|names| names.kind)
    }

    pub fn name(self) -> &'static str {
        KINDS[self as usize].name
    }

    pub fn api_versions(self) -> &'static [&'static str] {
        KINDS[self as usize].api_versions
    }

    pub fn api_version(self) -> &'static str {
        self.api_versions()[0]
    }

    pub fn identity(self, namespace: &str, name: &str) -> Identity {
        Identity::new(self.api_version(), self.name(), namespace, name)
    }
}

/// `KIND/NAME`.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub kind: Kind,
    pub name: &'a str,
}

impl<'a> Selection<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let (word, name) = text
            .split_once('/')
            .filter(|(_, name)| !name.is_empty())
            .ok_or_else(|| {
                Diagnostic::new(format!("`{text}` names no kind"))
                    .with_help(format!("write `app/{text}`"))
            })?;
        let bare = word.split('.').next().unwrap_or(word).to_lowercase();
        let names = KINDS
            .iter()
            .find(|names| names.spellings.contains(&bare.as_str()))
            .ok_or_else(|| {
                let known = KINDS
                    .iter()
                    .filter_map(|names| names.spellings.first().copied())
                    .collect::<Vec<_>>()
                    .join(", ");
                Diagnostic::new(format!("this release cannot render a `{word}`"))
                    .with_help(format!("the kinds are: {known}"))
            })?;
        Ok(Self {
            kind: names.kind,
            name,
        })
    }

    pub fn fits(&self, object: &Object) -> bool {
        let is_named = object.id.name == self.name
            || self.kind == Kind::Package && ref_name(object) == self.name;
        is_named && Kind::of(object) == Some(self.kind)
    }

    pub fn not_among(&self, objects: &[Object], holders: &str) -> Diagnostic {
        let names = objects
            .iter()
            .filter(|object| Kind::of(object) == Some(self.kind))
            .map(|object| &object.id.name);
        Diagnostic::new(format!(
            "{holders} hold no {} named `{}`",
            self.kind.name(),
            self.name
        ))
        .with_optional_help(did_you_mean(self.name, names))
    }

    /// Of several with the name, the one in `namespace` is meant. A Package also goes by its `refName`.
    pub fn among<'o>(&self, objects: &'o [Object], namespace: &str) -> Result<Vec<&'o Object>> {
        let (kind, name) = (self.kind.name(), self.name);
        let of_kind = || {
            objects
                .iter()
                .filter(|object| Kind::of(object) == Some(self.kind))
        };
        let mut named: Vec<_> = of_kind().filter(|object| object.id.name == name).collect();
        if named.len() > 1 {
            named.retain(|object| object.id.or_in_namespace(namespace).namespace == namespace);
            if named.is_empty() {
                let error = Diagnostic::new(format!("several {kind}s are named `{name}`"));
                return Err(error.with_help("choose a namespace with `-n`"));
            }
        } else if named.is_empty() {
            named = of_kind()
                .filter(|object| self.kind == Kind::Package && ref_name(object) == name)
                .collect();
        }
        if named.is_empty() {
            return Err(self.not_among(objects, "the files"));
        }
        Ok(named)
    }

    /// Without a `namespace`, that of the kubeconfig's context counts.
    pub fn in_cluster(&self, namespace: Option<&str>, world: &RealWorld) -> Result<Object> {
        let mut id = self.kind.identity(namespace.unwrap_or_default(), self.name);
        let object = world.ask_cluster(|cluster| {
            id = id.or_in_namespace(cluster.namespace()?);
            let mut answers = self
                .kind
                .api_versions()
                .iter()
                .map(|api_version| cluster.object(api_version, &id));
            answers
                .find(|answer| !matches!(answer, Err(Fault::NotFound)))
                .unwrap_or(Err(Fault::NotFound))
        });
        object.map_err(|fault| {
            let error = match fault {
                Fault::NoCluster if world.cluster.is_none() => {
                    format!("`--offline` forbids reading {id} from a cluster").into()
                }
                Fault::NoCluster => {
                    format!("there is no kubeconfig, and so no cluster to read {id} from").into()
                }
                Fault::NotFound => format!("{id} was not found in the cluster").into(),
                Fault::Failed(cause) => cause.prefixed(format!("cannot get {id}")),
            };
            error.with_help("`-f FILE` gives it as a file")
        })
    }
}
