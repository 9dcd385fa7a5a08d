//! Claims, volumes, and their classes and drivers.

use super::{selectors, volume_sources};
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

/// The fields of a PersistentVolume's spec that are not its source.
const SETTINGS: &str = "accessModes capacity claimRef mountOptions nodeAffinity persistentVolumeReclaimPolicy storageClassName \
    volumeAttributesClassName volumeMode";

/// A PersistentVolumeClaim, or the template of one.
pub(super) fn claim(object: Field) {
    let spec = object.get("spec");
    common(spec);
    selectors::labels(spec.get("selector"));
    size(spec.at("resources.requests.storage"));
    let reference = spec.get("dataSourceRef").if_set(data_source);
    let source = spec.get("dataSource");
    // Alone, a source of another kind is dropped from a claim.
    let is_kept = matches!(
        (source.get("apiGroup").text(), source.get("kind").text()),
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    if is_kept || reference.is_set() || object.index != object.root().index {
        source.if_set(data_source);
    }
    let differs = |key| source.get(key).text() != reference.get(key).text();
    if source.is_set() && reference.is_set() && !reference.get("namespace").is_set() && ["apiGroup", "kind", "name"].into_iter().any(differs) {
        source.conflict(&[source, reference], "differs from `dataSourceRef`");
    }
}

fn size(size: Field) {
    size.required().positive_quantity();
}

fn data_source(source: Field) {
    let group = source.requires("kind name").get("apiGroup").form(&forms::SUBDOMAIN);
    if source.get("kind").is_certain() && source.get("kind").text_or("PersistentVolumeClaim") != "PersistentVolumeClaim" {
        group.required();
    }
}

fn common(spec: Field) {
    let modes = spec.get("accessModes").required().each_choice("ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod");
    if modes.contains("ReadWriteOncePod") && modes.children().any(|mode| mode.text() != "ReadWriteOncePod") {
        modes.conflict(&[modes], "cannot have another mode beside `ReadWriteOncePod`");
    }
    spec.get("storageClassName").form(&forms::SUBDOMAIN);
    spec.get("volumeMode").not_empty().choice("Filesystem Block");
    if spec.release() >= 34 {
        spec.get("volumeAttributesClassName").form(&forms::SUBDOMAIN);
    }
}

pub(super) fn volume(object: Field) {
    let spec = object.get("spec");
    common(spec);
    size(spec.at("capacity.storage"));
    for other in spec.get("capacity").children().filter(|entry| entry.key() != "storage") {
        other.forbidden("for a volume");
    }
    spec.get("persistentVolumeReclaimPolicy").choice("Retain Delete Recycle");
    let affinity = spec.get("nodeAffinity").if_set(|it| selectors::nodes(it.get("required")));
    let is_source = |field: &Field| !SETTINGS.split(' ').any(|key| key == field.key());
    let Some(source) = volume_sources::only_one(spec.children().filter(is_source)) else {
        return spec.report(Rule::Required, "needs a source, such as `csi`").depends_on(&[spec]).send();
    };
    volume_sources::check(source);
    match source.key() {
        "local" => _ = affinity.required(),
        "csi" => csi(source),
        _ => {}
    }
    if spec.release() >= 34 && spec.get("volumeAttributesClassName").not_empty().is_set() && source.key() != "csi" {
        spec.get("volumeAttributesClassName").forbidden("without `csi`");
    }
}

fn csi(source: Field) {
    source.requires("driver volumeHandle").get("driver").form(&forms::DRIVER);
    for key in ["controllerPublishSecretRef", "controllerExpandSecretRef", "nodePublishSecretRef", "nodeExpandSecretRef"] {
        source.get(key).if_set(|secret| {
            secret.get("name").required().form(&forms::SUBDOMAIN);
            secret.get("namespace").required().form(&forms::DNS_LABEL);
        });
    }
}

pub(super) fn class(object: Field) {
    object.get("provisioner").required().form(&forms::PROVISIONER);
    parameters(object.get("parameters"));
    object.get("reclaimPolicy").choice("Delete Retain");
    object.get("volumeBindingMode").not_empty().choice("Immediate WaitForFirstConsumer");
    let terms = object.get("allowedTopologies").unique_in("expressions", |term| Some(term.to_json()));
    for term in terms.children() {
        for expression in term.get("matchLabelExpressions").required().unique_by("key").children() {
            expression.get("key").required().form(&forms::LABEL_KEY);
            expression.get("values").required().unique();
        }
    }
}

fn parameters(parameters: Field) {
    let nameless = parameters.max_items(512).get("");
    if !nameless.is_absent() {
        parameters.fault(Rule::Name, "has an empty key");
    }
}

pub(super) fn attributes_class(object: Field) {
    object.get("driverName").required().form(&forms::PROVISIONER);
    let all = object.get("parameters").required();
    if all.len() == 0 {
        all.fault(Rule::Required, "must not be empty");
    }
    parameters(all);
}

pub(super) fn driver(object: Field) {
    let spec = object.get("spec");
    spec.get("fsGroupPolicy").not_empty().choice("ReadWriteOnceWithFSType File None");
    spec.get("volumeLifecycleModes").each_choice("Persistent Ephemeral");
    let requests = spec.get("tokenRequests").unique_in("audience", |request| Some(request.get("audience").text()));
    requests.each(|request| request.get("expirationSeconds").within(600..=1 << 32));
}

pub(super) fn capacity(object: Field) {
    object.get("storageClassName").required().form(&forms::SUBDOMAIN);
    object.get("capacity").non_negative_quantity();
    selectors::labels(object.get("nodeTopology"));
}
