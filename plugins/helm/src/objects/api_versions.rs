//! `.Capabilities.APIVersions`: Helm's own list for `helm template`, and a cluster's for an install.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use base::{Result, Source};
use gotemplate::{Args, List, Object, Text, Value};
use k8s::KubeVersion;
use stage::Discovery;

use crate::dialect::Dialect;

pub struct ApiVersions {
    built_in: Vec<String>,
    /// `None` if nobody said which APIs the cluster has.
    given: Option<Vec<String>>,
    installed: Option<Installed>,
    dialect: &'static Dialect,
    missed: RefCell<BTreeSet<String>>,
}

/// Helm installs a chart's `crds/` first, and then asks the cluster what it serves.
struct Installed {
    cluster: Arc<dyn Discovery>,
    crd_files: Vec<Source>,
    /// Those files are often large, so they are parsed at the first question that needs them.
    own_apis: OnceCell<BTreeSet<String>>,
}

impl ApiVersions {
    pub fn of_template(dialect: &'static Dialect, given: Option<&[String]>) -> Self {
        let mut built_in = Vec::new();
        for (group, versions) in dialect.built_in_apis() {
            built_in.extend(versions.iter().map(|version| match group {
                "" => version.to_string(),
                _ => format!("{group}/{version}"),
            }));
        }
        Self {
            built_in,
            given: given.map(<[_]>::to_vec),
            installed: None,
            dialect,
            missed: RefCell::default(),
        }
    }

    /// `helm template` adds the cluster's APIs to its own, where an install has only the cluster's.
    pub fn of_cluster(
        mut self,
        cluster: Arc<dyn Discovery>,
        version: &KubeVersion,
        crd_files: Vec<Source>,
        is_template: bool,
    ) -> Self {
        if !is_template {
            self.built_in.clear();
        }
        if !cluster.is_complete() {
            self.built_in.extend(k8s::built_in_apis(version));
        }
        let installed = Installed {
            cluster,
            crd_files,
            own_apis: OnceCell::new(),
        };
        Self {
            installed: Some(installed),
            ..self
        }
    }

    /// What `Has` denied, and the real cluster may well have.
    pub fn unanswered(&self) -> BTreeSet<String> {
        let mut missed = self.missed.take();
        missed.retain(|api| match (&self.installed, &self.given) {
            (Some(installed), _)
                if installed.cluster.is_complete() || self.is_of_kubernetes(api) =>
            {
                false
            }
            (_, Some(given)) => is_listed_without_kinds(api, given),
            (_, None) => !self.is_of_kubernetes(api),
        });
        missed
    }

    fn is_of_kubernetes(&self, api: &str) -> bool {
        let group = api.split('/').next().unwrap_or_default();
        group == "v1" || self.dialect.built_in_apis().any(|(own, _)| own == group)
    }

    fn listed(&self) -> impl Iterator<Item = &String> {
        self.built_in.iter().chain(self.given.iter().flatten())
    }

    fn has(&self, api: &str) -> Result<bool> {
        let found = match &self.installed {
            _ if self.listed().any(|known| known == api) => true,
            // No CRD can add to the groups of Kubernetes.
            Some(installed) if self.is_of_kubernetes(api) => {
                installed.cluster.is_complete() && installed.cluster.serves(api)?
            }
            Some(installed) => {
                installed.own_apis().contains(api) || installed.cluster.serves(api)?
            }
            None => false,
        };
        if !found {
            self.missed.borrow_mut().insert(api.into());
        }
        Ok(found)
    }

    fn all(&self) -> Result<Vec<String>> {
        let mut all: Vec<_> = self.listed().cloned().collect();
        if let Some(installed) = &self.installed {
            all.extend(installed.cluster.apis()?);
            all.extend(installed.own_apis().iter().cloned());
            let mut seen = HashSet::new();
            all.retain(|api| seen.insert(api.clone()));
        }
        Ok(all)
    }
}

impl Installed {
    /// A file that cannot be parsed is reported with the output, which holds it too.
    fn own_apis(&self) -> &BTreeSet<String> {
        self.own_apis.get_or_init(|| {
            let documents = self
                .crd_files
                .iter()
                .flat_map(|file| yaml::parse(file).unwrap_or_default());
            let objects = documents.flat_map(|document| k8s::flatten_lists(document.root));
            objects
                .flat_map(|object| k8s::defined_apis(&object))
                .collect()
        })
    }
}

/// `kubectl api-versions` names no kinds, so its list cannot answer a question about one.
fn is_listed_without_kinds(api: &str, given: &[String]) -> bool {
    let Some((api_version, _)) = k8s::split_api(api) else {
        return false;
    };
    let names_kind =
        |known: &String| k8s::split_api(known).is_some_and(|(own, _)| own == api_version);
    given.iter().any(|known| known == api_version) && !given.iter().any(names_kind)
}

impl Object for ApiVersions {
    fn type_name(&self) -> &'static str {
        "common.VersionSet"
    }

    fn kind(&self) -> &'static str {
        "slice"
    }

    fn underlying(&self) -> Option<Result<Value>> {
        Some(
            self.all()
                .map(|all| List::of_strings(all.iter().map(String::as_str)).into()),
        )
    }

    fn call_method(&self, args: &mut Args) -> Option<Result<Value>> {
        (args.call.name == b"Has").then(|| args.apply(|api: Text| self.has(&api.to_string())))
    }
}
