//! Flux's patches and images, as the fields of a kustomization.

use base::{Diagnostic, Result};
use engine::View;
use k8s::Object;
use serde::Deserialize;
use serde::de::IgnoredAny;
use yaml::{Node, Preset, edit};

/// These two are read only to warn of unknown fields, which the API server would drop.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Patch {
    #[serde(rename = "patch")]
    _patch: IgnoredAny,
    #[serde(rename = "target")]
    _target: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Image {
    _name: IgnoredAny,
    _new_name: IgnoredAny,
    _new_tag: IgnoredAny,
    _digest: IgnoredAny,
}

/// `fields` is the part of `object` that holds them.
pub fn patches_and_images(fields: &Node, object: &Object, view: &View) -> Result<Node> {
    let listed = |name| fields.get(name).and_then(Node::items).unwrap_or_default();
    let mut edits = edit::null(&fields.span);
    for (name, known) in [
        ("patches", &["patch", "target"][..]),
        ("images", &["name", "newName", "newTag", "digest"]),
    ] {
        let entries = listed(name)
            .iter()
            .map(|entry| edit::only(entry, known))
            .collect::<Result<_>>()?;
        *edit::items(&mut edits, &[name])? = entries;
    }
    for name in ["patchesStrategicMerge", "patchesJson6902"] {
        for entry in listed(name) {
            if !object.api_version.contains("beta") {
                let warning =
                    Diagnostic::new(format!("`{name}` has no effect in {}", object.api_version));
                view.warn(warning.at(entry.span.clone()).with_help("use `patches`"));
                break;
            }
            let mut converted = edit::only(entry, &["target"])?;
            if name == "patchesJson6902"
                && let Some(operations) = entry.get("patch")
            {
                edit::set(&mut converted, &["patch"], as_text(operations)?)?;
            } else {
                converted = as_text(entry)?;
            }
            edit::items(&mut edits, &[name])?.push(converted);
        }
    }
    Ok(edits)
}

fn as_text(patch: &Node) -> Result<Node> {
    Ok(edit::text(
        &yaml::to_json(patch, &Preset::KUBERNETES)?.to_string(),
        &patch.span,
    ))
}
