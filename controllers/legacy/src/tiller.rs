//! Helm 2's install and update requests, in protobuf's JSON. Those with one name are a release's history.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{At, Diagnostic, Result};
use engine::{Pipeline, ValuesSource, View};
use helm::{Chart, Client, Defaults, Install, Printed};
use k8s::{Identity, Object};
use release::{DEFAULT_NAME, HelmRules, Release};
use serde::Deserialize;
use serde::de::IgnoredAny;
use sources::{Address, ChartAddress};
use stage::{File, Values};
use yaml::{Node, Spanned, edit};

use crate::RELEASE;
use crate::inline_chart::{Config, InlineChart, decoded};

const STABLE_REPOSITORY: &str = "https://charts.helm.sh/stable";

const NO_CHART: &str =
    "this request has neither `chart` nor `chart_url`, so there is nothing to render";

pub type Text = Spanned<String>;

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

/// One request, with what it takes over from those before.
struct Revision {
    request: Request,
    name: Text,
    number: i64,
    values: Vec<Values>,
    reuses_values: bool,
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

fn is_bare(object: &Object) -> bool {
    object.api_version.is_empty() && object.id.kind.is_empty()
}

fn name_of(request: &Object) -> &str {
    Some(request.node.text_at(&["name"]))
        .filter(|name| !name.is_empty())
        .unwrap_or(DEFAULT_NAME)
}

/// One object for each release, with the place of its first request that carries a chart.
pub fn releases(documents: &[&Object]) -> Result<Vec<(usize, Object)>> {
    let mut releases: Vec<(usize, Object)> = Vec::new();
    for (place, first) in documents
        .iter()
        .enumerate()
        .filter(|(_, document)| carries_chart(document))
    {
        if releases
            .iter()
            .any(|(_, release)| release.id.name == name_of(first))
        {
            continue;
        }
        let is_of_release = |other: &&&Object| {
            let is_beside =
                is_bare(other) && other.node.span.source.name() == first.node.span.source.name();
            (is_beside || carries_chart(other)) && name_of(other) == name_of(first)
        };
        let requests: Vec<_> = documents
            .iter()
            .filter(is_of_release)
            .map(|request| request.node.clone())
            .collect();
        let id = RELEASE.identity(requests[0].text_at(&["namespace"]), name_of(first));
        let mut node = edit::null(&requests[0].span);
        *edit::items(&mut node, &["requests"])? = requests;
        releases.push((
            place,
            Object {
                api_version: RELEASE.api_version().into(),
                id,
                node,
            },
        ));
    }
    Ok(releases)
}

pub fn plan(object: &Object, view: &View) -> Result<Pipeline> {
    let mut history: Vec<Revision> = Vec::new();
    for node in object
        .node
        .get("requests")
        .and_then(Node::items)
        .unwrap_or_default()
    {
        history.push(Revision::after(history.last(), node, view).at(&node.span)?);
    }
    let last = history.last().ok_or("there is no request")?;
    let values = last
        .values
        .iter()
        .cloned()
        .map(ValuesSource::fixed)
        .collect();
    let id = object.id.clone();
    let step = release::step(values, move |view| load(&history, &id, view));
    Ok(Pipeline::new(
        Vec::new(),
        vec![step],
        HelmRules::in_namespace(&object.id.namespace),
    ))
}

/// A revision that reuses values needs the chart of the one before too.
fn load(history: &[Revision], id: &Identity, view: &View) -> Result<Release> {
    let mut earlier: Option<(Release, &Revision)> = None;
    for revision in history {
        let request = &revision.request;
        let (chart, source) = request.chart(id, view).at(&revision.name.span)?;
        let version = chart.version().to_owned();
        let mut install = Install {
            client: Client::Tiller {
                takes_all_subcharts: request.chart.is_some(),
            },
            checks_schema: false,
            is_template: true,
            cluster: None,
            printed: Printed {
                crds: false,
                hooks: !request.disable_hooks,
                tests: None,
            },
            revision: revision.number,
            ..release::first_install(chart.into(), revision.name.clone(), &id.namespace, view)
        };
        if let Some((release, before)) = earlier.take_if(|_| revision.reuses_values) {
            install.defaults = Defaults::Computed(Arc::new(release.install), before.values.clone());
        }
        earlier = Some((
            Release {
                install,
                source,
                revision: Some(version),
            },
            revision,
        ));
    }
    Ok(earlier.ok_or("there is no request")?.0)
}

impl Revision {
    fn after(earlier: Option<&Self>, node: &Node, view: &View) -> Result<Self> {
        for field in ["password", "token", "client_key", "clientKey"] {
            view.hide(node.text_at(&[field]).into());
        }
        let request: Request = view.read(node)?;
        let name = request.name.clone().filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| Spanned {
            value: DEFAULT_NAME.into(),
            span: node.span.clone(),
        });
        if name.contains('.') {
            return Err("Tiller allows no `.` in a release's name").at(&name.span);
        } else if request.chart.is_none() && request.chart_url.is_none() {
            return Err(NO_CHART.into());
        }
        let mut values = Vec::from_iter(request.values.source("values.raw").map(Values::File));
        let resets = request.reset_values == Some(true);
        let reuses = request
            .reuse_values
            .as_ref()
            .filter(|field| field.value && !resets);
        let number = match (earlier, reuses) {
            (None, Some(field)) => {
                return Err(Diagnostic::new(
                    "`reuse_values` needs the release's stored values, which are not known",
                )
                .at(field.span.clone())
                .with_help("put the earlier requests before this one"));
            }
            // Only an update has these fields.
            (None, None) => {
                let marks = [request.reset_values, request.force, request.recreate];
                1 + i64::from(marks.iter().any(Option::is_some) || request.reuse_values.is_some())
            }
            (Some(earlier), _) => {
                if reuses.is_some() || values.is_empty() && !resets {
                    values.splice(0..0, earlier.values.clone());
                }
                earlier.number + 1
            }
        };
        Ok(Self {
            reuses_values: reuses.is_some(),
            request,
            name,
            number,
            values,
        })
    }
}

impl Request {
    /// Gives the chart, and what to call its source.
    fn chart(&self, release: &Identity, view: &View) -> Result<(Chart, String)> {
        if let Some(chart) = &self.chart {
            let mut files = Vec::new();
            chart.add_files("", &mut files)?;
            return Ok((Chart::of_files("chart", files)?, "the request".into()));
        }
        let url = self
            .chart_url
            .as_ref()
            .filter(|url| !url.is_empty())
            .ok_or(NO_CHART)?;
        let archive = self.archive(url, release, view).at(&url.span)?;
        Ok((Chart::of_archive(&archive).at(&url.span)?, archive.name))
    }

    fn archive(&self, url: &str, release: &Identity, view: &View) -> Result<File> {
        let Some(stable) = url.strip_prefix("stable/") else {
            return crate::download(release, Address::File(url), self.login()?, view);
        };
        let (name, version) = stable.split_once('/').unwrap_or((stable, ""));
        let chart = ChartAddress {
            repository: STABLE_REPOSITORY,
            name,
            version,
            is_in_registry: false,
            passes_login: false,
            is_pulled_by_helm: false,
        };
        crate::download(release, Address::Chart(chart), BTreeMap::new(), view)
    }

    /// The login has the keys that the Secret of a Flux source has.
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
