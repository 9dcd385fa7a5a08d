//! Finds an object: in the files, then in what was rendered, then in the cluster.

use std::collections::{BTreeMap, HashMap};

use base::{Diagnostic, Result, locked};
use cluster::Fault;
use k8s::{Identity, Object};
use stage::Missing;

use super::RealWorld;
use super::printed::{Answer, content, is_twin, made_secret, not_yet};

impl RealWorld {
    pub(super) fn find(&self, api_version: &str, id: &Identity) -> Result<Object, Missing> {
        let found = self.at_hand(id).map_err(Missing::Faulty)?;
        let maker = self.maker_of(id);
        self.note_answer(id, found.is_some() || maker.is_some())
            .map_err(Missing::Faulty)?;
        found
            .map_or_else(
                || self.ask_cluster(|cluster| cluster.object(api_version, id)),
                Ok,
            )
            .map_err(|fault| {
                let error = |more: &str| {
                    Diagnostic::new(format!("{id} is in none of the files{more}"))
                        .with_help(self.given.hint(id))
                };
                match (fault, maker) {
                    (_, Some(maker)) => {
                        Missing::Unknown(format!("{id} is made in the cluster, for {maker}").into())
                    }
                    (Fault::NoCluster, _) => Missing::NotFound(error("")),
                    (Fault::NotFound, _) => {
                        Missing::NotFound(error(", and was not found in the cluster"))
                    }
                    (Fault::Failed(cause), _) => {
                        Missing::Unknown(error(&format!(", and {}", cause.message)))
                    }
                }
            })
    }

    pub(super) fn find_all(&self, api_version: &str, like: &Identity) -> Result<Vec<Object>> {
        let found = self.all_at_hand(like)?;
        let has_cluster = || {
            self.ask_cluster(|cluster| cluster.namespace().map(drop))
                .is_ok()
        };
        self.note_answer(
            like,
            self.answers.is_none() || !found.is_empty() && !has_cluster(),
        )?;
        let stored = match self.ask_cluster(|cluster| cluster.list(api_version, like)) {
            Err(Fault::Failed(cause)) => {
                return Err(cause.prefixed(format!("cannot list each {}", like.kind)));
            }
            listed => listed.unwrap_or_default(),
        };
        let stored = stored
            .into_iter()
            .map(|object| (object.id.or_in_namespace(&self.default_namespace), object));
        Ok(in_order(stored.chain(found)))
    }

    /// Whether the files or the outputs so far have it. Nothing is waited for, and the cluster is not asked.
    pub fn defines(&self, id: &Identity) -> Result<bool> {
        self.note_answer(id, true)?;
        Ok(self.at_hand(id)?.is_some())
    }

    /// Those of the outputs alone.
    pub fn printed(&self, like: &Identity) -> Result<Vec<Object>> {
        self.note_answer(like, true)?;
        let printed = locked(&self.printed);
        Ok(in_order(
            printed
                .objects
                .iter()
                .filter(|(id, _)| fits(id, like))
                .map(|(id, it)| (id.clone(), it.clone())),
        ))
    }

    /// Whether an answer that was given would now be another. It forgets them all.
    pub fn take_staleness(&self) -> bool {
        let answers = self
            .answers
            .iter()
            .flat_map(|answers| std::mem::take(&mut *locked(answers)));
        answers
            .collect::<Vec<_>>()
            .into_iter()
            .any(|(question, answer)| self.answer(&question) != answer)
    }

    /// Fails if the question is better asked later. Once one has been answered, waiting is of no use.
    fn note_answer(&self, question: &Identity, is_known: bool) -> Result<()> {
        let Some(answers) = self
            .answers
            .as_ref()
            .filter(|it| !locked(it).contains_key(question))
        else {
            return Ok(());
        };
        if !is_known && locked(&self.printed).is_growing {
            return Err(not_yet(question));
        }
        let answer = self.answer(question);
        locked(answers).insert(question.clone(), answer);
        Ok(())
    }

    fn answer(&self, question: &Identity) -> Answer {
        let found = match question.name.as_str() {
            "" => self.all_at_hand(question).unwrap_or_default(),
            _ => self
                .at_hand(question)
                .into_iter()
                .flatten()
                .map(|object| (question.clone(), object))
                .collect(),
        };
        let maker = self
            .maker_of(question)
            .map(|maker| (maker, serde_json::Value::Null));
        found
            .into_iter()
            .map(|(id, object)| (id, content(&object)))
            .chain(maker)
            .collect()
    }

    /// A file's object gives way to what a render made of that very file, which is what the cluster gets.
    pub fn at_hand(&self, id: &Identity) -> Result<Option<Object>> {
        let printed = locked(&self.printed).objects.get(id).cloned();
        match self.given.get(id) {
            Some(given)
                if printed
                    .as_ref()
                    .is_some_and(|printed| is_twin(printed, &given.object)) =>
            {
                Ok(printed)
            }
            Some(given) => given.plain(self).map(Some),
            None => Ok(self
                .undisguised()?
                .into_iter()
                .rfind(|(found, _)| found == id)
                .map(|(_, it)| it)
                .or(printed)),
        }
    }

    pub fn all_at_hand(&self, like: &Identity) -> Result<HashMap<Identity, Object>> {
        let mut ids: Vec<_> = self
            .given
            .identities()
            .filter(|id| fits(id, like))
            .cloned()
            .collect();
        ids.extend(
            self.undisguised()?
                .into_iter()
                .map(|(id, _)| id)
                .filter(|id| fits(id, like)),
        );
        ids.extend(
            locked(&self.printed)
                .objects
                .keys()
                .filter(|id| fits(id, like))
                .cloned(),
        );
        ids.into_iter()
            .filter_map(|id| {
                self.at_hand(&id)
                    .map(|found| Some((id, found?)))
                    .transpose()
            })
            .collect()
    }

    /// The objects whose kind or name was encrypted, by their real identity.
    fn undisguised(&self) -> Result<Vec<(Identity, Object)>> {
        let plain = self.given.disguised().map(|given| given.plain(self));
        plain
            .map(|object| {
                object.map(|object| (object.id.or_in_namespace(&self.default_namespace), object))
            })
            .collect()
    }

    fn maker_of(&self, secret: &Identity) -> Option<Identity> {
        self.given
            .maker_of(secret)
            .cloned()
            .or_else(|| locked(&self.printed).makers.get(secret).cloned())
    }

    /// Later renders find these, in the place of those of before. The first of two with one identity counts.
    pub fn set_printed<'o>(&self, objects: impl DoubleEndedIterator<Item = &'o Object>) {
        let mut printed = locked(&self.printed);
        printed.objects = objects
            .rev()
            .map(|object| (object.id.clone(), object.clone()))
            .collect();
        let mut makers: Vec<_> = printed
            .objects
            .values()
            .filter_map(|it| Some((made_secret(it)?, it.id.clone())))
            .collect();
        makers.sort_by_key(|(_, maker)| maker.to_string());
        printed.makers = makers.into_iter().collect();
    }

    pub fn set_growing(&self, is_growing: bool) {
        locked(&self.printed).is_growing = is_growing;
    }
}

fn fits(id: &Identity, like: &Identity) -> bool {
    (&id.group, &id.kind) == (&like.group, &like.kind)
        && (like.namespace.is_empty() || id.namespace == like.namespace)
}

/// The later of two with one name counts.
fn in_order(objects: impl Iterator<Item = (Identity, Object)>) -> Vec<Object> {
    let sorted: BTreeMap<_, _> = objects
        .map(|(id, object)| ((id.namespace, id.name), object))
        .collect();
    sorted.into_values().collect()
}
