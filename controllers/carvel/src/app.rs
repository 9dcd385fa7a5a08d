//! kapp-controller's App.

use std::sync::Arc;

use base::{At, Diagnostic, Result, Secrecy};
use engine::{DeployRules, KubectlRules, Pipeline, StageOptions, Step, View};
use go::semver::Version;
use k8s::{Identity, Object};
use release::HelmRules;
use serde::Deserialize;
use stage::HelmVersion;
use yaml::{Node, Spanned};

use crate::kapp::{ChartRules, KappRules};
use crate::values::ValuesFrom;
use crate::{app_fetch, implied_chart};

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
        Some(_) if config.tools.has_chart() => {
            // What `--show-only` leaves out is not removed from the release.
            let is_whole = config.tools.chart_options.show_only.is_empty();
            let stored_as = is_whole.then(|| (app.id.name.clone(), app.id.namespace.clone()));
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

/// No path of an App can name standard input.
fn implied_ytt(fields: &Node, options: &StageOptions, view: &View) -> Result<Step> {
    let tools = &view.config().tools;
    let mut stdin = None;
    if let Some(place) = tools.ytt.iter().position(|path| path.as_os_str() == "-") {
        let has_stream = tools.has_chart() || tools.kustomization.is_some();
        let file = view.disk().file(&tools.ytt[place], Secrecy::Public)?;
        stdin = Some((place + usize::from(has_stream), file));
    }
    let command_line = ytt::CommandLine {
        stdin,
        ignores_required_version: options.ignores_required_versions,
        shows_schema: options.shows_values_schema,
    };
    Ok(Step::new(
        "ytt",
        ytt::Ytt::from_app(fields)?.with_command_line(command_line),
    ))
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
    let is_implied = view.implied_root().is_some();
    let mut step = match kind.name {
        "helmTemplate" if is_implied => implied_chart::step(fields, &options),
        "ytt" if is_implied => implied_ytt(fields, &options, view)?,
        name => Step::boxed(name, (kind.build)(fields, &options)?),
    };
    step.takes_data_values = kind.name == "ytt";
    if !is_implied {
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
