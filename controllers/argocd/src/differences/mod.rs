//! `ignoreDifferences`: the fields of live objects that Argo CD leaves to others.

mod jq;

use base::{Diagnostic, Result};
use engine::View;
use k8s::Identity;
use manifest::{Manifest, Path, Step};
use serde::Deserialize;
use serde_json::Value;
use yaml::Node;

use crate::globs;
use crate::settings::Settings;
use crate::spec::Text;

/// In argocd-cm, it is followed by `GROUP_KIND`, by a core `KIND`, or by `all`.
const SETTING: &str = "resource.customizations.ignoreDifferences.";

#[derive(Default)]
pub struct Differences(Vec<(Rule, Vec<Path>)>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    group: String,
    kind: String,
    name: String,
    namespace: String,
    json_pointers: Vec<String>,
    jq_path_expressions: Vec<Text>,
    managed_fields_managers: Vec<String>,
}

impl Differences {
    /// The Application's own rules, and those of argocd-cm.
    pub fn read(own: Option<&Node>, settings: &Settings, view: &View) -> Result<Self> {
        let mut rules: Vec<Rule> = own
            .map(|node| view.read(node))
            .transpose()?
            .unwrap_or_default();
        for target in settings.keys_after(SETTING) {
            let (group, kind) = if target == "all" {
                ("*", "*")
            } else {
                target.split_once('_').unwrap_or(("", target))
            };
            rules.push(Rule {
                group: group.into(),
                kind: kind.into(),
                ..settings.read(&format!("{SETTING}{target}"))?
            });
        }
        let with_paths = |rule: Rule| {
            let paths = rule.paths(view);
            (rule, paths)
        };
        Ok(Self(rules.into_iter().map(with_paths).collect()))
    }

    /// The fields that pointers and jq expressions name.
    pub fn named_fields(&self, id: &Identity) -> Vec<Path> {
        let of_object = self.0.iter().filter(|(rule, _)| rule.is_for(id));
        of_object
            .flat_map(|(_, paths)| paths)
            .map(|path| manifest::as_compared(path, id))
            .collect()
    }

    /// The fields that the named managers own.
    pub fn managed_fields(&self, live: &Manifest) -> Vec<Path> {
        let rules = self.0.iter().filter(|(rule, _)| rule.is_for(&live.id));
        let managers: Vec<_> = rules
            .flat_map(|(rule, _)| &rule.managed_fields_managers)
            .collect();
        let mut paths = Vec::new();
        for entry in live.content["metadata"]["managedFields"]
            .as_array()
            .into_iter()
            .flatten()
        {
            if managers.iter().any(|manager| entry["manager"] == **manager) {
                add_leaves(&entry["fieldsV1"], &Path::default(), &mut paths);
            }
        }
        paths
    }
}

impl Rule {
    fn is_for(&self, id: &Identity) -> bool {
        let fits = |wanted: &String, own: &String| wanted.is_empty() || wanted == own;
        globs::matches(&self.group, &id.group)
            && globs::matches(&self.kind, &id.kind)
            && fits(&self.name, &id.name)
            && fits(&self.namespace, &id.namespace)
    }

    fn paths(&self, view: &View) -> Vec<Path> {
        let pointers = self
            .json_pointers
            .iter()
            .filter(|pointer| pointer.starts_with('/'));
        let mut paths: Vec<_> = pointers.map(|pointer| Path::of_pointer(pointer)).collect();
        for expression in &self.jq_path_expressions {
            match jq::path(expression) {
                Some(path) => paths.push(path),
                None => {
                    let warning = Diagnostic::new(
                        "this jq expression is not understood, so its fields are compared",
                    );
                    view.warn(warning.at(expression.span.clone().traced()));
                }
            }
        }
        paths
    }
}

/// Only leaves count, since a manager that has made a map does not own what others put in it.
fn add_leaves(fields: &Value, here: &Path, paths: &mut Vec<Path>) {
    for (key, inner) in fields.as_object().into_iter().flatten() {
        let Some(step) = step_of(key) else { continue };
        let path = here.then(step);
        if inner.as_object().is_some_and(serde_json::Map::is_empty) {
            paths.push(path);
        } else {
            add_leaves(inner, &path, paths);
        }
    }
}

/// `f:` names a field, and `k:` an item by some of its fields.
fn step_of(key: &str) -> Option<Step> {
    if let Some(name) = key.strip_prefix("f:") {
        return Some(Step::Key(name.into()));
    }
    let fields: serde_json::Map<_, _> = serde_json::from_str(key.strip_prefix("k:")?).ok()?;
    let with_text = |(name, value): (String, Value)| (name, manifest::scalar_text(&value).into());
    Some(Step::Where(fields.into_iter().map(with_text).collect()))
}
