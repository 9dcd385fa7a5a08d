//! A source that Helm renders, as by `helm template --include-crds`.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{At, Diagnostic, Origins, Result, Source, bail};
use engine::{Loaded, View, parse_set};
use helm::{Chart, Install, Needed, Printed};
use serde::Deserialize;
use serde::de::IgnoredAny;
use stage::{Assignment, RelPath, Setting, Values};
use yaml::{Node, Spanned};

use super::{Opened, cluster_overrides, value_files};
use crate::repository::{Location, Repository};
use crate::spec::{Text, given};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Fields {
    pub value_files: Vec<Text>,
    pub ignore_missing_value_files: bool,
    values: Option<Text>,
    values_object: Option<Node>,
    pub parameters: Vec<Parameter>,
    file_parameters: Vec<FileParameter>,
    pub release_name: Option<Text>,
    pub namespace: String,
    kube_version: Option<Text>,
    api_versions: Vec<String>,
    pub skip_crds: bool,
    pub skip_tests: bool,
    pub skip_schema_validation: bool,
    version: Option<Text>,
    /// A login is sent only to the server that its Secret names.
    _pass_credentials: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Parameter {
    pub name: Text,
    pub value: Option<Text>,
    #[serde(default)]
    pub force_string: bool,
}

#[derive(Deserialize)]
struct FileParameter {
    name: Text,
    path: Text,
}

pub(super) fn load(opened: &Opened, fields: &Fields) -> Result<Loaded> {
    let Opened {
        application, view, ..
    } = opened;
    if let Some(version) =
        given(&fields.version).filter(|version| !matches!(version.as_str(), "v3" | "v4"))
    {
        return Err("expected `v3` or `v4`").at(&version.span);
    }
    let name = given(&fields.release_name).unwrap_or(&application.name);
    if name.contains("{{") {
        return Err("a `releaseName` with template actions is not supported").at(&name.span);
    }
    let namespace = [&fields.namespace, &application.namespace]
        .into_iter()
        .find(|given| !given.is_empty());
    let chart = open_chart(opened).at(&opened.folder.span)?;
    let install = Install {
        helm_version: Some(opened.helm_version()),
        checks_schema: !fields.skip_schema_validation,
        printed: Printed {
            crds: !fields.skip_crds,
            hooks: true,
            tests: (!fields.skip_tests).then(Vec::new),
        },
        cluster: Some(view.discovery(application.cluster.destination())),
        overrides: cluster_overrides(given(&fields.kube_version), &fields.api_versions)?,
        ..Install::new(
            chart,
            name.clone(),
            namespace.map_or("default", String::as_str),
            false,
        )
    };
    Ok(Loaded {
        name: Some("helm"),
        version: Some(install.describe_chart()),
        values: fields.all_values(opened)?,
        ..Loaded::of(Arc::new(install))
    })
}

impl Fields {
    /// The paths of all the files that it names.
    pub fn paths(&self) -> impl Iterator<Item = &Text> {
        self.value_files
            .iter()
            .chain(self.file_parameters.iter().map(|parameter| &parameter.path))
    }

    /// The one that wins comes last.
    fn all_values(&self, opened: &Opened) -> Result<Vec<Values>> {
        let files =
            value_files::listed(&self.value_files, self.ignore_missing_value_files, opened)?;
        let mut values: Vec<_> = files.into_iter().map(Values::File).collect();
        values.extend(self.inline_values(opened.view));
        for is_string in [false, true] {
            let of_class = self
                .parameters
                .iter()
                .filter(|parameter| parameter.force_string == is_string);
            let by_name: BTreeMap<_, _> = of_class
                .map(|parameter| (parameter.name.as_str(), parameter))
                .collect();
            for Parameter { name, value, .. } in by_name.into_values() {
                let empty = Spanned {
                    value: String::new(),
                    span: name.span.clone(),
                };
                let value = opened.variables.expand(value.as_ref().unwrap_or(&empty))?;
                for assignment in assignments(name, &with_commas_escaped(&value), !is_string)? {
                    values.push(Values::Assignment(Assignment {
                        span: value.span.clone(),
                        ..assignment
                    }));
                }
            }
        }
        for FileParameter { name, path } in &self.file_parameters {
            let text = value_files::named(path, opened)?;
            for assignment in assignments(name, "", false)? {
                values.push(Values::Assignment(Assignment {
                    path: assignment.path,
                    value: Setting::Str(String::from_utf8_lossy(text.bytes()).into()),
                    span: text.span(0..text.bytes().len()),
                }));
            }
        }
        Ok(values)
    }

    fn inline_values(&self, view: &View) -> Option<Values> {
        let text = given(&self.values);
        let Some(object) = self
            .values_object
            .as_ref()
            .filter(|object| !object.is_null())
        else {
            let Spanned { value, span } = text?;
            return Some(Values::File(Source::generated(
                "values",
                value.clone(),
                sets::origins_of(value, span),
            )));
        };
        if let Some(text) = text {
            view.warn(
                Diagnostic::new("Argo CD ignores `values` beside a `valuesObject`")
                    .at(text.span.clone()),
            );
        }
        Some(Values::Inline(object.clone()))
    }
}

fn assignments(name: &Text, value: &str, is_typed: bool) -> Result<Vec<Assignment>> {
    let argument = Source::generated(
        "the parameter",
        format!("{}={value}", name.value),
        Origins::NONE,
    );
    parse_set(&argument, is_typed).map_err(|error| {
        Diagnostic::new(&error.message)
            .prefixed("Helm cannot read this parameter")
            .at(name.span.clone())
    })
}

/// A value in braces is left as it is, so that Helm reads it as a list.
fn with_commas_escaped(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.into();
    }
    let mut escaped = String::new();
    for next in value.chars() {
        if next == ',' && !escaped.ends_with('\\') {
            escaped.push('\\');
        }
        escaped.push(next);
    }
    escaped
}

/// The chart with its dependencies, which Argo CD fetches only if one is missing from `charts/`.
fn open_chart(opened: &Opened) -> Result<Arc<Chart>> {
    let argocd = &opened.application.argocd;
    let repository = &opened.source.repository;
    let folder = &opened.folder.value;
    let key = (repository.key(opened.view), folder.clone());
    argocd.charts.get(key, opened.view, |view| {
        let tree = repository.open(argocd, view)?.tree;
        let mut chart = Chart::open(&tree, folder)?;
        chart.build_dependencies(|needed| {
            needed.local(&tree, folder).unwrap_or_else(|| {
                let tree = remote_dependency(needed, repository, view)?
                    .open(argocd, view)?
                    .tree;
                Ok(Chart::open(&tree, &RelPath::default())?.into())
            })
        })?;
        Ok(chart.into())
    })
}

fn remote_dependency(needed: &Needed, of_chart: &Repository, view: &View) -> Result<Repository> {
    let listed = &needed.repository;
    let url = match needed.repository_name() {
        Some(name) => of_chart
            .logins
            .url_of(name, view)?
            .ok_or_else(|| format!("no repository Secret has the name `{name}`"))?,
        None if listed.contains("://") => listed.clone(),
        None => bail!("it is not in `charts/`, and its `repository` is no URL"),
    };
    let revision = if needed.version.is_empty() {
        "*"
    } else {
        &needed.version
    };
    Ok(Repository {
        location: Location {
            url,
            chart: needed.name.clone(),
            revision: revision.into(),
            ..Location::default()
        },
        logins: of_chart.logins.clone(),
        name: k8s::Identity::default(),
    })
}
