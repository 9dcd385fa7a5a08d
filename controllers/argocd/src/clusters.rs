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

const ENCRYPTED_TAG: &str = "argocd-encrypted-cluster";

pub struct Cluster {
    pub name: String,
    pub server: String,
}

/// A fleet may have thousands of clusters, so each is also found by its name and by its server.
pub fn tags(object: &Object) -> Vec<String> {
    if !has_secret_type(object, SECRET_TYPE) {
        return Vec::new();
    }
    let own = match Cluster::read(object) {
        Some(cluster) if object.node.get("sops").is_none() => {
            vec![tag_for(&cluster.name), tag_for(&cluster.server)]
        }
        _ => vec![ENCRYPTED_TAG.into()],
    };
    [own, vec![TAG.into()]].concat()
}

fn tag_for(name_or_server: &str) -> String {
    format!("{TAG} {name_or_server}")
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
        let given = [server, name].concat();
        let secrets = view.tagged(&tag_for(&given));
        let in_clear: Vec<_> = secrets.iter().flatten().filter_map(Self::read).collect();
        let others = argocd.clusters.get(namespace.clone(), view, |view| {
            Ok(encrypted_or_stored(namespace, view))
        })?;
        let is_meant = |cluster: &&Self| {
            if name.is_empty() {
                cluster.server == server
            } else {
                cluster.name == name
            }
        };
        let found = in_clear.iter().chain(&*others).find(is_meant);
        Ok(Self {
            name: found.map_or(&given, |cluster| &cluster.name).clone(),
            server: found.map_or(&given, |cluster| &cluster.server).clone(),
        })
    }

    fn read(secret: &Object) -> Option<Self> {
        let data = secret.data().ok()?;
        let field = |key| Some(String::from_utf8_lossy(data.get(key)?).into_owned());
        let server = field("server")?.trim_end_matches('/').to_owned();
        Some(Self {
            name: field("name").unwrap_or_else(|| server.clone()),
            server,
        })
    }

    /// `None` for the cluster that Argo CD runs in.
    pub fn destination(&self) -> Option<String> {
        (self.server != IN_CLUSTER_SERVER).then(|| fetch::public_url(&self.name))
    }
}

/// A Secret that cannot be read only leaves a cluster with two names, so it is passed over.
fn encrypted_or_stored(namespace: &str, view: &View) -> Arc<[Cluster]> {
    let mut secrets: Vec<_> = view.tagged(ENCRYPTED_TAG).into_iter().flatten().collect();
    if view.config().uses_cluster() && !view.config().placeholder_secrets {
        let stored = view.ask_cluster(|cluster| stored_secrets(cluster, namespace, SECRET_TYPE));
        secrets.extend(stored.unwrap_or_default());
    }
    secrets.iter().filter_map(Cluster::read).collect()
}
