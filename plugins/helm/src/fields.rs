//! The stage's fields in an App, and what they mean when they are absent.

use std::sync::Arc;

use base::{At, Result};
use k8s::KubeVersion;
use schemars::JsonSchema;
use serde::Deserialize;
use stage::{
    ApisField, Context, Discovery, FileSet, HelmVersion, RelPath, Stage, Values, VersionField,
};
use yaml::{Node, Spanned};

use crate::{Chart, Install, Overrides, misread};

pub struct HelmTemplate {
    fields: Spanned<Fields>,
    lookup: bool,
    helm_version: Option<HelmVersion>,
    cluster: Option<Arc<dyn Discovery>>,
    overrides: Overrides,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Fields {
    name: Option<Spanned<String>>,
    namespace: String,
    path: Option<Spanned<String>>,
    kubernetes_version: Option<Spanned<VersionField>>,
    #[serde(rename = "kubernetesAPIs")]
    kubernetes_apis: Option<Spanned<ApisField>>,
    /// The pipeline reads it.
    #[serde(rename = "valuesFrom")]
    #[schemars(with = "yaml::Node")]
    _values_from: serde::de::IgnoredAny,
}

impl Stage for HelmTemplate {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let Spanned {
            value: fields,
            span,
        } = &self.fields;
        let (path, path_span) = fields
            .path
            .as_ref()
            .map_or(("", span), |path| (path, &path.span));
        let chart = RelPath::new(path)
            .and_then(|path| Chart::open(&files.root, &path))
            .at(path_span)?;
        let name = fields.name.clone().filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| Spanned {
            value: cx.owner.name.clone(),
            span: span.clone(),
        });
        let namespace = if fields.namespace.is_empty() {
            &cx.owner.namespace
        } else {
            &fields.namespace
        };
        let install = Install {
            helm_version: self.helm_version,
            cluster: self.cluster.clone(),
            overrides: self.overrides.clone(),
            ..Install::new(chart.into(), name, namespace, self.lookup)
        };
        let dialect = install.dialect(cx);
        for values in &cx.values {
            if let Values::File(file) = values {
                misread::check_values(file, dialect, cx);
            }
        }
        let as_flag = |version: KubeVersion| match dialect.keeps_vendor_suffix {
            true => version,
            false => KubeVersion {
                text: version.numbers_only(),
                ..version
            },
        };
        install.render(
            files,
            self.kube_version(cx)?.map(as_flag),
            self.api_versions(cx)?.as_deref(),
            cx,
        )
    }

    fn paths(&self, _: &FileSet) -> Vec<&str> {
        stage::paths_or(&self.fields.path, ".")
    }
}

impl HelmTemplate {
    pub fn from_app(
        fields: &Node,
        lookup: bool,
        helm_version: Option<HelmVersion>,
    ) -> Result<Self> {
        Ok(Self {
            fields: yaml::from_node(fields)?,
            lookup,
            helm_version,
            cluster: None,
            overrides: Overrides::default(),
        })
    }

    /// For a controller that tells Helm of its cluster. That goes before the fields.
    pub fn for_cluster(self, cluster: Arc<dyn Discovery>, overrides: Overrides) -> Self {
        Self {
            cluster: Some(cluster),
            overrides,
            ..self
        }
    }

    fn kube_version(&self, cx: &Context) -> Result<Option<KubeVersion>> {
        match &self.fields.kubernetes_version {
            Some(field) if field.version.is_empty() => {
                cx.world.kube_version().map(Some).at(&field.span)
            }
            Some(field) => field.version.parse().map(Some).at(&field.span),
            None => Ok(cx.world.facts().kube_version.clone()),
        }
    }

    fn api_versions(&self, cx: &Context) -> Result<Option<Vec<String>>> {
        match &self.fields.kubernetes_apis {
            Some(field) if field.group_versions.is_empty() => {
                cx.world.api_versions().map(Some).at(&field.span)
            }
            Some(field) => Ok(Some(field.group_versions.clone())),
            None => Ok(cx.world.facts().api_versions.clone()),
        }
    }
}
