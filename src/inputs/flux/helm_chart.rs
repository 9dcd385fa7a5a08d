//! Flux's HelmChart: the chart that source-controller would build.

use std::sync::Arc;

use base::{At, Diagnostic, Memo, Result, Span, bail};
use go::semver::{Range, Version};
use helm::{Chart, Defaults, Install, Needed, Printed};
use k8s::Object;
use serde::Deserialize;
use serde::de::IgnoredAny;
use stage::{Entry, File, RelPath, Tree};
use yaml::{Node, Spanned};

use super::{Reference, Text, one_of, spec_of};
use crate::flux_source::{Artifact, ChartRepository, SourceRef, Verify};
use crate::inputs::Lowering;
use crate::pipeline::{Content, Deployment, Fetch, Pipeline, Step};

const DIGEST_DIGITS: usize = 12;

/// Also a HelmRelease's `chart.spec`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Spec {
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

/// Parsed charts, by their source and their place in it.
pub type Charts = Memo<(String, String), Result<Arc<Chart>>>;

pub struct Built {
    chart: Arc<Chart>,
    version: Option<String>,
    defaults: Defaults,
    source: String,
    revision: Option<String>,
}

/// By itself it renders with its defaults.
pub fn lower(object: &Object, lowering: &Lowering) -> Result<Pipeline> {
    let name = Spanned {
        value: object.id.name.clone(),
        span: object.node.span.clone(),
    };
    let (fetch, install) =
        Built::of_object(object, lowering)?.into_install(name, &object.id.namespace, lowering);
    let deployment = Deployment::of_release(&object.id.namespace, lowering.settings.as_deployed);
    Ok(Pipeline::new(
        object.id.clone(),
        fetch,
        vec![Step::helm(install, Vec::new())],
        deployment,
    ))
}

impl Built {
    pub fn plain(chart: Arc<Chart>, source: String) -> Self {
        Self {
            revision: Some(chart.version().into()),
            chart,
            version: None,
            defaults: Defaults::Own,
            source,
        }
    }

    pub fn into_install(
        self,
        name: Text,
        namespace: &str,
        lowering: &Lowering,
    ) -> (Fetch, Install) {
        let Self {
            chart,
            version,
            defaults,
            source,
            revision,
        } = self;
        let install = Install::new(chart, name, namespace, lowering.settings.stages.lookup);
        let printed = Printed {
            tests: None,
            ..Printed::default()
        };
        let content = Content::Artifact {
            source,
            revision,
            tree: Tree::default(),
        };
        (
            Fetch(vec![(RelPath::default(), content)]),
            Install {
                version,
                defaults,
                printed,
                ..install
            },
        )
    }

    pub(super) fn of_object(object: &Object, lowering: &Lowering) -> Result<Self> {
        let spec: Spanned<Spec> = spec_of(object, lowering.world)?;
        let generation =
            Some(object.node.text_at(&["metadata", "generation"])).filter(|text| !text.is_empty());
        let source = SourceRef {
            namespace: object.id.namespace.clone(),
            ..spec.source_ref.seen_from("")
        };
        Self::new(&spec, &source, generation.unwrap_or("1"), lowering)
    }

    pub(super) fn of_template(spec: &Spec, namespace: &str, lowering: &Lowering) -> Result<Self> {
        Self::new(spec, &spec.source_ref.seen_from(namespace), "1", lowering)
    }

    /// An OCIRepository or an ExternalArtifact that is a chart.
    pub(super) fn of_artifact(source: &SourceRef, lowering: &Lowering) -> Result<Self> {
        let Artifact { tree, revision } = lowering.sources.artifact(source)?;
        let open = || Ok(Chart::open(&tree, &only_chart(&tree)?)?.into());
        let chart = lowering
            .charts
            .get((source.to_string(), String::new()), open);
        let mut built = Self::plain(
            chart
                .map_err(|error| error.prefixed(source))
                .at(&source.span)?,
            source.to_string(),
        );
        if let Some(revision) = revision.as_ref().filter(|revision| revision.contains(':')) {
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
                    .prefixed(source)
                    .at(source.span.clone()));
            } else if lowering.settings.flux.tracks_digests() {
                built.set_metadata(short_digest(revision));
            }
        }
        Ok(Self { revision, ..built })
    }

    fn new(spec: &Spec, source: &SourceRef, generation: &str, lowering: &Lowering) -> Result<Self> {
        let by_revision =
            one_of(&spec.reconcile_strategy, &["ChartVersion", "Revision"])? == "Revision";
        let (mut built, tree) = match (source.kind.as_str(), &spec.verify) {
            ("HelmRepository", verify) => {
                let verify = verify.as_ref().map(|field| Verify {
                    field,
                    namespace: &source.namespace,
                });
                let archive = lowering.sources.chart(
                    ChartRepository::Object(source),
                    &spec.chart,
                    &spec.version,
                    verify,
                )?;
                (
                    Self::plain(
                        unpacked(source.to_string(), &archive, lowering).at(&spec.chart.span)?,
                        source.to_string(),
                    ),
                    None,
                )
            }
            ("GitRepository" | "Bucket", None) => {
                let Artifact { tree, revision } = lowering.sources.artifact(source)?;
                let path = RelPath::new(&spec.chart).at(&spec.chart.span)?;
                let open = || Ok(with_dependencies(&tree, &path, source, lowering)?.into());
                let chart = lowering
                    .charts
                    .get((source.to_string(), path.to_string()), open)
                    .at(&spec.chart.span)?;
                (
                    Self {
                        revision,
                        ..Self::plain(chart, source.to_string())
                    },
                    Some(tree),
                )
            }
            ("GitRepository" | "Bucket", Some(verify)) => {
                return Err(format!(
                    "`verify` needs a HelmRepository of `type: oci`, not a {}",
                    source.kind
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
        let revision = built
            .revision
            .as_deref()
            .filter(|_| by_revision && tree.is_some());
        let mut metadata =
            Vec::from_iter(revision.map(|revision| short_digest(revision).to_owned()));
        if let Some(defaults) = built.listed_defaults(spec, tree.as_ref())? {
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
    fn listed_defaults(&self, spec: &Spec, source: Option<&Tree>) -> Result<Option<Defaults>> {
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
            let file = match source
                .map(|tree| tree.entry(&path))
                .transpose()
                .at(&name.span)?
            {
                None => self.chart.file(path.as_str()).cloned(),
                Some(Some(Entry::File(file))) => Some(file),
                Some(_) => None,
            };
            match file {
                Some(file) => {
                    documents.extend(helm::parse_values(&file.text()?)?.into_iter().take(1))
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

fn unpacked(source: String, archive: &File, lowering: &Lowering) -> Result<Arc<Chart>> {
    lowering.charts.get((source, archive.name.clone()), || {
        Ok(Chart::of_archive(archive)?.into())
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
    source: &SourceRef,
    lowering: &Lowering,
) -> Result<Chart> {
    let mut chart = Chart::open(tree, path)?;
    let is_folder = matches!(tree.entry(path)?, Some(Entry::Folder));
    for Needed {
        name,
        version,
        repository,
        span,
    } in if is_folder {
        chart.needed()?
    } else {
        Vec::new()
    } {
        let get = || match repository.strip_prefix("file://") {
            Some(relative) => local_dependency(
                tree,
                &RelPath::new(&format!("{path}/{relative}"))?,
                &version,
                &span,
            ),
            None if repository.contains("://") => {
                let from = ChartRepository::Url {
                    url: &repository,
                    namespace: &source.namespace,
                };
                unpacked(
                    repository.clone(),
                    &lowering.sources.chart(from, &name, &version, None)?,
                    lowering,
                )
            }
            None => bail!("it is not in `charts/`, and its `repository` is no URL"),
        };
        chart.add_subchart(
            get()
                .map_err(|error| error.prefixed(format!("cannot add the dependency `{name}`")))
                .at(&span)?,
        );
    }
    Ok(chart)
}

fn local_dependency(tree: &Tree, path: &RelPath, wanted: &str, span: &Span) -> Result<Arc<Chart>> {
    let chart = Chart::open(tree, path)?;
    match Range::parse(wanted).zip(Version::parse(chart.version())) {
        Some((range, version)) if range.contains(&version) => Ok(chart.into()),
        _ => Err(format!(
            "its version, {}, does not satisfy `{wanted}`",
            chart.version()
        ))
        .at(span),
    }
}
