//! Helm 2's requests to Tiller, and KubeSphere's applications.

mod inline_chart;
mod kubesphere;
mod tiller;

use std::collections::BTreeMap;

use base::Result;
use engine::{Controller, KindInfo, Pipeline, Role, View};
use fetch::{Connection, Credentials};
use k8s::{Identity, Object};
use sources::{Access, Address, Request, SourceUse};
use stage::File;

const APPLICATION_VERSION: KindInfo = KindInfo::new(
    Role::Chart,
    "HelmApplicationVersion",
    &["application.kubesphere.io/v1alpha1"],
    &[
        "helmapplicationversion",
        "helmapplicationversions",
        "happver",
    ],
);
/// No cluster has this kind: its objects are made here, of Tiller's requests.
const RELEASE: KindInfo = KindInfo {
    holds_credentials: true,
    ..KindInfo::new(Role::Chart, "Release", &["hapi.release/v2"], &[])
};

pub struct Legacy;

impl Controller for Legacy {
    fn kinds(&self) -> &'static [KindInfo] {
        &[APPLICATION_VERSION, RELEASE]
    }

    fn plan(&self, object: &Object, view: &View) -> Result<Pipeline> {
        if RELEASE.is_kind_of(&object.id) {
            tiller::plan(object, view)
        } else {
            kubesphere::plan(object, view)
        }
    }

    fn sources(&self, object: &Object, _: &dyn Fn(&Identity) -> Option<Object>) -> Vec<SourceUse> {
        vec![SourceUse::unplaced(object.id.clone())]
    }

    fn gather(&self, documents: &[&Object]) -> Result<Vec<(usize, Object)>> {
        tiller::releases(documents)
    }

    fn takes_bare(&self, document: &Object) -> bool {
        tiller::carries_chart(document)
    }

    fn help_for_bare(&self, document: &yaml::Node) -> Option<&'static str> {
        document
            .get("name")
            .map(|_| "a request to Tiller needs `chart` or `chart_url`")
    }
}

/// A chart's archive. `login` has the keys that the Secret of a Flux source has.
fn download(
    owner: &Identity,
    address: Address,
    login: BTreeMap<String, Vec<u8>>,
    view: &View,
) -> Result<File> {
    let url = address.url().unwrap_or_default();
    let access = || {
        for value in login.values() {
            view.hide(value.clone());
        }
        let mut login = Credentials {
            name: "its login".into(),
            data: login,
            ..Credentials::default()
        };
        login.connection = Connection::of_secret(&login, &url)?;
        Ok(Access {
            login,
            policy: None,
        })
    };
    view.resolve(
        &Request {
            name: Some(owner),
            address,
        },
        None,
        access,
    )?
    .tree
    .only_file()
}
