//! Compares with the cluster: each rendered object with its live one, and each owner's objects with its inventory.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use base::{Diagnostic, Result};
use cluster::{Cluster, Fault};
use diff::{Base, Object, Report};
use engine::{Applied, DeployRules, Inventory, Output, Results, Session};
use k8s::Identity;
use manifest::{Manifest, Path};

use super::Style;
use super::comparison::Comparison;
use crate::cli::{Failed, Reporter, rendering};

const OTHER_SIDES: &str =
    "`--base REV` compares with a git revision, and `--saved PATH` with an earlier render";

/// One owner's objects.
struct Owned {
    owner: Identity,
    rules: Arc<dyn DeployRules>,
    pairs: Vec<Pair>,
}

struct Pair {
    rendered: Manifest,
    /// The fields that the controller leaves to others.
    ignored: Vec<Path>,
    live: Option<Manifest>,
}

struct Reader<'a, 'r> {
    cluster: &'a Cluster,
    results: &'a Results,
    comparison: Comparison<'r>,
    /// The objects that must not be reported as removed, or not again.
    accounted: HashSet<Identity>,
    unsearched: BTreeSet<String>,
    unpruned: BTreeSet<String>,
    /// The keys that have a default, by custom kind. `None` if the kind's definition cannot be read.
    defaulted_keys: HashMap<Identity, Option<Arc<HashSet<String>>>>,
}

pub fn compare(
    session: &Arc<Session>,
    style: &Style,
    reporter: &Reporter,
) -> Result<Report, Failed> {
    let cluster = reporter.check(connect(session).map_err(|error| error.with_help(OTHER_SIDES)))?;
    let results = rendering::render(session, reporter)?;
    let (comparison, outputs) = Comparison::of(Base::Cluster, &results);
    let mut reader = Reader {
        cluster,
        results: &results,
        comparison,
        accounted: HashSet::new(),
        unsearched: BTreeSet::new(),
        unpruned: BTreeSet::new(),
        defaulted_keys: HashMap::new(),
    };
    let outputs = reader.of_one_cluster(outputs);
    let mut all = reader.place(outputs);
    reader.read_live(&mut all);
    for owned in all {
        reader.add(owned);
    }
    Ok(reader.finish().into_report(style, reporter).0)
}

fn connect(session: &Session) -> Result<&Cluster> {
    let cluster = session
        .cluster()
        .ok_or("`--offline` forbids comparing with the cluster")?;
    match cluster.namespace() {
        Ok(_) => Ok(cluster),
        Err(Fault::Failed(cause)) => Err(cause),
        Err(_) => Err("there is no kubeconfig, and so no cluster to compare with".into()),
    }
}

impl<'r> Reader<'_, 'r> {
    /// If all objects of the files go to one other cluster, the user's context is taken to be that one.
    fn of_one_cluster<'o>(
        &mut self,
        mut outputs: Vec<(&'o Output, Vec<Manifest>)>,
    ) -> Vec<(&'o Output, Vec<Manifest>)> {
        let destinations: HashSet<_> = outputs
            .iter()
            .map(|(output, _)| output.destination())
            .collect();
        if destinations.len() == 1 && !self.results.session().config.is_from_cluster() {
            return outputs;
        }
        let remote: Vec<_> = outputs
            .extract_if(.., |(output, _)| output.destination().is_some())
            .collect();
        if outputs.is_empty() {
            for (output, _) in remote {
                let cluster = output.destination().unwrap_or_default();
                let error = Diagnostic::new(format!(
                    "{} deploys to the cluster `{cluster}`, so nothing is compared",
                    output.owner()
                ))
                .with_help("give it alone with `-f`, and name that cluster with `--context`");
                self.comparison
                    .failures
                    .push((output.owner().clone(), error));
            }
        } else if !remote.is_empty() {
            let owners = remote.iter().map(|(output, _)| output.owner().to_string());
            self.comparison.limits.push(Diagnostic::listing(
                "these deploy to another cluster, and are not compared",
                owners,
            ));
        }
        outputs
    }

    /// Gives each object the identity under which the cluster has it.
    fn place(&mut self, outputs: Vec<(&Output, Vec<Manifest>)>) -> Vec<Owned> {
        let mut all = Vec::new();
        let mut has_withheld_secrets = false;
        for (output, manifests) in outputs {
            let Ok(product) = output.result() else {
                continue;
            };
            let ignored = match product.rules.ignored_fields(&manifests) {
                Ok(ignored) => ignored,
                Err(error) => {
                    self.comparison
                        .failures
                        .push((output.owner().clone(), error));
                    continue;
                }
            };
            let mut pairs = Vec::new();
            for (mut rendered, ignored) in manifests.into_iter().zip(ignored) {
                rendered.id = self.placed(&rendered.api_version, rendered.id);
                self.accounted.insert(rendered.id.clone());
                if rendered.id.is_secret() && self.results.session().config.placeholder_secrets {
                    has_withheld_secrets = true;
                } else if !ignored.contains(&Path::default()) {
                    pairs.push(Pair {
                        rendered,
                        ignored,
                        live: None,
                    });
                }
            }
            all.push(Owned {
                owner: output.owner().clone(),
                rules: product.rules.clone(),
                pairs,
            });
        }
        if has_withheld_secrets {
            let limit = "Secrets are not compared, since `--placeholder-secrets` reads none from the cluster";
            self.comparison.limits.push(limit.into());
        }
        all
    }

    /// As for kubectl, an object without a namespace is in that of the context.
    fn placed(&self, api_version: &str, id: Identity) -> Identity {
        match k8s::is_namespaced_built_in(&id)
            .or_else(|| self.cluster.is_namespaced(api_version, &id.kind).ok())
        {
            Some(true) => id.or_in_namespace(self.cluster.namespace().unwrap_or_default()),
            Some(false) => Identity {
                namespace: String::new(),
                ..id
            },
            None => id,
        }
    }

    /// An object that cannot be read is a failure of its owner, and is not shown as added.
    fn read_live(&mut self, all: &mut [Owned]) {
        let rendered: Vec<_> = all
            .iter()
            .flat_map(|owned| &owned.pairs)
            .map(|pair| &pair.rendered)
            .collect();
        let read = |rendered: &&Manifest| {
            self.live(&rendered.api_version, &rendered.id)
                .map(|found| found.map(|(manifest, _)| manifest))
        };
        let mut answers = self
            .results
            .session()
            .parallel_map(&rendered, true, read)
            .into_iter();
        for owned in all {
            let mut failure = None;
            owned
                .pairs
                .retain_mut(|pair| match answers.next().unwrap_or(Ok(None)) {
                    Ok(live) => {
                        pair.live = live;
                        true
                    }
                    Err(error) => {
                        failure.get_or_insert(error);
                        false
                    }
                });
            self.comparison
                .failures
                .extend(failure.map(|error| (owned.owner.clone(), error)));
        }
    }

    fn live(&self, api_version: &str, id: &Identity) -> Result<Option<(Manifest, k8s::Object)>> {
        if id.name.is_empty() || api_version.is_empty() {
            return Ok(None);
        }
        match self.cluster.object(api_version, id) {
            Ok(found) => Ok(Some((
                Manifest {
                    id: id.clone(),
                    ..Manifest::read(&found.node)?
                },
                found,
            ))),
            Err(Fault::Failed(cause)) => Err(cause.prefixed(format!("cannot get {id}"))),
            Err(_) => Ok(None),
        }
    }

    fn add(&mut self, owned: Owned) {
        let live: Vec<_> = owned
            .pairs
            .iter()
            .filter_map(|pair| pair.live.as_ref())
            .collect();
        let mut inventory = self.inventory(&owned.owner, &*owned.rules, &live);
        for Pair {
            rendered,
            ignored,
            live,
        } in owned.pairs
        {
            let mut rendered = Object::new(rendered, Some(owned.owner.clone()));
            rendered.is_recreated = owned.rules.recreates(&rendered.manifest);
            // An object that is yet to be made is shown whole.
            if let Some(live) = live {
                let mut live = Object::new(live, None);
                live.applied = inventory
                    .get_mut(&live.manifest.id)
                    .and_then(|applied| applied.content.take());
                if live.applied.is_none() {
                    live.defaulted_keys = self.defaulted_keys(&live.manifest);
                }
                let of_managers = owned.rules.ignored_live_fields(&live.manifest);
                for field in ignored.iter().chain(&of_managers) {
                    rendered.remove(field);
                    live.remove(field);
                }
                self.comparison.before.push(live);
            }
            self.comparison.after.push(rendered);
        }
        self.add_removed(&owned.owner, inventory, &|it| owned.rules.prunes(it));
    }

    /// `managedFields` does not say what the items of an atomic list held, so only the definition of a custom kind tells
    /// a default there from a field that is no longer rendered.
    fn defaulted_keys(&mut self, live: &Manifest) -> Option<Arc<HashSet<String>>> {
        let is_custom = k8s::is_namespaced_built_in(&live.id).is_none();
        if !is_custom || live.content["metadata"]["managedFields"].is_null() {
            return None;
        }
        let known = self
            .defaulted_keys
            .entry(live.id.only_kind())
            .or_insert_with_key(|kind| {
                let definition = self.cluster.definition(kind).ok()?;
                Some(Arc::new(diff::defaulted_keys(&definition)))
            });
        known.clone()
    }

    fn inventory(
        &mut self,
        owner: &Identity,
        rules: &dyn DeployRules,
        live: &[&Manifest],
    ) -> HashMap<Identity, Applied> {
        let reason = match rules.inventory(self.cluster, live) {
            Ok(Inventory::Found(applied)) => {
                let placed = |it: Applied| (self.placed(&it.api_version, it.id.clone()), it);
                return applied.into_iter().map(placed).collect();
            }
            Err(Fault::Failed(cause)) => cause.message.clone(),
            // What has never been deployed has nothing to remove.
            _ if live.is_empty() => return HashMap::new(),
            _ => "the cluster has no record of its objects".into(),
        };
        self.unsearched.insert(format!("{owner} ({reason})"));
        HashMap::new()
    }

    fn add_removed(
        &mut self,
        owner: &Identity,
        inventory: HashMap<Identity, Applied>,
        prunes: &dyn Fn(&Manifest) -> Option<bool>,
    ) {
        let mut gone: Vec<_> = inventory
            .into_iter()
            .filter(|(id, _)| self.accounted.insert(id.clone()))
            .collect();
        gone.sort_by(|(one, _), (other, _)| one.cmp(other));
        for (id, applied) in gone {
            let is_withheld = id.is_secret() && self.results.session().config.placeholder_secrets;
            let (manifest, object) = match self.live(&applied.api_version, &id) {
                Ok(Some((manifest, object))) => (manifest, Some(object)),
                Ok(None) if !is_withheld => continue,
                // The inventory says that it is there, and its content is not needed.
                _ => (
                    Manifest::new(id.clone(), &applied.api_version, serde_json::json!({})),
                    None,
                ),
            };
            let is_pruned = prunes(&manifest);
            if !applied.is_pruned || is_pruned == Some(false) {
                self.unpruned.insert(id.to_string());
                continue;
            }
            let mut removed = Object::new(manifest, Some(owner.clone()));
            removed.is_pruned = is_pruned;
            self.comparison.before.push(removed);
            // A controller's object takes its own objects with it.
            if self.results.session().config.recursive
                && let Some(rules) = object.and_then(|object| self.results.rules_of(object))
            {
                let inner = self.inventory(&id, &*rules, &[]);
                self.add_removed(&id, inner, &|it| rules.deletes_with_owner(it));
            }
        }
    }

    fn finish(mut self) -> Comparison<'r> {
        for (heading, items) in [
            (
                "removed objects could not be looked for in",
                self.unsearched,
            ),
            (
                "these are no longer rendered, but their controller leaves them in the cluster",
                self.unpruned,
            ),
        ] {
            if !items.is_empty() {
                self.comparison
                    .limits
                    .push(Diagnostic::listing(heading, items));
            }
        }
        self.comparison
    }
}
