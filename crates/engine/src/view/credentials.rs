//! The logins of sources.
//!
//! Invariant: a Secret that is read from the cluster goes only to the host that the cluster's own copy of the App or
//! source names. The files may be a stranger's, and could name any Secret and any host.

use std::sync::Arc;

use base::{Diagnostic, Result};
use cluster::{Cluster, Fault};
use fetch::Credentials;
use k8s::{Identity, Object};
use stage::Missing;
use yaml::Node;

use super::View;
use crate::KindInfo;
use crate::catalog::{Known, Query};

/// The object that says where a source is.
pub struct Declaration {
    pub kind: &'static KindInfo,
    pub id: Identity,
    /// The switches of its `spec` that are on, and that let a login travel further or less safely.
    pub switches: Vec<&'static str>,
}

impl View {
    /// The data of the Secrets with which `url` is fetched. The first is the login, and any others shape the connection.
    ///
    /// A laptop rarely has the cluster's pull Secrets, so one that cannot be had is only a warning.
    pub fn logins<const N: usize>(
        &self,
        declaration: &Declaration,
        url: &str,
        secrets: [Option<Identity>; N],
    ) -> Result<[Option<Credentials>; N]> {
        let mut logins = [const { None }; N];
        let mut of_cluster = Vec::new();
        for (place, id) in secrets.iter().enumerate() {
            let Some(id) = id else { continue };
            match self.find_known(id)? {
                Some(known) if !self.may_hold_cluster_secret(&known) => {
                    logins[place] =
                        Some(self.login(&self.unscrambled(&known, &self.catalog().key_secrets)?)?);
                }
                _ => of_cluster.push((place, id)),
            }
        }
        if of_cluster.is_empty() || self.config().offline {
            return Ok(logins);
        }
        let is_refused = self.has_cluster()
            && !self.config().placeholder_secrets
            && !self.may_send_cluster_secrets(declaration, url, &secrets, &logins);
        for (place, id) in of_cluster {
            let found = if is_refused {
                let reason = format!(
                    "{id} is in none of the files, and the cluster's is sent only where the cluster's own {} sends it",
                    declaration.id
                );
                Err(Missing::Unknown(reason.into()))
            } else {
                self.find_in_cluster("v1", id)
            };
            match found {
                Ok(secret) => logins[place] = Some(self.login(&secret)?),
                Err(missing) => {
                    let cause = Diagnostic::from(missing).message.clone();
                    self.warn(
                        format!("fetching with your own logins, or with none, because {cause}")
                            .into(),
                    );
                }
            }
        }
        Ok(logins)
    }

    /// `logins` has the data of those of the `secrets` that the files hold.
    fn may_send_cluster_secrets(
        &self,
        declaration: &Declaration,
        url: &str,
        secrets: &[Option<Identity>],
        logins: &[Option<Credentials>],
    ) -> bool {
        let named: Vec<_> = secrets.iter().flatten().collect();
        // A proxy or a certificate authority from the files could read the cluster's login on its way.
        let mut of_connection = secrets.iter().zip(logins).skip(1);
        let matches_cluster = |pair: (&Option<Identity>, &Option<Credentials>)| {
            let (Some(id), Some(login)) = pair else {
                return true;
            };
            let stored = self.find_in_cluster("v1", id);
            stored.is_ok_and(|secret| secret.data().is_ok_and(|data| data == login.data))
        };
        self.cluster_agrees(declaration, url, &named) && of_connection.all(matches_cluster)
    }

    /// The Secrets with this tag, and those of the cluster that `stored` lists, if the run uses the cluster anyway.
    ///
    /// Each must name its own host, and the caller must send it to no other.
    pub fn tagged_logins(
        &self,
        tag: &str,
        stored: impl FnOnce(&Cluster) -> Result<Vec<Object>, Fault>,
    ) -> Result<Vec<Credentials>> {
        let mut secrets = Vec::new();
        for known in self.ask(Query::Alias(Query::tag(tag))) {
            if self.may_hold_cluster_secret(&known) {
                continue;
            }
            match self.unscrambled(&known, &self.catalog().key_secrets) {
                Ok(secret) => secrets.push(secret),
                Err(error) => self.warn(
                    format!(
                        "fetching without {}, because {}",
                        known.object.id, error.message
                    )
                    .into(),
                ),
            }
        }
        if self.config().uses_cluster() && !self.config().placeholder_secrets {
            match self.ask_cluster(stored) {
                Err(Fault::Failed(cause)) => {
                    self.warn(cause.prefixed("fetching without the cluster's logins"))
                }
                found => secrets.extend(found.unwrap_or_default()),
            }
        }
        secrets.iter().map(|secret| self.login(secret)).collect()
    }

    /// Whether the cluster's own copy of the object names this host and these Secrets, and has the same switches on.
    pub(super) fn cluster_agrees(
        &self,
        declaration: &Declaration,
        url: &str,
        secrets: &[&Identity],
    ) -> bool {
        if self.config().is_from_cluster() {
            return true;
        }
        let Ok(copy) = self.stored(declaration.kind, &declaration.id) else {
            return false;
        };
        let is_on = |switch: &&str| copy.spec(switch).and_then(Node::text) == Some("true");
        let names_all = |fields: &Node| {
            let has_host = ["url", "image", "endpoint"]
                .iter()
                .any(|key| is_same_host(fields.text_at(&[key]), url));
            let entries = fields.entries().unwrap_or_default();
            let names = |id: &&Identity| {
                let mut references = entries
                    .iter()
                    .filter(|(key, _)| key.text().is_some_and(|key| key.ends_with("ecretRef")));
                references.any(|(_, reference)| reference.text_at(&["name"]) == id.name)
            };
            has_host && secrets.iter().all(names)
        };
        declaration.switches.iter().all(is_on)
            && copy
                .node
                .get("spec")
                .is_some_and(|spec| any_map(spec, &names_all))
    }

    /// The cluster's object, in the newest version that it serves.
    pub(crate) fn stored(&self, kind: &KindInfo, id: &Identity) -> Result<Object, Fault> {
        self.ask_cluster(|cluster| cluster.object_in_any(kind.api_versions, id))
    }

    /// A Secret that holds keys or a login, with its real data even in a shadow.
    pub(super) fn unscrambled(
        &self,
        known: &Arc<Known>,
        key_secrets: &[Identity],
    ) -> Result<Object> {
        let Some((group, place)) = &known.seal else {
            return Ok(known.object.clone());
        };
        let view = Self::new(
            self.side(),
            self.catalog(),
            self.job().clone(),
            Default::default(),
        );
        let decrypted = self
            .registry()
            .decryptor
            .decrypt(group, key_secrets, &view)?;
        let mut nodes = Vec::new();
        for document in &decrypted.documents {
            nodes.extend(manifest::nodes(document)?);
        }
        let stood_in = view.record().stood_in;
        self.note(|record| {
            record.warnings.extend(decrypted.warning);
            record.stood_in.add(&stood_in);
        });
        let node = nodes
            .into_iter()
            .nth(*place)
            .ok_or("an encrypted list of objects changed its length")?;
        Ok(Object {
            id: known.object.id.clone(),
            ..Object::read(node)?
        })
    }

    /// A render can copy a Secret of the cluster into one that it prints, and so can the cluster's key open one.
    fn may_hold_cluster_secret(&self, known: &Arc<Known>) -> bool {
        if known.seal.is_some() {
            let keys = &self.catalog().key_secrets;
            let is_in_cluster = |id: &Identity| {
                self.catalog().get(id, &None).is_none() && self.find_in_cluster("v1", id).is_ok()
            };
            return self.unscrambled(known, &[]).is_err() && keys.iter().any(is_in_cluster);
        }
        let Some((printer, _)) = known.secret_printer() else {
            return false;
        };
        // A shadow may be the printer's own, which cannot wait for itself.
        let is_unaffected = || {
            self.mode().shadow.is_none()
                && self
                    .shadow_form(known)
                    .is_ok_and(|form| form.is_same(known))
        };
        printer.record.has_cluster_secrets && !is_unaffected()
    }

    pub(super) fn has_cluster(&self) -> bool {
        self.ask_cluster(|cluster| cluster.namespace().map(drop))
            .is_ok()
    }

    fn login(&self, secret: &Object) -> Result<Credentials> {
        self.hide_data(secret)?;
        Ok(Credentials {
            name: secret.id.to_string(),
            data: secret.data()?,
            ..Credentials::default()
        })
    }
}

fn any_map(node: &Node, test: &dyn Fn(&Node) -> bool) -> bool {
    let values = node
        .entries()
        .unwrap_or_default()
        .into_iter()
        .map(|(_, value)| value);
    node.is_map() && test(node)
        || node
            .items()
            .into_iter()
            .flatten()
            .chain(values)
            .any(|inner| any_map(inner, test))
}

/// The scheme, the user and the port count too. They are compared as text, so that no two parsers can disagree.
fn is_same_host(one: &str, other: &str) -> bool {
    fn origin(url: &str) -> &str {
        let start = url.find("://").map_or(0, |at| at + 3);
        url[start..]
            .find('/')
            .map_or(url, |length| &url[..start + length])
    }
    // An image may leave out its registry, and an App's is sent with it.
    let registry = |name| {
        k8s::ImageName::parse(name)
            .ok()
            .map(|image| image.repository.to_string())
    };
    let spelt_out = if one.contains("://") {
        None
    } else {
        registry(one)
    };
    !one.is_empty()
        && [one]
            .into_iter()
            .chain(spelt_out.as_deref())
            .any(|one| origin(one).eq_ignore_ascii_case(origin(other)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_very_same_origin_counts() {
        assert!(is_same_host(
            "https://git.example/a",
            "https://Git.Example/b"
        ));
        assert!(is_same_host(
            "registry.example:5000/a:1",
            "registry.example:5000/b"
        ));
        for other in [
            "http://git.example/a",
            "https://git.example:8443/a",
            "https://git.example@other.example/a",
            "https://git.example.other.example/a",
            "",
        ] {
            assert!(!is_same_host("https://git.example/a", other), "{other}");
        }
        assert!(!is_same_host("", ""));
    }
}
