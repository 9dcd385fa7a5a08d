//! Chart.yaml, and the requirements.yaml of older charts.

use std::collections::{BTreeMap, HashSet};

use base::{Diagnostic, Result, Span};
use go::semver::Version;
use stage::File;
use yaml::{Node, Preset, Scalar};

use crate::loose::{Fields, list, string, string_map};

pub struct Metadata {
    pub api_version: String,
    pub name: String,
    pub version: String,
    pub chart_type: String,
    pub kube_version: String,
    /// Only Helm 2 reads these two.
    pub engine: String,
    pub tiller_version: String,
    /// The fields that only templates read, under their names in `.Chart`.
    pub texts: Vec<(&'static str, String)>,
    pub keywords: Vec<String>,
    pub sources: Vec<String>,
    /// Name, email and URL.
    pub maintainers: Vec<[String; 3]>,
    pub annotations: Option<BTreeMap<String, String>>,
    pub deprecated: bool,
    /// Helm treats an absent list and an empty one differently.
    pub dependencies: Option<Vec<Dependency>>,
    node: Node,
}

#[derive(Clone)]
pub struct Dependency {
    pub name: String,
    pub version: String,
    pub repository: String,
    pub condition: String,
    pub tags: Vec<String>,
    pub enabled: bool,
    pub imports: Vec<Import>,
    pub alias: String,
    pub span: Span,
}

/// Dotted paths. A parent of `.` is the top of the values.
#[derive(Clone)]
pub struct Import {
    pub child: String,
    pub parent: String,
}

impl Metadata {
    pub fn read(chart_yaml: &File, requirements: Option<&File>) -> Result<Self> {
        let parse = |file: &File| -> Result<_> { Ok(yaml::parse_first(&file.text()?)?) };
        let node = parse(chart_yaml)?.ok_or_else(|| format!("`{}` is empty", chart_yaml.name))?;
        let requirements = requirements.map(parse).transpose()?.flatten();
        let fields = Fields::of([&node].into_iter().chain(&requirements))?;
        let texts = [
            "AppVersion",
            "Condition",
            "Description",
            "Home",
            "Icon",
            "Tags",
        ];
        let maintainer = |node: &Node| {
            let fields = Fields::of([node])?;
            Ok([
                tidy(fields.get("name"))?,
                tidy(fields.get("email"))?,
                tidy(fields.get("url"))?,
            ])
        };
        let metadata = Self {
            api_version: Some(string(fields.get("apiVersion"))?)
                .filter(|given| !given.is_empty())
                .unwrap_or("v1".into()),
            name: tidy(fields.get("name"))?,
            version: string(fields.get("version"))?,
            chart_type: string(fields.get("type"))?,
            kube_version: tidy(fields.get("kubeVersion"))?,
            engine: tidy(fields.get("engine")).unwrap_or_default(),
            tiller_version: tidy(fields.get("tillerVersion")).unwrap_or_default(),
            texts: texts
                .into_iter()
                .map(|name| Ok((name, tidy(fields.get(name))?)))
                .collect::<Result<_>>()?,
            keywords: list(fields.get("keywords"), |node| tidy(Some(node)))?,
            sources: list(fields.get("sources"), |node| tidy(Some(node)))?,
            maintainers: list(fields.get("maintainers"), maintainer)?,
            annotations: fields.get("annotations").map(string_map).transpose()?,
            deprecated: fields
                .get("deprecated")
                .map_or(Ok(false), yaml::from_node)?,
            dependencies: fields
                .get("dependencies")
                .map(|node| list(Some(node), Dependency::read))
                .transpose()?,
            node: node.clone(),
        };
        metadata.validate().map(|()| metadata)
    }

    fn validate(&self) -> Result<()> {
        if matches!(self.name.as_str(), "" | "." | "..") || self.name.contains('/') {
            return Err(self.error("name", "the chart needs a `name`, without slashes"));
        } else if Version::parse(&self.version).is_none() {
            return Err(self.error(
                "version",
                "the chart needs a semantic `version`, such as 1.2.3",
            ));
        } else if !matches!(self.chart_type.as_str(), "" | "application" | "library") {
            return Err(self.error(
                "type",
                "a chart's `type` must be `application` or `library`",
            ));
        }
        let mut names = HashSet::new();
        for dependency in self.dependencies.iter().flatten() {
            let error = |message: String| Err(Diagnostic::new(message).at(dependency.span.clone()));
            if !dependency
                .alias
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
            {
                return error("an alias may hold only letters, digits, `-` and `_`".into());
            } else if !names.insert(dependency.used_name()) {
                return error(format!(
                    "two dependencies have the name or alias `{}`",
                    dependency.used_name()
                ));
            }
        }
        Ok(())
    }

    pub fn is_library(&self) -> bool {
        self.chart_type == "library"
    }

    /// Points at a field of Chart.yaml.
    pub fn error(&self, field: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.node.get(field).unwrap_or(&self.node).span.clone())
    }
}

impl Dependency {
    pub fn read(node: &Node) -> Result<Self> {
        if !node.is_map() {
            return Err(node.expected("a dependency"));
        }
        let fields = Fields::of([node])?;
        Ok(Self {
            name: tidy(fields.get("name"))?,
            version: tidy(fields.get("version"))?,
            repository: tidy(fields.get("repository"))?,
            condition: tidy(fields.get("condition"))?,
            tags: list(fields.get("tags"), |node| tidy(Some(node)))?,
            enabled: fields.get("enabled").map_or(Ok(false), yaml::from_node)?,
            imports: list(fields.get("import-values"), Import::read)?
                .into_iter()
                .flatten()
                .collect(),
            alias: string(fields.get("alias"))?,
            span: node.span.clone(),
        })
    }

    pub fn used_name(&self) -> &str {
        if self.alias.is_empty() {
            &self.name
        } else {
            &self.alias
        }
    }
}

impl Import {
    /// A bare name stands for that part of the subchart's `exports`. Helm skips other kinds of entry.
    fn read(node: &Node) -> Result<Option<Self>> {
        if let Some(Scalar::Str(name)) = node.scalar(&Preset::KUBERNETES)? {
            return Ok(Some(Self {
                child: format!("exports.{name}"),
                parent: ".".into(),
            }));
        }
        let path = |key| {
            node.get(key)
                .filter(|path| !path.is_null())
                .map_or(Ok("<nil>".into()), |path| string(Some(path)))
        };
        node.is_map()
            .then(|| {
                Ok(Self {
                    child: path("child")?,
                    parent: path("parent")?,
                })
            })
            .transpose()
    }
}

/// Helm turns line breaks into spaces, and drops what cannot be printed.
fn tidy(node: Option<&Node>) -> Result<String> {
    let spaced = |c: char| if c.is_whitespace() { ' ' } else { c };
    Ok(string(node)?
        .chars()
        .map(spaced)
        .filter(|&c| go::unicode::is_print(c))
        .collect())
}
