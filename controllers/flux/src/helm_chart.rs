//! Flux's HelmChart: the chart that source-controller would build.

use std::sync::Arc;

use base::{At, Diagnostic, Result, bail};
use engine::{Pipeline, View};
use go::semver::Version;
use helm::{Chart, Defaults, Needed};
use k8s::{Identity, Object};
use release::{HelmRules, Release};
use serde::Deserialize;
use serde::de::IgnoredAny;
use sources::Artifact;
use stage::{Entry, RelPath, Tree};
use yaml::{Node, Preset, Spanned};

use crate::Flux;
use crate::fields::{Reference, Text, one_of, spec_of};
use crate::source::{ChartRequest, Repository, SourceRef};

const DIGEST_DIGITS: usize = 12;

/// Also a HelmRelease's `chart.spec`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    chart: Text,
    #[serde(default)]
    version: String,
    source_ref: Reference,
    reconcile_strategy: Option<Text>,
    values_file: Option<Text>,
    #[serde(default)]
    values_files: Vec<Text>,
    #[serde(default)]
    ignore_missing_values_files: bool,
    verify: Option<Node>,
    _interval: Option<IgnoredAny>,
    _suspend: Option<IgnoredAny>,
    _access_from: Option<IgnoredAny>,
}

/// What tells parsed charts apart.
#[derive(PartialEq, Eq, Hash)]
pub enum ChartKey {
    /// The source, and the chart's place in it. An artifact that is a chart has no place.
    InFiles(Identity, Option<RelPath>),
    /// The repository, the name, the version and the `verify` field.
    InRepository(Repository, String, String, Option<String>),
}

/// A parsed chart, and the revision of its source.
pub type Opened = (Arc<Chart>, Option<String>);

pub struct BuiltChart {
    chart: Arc<Chart>,
    version: Option<String>,
    defaults: Defaults,
    source: String,
    revision: Option<String>,
}

/// A HelmChart by itself renders with its defaults.
pub fn plan(object: &Object, flux: &Flux) -> Result<Pipeline> {
    let rules = HelmRules::in_namespace(&object.id.namespace);
    let object = object.clone();
    let flux = flux.clone();
    let step = release::step(Vec::new(), move |view| {
        let name = Spanned {
            value: object.id.name.clone(),
            span: object.node.span.clone(),
        };
        BuiltChart::of_object(&object, &flux, view)?.into_release(
            name,
            &object.id.namespace,
            &flux,
            view,
        )
    });
    Ok(Pipeline::new(Vec::new(), vec![step], rules))
}

impl BuiltChart {
    pub fn into_release(
        self,
        name: Text,
        namespace: &str,
        flux: &Flux,
        view: &View,
    ) -> Result<Release> {
        let mut install = release::first_install(self.chart, name, namespace, view);
        install.version = self.version;
        install.defaults = self.defaults;
        if view.config().helm_version.is_none() {
            install.helm_version = Some(flux.features(view)?.helm_version());
        }
        Ok(Release {
            install,
            source: self.source,
            revision: self.revision,
        })
    }

    pub fn of_object(object: &Object, flux: &Flux, view: &View) -> Result<Self> {
        let spec: Spanned<Spec> = spec_of(object, view)?;
        let generation =
            Some(object.node.text_at(&["metadata", "generation"])).filter(|text| !text.is_empty());
        let mut source = spec.source_ref.seen_from("");
        source.id.namespace.clone_from(&object.id.namespace);
        Self::new(&spec, &source, generation.unwrap_or("1"), flux, view)
    }

    pub fn of_template(spec: &Spec, namespace: &str, flux: &Flux, view: &View) -> Result<Self> {
        Self::new(spec, &spec.source_ref.seen_from(namespace), "1", flux, view)
    }

    /// An OCIRepository or an ExternalArtifact that is a chart.
    pub fn of_artifact(source: &SourceRef, flux: &Flux, view: &View) -> Result<Self> {
        let opened = flux
            .charts
            .get(ChartKey::InFiles(source.id.clone(), None), view, |view| {
                let Artifact { tree, revision, .. } = watched(&source.id, flux, view)?;
                let chart = only_chart(&tree).and_then(|path| Chart::open(&tree, &path));
                Ok((
                    chart.map_err(|error| error.prefixed(&source.id))?.into(),
                    revision,
                ))
            });
        let mut built = Self::plain(opened.at(&source.span)?, source);
        if let Some(revision) = built
            .revision
            .clone()
            .filter(|revision| revision.contains(':'))
        {
            let tag = revision
                .split_once('@')
                .map_or("", |(tag, _)| tag.rsplit('/').next().unwrap_or(tag));
            let versions =
                Version::parse(&tag.replace('_', "+")).zip(Version::parse(built.chart.version()));
            if versions.is_some_and(|(tagged, own)| tagged.compare(&own).is_ne()) {
                let message = format!(
                    "the tag `{tag}` is not the chart's version, `{}`",
                    built.chart.version()
                );
                return Err(Diagnostic::new(message)
                    .prefixed(&source.id)
                    .at(source.span.clone()));
            } else if flux.features(view)?.tracks_digests() {
                built.set_metadata(short_digest(&revision));
            }
        }
        Ok(built)
    }

    fn plain((chart, revision): Opened, source: &SourceRef) -> Self {
        Self {
            chart,
            version: None,
            defaults: Defaults::Own,
            source: source.id.to_string(),
            revision,
        }
    }

    fn new(
        spec: &Spec,
        source: &SourceRef,
        generation: &str,
        flux: &Flux,
        view: &View,
    ) -> Result<Self> {
        let by_revision =
            one_of(&spec.reconcile_strategy, &["ChartVersion", "Revision"])? == "Revision";
        let (opened, tree) = match (source.id.kind.as_str(), &spec.verify) {
            ("HelmRepository", verify) => {
                let request = ChartRequest {
                    repository: Repository::Object(source.id.clone()),
                    name: spec.chart.value.clone(),
                    version: spec.version.clone(),
                    verify: verify.clone(),
                };
                (in_repository(request, flux, view).at(&source.span)?, None)
            }
            ("GitRepository" | "Bucket", None) => {
                let tree = watched(&source.id, flux, view).at(&source.span)?.tree;
                let path = RelPath::new(&spec.chart).at(&spec.chart.span)?;
                let opened = in_files(&source.id, &path, flux, view);
                (opened.at(&spec.chart.span)?, Some(tree))
            }
            ("GitRepository" | "Bucket", Some(verify)) => {
                return Err(format!(
                    "`verify` needs a HelmRepository of `type: oci`, not a {}",
                    source.id.kind
                ))
                .at(&verify.span);
            }
            (other, _) => {
                return Err(format!(
                    "a chart's source is a HelmRepository, GitRepository or Bucket, not `{other}`"
                ))
                .at(&source.span);
            }
        };
        let mut built = Self::plain(opened, source);
        let mut metadata = Vec::new();
        if by_revision
            && tree.is_some()
            && let Some(revision) = &built.revision
        {
            metadata.push(short_digest(revision).to_owned());
        }
        if let Some(defaults) = built.listed_defaults(spec, tree.as_ref(), view)? {
            built.defaults = defaults;
            metadata.push(generation.into());
        }
        if !metadata.is_empty() {
            built.set_metadata(&metadata.join("."));
        }
        Ok(built)
    }

    fn set_metadata(&mut self, metadata: &str) {
        let version = Version::parse(self.chart.version());
        self.version = version.map(|version| {
            Version {
                metadata: metadata.into(),
                ..version
            }
            .to_string()
        });
    }

    /// The paths count from the root of `source` if there is one, and else from the chart's.
    fn listed_defaults(
        &self,
        spec: &Spec,
        source: Option<&Tree>,
        view: &View,
    ) -> Result<Option<Defaults>> {
        let listed: Vec<_> = spec
            .values_file
            .iter()
            .chain(&spec.values_files)
            .filter(|path| !path.is_empty())
            .collect();
        match listed[..] {
            [] => return Ok(None),
            [only] if RelPath::new(only).is_ok_and(|path| path.as_str() == "values.yaml") => {
                return Ok(None);
            }
            [first, ..] if self.chart.file("values.yaml").is_none() => {
                return Err("`valuesFiles` replace a chart's values.yaml, and this one has none")
                    .at(&first.span);
            }
            _ => {}
        }
        let mut documents = Vec::new();
        for name in listed {
            let path = RelPath::new(name).at(&name.span)?;
            let file = match source {
                None => self.chart.file(path.as_str()).cloned(),
                Some(tree) => match tree.entry(&path).at(&name.span)? {
                    Some(Entry::File(file)) => Some(file),
                    _ => None,
                },
            };
            match file {
                Some(file) => {
                    let text = file.text()?;
                    if engine::is_encrypted(&text, view) {
                        return Err(format!(
                            "`{path}` is encrypted, and Flux does not decrypt `valuesFiles`"
                        ))
                        .at(&name.span);
                    }
                    documents.extend(helm::parse_values(&text)?.into_iter().take(1));
                }
                None if spec.ignore_missing_values_files => {}
                None => {
                    let top = if source.is_some() {
                        "source's root, not from the chart"
                    } else {
                        "chart's folder"
                    };
                    let error = Diagnostic::new(format!("there is no values file `{path}`"))
                        .at(name.span.clone());
                    return Err(error.with_help(format!("the path counts from the {top}")));
                }
            }
        }
        Ok(Some(Defaults::Files(documents)))
    }
}

fn short_digest(revision: &str) -> &str {
    let digest = revision.rsplit([':', '/']).next().unwrap_or(revision);
    digest.get(..DIGEST_DIGITS).unwrap_or(digest)
}

fn watched(source: &Identity, flux: &Flux, view: &View) -> Result<Artifact> {
    let source = source.clone();
    let flux = flux.clone();
    view.watch(move |view| flux.sources(view).artifact_of(&source))
}

fn in_files(source: &Identity, path: &RelPath, flux: &Flux, view: &View) -> Result<Opened> {
    let key = ChartKey::InFiles(source.clone(), Some(path.clone()));
    flux.charts.get(key, view, |view| {
        let Artifact { tree, revision, .. } = watched(source, flux, view)?;
        let chart = with_dependencies(&tree, path, &source.namespace, flux, view)?;
        Ok((chart.into(), revision))
    })
}

fn in_repository(request: ChartRequest, flux: &Flux, view: &View) -> Result<Opened> {
    let verify = request
        .verify
        .as_ref()
        .map(|field| yaml::to_json(field, &Preset::KUBERNETES))
        .transpose()?;
    let key = ChartKey::InRepository(
        request.repository.clone(),
        request.name.clone(),
        request.version.clone(),
        verify.map(|field| field.to_string()),
    );
    flux.charts.get(key, view, |view| {
        let flux = flux.clone();
        let archive = view
            .watch(move |view| flux.sources(view).chart(&request))?
            .tree
            .only_file()?;
        let chart = Chart::of_archive(&archive)?;
        let version = chart.version().to_owned();
        Ok((chart.into(), Some(version)))
    })
}

/// The root, or else the one folder or archive in it.
fn only_chart(tree: &Tree) -> Result<RelPath> {
    let files = tree.walk(&RelPath::default(), &|path, is_folder| {
        is_folder && path.contains('/')
    })?;
    let paths = || files.iter().map(|(path, _)| path.as_str());
    let mut charts = paths().filter_map(|path| {
        let is_archive = !path.contains('/') && (path.ends_with(".tgz") || files.len() == 1);
        path.strip_suffix("/Chart.yaml")
            .or(is_archive.then_some(path))
    });
    match (charts.next(), charts.next()) {
        _ if paths().any(|path| path == "Chart.yaml") => Ok(RelPath::default()),
        (Some(only), None) => RelPath::new(only),
        (Some(one), Some(other)) => bail!("it holds more than one chart: `{one}` and `{other}`"),
        (None, _) => bail!("it holds no chart"),
    }
}

/// An archive is taken as it is. What a folder lacks is added in memory.
fn with_dependencies(
    tree: &Tree,
    path: &RelPath,
    namespace: &str,
    flux: &Flux,
    view: &View,
) -> Result<Chart> {
    let mut chart = Chart::open(tree, path)?;
    let is_folder = matches!(tree.entry(path)?, Some(Entry::Folder));
    let needed = if is_folder {
        chart.needed()
    } else {
        Vec::new()
    };
    for wanted in needed {
        let Needed {
            name,
            version,
            repository,
            span,
        } = &wanted;
        let get = || match wanted.local(tree, path) {
            Some(local) => local,
            None if repository.contains("://") => {
                let repository = Repository::Url {
                    url: repository.clone(),
                    namespace: namespace.into(),
                };
                let request = ChartRequest {
                    repository,
                    name: name.clone(),
                    version: version.clone(),
                    verify: None,
                };
                Ok(in_repository(request, flux, view)?.0)
            }
            None => bail!("it is not in `charts/`, and its `repository` is no URL"),
        };
        chart.add_subchart(
            get()
                .map_err(|error| error.prefixed(format!("cannot add the dependency `{name}`")))
                .at(span)?,
        );
    }
    Ok(chart)
}
