//! Flux's HelmRelease: a chart, its post-renderers, and the labels that helm-controller adds.

use base::{At, Diagnostic, Result, Span};
use data_encoding::HEXLOWER;
use helm::{Install, Printed, TestFilter};
use k8s::Object;
use kustomize::Kustomize;
use kustomize::flux::Labels;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sha2::{Digest, Sha256};
use stage::{DataReference, Role, Values, World};
use yaml::{Node, Spanned};

use super::helm_chart::{self, Built};
use super::{CommonMetadata, Dependency, Reference, Text, edits, one_of, origin_labels, spec_of};
use crate::inputs::{Kind, Lowering, edit};
use crate::pipeline::{Deployment, KeyValues, Pipeline, Step, ValuesSource};

const MAX_NAME: usize = 53;
const KEPT_OF_LONG_NAME: usize = 40;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    chart: Option<ChartTemplate>,
    chart_ref: Option<Reference>,
    release_name: Option<Text>,
    target_namespace: String,
    values_from: Vec<ValuesReference>,
    values: Option<Node>,
    _post_renderers: Vec<PostRenderer>,
    post_render_strategy: Option<Text>,
    common_metadata: CommonMetadata,
    install: InstallFields,
    test: TestFields,
    _depends_on: Vec<Dependency>,
    _drift_detection: IgnoredAny,
    _health_check_exprs: IgnoredAny,
    _interval: IgnoredAny,
    _kube_config: IgnoredAny,
    _max_history: IgnoredAny,
    _persistent_client: IgnoredAny,
    _rollback: IgnoredAny,
    _service_account_name: IgnoredAny,
    _storage_namespace: IgnoredAny,
    _suspend: bool,
    _timeout: IgnoredAny,
    _uninstall: IgnoredAny,
    _upgrade: IgnoredAny,
    _wait_strategy: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChartTemplate {
    spec: helm_chart::Spec,
    _metadata: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ValuesReference {
    kind: Text,
    name: Text,
    values_key: Option<Text>,
    target_path: Option<Text>,
    #[serde(default)]
    optional: bool,
    #[serde(default)]
    literal: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PostRenderer {
    #[serde(rename = "kustomize")]
    _kustomize: KustomizeFields,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct KustomizeFields {
    _patches: Vec<edits::Patch>,
    _images: Vec<edits::Image>,
    _patches_strategic_merge: IgnoredAny,
    _patches_json6902: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct InstallFields {
    crds: Option<Text>,
    #[serde(rename = "skipCRDs")]
    skip_crds: bool,
    disable_hooks: bool,
    disable_schema_validation: bool,
    _create_namespace: IgnoredAny,
    #[serde(rename = "disableOpenAPIValidation")]
    _disable_open_api_validation: IgnoredAny,
    _disable_take_ownership: IgnoredAny,
    _disable_wait: IgnoredAny,
    _disable_wait_for_jobs: IgnoredAny,
    _remediation: IgnoredAny,
    _replace: IgnoredAny,
    _server_side_apply: IgnoredAny,
    _strategy: IgnoredAny,
    _timeout: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TestFields {
    enable: bool,
    filters: Vec<TestFilter>,
    _ignore_failures: IgnoredAny,
    _timeout: IgnoredAny,
}

pub fn lower(object: &Object, lowering: &Lowering) -> Result<Pipeline> {
    let Spanned { value: spec, span } = spec_of::<Spec>(object, lowering.world)?;
    let namespace = if spec.target_namespace.is_empty() {
        &object.id.namespace
    } else {
        &spec.target_namespace
    };
    let (printed, values) = (spec.printed(object)?, spec.values(&object.id.namespace)?);
    let post_renderers = post_renderers(object, lowering)?;
    let built = spec.chart(&object.id.namespace, &span, lowering)?;
    let (fetch, install) = built.into_install(
        spec.release_name(&object.id.name, &span),
        namespace,
        lowering,
    );
    let install = Install {
        printed,
        checks_schema: !spec.install.disable_schema_validation,
        ..install
    };

    let is_crd = |group: &str, kind: &str| {
        (group, kind) == ("apiextensions.k8s.io", "CustomResourceDefinition")
    };
    let keeps = if lowering.settings.flux.applies_only_crds() {
        is_crd
    } else {
        |_: &str, _: &str| true
    };
    let of_crds = Labels {
        labels: origin_labels(object),
        annotations: Vec::new(),
        keeps,
    };
    let mut steps = vec![
        Step::helm(install, values),
        Step::new("crds", of_crds).on(&[Role::Crd]),
    ];
    let CommonMetadata {
        labels,
        annotations,
    } = &spec.common_metadata;
    let labels = Labels {
        labels: labels
            .clone()
            .into_iter()
            .chain(origin_labels(object))
            .collect(),
        annotations: annotations.clone().into_iter().collect(),
        keeps: |_, _| true,
    };
    for roles in spec.post_rendered_together(lowering)? {
        for fields in &post_renderers {
            steps.push(Step::new("kustomize", Kustomize::from_app(fields)?).on(roles));
        }
        steps.push(Step::new("labels", labels.clone()).on(roles));
    }
    let mut pipeline = Pipeline::new(
        object.id.clone(),
        fetch,
        steps,
        Deployment::of_release(namespace, lowering.settings.as_deployed),
    );
    pipeline.drift_rules = object
        .node
        .get("spec")
        .and_then(|spec| spec.get("driftDetection")?.get("ignore"))
        .cloned();
    Ok(pipeline)
}

impl Spec {
    fn chart(&self, namespace: &str, span: &Span, lowering: &Lowering) -> Result<Built> {
        let source = match (&self.chart, &self.chart_ref) {
            (Some(template), None) => {
                return Built::of_template(&template.spec, namespace, lowering);
            }
            (None, Some(reference)) => reference.seen_from(namespace),
            _ => return Err("a HelmRelease needs exactly one of `chart` and `chartRef`").at(span),
        };
        match source.kind.as_str() {
            "OCIRepository" | "ExternalArtifact" => Built::of_artifact(&source, lowering),
            "HelmChart" => {
                let id = Kind::HelmChart.identity(&source.namespace, &source.name);
                let object = lowering
                    .world
                    .object(Kind::HelmChart.api_version(), &id)
                    .at(&source.span)?;
                Built::of_object(&Object { id, ..object }, lowering)
            }
            other => Err(Diagnostic::new(format!(
                "`chartRef` names a HelmChart, OCIRepository or ExternalArtifact, not a `{other}`"
            ))
            .at(source.span)
            .with_help("other sources go under `chart.spec.sourceRef`")),
        }
    }

    fn release_name(&self, own: &str, span: &Span) -> Text {
        self.release_name
            .clone()
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| {
                let mut name = if self.target_namespace.is_empty() {
                    own.into()
                } else {
                    format!("{}-{own}", self.target_namespace)
                };
                if name.len() > MAX_NAME {
                    let hash = HEXLOWER.encode(&Sha256::digest(&name));
                    name.truncate(name.floor_char_boundary(KEPT_OF_LONG_NAME));
                    name = format!("{name}-{}", &hash[..MAX_NAME - KEPT_OF_LONG_NAME - 1]);
                }
                Spanned {
                    value: name,
                    span: span.clone(),
                }
            })
    }

    fn printed(&self, object: &Object) -> Result<Printed> {
        let crds = match one_of(&self.install.crds, &["Create", "CreateReplace", "Skip"])? {
            "" => !(self.install.skip_crds && object.api_version.ends_with("/v2beta1")),
            policy => policy != "Skip",
        };
        Ok(Printed {
            crds,
            hooks: !self.install.disable_hooks,
            tests: self.test.enable.then(|| self.test.filters.clone()),
        })
    }

    /// `values` is merged in before each entry with a `targetPath`, and at the end.
    fn values(&self, namespace: &str) -> Result<Vec<ValuesSource>> {
        let inline = || {
            self.values
                .clone()
                .map(|node| ValuesSource::Given(Values::Inline(node)))
        };
        let mut sources = Vec::new();
        for entry in &self.values_from {
            let key = entry.values_key.clone().filter(|key| !key.is_empty());
            sources.push(ValuesSource::Key(KeyValues {
                reference: DataReference::new(&entry.kind, namespace, &entry.name, entry.optional)?,
                key: key.unwrap_or_else(|| Spanned {
                    value: "values.yaml".into(),
                    span: entry.name.span.clone(),
                }),
                target: entry.target_path.clone().filter(|path| !path.is_empty()),
                is_literal: entry.literal,
                before_target: self.values.clone().filter(|_| entry.target_path.is_some()),
            }));
        }
        Ok(sources.into_iter().chain(inline()).collect())
    }

    fn post_rendered_together(&self, lowering: &Lowering) -> Result<&'static [&'static [Role]]> {
        Ok(
            match one_of(
                &self.post_render_strategy,
                &["nohooks", "combined", "separate"],
            )? {
                "separate" => &[&[Role::Manifest], &[Role::Hook, Role::Test]],
                word if word == "combined"
                    || word.is_empty() && lowering.settings.flux.post_renders_hooks() =>
                {
                    &[&[Role::Manifest, Role::Hook, Role::Test]]
                }
                _ => &[&[Role::Manifest]],
            },
        )
    }
}

/// The fields of one kustomization for each post-renderer.
fn post_renderers(object: &Object, lowering: &Lowering) -> Result<Vec<Node>> {
    let listed = object
        .node
        .get("spec")
        .and_then(|spec| spec.get("postRenderers")?.items())
        .unwrap_or_default();
    let fields = |fields: &Node| {
        let mut edits = edits::patches_and_images(fields, object, lowering.world)?;
        edit::set(
            &mut edits,
            &["sortOptions", "order"],
            edit::text("fifo", &fields.span),
        )?;
        Ok(edits)
    };
    listed
        .iter()
        .filter_map(|entry| entry.get("kustomize"))
        .filter(|fields| !fields.is_null())
        .map(fields)
        .collect()
}
