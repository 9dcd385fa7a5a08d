//! Helm 2's install and update requests, in protobuf's JSON. Those with one name are a release's history.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{At, Diagnostic, Origins, Result, Secrecy, Source};
use helm::{Chart, Client, Defaults, Install, Printed};
use k8s::Object;
use serde::Deserialize;
use serde::de::IgnoredAny;
use stage::{File, RelPath, Values};
use yaml::{Node, Preset, Spanned};

use super::flux::helm_chart::Built;
use super::implied_app::DEFAULT_NAME;
use super::{Kind, Lowering, edit};
use crate::flux_source::{ChartRepository, chart_in_folder};
use crate::pipeline::{Deployment, Fetch, Pipeline, Step, ValuesSource};

const STABLE_REPOSITORY: &str = "https://charts.helm.sh/stable";

type Text = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    name: Option<Text>,
    chart: Option<InlineChart>,
    #[serde(alias = "chartUrl")]
    chart_url: Option<Text>,
    values: Config,
    #[serde(alias = "disableHooks")]
    disable_hooks: bool,
    #[serde(alias = "resetValues")]
    reset_values: Option<bool>,
    #[serde(alias = "reuseValues")]
    reuse_values: Option<Spanned<bool>>,
    force: Option<bool>,
    recreate: Option<bool>,
    username: String,
    password: String,
    token: String,
    #[serde(alias = "caBundle")]
    ca_bundle: Option<Text>,
    #[serde(alias = "clientCertificate")]
    client_certificate: Option<Text>,
    #[serde(alias = "clientKey")]
    client_key: Option<Text>,
    #[serde(rename = "namespace")]
    _namespace: String,
    #[serde(rename = "dry_run", alias = "dryRun")]
    _dry_run: IgnoredAny,
    #[serde(rename = "reuse_name", alias = "reuseName")]
    _reuse_name: IgnoredAny,
    #[serde(rename = "timeout")]
    _timeout: IgnoredAny,
    #[serde(rename = "wait")]
    _wait: IgnoredAny,
    #[serde(rename = "description")]
    _description: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    raw: Option<Text>,
    /// Tiller never reads it.
    #[serde(rename = "values")]
    _values: IgnoredAny,
}

#[derive(Deserialize)]
struct InlineChart {
    metadata: Node,
    #[serde(default)]
    values: Config,
    #[serde(default)]
    templates: Vec<Member>,
    #[serde(default)]
    files: Vec<Member>,
    #[serde(default)]
    dependencies: Vec<InlineChart>,
}

#[derive(Deserialize)]
struct Member {
    #[serde(alias = "type_url", alias = "typeUrl")]
    name: Text,
    #[serde(alias = "value")]
    data: Option<Text>,
}

/// A release after some of its requests.
struct Revision {
    fetch: Fetch,
    install: Install,
    values: Vec<Values>,
}

/// A request has neither `apiVersion` nor `kind`. Only those that carry a chart can be told from other YAML.
pub fn carries_chart(object: &Object) -> bool {
    let has = |key| object.node.get(key).is_some();
    is_bare(object)
        && (has("chart_url")
            || has("chartUrl")
            || object
                .node
                .get("chart")
                .is_some_and(|it| it.get("metadata").is_some()))
}

pub fn is_bare(object: &Object) -> bool {
    object.api_version.is_empty() && object.id.kind.is_empty()
}

pub fn name_of(request: &Object) -> &str {
    Some(request.node.text_at(&["name"]))
        .filter(|name| !name.is_empty())
        .unwrap_or(DEFAULT_NAME)
}

/// One object that stands for all of a release's requests.
pub fn history(requests: &[&Object]) -> Result<Object> {
    let first = requests[0];
    let mut node = edit::null(&first.node.span);
    edit::items(&mut node, &["requests"])?
        .extend(requests.iter().map(|request| request.node.clone()));
    let id = Kind::TillerRelease.identity(first.node.text_at(&["namespace"]), name_of(first));
    Ok(Object {
        api_version: Kind::TillerRelease.api_version().into(),
        id,
        node,
    })
}

pub fn lower(object: &Object, lowering: &Lowering) -> Result<Pipeline> {
    let mut last = None;
    for request in object
        .node
        .get("requests")
        .and_then(Node::items)
        .unwrap_or_default()
    {
        last = Some(revise(last, request, object, lowering).at(&request.span)?);
    }
    let Revision {
        fetch,
        install,
        values,
    } = last.ok_or("there is no request")?;
    let steps = vec![Step::helm(
        install,
        values.into_iter().map(ValuesSource::Given).collect(),
    )];
    let deployment = Deployment::of_release(&object.id.namespace, lowering.settings.as_deployed);
    Ok(Pipeline::new(object.id.clone(), fetch, steps, deployment))
}

fn revise(
    earlier: Option<Revision>,
    node: &Node,
    release: &Object,
    lowering: &Lowering,
) -> Result<Revision> {
    let notices = &lowering.world.notices;
    notices.hide(
        ["password", "token", "client_key", "clientKey"].map(|field| node.text_at(&[field]).into()),
    );
    let request: Request = notices.read(node)?;
    let name = request.name.clone().filter(|name| !name.is_empty());
    let name = name.unwrap_or_else(|| Spanned {
        value: DEFAULT_NAME.into(),
        span: node.span.clone(),
    });
    if name.contains('.') {
        return Err("Tiller allows no `.` in a release's name").at(&name.span);
    }
    let (fetch, mut install) =
        request
            .built(release, lowering)?
            .into_install(name, &release.id.namespace, lowering);
    install.client = Client::Tiller {
        takes_all_subcharts: request.chart.is_some(),
    };
    install.checks_schema = false;
    install.printed = Printed {
        crds: false,
        hooks: !request.disable_hooks,
        tests: None,
    };

    let mut values = Vec::from_iter(request.values.source("values.raw").map(Values::File));
    let resets = request.reset_values == Some(true);
    let reuses = request
        .reuse_values
        .as_ref()
        .filter(|field| field.value && !resets);
    match (earlier, reuses) {
        (None, Some(field)) => {
            return Err(Diagnostic::new(
                "`reuse_values` needs the release's stored values, which are not known",
            )
            .at(field.span.clone())
            .with_help("put the earlier requests before this one"));
        }
        (None, None) => {
            let marks = [
                request.reset_values,
                request.force,
                request.recreate,
                request.reuse_values.map(|it| it.value),
            ];
            install.revision += i64::from(marks.iter().any(Option::is_some));
        }
        (Some(earlier), _) => {
            install.revision = earlier.install.revision + 1;
            if reuses.is_some() {
                values.splice(0..0, earlier.values.clone());
                install.defaults = Defaults::Computed(Arc::new(earlier.install), earlier.values);
            } else if values.is_empty() && !resets {
                values = earlier.values;
            }
        }
    }
    Ok(Revision {
        fetch,
        install,
        values,
    })
}

impl Request {
    fn built(&self, release: &Object, lowering: &Lowering) -> Result<Built> {
        if let Some(chart) = &self.chart {
            let mut files = Vec::new();
            chart.add_files("", &mut files)?;
            return Ok(Built::plain(
                Chart::of_files("chart", files)?.into(),
                "the request".into(),
            ));
        }
        let url = self.chart_url.as_ref().filter(|url| !url.is_empty());
        let url = url.ok_or(
            "this request has neither `chart` nor `chart_url`, so there is nothing to render",
        )?;
        let archive = self.archive(url, release, lowering).at(&url.span)?;
        Ok(Built::plain(
            Chart::of_archive(&archive).at(&url.span)?.into(),
            archive.name,
        ))
    }

    fn archive(&self, url: &str, release: &Object, lowering: &Lowering) -> Result<File> {
        let folders = &lowering.settings.sources;
        let Some(stable) = url.strip_prefix("stable/") else {
            return folders
                .archive(&lowering.world.files, &release.id.name, url)
                .unwrap_or_else(|| lowering.sources.download(url, self.login()?));
        };
        let (name, version) = stable.split_once('/').unwrap_or((stable, ""));
        let repository = ChartRepository::Url {
            url: STABLE_REPOSITORY,
            namespace: &release.id.namespace,
        };
        match folders.folder_for(&release.id.name) {
            Some(folder) => chart_in_folder(&lowering.world.files.folder(folder)?, name, version),
            None => lowering.sources.chart(repository, name, version, None),
        }
    }

    /// With the keys that the Secret of a Flux source has.
    fn login(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        let texts = [
            ("username", &self.username),
            ("password", &self.password),
            (fetch::BEARER_TOKEN, &self.token),
        ];
        let mut login: BTreeMap<_, _> = texts
            .map(|(key, text)| (key.to_owned(), text.clone().into_bytes()))
            .into();
        for (key, field) in [
            ("ca.crt", &self.ca_bundle),
            ("tls.crt", &self.client_certificate),
            ("tls.key", &self.client_key),
        ] {
            login.insert(key.into(), decoded(field)?);
        }
        login.retain(|_, value| !value.is_empty());
        Ok(login)
    }
}

impl Config {
    /// `None` if it is empty.
    fn source(&self, name: &str) -> Option<Source> {
        let raw = self
            .raw
            .as_ref()
            .filter(|raw| !matches!(raw.trim(), "" | "{}"))?;
        Some(Source::generated(
            name,
            raw.value.clone(),
            Origins::of_data(raw.as_bytes(), &raw.span),
        ))
    }
}

impl InlineChart {
    /// Those that its folder would hold.
    fn add_files(&self, folder: &str, files: &mut Vec<(String, File)>) -> Result<()> {
        let name = self.metadata.text_at(&["name"]);
        let mut add = |path: &str, bytes: Vec<u8>| {
            files.push((
                format!("{folder}{path}"),
                File::in_memory(format!("{name}/{path}"), bytes, Secrecy::Public),
            ));
        };
        for Member { name, data } in self.templates.iter().chain(&self.files) {
            add(RelPath::new(name).at(&name.span)?.as_str(), decoded(data)?);
        }
        let field = |(key, value): (&Node, _)| {
            Ok((
                key.key(&Preset::KUBERNETES)?.replace('_', ""),
                yaml::to_json(value, &Preset::KUBERNETES)?,
            ))
        };
        let metadata = self
            .metadata
            .entries()?
            .into_iter()
            .map(field)
            .collect::<Result<_>>()?;
        add(
            "Chart.yaml",
            yaml::to_yaml(&metadata, &Preset::KUBERNETES).into(),
        );
        add(
            "values.yaml",
            self.values
                .raw
                .as_ref()
                .map_or(Vec::new(), |raw| raw.value.clone().into()),
        );
        let mut dependencies = self.dependencies.iter().enumerate();
        dependencies.try_for_each(|(index, chart)| {
            chart.add_files(&format!("{folder}charts/{index:04}/"), files)
        })
    }
}

/// Protobuf's JSON has bytes in base64.
fn decoded(field: &Option<Text>) -> Result<Vec<u8>> {
    let Some(text) = field else {
        return Ok(Vec::new());
    };
    go::encoding::decode_base64(text.as_bytes())
        .map_err(|_| "this is not valid base64")
        .at(&text.span)
}
