//! Argo CD's kinds.
//!
//! An [`application`] has one step for each of its sources. That step opens the source's [`repository`], learns from
//! its files which [`tool`] renders it, and adds what that tool prints to the stream. The [`rules`] say what a sync
//! applies of it all. The [`settings`] of argocd-cm bear on each of these.

mod application;
mod clusters;
mod differences;
mod exclusions;
mod globs;
mod hooks;
mod logins;
mod options;
mod repository;
mod rules;
mod set;
mod settings;
mod spec;
mod tool;
mod tracking;
mod variables;

use std::sync::Arc;

use base::{Diagnostic, Result};
use engine::{Controller, KindInfo, Pipeline, Role, Shared, View};
use k8s::{Identity, Object};
use sources::{Artifact, SourceUse};
use stage::RelPath;

pub use options::{Options, PluginStandIn, Version};
use repository::RepositoryKey;
pub use set::GivenParameters;

const API_VERSIONS: &[&str] = &["argoproj.io/v1alpha1"];

const APPLICATION: KindInfo = KindInfo {
    is_followed: true,
    applies_folders: true,
    prints_few_inputs: true,
    holds_sources: true,
    ..KindInfo::new(
        Role::Producer,
        "Application",
        API_VERSIONS,
        &["application", "applications", "app", "apps"],
    )
};

const APPLICATION_SET: KindInfo = KindInfo {
    is_followed: true,
    is_set: true,
    ..KindInfo::new(
        Role::Producer,
        "ApplicationSet",
        API_VERSIONS,
        &["applicationset", "applicationsets", "appset", "appsets"],
    )
};

/// Cheap to clone. Its pipelines share each repository and each parsed chart.
#[derive(Clone)]
pub struct ArgoCd {
    options: Arc<Options>,
    artifacts: Arc<Shared<RepositoryKey, Artifact>>,
    charts: Arc<Shared<(RepositoryKey, RelPath), Arc<helm::Chart>>>,
    clusters: Arc<Shared<String, Arc<[clusters::Cluster]>>>,
}

impl ArgoCd {
    pub fn new(options: Options) -> Self {
        Self {
            options: Arc::new(options),
            artifacts: Arc::default(),
            charts: Arc::default(),
            clusters: Arc::default(),
        }
    }
}

impl Controller for ArgoCd {
    fn kinds(&self) -> &'static [KindInfo] {
        &[APPLICATION, APPLICATION_SET]
    }

    fn plan(&self, object: &Object, view: &View) -> Result<Pipeline> {
        if APPLICATION_SET.is_kind_of(&object.id) {
            return set::plan(object, self, view);
        }
        application::plan(object, self, view)
    }

    fn role(&self, object: &Object) -> Option<Role> {
        let is_application = APPLICATION.is_kind_of(&object.id);
        (is_application && spec::has_only_charts(object)).then_some(Role::Chart)
    }

    fn tags(&self, object: &Object) -> Vec<String> {
        let mut tags = clusters::tags(object);
        tags.extend(
            settings::tag(object)
                .or_else(|| logins::tag(object))
                .map(Into::into),
        );
        tags
    }

    fn sources(&self, object: &Object, _: &dyn Fn(&Identity) -> Option<Object>) -> Vec<SourceUse> {
        if APPLICATION_SET.is_kind_of(&object.id) {
            return set::source_uses(object);
        }
        Vec::from_iter(spec::source_use(object))
    }

    /// Such an object is meant for Argo CD's own namespace, and may well print itself there.
    fn narrow(&self, chosen: &[&Object], _: &mut Vec<Diagnostic>) -> Vec<(usize, Identity)> {
        let placed = |object: &&Object| {
            let mut id = object.id.clone();
            if names_no_namespace(object) && matches!(id.namespace.as_str(), "" | "default") {
                id.namespace = self.options.usual_namespace().into();
            }
            id
        };
        chosen.iter().map(placed).enumerate().collect()
    }
}

fn names_no_namespace(object: &Object) -> bool {
    object.node.text_at(&["metadata", "namespace"]).is_empty()
}
