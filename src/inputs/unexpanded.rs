//! Objects of which other controllers make further objects. Nothing may be absent without a word.

use base::Diagnostic;
use k8s::Object;

const KINDS: [(&str, &str); 6] = [
    ("fluxcd.controlplane.io", "ResourceSet"),
    ("fluxcd.controlplane.io", "FluxInstance"),
    ("argoproj.io", "Application"),
    ("argoproj.io", "ApplicationSet"),
    ("helm.cattle.io", "HelmChart"),
    ("fleet.cattle.io", "GitRepo"),
];

pub fn is_unexpanded(object: &Object) -> bool {
    KINDS.contains(&(&object.id.group, &object.id.kind))
}

pub fn warning<'o>(objects: impl Iterator<Item = &'o Object>) -> Option<Diagnostic> {
    let mut names: Vec<_> = objects
        .filter(|object| is_unexpanded(object))
        .map(|object| object.id.to_string())
        .collect();
    names.sort();
    names.dedup();
    let message = format!(
        "the objects that a controller makes of these are not rendered: {}",
        names.join(", ")
    );
    (!names.is_empty()).then(|| Diagnostic::new(message))
}
