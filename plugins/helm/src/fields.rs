//! The stage's fields in an App, and what they mean when they are absent.

use std::sync::Arc;

use base::{At, Result};
use k8s::KubeVersion;
use schemars::JsonSchema;
use serde::Deserialize;
use stage::{
    ApisField, Context, Discovery, FileSet, HelmVersion, RelPath, Stage, Tree, Values, VersionField,
};
use yaml::{Node, Preset, Spanned};

use crate::{Chart, Install, Overrides, Printed, misread};

pub struct HelmTemplate {
    fields: Spanned<Fields>,
    lookup: bool,
    helm_version: Option<HelmVersion>,
    cluster: Option<Arc<dyn Discovery>>,
    overrides: Overrides,
    command_line: CommandLine,
}

/// What the flags of `helm template` choose, and an App cannot.
pub struct CommandLine {
    /// Gives the chart, from the root and the `path` field.
    pub open: Box<Open>,
    pub printed: Printed,
    pub show_only: Vec<String>,
    pub is_upgrade: bool,
    pub checks_schema: bool,
}

type Open = dyn Fn(&Tree, &RelPath) -> Result<Arc<Chart>> + Send + Sync;

impl Default for CommandLine {
    fn default() -> Self {
        Self {
            open: Box::new(|root, path| Chart::open(root, path).map(Arc::new)),
            printed: Printed::default(),
            show_only: Vec::new(),
            is_upgrade: false,
            checks_schema: true,
        }
    }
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
        let chart = self.chart(&files.root)?;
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
            printed: self.command_line.printed.clone(),
            show_only: self.command_line.show_only.clone(),
            is_upgrade: self.command_line.is_upgrade,
            checks_schema: self.command_line.checks_schema,
            ..Install::new(chart, name, namespace, self.lookup)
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

    fn default_values(&self, files: &FileSet, _: &Context) -> Option<serde_json::Value> {
        match self.chart(&files.root).ok()?.values.first() {
            Some(document) => yaml::to_json(&document.root, &Preset::KUBERNETES).ok(),
            None => Some(serde_json::Value::Null),
        }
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
            command_line: CommandLine::default(),
        })
    }

    pub fn with_command_line(self, command_line: CommandLine) -> Self {
        Self {
            command_line,
            ..self
        }
    }

    fn chart(&self, root: &Tree) -> Result<Arc<Chart>> {
        let (path, span) = match &self.fields.path {
            Some(path) => (path.as_str(), &path.span),
            None => ("", &self.fields.span),
        };
        RelPath::new(path)
            .and_then(|path| (self.command_line.open)(root, &path))
            .at(span)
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
