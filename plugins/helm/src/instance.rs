//! A chart as one render uses it: under its alias, with only its enabled subcharts, and with the
//! values that it imports from them.

use base::{At, Diagnostic, Result, bail};
use go::semver::{Range, Version};
use gotemplate::{Map, Value};
use stage::Context;
use yaml::Document;

use crate::chart::{Chart, Dependency, Metadata};
use crate::dialect::Dialect;
use crate::values::{self, NullRule, at_path, coalesce, fill_table};

/// Aliases of aliases multiply.
const MAX_INSTANCES: usize = 10_000;

#[derive(Clone)]
pub struct Instance<'c> {
    pub chart: &'c Chart,
    pub name: String,
    pub version: &'c str,
    pub defaults: Map,
    /// Where the defaults were read.
    pub files: &'c [Document],
    pub dependencies: Option<Vec<Dependency>>,
    pub children: Vec<Instance<'c>>,
}

struct Resolver<'a> {
    dialect: &'a Dialect,
    cx: &'a Context<'a>,
    instances: usize,
}

impl<'c> Instance<'c> {
    /// With everything that is in `charts/`, under its own name.
    pub fn whole(
        chart: &'c Chart,
        files: &'c [Document],
        documents: usize,
        recording: bool,
    ) -> Result<Self> {
        let defaults = Map::default();
        values::merge_file(&defaults, files, recording)?;
        let children = chart.subcharts.iter().map(|subchart| {
            Self::whole(
                subchart,
                subchart.first_values(documents),
                documents,
                recording,
            )
        });
        let Metadata {
            name,
            version,
            dependencies,
            ..
        } = &chart.metadata;
        let (name, dependencies) = (name.clone(), dependencies.clone());
        Ok(Self {
            chart,
            name,
            version,
            defaults,
            files,
            dependencies,
            children: children.collect::<Result<_>>()?,
        })
    }

    /// Applies aliases, conditions, tags and imports.
    pub fn resolve(&mut self, given: &Map, dialect: &Dialect, cx: &Context) -> Result<()> {
        Resolver {
            dialect,
            cx,
            instances: 0,
        }
        .choose_subcharts(self, given, "")?;
        self.import_values(cx)
    }

    /// Visits each chart before its subcharts, with the path that its files have in `# Source:`.
    pub fn visit<'s>(
        &'s self,
        parent: &str,
        visitor: &mut dyn FnMut(&'s Self, &str) -> Result<()>,
    ) -> Result<()> {
        let path = self.path(parent);
        visitor(self, &path)?;
        self.children
            .iter()
            .try_for_each(|child| child.visit(&path, visitor))
    }

    pub fn path(&self, parent: &str) -> String {
        if parent.is_empty() {
            self.name.clone()
        } else {
            format!("{parent}/charts/{}", self.name)
        }
    }

    fn satisfies(&self, dependency: &Dependency) -> bool {
        let versions =
            || Range::parse(&dependency.version).zip(Version::parse(&self.chart.metadata.version));
        self.name == dependency.name
            && versions().is_some_and(|(range, version)| range.contains(&version))
    }

    /// From here on a chart's defaults include those of its subcharts. Its own win over imported ones,
    /// and an earlier import over a later one.
    fn import_values(&mut self, cx: &Context) -> Result<()> {
        self.children
            .iter_mut()
            .try_for_each(|child| child.import_values(cx))?;
        let Some(dependencies) = &self.dependencies else {
            return Ok(());
        };
        let (defaults, imported) = (
            coalesce(self, &Map::default(), NullRule::Keep)?,
            Map::default(),
        );
        for dependency in dependencies {
            for import in &dependency.imports {
                let Some(Value::Map(table)) =
                    at_path(&defaults, &format!("{}.{}", dependency.name, import.child))
                else {
                    let message = format!(
                        "`{}` has no map `{}` to import",
                        dependency.name, import.child
                    );
                    cx.warn(Diagnostic::new(message).at(dependency.span.clone()));
                    continue;
                };
                let keys = import.parent.rsplit('.').filter(|_| import.parent != ".");
                let placed = keys.fold(table, |inner, key| Map::from_iter([(key, inner.into())]));
                fill_table(&imported, &placed, NullRule::Keep).at(&dependency.span)?;
            }
        }
        self.defaults = if imported.is_empty() {
            defaults
        } else {
            defaults.deep_copy()?
        };
        fill_table(&self.defaults, &imported, NullRule::Keep)
    }
}

impl Resolver<'_> {
    /// `values` are those of the top chart, in which this one's lie under `prefix`.
    /// A chart that lists no dependencies is taken whole, with everything below it.
    fn choose_subcharts(
        &mut self,
        instance: &mut Instance,
        values: &Map,
        prefix: &str,
    ) -> Result<()> {
        let Some(mut dependencies) = instance.dependencies.take() else {
            return Ok(());
        };
        let stored = std::mem::take(&mut instance.children);
        let is_unlisted = |child: &&Instance| {
            !dependencies
                .iter()
                .any(|dependency| child.satisfies(dependency))
        };
        instance
            .children
            .extend(stored.iter().filter(is_unlisted).cloned());
        for dependency in &mut dependencies {
            let chosen = stored.iter().find(|child| child.satisfies(dependency));
            dependency.name = dependency.used_name().to_owned();
            instance.children.extend(chosen.map(|child| Instance {
                name: dependency.name.clone(),
                ..child.clone()
            }));
        }
        self.instances += instance.children.len();
        if self.instances > MAX_INSTANCES {
            bail!("the chart's aliases make more than {MAX_INSTANCES} subcharts");
        }

        let values = coalesce(instance, values, self.dialect.null_rule)?;
        for dependency in &mut dependencies {
            dependency.enabled = self
                .by_condition(dependency, &values, prefix)
                .unwrap_or_else(|| by_tags(dependency, &values));
        }
        instance.children.retain(|child| {
            !dependencies
                .iter()
                .any(|listed| !listed.enabled && listed.name == child.name)
        });
        dependencies.retain(|dependency| dependency.enabled);
        instance.dependencies = Some(dependencies).filter(|left| !left.is_empty());
        instance.children.iter_mut().try_for_each(|child| {
            let prefix = format!("{prefix}{}.", child.name);
            self.choose_subcharts(child, &values, &prefix)
        })
    }

    /// The first of the comma-separated paths that leads to a boolean decides.
    fn by_condition(&self, dependency: &Dependency, values: &Map, prefix: &str) -> Option<bool> {
        let mut paths = dependency
            .condition
            .trim()
            .split(',')
            .filter(|path| !path.is_empty());
        paths.find_map(|path| match at_path(values, &format!("{prefix}{path}"))? {
            Value::Bool(enabled) => Some(enabled),
            Value::Map(_) | Value::Nil => None,
            other => {
                let message = format!(
                    "the condition `{path}` is {}, not a boolean, so it is ignored",
                    other.describe()
                );
                self.cx
                    .warn(Diagnostic::new(message).at(dependency.span.clone()));
                None
            }
        })
    }
}

/// Disabled only if some tag is false and none is true.
fn by_tags(dependency: &Dependency, values: &Map) -> bool {
    let Some(Value::Map(tags)) = values.get(&"tags".into()) else {
        return true;
    };
    let is = |wanted| {
        dependency.tags.iter().any(
            |tag| matches!(tags.get(&tag.as_str().into()), Some(Value::Bool(set)) if set == wanted),
        )
    };
    is(true) || !is(false)
}
