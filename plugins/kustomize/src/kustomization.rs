//! The fields of a kustomization.

use std::collections::BTreeMap;

use base::{At, Diagnostic, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use yaml::{Matching, Node, Spanned};

use crate::config::FieldSpec;
use crate::generate::{Chart, ChartGlobals, Generator, GeneratorOptions, OldChart};
use crate::order::SortOptions;
use crate::patch::Patch;
use crate::transform::{Image, Replacement, Replicas};
use crate::vars::Var;

pub type Text = Spanned<String>;
pub type Pairs = BTreeMap<String, Text>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Kustomization {
    api_version: Option<Text>,
    kind: Option<Text>,
    #[serde(rename = "metadata")]
    #[schemars(with = "yaml::Node")]
    _metadata: IgnoredAny,
    pub resources: Vec<Text>,
    bases: Vec<Text>,
    pub components: Vec<Text>,
    pub configurations: Vec<Text>,
    pub crds: Vec<Text>,
    pub openapi: Pairs,

    pub config_map_generator: Vec<Spanned<Generator>>,
    pub secret_generator: Vec<Spanned<Generator>>,
    pub generator_options: GeneratorOptions,
    pub helm_charts: Vec<Spanned<Chart>>,
    pub helm_globals: Option<ChartGlobals>,
    helm_chart_inflation_generator: Vec<Spanned<OldChart>>,
    pub generators: Vec<Text>,

    pub patches_strategic_merge: Vec<Text>,
    pub patches: Vec<Spanned<Patch>>,
    pub namespace: Option<Text>,
    pub name_prefix: Option<Text>,
    pub name_suffix: Option<Text>,
    pub labels: Vec<Spanned<Labels>>,
    pub common_labels: Pairs,
    pub common_annotations: Pairs,
    pub patches_json6902: Vec<Spanned<Patch>>,
    pub replicas: Vec<Spanned<Replicas>>,
    pub images: Vec<Spanned<Image>>,
    image_tags: Vec<Spanned<Image>>,
    pub replacements: Vec<Spanned<Replacement>>,
    pub transformers: Vec<Text>,
    pub validators: Vec<Text>,

    pub vars: Vec<Spanned<Var>>,
    pub sort_options: Option<Spanned<SortOptions>>,
    pub build_metadata: Vec<Text>,

    #[serde(skip)]
    has_fields: bool,
    /// Whether `resources` had entries before those of `bases` joined them.
    #[serde(skip)]
    pub lists_resources: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Labels {
    pub pairs: Pairs,
    pub include_selectors: bool,
    pub include_templates: bool,
    pub fields: Vec<FieldSpec>,
}

impl Kustomization {
    /// Deprecated fields that have an equal are moved there.
    pub fn read(node: &Node) -> Result<Self> {
        Self::read_as(node, Matching::AnyCase)
    }

    pub fn read_as(node: &Node, matching: Matching) -> Result<Self> {
        let mut it: Self = yaml::from_node_as(node, matching)?;
        let is_set = |(key, value): &(&Node, &Node)| {
            !matches!(key.text(), Some("apiVersion" | "kind"))
                && !value.is_null()
                && value.text() != Some("")
        };
        it.has_fields = node.is_map() && node.entries()?.iter().any(is_set);
        it.lists_resources = !it.resources.is_empty();
        it.resources.append(&mut it.bases);
        it.images.append(&mut it.image_tags);
        for Spanned { value: old, span } in std::mem::take(&mut it.helm_chart_inflation_generator) {
            it.helm_charts.push(Spanned {
                value: old.modernize(&mut it.helm_globals),
                span,
            });
        }
        for text in [
            &mut it.kind,
            &mut it.api_version,
            &mut it.namespace,
            &mut it.name_prefix,
            &mut it.name_suffix,
        ] {
            text.take_if(|text| text.is_empty());
        }
        it.check_type()?;
        Ok(it)
    }

    pub fn is_empty(&self) -> bool {
        !self.has_fields
    }

    pub fn is_component(&self) -> bool {
        self.kind
            .as_ref()
            .is_some_and(|kind| kind.value == "Component")
    }

    fn check_type(&self) -> Result<()> {
        if let Some(kind) = self
            .kind
            .as_ref()
            .filter(|kind| kind.value != "Kustomization" && !self.is_component())
        {
            return Err("the kind must be `Kustomization` or `Component`").at(&kind.span);
        }
        let wanted = format!(
            "kustomize.config.k8s.io/{}",
            if self.is_component() {
                "v1alpha1"
            } else {
                "v1beta1"
            }
        );
        match self
            .api_version
            .as_ref()
            .filter(|given| given.value != wanted)
        {
            Some(given) => Err(
                Diagnostic::new(format!("the apiVersion must be `{wanted}`"))
                    .at(given.span.clone()),
            ),
            None => Ok(()),
        }
    }
}

/// An empty string counts as absent.
pub fn given(text: &Option<Text>) -> Option<&Text> {
    text.as_ref().filter(|text| !text.is_empty())
}
