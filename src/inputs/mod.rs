//! Lowers each kind of input to a [`Pipeline`]. Nothing after this knows which kind it was.

mod app;
mod app_fetch;
mod bases;
mod edit;
mod files;
mod implied_app;
mod kind;
mod package;
mod package_choice;
mod sources;

use std::cell::LazyCell;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use base::{CancelFlag, Diagnostic, Result, Source};
use k8s::{Identity, Object};
use stage::{Values, World};

pub use files::{read_named, read_objects};
pub use implied_app::ImpliedApp;
use kind::Kind;
pub use kind::Selection;
pub use sources::Sources;

use crate::pipeline::{self, Pipeline, StageOptions};
use crate::world::RealWorld;

/// Kinds that a controller renders and this release does not. Passing over one in silence would
/// leave its objects out of the output.
const NOT_BUILT: [(&str, &str); 4] = [
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
    ("source.toolkit.fluxcd.io", "HelmChart"),
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    ("application.kubesphere.io", "HelmApplicationVersion"),
];

/// What the flags add to every input.
#[derive(Default)]
pub struct Settings {
    pub namespace: String,
    pub sources: Sources,
    pub values: Vec<Values>,
    pub stop_after: Option<NonZeroUsize>,
    /// Whether kctrl's annotations put folders in the place of sources.
    pub local: bool,
    pub as_deployed: bool,
    /// Whether the inputs were read from the cluster.
    pub from_cluster: bool,
    pub stages: StageOptions,
}

/// The objects of the files that can be rendered, decrypted if need be.
pub fn renderable(world: &RealWorld, is_selecting: bool) -> Result<Vec<Object>> {
    let secrets = world.given.all.iter().filter(|given| Kind::of(&given.object) == Some(Kind::App));
    let secrets = secrets.flat_map(|given| app::key_secrets(&given.object, &world.default_namespace)).collect();
    world.key_secrets.get_or_init(|| secrets);
    let mut objects = Vec::new();
    for given in &world.given.all {
        // Keys stay in clear, and a Secret has no `spec`.
        let is_wanted =
            Kind::of(&given.object).is_some() || given.is_disguised() && given.object.node.get("spec").is_some();
        let object = if is_wanted { &given.plain(world)? } else { &given.object };
        if is_not_built(object) && !is_selecting {
            let message = format!("this release cannot render a {} ({})", object.id.kind, object.api_version);
            return Err(at_kind(object, message).with_help("`render app/NAME` picks one App from the files"));
        }
        objects.extend(Kind::of(object).map(|_| object.clone()));
    }
    Ok(objects)
}

/// One pipeline for each App and PackageInstall; with none, for each Package; with none, for each repository.
pub fn lower(
    objects: &[Object],
    selection: Option<Selection>,
    settings: &Settings,
    world: &Arc<RealWorld>,
    cancel: &CancelFlag,
) -> Result<Vec<Pipeline>> {
    let of_kinds = |kinds: &[Kind]| -> Vec<&Object> {
        objects.iter().filter(|object| Kind::of(object).is_some_and(|kind| kinds.contains(&kind))).collect()
    };
    let ranks = [&[Kind::App, Kind::PackageInstall][..], &[Kind::Package], &[Kind::PackageRepository]];
    let mut chosen = match selection {
        Some(selection) => selection.among(objects, &settings.namespace)?,
        None => ranks.into_iter().map(of_kinds).find(|found| !found.is_empty()).ok_or_else(|| {
            Diagnostic::new("there is nothing to render: the files hold no App, PackageInstall or Package")
                .with_help("`--chart PATH` renders a chart without one")
        })?,
    };
    let newest;
    if Kind::of(chosen[0]) == Some(Kind::Package) {
        newest = package_choice::newest_of_each(&chosen, world)?;
        chosen = newest.iter().collect();
    }
    settings.sources.check_names(&objects.iter().map(|object| owner_of(object, settings).name).collect::<Vec<_>>())?;
    let packages = LazyCell::new(|| {
        let published = published_packages(&of_kinds(&[Kind::PackageRepository]), settings, world, cancel)?;
        Ok([published, of_kinds(&[Kind::Package]).into_iter().cloned().collect()].concat())
    });
    let mut seen = HashMap::new();
    let lower_once = |object: &Object| {
        let pipeline = lower_one(object, settings, world, &|| packages.as_deref().map_err(Diagnostic::clone))?;
        match seen.insert(pipeline.owner.clone(), object.node.span.clone()) {
            Some(earlier) => {
                Err(at_kind(object, format!("{} is given twice", pipeline.owner)).with_note_at("first at", earlier))
            }
            None => Ok(pipeline),
        }
    };
    chosen.into_iter().map(lower_once).collect()
}

fn owner_of(object: &Object, settings: &Settings) -> Identity {
    match Kind::of(object) {
        Some(Kind::Package) => package_choice::owner_of(object, &settings.namespace),
        _ => object.id.or_in_namespace(&settings.namespace),
    }
}

fn lower_one<'p>(
    object: &Object,
    settings: &Settings,
    world: &RealWorld,
    packages: &dyn Fn() -> Result<&'p [Object]>,
) -> Result<Pipeline> {
    let (kind, owner) = (Kind::of(object).unwrap_or(Kind::App), owner_of(object, settings));
    if object.api_version != kind.api_version() {
        let (name, wanted) = (kind.name(), kind.api_version());
        return Err(at_kind(object, format!("the {name}'s apiVersion must be {wanted}, not {}", object.api_version)));
    } else if owner.name.is_empty() {
        return Err(at_kind(object, format!("the {} has no `metadata.name`", kind.name())));
    }
    let lower = || match kind {
        Kind::App => app::lower(&Object { id: owner.clone(), ..object.clone() }, &[object], settings),
        Kind::Package => app::lower(&package::app_of_package(object, owner.clone())?, &[object], settings),
        Kind::PackageRepository => app::lower(&package::app_of_repository(object, owner.clone())?, &[object], settings),
        Kind::PackageInstall => {
            let package = package_choice::choose(object, &owner.namespace, packages()?, world)?;
            let has_secret = |name: &str| {
                let id = Identity::new("v1", "Secret", &owner.namespace, name);
                world.given.get(&id).is_some() || settings.from_cluster && world.object("v1", &id).is_ok()
            };
            let app = package::app_of_install(object, owner.clone(), &package, &has_secret)?;
            app::lower(&app, &[object, &package], settings)
        }
    };
    lower().map_err(|error| error.with_note(format!("in {owner}")))
}

/// A repository puts its Packages into its own namespace. Of the flags, only `--source NAME=DIR` is for it.
fn published_packages(
    repositories: &[&Object],
    settings: &Settings,
    world: &Arc<RealWorld>,
    cancel: &CancelFlag,
) -> Result<Vec<Object>> {
    let (namespace, sources) = (settings.namespace.clone(), settings.sources.named_only());
    let plain = Settings { namespace, sources, local: settings.local, ..Settings::default() };
    let pipelines = repositories.iter().map(|repository| lower_one(repository, &plain, world, &|| Ok(&[])));
    let (pipelines, shared) = (pipelines.collect::<Result<Vec<_>>>()?, world.clone() as Arc<dyn World>);
    let outcomes = pipeline::run_all(&pipelines, &shared, cancel, |pipeline, stream| {
        let mut packages = objects_in(stream)?;
        packages.retain(|object| Kind::of(object) == Some(Kind::Package));
        packages.iter_mut().for_each(|package| package.id.namespace.clone_from(&pipeline.owner.namespace));
        Ok(packages)
    });
    Ok(outcomes.into_iter().map(|outcome| outcome.result).collect::<Result<Vec<_>>>()?.concat())
}

fn objects_in(stream: &Source) -> Result<Vec<Object>> {
    let nodes = yaml::parse(stream)?.into_iter().flat_map(|document| k8s::flatten_lists(document.root));
    Ok(nodes.filter_map(|node| Object::read(node).ok()).collect())
}

/// `--recursive` promises everything that the cluster gets, so output that would render further is refused.
pub fn refuse_nested(stream: &Source) -> Result<()> {
    match objects_in(stream)?.into_iter().find(|object| Kind::of(object).is_some() || is_not_built(object)) {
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
