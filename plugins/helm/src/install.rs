//! One render of one chart, with all that a controller can choose about it.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use base::{Diagnostic, Result};
use go::semver::{Range, Version};
use gotemplate::Map;
use k8s::KubeVersion;
use stage::{Context, Discovery, FileSet, HelmVersion, Stage, Values};
use yaml::{Document, Spanned};

use crate::chart::Chart;
use crate::dialect::Dialect;
use crate::instance::Instance;
use crate::manifests::{self, Printed};
use crate::objects::{ApiVersions, Capabilities};
use crate::{engine, schema, values};

const MAX_RELEASE_NAME: usize = 53;

#[derive(Clone)]
pub struct Install {
    pub chart: Arc<Chart>,
    pub name: Spanned<String>,
    pub namespace: String,
    /// Takes the place of the chart's own.
    pub version: Option<String>,
    pub defaults: Defaults,
    /// Any but the first is an upgrade.
    pub revision: i64,
    /// `helm template --is-upgrade` makes even the first revision one.
    pub is_upgrade: bool,
    pub client: Client,
    /// `None` stands for the one that the user chose.
    pub helm_version: Option<HelmVersion>,
    pub checks_schema: bool,
    pub printed: Printed,
    /// Patterns for the templates whose documents are printed. With none, all are.
    pub show_only: Vec<String>,
    /// Whether `lookup` asks the World. In `helm template` it finds nothing.
    pub lookup: bool,
    /// Whether `helm template` renders it, which has a list of APIs of its own.
    pub is_template: bool,
    pub cluster: Option<Arc<dyn Discovery>>,
    pub overrides: Overrides,
}

/// What an object gives in the place of the cluster's facts, and of the user's.
#[derive(Clone, Default)]
pub struct Overrides {
    pub kube_version: Option<KubeVersion>,
    pub apis: Option<Vec<String>>,
}

#[derive(Clone)]
pub enum Defaults {
    /// The chart's values.yaml.
    Own,
    Files(Vec<Document>),
    /// All the values that an earlier revision had, when it was given these.
    Computed(Arc<Install>, Vec<Values>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Client {
    Helm,
    /// For a chart that was sent inline, conditions, tags and aliases were the sender's work.
    Tiller {
        takes_all_subcharts: bool,
    },
}

impl Stage for Install {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let facts = cx.world.facts();
        let apis = facts.api_versions.as_deref();
        self.render(files, facts.kube_version.clone(), apis, cx)
    }
}

impl Install {
    /// A first install, as `helm template` makes it.
    pub fn new(chart: Arc<Chart>, name: Spanned<String>, namespace: &str, lookup: bool) -> Self {
        Self {
            chart,
            name,
            namespace: namespace.into(),
            version: None,
            defaults: Defaults::Own,
            revision: 1,
            is_upgrade: false,
            show_only: Vec::new(),
            client: Client::Helm,
            helm_version: None,
            checks_schema: true,
            printed: Printed::default(),
            lookup,
            is_template: true,
            cluster: None,
            overrides: Overrides::default(),
        }
    }

    /// The chart's name and version.
    pub fn describe_chart(&self) -> String {
        let version = self.version.as_deref().unwrap_or(self.chart.version());
        format!("{} {version}", self.chart.name())
    }

    /// `apis` are those beyond Helm's built-in list, or `None` if nobody said which the cluster has.
    pub(crate) fn render(
        &self,
        files: FileSet,
        kube_version: Option<KubeVersion>,
        apis: Option<&[String]>,
        cx: &Context,
    ) -> Result<FileSet> {
        let dialect = self.dialect(cx);
        let kube_version = self.kube_version()?.or(kube_version);
        let kube_version = kube_version.map_or_else(|| dialect.default_kube_version.parse(), Ok)?;
        let apis = self.overrides.apis.as_deref().or(apis);
        self.check_name()?;
        let (instance, values) = self.resolve(&cx.values, dialect, cx)?;
        let mut api_versions = ApiVersions::of_template(dialect, apis);
        if let Some(cluster) = &self.cluster
            && self.overrides.apis.is_none()
        {
            let crd_files = match self.printed.crds {
                true => manifests::crd_files(&instance)?,
                false => Vec::new(),
            };
            let crd_files = crd_files.into_iter().map(|(_, source)| source).collect();
            api_versions = api_versions.of_cluster(
                cluster.clone(),
                &kube_version,
                crd_files,
                self.is_template,
            );
        }
        let api_versions = Rc::new(api_versions);
        let rendered = engine::while_parsing(&instance, || {
            if self.checks_schema {
                schema::validate(&instance, &values, cx)?;
            }
            check_kube_version(&self.chart, &kube_version)?;
            dialect
                .tiller_version
                .map_or(Ok(()), |version| check_tiller(&self.chart, version, cx))?;
            values::track(&instance, &values, cx)?;
            let capabilities = Capabilities {
                kube_version,
                api_versions: api_versions.clone(),
                dialect,
            };
            engine::render(&instance, values, self, capabilities, cx)
        })?;
        let stream = manifests::assemble(&instance, rendered, self, dialect, cx)?;
        crate::misread::check_charts(&instance, dialect, cx);
        warn_of_unknown_apis(&api_versions.unanswered(), cx);
        Ok(FileSet {
            root: files.root,
            stream: Some(stream),
        })
    }

    /// A controller that runs `helm template` passes the version without a vendor's suffix.
    fn kube_version(&self) -> Result<Option<KubeVersion>> {
        let version = match (&self.overrides.kube_version, &self.cluster) {
            (Some(given), _) => Some(given.clone()),
            (None, Some(cluster)) => cluster.kube_version()?,
            (None, None) => None,
        };
        Ok(version.map(|version| {
            if self.is_template {
                version.cut()
            } else {
                version
            }
        }))
    }

    pub(crate) fn dialect(&self, cx: &Context) -> &'static Dialect {
        Dialect::of(
            self.client,
            self.helm_version.unwrap_or(cx.world.facts().helm_version),
        )
    }

    /// The charts that take part, and their values.
    fn resolve(
        &self,
        given: &[Values],
        dialect: &Dialect,
        cx: &Context,
    ) -> Result<(Instance<'_>, Map)> {
        let _level = cx.budget.enter()?;
        let takes_all = self.client
            == Client::Tiller {
                takes_all_subcharts: true,
            };
        if !takes_all {
            self.chart.check_installable()?;
        }
        let given = values::merge_given(given, dialect.values_documents, cx.recording)?;
        let files = match &self.defaults {
            Defaults::Own => self.chart.first_values(dialect.values_documents),
            Defaults::Files(documents) => documents,
            Defaults::Computed(..) => &[],
        };
        let mut instance =
            Instance::whole(&self.chart, files, dialect.values_documents, cx.recording)?;
        instance.version = self.version.as_deref().unwrap_or(instance.version);
        if let Defaults::Computed(earlier, its_values) = &self.defaults {
            instance.defaults = earlier.resolve(its_values, dialect, cx)?.1;
        }
        if !takes_all {
            instance.resolve(&given, dialect, cx)?;
        }
        let values = values::coalesce(&instance, &given, dialect.null_rule)?;
        Ok((instance, values))
    }

    fn check_name(&self) -> Result<()> {
        let is_label = |label: &str| {
            let is_allowed =
                |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
            !label.is_empty() && label.trim_matches('-') == label && label.bytes().all(is_allowed)
        };
        let Spanned { value: name, span } = &self.name;
        if name.len() <= MAX_RELEASE_NAME && name.split('.').all(is_label) {
            return Ok(());
        }
        Err(
            Diagnostic::new(format!("`{name}` is not a valid release name"))
                .at(span.clone())
                .with_help(format!(
                    "use up to {MAX_RELEASE_NAME} lower-case letters, digits, and inner `-` and `.`"
                )),
        )
    }
}

fn is_within(range: &str, version: &str) -> bool {
    range.is_empty()
        || Range::parse(range)
            .zip(Version::parse(version))
            .is_some_and(|(range, version)| range.contains(&version))
}

fn check_kube_version(chart: &Chart, cluster: &KubeVersion) -> Result<()> {
    let wanted = &chart.metadata.kube_version;
    if is_within(wanted, &cluster.numbers_only()) {
        return Ok(());
    }
    let message = format!(
        "the chart needs Kubernetes `{wanted}`, but is rendered for {}",
        cluster.text
    );
    Err(chart
        .metadata
        .error("kubeVersion", message)
        .with_help("`--kube-version` gives the cluster's version"))
}

fn check_tiller(chart: &Chart, version: &str, cx: &Context) -> Result<()> {
    let (engine, wanted) = (&chart.metadata.engine, &chart.metadata.tiller_version);
    if !matches!(engine.as_str(), "" | "gotpl") {
        cx.warn(chart.metadata.error(
            "engine",
            format!("Tiller has no engine `{engine}`, so it takes `gotpl`"),
        ));
    }
    if is_within(wanted, version) {
        return Ok(());
    }
    Err(chart.metadata.error(
        "tillerVersion",
        format!("the chart needs Tiller `{wanted}`, but is rendered for {version}"),
    ))
}

fn warn_of_unknown_apis(asked: &BTreeSet<String>, cx: &Context) {
    if !asked.is_empty() {
        let warning = Diagnostic::listing(
            "the chart asked about APIs that count as absent",
            asked.iter().cloned(),
        );
        cx.warn(warning.with_help(
            "add those that your cluster has to `--api-versions`, each spelt as it is here",
        ));
    }
}
