//! The objects that a recursive render has printed so far, and the answers that were given before all were known.

use std::collections::HashMap;

use base::{Diagnostic, Span};
use k8s::{Identity, Object};
use serde_json::Value;
use yaml::Preset;

const NOT_YET: &str = "may still be rendered";
/// Kinds whose controller makes a Secret, with the field that names it. By default it has the object's name.
const SECRET_MAKERS: [(&str, &str, &[&str]); 3] = [
    (
        "external-secrets.io",
        "ExternalSecret",
        &["spec", "target", "name"],
    ),
    ("bitnami.com", "SealedSecret", &[]),
    ("cert-manager.io", "Certificate", &["spec", "secretName"]),
];

#[derive(Default)]
pub struct Printed {
    pub objects: HashMap<Identity, Object>,
    /// For each Secret that a controller will make, the object that asks for it.
    pub makers: HashMap<Identity, Identity>,
    /// Whether more may be printed, so that a missing object is to be waited for.
    pub is_growing: bool,
}

/// What the files and the outputs said of an object, or of a kind if the question has no name.
pub type Answer = HashMap<Identity, Value>;

/// The error for an object that is not known yet. It never reaches the user.
pub fn not_yet(id: &Identity) -> Diagnostic {
    Diagnostic::new(format!("{id} {NOT_YET}"))
}

/// By its text, since the error has passed through stages that know nothing of this.
pub fn is_not_yet(error: &Diagnostic) -> bool {
    error.message.contains(NOT_YET)
}

pub fn made_secret(object: &Object) -> Option<Identity> {
    let Identity {
        group,
        kind,
        namespace,
        name,
    } = &object.id;
    let (.., field) = SECRET_MAKERS
        .iter()
        .find(|maker| (maker.0, maker.1) == (group, kind))?;
    let named = Some(object.node.text_at(field)).filter(|name| !name.is_empty());
    Some(Identity::new(
        "v1",
        "Secret",
        namespace,
        named.unwrap_or(name),
    ))
}

/// Without the labels that each controller on the way adds.
pub fn content(object: &Object) -> Value {
    let mut json = yaml::to_json(&object.node, &Preset::KUBERNETES).unwrap_or_default();
    json.as_object_mut()
        .map(|fields| fields.shift_remove("metadata"));
    json
}

/// Whether a render printed the one from the very text that the other was read from.
pub fn is_twin(printed: &Object, given: &Object) -> bool {
    let place = |object: &Object| -> Option<Span> {
        Some(object.node.get("metadata")?.get("name")?.span.clone())
    };
    printed.id.kind == given.id.kind
        && printed.id.name == given.id.name
        && place(printed)
            .zip(place(given))
            .is_some_and(|(one, other)| {
                one.source.bytes() == other.source.bytes() && one.line() == other.line()
            })
}
