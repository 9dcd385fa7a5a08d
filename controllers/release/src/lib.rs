//! What the controllers that embed Helm share: the step that renders a chart, and Helm's deploy rules.

mod stored;

use std::sync::Arc;

use base::Result;
use cluster::{Cluster, Fault};
use engine::{DeployRules, Inventory, Loaded, Remark, Step, ValuesSource, Verdict, View};
use helm::{Chart, Install, Printed};
use k8s::Object;
use manifest::Manifest;
use yaml::Spanned;

/// The name that `helm template` gives when it is given none.
pub const DEFAULT_NAME: &str = "release-name";
/// The last is Helm 2's.
const INSTALL_EVENTS: [&str; 5] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "crd-install",
];

/// A first install as a controller makes it, which runs no tests.
pub fn first_install(
    chart: Arc<Chart>,
    name: Spanned<String>,
    namespace: &str,
    view: &View,
) -> Install {
    let printed = Printed {
        tests: None,
        ..Printed::default()
    };
    Install {
        printed,
        is_template: false,
        cluster: Some(view.discovery(None)),
        ..Install::new(chart, name, namespace, view.config().lookup)
    }
}

/// An install, and where its chart came from.
pub struct Release {
    pub install: Install,
    pub source: String,
    pub revision: Option<String>,
}

/// The chart is loaded when the step runs.
pub fn step(
    values: Vec<ValuesSource>,
    load: impl Fn(&View) -> Result<Release> + Send + Sync + 'static,
) -> Step {
    let load = move |view: &View| {
        let Release {
            install,
            source,
            revision,
        } = load(view)?;
        Ok(Loaded {
            source: Some(source),
            revision,
            version: Some(install.describe_chart()),
            ..Loaded::of(Arc::new(install))
        })
    };
    Step::loading("helm", load).with_values(values)
}

/// What `helm install` and `helm upgrade` apply of a chart's output.
pub struct HelmRules {
    pub namespace: String,
    /// The release's name and the namespace of its Secrets, if Helm stores it.
    pub stored_as: Option<(String, String)>,
    pub runs_tests: bool,
}

impl HelmRules {
    pub fn in_namespace(namespace: &str) -> Self {
        Self {
            namespace: namespace.into(),
            stored_as: None,
            runs_tests: false,
        }
    }
}

impl DeployRules for HelmRules {
    fn namespace_of(&self, object: &Object, is_namespaced: bool) -> Result<String> {
        let default = if is_namespaced { &self.namespace } else { "" };
        Ok(object.id.or_in_namespace(default).namespace)
    }

    fn verdict(&self, object: &Object) -> Verdict {
        let events = hook_events(object);
        let is_run = |event: &String| {
            INSTALL_EVENTS.contains(&event.as_str()) || self.runs_tests && event.starts_with("test")
        };
        if events.is_empty() || events.iter().any(is_run) {
            return Verdict::Apply;
        }
        let heading = "hooks that no install or upgrade runs are left out";
        Verdict::OmitWith(Remark {
            is_warning: false,
            heading,
            item: describe_hook(object),
        })
    }

    /// Helm replaces a hook that is there already, and leaves alone a definition in `crds/` that is. Nothing in the
    /// output tells those definitions from others.
    fn shares(&self, object: &Object) -> bool {
        !hook_events(object).is_empty() || k8s::defined_kind(&object.node).is_some()
    }

    /// Helm never deletes a definition of `crds/`.
    fn prunes(&self, object: &Manifest) -> Option<bool> {
        let is_kept = object.mark("annotations", "helm.sh/resource-policy") == "keep";
        if is_kept || is_hook(object) {
            return Some(false);
        }
        (object.id.kind != "CustomResourceDefinition").then_some(true)
    }

    fn recreates(&self, object: &Manifest) -> bool {
        is_hook(object)
    }

    fn inventory(&self, cluster: &Cluster, _live: &[&Manifest]) -> Result<Inventory, Fault> {
        match &self.stored_as {
            Some((name, storage)) => stored::inventory(cluster, name, storage, &self.namespace),
            None => Ok(Inventory::NotFound),
        }
    }
}

pub fn is_hook(object: &Manifest) -> bool {
    !object.mark("annotations", "helm.sh/hook").is_empty()
}

/// The events at which Helm runs a hook. Any other object has none.
pub fn hook_events(object: &Object) -> Vec<String> {
    let events = object
        .node
        .text_at(&["metadata", "annotations", "helm.sh/hook"])
        .split(',');
    events
        .map(|event| event.trim().to_lowercase())
        .filter(|event| !event.is_empty())
        .collect()
}

/// "Job uninstall (pre-delete)".
pub fn describe_hook(object: &Object) -> String {
    format!(
        "{} {} ({})",
        object.id.kind,
        object.id.name,
        hook_events(object).join(",")
    )
}
