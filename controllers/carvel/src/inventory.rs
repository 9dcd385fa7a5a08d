//! The objects that kapp has applied for an App. They carry a label that is the App's own.

use cluster::{Cluster, Fault};
use engine::{Applied, Inventory};
use k8s::{Identity, Object};
use manifest::Manifest;
use serde_json::Value;

const LABEL: &str = "kapp.k14s.io/app";
/// The endings that releases of kapp-controller give the ConfigMap in which kapp keeps its record.
const RECORD_SUFFIXES: [&str; 3] = [".app.apps.k14s.io", ".app", "-ctrl"];

struct Record {
    selector: String,
    /// Each is a group and a kind. Without any, every kind is searched.
    kinds: Vec<(String, String)>,
    /// Without any, every namespace is searched.
    namespaces: Vec<String>,
}

pub fn of_app(
    app: &Identity,
    default_namespace: &str,
    cluster: &Cluster,
    live: &[&Manifest],
) -> Result<Inventory, Fault> {
    let stored = [&app.namespace, default_namespace]
        .into_iter()
        .find_map(|namespace| stored_record(namespace, &app.name, cluster));
    let Some(record) = stored.or_else(|| record_of_objects(live)) else {
        return Ok(Inventory::NotFound);
    };
    let mut applied = Vec::new();
    for (api_version, kind) in record.kinds_to_search(cluster)? {
        let is_narrowed =
            !record.namespaces.is_empty() && cluster.is_namespaced(&api_version, &kind)?;
        let namespaces = if is_narrowed {
            record.namespaces.clone()
        } else {
            vec![String::new()]
        };
        for namespace in namespaces {
            let labelled = cluster.select(
                &api_version,
                &Identity::new(&api_version, &kind, &namespace, ""),
                &record.selector,
            )?;
            for Object {
                api_version,
                id,
                node,
            } in labelled.into_iter().filter(is_applied_by_kapp)
            {
                let is_pruned =
                    node.text_at(&["metadata", "annotations", "kapp.k14s.io/delete-strategy"])
                        != "orphan";
                applied.push(Applied {
                    api_version,
                    id,
                    content: None,
                    is_pruned,
                });
            }
        }
    }
    Ok(Inventory::Found(applied))
}

fn stored_record(namespace: &str, name: &str, cluster: &Cluster) -> Option<Record> {
    let read = |suffix| {
        cluster
            .object(
                "v1",
                &Identity::new("v1", "ConfigMap", namespace, &format!("{name}{suffix}")),
            )
            .ok()
    };
    let config_map = RECORD_SUFFIXES.into_iter().find_map(read)?;
    let spec: Value = serde_json::from_slice(config_map.data().ok()?.get("spec")?).ok()?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let kinds = spec["usedGKs"].as_array().into_iter().flatten();
    let namespaces = spec["lastChange"]["namespaces"]
        .as_array()
        .into_iter()
        .flatten();
    Some(Record {
        selector: format!(
            "{}={}",
            spec["labelKey"].as_str()?,
            spec["labelValue"].as_str()?
        ),
        kinds: kinds
            .map(|used| (text(&used["Group"]), text(&used["Kind"])))
            .collect(),
        // kapp lists the objects without a namespace as "(cluster)".
        namespaces: namespaces
            .map(text)
            .filter(|name| !name.starts_with('('))
            .collect(),
    })
}

/// The user may be unable to read kapp's record, but the objects that are still rendered carry its label too.
fn record_of_objects(live: &[&Manifest]) -> Option<Record> {
    let value = live
        .iter()
        .find_map(|object| object.content["metadata"]["labels"][LABEL].as_str())?;
    Some(Record {
        selector: format!("{LABEL}={value}"),
        kinds: Vec::new(),
        namespaces: Vec::new(),
    })
}

impl Record {
    /// Each with the version that the cluster prefers.
    fn kinds_to_search(&self, cluster: &Cluster) -> Result<Vec<(String, String)>, Fault> {
        let mut found = Vec::new();
        for api_version in cluster.api_versions()? {
            let group = Identity::new(&api_version, "", "", "").group;
            let is_used = |kind: &str| {
                self.kinds.is_empty()
                    || self
                        .kinds
                        .iter()
                        .any(|used| used.0 == group && used.1 == kind)
            };
            let may_be_used =
                self.kinds.is_empty() || self.kinds.iter().any(|used| used.0 == group);
            if may_be_used && cluster.preferred_version(&group)? == api_version {
                let kinds = cluster
                    .kinds(&api_version)?
                    .into_iter()
                    .filter(|kind| is_used(kind));
                found.extend(kinds.map(|kind| (api_version.clone(), kind)));
            }
        }
        Ok(found)
    }
}

/// Kubernetes copies the label to what it makes of an object, such as a Deployment's pods and a Service's endpoints.
fn is_applied_by_kapp(object: &Object) -> bool {
    let id = &object.id;
    match object
        .node
        .text_at(&["metadata", "annotations", "kapp.k14s.io/identity"])
    {
        "" => {
            let is_owned = object
                .node
                .get("metadata")
                .is_some_and(|metadata| metadata.get("ownerReferences").is_some());
            !is_owned
                && !matches!(
                    id.kind.as_str(),
                    "Endpoints" | "PersistentVolumeClaim" | "PodMetrics"
                )
        }
        identity => identity.contains(&format!(
            ";{}/{}/{}/{};",
            id.namespace, id.group, id.kind, id.name
        )),
    }
}
