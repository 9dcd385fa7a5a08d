//! Reads from a Kubernetes API server. Every request is a GET.
//!
//! Nothing is opened or started until the first question, so a render that asks none needs no kubeconfig.

mod client_keys;
mod config;
mod connection;
mod credentials;
mod proxy;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use base::{Diagnostic, Memo, Result, Secrecy, Source};
use go::url::{escape_query, escape_segment};
use k8s::{Identity, KubeVersion, Object};
use serde_json::{Value, json};

pub use config::context_namespace;
use connection::Connection;

pub struct Options {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub timeout: Duration,
    /// Without it, a Secret counts as not found, and is never asked for.
    pub reads_secrets: bool,
}

pub struct Cluster {
    options: Options,
    connection: OnceLock<Result<Connection, Fault>>,
    answers: Memo<String, Result<Arc<Value>, Fault>>,
}

#[derive(Clone, Debug)]
pub enum Fault {
    /// There is no kubeconfig, and this is no pod.
    NoCluster,
    NotFound,
    /// The message tells "forbidden" from "unreachable" and the rest.
    Failed(Diagnostic),
}

struct Resource {
    plural: String,
    is_namespaced: bool,
}

impl Cluster {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            connection: OnceLock::new(),
            answers: Memo::default(),
        }
    }

    fn connection(&self) -> Result<&Connection, Fault> {
        self.connection
            .get_or_init(|| Connection::open(&self.options))
            .as_ref()
            .map_err(Clone::clone)
    }

    fn get(&self, path: &str) -> Result<Arc<Value>, Fault> {
        self.answers.get(path.to_owned(), || {
            self.connection()?.get(path).map(Arc::new)
        })
    }

    /// That of the kubeconfig's context, or of the pod.
    pub fn namespace(&self) -> Result<&str, Fault> {
        Ok(&self.connection()?.namespace)
    }

    pub fn object(&self, api_version: &str, id: &Identity) -> Result<Object, Fault> {
        let path = format!(
            "{}/{}",
            self.collection(api_version, id)?,
            escape_segment(id.name.as_bytes())
        );
        to_object(Value::clone(&*self.get(&path)?), api_version, &id.kind)
    }

    /// In the first of these versions that has it.
    pub fn object_in_any(&self, api_versions: &[&str], id: &Identity) -> Result<Object, Fault> {
        let mut answers = api_versions
            .iter()
            .map(|api_version| self.object(api_version, id));
        answers
            .find(|answer| !matches!(answer, Err(Fault::NotFound)))
            .unwrap_or(Err(Fault::NotFound))
    }

    /// In `like`'s namespace, or in all if that is empty.
    pub fn list(&self, api_version: &str, like: &Identity) -> Result<Vec<Object>, Fault> {
        self.list_at(&self.collection(api_version, like)?, api_version, like)
    }

    /// Like [`Self::list`], for the objects that fit a label selector.
    pub fn select(
        &self,
        api_version: &str,
        like: &Identity,
        labels: &str,
    ) -> Result<Vec<Object>, Fault> {
        let collection = self.collection(api_version, like)?;
        self.list_at(
            &format!(
                "{collection}?labelSelector={}",
                escape_query(labels.as_bytes())
            ),
            api_version,
            like,
        )
    }

    fn list_at(
        &self,
        path: &str,
        api_version: &str,
        like: &Identity,
    ) -> Result<Vec<Object>, Fault> {
        let list = self.get(path)?;
        items(&list["items"])
            .map(|item| to_object(item.clone(), api_version, &like.kind))
            .collect()
    }

    pub fn is_namespaced(&self, api_version: &str, kind: &str) -> Result<bool, Fault> {
        Ok(self.resource(api_version, kind)?.is_namespaced)
    }

    /// The CustomResourceDefinition of a group and kind.
    pub fn definition(&self, Identity { group, kind, .. }: &Identity) -> Result<Value, Fault> {
        let versions = self.api_versions()?;
        let resource = versions
            .iter()
            .filter(|version| version.split_once('/').is_some_and(|it| it.0 == group))
            .map(|version| self.resource(version, kind))
            .find(|answer| !matches!(answer, Err(Fault::NotFound)));
        let name = format!("{}.{group}", resource.ok_or(Fault::NotFound)??.plural);
        let path = format!(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}",
            escape_segment(name.as_bytes())
        );
        Ok(Value::clone(&*self.get(&path)?))
    }

    pub fn kube_version(&self) -> Result<KubeVersion, Fault> {
        let text = self.get("/version")?["gitVersion"]
            .as_str()
            .unwrap_or_default()
            .parse();
        text.map_err(|error: String| Fault::Failed(error.into()))
    }

    /// Every group and version that discovery lists.
    pub fn api_versions(&self) -> Result<Vec<String>, Fault> {
        let (core, groups) = (self.get("/api")?, self.get("/apis")?);
        let grouped = items(&groups["groups"])
            .flat_map(|group| items(&group["versions"]))
            .map(|it| &it["groupVersion"]);
        Ok(items(&core["versions"])
            .chain(grouped)
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect())
    }

    /// The newest version in which the cluster serves a group.
    pub fn preferred_version(&self, group: &str) -> Result<String, Fault> {
        let is_of_group =
            |version: &String| version.rsplit_once('/').map_or("", |(group, _)| group) == group;
        self.api_versions()?
            .into_iter()
            .find(is_of_group)
            .ok_or(Fault::NotFound)
    }

    /// Every kind of a group and version, also those of subresources.
    pub fn served_kinds(&self, api_version: &str) -> Result<Vec<String>, Fault> {
        let listed = self.get(&api_path(api_version))?;
        let kinds = items(&listed["resources"]).filter_map(|entry| entry["kind"].as_str());
        Ok(kinds.map(str::to_owned).collect())
    }

    /// The kinds of a group and version that can be listed.
    pub fn kinds(&self, api_version: &str) -> Result<Vec<String>, Fault> {
        let listed = self.get(&api_path(api_version))?;
        let listable = items(&listed["resources"])
            .filter(|entry| items(&entry["verbs"]).any(|verb| verb == "list"));
        Ok(listable
            .filter_map(|entry| entry["kind"].as_str())
            .map(str::to_owned)
            .collect())
    }

    /// An annotation of the Deployment with this name. It is looked for in the namespace of that name, and then in all.
    pub fn deployment_annotation(&self, name: &str, key: &str) -> Result<String, Fault> {
        let annotation = |deployment: &Value| {
            Some(
                deployment["metadata"]["annotations"][key]
                    .as_str()?
                    .to_owned(),
            )
        };
        let usual = self.get(&format!(
            "/apis/apps/v1/namespaces/{name}/deployments/{name}"
        ));
        if let Some(found) = usual.ok().and_then(|deployment| annotation(&deployment)) {
            return Ok(found);
        }
        let list = self.get(&format!(
            "/apis/apps/v1/deployments?fieldSelector=metadata.name%3D{name}"
        ))?;
        items(&list["items"])
            .find_map(annotation)
            .ok_or(Fault::NotFound)
    }

    fn collection(&self, api_version: &str, like: &Identity) -> Result<String, Fault> {
        if like.kind == "Secret" && !api_version.contains('/') && !self.options.reads_secrets {
            return Err(Fault::NotFound);
        }
        let Resource {
            plural,
            is_namespaced,
        } = self.resource(api_version, &like.kind)?;
        let scope = match is_namespaced && !like.namespace.is_empty() {
            true => format!("/namespaces/{}", escape_segment(like.namespace.as_bytes())),
            false => String::new(),
        };
        Ok(format!("{}{scope}/{plural}", api_path(api_version)))
    }

    fn resource(&self, api_version: &str, kind: &str) -> Result<Resource, Fault> {
        let listed = self.get(&api_path(api_version))?;
        let resource = |entry: &Value| {
            let plural = entry["name"]
                .as_str()
                .filter(|name| entry["kind"] == kind && !name.contains('/'))?;
            Some(Resource {
                plural: plural.to_owned(),
                is_namespaced: entry["namespaced"] == true,
            })
        };
        items(&listed["resources"])
            .find_map(resource)
            .ok_or(Fault::NotFound)
    }
}

fn api_path(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => {
            format!(
                "/apis/{}/{}",
                escape_segment(group.as_bytes()),
                escape_segment(version.as_bytes())
            )
        }
        None => format!("/api/{}", escape_segment(api_version.as_bytes())),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// It becomes YAML, so that a message can quote a line of it. The items of a list lack their type.
fn to_object(stored: Value, api_version: &str, kind: &str) -> Result<Object, Fault> {
    let mut object = json!({"apiVersion": api_version, "kind": kind});
    if let (Some(all), Value::Object(fields)) = (object.as_object_mut(), stored) {
        all.extend(fields);
    }
    let text = |key| object["metadata"][key].as_str().unwrap_or_default();
    let id = Identity::new(api_version, kind, text("namespace"), text("name"));
    let secrecy = if id.is_secret() {
        Secrecy::Secret
    } else {
        Secrecy::Public
    };
    let source = Source::new(
        format!("{id} (in the cluster)"),
        yaml::to_yaml(&object, &yaml::Preset::YTT),
        secrecy,
    );
    let read = || Object::read(yaml::parse_first(&source)?.ok_or("the cluster sent nothing")?);
    read().map_err(Fault::Failed)
}
