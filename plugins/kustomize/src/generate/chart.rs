//! `helmCharts`, rendered by the `helmTemplate` stage.

use base::{At, Diagnostic, Result, Source, Span};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use stage::{Context, Entry, FileSet, RelPath, Role, Tree, Values};
use yaml::{Kind, Node};

use crate::folder::{Folder, first_document};
use crate::kustomization::{Text, given};
use crate::node::{self, Edit};
use crate::openapi::OpenApi;
use crate::resource::Resource;
use crate::{patch, read, remote, write};

/// What `helm template` calls a release that has no name.
const DEFAULT_RELEASE: &str = "release-name";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Chart {
    name: String,
    repo: String,
    version: String,
    release_name: Option<Text>,
    name_template: Option<Text>,
    namespace: Option<Text>,
    values_file: Option<Text>,
    values_inline: Option<Node>,
    values_merge: Option<Text>,
    additional_values_files: Vec<Text>,
    kube_version: Option<Text>,
    api_versions: Vec<Text>,
    #[serde(rename = "includeCRDs")]
    include_crds: bool,
    skip_hooks: bool,
    skip_tests: bool,
    devel: bool,
    #[serde(rename = "debug")]
    #[schemars(with = "yaml::Node")]
    _debug: IgnoredAny,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ChartGlobals {
    pub chart_home: String,
    #[serde(rename = "configHome")]
    #[schemars(with = "yaml::Node")]
    _config_home: IgnoredAny,
}

/// An entry of `helmChartInflationGenerator`. kustomize takes its last five fields and does not use them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct OldChart {
    chart_name: String,
    chart_version: String,
    chart_repo_url: String,
    chart_home: String,
    release_name: Option<Text>,
    values: Option<Text>,
    values_local: Option<Node>,
    values_merge: Option<Text>,
    #[schemars(with = "yaml::Node")]
    _chart_repo_name: IgnoredAny,
    #[schemars(with = "yaml::Node")]
    _helm_bin: IgnoredAny,
    #[schemars(with = "yaml::Node")]
    _helm_home: IgnoredAny,
    #[schemars(with = "yaml::Node")]
    _release_namespace: IgnoredAny,
    #[schemars(with = "yaml::Node")]
    _extra_args: IgnoredAny,
}

impl OldChart {
    pub fn modernize(self, globals: &mut Option<ChartGlobals>) -> Chart {
        if !self.chart_home.is_empty() {
            globals.get_or_insert(ChartGlobals {
                chart_home: self.chart_home,
                _config_home: IgnoredAny,
            });
        }
        Chart {
            name: self.chart_name,
            repo: self.chart_repo_url,
            version: self.chart_version,
            release_name: self.release_name,
            values_file: self.values,
            values_inline: self.values_local,
            values_merge: self.values_merge,
            ..Chart::default()
        }
    }
}

impl Chart {
    pub fn render(
        &self,
        home: &str,
        namespace: Option<&Text>,
        span: &Span,
        folder: &Folder,
        cx: &Context,
    ) -> Result<Vec<Resource>> {
        let render = || {
            if let Some(refusal) = &folder.chart_refusal {
                return Err(Diagnostic::clone(refusal));
            }
            let (root, path) =
                self.find(if home.is_empty() { "charts" } else { home }, folder, cx)?;
            let values = self
                .values(&root, &path, folder, cx)?
                .into_iter()
                .map(Values::File)
                .collect();
            let fields = self.stage_fields(&path, given(&self.namespace).or(namespace), span)?;
            let mut files = cx.run_nested(
                "helmTemplate",
                &fields,
                FileSet { root, stream: None },
                values,
            )?;
            files
                .stream
                .get_or_insert_default()
                .retain(|part| match part.role {
                    Role::Crd => self.include_crds,
                    Role::Manifest => true,
                    Role::Hook => !self.skip_hooks,
                    Role::Test => !self.skip_hooks && !self.skip_tests,
                });
            let mut resources = read::resources(&files.named_stream()?)?;
            for resource in resources.iter_mut() {
                resource.history.is_from_chart = true;
            }
            Ok(resources)
        };
        render()
            .map_err(|error: Diagnostic| error.called_from("in the chart listed at", span.clone()))
    }

    /// A copy in the chart home, where kustomize unpacks what it pulls, is used in place of the repository.
    fn find(&self, home: &str, folder: &Folder, cx: &Context) -> Result<(Tree, RelPath)> {
        let Self {
            name,
            repo,
            version,
            ..
        } = self;
        if name.is_empty() {
            return Err("this chart has no `name`".into());
        }
        let versioned = if repo.is_empty() || version.is_empty() {
            String::new()
        } else {
            format!("{name}-{version}")
        };
        let path = folder.join(&format!("{home}/{versioned}/{name}"))?;
        match folder.tree.entry(&path)? {
            Some(Entry::Folder) => Ok((folder.tree.clone(), path)),
            _ if repo.is_empty() => Err(format!(
                "there is no chart `{}`, and no `repo`",
                folder.tree.name_of(&path)
            )
            .into()),
            _ => {
                let version = if version.is_empty() && self.devel {
                    ">0.0.0-0"
                } else {
                    version
                };
                Ok((remote::chart(repo, name, version, cx)?, RelPath::default()))
            }
        }
    }

    /// Without a `valuesFile`, the chart's own values are given to it once more.
    fn values(
        &self,
        root: &Tree,
        path: &RelPath,
        folder: &Folder,
        cx: &Context,
    ) -> Result<Vec<Source>> {
        let mut first = match (
            given(&self.values_file),
            root.entry(&path.join("values.yaml")?)?,
        ) {
            (Some(name), _) => Some(folder.text(name, cx)?),
            (None, Some(Entry::File(file))) => Some(file.text()?),
            (None, _) => None,
        };
        if let Some(mut inline) = self
            .values_inline
            .clone()
            .filter(|inline| !inline.is_blank())
        {
            patch::read_as_json(&mut inline)?;
            let (mut file, plain) = (
                first.as_ref().map(first_document).transpose()?,
                OpenApi::default(),
            );
            file.iter_mut()
                .chain([&mut inline])
                .try_for_each(node::unstyle)?;
            let merged = match given(&self.values_merge).map(|how| (how.as_str(), &how.span)) {
                None | Some(("override", _)) => patch::merge(file, Some(&inline), None, &plain)?,
                Some(("merge", _)) => patch::merge(
                    Some(inline),
                    file.filter(|file| !file.is_null()).as_ref(),
                    None,
                    &plain,
                )?,
                Some(("replace", _)) => Some(inline),
                Some((_, span)) => {
                    return Err("expected `merge`, `override` or `replace`").at(span);
                }
            };
            let (text, origins) = write::stream(&merged, cx.recording)?;
            first = Some(Source::generated("valuesInline", text, origins));
        }
        first
            .map(Ok)
            .into_iter()
            .chain(
                self.additional_values_files
                    .iter()
                    .map(|name| folder.text(name, cx)),
            )
            .collect()
    }

    fn stage_fields(&self, path: &RelPath, namespace: Option<&Text>, span: &Span) -> Result<Node> {
        if let Some(template) =
            given(&self.name_template).filter(|template| template.contains("{{"))
        {
            return Err("`nameTemplate` cannot hold template actions here; give a `releaseName`")
                .at(&template.span);
        }
        if let Some((template, _)) = given(&self.name_template).zip(given(&self.release_name)) {
            return Err("expected one of `nameTemplate` and `releaseName`").at(&template.span);
        }
        let string = |text: &Text| node::string(&**text, &text.span);
        let or =
            |text: Option<&Text>, default| text.map_or_else(|| node::string(default, span), string);
        let mut fields = node::empty_map(span);
        fields.set("path", node::string(path.to_string(), span))?;
        fields.set(
            "name",
            or(
                given(&self.release_name).or(given(&self.name_template)),
                DEFAULT_RELEASE,
            ),
        )?;
        fields.set("namespace", or(namespace, "default"))?;
        if let Some(version) = given(&self.kube_version) {
            fields
                .field_or("kubernetesVersion", || node::empty_map(span))?
                .set("version", string(version))?;
        }
        if !self.api_versions.is_empty() {
            let listed = node::new(
                Kind::List(self.api_versions.iter().map(string).collect()),
                span,
            );
            fields
                .field_or("kubernetesAPIs", || node::empty_map(span))?
                .set("groupVersions", listed)?;
        }
        Ok(fields)
    }
}
