//! The clusters that Argo CD deploys to, as its cluster Secrets name them.

use std::sync::Arc;

use base::{At, Result};
use engine::View;
use k8s::Object;
use yaml::Spanned;

use crate::ArgoCd;
use crate::logins::{has_secret_type, stored_secrets};
use crate::settings::Settings;
use crate::spec::Destination;

pub const IN_CLUSTER_NAME: &str = "in-cluster";
pub const IN_CLUSTER_SERVER: &str = "https://kubernetes.default.svc";
pub const SECRET_TYPE: &str = "cluster";
pub const TAG: &str = "argocd-cluster";

pub struct Cluster {
    pub name: String,
    pub server: String,
}

pub fn tag(object: &Object) -> Option<&'static str> {
    has_secret_type(object, SECRET_TYPE).then_some(TAG)
}

impl Cluster {
    /// The cluster that an Application names. Without a Secret for it, its one name stands for both.
    pub fn of(
        destination: &Spanned<Destination>,
        settings: &Settings,
        argocd: &ArgoCd,
        view: &View,
    ) -> Result<Self> {
        let server = destination.server.trim_end_matches('/');
        let name = destination.name.as_str();
        match (server, name) {
            ("", "") => {
                return Err("the destination needs a `server` or a `name`").at(&destination.span);
            }
            (IN_CLUSTER_SERVER, "") | ("", IN_CLUSTER_NAME) => {
                return Ok(Self {
                    name: IN_CLUSTER_NAME.into(),
                    server: IN_CLUSTER_SERVER.into(),
                });
            }
            ("", _) | (_, "") => {}
            _ => {
                return Err("the destination may have a `server` or a `name`, but not both")
                    .at(&destination.span);
            }
        }
        let namespace = &settings.namespace;
        let known = argocd
            .clusters
            .get(namespace.clone(), view, |view| Ok(known(namespace, view)))?;
        let is_meant = |cluster: &&Self| {
            if name.is_empty() {
                cluster.server == server
            } else {
                cluster.name == name
            }
        };
        let given = [server, name].concat();
        let found = known.iter().find(is_meant);
        Ok(Self {
            name: found.map_or(&given, |cluster| &cluster.name).clone(),
            server: found.map_or(&given, |cluster| &cluster.server).clone(),
        })
    }

    /// `None` for the cluster that Argo CD runs in.
    pub fn destination(&self) -> Option<String> {
        (self.server != IN_CLUSTER_SERVER).then(|| fetch::public_url(&self.name))
    }
}

/// A Secret that cannot be read only leaves a cluster with two names, so it is passed over.
fn known(namespace: &str, view: &View) -> Arc<[Cluster]> {
    let mut secrets: Vec<_> = view.tagged(TAG).into_iter().flatten().collect();
    if view.config().uses_cluster() && !view.config().placeholder_secrets {
        let stored = view.ask_cluster(|cluster| stored_secrets(cluster, namespace, SECRET_TYPE));
        secrets.extend(stored.unwrap_or_default());
    }
    let read = |secret: &Object| {
        let data = secret.data().ok()?;
        let field = |key| Some(String::from_utf8_lossy(data.get(key)?).into_owned());
        let server = field("server")?.trim_end_matches('/').to_owned();
        Some(Cluster {
            name: field("name").unwrap_or_else(|| server.clone()),
            server,
        })
    };
    secrets.iter().filter_map(read).collect()
}
