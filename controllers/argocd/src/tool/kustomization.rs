//! A source that kustomize builds.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{At, Diagnostic, Result, bail};
use engine::Loaded;
use helm::{HelmTemplate, Overrides};
use kustomize::{ArgoBuild, ArgoEdits};
use serde::Deserialize;
use stage::{Context, Discovery, FileSet, HelmVersion, Stage};
use yaml::{Node, Spanned};

use super::words::Words;
use super::{Opened, cluster_overrides};
use crate::spec::{Text, given};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Fields {
    name_prefix: Option<Text>,
    name_suffix: Option<Text>,
    namespace: Option<Text>,
    images: Vec<Text>,
    replicas: Vec<Replicas>,
    common_labels: BTreeMap<String, Text>,
    force_common_labels: bool,
    label_without_selector: bool,
    label_include_templates: bool,
    common_annotations: BTreeMap<String, Text>,
    force_common_annotations: bool,
    common_annotations_envsubst: bool,
    patches: Option<Node>,
    components: Vec<Text>,
    ignore_missing_components: bool,
    version: Option<Text>,
    kube_version: Option<Text>,
    api_versions: Vec<String>,
}

#[derive(Deserialize)]
struct Replicas {
    name: Text,
    /// A number, or a string that holds one.
    count: Node,
}

/// The options of `kustomize build` that bear on its output.
#[derive(Default)]
struct BuildOptions {
    lifts_load_restriction: bool,
    enables_helm: bool,
    has_own_helm: bool,
}

/// A build whose `helmCharts` know the destination's version and APIs.
struct Build {
    build: ArgoBuild,
    helm_version: HelmVersion,
    cluster: Arc<dyn Discovery>,
    overrides: Overrides,
}

pub(super) fn load(opened: &Opened, fields: Fields, options: Option<&Text>) -> Result<Loaded> {
    let Opened {
        application,
        folder,
        view,
        ..
    } = opened;
    if let Some(version) = given(&fields.version) {
        let settings = &application.settings;
        let mut keys = ["path", "version"]
            .iter()
            .map(|word| format!("kustomize.{word}.{}", version.value));
        if settings.are_known && keys.all(|key| settings.get(&key).is_none()) {
            return Err(format!(
                "argocd-cm has no `kustomize.path.{}`",
                version.value
            ))
            .at(&version.span);
        }
        let warning = Diagnostic::new("this is built as by kustomize 5.8, whatever `version` says");
        view.warn(warning.at(version.span.clone()));
    }
    let options = options
        .map(|text| BuildOptions::read(text).at(&text.span))
        .transpose()?
        .unwrap_or_default();
    let stage = Build {
        helm_version: opened.helm_version(),
        cluster: view.discovery(application.cluster.destination()),
        overrides: cluster_overrides(given(&fields.kube_version), &fields.api_versions)?,
        build: ArgoBuild {
            path: Spanned {
                value: folder.to_string(),
                span: folder.span.clone(),
            },
            edits: fields.into_edits(opened)?,
            restricts_loads: !options.lifts_load_restriction,
            chart_refusal: options.chart_refusal(),
        },
    };
    Ok(Loaded {
        name: Some("kustomize"),
        takes_values: false,
        ..Loaded::of(Arc::new(stage))
    })
}

impl Fields {
    fn into_edits(mut self, opened: &Opened) -> Result<ArgoEdits> {
        let mut expanded: Vec<_> = self.images.iter_mut().collect();
        expanded.extend(self.common_labels.values_mut());
        if self.common_annotations_envsubst {
            expanded.extend(self.common_annotations.values_mut());
        }
        for text in expanded {
            *text = opened.variables.expand(text)?;
        }
        let mut replicas = Vec::new();
        for Replicas { name, count } in self.replicas {
            let number = count.text().and_then(|text| text.parse().ok());
            replicas.push((
                name,
                number.ok_or_else(|| count.expected("a whole number"))?,
            ));
        }
        Ok(ArgoEdits {
            name_prefix: given(&self.name_prefix).cloned(),
            name_suffix: given(&self.name_suffix).cloned(),
            namespace: given(&self.namespace).cloned(),
            images: self.images,
            replicas,
            labels: self.common_labels,
            forces_labels: self.force_common_labels,
            labels_skip_selectors: self.label_without_selector,
            labels_include_templates: self.label_include_templates,
            annotations: self.common_annotations,
            forces_annotations: self.force_common_annotations,
            patches: self.patches,
            components: self.components,
            ignores_missing_components: self.ignore_missing_components,
        })
    }
}

impl BuildOptions {
    fn read(line: &str) -> Result<Self> {
        let mut options = Self::default();
        let mut words = Words::new(line);
        while let Some(option) = words.next_option() {
            match option {
                "--enable-helm" => options.enables_helm = words.is_on(),
                "--helm-command" => {
                    options.has_own_helm = words.value()?.rsplit('/').next() != Some("helm")
                }
                "--load-restrictor" | "--load_restrictor" => {
                    options.lifts_load_restriction = match words.value()? {
                        "LoadRestrictionsNone" | "none" => true,
                        "LoadRestrictionsRootOnly" | "rootOnly" => false,
                        other => bail!("kustomize has no load restrictor `{other}`"),
                    }
                }
                // Argo CD keeps no order.
                "--reorder" => _ = words.value()?,
                // A kustomization that uses a plugin is refused where it names it.
                "--enable-alpha-plugins" | "--enable-exec" | "--network" | "--helm-debug" => {}
                other => bail!("the option `{other}` of `kustomize build` is not supported"),
            }
        }
        Ok(options)
    }

    fn chart_refusal(&self) -> Option<Diagnostic> {
        if !self.enables_helm {
            let error = Diagnostic::new(
                "Argo CD builds `helmCharts` only with `--enable-helm` in argocd-cm's `kustomize.buildOptions`",
            );
            let help = "give argocd-cm with `-f`, \
                or pass `--argocd-setting kustomize.buildOptions=--enable-helm`";
            return Some(error.with_help(help));
        }
        self.has_own_helm.then(|| {
            "`--helm-command` names another program than Helm, which is not supported".into()
        })
    }
}

impl Stage for Build {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let build_stage =
            |_: &str, fields: &Node| Ok(Box::new(self.chart_stage(fields)?) as Box<dyn Stage>);
        let own = Context {
            values: Vec::new(),
            warnings: Default::default(),
            build_stage: &build_stage,
            ..*cx
        };
        let result = self.build.run(files, &own);
        cx.warnings
            .borrow_mut()
            .append(&mut own.warnings.into_inner());
        result
    }

    fn paths(&self, files: &FileSet) -> Vec<&str> {
        self.build.paths(files)
    }
}

impl Build {
    /// What an entry of `helmCharts` says of the cluster goes before what Argo CD says.
    fn chart_stage(&self, fields: &Node) -> Result<HelmTemplate> {
        let inner = |outer, key| fields.get(outer).and_then(|field| field.get(key));
        let version: Option<Text> = inner("kubernetesVersion", "version")
            .map(yaml::from_node)
            .transpose()?;
        let apis: Option<Vec<String>> = inner("kubernetesAPIs", "groupVersions")
            .map(yaml::from_node)
            .transpose()?;
        let own = cluster_overrides(version.as_ref(), &apis.unwrap_or_default())?;
        let overrides = Overrides {
            kube_version: own.kube_version.or(self.overrides.kube_version.clone()),
            apis: own.apis.or(self.overrides.apis.clone()),
        };
        Ok(
            HelmTemplate::from_app(fields, false, Some(self.helm_version))?
                .for_cluster(self.cluster.clone(), overrides),
        )
    }
}
