//! `spec.kustomize.patches`, which are for Flux's controllers and for the two objects of `sync` alike.

use base::Result;
use flux::KUSTOMIZATION;
use k8s::{Identity, Object};
use kustomize::{Selection, Target};
use serde_json::json;
use yaml::{Node, Spanned};

use super::sync::SOURCE_KINDS;

/// A patch without a target must find its object, so those for objects that are not made here are left out.
pub fn for_sync(instance: &Object) -> Result<Vec<Node>> {
    let is_made = |root: &Node| {
        let kind = root.text_at(&["kind"]);
        kind.is_empty()
            || kind == KUSTOMIZATION.name
            || SOURCE_KINDS.iter().any(|source| source.name == kind)
    };
    let mut kept = Vec::new();
    for patch in all(instance) {
        if target(patch).is_some() || documents(patch)?.iter().any(is_made) {
            kept.push(patch.clone());
        }
    }
    Ok(kept)
}

/// The strings of the patches for a controller's Deployment. Its new arguments are among them.
pub fn strings_for(controller: &str, instance: &Object) -> Result<Vec<Spanned<String>>> {
    let id = Identity::new("apps/v1", "Deployment", &instance.id.namespace, controller);
    let metadata = json!({"labels": {
        "app.kubernetes.io/component": controller,
        "app.kubernetes.io/part-of": "flux",
        "control-plane": "controller",
    }});
    let mut strings = Vec::new();
    for patch in all(instance) {
        let selection = match target(patch) {
            Some(fields) => Some(Selection::new(&yaml::from_node::<Spanned<Target>>(
                fields,
            )?)?),
            None => None,
        };
        let is_meant = |root: &&Node| match &selection {
            Some(selection) => selection.has_object("apps/v1", &id, &metadata),
            None => {
                root.text_at(&["kind"]) == id.kind && root.text_at(&["metadata", "name"]) == id.name
            }
        };
        for root in documents(patch)?.iter().filter(is_meant) {
            add_strings(root, &mut strings);
        }
    }
    Ok(strings)
}

fn all(instance: &Object) -> &[Node] {
    let patches = instance
        .spec("kustomize")
        .and_then(|fields| fields.get("patches")?.items());
    patches.unwrap_or_default()
}

fn target(patch: &Node) -> Option<&Node> {
    patch.get("target").filter(|target| !target.is_null())
}

fn documents(patch: &Node) -> Result<Vec<Node>> {
    let span = &patch.get("patch").unwrap_or(patch).span;
    let documents = yaml::parse(&sets::text_of(patch.text_at(&["patch"]), span))?;
    Ok(documents
        .into_iter()
        .map(|document| document.root)
        .filter(|root| !root.is_null())
        .collect())
}

fn add_strings(node: &Node, strings: &mut Vec<Spanned<String>>) {
    if let Some(text) = node.text() {
        strings.push(Spanned {
            value: text.into(),
            span: node.span.clone().traced(),
        });
        return;
    }
    let values = node
        .entries()
        .unwrap_or_default()
        .into_iter()
        .map(|(_, value)| value);
    for inner in node.items().into_iter().flatten().chain(values) {
        add_strings(inner, strings);
    }
}
