//! The stage's fields in an App, and what they mean when they are absent.

use base::{At, Diagnostic, Result, Span};
use k8s::{Identity, KubeVersion};
use serde::Deserialize;
use stage::{ApisField, Context, RelPath, VersionField};
use yaml::{Node, Spanned};

use crate::dialect::Dialect;
use crate::engine::Release;

const MAX_RELEASE_NAME: usize = 53;

pub struct HelmTemplate {
    fields: Spanned<Fields>,
    /// Whether `lookup` asks the World. In `helm template` it finds nothing.
    pub(crate) lookup: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Fields {
    name: Option<Spanned<String>>,
    namespace: String,
    path: Option<Spanned<String>>,
    kubernetes_version: Option<Spanned<VersionField>>,
    #[serde(rename = "kubernetesAPIs")]
    kubernetes_apis: Option<Spanned<ApisField>>,
    /// The pipeline reads it.
    #[serde(rename = "valuesFrom")]
    _values_from: serde::de::IgnoredAny,
}

impl HelmTemplate {
    pub fn from_app(fields: &Node, lookup: bool) -> Result<Self> {
        Ok(Self { fields: yaml::from_node(fields)?, lookup })
    }

    pub(crate) fn release<'a>(&'a self, app: &'a Identity) -> Result<Release<'a>> {
        let given = self.fields.name.as_ref().filter(|name| !name.is_empty());
        let name = given.map_or(&app.name, |name| &name.value);
        let is_label = |label: &str| {
            let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
            !label.is_empty() && label.trim_matches('-') == label && label.bytes().all(is_allowed)
        };
        if name.len() > MAX_RELEASE_NAME || !name.split('.').all(is_label) {
            return Err(Diagnostic::new(format!("`{name}` is not a valid release name"))
                .at(given.map_or(&self.fields.span, |name| &name.span).clone())
                .with_help(format!("use up to {MAX_RELEASE_NAME} lower-case letters, digits, and inner `-` and `.`")));
        }
        let namespace = if self.fields.namespace.is_empty() { &app.namespace } else { &self.fields.namespace };
        Ok(Release { name, namespace })
    }

    pub(crate) fn chart_path(&self) -> Result<RelPath> {
        self.fields.path.as_ref().map_or(Ok(RelPath::default()), |path| RelPath::new(path).at(&path.span))
    }

    pub(crate) fn chart_span(&self) -> Span {
        self.fields.path.as_ref().map_or(&self.fields.span, |path| &path.span).clone()
    }

    pub(crate) fn kube_version(&self, cx: &Context, dialect: &Dialect) -> Result<KubeVersion> {
        match (&self.fields.kubernetes_version, &cx.world.facts().kube_version) {
            (Some(field), _) if field.version.is_empty() => cx.world.kube_version().at(&field.span),
            (Some(field), _) => field.version.parse().at(&field.span),
            (None, Some(given)) => Ok(given.clone()),
            (None, None) => Ok(dialect.default_kube_version.parse()?),
        }
    }

    /// Those beyond Helm's built-in list. `None` if nobody said which the cluster has.
    pub(crate) fn api_versions(&self, cx: &Context) -> Result<Option<Vec<String>>> {
        match &self.fields.kubernetes_apis {
            Some(field) if field.group_versions.is_empty() => cx.world.api_versions().map(Some).at(&field.span),
            Some(field) => Ok(Some(field.group_versions.clone())),
            None => Ok(cx.world.facts().api_versions.clone()),
        }
    }
}
