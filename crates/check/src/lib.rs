//! Finds what a cluster or its controllers would stumble on in the objects of a run.
//!
//! [`Checker::examine`] has each object judged as an API server would, and then looks across the whole tree. [`Report`] traces
//! what is left of the findings to their lines, masks them, and says each fault once. [`show`] writes it for programs.
//!
//! Invariant: a rule that needs the whole tree stays silent when a part of it is unknown.

mod baseline;
mod batch;
mod clusters;
mod definitions;
mod finding;
mod judge;
mod masking;
mod renders;
mod report;
mod rules;
mod schemas;
pub mod show;
mod tracing;
mod tree;

use std::collections::BTreeMap;
use std::path::PathBuf;

use admission::Validator;
use base::Result;
use cluster::{Cluster, Fault};
use engine::{Results, Session};
use k8s::KubeVersion;

use finding::Finding;
pub use report::{Entry, Report};
pub use rules::Ignore;
use schemas::Schemas;

const DEFAULT_KUBE_VERSION: &str = "1.34";
/// Unless the cluster's version is known, it may be this one as well. Helm 4 assumes it.
const LATEST_KUBE_VERSION: &str = "1.36";

/// Plain data, like the engine's `Config`.
#[derive(Clone, Default)]
pub struct Settings {
    /// Files and folders with CustomResourceDefinitions or JSON Schemas.
    pub schemas: Vec<PathBuf>,
    /// Whether the cluster is asked for its version, and for the definitions that the run lacks.
    pub asks_cluster: bool,
    pub ignores: Vec<Ignore>,
    /// Whether a warning fails the check.
    pub is_strict: bool,
}

/// What both sides of a comparison are checked against.
pub struct Checker<'a> {
    settings: &'a Settings,
    version: KubeVersion,
    /// The validator for the latest Kubernetes, if the cluster's version is only assumed.
    latest: Option<Validator>,
    schemas: Schemas,
    cluster: Option<&'a Cluster>,
}

/// What was found on one side of a run. Nothing in it is masked.
pub struct Examination<'r> {
    results: &'r Results,
    findings: Vec<Finding<'r>>,
    counts: Counts,
}

#[derive(Default)]
pub struct Counts {
    pub checked: usize,
    /// The objects without a schema, by their kind and `apiVersion`.
    pub without_schema: BTreeMap<(String, String), usize>,
    pub encrypted: usize,
    pub ignored: usize,
    /// The findings that the base has too.
    pub old: usize,
}

impl<'a> Checker<'a> {
    pub fn new(settings: &'a Settings, session: &'a Session) -> Result<Self> {
        let cluster = if settings.asks_cluster {
            session.cluster()
        } else {
            None
        };
        let version = match (&session.config.kube_version, cluster) {
            (Some(given), _) => given.clone(),
            (None, Some(cluster)) => cluster
                .kube_version()
                .map_err(|fault| cluster_error(fault, "the cluster's version"))?,
            (None, None) => DEFAULT_KUBE_VERSION.parse()?,
        };
        let is_assumed = session.config.kube_version.is_none() && cluster.is_none();
        let latest = LATEST_KUBE_VERSION.parse()?;
        Ok(Self {
            settings,
            version,
            latest: is_assumed.then(|| Validator::new(&latest)),
            schemas: Schemas::find(&settings.schemas, session)?,
            cluster,
        })
    }

    pub fn examine<'r>(&self, results: &'r Results) -> Result<Examination<'r>> {
        let mut examination = Examination {
            results,
            findings: Vec::new(),
            counts: Counts::default(),
        };
        let batches = batch::read_all(&mut examination);
        let validators = definitions::validators(&batches, results, self)?;
        judge::judge_all(
            &batches,
            &validators,
            self.latest.as_ref(),
            &mut examination,
        );
        let Examination {
            findings, counts, ..
        } = &mut examination;
        let rendered = results.outputs.iter().filter(|it| it.result().is_ok());
        findings.extend(rendered.flat_map(renders::lints));
        findings.extend(tree::findings(&batches, results));

        let all = findings.len();
        findings.retain(|finding| !self.settings.ignores.iter().any(|it| it.hides(finding)));
        counts.ignored = all - findings.len();
        // The process ends soon, and freeing each object would only delay that.
        std::mem::forget((batches, validators));
        Ok(examination)
    }
}

fn cluster_error(fault: Fault, wanted: &str) -> base::Diagnostic {
    match fault {
        Fault::Failed(cause) => cause.prefixed(format!("cannot get {wanted}")),
        Fault::NotFound => format!("cannot get {wanted}: it was not found").into(),
        Fault::NoCluster => {
            format!("there is no kubeconfig, and so no cluster to ask for {wanted}").into()
        }
    }
}
