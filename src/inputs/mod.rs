//! Lowers each kind of input to a [`Pipeline`]. Nothing after this knows which kind it was.

mod app;
mod app_fetch;
mod app_schema;
mod bases;
mod built_folder;
mod choice;
mod edit;
mod files;
mod flux;
mod implied_app;
mod kind;
mod kubesphere;
mod order;
mod package;
mod package_choice;
mod sources;
mod tiller;
mod tree;
mod unexpanded;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::sync::Arc;

use base::{CancelFlag, Diagnostic, Memo, Result, Source};
use k8s::{Identity, Object};
use stage::{Values, World};

pub use app_schema::app_schema;
pub use built_folder::build_folder;
pub use choice::{Choice, renderable};
pub use files::read_objects;
pub use flux::{Controller, FluxVersion, Gate};
pub use implied_app::ImpliedApp;
pub use kind::{Kind, Selection};
use order::in_print_order;
pub use sources::Sources;

use crate::flux_source::FluxSources;
use crate::pipeline::{Jobs, Pipeline, StageOptions, ValuesSource};
use crate::world::RealWorld;

/// What the flags add to every input.
#[derive(Clone, Default)]
pub struct Settings {
    pub namespace: String,
    pub files: vfs::FileSystem,
    /// The paths that the user typed as input.
    pub typed: Vec<std::path::PathBuf>,
    /// Whether flags stand for the App.
    pub is_implied: bool,
    pub sources: Sources,
    pub values: Vec<Values>,
    pub stop_after: Option<NonZeroUsize>,
    /// Whether kctrl's annotations put folders in the place of sources.
    pub local: bool,
    pub as_deployed: bool,
    /// Whether the inputs were read from the cluster.
    pub from_cluster: bool,
    pub skips_verification: bool,
    pub flux: Controller,
    pub stages: StageOptions,
}

/// What the objects of one run share, so that each source is fetched and each chart parsed once.
pub struct Lowering<'a> {
    pub settings: &'a Settings,
    pub world: &'a Arc<RealWorld>,
    pub cancel: &'a CancelFlag,
    jobs: &'a Jobs,
    pub sources: FluxSources,
    /// All that is renderable in the files.
    inputs: &'a [Object],
    charts: flux::helm_chart::Charts,
    packages: Memo<(), Result<Arc<[Object]>>>,
}

impl Settings {
    /// For an object that the user did not ask for.
    fn without_subject(&self) -> Self {
        Self {
            values: Vec::new(),
            stop_after: None,
            sources: self.sources.named_only(),
            ..self.clone()
        }
    }

    /// How many of so many stages are run.
    fn stage_count(&self, all: usize, kind: &str) -> Result<usize> {
        match self.stop_after.map_or(all, usize::from) {
            count if count > all => Err(format!(
                "`--stop-after {count}` is past the {kind}'s last stage, which is {all}"
            )
            .into()),
            count => Ok(count),
        }
    }
}

impl<'a> Lowering<'a> {
    pub fn new(
        inputs: &'a [Object],
        settings: &'a Settings,
        world: &'a Arc<RealWorld>,
        cancel: &'a CancelFlag,
        jobs: &'a Jobs,
    ) -> Self {
        let sources = FluxSources::new(
            world.clone(),
            settings.sources.clone(),
            settings.skips_verification,
        );
        Self {
            settings,
            world,
            cancel,
            jobs,
            sources,
            inputs,
            charts: Memo::default(),
            packages: Memo::default(),
        }
    }

    /// One for each object that is chosen, in the order to print them.
    pub fn pipelines(&self, choice: Choice, recursive: bool) -> Result<Vec<Pipeline>> {
        let pipelines = if recursive {
            let mut roots = Choice::All.among(self.inputs, self.world)?;
            let mut named = choice.among(self.inputs, self.world).unwrap_or_default();
            let known: HashSet<_> = roots.iter().map(|root| &root.id).collect();
            named.retain(|object| !known.contains(&object.id));
            roots.extend(named);
            tree::render(&roots, choice, self)?
        } else {
            let chosen = choice.among(self.inputs, self.world)?;
            let given = self
                .world
                .given
                .all
                .iter()
                .map(|given| &given.object)
                .filter(|_| matches!(choice, Choice::All));
            unexpanded::warning(given)
                .into_iter()
                .for_each(|warning| self.world.notices.warn(warning));
            let order = in_print_order(
                &chosen
                    .iter()
                    .map(|object| (object, None))
                    .collect::<Vec<_>>(),
            )?;
            self.jobs.map("preparing", &order, |&index| {
                self.pipeline(&chosen[index], true)
            })
        };
        self.check_source_names(&pipelines, recursive)
            .map(|()| pipelines)
    }

    /// A list of Flux's sources is often written once and used for many commands, so there it is only a warning.
    fn check_source_names(&self, pipelines: &[Pipeline], recursive: bool) -> Result<()> {
        let given = self
            .world
            .given
            .all
            .iter()
            .map(|given| &given.object.id)
            .filter(|id| id.group.starts_with("source."));
        let inputs: Vec<_> = self
            .inputs
            .iter()
            .map(|object| placed(object, &self.settings.namespace).id)
            .collect();
        let ids = inputs
            .iter()
            .chain(pipelines.iter().map(|pipeline| &pipeline.owner))
            .chain(given);
        let names = ids.map(|id| id.name.as_str());
        let is_carvel =
            |id: &Identity| id.group.ends_with(".k14s.io") || id.group.ends_with(".carvel.dev");
        if inputs.iter().all(is_carvel) && !recursive {
            return self.settings.sources.check_names(names, "App");
        }
        let unknown = self
            .settings
            .sources
            .check_names(names, "App or source that is used")
            .err();
        unknown
            .into_iter()
            .for_each(|warning| self.world.notices.warn(warning));
        Ok(())
    }

    fn afresh(&self) -> Self {
        Self::new(
            self.inputs,
            self.settings,
            self.world,
            self.cancel,
            self.jobs,
        )
    }

    /// The objects that they lacked may be known by now.
    fn forget_failures(&self) {
        self.sources.forget_failures();
        self.charts.forget_failures();
        self.packages.forget_failures();
    }

    /// `object` is in its namespace already. `--values`, `--set` and `--stop-after` are only for a subject.
    /// A failure is the pipeline's outcome, so that it is reported with those of the others.
    fn pipeline(&self, object: &Object, is_subject: bool) -> Pipeline {
        let lowered = match is_subject {
            true => self.lower(object, self.settings),
            false => self.lower(object, &self.settings.without_subject()),
        };
        lowered.unwrap_or_else(|error| Pipeline::refused(object.id.clone(), error))
    }

    fn lower(&self, object: &Object, settings: &Settings) -> Result<Pipeline> {
        let (kind, owner) = (Kind::of(object).unwrap_or(Kind::App), &object.id);
        if !kind.api_versions().contains(&object.api_version.as_str()) {
            let (name, wanted) = (kind.name(), kind.api_versions().join(" or "));
            return Err(at_kind(
                object,
                format!(
                    "the {name}'s apiVersion must be {wanted}, not {}",
                    object.api_version
                ),
            ));
        } else if owner.name.is_empty() {
            return Err(at_kind(
                object,
                format!("the {} has no `metadata.name`", kind.name()),
            ));
        }
        let lower = || {
            let mut pipeline = match kind {
                Kind::App => return app::lower(object, &[object], settings),
                Kind::Package => {
                    return app::lower(
                        &package::app_of_package(object, owner.clone())?,
                        &[object],
                        settings,
                    );
                }
                Kind::PackageRepository => {
                    return app::lower(
                        &package::app_of_repository(object, owner.clone())?,
                        &[object],
                        settings,
                    );
                }
                Kind::PackageInstall => return self.install(object, settings),
                Kind::HelmRelease => flux::helm_release::lower(object, self)?,
                Kind::HelmChart => flux::helm_chart::lower(object, self)?,
                Kind::Kustomization if settings.values.is_empty() => {
                    flux::kustomization::lower(object, self)?
                }
                Kind::Kustomization => return Err(app::NO_STAGE_FOR_VALUES.into()),
                Kind::HelmApplicationVersion => kubesphere::lower(object, self)?,
                Kind::TillerRelease => tiller::lower(object, self)?,
            };
            pipeline.steps[0]
                .values
                .extend(settings.values.iter().cloned().map(ValuesSource::Given));
            pipeline
                .steps
                .truncate(settings.stage_count(pipeline.steps.len(), kind.name())?);
            Ok(pipeline)
        };
        lower().map_err(|error| error.with_note(format!("in {owner}")))
    }

    fn install(&self, object: &Object, settings: &Settings) -> Result<Pipeline> {
        let (world, owner) = (&**self.world, &object.id);
        let of_files = self.packages.get((), || self.packages_of_files())?;
        let printed = world.printed(&Kind::Package.identity("", ""))?;
        let package = package_choice::choose(
            object,
            &owner.namespace,
            &[&of_files, &printed[..]].concat(),
            world,
        )?;
        let has_secret = |name: &str| {
            let id = Identity::new("v1", "Secret", &owner.namespace, name);
            world.given.get(&id).is_some()
                || settings.from_cluster && world.object("v1", &id).is_ok()
        };
        let app =
            package::app_of_install(object, owner.clone(), &package, &has_secret, &world.notices)?;
        app::lower(&app, &[object, &package], settings)
    }

    /// A repository puts its Packages into its own namespace.
    fn packages_of_files(&self) -> Result<Arc<[Object]>> {
        let of_kind = |kind| {
            self.inputs
                .iter()
                .filter(move |object| Kind::of(object) == Some(kind))
        };
        let settings = Settings {
            as_deployed: false,
            ..self.settings.without_subject()
        };
        let repositories: Vec<_> = of_kind(Kind::PackageRepository)
            .map(|it| placed(it, &settings.namespace))
            .collect();
        let published = base::side_by_side(&repositories, fetch::CONCURRENCY, |repository| {
            let (pipeline, world) = (
                self.lower(repository, &settings)?,
                self.world.clone() as Arc<dyn World>,
            );
            let mut packages = pipeline.run(&world, self.cancel, objects_in).result?;
            packages.retain(|object| Kind::of(object) == Some(Kind::Package));
            packages
                .iter_mut()
                .for_each(|package| package.id.namespace.clone_from(&repository.id.namespace));
            Ok(packages)
        });
        let published = published.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(published
            .into_iter()
            .flatten()
            .chain(of_kind(Kind::Package).cloned())
            .collect())
    }
}

/// With the identity that it is rendered under.
fn placed(object: &Object, default_namespace: &str) -> Object {
    let id = match Kind::of(object) {
        Some(Kind::Package) => package_choice::owner_of(object, default_namespace),
        _ => object.id.or_in_namespace(default_namespace),
    };
    Object {
        id,
        ..object.clone()
    }
}

fn objects_in(stream: &Source) -> Result<Vec<Object>> {
    let nodes = yaml::parse(stream)?
        .into_iter()
        .flat_map(|document| k8s::flatten_lists(document.root));
    Ok(nodes.filter_map(|node| Object::read(node).ok()).collect())
}

fn at_kind(object: &Object, message: String) -> Diagnostic {
    Diagnostic::new(message).at(object.node.get("kind").unwrap_or(&object.node).span.clone())
}
