//! What kapp changes as it deploys, and `kubectl apply` does not.

use base::{At, Result};
use cluster::{Cluster, Fault};
use engine::{DeployRules, Inventory, Remark, Verdict};
use k8s::{Identity, Object};
use manifest::Manifest;
use release::HelmRules;
use yaml::{Node, Spanned};

use crate::inventory;

/// The groups of the documents that configure kapp and kbld, and that no cluster accepts.
const CONFIGURATION_GROUPS: [&str; 2] = ["kapp.k14s.io", "kbld.k14s.io"];
/// kapp only waits for an object with one of these annotations.
const NEVER_WRITTEN: [&str; 2] = ["kapp.k14s.io/noop", "kapp.k14s.io/exists"];

pub struct KappRules {
    app: Identity,
    default_namespace: String,
    into_namespace: String,
    /// The mappings of namespaces, each as `FROM=TO`.
    mappings: Vec<Spanned<String>>,
    /// Whether its objects stay when the App is deleted, which `noopDelete` asks for.
    leaves_objects: bool,
}

/// For `--chart`, whose output ytt may have added configuration documents to.
pub struct ChartRules(pub HelmRules);

impl KappRules {
    pub fn of(app: &Object) -> Self {
        let kapp = app
            .spec("deploy")
            .and_then(|deploy| deploy.items()?.first()?.get("kapp"));
        let listed = |name| {
            kapp.and_then(|kapp| kapp.get(name)?.items())
                .into_iter()
                .flatten()
        };
        let raw_options =
            |flag| listed("rawOptions").filter_map(move |option| after_prefix(option, flag));
        let text = |node: Option<&Node>| {
            Some(node.filter(|node| !node.is_null())?.text()?.to_owned())
                .filter(|text| !text.is_empty())
        };
        let into_option = raw_options("--into-ns=")
            .next_back()
            .map(|option| option.value);
        let of_cluster = || text(app.spec("cluster")?.get("namespace"));
        Self {
            app: app.id.clone(),
            leaves_objects: text(app.spec("noopDelete")).is_some_and(|text| text == "true"),
            default_namespace: text(app.spec("defaultNamespace"))
                .or_else(of_cluster)
                .unwrap_or_else(|| app.id.namespace.clone()),
            into_namespace: into_option
                .or_else(|| text(kapp?.get("intoNs")))
                .unwrap_or_default(),
            mappings: listed("mapNs")
                .filter_map(|entry| after_prefix(entry, ""))
                .chain(raw_options("--map-ns="))
                .collect(),
        }
    }
}

impl DeployRules for KappRules {
    fn namespace_of(&self, object: &Object, is_namespaced: bool) -> Result<String> {
        if !is_namespaced {
            return Ok(String::new());
        }
        let chosen = [&self.into_namespace, &object.id.namespace]
            .into_iter()
            .find(|name| !name.is_empty());
        let namespace = chosen.unwrap_or(&self.default_namespace);
        let Some(first) = self.mappings.first() else {
            return Ok(namespace.clone());
        };
        let mut mapped = None;
        for mapping in &self.mappings {
            let (from, to) = mapping
                .split_once('=')
                .ok_or("write a mapping as `FROM=TO`")
                .at(&mapping.span)?;
            if from == namespace {
                mapped = Some(to.to_owned());
            }
        }
        mapped
            .ok_or_else(|| {
                format!(
                    "`mapNs` does not map `{namespace}`, the namespace of {}",
                    object.id
                )
            })
            .at(&first.span)
    }

    /// kapp knows nothing of Helm's hooks, and applies them like any other object.
    fn verdict(&self, object: &Object) -> Verdict {
        let has = |key: &&str| {
            object
                .annotations()
                .is_some_and(|annotations| annotations.get(key).is_some())
        };
        if is_configuration(object) || NEVER_WRITTEN.iter().any(has) {
            return Verdict::Omit;
        }
        let events = release::hook_events(object);
        if !events.iter().any(|event| event.ends_with("-delete")) {
            return Verdict::Apply;
        }
        let heading = "kapp applies these at once, although their chart means them for its removal";
        Verdict::ApplyWith(Remark {
            is_warning: true,
            heading,
            item: release::describe_hook(object),
        })
    }

    fn prunes(&self, object: &Manifest) -> Option<bool> {
        Some(object.mark("annotations", "kapp.k14s.io/delete-strategy") != "orphan")
    }

    fn deletes_with_owner(&self, object: &Manifest) -> Option<bool> {
        Some(!self.leaves_objects && self.prunes(object)?)
    }

    fn recreates(&self, object: &Manifest) -> bool {
        let strategy = object.mark("annotations", "kapp.k14s.io/update-strategy");
        matches!(strategy, "always-replace" | "fallback-on-replace")
    }

    fn inventory(&self, cluster: &Cluster, live: &[&Manifest]) -> Result<Inventory, Fault> {
        inventory::of_app(&self.app, &self.default_namespace, cluster, live)
    }
}

impl DeployRules for ChartRules {
    fn namespace_of(&self, object: &Object, is_namespaced: bool) -> Result<String> {
        self.0.namespace_of(object, is_namespaced)
    }

    fn verdict(&self, object: &Object) -> Verdict {
        if is_configuration(object) {
            Verdict::Omit
        } else {
            self.0.verdict(object)
        }
    }

    fn prunes(&self, object: &Manifest) -> Option<bool> {
        self.0.prunes(object)
    }

    fn recreates(&self, object: &Manifest) -> bool {
        self.0.recreates(object)
    }

    fn inventory(&self, cluster: &Cluster, live: &[&Manifest]) -> Result<Inventory, Fault> {
        self.0.inventory(cluster, live)
    }
}

fn is_configuration(object: &Object) -> bool {
    CONFIGURATION_GROUPS.contains(&object.id.group.as_str())
}

fn after_prefix(node: &Node, prefix: &str) -> Option<Spanned<String>> {
    Some(Spanned {
        value: node.text()?.strip_prefix(prefix)?.to_owned(),
        span: node.span.clone(),
    })
}
