//! Reads from a Kubernetes API server. Every request is a GET.
//!
//! Nothing is opened or started until the first question, so a render that asks none needs no kubeconfig.

mod connection;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use base::{Diagnostic, Memo, Result, Secrecy, Source};
use go::url::escape_segment;
use k8s::{Identity, KubeVersion, Object};
use serde_json::{Value, json};

use connection::Connection;

const CONTROLLER: &str = "kapp-controller";
const CONTROLLER_VERSION: &str = "kapp-controller.carvel.dev/version";

pub struct Options {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub timeout: Duration,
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

    /// In `like`'s namespace, or in all if that is empty.
    pub fn list(&self, api_version: &str, like: &Identity) -> Result<Vec<Object>, Fault> {
        let list = self.get(&self.collection(api_version, like)?)?;
        items(&list["items"])
            .map(|item| to_object(item.clone(), api_version, &like.kind))
            .collect()
    }

    pub fn is_namespaced(&self, api_version: &str, kind: &str) -> Result<bool, Fault> {
        Ok(self.resource(api_version, kind)?.is_namespaced)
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

    /// From its Deployment, which some distributions move to another namespace.
    pub fn kapp_controller_version(&self) -> Result<String, Fault> {
        let version = |deployment: &Value| {
            Some(
                deployment["metadata"]["annotations"][CONTROLLER_VERSION]
                    .as_str()?
                    .trim_start_matches('v')
                    .to_owned(),
            )
        };
        let usual = self.get(&format!(
            "/apis/apps/v1/namespaces/{CONTROLLER}/deployments/{CONTROLLER}"
        ));
        if let Some(found) = usual.ok().and_then(|deployment| version(&deployment)) {
            return Ok(found);
        }
        let list = self.get(&format!(
            "/apis/apps/v1/deployments?fieldSelector=metadata.name%3D{CONTROLLER}"
        ))?;
        items(&list["items"])
            .find_map(version)
            .ok_or(Fault::NotFound)
    }

    fn collection(&self, api_version: &str, like: &Identity) -> Result<String, Fault> {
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
