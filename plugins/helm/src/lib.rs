//! The `helmTemplate` stage: what `helm template --include-crds` prints, for a first install.
//!
//! [`chart`] loads the files, [`instance`] decides which subcharts take part, [`values`] merges
//! their values, [`schema`] checks them, [`engine`] runs the templates, and [`manifests`] puts the
//! documents in order.

mod chart;
mod dialect;
mod engine;
mod fields;
mod functions;
mod instance;
mod manifests;
mod objects;
mod schema;
mod values;

use std::collections::BTreeSet;
use std::rc::Rc;

use base::{At, Diagnostic, Result};
use go::semver::{Range, Version};
use k8s::KubeVersion;
use stage::{Context, FileSet, Stage};

use chart::Chart;
use dialect::Dialect;
pub use fields::HelmTemplate;
use instance::Instance;
use objects::{ApiVersions, Capabilities};

impl Stage for HelmTemplate {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let dialect = &Dialect::HELM_4;
        let release = self.release(cx.owner)?;
        let chart = Chart::open(&files.root, &self.chart_path()?).at(&self.chart_span())?;
        let (kube_version, given_apis) = (self.kube_version(cx, dialect)?, self.api_versions(cx)?);
        chart.check_installable()?;

        let given = values::merge_given(cx)?;
        let instance = Instance::resolve(&chart, &given, dialect, cx)?;
        let values = values::coalesce(&instance, &given, dialect.null_rule)?;
        schema::validate(&instance, &values, cx)?;
        check_kube_version(&chart, &kube_version)?;

        let api_versions = Rc::new(ApiVersions::new(dialect, given_apis.as_deref().unwrap_or_default()));
        let capabilities = Capabilities { kube_version, api_versions: api_versions.clone(), dialect };
        let rendered = engine::render(&instance, values, &release, capabilities, self.lookup, cx)?;
        let stream = manifests::assemble(&instance, rendered, dialect, cx)?;
        if given_apis.is_none() {
            warn_of_unknown_apis(&api_versions.unanswered(), cx);
        }
        Ok(FileSet { root: files.root, stream: Some(stream) })
    }
}

fn check_kube_version(chart: &Chart, cluster: &KubeVersion) -> Result<()> {
    let wanted = &chart.metadata.kube_version;
    let version = Version::parse(&cluster.numbers_only());
    if wanted.is_empty() || Range::parse(wanted).zip(version).is_some_and(|(range, version)| range.contains(&version)) {
        return Ok(());
    }
    let message = format!("the chart needs Kubernetes `{wanted}`, but is rendered for {}", cluster.text);
    Err(chart.metadata.error("kubeVersion", message).with_help("`--kube-version` gives the cluster's version"))
}

fn warn_of_unknown_apis(asked: &BTreeSet<String>, cx: &Context) {
    if !asked.is_empty() {
        let list = asked.iter().map(String::as_str).collect::<Vec<_>>().join(",");
        let warning =
            Diagnostic::new(format!("the chart asked about APIs that count as absent: {}", list.replace(',', ", ")));
        cx.warn(warning.with_help(format!("name those that your cluster has: `--api-versions {list}`")));
    }
}
