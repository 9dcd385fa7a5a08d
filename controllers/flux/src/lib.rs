//! Flux's kinds: HelmReleases and Kustomizations, and the sources that they read.

mod bootstrap;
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
use yaml::Node;

pub use fields::{CommonMetadata, Text, one_of, owner_labels};
pub use kinds::{BUCKET, GIT_REPOSITORY, KUSTOMIZATION, OCI_REPOSITORY};
pub use rules::listed_in_status;
pub use versions::{Features, FluxVersion, Gate};

/// What the objects of a run say of the Flux that is installed.
pub type InstalledFeatures = fn(&View) -> Result<Features>;

/// Cheap to clone. Its pipelines share each source and each parsed chart.
#[derive(Clone)]
pub struct Flux {
    of_flags: Arc<Features>,
    installed: InstalledFeatures,
    artifacts: Arc<Shared<Identity, Artifact>>,
    charts: Arc<Shared<helm_chart::ChartKey, helm_chart::Opened>>,
}

impl Flux {
    pub fn new(of_flags: Features, installed: InstalledFeatures) -> Self {
        Self {
            of_flags: Arc::new(of_flags),
            installed,
            artifacts: Arc::default(),
            charts: Arc::default(),
        }
    }

    fn features(&self, view: &View) -> Result<Features> {
        let mut features = (self.installed)(view)?;
        features.version = self.of_flags.version.or(features.version);
        if features.version.is_none() {
            features.version = bootstrap::version(view);
        }
        features.gates.extend(self.of_flags.gates.iter().cloned());
        Ok(features)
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

    fn built_of(&self, name: &str, content: &Node) -> Option<Vec<String>> {
        kustomize::FILE_NAMES
            .contains(&name)
            .then(|| bootstrap::listed_paths(content))
    }

    fn root_folder<'d>(&self, document: &'d Node) -> Option<&'d str> {
        bootstrap::root_folder(document)
    }

    fn tags(&self, object: &Object) -> Vec<String> {
        Vec::from_iter(bootstrap::tag(object).map(Into::into))
    }

    fn plan_build(&self, folder: &Path, view: &View) -> Result<Pipeline> {
        built_folder::plan(folder, view)
    }
}
