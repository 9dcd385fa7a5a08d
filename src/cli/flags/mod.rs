//! The flags that say what to render, and the one step that turns them into a `Config`.

mod grants;
mod helm;
mod of_project;
mod values;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base::{Result, Secrecy, Source};
use clap::{ArgGroup, Args, ValueEnum};
use engine::{Choice, Config, Roots, Tools};
use flux::{Features, FluxVersion, Gate};
use k8s::{KubeVersion, Selector};
use stage::HelmVersion;
use yaml::Spanned;

use super::argocd_flags::ArgoCdFlags;
use super::watchdog::{Limits, parse_duration, parse_size};
use helm::HelmFlags;
pub use helm::chart_hint;
pub use of_project::{fill, parsed, path_from};
use values::ValueFlags;

#[derive(Args, Clone)]
#[command(group(ArgGroup::new("without_app").args(["chart", "kustomize", "ytt"]).multiple(true)))]
pub struct InputFlags {
    /// One object to work on, such as `application/shop`, `helmrelease/shop` or `app/shop`. Without -f, it is read from the cluster. With --chart, NAME is the release's name
    pub name: Option<String>,

    /// Read the objects to render, and those they refer to, from a file, a folder or `-` for stdin. With --chart or --ytt, this may also be a values file [default: the clusters of the git checkout]
    #[arg(short, long = "filename", value_name = "FILE", help_heading = "Input")]
    files: Vec<PathBuf>,
    /// Work on this cluster only. It is one of the checkout's clusters, or a destination of the input
    #[arg(
        long = "cluster",
        value_name = "NAME",
        conflicts_with = "without_app",
        help_heading = "Input"
    )]
    pub clusters: Vec<String>,
    /// Read subfolders too, and also render the Applications, Kustomizations, HelmReleases and Apps found in the output
    #[arg(short = 'R', long, help_heading = "Input")]
    recursive: bool,
    /// Render only the objects that match this label selector
    #[arg(short = 'l', long, value_name = "LABELS", value_parser = parse_selector, conflicts_with_all = ["name", "without_app"], help_heading = "Input")]
    selector: Option<Arc<Selector>>,
    /// Render a Helm chart: a folder, a .tgz, a URL, oci://HOST/PATH/NAME, REPOSITORY/NAME, or a name with --repo
    #[arg(
        long,
        value_name = "CHART",
        conflicts_with = "sources",
        help_heading = "Input"
    )]
    chart: Option<PathBuf>,
    /// Build a kustomization. With --chart, the chart's output is its first resource
    #[arg(
        short,
        long,
        value_name = "DIR",
        conflicts_with = "sources",
        help_heading = "Input"
    )]
    kustomize: Option<PathBuf>,
    /// Render ytt templates from a folder, a file or `-` for stdin. They run after --chart and -k
    #[arg(
        long,
        value_name = "PATH",
        conflicts_with = "sources",
        help_heading = "Input"
    )]
    ytt: Vec<PathBuf>,
    /// Use a local folder or archive instead of fetching a source. If there are several sources, WHICH selects one by NAME, KIND/NAMESPACE/NAME or URL
    #[arg(long = "source", value_name = "[WHICH=]PATH", help_heading = "Input")]
    sources: Vec<PathBuf>,
    /// Fetch git sources that point at this checkout, instead of reading the working tree
    #[arg(long, help_heading = "Input")]
    remote: bool,
    /// Use the folders named by kctrl's local-fetch annotations instead of fetching
    #[arg(long, help_heading = "Input")]
    local: bool,
    /// The namespace for objects that have none [default: `default`, or the context's namespace for --chart and for KIND/NAME without -f]
    #[arg(short, long, value_parser = clap::builder::NonEmptyStringValueParser::new(), help_heading = "Input")]
    namespace: Option<String>,
    /// Use placeholders for encrypted values and missing Secrets. Nothing is decrypted, and no Secret is read from the cluster
    #[arg(long, help_heading = "Secrets and trust")]
    placeholder_secrets: bool,
    /// Decrypt sops files with the armored PGP private keys in this file, if the key Secret is missing
    #[arg(
        long = "pgp-key",
        value_name = "FILE",
        help_heading = "Secrets and trust"
    )]
    pgp_keys: Vec<PathBuf>,
    /// Do not verify the signatures of Flux's sources
    #[arg(long, help_heading = "Secrets and trust")]
    skip_verify: bool,
    /// Stop after stage N, and use that stage's output
    #[arg(long, value_name = "N", help_heading = "Input")]
    stop_after: Option<NonZeroUsize>,

    /// Add a values file, or `-` for stdin
    #[arg(long, value_name = "FILE", help_heading = "Values")]
    values: Vec<PathBuf>,
    #[command(flatten)]
    value_flags: ValueFlags,
    /// Allow plain `#` comments in the templates of --ytt
    #[arg(long, requires = "ytt", help_heading = "ytt")]
    ignore_unknown_comments: bool,
    /// Render even if the input requires a newer version of ytt or kbld
    #[arg(long, help_heading = "ytt")]
    ignore_required_versions: bool,
    #[command(flatten)]
    helm: HelmFlags,

    /// Set a Flux `postBuild` variable whose Secret or ConfigMap exists only in the cluster
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_variable, help_heading = "Values")]
    variables: Vec<(String, Spanned<String>)>,

    /// The cluster's Kubernetes version
    #[arg(long, value_name = "VERSION", help_heading = "Cluster")]
    kube_version: Option<KubeVersion>,
    /// The API versions that the cluster serves, or a file with the output of `kubectl api-versions`
    #[arg(long, value_name = "A,B|@FILE", help_heading = "Cluster")]
    api_versions: Option<Vec<String>>,
    /// The version of the cluster's kapp-controller
    #[arg(long, value_name = "VERSION", help_heading = "Controllers")]
    kapp_controller_version: Option<String>,
    /// Let Helm's `lookup` find objects, first in the -f files and then in the cluster
    #[arg(long, help_heading = "Cluster")]
    lookup: bool,
    /// The major version of Helm in the controller [default: that of the controller's version, or 4]
    #[arg(long, value_name = "MAJOR", help_heading = "Controllers")]
    helm_version: Option<HelmMajor>,
    /// The version of Flux to match [default: the one that the input installs, or 2.8]
    #[arg(long, value_name = "VERSION", help_heading = "Controllers")]
    flux_version: Option<FluxRelease>,
    /// The feature gates of Flux's controllers
    #[arg(
        long,
        value_name = "NAME=BOOL,...",
        value_delimiter = ',',
        help_heading = "Controllers"
    )]
    feature_gates: Vec<Gate>,
    /// Use this kubeconfig instead of the one that kubectl would use
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    kubeconfig: Option<PathBuf>,
    /// Use this kubeconfig context instead of the current one
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    context: Option<String>,

    /// Use no network and no cluster, only files and the cache
    #[arg(long, help_heading = "Network")]
    offline: bool,
    /// How long to wait for a silent server; 0 means no limit [default: 15s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, help_heading = "Network")]
    request_timeout: Option<Duration>,

    /// Apply the controller's rules for namespaces, hooks and order. With =false, use the last stage's output unchanged [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = "Output")]
    as_deployed: Option<bool>,
    /// Give up after this long; 0 means never
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_duration, help_heading = "Limits")]
    timeout: Duration,
    /// Give up when the process uses more memory than this; 0 means never
    #[arg(long, value_name = "SIZE", default_value = "4GiB", value_parser = parse_size, help_heading = "Limits")]
    memory_limit: u64,
    /// How many objects to render in parallel [default: the number of cores, or more while fetching]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    jobs: Option<NonZeroUsize>,

    /// Do not mask secrets in messages, findings, diffs or explanations
    #[arg(long, help_heading = "Secrets and trust")]
    pub show_secrets: bool,
    /// Print no notes and no warnings
    #[arg(short, long, help_heading = "Output")]
    pub quiet: bool,

    #[command(flatten)]
    pub grants: grants::Grants,
    #[command(flatten)]
    pub argocd: ArgoCdFlags,

    #[arg(skip)]
    roots: Option<Roots>,
}

#[derive(Clone, Copy, ValueEnum)]
enum HelmMajor {
    #[value(name = "3")]
    Three,
    #[value(name = "4")]
    Four,
}

#[derive(Clone, Copy, ValueEnum)]
enum FluxRelease {
    #[value(name = "2.7")]
    V2_7,
    #[value(name = "2.8")]
    V2_8,
    #[value(name = "2.9")]
    V2_9,
}

fn parse_selector(text: &str) -> Result<Arc<Selector>, String> {
    text.parse()
        .map(Arc::new)
        .map_err(|error: base::Diagnostic| error.message.clone())
}

fn parse_variable(text: &str) -> Result<(String, Spanned<String>), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let span = Source::of_flag("--var", text.to_owned(), Secrecy::Public).span(0..text.len());
    Ok((
        name.into(),
        Spanned {
            value: value.into(),
            span,
        },
    ))
}

impl InputFlags {
    pub fn limits(&self) -> Limits {
        Limits {
            timeout: self.timeout,
            memory: self.memory_limit,
        }
    }

    /// Whether the input is the enclosing checkout. A name alone is one of the live cluster's objects.
    pub fn means_checkout(&self) -> bool {
        self.config().is_from_cluster() && (self.name.is_none() || !self.clusters.is_empty())
    }

    pub fn complete_grants(&mut self) -> Result<()> {
        let mut inputs = vec![PathBuf::from(".")];
        inputs.extend(
            self.files
                .iter()
                .chain(&self.ytt)
                .chain(&self.sources)
                .cloned(),
        );
        inputs.extend(self.chart.iter().chain(&self.kustomize).cloned());
        for source in self.sources.iter().filter_map(|source| source.to_str()) {
            inputs.extend(source.split_once('=').map(|(_which, path)| path.into()));
        }
        self.grants.complete(&inputs)
    }

    /// A name alone must say what kind of object to read from the cluster.
    pub fn lacks_input(&self) -> bool {
        self.config().is_from_cluster()
            && self.name.as_ref().is_some_and(|name| !name.contains('/'))
    }

    /// clap lets a flag do without one that it requires, if that one conflicts with a third.
    pub fn lacks_tool(&self) -> Option<&'static str> {
        if self.chart.is_none() && self.helm != HelmFlags::default() {
            return Some("Helm's flags need `--chart`");
        }
        (self.ytt.is_empty() && self.ignore_unknown_comments)
            .then_some("`--ignore-unknown-comments` needs `--ytt`")
    }

    pub fn names_live_cluster(&self) -> bool {
        self.context.is_some() || self.kubeconfig.is_some()
    }

    pub fn flux(&self) -> Features {
        let version = self.flux_version.map(|release| match release {
            FluxRelease::V2_7 => FluxVersion::V2_7,
            FluxRelease::V2_8 => FluxVersion::V2_8,
            FluxRelease::V2_9 => FluxVersion::V2_9,
        });
        Features {
            version,
            gates: self.feature_gates.clone(),
        }
    }

    pub fn config(&self) -> Config {
        let flags = self.clone();
        let mut tools = Tools {
            kustomization: flags.kustomize,
            ytt: flags.ytt,
            ignores_unknown_comments: flags.ignore_unknown_comments,
            ..flags.helm.tools(flags.chart)
        };
        let choice = match (flags.name, flags.selector) {
            (name, _) if !tools.is_empty() => {
                tools.name = name;
                Choice::All
            }
            (Some(name), _) => Choice::Named(name),
            (None, Some(selector)) => Choice::Labelled(selector),
            (None, None) => Choice::All,
        };
        let helm_version = match flags.helm_version {
            Some(HelmMajor::Three) => Some(HelmVersion::Three),
            Some(HelmMajor::Four) => Some(HelmVersion::Four),
            None => flags.flux_version.map(|_| self.flux().helm_version()),
        };
        Config {
            files: flags.files,
            roots: flags.roots,
            skips_charts: false,
            variables: flags.variables,
            tools,
            choice,
            recursive: flags.recursive,
            namespace: flags.namespace,
            sources: flags.sources,
            remote: flags.remote,
            local: flags.local,
            placeholder_secrets: flags.placeholder_secrets,
            skip_verify: flags.skip_verify,
            stop_after: flags.stop_after,
            as_deployed: flags.as_deployed,
            keep_going: false,
            checks: false,
            compares_with_cluster: false,
            jobs: flags.jobs,
            allow_exec: flags.grants.allow_exec == Some(true),
            allow_read: flags.grants.allow_read,
            values: flags.values,
            value_flags: flags.value_flags.in_order(),
            shows_values_schema: false,
            ignores_required_versions: flags.ignore_required_versions,
            kube_version: flags.kube_version,
            api_versions: flags.api_versions,
            kapp_controller_version: flags.kapp_controller_version,
            helm_version,
            lookup: flags.lookup,
            kubeconfig: flags.kubeconfig,
            context: flags.context,
            offline: flags.offline,
            lock_file: None,
            ca_files: flags.grants.ca_files,
            plain_http: flags.grants.plain_http,
            mirrors: flags.grants.mirrors,
            request_timeout: flags.request_timeout,
            pgp_keys: flags.pgp_keys,
        }
    }
}
