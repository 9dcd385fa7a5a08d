//! Flux's kinds: HelmReleases and Kustomizations, and the sources that they read.

mod built_folder;
mod drift;
mod edits;
mod fields;
mod helm_chart;
mod helm_release;
mod key_values;
mod kinds;
mod kustomization;
mod links;
mod rules;
mod source;
mod unsubstituted;
mod versions;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use engine::{Controller, KindInfo, Links, Pipeline, Shared, View};
use k8s::{Identity, Object};
use sources::{Artifact, SourceUse};
use vfs::FileSystem;

pub use versions::{Features, FluxVersion, Gate};

/// Cheap to clone. Its pipelines share each source and each parsed chart.
#[derive(Clone)]
pub struct Flux {
    features: Arc<Features>,
    artifacts: Arc<Shared<Identity, Artifact>>,
    charts: Arc<Shared<helm_chart::ChartKey, helm_chart::Opened>>,
}

impl Flux {
    pub fn new(features: Features) -> Self {
        Self {
            features: Arc::new(features),
            artifacts: Arc::default(),
            charts: Arc::default(),
        }
    }
}

impl Controller for Flux {
    fn kinds(&self) -> &'static [KindInfo] {
        kinds::ALL
    }

    fn groups(&self) -> &'static [&'static str] {
        kinds::GROUPS
    }

    fn plan(&self, object: &Object, view: &View) -> Result<Pipeline> {
        if kinds::HELM_RELEASE.is_kind_of(&object.id) {
            helm_release::plan(object, self, view)
        } else if kinds::HELM_CHART.is_kind_of(&object.id) {
            helm_chart::plan(object, self)
        } else {
            kustomization::plan(object, self, view)
        }
    }

    fn links(&self, object: &Object) -> Links {
        links::links(object)
    }

    fn sources(
        &self,
        object: &Object,
        find: &dyn Fn(&Identity) -> Option<Object>,
    ) -> Vec<SourceUse> {
        Vec::from_iter(links::source_use(object, find))
    }

    fn build_file(&self, files: &FileSystem, folder: &Path) -> Option<PathBuf> {
        kustomize::kustomization_file(files, folder)
    }

    fn plan_build(&self, folder: &Path, view: &View) -> Result<Pipeline> {
        built_folder::plan(folder, view)
    }
}
