//! Flux's HelmRelease: a chart, its post-renderers, and the labels that helm-controller adds.

use std::sync::Arc;

use base::{At, Diagnostic, Result, Span};
use data_encoding::HEXLOWER;
use engine::{Pipeline, Step, ValuesSource, View};
use helm::{Printed, TestFilter};
use k8s::Object;
use kustomize::Kustomize;
use kustomize::flux::Labels;
use release::HelmRules;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sha2::{Digest, Sha256};
use stage::{DataReference, Role, Values, World};
use yaml::{Node, Spanned, edit};

use crate::fields::{CommonMetadata, Dependency, Reference, Text, one_of, origin_labels, spec_of};
use crate::helm_chart::{self, BuiltChart};
use crate::key_values::KeyValues;
use crate::kinds::HELM_CHART;
use crate::rules::{self, ReleaseRules};
use crate::{Features, Flux, edits};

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
    storage_namespace: String,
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
    create_namespace: bool,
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

pub fn plan(object: &Object, flux: &Flux, view: &View) -> Result<Pipeline> {
    let spec = Arc::new(spec_of::<Spec>(object, view)?);
    let own_namespace = &object.id.namespace;
    let or_own = |given: &String| {
        if given.is_empty() {
            own_namespace.clone()
        } else {
            given.clone()
        }
    };
    let name = spec.release_name(&object.id.name, &spec.span);
    let rules = ReleaseRules {
        id: object.id.clone(),
        helm: HelmRules {
            namespace: or_own(&spec.target_namespace),
            stored_as: Some((name.value.clone(), or_own(&spec.storage_namespace))),
            runs_tests: spec.test.enable,
        },
        creates_namespace: spec.install.create_namespace,
        drift_rules: object
            .spec("driftDetection")
            .and_then(|detection| detection.get("ignore"))
            .cloned(),
    };
    let printed = spec.printed(object)?;
    let values = spec.values(own_namespace)?;
    let post_renderers = post_renderers(object, view)?;
    let install = release::step(values, {
        let spec = spec.clone();
        let flux = flux.clone();
        let own_namespace = own_namespace.clone();
        let namespace = rules.helm.namespace.clone();
        let destination = rules::destination(object);
        move |view| {
            let mut release = spec
                .chart(&own_namespace, &spec.span, &flux, view)?
                .into_release(name.clone(), &namespace, &flux, view)?;
            release.install.printed = printed.clone();
            release.install.cluster = Some(view.discovery(destination.clone()));
            release.install.checks_schema = !spec.install.disable_schema_validation;
            Ok(release)
        }
    });

    let mut steps = vec![install];
    steps.extend(spec.post_render_steps(object, &post_renderers, &flux.features(view)?)?);
    Ok(Pipeline {
        destination: rules::destination(object),
        ..Pipeline::new(Vec::new(), steps, rules)
    })
}

impl Spec {
    fn chart(&self, namespace: &str, span: &Span, flux: &Flux, view: &View) -> Result<BuiltChart> {
        let source = match (&self.chart, &self.chart_ref) {
            (Some(template), None) => {
                return BuiltChart::of_template(&template.spec, namespace, flux, view);
            }
            (None, Some(reference)) => reference.seen_from(namespace),
            _ => return Err("a HelmRelease needs exactly one of `chart` and `chartRef`").at(span),
        };
        match source.id.kind.as_str() {
            "OCIRepository" | "ExternalArtifact" => BuiltChart::of_artifact(&source, flux, view),
            "HelmChart" => {
                let object = view
                    .object(HELM_CHART.api_version(), &source.id)
                    .at(&source.span)?;
                BuiltChart::of_object(
                    &Object {
                        id: source.id,
                        ..object
                    },
                    flux,
                    view,
                )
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
                .map(|node| ValuesSource::fixed(Values::Inline(node)))
        };
        let mut sources = Vec::new();
        for entry in &self.values_from {
            let key = entry.values_key.clone().filter(|key| !key.is_empty());
            let values = KeyValues {
                reference: DataReference::new(&entry.kind, namespace, &entry.name, entry.optional)?,
                key: key.unwrap_or_else(|| Spanned {
                    value: "values.yaml".into(),
                    span: entry.name.span.clone(),
                }),
                target: entry.target_path.clone().filter(|path| !path.is_empty()),
                is_literal: entry.literal,
                before_target: self.values.clone(),
            };
            sources.push(ValuesSource::new(move |_, view| values.resolve(view)));
        }
        Ok(sources.into_iter().chain(inline()).collect())
    }

    /// What helm-controller does to the chart's output: it runs the post-renderers, and adds its labels.
    fn post_render_steps(
        &self,
        object: &Object,
        post_renderers: &[Node],
        features: &Features,
    ) -> Result<Vec<Step>> {
        let of_crds = Labels {
            labels: origin_labels(object),
            annotations: Vec::new(),
            keeps: if features.applies_only_crds() {
                is_definition
            } else {
                |_, _| true
            },
        };
        let mut steps = vec![Step::new("crds", of_crds).on(&[Role::Crd])];
        let CommonMetadata {
            labels,
            annotations,
        } = &self.common_metadata;
        let labels = Labels {
            labels: labels
                .clone()
                .into_iter()
                .chain(origin_labels(object))
                .collect(),
            annotations: annotations.clone().into_iter().collect(),
            keeps: |_, _| true,
        };
        for roles in self.post_rendered_together(features)? {
            for fields in post_renderers {
                steps.push(Step::new("kustomize", Kustomize::from_app(fields)?).on(roles));
            }
            steps.push(Step::new("labels", labels.clone()).on(roles));
        }
        Ok(steps)
    }

    /// The parts of the output that each run of the post-renderers sees.
    fn post_rendered_together(&self, features: &Features) -> Result<&'static [&'static [Role]]> {
        let strategy = one_of(
            &self.post_render_strategy,
            &["nohooks", "combined", "separate"],
        )?;
        Ok(match strategy {
            "separate" => &[&[Role::Manifest], &[Role::Hook, Role::Test]],
            word if word == "combined" || word.is_empty() && features.post_renders_hooks() => {
                &[&[Role::Manifest, Role::Hook, Role::Test]]
            }
            _ => &[&[Role::Manifest]],
        })
    }
}

/// The fields of one kustomization for each post-renderer.
fn post_renderers(object: &Object, view: &View) -> Result<Vec<Node>> {
    let listed = object
        .spec("postRenderers")
        .and_then(Node::items)
        .unwrap_or_default();
    let fields = |fields: &Node| {
        let mut edits = edits::patches_and_images(fields, object, view)?;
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

fn is_definition(group: &str, kind: &str) -> bool {
    (group, kind) == ("apiextensions.k8s.io", "CustomResourceDefinition")
}
