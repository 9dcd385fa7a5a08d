//! The objects of a release, as Helm keeps them in a Secret.

use std::io::Read;

use base::{MAX_BYTES, Result, Secrecy, Source};
use cluster::{Cluster, Fault};
use engine::{Applied, Inventory};
use flate2::read::GzDecoder;
use k8s::{Identity, Object};
use serde_json::Value;
use yaml::Preset;

pub fn inventory(
    cluster: &Cluster,
    name: &str,
    storage: &str,
    namespace: &str,
) -> Result<Inventory, Fault> {
    let secrets = cluster.select(
        "v1",
        &Identity::new("v1", "Secret", storage, ""),
        &format!("owner=helm,name={name}"),
    )?;
    let label = |secret: &Object, key| secret.node.text_at(&["metadata", "labels", key]).to_owned();
    // An upgrade starts from the last revision that was deployed, and only without one from a failed one.
    let recency = |secret: &&Object| {
        (
            label(secret, "status") == "deployed",
            label(secret, "version").parse::<u64>().ok(),
        )
    };
    let Some(secret) = secrets
        .iter()
        .filter(|secret| label(secret, "name") == name)
        .max_by_key(recency)
    else {
        return Ok(Inventory::NotFound);
    };
    let read = objects_in(secret, namespace)
        .map_err(|error| error.prefixed(format!("cannot read {}", secret.id)));
    read.map(Inventory::Found).map_err(Fault::Failed)
}

/// The release is JSON, gzipped and in base64.
fn objects_in(secret: &Object, namespace: &str) -> Result<Vec<Applied>> {
    const DAMAGED: &str = "it holds no release of Helm's";
    let encoded = secret.data()?.remove("release").ok_or(DAMAGED)?;
    let compressed = go::encoding::decode_base64(&encoded).map_err(|_| DAMAGED)?;
    let json = GzDecoder::new(&compressed[..]).take(MAX_BYTES as u64);
    let release: Value =
        serde_json::from_reader(std::io::BufReader::new(json)).map_err(|_| DAMAGED)?;
    let stream = Source::new(
        "its manifest",
        release["manifest"].as_str().ok_or(DAMAGED)?.to_owned(),
        Secrecy::Secret,
    );
    let mut objects = Vec::new();
    for node in manifest::nodes(&stream)? {
        objects.push(Applied {
            api_version: node.text_at(&["apiVersion"]).into(),
            id: manifest::identity(&node).or_in_namespace(namespace),
            content: Some(yaml::to_json(&node, &Preset::KUBERNETES)?),
            is_pruned: node.text_at(&["metadata", "annotations", "helm.sh/resource-policy"])
                != "keep",
        });
    }
    Ok(objects)
}
