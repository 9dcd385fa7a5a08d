//! Names, namespaces, labels, annotations, finalizers and owners.

use crate::apis::Api;
use crate::fault::Rule;
use crate::field::Field;
use crate::forms::{self, Form};

const MAX_ANNOTATION_BYTES: usize = 256 << 10;
/// The server cuts a `generateName` to this length, and adds five characters.
const MAX_PREFIX_BYTES: usize = 58;

pub(crate) fn check(api: Api, object: Field) {
    let release = object.release();
    let form = match api.kind {
        "Namespace" => &forms::DNS_LABEL,
        "Service" if release < 36 => &forms::LETTER_LABEL,
        "Service" => &forms::DNS_LABEL,
        "StatefulSet" if release >= 27 => &forms::DNS_LABEL,
        "APIService" | "CertificateSigningRequest" | "ClusterTrustBundle" | "Event" | "IPAddress" | "PodDisruptionBudget" => {
            &forms::PATH_SEGMENT
        }
        _ if api.group == "rbac.authorization.k8s.io" => &forms::PATH_SEGMENT,
        // The server makes up a name for it.
        "LimitRange" if !object.at("metadata.name").is_filled() => return,
        // These are questions, which need no name.
        kind if kind.ends_with("Review") => return,
        _ => &forms::SUBDOMAIN,
    };
    let metadata = object.get("metadata");
    common(metadata, form, api.is_namespaced() == Some(true));
    // These groups take any finalizer, as custom kinds do.
    if !["admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination", "node", "policy"].contains(&api.group.trim_end_matches(".k8s.io")) {
        metadata.get("finalizers").each(finalizer);
    }
}

/// What holds for custom kinds too.
pub(crate) fn common(metadata: Field, form: &Form, is_namespaced: bool) {
    let name = metadata.get("name").form(form);
    let prefix = metadata.get("generateName");
    if prefix.is_filled() {
        let text = prefix.text();
        let whole = text.strip_suffix('-').map_or(text.into(), |stem| format!("{stem}a"));
        let generated = format!("{}a", text.get(..MAX_PREFIX_BYTES).unwrap_or(text));
        if !(form.fits)(&whole) || !(form.fits)(&generated) {
            let report = prefix.report(Rule::Name, "is not a valid start for a name");
            report.help(form.help.to_owned()).send();
        }
    } else if !prefix.is_unreadable() {
        name.required();
    }
    // The server clears the namespace of a kind that has none.
    if is_namespaced {
        metadata.get("namespace").form(&forms::DNS_LABEL);
    }
    labels_and_annotations(metadata);
    metadata.get("finalizers").each_form(&forms::QUALIFIED);
    owners(metadata.get("ownerReferences"));
}

pub(crate) fn labels_and_annotations(metadata: Field) {
    labels(metadata.get("labels"));
    let annotations = metadata.get("annotations").each(|entry| entry.key_form(&forms::ANNOTATION_KEY));
    let size: usize = annotations.children().map(|entry| entry.key().len() + entry.text().len()).sum();
    if size > MAX_ANNOTATION_BYTES {
        annotations.fault(Rule::Range, "holds more than 256 KiB");
    }
}

/// The metadata in the template of a claim, which can have nothing else.
pub(super) fn only_labels_and_annotations(metadata: Field) {
    labels_and_annotations(metadata);
    for other in metadata.children().filter(|field| !matches!(field.key(), "labels" | "annotations") && field.int() != Some(0)) {
        other.forbidden("in the template of a claim");
    }
}

pub(super) fn labels(labels: Field) {
    labels.each(|label| label.key_form(&forms::LABEL_KEY).form(&forms::LABEL_VALUE));
}

pub(super) fn finalizer(finalizer: Field) {
    let name = finalizer.required().form(&forms::QUALIFIED).text();
    if !name.contains('/') && !matches!(name, "kubernetes" | "orphan" | "foregroundDeletion") {
        finalizer.fault(Rule::Name, "needs a domain, as in `example.com/name`");
    }
}

fn owners(owners: Field) {
    owners.each(|owner| owner.requires("apiVersion kind name uid"));
    let mut controllers = owners.children().filter(|owner| owner.get("controller").is_true());
    let first = controllers.next().map(Field::to_json);
    // The server drops an exact repeat.
    for later in controllers.filter(|owner| Some(owner.to_json()) != first) {
        later.get("controller").conflict(&[], "can be true for only one owner");
    }
}
