//! The controllers whose work is not done here. A run must know of them to say what it lacks.

use base::Result;
use engine::{Controller, KindInfo, Links, Pipeline, Role, View};
use k8s::{Identity, Object};

const KINDS: &[KindInfo] = &[
    unexpanded("HelmChart", &["helm.cattle.io/v1"]),
    unexpanded("GitRepo", &["fleet.cattle.io/v1alpha1"]),
    secret_maker("ExternalSecret", &["external-secrets.io/v1"]),
    secret_maker("SealedSecret", &["bitnami.com/v1alpha1"]),
    secret_maker("Certificate", &["cert-manager.io/v1"]),
];

pub struct Others;

impl Controller for Others {
    fn kinds(&self) -> &'static [KindInfo] {
        KINDS
    }

    fn plan(&self, object: &Object, _: &View) -> Result<Pipeline> {
        Err(format!("this release cannot render a `{}`", object.id.kind).into())
    }

    /// By default the Secret has the object's own name.
    fn links(&self, object: &Object) -> Links {
        let named = match object.id.kind.as_str() {
            "ExternalSecret" => object.node.text_at(&["spec", "target", "name"]),
            "Certificate" => object.node.text_at(&["spec", "secretName"]),
            "SealedSecret" => "",
            _ => return Links::default(),
        };
        let name = if named.is_empty() {
            &object.id.name
        } else {
            named
        };
        Links {
            made_secret: Some(Identity::new("v1", "Secret", &object.id.namespace, name)),
            ..Links::default()
        }
    }
}

const fn unexpanded(name: &'static str, api_versions: &'static [&'static str]) -> KindInfo {
    KindInfo::new(Role::Unexpanded, name, api_versions, &[])
}

const fn secret_maker(name: &'static str, api_versions: &'static [&'static str]) -> KindInfo {
    KindInfo::new(Role::Reference, name, api_versions, &[])
}
