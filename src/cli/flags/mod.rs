//! The flags that say what to render, and the one step that turns them into a `Config`.

mod grants;
mod helm;
mod of_project;
mod values;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base::{Secrecy, Source};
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
    /// `app/NAME`, `helmrelease/NAME`, ...: one object of the files, or without -f of the cluster. With --chart, this is the release's name
    pub name: Option<String>,

    /// What to render, and the objects that it refers to: a file, a folder, or `-` for stdin. With --chart or --ytt, also a values file [default: the roots of the checkout]
    #[arg(short, long = "filename", value_name = "FILE", help_heading = "Input")]
    files: Vec<PathBuf>,
    /// Only this cluster, of those of the checkout or those that the input deploys to
    #[arg(
        long = "cluster",
        value_name = "NAME",
        conflicts_with = "without_app",
        help_heading = "Input"
    )]
    pub clusters: Vec<String>,
    /// Read subfolders too, and render whatever is renderable in the output
    #[arg(short = 'R', long, help_heading = "Input")]
    recursive: bool,
    /// Render only the objects with these labels, as in kubectl
    #[arg(short = 'l', long, value_name = "LABELS", value_parser = parse_selector, conflicts_with_all = ["name", "without_app"], help_heading = "Input")]
    selector: Option<Arc<Selector>>,
    /// Render a chart, without an App: a folder, a .tgz, a URL, oci://HOST/PATH/NAME, REPOSITORY/NAME, or a name with --repo
    #[arg(
        long,
        value_name = "CHART",
        conflicts_with = "sources",
        help_heading = "Input"
    )]
    chart: Option<PathBuf>,
    /// Build a kustomization, without an App; with --chart, the chart's output is its first resource
    #[arg(
        short,
        long,
        value_name = "DIR",
        conflicts_with = "sources",
        help_heading = "Input"
    )]
    kustomize: Option<PathBuf>,
    /// Render ytt templates, without an App: a folder, a file, or `-` for stdin; after --chart and -k
    #[arg(
        long,
        value_name = "PATH",
        conflicts_with = "sources",
        help_heading = "Input"
    )]
    ytt: Vec<PathBuf>,
    /// Take a folder or an archive for what the input would fetch, or for the source with that NAME, KIND/NAMESPACE/NAME or URL
    #[arg(long = "source", value_name = "[WHICH=]PATH", help_heading = "Input")]
    sources: Vec<PathBuf>,
    /// Fetch the git sources that name this checkout, instead of reading the working tree
    #[arg(long, help_heading = "Input")]
    remote: bool,
    /// Take the folders that kctrl's local-fetch annotations name for those sources
    #[arg(long, help_heading = "Input")]
    local: bool,
    /// The namespace of objects that name none [default: default, or the context's for --chart and for KIND/NAME without -f]
    #[arg(short, long, value_parser = clap::builder::NonEmptyStringValueParser::new(), help_heading = "Input")]
    namespace: Option<String>,
    /// Put placeholders where a value is encrypted, or its Secret cannot be had
    #[arg(long, help_heading = "Input")]
    placeholder_secrets: bool,
    /// Armored PGP private keys for sops, for when the App's Secret cannot be found
    #[arg(long = "pgp-key", value_name = "FILE", help_heading = "Input")]
    pgp_keys: Vec<PathBuf>,
    /// Do not check the signatures that Flux's `verify` asks for
    #[arg(long, help_heading = "Input")]
    skip_verify: bool,
    /// Leave out the stages after the Nth
    #[arg(long, value_name = "N", help_heading = "Input")]
    stop_after: Option<NonZeroUsize>,

    /// A further values file, or `-` for stdin
    #[arg(long, value_name = "FILE", help_heading = "Values")]
    values: Vec<PathBuf>,
    #[command(flatten)]
    value_flags: ValueFlags,
    /// Allow plain `#` comments in the templates of --ytt
    #[arg(long, requires = "ytt", help_heading = "ytt")]
    ignore_unknown_comments: bool,
    /// Render what demands a later ytt or kbld than the stage follows
    #[arg(long, help_heading = "ytt")]
    ignore_required_versions: bool,
    #[command(flatten)]
    helm: HelmFlags,

    /// A variable of a Secret or ConfigMap that only the cluster has, for Flux's `postBuild`
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_variable, help_heading = "Values")]
    variables: Vec<(String, Spanned<String>)>,

    /// The cluster's Kubernetes version
    #[arg(long, value_name = "VERSION", help_heading = "Cluster")]
    kube_version: Option<KubeVersion>,
    /// The cluster's APIs, or a file that lists them, as `kubectl api-versions` does
    #[arg(long, value_name = "A,B|@FILE", help_heading = "Cluster")]
    api_versions: Option<Vec<String>>,
    /// The version of the cluster's kapp-controller
    #[arg(long, value_name = "VERSION", help_heading = "Cluster")]
    kapp_controller_version: Option<String>,
    /// Let Helm's `lookup` find objects, in the files and then in the cluster
    #[arg(long, help_heading = "Cluster")]
    lookup: bool,
    /// The Helm that the controller embeds [default: 4, or 3 with Flux 2.7]
    #[arg(long, value_name = "MAJOR", help_heading = "Cluster")]
    helm_version: Option<HelmMajor>,
    /// The release of Flux whose defaults apply [default: the FluxInstance's, or 2.8]
    #[arg(long, value_name = "VERSION", help_heading = "Cluster")]
    flux_version: Option<FluxRelease>,
    /// The feature gates of Flux's controllers
    #[arg(
        long,
        value_name = "NAME=BOOL,...",
        value_delimiter = ',',
        help_heading = "Cluster"
    )]
    feature_gates: Vec<Gate>,
    /// The kubeconfig, instead of those that kubectl finds
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context, instead of its current one
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    context: Option<String>,

    /// Use no network and no cluster, only files and the cache
    #[arg(long, help_heading = "Network")]
    offline: bool,
    /// How long a server may stay silent; 0 means for ever [default: 15s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, help_heading = "Network")]
    request_timeout: Option<Duration>,

    /// Give what the controller applies; with =false, the last stage's output as it is [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = "Output")]
    as_deployed: Option<bool>,
    /// Give up after this long; 0 means never
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_duration, help_heading = "Output")]
    timeout: Duration,
    /// Give up when the process uses more memory than this; 0 means never
    #[arg(long, value_name = "SIZE", default_value = "4GiB", value_parser = parse_size, help_heading = "Output")]
    memory_limit: u64,
    /// How many objects are worked on at once [default: the number of cores, or more while fetching]
    #[arg(long, value_name = "N", help_heading = "Output")]
    jobs: Option<NonZeroUsize>,

    /// Do not mask secrets, in messages or in what `diff` and `explain` show
    #[arg(long, help_heading = "Output")]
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
