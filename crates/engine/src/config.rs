//! What the user asks for, as plain data. `None` means that a setting was not given.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use k8s::{KubeVersion, Selector};
use stage::HelmVersion;
use yaml::Spanned;

use crate::ValueFlag;

#[derive(Clone, Default)]
pub struct Config {
    /// The `-f` files and folders.
    pub files: Vec<PathBuf>,
    /// Set if `files` were not typed, but stand for a cluster of a checkout.
    pub roots: Option<Roots>,
    pub tools: Tools,
    pub choice: Choice,
    pub recursive: bool,
    pub namespace: Option<String>,
    /// The arguments of `--source`.
    pub sources: Vec<PathBuf>,
    /// Whether the checkout stands for no git source.
    pub remote: bool,
    /// Whether annotations may put folders in the place of sources.
    pub local: bool,
    pub placeholder_secrets: bool,
    pub skip_verify: bool,
    pub stop_after: Option<NonZeroUsize>,
    pub as_deployed: Option<bool>,
    /// Whether the rest is rendered when an input file cannot be read.
    pub keep_going: bool,
    /// Whether the objects that only render a chart are left as they are.
    pub skips_charts: bool,
    /// Whether the run is for `check`, so that malformed objects are kept and renders look out for slips.
    pub checks: bool,
    pub jobs: Option<NonZeroUsize>,

    pub allow_exec: bool,
    pub allow_read: Vec<PathBuf>,

    pub values: Vec<PathBuf>,
    /// They come after the files, and are sorted by flag.
    pub value_flags: Vec<(ValueFlag, String)>,
    /// Whether the schema of the data values is printed in the place of manifests.
    pub shows_values_schema: bool,
    /// Whether content may demand a later release of a tool than its stage follows.
    pub ignores_required_versions: bool,
    /// They stand in for the variables of Secrets and ConfigMaps that the run cannot read.
    pub variables: Vec<(String, Spanned<String>)>,

    pub kube_version: Option<KubeVersion>,
    /// The arguments of `--api-versions`: each is a list, or `@FILE`.
    pub api_versions: Option<Vec<String>>,
    pub kapp_controller_version: Option<String>,
    pub helm_version: Option<HelmVersion>,
    pub lookup: bool,
    /// Whether the output is compared with the cluster, so that the cluster's own facts count.
    pub compares_with_cluster: bool,

    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub offline: bool,
    pub lock_file: Option<PathBuf>,
    pub ca_files: Vec<PathBuf>,
    pub plain_http: Vec<String>,
    pub mirrors: Vec<fetch::Mirror>,
    pub request_timeout: Option<Duration>,
    pub pgp_keys: Vec<PathBuf>,
}

/// The cluster gets the objects of each such file or folder, and one side of a diff may lack it.
#[derive(Clone)]
pub struct Roots {
    /// The top folder of the checkout.
    pub top: PathBuf,
    /// The `-f` files that are only there to be referred to.
    pub references: Vec<PathBuf>,
}

/// A chart, a kustomization and ytt templates that are rendered without a controller's object.
#[derive(Clone, Default)]
pub struct Tools {
    /// The release's name.
    pub name: Option<String>,
    pub chart: Option<PathBuf>,
    /// A run has this or `chart`, never both.
    pub remote_chart: Option<RemoteChart>,
    pub chart_options: ChartOptions,
    pub kustomization: Option<PathBuf>,
    /// `-` is standard input.
    pub ytt: Vec<PathBuf>,
    pub ignores_unknown_comments: bool,
}

#[derive(Clone)]
pub struct RemoteChart {
    /// A URL, `REPOSITORY/NAME`, or with `repository` a name.
    pub reference: String,
    pub repository: Option<String>,
    pub version: Option<String>,
}

#[derive(Clone, Default, PartialEq)]
pub struct ChartOptions {
    pub show_only: Vec<String>,
    pub skips_hooks: bool,
    pub skips_tests: bool,
    pub skips_crds: bool,
    pub skips_schema: bool,
    pub is_upgrade: bool,
}

/// Which objects are printed.
#[derive(Clone, Default)]
pub enum Choice {
    #[default]
    All,
    /// `KIND/NAME`.
    Named(String),
    Labelled(Arc<Selector>),
}

impl Config {
    /// Whether the object to render is read from the cluster.
    pub fn is_from_cluster(&self) -> bool {
        self.files.is_empty() && self.tools.is_empty()
    }

    /// The checkout is the one around the first of these to lie in one.
    pub(crate) fn paths_in_checkout(&self) -> Vec<PathBuf> {
        let top = self.roots.iter().map(|roots| &roots.top);
        top.chain(&self.files).cloned().collect()
    }

    /// How many of the flags read standard input.
    pub fn stdin_readers(&self) -> usize {
        let paths = self.files.iter().chain(&self.values).chain(&self.tools.ytt);
        let flags = self.value_flags.iter();
        paths.filter(|path| path.as_os_str() == "-").count()
            + flags.filter(|(flag, text)| flag.reads_stdin(text)).count()
    }

    /// Whether the run needs the cluster anyway, so that its own facts count.
    pub fn uses_cluster(&self) -> bool {
        self.is_from_cluster() || self.compares_with_cluster
    }

    /// The output of an earlier stage is not what a controller deploys, so there it must be asked for.
    pub fn is_deployed(&self) -> bool {
        self.as_deployed.unwrap_or(self.stop_after.is_none()) && !self.shows_values_schema
    }
}

impl Tools {
    /// The paths that lie on the disk, in the order of their stages.
    pub fn paths(&self) -> Vec<&Path> {
        let paths = self
            .chart
            .iter()
            .chain(&self.kustomization)
            .chain(self.ytt.iter().filter(|path| path.as_os_str() != "-"));
        paths.map(PathBuf::as_path).collect()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_chart() && self.kustomization.is_none() && self.ytt.is_empty()
    }

    pub fn has_chart(&self) -> bool {
        self.chart.is_some() || self.remote_chart.is_some()
    }
}
