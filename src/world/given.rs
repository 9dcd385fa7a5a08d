//! The objects of the `-f` files. One that sops has encrypted is decrypted when it is first needed.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use base::{Diagnostic, Result, did_you_mean};
use k8s::{Identity, Object};
use sops::{EncryptedDocuments, Keyring, Mac};
use stage::{KeyFile, World};
use yaml::Document;

use super::{RealWorld, made_secret};

#[derive(Clone)]
pub struct Given {
    /// As it stands in the file.
    pub object: Object,
    /// The documents that were encrypted with it, and its place among their objects.
    seal: Option<(Arc<Sealed>, usize)>,
}

struct Sealed {
    documents: EncryptedDocuments,
    mac: Mac,
    opened: OnceLock<Result<Vec<Object>>>,
}

/// Those that name no namespace are under the default one. As with `kubectl apply`, the later of two wins.
pub struct GivenObjects {
    pub all: Vec<Given>,
    by_identity: HashMap<Identity, usize>,
    disguised: Vec<usize>,
    /// For each Secret that a controller will make, the object that asks for it.
    makers: HashMap<Identity, Identity>,
}

impl Given {
    /// The objects of one file, in its order.
    pub fn read(documents: Vec<Document>, mac: Mac) -> Result<Vec<Self>> {
        let seal = |documents| {
            (
                Arc::new(Sealed {
                    documents,
                    mac,
                    opened: OnceLock::new(),
                }),
                0,
            )
        };
        let mut seals: Vec<_> = EncryptedDocuments::among(&documents)
            .into_iter()
            .map(seal)
            .collect();
        let mut given = Vec::new();
        for (index, document) in documents.into_iter().enumerate() {
            let mut seal = seals
                .iter_mut()
                .find(|(sealed, _)| sealed.documents.places.contains(&index));
            for object in Object::read_all(document.root)? {
                given.push(Self {
                    object,
                    seal: seal.as_deref().cloned(),
                });
                seal.iter_mut().for_each(|(_, count)| *count += 1);
            }
        }
        Ok(given)
    }

    /// Whether it must be decrypted to tell what it is.
    pub fn is_disguised(&self) -> bool {
        let Identity {
            kind,
            namespace,
            name,
            ..
        } = &self.object.id;
        self.seal.is_some()
            && [&self.object.api_version, kind, namespace, name]
                .iter()
                .any(|text| text.starts_with("ENC["))
    }

    pub fn plain(&self, world: &RealWorld) -> Result<Object> {
        let Some((sealed, place)) = &self.seal else {
            return Ok(self.object.clone());
        };
        let objects = sealed
            .opened
            .get_or_init(|| open(sealed, world))
            .as_ref()
            .map_err(Clone::clone)?;
        Ok(objects
            .get(*place)
            .ok_or("an encrypted list of objects changed its length")?
            .clone())
    }
}

/// With the keys that the Apps' sops stages name and the files hold; else the user's own; else those of the cluster.
fn open(Sealed { documents, mac, .. }: &Sealed, world: &RealWorld) -> Result<Vec<Object>> {
    let named = world.key_secrets.get().map_or(&[][..], Vec::as_slice);
    let in_files = |id| {
        world
            .given
            .get(id)
            .filter(|given| given.seal.is_none())
            .map(|given| given.object.clone())
    };
    let in_cluster = |id| {
        world
            .cluster
            .as_ref()
            .filter(|_| world.given.get(id).is_none())?
            .object("v1", id)
            .ok()
    };
    let keys_of = |secrets: Vec<Object>| -> Result<Vec<KeyFile>> {
        let files = secrets
            .into_iter()
            .map(|secret| sops::key_files(&world.hand_out(secret)?));
        Ok(files
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect())
    };
    let mut failure = Diagnostic::new("there is no key");
    for source in [KeySource::Files, KeySource::Own, KeySource::Cluster] {
        let keys = match source {
            KeySource::Files => keys_of(named.iter().filter_map(in_files).collect())?,
            KeySource::Own => world.own_keys()?,
            KeySource::Cluster => keys_of(named.iter().filter_map(in_cluster).collect())?,
        };
        let keyring = Keyring::new(&keys, None);
        match documents.decrypt(*mac, &|| Ok(&keyring), world) {
            Ok(plain) => {
                if matches!(source, KeySource::Own) {
                    let message = format!(
                        "decrypting `{}` with your own keys ({})",
                        documents.file(),
                        keyring.places()
                    );
                    world.notices.warn(Diagnostic::new(message));
                }
                let documents = plain
                    .iter()
                    .map(yaml::parse)
                    .collect::<Result<Vec<_>, _>>()?
                    .into_iter()
                    .flatten();
                return Ok(documents
                    .map(|it| Object::read_all(it.root))
                    .collect::<Result<Vec<_>>>()?
                    .concat());
            }
            Err(error) if matches!(source, KeySource::Files) || !keys.is_empty() => failure = error,
            Err(_) => {}
        }
    }
    Err(failure)
}

enum KeySource {
    Files,
    Own,
    Cluster,
}

impl GivenObjects {
    pub fn new(all: Vec<Given>, default_namespace: &str) -> Self {
        let identity = |(index, given): (usize, &Given)| {
            (given.object.id.or_in_namespace(default_namespace), index)
        };
        let maker = |given: &Given| {
            let placed = |id: &Identity| id.or_in_namespace(default_namespace);
            made_secret(&given.object).map(|secret| (placed(&secret), placed(&given.object.id)))
        };
        Self {
            by_identity: all.iter().enumerate().map(identity).collect(),
            disguised: (0..all.len())
                .filter(|&index| all[index].is_disguised())
                .collect(),
            makers: all.iter().filter_map(maker).collect(),
            all,
        }
    }

    pub fn disguised(&self) -> impl Iterator<Item = &Given> {
        self.disguised.iter().map(|&index| &self.all[index])
    }

    pub fn maker_of(&self, secret: &Identity) -> Option<&Identity> {
        self.makers.get(secret)
    }

    pub fn get(&self, id: &Identity) -> Option<&Given> {
        self.by_identity.get(id).map(|&index| &self.all[index])
    }

    pub fn identities(&self) -> impl Iterator<Item = &Identity> {
        self.by_identity.keys()
    }

    /// What to say of an object that is not among them.
    pub fn hint(&self, id: &Identity) -> String {
        let same_kind = || self.identities().filter(|known| known.kind == id.kind);
        let elsewhere = same_kind()
            .filter(|known| known.name == id.name)
            .map(|known| &known.namespace)
            .min();
        elsewhere
            .map(|namespace| format!("the files have one in the namespace `{namespace}`"))
            .or_else(|| did_you_mean(&id.name, same_kind().map(|known| &known.name)))
            .unwrap_or_else(|| "give the file that holds it with another `-f`".into())
    }
}
