//! The flags of `helm template` that say which chart `--chart` means, and what is printed of it.

use std::path::{Path, PathBuf};

use clap::Args;
use engine::{ChartOptions, RemoteChart, Tools};
use fetch::HelmRepository;

#[derive(Args, Clone, Default, PartialEq)]
pub struct HelmFlags {
    /// The URL of the repository that has the chart
    #[arg(
        long,
        value_name = "URL",
        requires = "chart",
        help_heading = "Helm (with --chart)"
    )]
    repo: Option<String>,
    /// The chart's version, or a version range [default: the newest stable version]
    #[arg(
        long = "version",
        value_name = "VERSION",
        requires = "chart",
        help_heading = "Helm (with --chart)"
    )]
    chart_version: Option<String>,
    /// Use only the output of this template, as in templates/service.yaml. The path may contain `*`
    #[arg(
        short,
        long,
        value_name = "PATH",
        requires = "chart",
        help_heading = "Helm (with --chart)"
    )]
    show_only: Vec<String>,
    /// Leave out hooks and tests
    #[arg(long, requires = "chart", help_heading = "Helm (with --chart)")]
    no_hooks: bool,
    /// Leave out tests
    #[arg(long, requires = "chart", help_heading = "Helm (with --chart)")]
    skip_tests: bool,
    /// Leave out the files of crds/
    #[arg(long, requires = "chart", help_heading = "Helm (with --chart)")]
    skip_crds: bool,
    /// Include the files of crds/, which is the default
    #[arg(
        long,
        requires = "chart",
        conflicts_with = "skip_crds",
        help_heading = "Helm (with --chart)"
    )]
    include_crds: bool,
    /// Set .Release.IsUpgrade instead of .Release.IsInstall
    #[arg(long, requires = "chart", help_heading = "Helm (with --chart)")]
    is_upgrade: bool,
    /// Do not check the values against values.schema.json
    #[arg(long, requires = "chart", help_heading = "Helm (with --chart)")]
    skip_schema_validation: bool,
}

impl HelmFlags {
    /// `chart` is the argument of `--chart`.
    pub fn tools(self, mut chart: Option<PathBuf>) -> Tools {
        let is_pinned = self.repo.is_some() || self.chart_version.is_some();
        let remote = chart.take_if(|chart| is_pinned || is_remote_chart(chart));
        Tools {
            chart,
            remote_chart: remote.map(|reference| RemoteChart {
                reference: reference.to_string_lossy().into(),
                repository: self.repo,
                version: self.chart_version,
            }),
            chart_options: ChartOptions {
                show_only: self.show_only,
                skips_hooks: self.no_hooks,
                skips_tests: self.skip_tests,
                skips_crds: self.skip_crds,
                skips_schema: self.skip_schema_validation,
                is_upgrade: self.is_upgrade,
            },
            ..Tools::default()
        }
    }
}

/// What to tell one who types a chart where Helm takes it, without a flag.
pub fn chart_hint(word: &str) -> Option<String> {
    let path = Path::new(word);
    let is_chart =
        path.join("Chart.yaml").is_file() || word.ends_with(".tgz") || is_remote_chart(path);
    is_chart.then(|| {
        format!(
            "a chart is given with a flag: `--chart {}`",
            fetch::public_url(word)
        )
    })
}

/// As in Helm, a path that exists goes before a repository of that name.
fn is_remote_chart(chart: &Path) -> bool {
    let text = chart.to_string_lossy();
    let names_repository = |(name, _)| !matches!(HelmRepository::named(name), Ok(None));
    text.contains("://") || !chart.exists() && text.split_once('/').is_some_and(names_repository)
}
