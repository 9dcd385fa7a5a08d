//! The App that `--chart` stands for.

use std::path::{Path, PathBuf};

use base::{Result, Secrecy, Source};
use k8s::Object;
use serde_json::{Map, Value, json};
use stage::ClusterFacts;

/// The name that `helm template` gives when it is given none.
const DEFAULT_NAME: &str = "release-name";

pub struct ChartApp {
    /// Its source: the working directory if the chart is inside it, and else the chart's parent.
    pub root: PathBuf,
    metadata: Value,
    stage: Map<String, Value>,
}

impl ChartApp {
    pub fn new(name: Option<&str>, namespace: &str, chart: &Path) -> Result<Self> {
        let real =
            chart.canonicalize().map_err(|error| format!("cannot read the chart `{}`: {error}", chart.display()))?;
        let parents = [Path::new("."), chart.parent().unwrap_or(chart), real.parent().unwrap_or(&real)];
        let found = parents.into_iter().find_map(|root| Some((root.to_owned(), path_from(root, chart)?)));
        let (root, path) = found.ok_or_else(|| format!("the path `{}` is not UTF-8", chart.display()))?;
        let metadata = json!({"name": name.unwrap_or(DEFAULT_NAME), "namespace": namespace});
        Ok(Self { root, metadata, stage: Map::from_iter([("path".into(), path.into())]) })
    }

    pub fn add_facts(&mut self, facts: &ClusterFacts) {
        self.stage.extend(
            facts.kube_version.iter().map(|given| ("kubernetesVersion".into(), json!({"version": given.text}))),
        );
        let apis = facts.api_versions.iter().filter(|given| !given.is_empty());
        self.stage.extend(apis.map(|given| ("kubernetesAPIs".into(), json!({"groupVersions": given}))));
    }

    /// False if one of them is outside the source, where an App cannot name it.
    pub fn add_values(&mut self, files: &[PathBuf]) -> bool {
        let entries: Option<Vec<_>> =
            files.iter().map(|file| Some(json!({"path": path_from(&self.root, file)?}))).collect();
        self.stage.extend(
            entries.iter().filter(|entries| !entries.is_empty()).map(|entries| ("valuesFrom".into(), json!(entries))),
        );
        entries.is_some()
    }

    pub fn to_yaml(&self) -> String {
        let app = json!({
            "apiVersion": "kappctrl.k14s.io/v1alpha1",
            "kind": "App",
            "metadata": self.metadata,
            "spec": {"template": [{"helmTemplate": self.stage}]},
        });
        yaml::to_yaml(&app, &yaml::Preset::KUBERNETES)
    }

    pub fn objects(&self) -> Result<Vec<Object>> {
        let root = yaml::parse_first(&Source::new("the App made by --chart", self.to_yaml(), Secrecy::Public))?;
        root.into_iter().map(Object::read).collect()
    }
}

/// With slashes, as an App has it. `None` if it lies outside.
fn path_from(root: &Path, path: &Path) -> Option<String> {
    let real = path.canonicalize().ok()?;
    let names: Option<Vec<_>> =
        real.strip_prefix(root.canonicalize().ok()?).ok()?.iter().map(|name| name.to_str()).collect();
    Some(Some(names?.join("/")).filter(|path| !path.is_empty()).unwrap_or(".".into()))
}
