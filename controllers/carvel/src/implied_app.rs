//! The App that `--chart`, `-k` and `--ytt` stand for.

use std::path::PathBuf;

use base::{Result, Secrecy, Source};
use engine::{Implied, Tools};
use k8s::Object;
use kustomize::Root;
use release::DEFAULT_NAME;
use serde_json::{Map, Value, json};
use stage::ClusterFacts;
use vfs::FileSystem;

pub(crate) const HELM: &str = "helmTemplate";
const KUSTOMIZE: &str = "kustomize";

pub struct ImpliedApp {
    /// Its source: the working directory if all paths are inside it, and else the nearest folder that holds them.
    pub root: PathBuf,
    metadata: Value,
    /// The name and the fields of each stage.
    stages: Vec<(&'static str, Map<String, Value>)>,
}

impl ImpliedApp {
    pub fn new(files: &FileSystem, tools: &Tools, namespace: &str) -> Result<Self> {
        let root = Root::holding(files, &tools.paths(), tools.kustomization.as_deref())?;
        let mut paths = root.paths.into_iter();
        let mut stages = Vec::new();
        if tools.chart.is_some() {
            stages.push((HELM, Map::from_iter([("path".into(), json!(paths.next()))])));
        } else if tools.has_chart() {
            stages.push((HELM, Map::new()));
        }
        if tools.kustomization.is_some() {
            let mut fields = Map::from_iter([("path".into(), json!(paths.next()))]);
            if !stages.is_empty() {
                fields.insert("resources".into(), json!(["-"]));
            }
            stages.push((KUSTOMIZE, fields));
        }
        if !tools.ytt.is_empty() {
            let stream = (!stages.is_empty()).then(|| "-".to_owned());
            let paths = stream.into_iter().chain(paths).collect();
            let mut fields = Map::from_iter([("paths".into(), paths)]);
            if tools.ignores_unknown_comments {
                fields.insert("ignoreUnknownComments".into(), true.into());
            }
            stages.push(("ytt", fields));
        }
        let metadata =
            json!({"name": tools.name.as_deref().unwrap_or(DEFAULT_NAME), "namespace": namespace});
        Ok(Self {
            root: root.folder,
            metadata,
            stages,
        })
    }

    pub fn add_facts(&mut self, facts: &ClusterFacts) {
        let Some((HELM, fields)) = self.stages.first_mut() else {
            return;
        };
        if let Some(given) = &facts.kube_version {
            fields.insert("kubernetesVersion".into(), json!({"version": given.text}));
        }
        if let Some(given) = &facts.api_versions
            && !given.is_empty()
        {
            fields.insert("kubernetesAPIs".into(), json!({"groupVersions": given}));
        }
    }

    /// Names the values files in the App. Gives false if one of them is outside the source, where an App cannot name it, or if no stage takes values.
    pub fn add_values(&mut self, system: &FileSystem, files: &[PathBuf]) -> bool {
        let entries: Option<Vec<_>> = files
            .iter()
            .map(|file| Some(json!({"path": system.path_from(&self.root, file)?})))
            .collect();
        let Some((_, fields)) = self.stages.iter_mut().find(|(name, _)| *name != KUSTOMIZE) else {
            return files.is_empty();
        };
        let Some(entries) = entries else {
            return false;
        };
        if !entries.is_empty() {
            fields.insert("valuesFrom".into(), entries.into());
        }
        true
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

    pub(crate) fn into_implied(self) -> Result<Implied> {
        let node = yaml::parse_first(&Source::new(
            "the App made by the flags",
            self.to_yaml(),
            Secrecy::Public,
        ))?;
        Ok(Implied {
            object: Object::read(node.ok_or("the flags make no App")?)?,
            root: self.root,
        })
    }
}
