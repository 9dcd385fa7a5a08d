//! The App that `--chart`, `-k` and `--ytt` stand for.

use std::path::{Path, PathBuf};

use base::{Result, Secrecy, Source};
use k8s::Object;
use serde_json::{Map, Value, json};
use stage::ClusterFacts;
use vfs::FileSystem;

/// The name that `helm template` gives when it is given none.
pub const DEFAULT_NAME: &str = "release-name";
const HELM: &str = "helmTemplate";
const KUSTOMIZE: &str = "kustomize";

pub struct ImpliedApp {
    /// Its source: the working directory if all paths are inside it, and else the nearest folder that holds them.
    pub root: PathBuf,
    metadata: Value,
    /// Names and fields.
    stages: Vec<(&'static str, Map<String, Value>)>,
}

impl ImpliedApp {
    pub fn new(
        files: &FileSystem,
        name: Option<&str>,
        namespace: &str,
        chart: Option<&Path>,
        kustomization: Option<&Path>,
        ytt: &[PathBuf],
    ) -> Result<Self> {
        let paths: Vec<_> = chart
            .into_iter()
            .chain(kustomization)
            .chain(ytt.iter().map(PathBuf::as_path))
            .collect();
        let mut roots = vec![PathBuf::from(".")];
        for &path in &paths {
            let real = files.real_path(path)?;
            roots.extend(
                path.ancestors()
                    .skip(1)
                    .chain(real.ancestors().skip(1))
                    .map(Path::to_owned),
            );
        }
        let bases = kustomization
            .map(|top| super::bases::reached_from(files, top))
            .unwrap_or_default();
        let holds_bases = |root: &PathBuf| {
            files
                .real_path(root)
                .is_ok_and(|root| bases.iter().all(|it| it.starts_with(&root)))
        };
        let inside = |root: &Path| {
            paths
                .iter()
                .map(|path| path_from(files, root, path))
                .collect::<Option<Vec<_>>>()
        };
        let found = roots
            .into_iter()
            .filter(holds_bases)
            .find_map(|root| inside(&root).map(|paths| (root, paths)));
        let (root, paths) = found.ok_or("the paths must be UTF-8, and lie in one folder")?;
        let (mut stages, mut paths) = (Vec::new(), paths.into_iter());
        let mut next_path = || ("path".to_owned(), paths.next().into());
        stages.extend(chart.map(|_| (HELM, Map::from_iter([next_path()]))));
        let chart_output = chart.map(|_| ("resources".to_owned(), json!(["-"])));
        stages.extend(kustomization.map(|_| {
            (
                KUSTOMIZE,
                [next_path()].into_iter().chain(chart_output).collect(),
            )
        }));
        if !ytt.is_empty() {
            let paths: Vec<_> = stages
                .first()
                .map(|_| "-".to_owned())
                .into_iter()
                .chain(paths)
                .collect();
            stages.push(("ytt", Map::from_iter([("paths".into(), paths.into())])));
        }
        Ok(Self {
            root,
            metadata: json!({"name": name.unwrap_or(DEFAULT_NAME), "namespace": namespace}),
            stages,
        })
    }

    pub fn add_facts(&mut self, facts: &ClusterFacts) {
        let Some((HELM, fields)) = self.stages.first_mut() else {
            return;
        };
        fields.extend(
            facts
                .kube_version
                .iter()
                .map(|given| ("kubernetesVersion".into(), json!({"version": given.text}))),
        );
        let apis = facts.api_versions.iter().filter(|given| !given.is_empty());
        fields.extend(apis.map(|given| ("kubernetesAPIs".into(), json!({"groupVersions": given}))));
    }

    /// False if one of them is outside the source, where an App cannot name it, or if no stage takes values.
    pub fn add_values(&mut self, system: &FileSystem, files: &[PathBuf]) -> bool {
        let entries: Option<Vec<_>> = files
            .iter()
            .map(|file| Some(json!({"path": path_from(system, &self.root, file)?})))
            .collect();
        let Some((_, fields)) = self.stages.iter_mut().find(|(name, _)| *name != KUSTOMIZE) else {
            return files.is_empty();
        };
        fields.extend(
            entries
                .iter()
                .filter(|entries| !entries.is_empty())
                .map(|entries| ("valuesFrom".into(), json!(entries))),
        );
        entries.is_some()
    }

    pub fn to_yaml(&self) -> String {
        let stages: Vec<_> = self
            .stages
            .iter()
            .map(|(name, fields)| json!({*name: fields}))
            .collect();
        let app = json!({
            "apiVersion": "kappctrl.k14s.io/v1alpha1",
            "kind": "App",
            "metadata": self.metadata,
            "spec": {"template": stages},
        });
        yaml::to_yaml(&app, &yaml::Preset::KUBERNETES)
    }

    pub fn objects(&self) -> Result<Vec<Object>> {
        let root = yaml::parse_first(&Source::new(
            "the App made by the flags",
            self.to_yaml(),
            Secrecy::Public,
        ))?;
        root.into_iter().map(Object::read).collect()
    }
}

/// With slashes, as an App has it. `None` if it lies outside.
pub fn path_from(files: &FileSystem, root: &Path, path: &Path) -> Option<String> {
    let real = files.real_path(path).ok()?;
    let names: Option<Vec<_>> = real
        .strip_prefix(files.real_path(root).ok()?)
        .ok()?
        .iter()
        .map(|name| name.to_str())
        .collect();
    Some(
        Some(names?.join("/"))
            .filter(|path| !path.is_empty())
            .unwrap_or(".".into()),
    )
}
