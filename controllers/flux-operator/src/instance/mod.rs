//! A FluxInstance: the source and the Kustomization that a cluster is synced from. Flux's own controllers are not made.

mod features;
mod patches;
mod sync;

use base::{At, Result};
use engine::{Pipeline, Step, View};
use flux::{CommonMetadata, Text};
use go::semver::Version;
use k8s::Object;
use kustomize::Kustomize;
use kustomize::flux::Labels;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sets::{Made, Templates};
use stage::{Context, FileSet, Stage};
use yaml::{Node, Spanned, edit};

use crate::GROUP;
use crate::rules::OperatorRules;
pub use features::installed_features;
pub use sync::source_use;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    sync: Option<Spanned<sync::Sync>>,
    cluster: Option<Node>,
    common_metadata: CommonMetadata,
    _components: Vec<String>,
    _distribution: IgnoredAny,
    _kustomize: Option<PatchFields>,
    _migrate_resources: IgnoredAny,
    _sharding: IgnoredAny,
    _storage: IgnoredAny,
    _wait: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PatchFields {
    _patches: Vec<Node>,
}

/// Prints objects that are made already.
struct Print(Vec<Made>);

pub fn plan(object: &Object, view: &View) -> Result<Pipeline> {
    let Spanned { value: spec, span } = view.read_spec::<Spec>(object)?;
    let rules = OperatorRules(object.id.clone());
    let version = features::version(object)?;
    let Some(sync) = spec.sync else {
        return Ok(Pipeline::new(Vec::new(), Vec::new(), rules));
    };
    let is_multitenant = match spec
        .cluster
        .as_ref()
        .and_then(|cluster| cluster.get("multitenant"))
    {
        Some(field) => yaml::from_node(field)?,
        None => false,
    };
    let objects =
        sync::objects(&sync, &object.id.namespace, &version, is_multitenant).at(&sync.span)?;
    let made = objects.map(|object| Made {
        object,
        element: sync.span.clone(),
    });
    let mut steps = vec![Step::new("sync", Print(made.into()))];

    let mut fields = edit::null(&span);
    *edit::items(&mut fields, &["patches"])? = patches::for_sync(object)?;
    edit::set(
        &mut fields,
        &["sortOptions", "order"],
        edit::text("fifo", &span),
    )?;
    steps.push(Step::new("kustomize", Kustomize::from_app(&fields)?));

    let labels = labels(object, &version, spec.common_metadata);
    steps.push(Step::new("labels", labels));
    Ok(Pipeline::new(Vec::new(), steps, rules))
}

/// The labels and annotations that the operator puts on what it makes.
fn labels(object: &Object, version: &Version, common: CommonMetadata) -> Labels {
    let pair = |(key, text): (&str, &str)| {
        (
            key.to_owned(),
            Text {
                value: text.into(),
                span: object.kind_span(),
            },
        )
    };
    let release = format!("v{version}");
    let labels = [
        ("app.kubernetes.io/managed-by", "flux-operator"),
        ("app.kubernetes.io/instance", &object.id.namespace),
        ("app.kubernetes.io/part-of", "flux"),
        ("app.kubernetes.io/version", &release),
    ];
    let annotations = [
        ("kustomize.toolkit.fluxcd.io/ssa", "Ignore"),
        ("kustomize.toolkit.fluxcd.io/prune", "Disabled"),
    ];

    Labels {
        labels: labels
            .map(pair)
            .into_iter()
            .chain(flux::owner_labels(GROUP, object))
            .chain(common.labels)
            .collect(),
        annotations: annotations
            .map(pair)
            .into_iter()
            .chain(common.annotations)
            .collect(),
        keeps: |_, _| true,
    }
}

impl Stage for Print {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        Templates::new(cx).print(&self.0, files)
    }
}
