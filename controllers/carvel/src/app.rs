//! kapp-controller's App.

use std::sync::Arc;

use base::{At, Diagnostic, Result};
use engine::{DeployRules, KubectlRules, Pipeline, Step, View};
use go::semver::Version;
use k8s::{Identity, Object};
use release::HelmRules;
use serde::Deserialize;
use stage::HelmVersion;
use yaml::{Node, Spanned};

use crate::app_fetch;
use crate::kapp::{ChartRules, KappRules};
use crate::values::ValuesFrom;

/// The last release of kapp-controller that is known to embed Helm 3.
const LAST_WITH_HELM_3: [u64; 2] = [0, 59];
/// By stage. kapp-controller documents these fields, and they are honoured here.
const IGNORED_FIELDS: [(&str, &str); 3] = [
    ("helmTemplate", "kubernetesVersion.version"),
    ("helmTemplate", "kubernetesAPIs.groupVersions"),
    ("ytt", "strict"),
];

#[derive(Deserialize)]
struct App {
    spec: Spanned<Spec>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    fetch: Vec<Node>,
    template: Vec<Node>,
}

/// `origins` are the objects that the App was made of.
pub fn plan(app: &Object, origins: &[&Object], view: &View) -> Result<Pipeline> {
    let App { spec } = yaml::from_node(&app.node)?;
    if spec.template.is_empty() {
        return Err("the App has no stage in `spec.template`").at(&spec.span);
    }
    let entries = spec
        .template
        .iter()
        .take(view.stop_after().unwrap_or(usize::MAX));
    let steps = entries
        .map(|entry| step(entry, app, view))
        .collect::<Result<_>>()?;
    let inputs = match view.implied_root() {
        Some(root) => vec![app_fetch::implied(root)],
        None => app_fetch::plan(&spec.fetch, &spec.span, &app.id, origins, view)?,
    };
    Ok(Pipeline {
        inputs,
        steps,
        rules: rules(app, view),
        destination: destination(app),
    })
}

/// The cluster that an App's kubeconfig leads to.
fn destination(app: &Object) -> Option<String> {
    let secret = app.spec("cluster")?.get("kubeconfigSecretRef")?;
    Some(format!(
        "{}/{}",
        app.id.namespace,
        secret.text_at(&["name"])
    ))
}

/// The Secrets from which the App's sops stages take their keys.
pub fn key_secrets(app: &Object) -> Vec<Identity> {
    let entries = app
        .spec("template")
        .and_then(Node::items)
        .into_iter()
        .flatten();
    let stages = entries.filter_map(|entry| sops::Sops::from_app(entry.get("sops")?).ok());
    stages
        .filter_map(|stage| {
            Some(Identity::new(
                "v1",
                "Secret",
                &app.id.namespace,
                stage.key_secret()?,
            ))
        })
        .collect()
}

/// The App that flags stand for has no kapp: a chart is installed as Helm would, and anything else by kubectl.
fn rules(app: &Object, view: &View) -> Arc<dyn DeployRules> {
    let config = view.config();
    match view.implied_root() {
        None => Arc::new(KappRules::of(app)),
        Some(_) if config.tools.chart.is_some() => {
            let stored_as = Some((app.id.name.clone(), app.id.namespace.clone()));
            Arc::new(ChartRules(HelmRules {
                stored_as,
                ..HelmRules::in_namespace(&app.id.namespace)
            }))
        }
        Some(_) => Arc::new(KubectlRules {
            namespace: config.namespace.clone(),
            keeps_order: true,
        }),
    }
}

/// `None` if the user has chosen a Helm, or if nothing tells the controller's version.
fn embedded_helm(view: &View) -> Option<HelmVersion> {
    let config = view.config();
    let is_known = config.kapp_controller_version.is_some() || config.uses_cluster();
    if config.helm_version.is_some() || !is_known {
        return None;
    }
    let version = Version::parse(&crate::controller_version(view).ok()?)?;
    (version.numbers[..2] <= LAST_WITH_HELM_3[..]).then_some(HelmVersion::Three)
}

fn warn_of_ignored_fields(stage: &str, fields: &Node, view: &View) {
    for (_, path) in IGNORED_FIELDS.iter().filter(|(own, _)| *own == stage) {
        let field = path.split('.').try_fold(fields, |node, key| node.get(key));
        let is_set = |field: &&Node| match field.items() {
            Some(items) => !items.is_empty(),
            None => !field.is_null() && !matches!(field.text(), Some("" | "false")),
        };
        if let Some(field) = field.filter(is_set) {
            let message =
                format!("kapp-controller ignores `{path}`, so its render may differ from this one");
            view.warn(Diagnostic::new(message).at(field.span.clone()));
        }
    }
}

fn step(entry: &Node, app: &Object, view: &View) -> Result<Step> {
    let (name, fields) = match entry.entries()?[..] {
        [only] => only,
        [] => return Err("this entry of `template` names no stage").at(&entry.span),
        [_, (second, _), ..] => {
            let error =
                Diagnostic::new("an entry of `template` holds one stage").at(second.span.clone());
            return Err(error.with_help(
                "indent a stage's fields under its name, and start each stage with `-`",
            ));
        }
    };
    let kind = view
        .registry()
        .stage(name.text().unwrap_or_default())
        .at(&name.span)?;
    let mut options = view.stage_options();
    if kind.name == "helmTemplate" {
        options.helm_version = embedded_helm(view);
    }
    let step = Step::boxed(kind.name, (kind.build)(fields, &options)?);
    if view.implied_root().is_none() {
        warn_of_ignored_fields(kind.name, fields, view);
    }
    if !kind.takes_values {
        return Ok(step);
    }
    let listed: Vec<Spanned<ValuesFrom>> = fields
        .get("valuesFrom")
        .map_or(Ok(Vec::new()), yaml::from_node)?;
    let values = listed
        .into_iter()
        .map(|entry| entry.value.into_source(app).at(&entry.span));
    Ok(step.with_values(values.collect::<Result<_>>()?))
}
