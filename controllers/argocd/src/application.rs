//! Plans an Application: one step for each source that prints objects.

use std::sync::Arc;

use base::{At, Diagnostic, Result, did_you_mean};
use engine::{Pipeline, Step, View};
use k8s::{Identity, Object};
use sources::is_same_url;
use stage::File;
use yaml::{Node, Spanned};

use crate::clusters::Cluster;
use crate::logins::Logins;
use crate::repository::{Location, Repository};
use crate::rules::SyncRules;
use crate::settings::Settings;
use crate::spec::{self, SourceFields, Sources, Spec, Text, given};
use crate::{ArgoCd, names_no_namespace, tool};

pub struct Application {
    pub argocd: ArgoCd,
    pub id: Identity,
    pub name: Text,
    /// What Argo CD calls it. Outside Argo CD's own namespace, that is `NAMESPACE_NAME`.
    pub instance_name: String,
    pub project: String,
    /// The destination's namespace.
    pub namespace: String,
    pub cluster: Cluster,
    pub settings: Settings,
    pub sources: Vec<Source>,
    /// Whether it has `sources`, in which a path that starts with `$` names another source.
    pub has_several_sources: bool,
}

pub struct Source {
    pub fields: SourceFields,
    /// All of its fields, before any override file.
    pub node: Node,
    pub repository: Repository,
}

pub fn plan(object: &Object, argocd: &ArgoCd, view: &View) -> Result<Pipeline> {
    let spec: Spanned<Spec> = view.read_spec(object)?;
    let application = Arc::new(Application::read(object, &spec, argocd, view)?);
    let rules = SyncRules::new(&application, object, &spec, view)?;
    let mut steps = Vec::new();
    for (place, source) in application.sources.iter().enumerate() {
        if !source.is_rendered() {
            continue;
        }
        let application = application.clone();
        let is_first = steps.is_empty();
        let load = move |view: &View| {
            if is_first && application.has_several_sources {
                application.read_ahead(view);
            }
            tool::load(&application, &application.sources[place], view)
        };
        steps.push(Step::loading("source", load).with_values(Vec::new()));
    }
    Ok(Pipeline {
        destination: application.cluster.destination(),
        ..Pipeline::new(Vec::new(), steps, rules)
    })
}

impl Application {
    fn read(object: &Object, spec: &Spanned<Spec>, argocd: &ArgoCd, view: &View) -> Result<Self> {
        let id = object.id.clone();
        let settings = Settings::of(object, &argocd.options, view)?;
        let is_at_home = id.namespace == settings.namespace
            || names_no_namespace(object) && id.namespace == argocd.options.usual_namespace();
        let logins = Logins {
            namespace: settings.namespace.clone(),
            project: spec.project.clone(),
        };
        let listed = Sources::of(object);
        let mut sources = Vec::new();
        for node in listed.nodes() {
            let node = match listed {
                Sources::One(_) => spec::without_empty_blocks(node)?,
                _ => node.clone(),
            };
            sources.push(Source::read(node, &listed, &id, &logins, view)?);
        }
        if sources.is_empty() {
            return Err("the Application has neither a `source` nor `sources`").at(&spec.span);
        }
        check_refs(&sources)?;
        let name = object
            .node
            .get("metadata")
            .and_then(|metadata| metadata.get("name"));
        Ok(Self {
            argocd: argocd.clone(),
            name: Spanned {
                value: id.name.clone(),
                span: name.unwrap_or(&object.node).span.clone(),
            },
            instance_name: if is_at_home {
                id.name.clone()
            } else {
                format!("{}_{}", id.namespace, id.name)
            },
            project: spec.project.clone(),
            namespace: spec.destination.namespace.clone(),
            cluster: Cluster::of(&spec.destination, &settings, argocd, view)?,
            has_several_sources: matches!(listed, Sources::Several(_)),
            id,
            settings,
            sources,
        })
    }

    /// The git source that `$name` stands for.
    pub fn referred(&self, name: &str) -> Result<&Source> {
        let refs = || {
            self.sources
                .iter()
                .filter_map(|source| Some((given(&source.fields.r#ref)?, source)))
        };
        match refs().find(|(own, _)| own.value == name) {
            Some((_, source)) if source.repository.location.is_git() => Ok(source),
            Some(_) => Err(format!(
                "`${name}` must be a git repository, and not a chart or an OCI artifact"
            )
            .into()),
            None => {
                let nearest = did_you_mean(name, refs().map(|(own, _)| own.as_str()));
                Err(Diagnostic::new(format!("no source has `ref: {name}`"))
                    .with_optional_help(nearest))
            }
        }
    }

    /// A diff puts off a render at its first fetch, so by then it must know which local files bear on the render.
    ///
    /// A failure is left for the step that needs the files to report.
    fn read_ahead(&self, view: &View) {
        let local: Vec<_> = self
            .sources
            .iter()
            .filter(|source| source.repository.is_local(view))
            .collect();
        if let Some(source) = local.iter().find(|source| source.is_rendered()) {
            _ = source.repository.open(&self.argocd, view);
            return;
        }
        // An Application that the chart prints could read any file, so such a chart is always rendered.
        let is_plain = |file: &File| {
            file.bytes()
                .is_ok_and(|values| !spec::may_give_application(&values))
        };
        let reads_plain_values = |source| {
            tool::read_referred(self, source, view).is_ok_and(|files| files.iter().all(is_plain))
        };
        if !local.is_empty() && self.sources.iter().all(reads_plain_values) {
            view.set_read_ahead();
        }
    }
}

impl Source {
    fn read(
        node: Node,
        listed: &Sources,
        owner: &Identity,
        logins: &Logins,
        view: &View,
    ) -> Result<Self> {
        let fields: SourceFields = view.read(&node)?;
        let url = &fields.repo_url;
        if url.is_empty() {
            return Err("`repoURL` is empty").at(&url.span);
        }
        let chart = if url.starts_with("oci://") {
            None
        } else {
            given(&fields.chart)
        };
        let location = Location {
            url: url.value.clone(),
            chart: chart.map_or("", |chart| chart).into(),
            revision: fields.target_revision.clone(),
            tag_prefix: fields.tag_prefix.clone(),
        };
        if let Some(chart) = chart
            && location.revision.is_empty()
        {
            return Err("a chart needs a `targetRevision`").at(&chart.span);
        }
        let is_main = listed.main_url().is_some_and(|main| is_same_url(main, url));
        let repository = Repository {
            location,
            logins: logins.clone(),
            name: if is_main {
                owner.clone()
            } else {
                owner.only_kind()
            },
        };
        let source = Self {
            fields,
            node,
            repository,
        };
        let is_referred =
            matches!(listed, Sources::Several(_)) && given(&source.fields.r#ref).is_some();
        if !source.is_rendered() && !is_referred {
            return Err("this source needs a `path` or a `chart`").at(&source.node.span);
        }
        Ok(source)
    }

    fn is_rendered(&self) -> bool {
        given(&self.fields.path)
            .or(given(&self.fields.chart))
            .is_some()
    }
}

fn check_refs(sources: &[Source]) -> Result<()> {
    let mut seen = Vec::new();
    for name in sources
        .iter()
        .filter_map(|source| given(&source.fields.r#ref))
    {
        if !name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
        {
            return Err("a `ref` may hold only letters, digits, `_` and `-`").at(&name.span);
        } else if seen.contains(&name.as_str()) {
            return Err(format!("two sources have `ref: {}`", name.value)).at(&name.span);
        }
        seen.push(name);
    }
    Ok(())
}
