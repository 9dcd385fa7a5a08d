//! Finds an object: in the files, then in what was rendered, then in the cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{Diagnostic, Result};
use cluster::{Cluster, Fault};
use data_encoding::BASE64;
use k8s::{Identity, Object};
use sha2::{Digest, Sha256};
use stage::{Encrypted, Missing, World};
use yaml::edit;

use super::{Halt, View};
use crate::catalog::{Known, Publishers, Query};
use crate::record::Lookup;

impl View {
    /// What the files and the outputs so far have. Nothing is waited for, and the cluster is not asked.
    pub fn known(&self, id: &Identity) -> Result<Option<Object>> {
        Ok(self.opened(Query::Object(id.clone()))?.pop())
    }

    /// Like [`Self::known`], for each object of `like`'s kind, in its namespace unless that is empty.
    pub fn all_known(&self, like: &Identity) -> Result<Vec<Object>> {
        self.opened(Query::Kind(like.clone()))
    }

    /// Like [`Self::known`], for the objects that have `like`'s kind and go by its name as their alias. The objects of
    /// the input files come last, and keep an empty namespace if they name none.
    pub fn aliased(&self, like: &Identity) -> Result<Vec<Object>> {
        let mut found = self.ask(Query::Alias(like.clone()));
        found.sort_by_key(|known| known.is_given);
        let open = |known: &Arc<Known>| {
            let mut object = self.open(known)?;
            if known.is_given {
                object.id.namespace = object.node.text_at(&["metadata", "namespace"]).into();
            }
            Ok(object)
        };
        found.iter().map(open).collect()
    }

    /// Like [`Self::known`], for the objects that a controller has given this tag. Each may fail to be decrypted. The
    /// data of a Secret among them is not declared secret, so the caller must use only what is not.
    pub fn tagged(&self, tag: &str) -> Vec<Result<Object>> {
        let found = self.ask(Query::Alias(Query::tag(tag)));
        found.iter().map(|known| self.open(known)).collect()
    }

    /// Waits while other renders can go on, since they may print what this one lists.
    pub fn await_outputs(&self) -> Result<()> {
        if self.may_be_printed() {
            Err(self.stop(Halt::Wait))
        } else {
            Ok(())
        }
    }

    /// Whether an input file holds this object.
    pub fn is_given(&self, id: &Identity) -> bool {
        self.ask(Query::Object(id.clone()))
            .iter()
            .any(|known| known.is_given)
    }

    /// Waits until each input whose kind publishes has been rendered, and fails if one has failed.
    pub fn await_publishers(&self) -> Result<()> {
        let publishers = &self.catalog().publishers;
        self.note(|record| record.publishers = Some(publishers.clone()));
        match publishers {
            Publishers::Pending if self.mode().is_patient => Err(self.stop(Halt::Wait)),
            Publishers::Failed(error) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// The cluster that the user is connected to knows nothing of the objects that go to another one.
    pub fn ask_cluster<T>(
        &self,
        question: impl FnOnce(&Cluster) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        match self.destination() {
            None => self.side().session.ask_cluster(question),
            Some(_) => Err(Fault::NoCluster),
        }
    }

    /// `Ok(None)` if only the cluster can have it. It waits if another render may yet print it.
    pub(super) fn find_known(&self, id: &Identity) -> Result<Option<Arc<Known>>, Missing> {
        if let Some(known) = self.ask(Query::Object(id.clone())).pop() {
            return Ok(Some(known));
        } else if let Some(error) = &self.catalog().unopened {
            return Err(Missing::Faulty(error.clone()));
        } else if self.ask(Query::MakerOf(id.clone())).is_empty() && self.may_be_printed() {
            return Err(Missing::Faulty(self.stop(Halt::Wait)));
        }
        Ok(None)
    }

    pub(super) fn find_in_cluster(
        &self,
        api_version: &str,
        id: &Identity,
    ) -> Result<Object, Missing> {
        self.ask_cluster(|cluster| cluster.object(api_version, id))
            .map_err(|fault| {
                if let Some(maker) = self.ask(Query::MakerOf(id.clone())).pop() {
                    return Missing::Unknown(
                        format!("{id} is made in the cluster, for {}", maker.object.id).into(),
                    );
                }
                let error = |more: &str| {
                    Diagnostic::new(format!("{id} is in none of the files{more}"))
                        .with_help(self.catalog().hint(id))
                };
                match fault {
                    Fault::NotFound if !(id.is_secret() && self.config().placeholder_secrets) => {
                        Missing::NotFound(error(", and was not found in the cluster"))
                    }
                    Fault::NoCluster | Fault::NotFound => Missing::NotFound(error("")),
                    Fault::Failed(cause) => {
                        Missing::Unknown(error(&format!(", and {}", cause.message)))
                    }
                }
            })
    }

    pub(super) fn find(&self, api_version: &str, id: &Identity) -> Result<Object, Missing> {
        let found = self.find_known(id);
        if let Ok(Some(known)) = &found {
            return self.open(known).map_err(Missing::Faulty);
        }
        self.note(|record| record.misses.push(id.clone()));
        found?;
        Ok(self.taken_from_cluster(self.find_in_cluster(api_version, id)?))
    }

    pub(super) fn find_all(&self, api_version: &str, like: &Identity) -> Result<Vec<Object>> {
        let found = self.all_known(like)?;

        if self.may_be_printed() && (found.is_empty() || self.has_cluster()) {
            return Err(self.stop(Halt::Wait));
        }
        let stored = match self.ask_cluster(|cluster| cluster.list(api_version, like)) {
            Err(Fault::Failed(cause)) => {
                return Err(cause.prefixed(format!("cannot list each {}", like.kind)));
            }
            listed => listed.unwrap_or_default(),
        };
        let mut by_name = BTreeMap::new();
        for object in stored
            .into_iter()
            .map(|object| self.taken_from_cluster(object))
            .chain(found)
        {
            by_name.insert(object.id.or_in_namespace(self.default_namespace()), object);
        }
        Ok(by_name.into_values().collect())
    }

    /// An object of `like`'s kind that `fits`, for a render that can do without one. The cluster is asked only if the
    /// files have none, and its failure is a warning.
    pub fn find_optional(
        &self,
        api_version: &str,
        like: &Identity,
        fits: impl Fn(&Object) -> bool,
    ) -> Result<Option<Object>> {
        let known = self.all_known(like)?;
        if let Some(object) = known.iter().find(|object| fits(object)) {
            return self.hand_out(object.clone()).map(Some);
        } else if self.may_be_printed() {
            return Err(self.stop(Halt::Wait));
        }
        let stored = match self.ask_cluster(|cluster| cluster.list(api_version, like)) {
            Err(Fault::Failed(cause)) => {
                self.warn(
                    cause.prefixed(format!("going on without any {} of the cluster", like.kind)),
                );
                Vec::new()
            }
            listed => listed.unwrap_or_default(),
        };
        let is_replaced = |object: &Object| {
            known
                .iter()
                .any(|it| it.id.or_in_namespace(self.default_namespace()) == object.id)
        };
        let found = stored
            .into_iter()
            .find(|object| fits(object) && !is_replaced(object));
        found
            .map(|object| self.hand_out(self.taken_from_cluster(object)))
            .transpose()
    }

    /// The object as this render must see it: decrypted, and in a shadow as its printer's shadow has it.
    pub(crate) fn open(&self, known: &Arc<Known>) -> Result<Object> {
        self.note(|record| {
            record.has_fetched |= known.is_fetched;
            if let Some((printer, _)) = known.secret_printer() {
                record.has_secrets = true;
                record.has_cluster_secrets |= printer.record.has_cluster_secrets;
                record.secret_bearers.push(known.clone());
            }
        });
        let known = match &self.mode().shadow {
            Some(shadow) => shadow.form_of(known)?,
            None => known.clone(),
        };
        let Some((group, place)) = &known.seal else {
            return Ok(known.object.clone());
        };
        let objects = self.decrypted(group)?;
        let mut object = objects
            .get(*place)
            .ok_or("an encrypted list of objects changed its length")?
            .clone();
        object.id = object.id.or_in_namespace(self.default_namespace());
        Ok(object)
    }

    /// Declares the data of a Secret secret.
    pub(super) fn hand_out(&self, mut object: Object) -> Result<Object> {
        if !object.id.is_secret() {
            return Ok(object);
        }
        let span = object.node.span.clone();
        for (key, value) in object.data()? {
            let given = self.secret(value);
            if self.mode().shadow.is_some() {
                edit::set(
                    &mut object.node,
                    &["data", &key],
                    edit::text(&BASE64.encode(&given), &span),
                )?;
                edit::set(&mut object.node, &["stringData"], edit::null(&span))?;
            }
        }
        Ok(object)
    }

    /// Decrypts documents with the keys that the input files name, and gives each as YAML.
    pub(crate) fn decrypt(&self, group: &Encrypted) -> Result<Vec<base::Source>> {
        let decrypted =
            self.registry()
                .decryptor
                .decrypt(group, &self.catalog().key_secrets, self)?;
        self.note(|record| record.warnings.extend(decrypted.warning));
        Ok(decrypted.documents)
    }

    fn decrypted(&self, group: &Encrypted) -> Result<Arc<[Object]>> {
        let mut digest = Sha256::new();
        for document in &group.documents {
            digest.update(document.root.span.source.name());
            digest.update(document.root.span.bytes());
        }
        self.side()
            .session
            .decrypted
            .get(digest.finalize().into(), self, |view| {
                let mut objects = Vec::new();
                for text in view.decrypt(group)? {
                    for node in manifest::nodes(&text)? {
                        objects.push(Object::read(node)?);
                    }
                }
                Ok(objects.into())
            })
    }

    pub(super) fn ask(&self, query: Query) -> Vec<Arc<Known>> {
        let answer = self.catalog().answer(&query, self.destination());
        let lookup = Arc::new(Lookup {
            query,
            answer: answer.clone(),
        });
        self.note(|record| record.lookups.push(lookup));
        answer
    }

    fn opened(&self, query: Query) -> Result<Vec<Object>> {
        self.ask(query)
            .iter()
            .map(|known| self.open(known))
            .collect()
    }

    fn may_be_printed(&self) -> bool {
        self.mode().is_patient && self.config().recursive
    }

    fn taken_from_cluster(&self, object: Object) -> Object {
        self.note(|record| {
            record.has_cluster_secrets |= object.id.is_secret();
            record.has_fetched |= !object.id.is_secret() && !object.id.is_config_map();
        });
        object
    }
}
