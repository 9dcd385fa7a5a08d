//! The objects that renders can refer to: those of the input files, and those that other renders have printed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use base::{Diagnostic, did_you_mean};
use k8s::{Identity, Object};
use sha2::{Digest, Sha256};
use stage::Encrypted;
use yaml::Preset;

use crate::render::Render;
use crate::{KindInfo, Registry, Role};

/// The cluster that objects go to. `None` is the one that the inputs are in.
pub type Destination = Option<Arc<str>>;

/// An object, with all that is known of where it came from.
pub struct Known {
    /// Its identity has the namespace that it gets in the cluster.
    pub object: Object,
    pub kind: Option<&'static KindInfo>,
    /// The documents that were encrypted with it, and its place among their objects.
    pub seal: Option<(Arc<Encrypted>, usize)>,
    /// The render that printed it, and its place among that render's objects.
    pub printer: Option<(Arc<Render>, usize)>,
    pub is_given: bool,
    /// Whether anything from the network or the cluster has gone into it.
    pub is_fetched: bool,
    pub alias: Option<String>,
    pub made_secret: Option<Identity>,
    pub role: Option<Role>,
    tags: Vec<String>,
    digest: OnceLock<[u8; 32]>,
}

/// A question to the catalog. An empty namespace stands for all.
#[derive(Clone, PartialEq, Eq)]
pub enum Query {
    Object(Identity),
    /// The object whose controller makes this Secret.
    MakerOf(Identity),
    Kind(Identity),
    /// The objects of a kind that go by this second name.
    Alias(Identity),
}

#[derive(Clone, Default)]
pub struct Catalog {
    clusters: HashMap<Destination, Objects>,
    /// How many known definitions make each custom kind one without namespaces.
    cluster_kinds: HashMap<Identity, usize>,
    /// How many known definitions give each API to each cluster.
    apis: BTreeMap<(Destination, String), usize>,
    pub publishers: Publishers,
    /// The Secrets whose keys are tried on encrypted input files.
    pub key_secrets: Vec<Identity>,
    /// Why an input file whose kinds or names are encrypted could not be opened. It may hold any object.
    pub unopened: Option<Diagnostic>,
}

#[derive(Clone, Default)]
struct Objects {
    by_identity: BTreeMap<Identity, Arc<Known>>,
    /// For each alias, and each Secret that is made in the cluster: the objects that have to do with it.
    by_second_name: HashMap<Identity, BTreeSet<Identity>>,
}

/// How far the objects are whose output all others may refer to.
#[derive(Clone, Default)]
pub enum Publishers {
    #[default]
    Rendered,
    Pending,
    Failed(Diagnostic),
}

impl Known {
    pub fn new(object: Object, registry: &Registry) -> Self {
        let kind = registry.kind_of(&object.id);
        let controller = kind.and_then(|_| registry.controller_of(&object.id));
        let links = controller.map(|controller| controller.links(&object));
        let role = controller.and_then(|controller| controller.role(&object));
        Self {
            alias: kind
                .and_then(|kind| kind.alias_of(&object))
                .map(str::to_owned),
            made_secret: links.and_then(|links| links.made_secret),
            role: role.or(kind.map(|kind| kind.role)),
            tags: registry.tags_of(&object),
            object,
            kind,
            seal: None,
            printer: None,
            is_given: false,
            is_fetched: false,
            digest: OnceLock::new(),
        }
    }

    /// The same object under another identity, or in its decrypted form.
    pub fn in_form(&self, object: Object, registry: &Registry) -> Self {
        Self {
            seal: self.seal.clone(),
            printer: self.printer.clone(),
            is_given: self.is_given,
            is_fetched: self.is_fetched,
            ..Self::new(object, registry)
        }
    }

    /// Whether no render can tell the two apart.
    pub fn is_same(self: &Arc<Self>, other: &Arc<Self>) -> bool {
        Arc::ptr_eq(self, other)
            || self.is_fetched == other.is_fetched && self.has_content_of(other)
    }

    pub fn has_content_of(&self, other: &Self) -> bool {
        self.object.id == other.object.id && self.digest() == other.digest()
    }

    /// The render that printed it, if a secret may have flowed into it there.
    pub fn secret_printer(&self) -> Option<&(Arc<Render>, usize)> {
        self.printer
            .as_ref()
            .filter(|(render, _)| render.record.has_secrets)
    }

    /// The names under which the catalog lists it, beside its identity.
    pub fn second_names(&self) -> impl Iterator<Item = Identity> {
        let alias = self.alias.clone().map(|name| Identity {
            name,
            ..self.object.id.only_kind()
        });
        alias
            .into_iter()
            .chain(self.made_secret.clone())
            .chain(self.tags.iter().map(|word| Query::tag(word)))
    }

    fn digest(&self) -> &[u8; 32] {
        self.digest.get_or_init(|| {
            let mut digest = Sha256::new();
            match yaml::to_json(&self.object.node, &Preset::KUBERNETES) {
                Ok(mut content) => {
                    // Each controller on the way adds labels, which must not make everything render again.
                    if self.kind.is_some_and(|kind| !kind.reads_labels)
                        && let Some(metadata) = content
                            .get_mut("metadata")
                            .and_then(|it| it.as_object_mut())
                    {
                        metadata.retain(|key, _| {
                            !matches!(key.as_str(), "labels" | "annotations" | "namespace")
                        });
                    }
                    content.sort_all_objects();
                    digest.update(content.to_string());
                }
                Err(_) => digest.update(self.object.node.span.bytes()),
            }
            for document in self.seal.iter().flat_map(|(group, _)| &group.documents) {
                digest.update(document.root.span.bytes());
            }
            digest.finalize().into()
        })
    }
}

impl Query {
    /// The second name of the objects with one of [`crate::Controller::tags`].
    pub fn tag(word: &str) -> Identity {
        Identity::new("", "", "", word)
    }

    /// Any change of its answer is a change to an object with this kind and name, or with this kind if it has no name.
    pub fn topic(&self) -> Identity {
        let (Self::Object(id) | Self::MakerOf(id) | Self::Kind(id) | Self::Alias(id)) = self;
        Identity {
            namespace: String::new(),
            ..id.clone()
        }
    }
}

impl Catalog {
    /// Another cluster has its own objects, and of the first one only the input files.
    pub fn answer(&self, query: &Query, destination: &Destination) -> Vec<Arc<Known>> {
        let answer_in = |destination| {
            self.clusters
                .get(destination)
                .map_or(Vec::new(), |objects| objects.answer(query))
        };
        let mut found = answer_in(destination);
        if found.is_empty() && destination.is_some() {
            found = answer_in(&None);
            found.retain(|known| known.is_given);
        }
        found
    }

    pub fn get(&self, id: &Identity, destination: &Destination) -> Option<&Arc<Known>> {
        self.clusters.get(destination)?.by_identity.get(id)
    }

    /// Gives the object that was there before.
    pub fn set(
        &mut self,
        id: &Identity,
        destination: &Destination,
        known: Option<Arc<Known>>,
    ) -> Option<Arc<Known>> {
        let objects = self.clusters.entry(destination.clone()).or_default();
        let earlier = objects.by_identity.remove(id);
        for name in earlier.iter().flat_map(|earlier| earlier.second_names()) {
            objects.by_second_name.entry(name).or_default().remove(id);
        }
        if let Some(known) = known {
            for name in known.second_names() {
                objects
                    .by_second_name
                    .entry(name)
                    .or_default()
                    .insert(id.clone());
            }
            objects.by_identity.insert(id.clone(), known);
        }
        earlier
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Destination, &Arc<Known>)> {
        let clusters = self.clusters.iter();
        clusters.flat_map(|(destination, objects)| {
            objects
                .by_identity
                .values()
                .map(move |known| (destination, known))
        })
    }

    /// Whether a known definition says that this custom kind has no namespaces.
    pub fn is_cluster_kind(&self, kind: &Identity) -> bool {
        self.cluster_kinds.get(kind).is_some_and(|count| *count > 0)
    }

    pub fn count_cluster_kind(&mut self, kind: &Identity, change: isize) {
        let count = self.cluster_kinds.entry(kind.clone()).or_default();
        *count = count.saturating_add_signed(change);
    }

    pub fn has_api(&self, destination: &Destination, api: &str) -> bool {
        self.apis.contains_key(&(destination.clone(), api.into()))
    }

    pub fn apis(&self, destination: &Destination) -> Vec<String> {
        let own = self.apis.keys().filter(|(own, _)| own == destination);
        own.map(|(_, api)| api.clone()).collect()
    }

    pub fn count_api(&mut self, destination: &Destination, api: &str, change: isize) {
        let key = (destination.clone(), api.to_owned());
        let count = self
            .apis
            .remove(&key)
            .unwrap_or(0)
            .saturating_add_signed(change);
        if count > 0 {
            self.apis.insert(key, count);
        }
    }

    /// Whether the known definitions give the same scopes and the same APIs.
    pub fn has_definitions_of(&self, other: &Self) -> bool {
        let mut kinds = self.cluster_kinds.keys().chain(other.cluster_kinds.keys());
        kinds.all(|kind| self.is_cluster_kind(kind) == other.is_cluster_kind(kind))
            && self.apis.keys().eq(other.apis.keys())
    }

    /// What to say of an object that is not in it.
    pub fn hint(&self, id: &Identity) -> String {
        let same_kind = self.answer(&Query::Kind(id.only_kind()), &None);
        let ids = || same_kind.iter().map(|known| &known.object.id);
        match ids().find(|known| known.name == id.name) {
            Some(other) => format!("the files have one in the namespace `{}`", other.namespace),
            None => did_you_mean(&id.name, ids().map(|known| &known.name))
                .unwrap_or_else(|| "give the file that holds it with another `-f`".into()),
        }
    }
}

impl Objects {
    fn answer(&self, query: &Query) -> Vec<Arc<Known>> {
        match query {
            Query::Object(id) => Vec::from_iter(self.by_identity.get(id).cloned()),
            Query::MakerOf(name) | Query::Alias(name) => {
                let ids = self.by_second_name.get(name).into_iter().flatten();
                ids.filter_map(|id| self.by_identity.get(id).cloned())
                    .collect()
            }
            Query::Kind(like) => {
                let fits = |id: &Identity| {
                    (&id.group, &id.kind) == (&like.group, &like.kind)
                        && (like.namespace.is_empty() || id.namespace == like.namespace)
                };
                let found = self
                    .by_identity
                    .range(like..)
                    .take_while(|(id, _)| fits(id));
                found.map(|(_, known)| known.clone()).collect()
            }
        }
    }
}

impl PartialEq for Publishers {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Failed(own), Self::Failed(other)) => own.message == other.message,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}
