//! Gives each cluster of a run the definitions of the custom kinds that go to it.
//!
//! The run's own definition of a kind counts first, then the cluster's, and then one of `--schemas`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use admission::Validator;
use base::Result;
use cluster::{Cluster, Fault};
use engine::{Destination, Results};
use k8s::{Identity, Object};
use serde_json::Value;

use crate::batch::{self, Batch};
use crate::{Checker, cluster_error};

pub type Validators = HashMap<Destination, Validator>;

/// The custom kinds that go to one cluster, each with the `apiVersion`s that it is written in.
type Wanted<'a> = BTreeMap<Identity, BTreeSet<&'a str>>;

pub fn validators(batches: &[Batch], results: &Results, checker: &Checker) -> Result<Validators> {
    let unprinted = unprinted_objects(results);
    let mut defined: HashMap<(&Destination, Identity), &Object> = HashMap::new();
    let given = results.given_objects().map(|object| (&None, object));
    let of_unprinted = unprinted
        .iter()
        .flat_map(|(destination, objects)| objects.iter().map(move |it| (destination, it)));
    let of_batches = batches
        .iter()
        .flat_map(Batch::each)
        .map(|(batch, object)| (batch.destination(), object));
    for (destination, object) in given.chain(of_unprinted).chain(of_batches) {
        if let Some((kind, _)) = k8s::defined_kind(&object.node) {
            defined.insert((destination, kind), object);
        }
    }

    let mut validators = Validators::new();
    for (destination, wanted) in wanted_kinds(batches) {
        let mut validator = Validator::new(&checker.version);
        // Only the cluster that the inputs are in can be asked.
        let cluster = match destination {
            None => checker.cluster,
            Some(_) => None,
        };
        for (kind, api_versions) in wanted {
            if let Some(own) = defined.get(&(destination, kind.clone())) {
                validator.add_definition(&own.node);
            } else if let Some(live) = live_definition(cluster, &kind)? {
                validator.add_definition_json(live);
            } else {
                checker
                    .schemas
                    .add_to(&mut validator, &kind, &api_versions)?;
            }
        }
        validators.insert(destination.clone(), validator);
    }
    Ok(validators)
}

fn wanted_kinds<'a>(batches: &'a [Batch]) -> BTreeMap<&'a Destination, Wanted<'a>> {
    let mut clusters: BTreeMap<_, Wanted> = BTreeMap::new();
    for batch in batches {
        let wanted = clusters.entry(batch.destination()).or_default();
        for object in &batch.objects {
            if k8s::is_namespaced_built_in(&object.id).is_none() {
                let versions = wanted.entry(object.id.only_kind()).or_default();
                versions.insert(&object.api_version);
            }
        }
    }
    clusters
}

fn unprinted_objects(results: &Results) -> Vec<(Destination, Vec<Object>)> {
    let outputs = results.unprinted_outputs();
    let read = results.session().parallel_map(&outputs, false, |output| {
        let product = output.result().as_ref().ok()?;
        let objects = batch::objects_in(&product.rendered.stream).ok()?;
        Some((product.destination.clone(), objects))
    });
    read.into_iter().flatten().collect()
}

fn live_definition(cluster: Option<&Cluster>, kind: &Identity) -> Result<Option<Value>> {
    match cluster.map(|cluster| cluster.definition(kind)) {
        Some(Ok(definition)) => Ok(Some(definition)),
        None | Some(Err(Fault::NotFound)) => Ok(None),
        Some(Err(fault)) => Err(cluster_error(
            fault,
            &format!("the definition of {}.{}", kind.kind, kind.group),
        )),
    }
}
