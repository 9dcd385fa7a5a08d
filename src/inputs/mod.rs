//! Lowers each kind of input to a [`Pipeline`]. Nothing after this knows which kind it was.

mod app;
mod app_fetch;
mod files;
mod implied_app;
mod sources;

use std::collections::HashMap;
use std::num::NonZeroUsize;

use base::{Diagnostic, Result, Source, bail, did_you_mean};
use k8s::Object;
use stage::Values;

pub use files::{read_named, read_objects};
pub use implied_app::ImpliedApp;
pub use sources::Sources;

use crate::pipeline::{Pipeline, StageOptions};

/// Kinds that a controller renders and this release does not. Passing over one in silence would
/// leave its objects out of the output.
const NOT_BUILT: [(&str, &str); 7] = [
    ("packaging.carvel.dev", "PackageInstall"),
    ("packaging.carvel.dev", "PackageRepository"),
    ("data.packaging.carvel.dev", "Package"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
    ("source.toolkit.fluxcd.io", "HelmChart"),
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    ("application.kubesphere.io", "HelmApplicationVersion"),
];

/// What the flags add to every input.
pub struct Settings {
    pub namespace: String,
    pub sources: Sources,
    pub values: Vec<Values>,
    pub stop_after: Option<NonZeroUsize>,
    pub offline: bool,
    pub stages: StageOptions,
}

/// One pipeline for each App, or for those that `selection`, `app/NAME`, picks.
pub fn lower(objects: &[Object], selection: Option<&str>, settings: &Settings) -> Result<Vec<Pipeline>> {
    let mut apps: Vec<_> = objects.iter().filter(|object| app::is_app(object)).collect();
    settings.sources.check_names(&apps)?;
    match selection {
        Some(selection) => apps = select(apps, selection, &settings.namespace)?,
        None => objects.iter().filter(|object| is_not_built(object)).try_for_each(|object| {
            let message = format!("this release cannot render a {} ({})", object.id.kind, object.api_version);
            Err(at_kind(object, message).with_help("`render app/NAME` picks one App from the files"))
        })?,
    }
    if apps.is_empty() {
        let error = Diagnostic::new("there is nothing to render: the files hold no App of kappctrl.k14s.io");
        return Err(error.with_help("`--chart PATH` renders a chart without one"));
    }
    let mut seen = HashMap::new();
    let lower_one = |app: &Object| {
        let pipeline = app::lower(app, settings)?;
        match seen.insert(pipeline.owner.clone(), app.node.span.clone()) {
            Some(earlier) => {
                Err(at_kind(app, format!("{} is given twice", pipeline.owner)).with_note_at("first at", earlier))
            }
            None => Ok(pipeline),
        }
    };
    apps.into_iter().map(lower_one).collect()
}

/// Of several Apps with the name, the one in `namespace` is meant.
fn select<'a>(apps: Vec<&'a Object>, selection: &str, namespace: &str) -> Result<Vec<&'a Object>> {
    let name = match selection.split_once('/') {
        Some((kind, name)) if ["app", "apps"].contains(&&*kind.to_lowercase()) => name,
        Some((kind, _)) => bail!("this release cannot render a `{kind}`, only `app/NAME`"),
        None => {
            return Err(
                Diagnostic::new(format!("`{selection}` names no kind")).with_help(format!("write `app/{selection}`"))
            );
        }
    };
    let mut named: Vec<_> = apps.iter().copied().filter(|app| app.id.name == name).collect();
    if named.len() > 1 {
        named.retain(|app| app.id.or_in_namespace(namespace).namespace == namespace);
        if named.is_empty() {
            return Err(
                Diagnostic::new(format!("several Apps are named `{name}`")).with_help("choose a namespace with `-n`")
            );
        }
    } else if named.is_empty() {
        let help = did_you_mean(name, apps.iter().map(|app| &app.id.name));
        return Err(Diagnostic::new(format!("the files hold no App named `{name}`")).with_optional_help(help));
    }
    Ok(named)
}

/// `--recursive` promises everything that the cluster gets, so output that would render further is refused.
pub fn refuse_nested(stream: &Source) -> Result<()> {
    let nodes = yaml::parse(stream)?.into_iter().flat_map(|document| k8s::flatten_lists(document.root));
    match nodes.filter_map(|node| Object::read(node).ok()).find(|object| app::is_app(object) || is_not_built(object)) {
        Some(object) => Err(at_kind(&object, format!("this release cannot follow {} with `--recursive`", object.id))),
        None => Ok(()),
    }
}

fn is_not_built(object: &Object) -> bool {
    NOT_BUILT.contains(&(&object.id.group, &object.id.kind))
}

fn at_kind(object: &Object, message: String) -> Diagnostic {
    Diagnostic::new(message).at(object.node.get("kind").unwrap_or(&object.node).span.clone())
}
