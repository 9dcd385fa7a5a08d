//! An object is its identity and the YAML that it was read from.

use std::cmp::Ordering;
use std::fmt;

use base::{Result, Span};
use serde::Deserialize;
use yaml::Node;

const SHORT_NAMES: [(&str, &str); 31] = [
    ("appset", "ApplicationSet"),
    ("cj", "CronJob"),
    ("cm", "ConfigMap"),
    ("crd", "CustomResourceDefinition"),
    ("deploy", "Deployment"),
    ("ds", "DaemonSet"),
    ("ep", "Endpoints"),
    ("gitrepo", "GitRepository"),
    ("hc", "HelmChart"),
    ("helmrepo", "HelmRepository"),
    ("hpa", "HorizontalPodAutoscaler"),
    ("hr", "HelmRelease"),
    ("ing", "Ingress"),
    ("ks", "Kustomization"),
    ("limits", "LimitRange"),
    ("netpol", "NetworkPolicy"),
    ("ns", "Namespace"),
    ("ocirepo", "OCIRepository"),
    ("pc", "PriorityClass"),
    ("pdb", "PodDisruptionBudget"),
    ("pkgi", "PackageInstall"),
    ("po", "Pod"),
    ("pv", "PersistentVolume"),
    ("pvc", "PersistentVolumeClaim"),
    ("quota", "ResourceQuota"),
    ("rs", "ReplicaSet"),
    ("rset", "ResourceSet"),
    ("sa", "ServiceAccount"),
    ("sc", "StorageClass"),
    ("sts", "StatefulSet"),
    ("svc", "Service"),
];

#[derive(Clone, Debug)]
pub struct Object {
    pub api_version: String,
    /// Its namespace is empty if the object names none.
    pub id: Identity,
    pub node: Node,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    /// Empty for the core group.
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Ord for Identity {
    /// Field by field. The empty ones are set apart, since glibc's `memcmp` is very slow for the
    /// dangling pointer of an empty string.
    fn cmp(&self, other: &Self) -> Ordering {
        fn fields(id: &Identity) -> [Option<&String>; 4] {
            [&id.group, &id.kind, &id.namespace, &id.name]
                .map(|field| Some(field).filter(|field| !field.is_empty()))
        }
        fields(self).cmp(&fields(other))
    }
}

impl PartialOrd for Identity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Header {
    api_version: String,
    kind: String,
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
    namespace: String,
}

/// The objects in one document: none if it is empty, and the items if it is a list, as in kubectl.
pub fn flatten_lists(document: Node) -> Vec<Node> {
    let is_list = document
        .get("kind")
        .and_then(Node::text)
        .is_some_and(|kind| kind.ends_with("List"));
    match document
        .get("items")
        .filter(|items| is_list && (items.is_null() || items.items().is_some()))
    {
        Some(items) => items
            .items()
            .into_iter()
            .flatten()
            .cloned()
            .flat_map(flatten_lists)
            .collect(),
        None if document.is_null() => Vec::new(),
        None => vec![document],
    }
}

impl Object {
    pub fn read(node: Node) -> Result<Self> {
        if !node.is_map() {
            return Err(node.expected("a Kubernetes object"));
        }
        let Header {
            api_version,
            kind,
            metadata: Metadata { name, namespace },
        } = yaml::from_node(&node)?;
        Ok(Self {
            id: Identity::new(&api_version, &kind, &namespace, &name),
            api_version,
            node,
        })
    }

    /// Takes whatever the node has of an identity, for an object whose faults are reported later.
    pub fn read_loosely(node: Node) -> Self {
        let text = |path: &[&str]| {
            let field = path.iter().try_fold(&node, |node, key| node.get(key));
            let field = field.filter(|field| !field.is_null());
            field.and_then(Node::text).unwrap_or_default()
        };
        let api_version = text(&["apiVersion"]);
        Self {
            id: Identity::new(
                api_version,
                text(&["kind"]),
                text(&["metadata", "namespace"]),
                text(&["metadata", "name"]),
            ),
            api_version: api_version.into(),
            node,
        }
    }

    /// Those of one document, by [`flatten_lists`].
    pub fn read_all(document: Node) -> Result<Vec<Self>> {
        flatten_lists(document)
            .into_iter()
            .map(Self::read)
            .collect()
    }

    /// A field of its `spec`, unless that is absent or null.
    pub fn spec(&self, field: &str) -> Option<&Node> {
        self.node
            .get("spec")?
            .get(field)
            .filter(|value| !value.is_null())
    }

    /// Where a message about the whole object points.
    pub fn kind_span(&self) -> Span {
        self.node.get("kind").unwrap_or(&self.node).span.clone()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.node.get("metadata")?.get("labels")?.get(key)?.text()
    }

    pub fn annotations(&self) -> Option<&Node> {
        self.node.get("metadata")?.get("annotations")
    }
}

impl Identity {
    pub fn new(api_version: &str, kind: &str, namespace: &str, name: &str) -> Self {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        Self {
            group: group.into(),
            kind: kind.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    /// Its group and kind alone.
    pub fn only_kind(&self) -> Self {
        Self {
            group: self.group.clone(),
            kind: self.kind.clone(),
            ..Self::default()
        }
    }

    /// Whether it is a CustomResourceDefinition.
    pub fn is_definition(&self) -> bool {
        self.group == "apiextensions.k8s.io" && self.kind == "CustomResourceDefinition"
    }

    pub fn is_config_map(&self) -> bool {
        self.group.is_empty() && self.kind == "ConfigMap"
    }

    pub fn is_secret(&self) -> bool {
        self.group.is_empty() && self.kind == "Secret"
    }

    /// Whether a user may mean its kind by this word: in any case, in the plural, or by kubectl's short name.
    pub fn is_called(&self, word: &str) -> bool {
        let (word, kind) = (word.to_lowercase(), self.kind.to_lowercase());
        let is_plural = word
            .strip_prefix(&kind)
            .is_some_and(|ending| matches!(ending, "s" | "es"))
            || word
                .strip_suffix("ies")
                .is_some_and(|stem| kind.strip_suffix('y') == Some(stem));
        word == kind || is_plural || SHORT_NAMES.contains(&(&word, &self.kind))
    }

    pub fn or_in_namespace(&self, default: &str) -> Self {
        Self {
            namespace: if self.namespace.is_empty() {
                default
            } else {
                &self.namespace
            }
            .into(),
            ..self.clone()
        }
    }
}

/// "App shop/web".
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}
