//! The chart of `--chart`, found and completed as Helm's own commands would. An App's `helmTemplate` does neither.

use std::path::Path;
use std::sync::Arc;

use base::{Diagnostic, Result, bail};
use engine::{Loaded, RemoteChart, StageOptions, Step, View};
use fetch::{HelmRepository, public_url};
use helm::{Chart, CommandLine, HelmTemplate, Needed, Printed};
use sources::{Access, Address, ChartAddress, Request};
use stage::{RelPath, Tree};
use yaml::Node;

use crate::implied_app::HELM;

pub fn step(fields: &Node, options: &StageOptions) -> Step {
    let fields = fields.clone();
    let lookup = options.lookup;
    let helm_version = options.helm_version;
    Step::loading(HELM, move |view| {
        let tools = &view.config().tools;
        let fetched = tools
            .remote_chart
            .as_ref()
            .map(|remote| fetch(remote, view));
        let fetched = fetched.transpose()?;
        let version = fetched
            .as_ref()
            .map(|chart| format!("{} {}", chart.name(), chart.version()));
        let own_view = view.clone();
        let chosen = &tools.chart_options;
        let command_line = CommandLine {
            open: Box::new(move |root, path| match &fetched {
                Some(chart) => Ok(chart.clone()),
                None => with_dependencies(root, path, &own_view),
            }),
            printed: Printed {
                crds: !chosen.skips_crds,
                hooks: !chosen.skips_hooks,
                tests: (!chosen.skips_hooks && !chosen.skips_tests).then(Vec::new),
            },
            show_only: chosen.show_only.clone(),
            is_upgrade: chosen.is_upgrade,
            checks_schema: !chosen.skips_schema,
        };
        let stage = HelmTemplate::from_app(&fields, lookup, helm_version)?;
        Ok(Loaded {
            source: tools
                .remote_chart
                .as_ref()
                .map(|remote| public_url(&remote.reference)),
            version,
            ..Loaded::of(Arc::new(stage.with_command_line(command_line)))
        })
    })
}

fn fetch(remote: &RemoteChart, view: &View) -> Result<Arc<Chart>> {
    let reference = &remote.reference;
    let version = remote.version.as_deref().unwrap_or_default();
    match &remote.repository {
        Some(_) if reference.contains("://") => {
            bail!("`--repo` needs a chart's name, and `--chart` is a URL")
        }
        Some(url) => pull(&HelmRepository::at(url)?, reference, version, view),
        None if reference.starts_with("oci://") => in_registry(reference, version, view),
        None if reference.contains("://") && remote.version.is_some() => {
            bail!("`--version` has no effect on the URL of a chart's archive")
        }
        None if reference.contains("://") => {
            open(Address::File(reference), &HelmRepository::default(), view)
        }
        None if view.disk().kind(Path::new(reference)).is_some() => {
            bail!("`--version` has no effect on `{reference}`, which is on the disk")
        }
        None => {
            let (repository, name) = reference.split_once('/').ok_or_else(|| {
                Diagnostic::new(format!("nothing says where the chart `{reference}` is")).with_help(
                    "pass `--repo URL`, or write REPOSITORY/NAME for one of your Helm repositories",
                )
            })?;
            pull(&own_repository(repository)?, name, version, view)
        }
    }
}

/// A tag may stand for `--version`.
fn in_registry(reference: &str, version: &str, view: &View) -> Result<Arc<Chart>> {
    let (url, last) = reference.rsplit_once('/').unwrap_or_default();
    let (name, tag) = last.split_once(':').unwrap_or((last, version));
    if url == "oci:/" || name.is_empty() {
        bail!("expected `oci://HOST/PATH/NAME`");
    } else if name.contains('@') {
        return Err(Diagnostic::new("a chart cannot be named by its digest")
            .with_help("give its version; `lock` and `--locked` then pin the digest"));
    } else if !version.is_empty() && tag != version {
        bail!("the chart's tag is `{tag}`, but `--version` is `{version}`");
    }
    pull(
        &HelmRepository::at(url)?,
        name,
        &tag.replace('_', "+"),
        view,
    )
}

fn own_repository(name: &str) -> Result<HelmRepository> {
    HelmRepository::named(name)?.ok_or_else(|| {
        Diagnostic::new(format!("you have no Helm repository `{name}`"))
            .with_help("add it with `helm repo add`, or name it by its URL")
    })
}

fn pull(repository: &HelmRepository, name: &str, version: &str, view: &View) -> Result<Arc<Chart>> {
    let address = ChartAddress {
        repository: &repository.url,
        name,
        version,
        is_in_registry: repository.url.starts_with("oci://"),
        is_pulled_by_helm: true,
        passes_login: repository.passes_login,
    };
    open(Address::Chart(address), repository, view)
}

fn open(address: Address, repository: &HelmRepository, view: &View) -> Result<Arc<Chart>> {
    let access = || {
        if !repository.password.is_empty() {
            view.hide(repository.password.clone().into());
        }
        Ok(Access {
            login: repository.login()?,
            policy: None,
        })
    };
    let artifact = view.resolve(
        &Request {
            name: None,
            address,
        },
        None,
        access,
    )?;
    Chart::of_archive(&artifact.tree.only_file()?).map(Arc::new)
}

/// An archive stays as it was packed.
fn with_dependencies(root: &Tree, path: &RelPath, view: &View) -> Result<Arc<Chart>> {
    let mut chart = Chart::open(root, path)?;
    let typed = view.config().tools.chart.as_deref();
    if let Some(folder) = typed.filter(|path| view.disk().is_folder(path)) {
        chart.build_dependencies(|needed| dependency(needed, folder, view))?;
    }
    Ok(chart.into())
}

fn dependency(needed: &Needed, folder: &Path, view: &View) -> Result<Arc<Chart>> {
    if let Some(relative) = needed.path() {
        let disk = view.disk();
        let typed = view.config().tools.paths();
        let path = folder.join(relative);
        disk.check_named(&path, &disk.regions(&typed))?;
        return needed.open(&disk.folder_around(&path, &typed)?, &RelPath::default());
    }
    let repository = match needed.repository_name() {
        Some(name) => own_repository(name)?,
        None if needed.repository.contains("://") => HelmRepository::at(&needed.repository)?,
        None => bail!("it is not in `charts/`, and its `repository` is no URL"),
    };
    pull(&repository, &needed.name, &needed.version, view)
}
