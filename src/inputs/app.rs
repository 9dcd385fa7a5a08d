//! kapp-controller's App. The other Carvel kinds become one first.

use std::path::Path;

use base::{At, Diagnostic, Result};
use k8s::{Identity, Object};
use serde::Deserialize;
use yaml::{Node, Spanned};

use super::Settings;
use crate::pipeline::{Deployment, Fetch, Pipeline, Step, ValuesFrom, ValuesSource, find_stage};

pub const NO_STAGE_FOR_VALUES: &str = "`--values` and `--set` are given, but no stage takes values";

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

/// `app` is in its namespace already. `origins` are the objects that it was made of.
pub fn lower(app: &Object, origins: &[&Object], settings: &Settings) -> Result<Pipeline> {
    let (App { spec }, owner) = (yaml::from_node(&app.node)?, app.id.clone());
    let steps = steps(&spec, app, settings)?;
    let local: Vec<_> = origins
        .iter()
        .filter(|_| settings.local)
        .filter_map(|object| object.annotations())
        .collect();
    let typed: Vec<_> = settings.typed.iter().map(|path| path.as_path()).collect();
    let fetch = match settings.sources.folder_for(&owner.name) {
        Some(folder) if settings.is_implied => {
            Fetch::of_folder(settings.files.folder_around(folder, &typed)?)
        }
        Some(folder) => Fetch::of_folder(settings.files.folder(folder)?),
        None => {
            let open = |folder: &Path| {
                settings
                    .files
                    .check_named(folder, &typed)
                    .and_then(|_| settings.files.folder(folder))
            };
            super::app_fetch::lower(&spec.fetch, &spec.span, &owner.namespace, &local, &open)?
        }
    };
    let deployment = Deployment::of_app(
        app.node.get("spec").unwrap_or(&app.node),
        &owner.namespace,
        settings.as_deployed,
    );
    Ok(Pipeline::new(owner, fetch, steps, deployment))
}

/// The Secrets from which the App's sops stages take their keys.
pub fn key_secrets(app: &Object, default_namespace: &str) -> Vec<Identity> {
    let namespace = app.id.or_in_namespace(default_namespace).namespace;
    let entries = app
        .node
        .get("spec")
        .and_then(|spec| spec.get("template")?.items())
        .into_iter()
        .flatten();
    let stages = entries.filter_map(|entry| sops::Sops::from_app(entry.get("sops")?).ok());
    stages
        .filter_map(|stage| {
            Some(Identity::new(
                "v1",
                "Secret",
                &namespace,
                stage.key_secret()?,
            ))
        })
        .collect()
}

fn steps(spec: &Spanned<Spec>, app: &Object, settings: &Settings) -> Result<Vec<Step>> {
    if spec.template.is_empty() {
        return Err("the App has no stage in `spec.template`").at(&spec.span);
    }
    let count = settings.stage_count(spec.template.len(), "App")?;
    let mut further = settings.values.as_slice();
    let step = |entry: &Node| {
        let (name, fields) = match entry.entries()?[..] {
            [only] => only,
            [] => return Err("this entry of `template` names no stage").at(&entry.span),
            [_, (second, _), ..] => {
                let error = Diagnostic::new("an entry of `template` holds one stage")
                    .at(second.span.clone());
                return Err(error.with_help(
                    "indent a stage's fields under its name, and start each stage with `-`",
                ));
            }
        };
        let kind = find_stage(name.text().unwrap_or_default()).at(&name.span)?;
        let stage = (kind.build)(fields, &settings.stages)?;
        let mut values = Vec::new();
        if kind.takes_values {
            let listed: Vec<Spanned<ValuesFrom>> = fields
                .get("valuesFrom")
                .map_or(Ok(Vec::new()), yaml::from_node)?;
            values = listed
                .into_iter()
                .map(|entry| entry.value.into_source(app).at(&entry.span))
                .collect::<Result<_>>()?;
            values.extend(
                std::mem::take(&mut further)
                    .iter()
                    .cloned()
                    .map(ValuesSource::Given),
            );
        }
        Ok(Step {
            name: kind.name,
            stage,
            values,
            roles: None,
        })
    };
    let steps = spec.template[..count]
        .iter()
        .map(step)
        .collect::<Result<_>>()?;
    if !further.is_empty() && count == spec.template.len() {
        return Err(NO_STAGE_FOR_VALUES.into());
    }
    Ok(steps)
}
