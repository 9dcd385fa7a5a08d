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
}

const KINDS: [Kind; 4] = [Kind::App, Kind::PackageInstall, Kind::Package, Kind::PackageRepository];

impl Kind {
    pub fn of(object: &Object) -> Option<Self> {
        KINDS.into_iter().find(|kind| kind.name() == object.id.kind && kind.identity("", "").group == object.id.group)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::App => "App",
            Self::PackageInstall => "PackageInstall",
            Self::Package => "Package",
            Self::PackageRepository => "PackageRepository",
        }
    }

    pub fn api_version(self) -> &'static str {
        match self {
            Self::App => "kappctrl.k14s.io/v1alpha1",
            Self::PackageInstall | Self::PackageRepository => "packaging.carvel.dev/v1alpha1",
            Self::Package => "data.packaging.carvel.dev/v1alpha1",
        }
    }

    pub fn identity(self, namespace: &str, name: &str) -> Identity {
        Identity::new(self.api_version(), self.name(), namespace, name)
    }

    /// As kubectl takes them.
    fn spellings(self) -> [&'static str; 3] {
        match self {
            Self::App => ["app", "apps", "app"],
            Self::PackageInstall => ["packageinstall", "packageinstalls", "pkgi"],
            Self::Package => ["package", "packages", "pkg"],
            Self::PackageRepository => ["packagerepository", "packagerepositories", "pkgr"],
        }
    }
}

/// `KIND/NAME`.
pub struct Selection<'a> {
    kind: Kind,
    name: &'a str,
}

impl<'a> Selection<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let (word, name) = text.split_once('/').filter(|(_, name)| !name.is_empty()).ok_or_else(|| {
            Diagnostic::new(format!("`{text}` names no kind")).with_help(format!("write `app/{text}`"))
        })?;
        let bare = word.split('.').next().unwrap_or(word).to_lowercase();
        let kind = KINDS.into_iter().find(|kind| kind.spellings().contains(&bare.as_str())).ok_or_else(|| {
            let known = KINDS.map(|kind| kind.spellings()[0]).join(", ");
            Diagnostic::new(format!("this release cannot render a `{word}`"))
                .with_help(format!("the kinds are: {known}"))
        })?;
        Ok(Self { kind, name })
    }

    /// Of several with the name, the one in `namespace` is meant. A Package also goes by its `refName`.
    pub fn among<'o>(&self, objects: &'o [Object], namespace: &str) -> Result<Vec<&'o Object>> {
        let (kind, name) = (self.kind.name(), self.name);
        let of_kind = || objects.iter().filter(|object| Kind::of(object) == Some(self.kind));
        let mut named: Vec<_> = of_kind().filter(|object| object.id.name == name).collect();
        if named.len() > 1 {
            named.retain(|object| object.id.or_in_namespace(namespace).namespace == namespace);
            if named.is_empty() {
                let error = Diagnostic::new(format!("several {kind}s are named `{name}`"));
                return Err(error.with_help("choose a namespace with `-n`"));
            }
        } else if named.is_empty() {
            named = of_kind().filter(|object| self.kind == Kind::Package && ref_name(object) == name).collect();
        }
        if named.is_empty() {
            let help = did_you_mean(name, of_kind().map(|object| &object.id.name));
            return Err(Diagnostic::new(format!("the files hold no {kind} named `{name}`")).with_optional_help(help));
        }
        Ok(named)
    }

    /// Without a `namespace`, that of the kubeconfig's context counts.
    pub fn in_cluster(&self, namespace: Option<&str>, world: &RealWorld) -> Result<Object> {
        let mut id = self.kind.identity(namespace.unwrap_or_default(), self.name);
        let object = world.ask_cluster(|cluster| {
            id = id.or_in_namespace(cluster.namespace()?);
            cluster.object(self.kind.api_version(), &id)
        });
        object.map_err(|fault| {
            let error = match fault {
                Fault::NoCluster if world.cluster.is_none() => {
                    format!("`--offline` forbids reading {id} from a cluster").into()
                }
                Fault::NoCluster => format!("there is no kubeconfig, and so no cluster to read {id} from").into(),
                Fault::NotFound => format!("{id} was not found in the cluster").into(),
                Fault::Failed(cause) => cause.prefixed(format!("cannot get {id}")),
            };
            error.with_help("`-f FILE` gives it as a file")
        })
    }
}
