//! Chooses the tool that renders a source, and makes its stage.

mod chart;
mod directory;
mod kustomization;
mod overrides;
mod plugin;
mod value_files;
mod words;

use base::{At, Diagnostic, Result, bail};
use engine::{Loaded, View};
use k8s::KubeVersion;
use serde::de::DeserializeOwned;
use stage::{Entry, File, HelmVersion, RelPath, Tree};
use yaml::{Node, Spanned};

use crate::application::{Application, Source};
use crate::spec::{TOOL_BLOCKS, Text, given};
use crate::variables::Variables;

const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// A source whose files are at hand.
struct Opened<'a> {
    application: &'a Application,
    source: &'a Source,
    /// The whole repository.
    tree: Tree,
    folder: Spanned<RelPath>,
    variables: Variables<'a>,
    view: &'a View,
}

pub fn load(application: &Application, source: &Source, view: &View) -> Result<Loaded> {
    let repository = &source.repository;
    let artifact = repository
        .open(&application.argocd, view)
        .at(&source.fields.repo_url.span)?;
    let folder = folder_of(source, &artifact.tree)?;
    let fields = overrides::applied(
        &source.node,
        &artifact.tree,
        &folder,
        &application.instance_name,
    )?;
    let mut opened = Opened {
        application,
        source,
        tree: artifact.tree.clone(),
        folder,
        variables: Variables::new(
            application,
            source,
            || repository.revision_of(&artifact, view),
            view,
        ),
        view,
    };
    let (tool, block) = opened.choose_tool(&fields)?;
    let loaded = match tool {
        "helm" => chart::load(&opened, &opened.read(block)?)?,
        "kustomize" => {
            let options = application.settings.get("kustomize.buildOptions");
            kustomization::load(&opened, opened.read(block)?, options)?
        }
        "directory" => directory::load(&opened, opened.read(block)?)?,
        _ => plugin::load(&mut opened, block.unwrap_or(&fields))?,
    };
    Ok(Loaded {
        source: Some(repository.describe()),
        revision: artifact.revision.clone(),
        root: Some(opened.tree.clone()),
        ..loaded
    })
}

/// Reads the files that a source takes from the Application's other, local sources.
///
/// It fails if their names cannot be known before this source is fetched.
pub fn read_referred(application: &Application, source: &Source, view: &View) -> Result<Vec<File>> {
    let Some(block) = source.node.get("helm") else {
        return Ok(Vec::new());
    };
    let variables = Variables::new(application, source, || None, view);
    value_files::read_referred(
        yaml::from_node_as::<chart::Fields>(block, yaml::Matching::Loose)?.paths(),
        application,
        &variables,
        view,
    )
}

fn folder_of(source: &Source, tree: &Tree) -> Result<Spanned<RelPath>> {
    let is_chart = !source.repository.location.chart.is_empty();
    let path = if is_chart {
        None
    } else {
        given(&source.fields.path)
    };
    let Some(path) = path else {
        let field = given(&source.fields.chart).unwrap_or(&source.fields.repo_url);
        return Ok(Spanned {
            value: RelPath::default(),
            span: field.span.clone(),
        });
    };
    let find = || {
        if path.starts_with('/') {
            bail!(
                "the path `{}` is absolute; write it from the repository's root",
                path.value
            );
        }
        let folder = RelPath::new(path)
            .map_err(|_| format!("the path `{}` leads outside the repository", path.value))?;
        match tree.entry(&folder)? {
            Some(Entry::Folder) => Ok(folder),
            Some(Entry::File(_)) => bail!("`{folder}` is a file, and `path` must name a folder"),
            None => bail!("the repository has no folder `{folder}`"),
        }
    };
    Ok(Spanned {
        value: find().at(&path.span)?,
        span: path.span.clone(),
    })
}

impl Opened<'_> {
    /// The tool, and its block if the source has one.
    fn choose_tool<'n>(&self, fields: &'n Node) -> Result<(&'static str, Option<&'n Node>)> {
        let mut blocks = TOOL_BLOCKS
            .into_iter()
            .filter_map(|tool| Some((tool, fields.get(tool).filter(|block| !block.is_null())?)));
        let (tool, block) = match (blocks.next(), blocks.next()) {
            (Some((one, _)), Some((other, block))) => {
                return Err(format!(
                    "a source may have `{one}` or `{other}`, but not both"
                ))
                .at(&block.span);
            }
            (Some((tool, block)), None) => (tool, Some(block)),
            (None, _) => (self.detect_tool()?, None),
        };
        let is_off =
            matches!(tool, "helm" | "kustomize") && !self.application.settings.enables(tool);
        Ok(if is_off {
            ("directory", None)
        } else {
            (tool, block)
        })
    }

    /// The last file by name that speaks for a tool decides, so a kustomization beats `Chart.yaml`.
    fn detect_tool(&self) -> Result<&'static str> {
        let settings = &self.application.settings;
        let tool_of = |name: &str| {
            let tool = match name {
                _ if KUSTOMIZATION_FILES.contains(&name) => "kustomize",
                _ if name.ends_with("Chart.yaml") => "helm",
                _ => return None,
            };
            settings.enables(tool).then_some(tool)
        };
        let files = self.tree.walk(&self.folder, &|name, is_folder| {
            is_folder || tool_of(name).is_none()
        })?;
        Ok(files
            .last()
            .and_then(|(name, _)| tool_of(name))
            .unwrap_or("directory"))
    }

    fn read<T: DeserializeOwned + Default>(&self, block: Option<&Node>) -> Result<T> {
        block.map_or_else(|| Ok(T::default()), |block| self.view.read(block))
    }

    /// `--helm-version` goes before the Helm that Argo CD comes with.
    fn helm_version(&self) -> HelmVersion {
        let given = self.view.config().helm_version;
        given.unwrap_or(self.application.settings.version.helm())
    }
}

/// What `kubeVersion` and `apiVersions` give in the place of the cluster's facts.
fn cluster_overrides(
    kube_version: Option<&Text>,
    api_versions: &[String],
) -> Result<helm::Overrides> {
    let parse = |text: &Text| {
        text.parse::<KubeVersion>()
            .map_err(Diagnostic::new)
            .at(&text.span)
    };
    Ok(helm::Overrides {
        kube_version: kube_version.map(parse).transpose()?,
        apis: (!api_versions.is_empty()).then(|| api_versions.to_vec()),
    })
}
