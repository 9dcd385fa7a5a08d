//! kapp-controller's kinds. A Package, a PackageInstall and a PackageRepository each become an App first.

mod app;
mod app_fetch;
mod app_schema;
mod downward;
mod fetch_fields;
mod implied_app;
mod implied_chart;
mod inventory;
mod kapp;
mod package;
mod package_choice;
mod values;

use base::{Diagnostic, Result};
use engine::{Controller, Implied, KindInfo, Links, Pipeline, Role, Tools, View};
use k8s::{Identity, Object};
use sources::SourceUse;
use stage::World;
use vfs::FileSystem;

pub use app_schema::app_schema;
pub use implied_app::ImpliedApp;

const APP: KindInfo = followed(
    Role::Producer,
    "App",
    &["kappctrl.k14s.io/v1alpha1"],
    &["app", "apps"],
);
const PACKAGE_INSTALL: KindInfo = followed(
    Role::Chart,
    "PackageInstall",
    &["packaging.carvel.dev/v1alpha1"],
    &["packageinstall", "packageinstalls", "pkgi"],
);
const PACKAGE: KindInfo = KindInfo {
    is_followed: false,
    precedence: 1,
    alias_field: Some("refName"),
    ..followed(
        Role::Chart,
        "Package",
        &["data.packaging.carvel.dev/v1alpha1"],
        &["package", "packages", "pkg"],
    )
};
const PACKAGE_REPOSITORY: KindInfo = KindInfo {
    precedence: 2,
    publishes: true,
    ..followed(
        Role::Producer,
        "PackageRepository",
        &["packaging.carvel.dev/v1alpha1"],
        &["packagerepository", "packagerepositories", "pkgr"],
    )
};
const PACKAGE_METADATA: KindInfo = KindInfo::new(
    Role::Reference,
    "PackageMetadata",
    &["data.packaging.carvel.dev/v1alpha1"],
    &[],
);

pub struct Carvel;

impl Controller for Carvel {
    fn kinds(&self) -> &'static [KindInfo] {
        &[
            APP,
            PACKAGE_INSTALL,
            PACKAGE,
            PACKAGE_REPOSITORY,
            PACKAGE_METADATA,
        ]
    }

    fn groups(&self) -> &'static [&'static str] {
        &[
            "kappctrl.k14s.io",
            "packaging.carvel.dev",
            "data.packaging.carvel.dev",
        ]
    }

    fn plan(&self, object: &Object, view: &View) -> Result<Pipeline> {
        let owner = object.id.clone();
        if PACKAGE_INSTALL.is_kind_of(&owner) {
            let package = package_choice::choose(object, view)?;
            app::plan(
                &package::app_of_install(object, &package, view)?,
                &[object, &package],
                view,
            )
        } else if PACKAGE.is_kind_of(&owner) {
            app::plan(&package::app_of_package(object, owner)?, &[object], view)
        } else if PACKAGE_REPOSITORY.is_kind_of(&owner) {
            app::plan(&package::app_of_repository(object, owner)?, &[object], view)
        } else {
            app::plan(object, &[object], view)
        }
    }

    fn links(&self, object: &Object) -> Links {
        Links {
            key_secrets: app::key_secrets(object),
            ..Links::default()
        }
    }

    fn sources(&self, object: &Object, _: &dyn Fn(&Identity) -> Option<Object>) -> Vec<SourceUse> {
        vec![app_fetch::source_use(object)]
    }

    fn narrow(&self, chosen: &[&Object], warnings: &mut Vec<Diagnostic>) -> Vec<(usize, Identity)> {
        match chosen.first() {
            Some(first) if PACKAGE.is_kind_of(&first.id) => {
                package_choice::newest_of_each(chosen, warnings)
            }
            _ => chosen
                .iter()
                .map(|object| object.id.clone())
                .enumerate()
                .collect(),
        }
    }

    fn implied(
        &self,
        files: &FileSystem,
        tools: &Tools,
        namespace: &str,
    ) -> Option<Result<Implied>> {
        Some(ImpliedApp::new(files, tools, namespace).and_then(ImpliedApp::into_implied))
    }
}

const fn followed(
    role: Role,
    name: &'static str,
    api_versions: &'static [&'static str],
    spellings: &'static [&'static str],
) -> KindInfo {
    KindInfo {
        is_followed: true,
        reads_labels: true,
        holds_sources: true,
        ..KindInfo::new(role, name, api_versions, spellings)
    }
}

/// What the flag gives, or else the annotation of the controller's Deployment.
fn controller_version(view: &View) -> Result<String> {
    let given = view.facts().kapp_controller_version.clone();
    let ask = |cluster: &cluster::Cluster| {
        cluster.deployment_annotation("kapp-controller", "kapp-controller.carvel.dev/version")
    };
    let version = view.fact(
        given,
        ask,
        "kapp-controller's version",
        "--kapp-controller-version",
    )?;
    Ok(version.trim_start_matches('v').into())
}
