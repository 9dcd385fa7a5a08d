//! The volumes of a pod.

use super::environment;
use crate::checks::no_repeats;
use crate::field::Field;
use crate::forms;
use crate::rules::{metadata, storage, volume_sources};

pub(super) fn check(volumes: Field) {
    for volume in volumes.unique_by("name").children() {
        volume.get("name").required().form(&forms::DNS_LABEL);
        // A volume without a source is an `emptyDir`.
        let is_source = |field: &Field| !matches!(field.key(), "name" | "image");
        if let Some(source) = volume_sources::only_one(volume.children().filter(is_source)) {
            check_source(source);
        }
    }
}

fn check_source(source: Field) {
    match source.key() {
        "configMap" => keys(source.requires("name")),
        "secret" => keys(source.requires("secretName")),
        "downwardAPI" => fields(source),
        "projected" => projected(source),
        "persistentVolumeClaim" => _ = source.requires("claimName"),
        "emptyDir" => _ = source.get("sizeLimit").non_negative_quantity(),
        "ephemeral" => claim_template(source.get("volumeClaimTemplate").required()),
        "csi" => {
            source.get("driver").required().form(&forms::DRIVER);
            source.get("nodePublishSecretRef").if_set(|secret| secret.get("name").required().form(&forms::SUBDOMAIN));
        }
        _ => volume_sources::check(source),
    }
    mode(source.get("defaultMode"));
}

fn mode(mode: Field) {
    if mode.int().is_some_and(|bits| !(0..=0o777).contains(&bits)) {
        let report = mode.report(crate::fault::Rule::Range, "must be from 0 to 511, which is 0777");
        report.help("a mode in octal needs its leading zero, as in `0644`".to_owned()).send();
    }
}

fn file(item: Field) {
    item.get("path").required().form(&forms::FILE_PATH);
    mode(item.get("mode"));
}

fn keys(source: Field) {
    source.get("items").each(|item| file(item.requires("key")));
}

fn fields(source: Field) {
    for item in source.get("items").children() {
        file(item.exactly_one_of("fieldRef resourceFieldRef"));
        item.get("fieldRef").if_set(|it| environment::field_reference(it, environment::FIELDS_FOR_FILES));
        item.get("resourceFieldRef").if_set(|it| environment::resource_reference(it.requires("containerName")));
    }
}

fn projected(volume: Field) {
    let mut paths = Vec::new();
    for projection in volume.get("sources").children() {
        projection.at_most_one_of("configMap secret downwardAPI serviceAccountToken");
        for source in projection.children().filter(|source| source.is_set()) {
            match source.key() {
                "configMap" | "secret" => keys(source.requires("name")),
                "downwardAPI" => fields(source),
                "serviceAccountToken" => {
                    file(source);
                    source.get("expirationSeconds").within(600..=1 << 32);
                }
                _ => {}
            }
            paths.extend(source.get("items").children().map(|item| item.get("path")));
        }
    }
    no_repeats(paths.into_iter());
}

fn claim_template(template: Field) {
    metadata::only_labels_and_annotations(template.get("metadata"));
    storage::claim(template);
}
