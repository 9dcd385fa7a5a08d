//! Flux's Kustomization: a build, then decryption, substitution and labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{At, Result};
use engine::{Input, Pipeline, Step, View};
use k8s::Object;
use kustomize::flux::{FluxBuild, Labels, PostBuild};
use serde::Deserialize;
use serde::de::IgnoredAny;
use sops::FluxDecryption;
use stage::DataReference;
use yaml::{Node, Spanned, edit};

use crate::fields::{CommonMetadata, Dependency, Reference, Text, one_of, origin_labels, spec_of};
use crate::rules::{self, KustomizationRules};
use crate::{Flux, edits};

/// The fields that set one of the kustomization's, with the name that it has there.
const COPIED: [(&str, &str); 5] = [
    ("targetNamespace", "namespace"),
    ("namePrefix", "namePrefix"),
    ("nameSuffix", "nameSuffix"),
    ("components", "components"),
    ("buildMetadata", "buildMetadata"),
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    source_ref: Option<Reference>,
    path: Option<Text>,
    ignore_missing_components: bool,
    decryption: Option<Spanned<Decryption>>,
    post_build: Option<PostBuildFields>,
    common_metadata: CommonMetadata,
    _target_namespace: String,
    _name_prefix: String,
    _name_suffix: String,
    _components: Vec<String>,
    _build_metadata: Vec<String>,
    _patches: Vec<edits::Patch>,
    _images: Vec<edits::Image>,
    _patches_strategic_merge: IgnoredAny,
    _patches_json6902: IgnoredAny,
    _deletion_policy: IgnoredAny,
    _depends_on: Vec<Dependency>,
    _force: IgnoredAny,
    _health_check_exprs: IgnoredAny,
    _health_checks: IgnoredAny,
    _ignore: IgnoredAny,
    _interval: IgnoredAny,
    _kube_config: IgnoredAny,
    _prune: IgnoredAny,
    _retry_interval: IgnoredAny,
    _service_account_name: IgnoredAny,
    _suspend: bool,
    _timeout: IgnoredAny,
    _validation: IgnoredAny,
    _wait: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Decryption {
    provider: Option<Text>,
    secret_ref: Option<Named>,
    _service_account_name: IgnoredAny,
}

#[derive(Deserialize)]
struct Named {
    name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PostBuildFields {
    substitute: BTreeMap<String, Text>,
    substitute_from: Vec<VariablesReference>,
    substitute_strategy: Option<Text>,
}

#[derive(Deserialize)]
struct VariablesReference {
    kind: Text,
    name: Text,
    #[serde(default)]
    optional: bool,
}

pub fn plan(object: &Object, flux: &Flux, view: &View) -> Result<Pipeline> {
    let Spanned { value: spec, span } = spec_of::<Spec>(object, view)?;
    let namespace = &object.id.namespace;
    let decryption = match spec.decryption {
        Some(Spanned { value, span }) if one_of(&value.provider, &["sops"])? == "sops" => {
            FluxDecryption::new(Some(span), value.secret_ref.map(|reference| reference.name))
        }
        _ => FluxDecryption::new(None, None),
    };
    let of_files = decryption.clone();
    let build = FluxBuild {
        path: spec.path.unwrap_or(Spanned {
            value: String::new(),
            span: span.clone(),
        }),
        edits: edits(object, view)?,
        ignores_missing_components: spec.ignore_missing_components,
        restricts_loads: false,
        decrypt: Arc::new(move |file, cx| of_files.file(file, cx)),
    };
    let mut steps = vec![Step::new("kustomize", build), Step::new("sops", decryption)];
    let mut substitutes = false;
    if let Some(fields) = spec.post_build {
        let post_build = fields.into_stage(namespace, flux, view)?;
        substitutes = post_build.is_always_on
            || !post_build.given.is_empty()
            || !post_build.references.is_empty();
        steps.push(Step::new("postBuild", post_build));
    }
    let CommonMetadata {
        labels,
        annotations,
    } = spec.common_metadata;
    let labels = Labels {
        labels: origin_labels(object).into_iter().chain(labels).collect(),
        annotations: annotations.into_iter().collect(),
        keeps: |group, kind| (group, kind) != ("kustomize.config.k8s.io", "Kustomization"),
    };
    steps.push(Step::new("labels", labels));

    let source = spec
        .source_ref
        .ok_or("the Kustomization has no `sourceRef`")
        .at(&span)?
        .seen_from(namespace);
    let flux = flux.clone();
    let input = Input::of_source(source.id.to_string(), move |view| {
        flux.sources(view).artifact(&source)
    });
    let rules = deploy_rules(object, substitutes);
    Ok(Pipeline {
        destination: rules::destination(object),
        ..Pipeline::new(vec![input], steps, rules)
    })
}

impl PostBuildFields {
    fn into_stage(self, namespace: &str, flux: &Flux, view: &View) -> Result<PostBuild> {
        let references = self
            .substitute_from
            .iter()
            .map(|it| DataReference::new(&it.kind, namespace, &it.name, it.optional));
        Ok(PostBuild {
            references: references.collect::<Result<_>>()?,
            given: self.substitute,
            stand_ins: view.config().variables.clone(),
            is_always_on: one_of(&self.substitute_strategy, &["WithVariables", "Always"])?
                == "Always",
            is_strict: flux.features(view)?.substitutes_strictly(),
        })
    }
}

fn deploy_rules(object: &Object, substitutes: bool) -> KustomizationRules {
    let is_on = |name| {
        object
            .spec(name)
            .is_some_and(|field| yaml::from_node(field).unwrap_or(false))
    };
    KustomizationRules {
        id: object.id.clone(),
        prunes: is_on("prune"),
        deletes_with_itself: match object.spec("deletionPolicy").and_then(Node::text) {
            None | Some("MirrorPrune") => is_on("prune"),
            Some(policy) => policy != "Orphan",
        },
        forces: is_on("force"),
        substitutes,
        drift_rules: object.spec("ignore").cloned(),
    }
}

fn edits(object: &Object, view: &View) -> Result<Node> {
    let spec = object.node.get("spec").unwrap_or(&object.node);
    let mut edits = edits::patches_and_images(spec, object, view)?;
    for (own, theirs) in COPIED {
        if let Some(value) = spec.get(own) {
            edit::set(&mut edits, &[theirs], value.clone())?;
        }
    }
    Ok(edits)
}
