//! What a sync applies of an Application's output, and what it removes.

use base::{At, Result};
use cluster::{Cluster, Fault};
use engine::{Applied, DeployRules, Inventory, Mark, Remark, Verdict, View};
use k8s::{Identity, Object};
use manifest::{Manifest, Path};
use yaml::Node;

use crate::application::Application;
use crate::differences::Differences;
use crate::exclusions::Exclusions;
use crate::spec::Spec;
use crate::tracking::Tracking;
use crate::{API_VERSIONS, hooks};

pub struct SyncRules {
    id: Identity,
    /// The destination's namespace.
    namespace: String,
    tracking: Tracking,
    exclusions: Exclusions,
    differences: Differences,
    /// `None` without automated syncs: whoever starts one by hand can choose to prune.
    prunes: Option<bool>,
    has_finalizer: bool,
    creates_namespace: bool,
}

impl SyncRules {
    pub fn new(
        application: &Application,
        object: &Object,
        spec: &Spec,
        view: &View,
    ) -> Result<Self> {
        let settings = &application.settings;
        let differences = if view.config().compares_with_cluster {
            Differences::read(spec.ignore_differences.as_ref(), settings, view)?
        } else {
            Differences::default()
        };
        let automated = object
            .spec("syncPolicy")
            .and_then(|policy| policy.get("automated"));
        let automated =
            automated.filter(|fields| fields.is_map() && fields.text_at(&["enabled"]) != "false");
        Ok(Self {
            id: application.id.clone(),
            namespace: application.namespace.clone(),
            tracking: Tracking::of(application)?,
            exclusions: Exclusions::read(settings, &application.cluster.server)?,
            differences,
            prunes: automated.map(|fields| fields.text_at(&["prune"]) == "true"),
            has_finalizer: listed(object.node.get("metadata"), "finalizers")
                .any(|name| name.starts_with("resources-finalizer.argocd.argoproj.io")),
            creates_namespace: listed(object.spec("syncPolicy"), "syncOptions")
                .any(|option| option == "CreateNamespace=true"),
        })
    }
}

impl DeployRules for SyncRules {
    fn namespace_of(&self, object: &Object, is_namespaced: bool) -> Result<String> {
        Ok(if is_namespaced {
            object.id.or_in_namespace(&self.namespace).namespace
        } else {
            String::new()
        })
    }

    fn verdict(&self, object: &Object) -> Verdict {
        let id = &object.id;
        let warning = |heading| Remark {
            is_warning: true,
            heading,
            item: id.to_string(),
        };
        let lacks_namespace = || {
            self.namespace.is_empty()
                && id.namespace.is_empty()
                && k8s::is_namespaced_built_in(id) == Some(true)
        };
        if self.exclusions.hold(id) {
            Verdict::OmitWith(warning(
                "Argo CD excludes the kinds of these, so they are left out",
            ))
        } else if let Some(phases) = hooks::not_applied(object) {
            Verdict::OmitWith(Remark {
                is_warning: false,
                heading: "hooks that no successful sync runs are left out",
                item: format!("{} {} ({phases})", id.kind, id.name),
            })
        } else if self.exclusions.may_hold(id) {
            Verdict::ApplyWith(warning(
                "Argo CD's stock argocd-cm excludes the kinds of these, so it may not apply them",
            ))
        } else if lacks_namespace() {
            Verdict::ApplyWith(warning(
                "neither these nor their destination name a namespace, so a sync fails",
            ))
        } else {
            Verdict::Apply
        }
    }

    /// Argo CD takes anything with `items` for a list, whatever its kind.
    fn objects_in(&self, document: Node) -> Result<Vec<Node>> {
        let has_content = || document.get("spec").or(document.get("status")).is_some();
        let objects = match document.get("items") {
            _ if document.is_null() => Vec::new(),
            Some(items) if let Some(items) = items.items() => items.to_vec(),
            Some(items) if items.is_null() && !has_content() => Vec::new(),
            _ => vec![document],
        };
        if let Some(object) = objects
            .iter()
            .find(|object| object.text_at(&["kind"]).is_empty())
        {
            return Err("Argo CD needs a `kind` in each document").at(&object.span);
        }
        Ok(objects)
    }

    fn marks(&self, object: &Object, namespace: &str) -> Result<Vec<Mark>> {
        self.tracking.marks(object, namespace)
    }

    fn made_namespaces(&self) -> Vec<String> {
        Vec::from_iter(self.creates_namespace.then(|| self.namespace.clone()))
    }

    fn shares(&self, object: &Object) -> bool {
        hooks::is_hook(|key| object.node.text_at(&["metadata", "annotations", key]))
    }

    fn prunes(&self, object: &Manifest) -> Option<bool> {
        if has_option(object, "Prune=false") {
            return Some(false);
        }
        self.prunes
            .filter(|prunes| !prunes || !has_option(object, "Prune=confirm"))
    }

    fn deletes_with_owner(&self, object: &Manifest) -> Option<bool> {
        let is_kept = has_option(object, "Delete=false")
            || object.mark("annotations", "helm.sh/resource-policy") == "keep"
            || object.id.kind == "CustomResourceDefinition";
        Some(self.has_finalizer && !is_kept)
    }

    fn recreates(&self, object: &Manifest) -> bool {
        hooks::is_hook(|key| object.mark("annotations", key)) || has_option(object, "Force=true")
    }

    fn keeps_last_copy(&self) -> bool {
        true
    }

    fn ignored_fields(&self, objects: &[Manifest]) -> Result<Vec<Vec<Path>>> {
        Ok(objects
            .iter()
            .map(|object| self.differences.named_fields(&object.id))
            .collect())
    }

    fn ignored_live_fields(&self, live: &Manifest) -> Vec<Path> {
        self.differences.managed_fields(live)
    }

    fn inventory(&self, cluster: &Cluster, _: &[&Manifest]) -> Result<Inventory, Fault> {
        let stored = cluster.object_in_any(API_VERSIONS, &self.id)?;
        let resources = stored
            .node
            .get("status")
            .and_then(|status| status.get("resources")?.items());
        let Some(resources) = resources else {
            return Ok(Inventory::NotFound);
        };
        let applied = |resource: &Node| {
            let field = |name| resource.text_at(&[name]);
            let api_version = format!("{}/{}", field("group"), field("version"))
                .trim_start_matches('/')
                .to_owned();
            Applied {
                id: Identity::new(
                    &api_version,
                    field("kind"),
                    field("namespace"),
                    field("name"),
                ),
                api_version,
                content: None,
                is_pruned: self.prunes != Some(false),
            }
        };
        let managed = resources
            .iter()
            .filter(|resource| resource.text_at(&["hook"]) != "true");
        Ok(Inventory::Found(managed.map(applied).collect()))
    }
}

fn listed<'a>(map: Option<&'a Node>, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let items = map.and_then(|map| map.get(key)?.items());
    items.into_iter().flatten().filter_map(Node::text)
}

fn has_option(object: &Manifest, wanted: &str) -> bool {
    let options = object.mark("annotations", "argocd.argoproj.io/sync-options");
    options.split(',').any(|option| option.trim() == wanted)
}
