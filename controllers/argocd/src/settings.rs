//! The settings of the Argo CD that an object belongs to: argocd-cm, or the operator's `ArgoCD` object that makes it.

use std::collections::BTreeMap;

use base::{At, Diagnostic, Origins, Result, Secrecy, Source};
use cluster::Fault;
use engine::View;
use k8s::{Identity, ImageName, Object};
use serde::de::DeserializeOwned;
use yaml::{Matching, Node, Spanned};

use crate::spec::Text;
use crate::{Options, Version, names_no_namespace};

const TAG: &str = "argocd-cm";
const REPO_SERVER_TAG: &str = "argocd-repo-server";
const CONFIG_MAP: &str = "argocd-cm";
/// The fields of an `ArgoCD` object, and the keys that its operator makes of them.
const OPERATOR_FIELDS: [(&str, &str); 6] = [
    (
        "applicationInstanceLabelKey",
        "application.instanceLabelKey",
    ),
    ("installationID", "installationID"),
    ("kustomizeBuildOptions", "kustomize.buildOptions"),
    ("resourceExclusions", "resource.exclusions"),
    ("resourceInclusions", "resource.inclusions"),
    (
        "resourceTrackingMethod",
        "application.resourceTrackingMethod",
    ),
];

pub struct Settings {
    pub version: Version,
    /// The one that Argo CD runs in.
    pub namespace: String,
    /// Whether the run has the settings, so that an absent key is known to be unset.
    pub are_known: bool,
    keys: BTreeMap<String, Text>,
}

pub fn tag(object: &Object) -> Option<&'static str> {
    let id = &object.id;
    if id.kind == "Deployment"
        && object.label("app.kubernetes.io/name") == Some("argocd-repo-server")
    {
        return Some(REPO_SERVER_TAG);
    }
    let is_operators = id.kind == "ArgoCD" && id.group == "argoproj.io";
    (is_operators || id.is_config_map() && id.name == CONFIG_MAP).then_some(TAG)
}

impl Settings {
    /// `owner` is an Application or an ApplicationSet.
    pub fn of(owner: &Object, options: &Options, view: &View) -> Result<Self> {
        let found = find(&owner.id.namespace, options, view)?;
        let namespace = match (&options.namespace, &found) {
            (Some(given), _) => given,
            // It is applied with `kubectl -n`, as Argo CD's own install is.
            (None, Some(object)) if names_no_namespace(object) && view.is_given(&object.id) => {
                &owner.id.namespace
            }
            (None, Some(object)) => &object.id.namespace,
            (None, None) => options.usual_namespace(),
        };
        let mut keys = found.as_ref().map(keys_of).transpose()?.unwrap_or_default();
        for (key, value) in &options.settings {
            let flag = Source::of_flag(
                "--argocd-setting",
                format!("{key}={value}"),
                Secrecy::Public,
            );
            let span = flag.span(0..flag.bytes().len());
            keys.insert(
                key.clone(),
                Spanned {
                    value: value.clone(),
                    span,
                },
            );
        }
        Ok(Self {
            version: options
                .version
                .or_else(|| installed_version(view))
                .unwrap_or_default(),
            namespace: namespace.into(),
            are_known: found.is_some(),
            keys,
        })
    }

    /// An empty value counts as absent.
    pub fn get(&self, key: &str) -> Option<&Text> {
        self.keys.get(key).filter(|value| !value.is_empty())
    }

    /// A value that is YAML.
    pub fn read<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T> {
        let Some(Spanned { value, span }) = self.get(key) else {
            return Ok(T::default());
        };
        let source =
            Source::generated(key, value.clone(), Origins::of_data(value.as_bytes(), span));
        let read = || match yaml::parse_first(&source)? {
            Some(root) if !root.is_null() => yaml::from_node_as(&root, Matching::Loose),
            _ => Ok(T::default()),
        };
        read().map_err(Diagnostic::traced)
    }

    /// Whether `helm`, `kustomize` or `jsonnet` may be used.
    pub fn enables(&self, tool: &str) -> bool {
        self.get(&format!("{tool}.enable"))
            .is_none_or(|value| value.value == "true")
    }

    /// The keys that start with `prefix`, without it.
    pub fn keys_after<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.keys
            .keys()
            .filter_map(move |key| key.strip_prefix(prefix))
    }
}

/// The tag of the image that renders, if the run installs Argo CD.
fn installed_version(view: &View) -> Option<Version> {
    let of_container = |container: &Node| {
        let image = ImageName::parse(container.text_at(&["image"])).ok()?;
        if !image.repository.to_string().ends_with("/argocd") {
            return None;
        }
        image.tag?.parse().ok()
    };
    view.tagged(REPO_SERVER_TAG)
        .into_iter()
        .flatten()
        .find_map(|deployment| {
            let containers = deployment
                .spec("template")?
                .get("spec")?
                .get("containers")?;
            containers.items()?.iter().find_map(of_container)
        })
}

/// A cluster may hold several installations. The one in the owner's namespace is its own.
fn find(namespace: &str, options: &Options, view: &View) -> Result<Option<Object>> {
    let places = match &options.namespace {
        Some(given) => vec![given.as_str()],
        None => vec![namespace, options.usual_namespace()],
    };
    let mut known = view.tagged(TAG).into_iter().collect::<Result<Vec<_>>>()?;
    known.retain(|object| {
        options.namespace.is_none()
            || names_no_namespace(object)
            || places[0] == object.id.namespace
    });
    let rank = |object: &Object| {
        let place = places
            .iter()
            .position(|place| *place == object.id.namespace);
        (place.unwrap_or(places.len()), object.id.clone())
    };
    if !known.is_empty() || !view.config().uses_cluster() {
        return Ok(known.into_iter().min_by_key(rank));
    }
    for place in places {
        let id = Identity::new("v1", "ConfigMap", place, CONFIG_MAP);
        match view.ask_cluster(|cluster| cluster.object("v1", &id)) {
            Ok(object) => return Ok(Some(object)),
            Err(Fault::Failed(cause)) => {
                view.warn(cause.prefixed(format!("going on without {id}")))
            }
            Err(_) => {}
        }
    }
    Ok(None)
}

fn keys_of(object: &Object) -> Result<BTreeMap<String, Text>> {
    let mut keys = BTreeMap::new();
    let data = if object.id.is_config_map() {
        object.node.get("data")
    } else {
        object.spec("extraConfig")
    };
    let of_fields = OPERATOR_FIELDS
        .iter()
        .filter_map(|(field, key)| Some((*key, object.spec(field)?)));
    let entries = data
        .filter(|data| !data.is_null())
        .map(Node::entries)
        .transpose()?;
    let of_data = entries
        .into_iter()
        .flatten()
        .filter_map(|(key, value)| Some((key.text()?, value)));
    for (key, node) in of_fields.chain(of_data).filter(|(_, node)| !node.is_null()) {
        let text = node.text().ok_or("expected a string").at(&node.span)?;
        keys.insert(
            key.into(),
            Spanned {
                value: text.into(),
                span: node.span.clone(),
            },
        );
    }
    Ok(keys)
}
