//! `downwardAPI`: values made of the App's own metadata and of facts about the cluster.

use std::collections::BTreeMap;

use base::{At, Diagnostic, Result, Secrecy, Source, bail, did_you_mean};
use engine::View;
use k8s::Identity;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use stage::{ApisField, VersionField, World};
use yaml::{Node, Spanned};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DownwardApi {
    items: Vec<Spanned<Item>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Item {
    name: Spanned<String>,
    field_path: Option<Spanned<String>>,
    kubernetes_version: Option<VersionField>,
    #[serde(rename = "kubernetesAPIs")]
    kubernetes_apis: Option<ApisField>,
    kapp_controller_version: Option<VersionField>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    uid: String,
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
}

impl DownwardApi {
    /// One for each item, with the item's value under its dotted name.
    pub fn files(&self, app: &Node, view: &View, owner: &Identity) -> Result<Vec<Source>> {
        let file = |item: &Spanned<Item>| {
            let keys = split_dotted(&item.name);
            if keys.iter().any(String::is_empty) || keys.len() > yaml::parser::MAX_DEPTH {
                return Err(format!(
                    "the name `{}` has an empty part, or too many",
                    item.name.value
                ))
                .at(&item.name.span);
            }
            let nested = keys.into_iter().rev().fold(
                item.value(app, view, owner).at(&item.span)?,
                |inner, key| json!({key: inner}),
            );
            let name = format!("downwardAPI[{}]", item.name.value);
            Ok(Source::new(
                name,
                yaml::to_yaml(&nested, &yaml::Preset::KUBERNETES),
                Secrecy::Public,
            ))
        };
        self.items.iter().map(file).collect()
    }
}

impl Item {
    fn value(&self, app: &Node, view: &View, owner: &Identity) -> Result<Value> {
        let field_path = self.field_path.as_ref().filter(|path| !path.is_empty());
        Ok(
            match (
                field_path,
                &self.kubernetes_version,
                &self.kubernetes_apis,
                &self.kapp_controller_version,
            ) {
                (Some(path), ..) => read_field(path, app, owner).at(&path.span)?,
                (_, Some(given), ..) if given.version.is_empty() => {
                    json!(view.kube_version()?.text)
                }
                (_, Some(given), ..) => json!(given.version),
                (_, _, Some(given), _) if given.group_versions.is_empty() => {
                    json!(view.api_versions()?)
                }
                (_, _, Some(given), _) => json!(given.group_versions),
                (.., Some(given)) if given.version.is_empty() => {
                    json!(crate::controller_version(view)?)
                }
                (.., Some(given)) => json!(given.version),
                _ => bail!(
                    "an item needs one of `fieldPath`, `kubernetesVersion`, `kubernetesAPIs` and `kappControllerVersion`"
                ),
            },
        )
    }
}

/// The part of kubectl's JSONPath that names one field. A dot in a key needs a backslash even in brackets.
fn read_field(path: &str, app: &Node, owner: &Identity) -> Result<Value> {
    let Metadata {
        uid,
        labels,
        annotations,
    } = app
        .get("metadata")
        .map_or(Ok(Metadata::default()), yaml::from_node)?;
    let visible = json!({"metadata": {
        "annotations": annotations,
        "labels": labels,
        "name": owner.name,
        "namespace": owner.namespace,
        "uid": uid,
    }});
    let bare = path
        .strip_prefix('{')
        .and_then(|inner| inner.strip_suffix('}'))
        .unwrap_or(path);
    let dotted = bare.replace("['", ".").replace("']", "");
    let mut found = &visible;
    for key in split_dotted(dotted.strip_prefix('.').unwrap_or(&dotted)) {
        found = found
            .get(&key)
            .ok_or_else(|| no_such_key(path, &key, found))?;
    }
    Ok(found.clone())
}

fn no_such_key(path: &str, key: &str, map: &Value) -> Diagnostic {
    let known = || map.as_object().into_iter().flat_map(|fields| fields.keys());
    let help = match known().find(|known| known.starts_with(&format!("{key}."))) {
        Some(with_dots) => {
            let escaped = with_dots.replace('.', "\\.");
            Some(format!("a dot in a key needs a backslash: `{escaped}`"))
        }
        None => did_you_mean(key, known()),
    };
    let fallback =
        "a `fieldPath` sees the App's metadata.name, .namespace, .uid, .labels and .annotations";
    Diagnostic::new(format!("`{path}` finds no `{key}`"))
        .with_optional_help(help)
        .with_help(fallback)
}

/// A backslash makes the next character literal.
fn split_dotted(path: &str) -> Vec<String> {
    let mut keys = Vec::new();
    let mut key = String::new();
    let mut characters = path.chars();
    while let Some(character) = characters.next() {
        match character {
            '.' => keys.push(std::mem::take(&mut key)),
            '\\' => key.extend(characters.next()),
            other => key.push(other),
        }
    }
    keys.push(key);
    keys
}
