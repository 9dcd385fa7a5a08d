//! The small kinds that set up a cluster.

use super::pod::scheduling;
use super::{metadata, resources};
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

const MAX_USER_PRIORITY: i64 = 1_000_000_000;
const USAGES: [&str; 23] = [
    "signing", "digital signature", "content commitment", "key encipherment", "key agreement", "data encipherment", "cert sign",
    "crl sign", "encipher only", "decipher only", "any", "server auth", "client auth", "code signing", "email protection", "s/mime",
    "ipsec end system", "ipsec tunnel", "ipsec user", "timestamping", "ocsp signing", "microsoft sgc", "netscape sgc",
];

pub(super) fn namespace(object: Field) {
    object.at("spec.finalizers").each(metadata::finalizer);
}

pub(super) fn node(object: Field) {
    let taints = object.at("spec.taints");
    taints.unique_in("key and effect", |taint| Some((taint.get("key").text(), taint.get("effect").text())));
    for taint in taints.children() {
        taint.get("key").required().form(&forms::LABEL_KEY);
        taint.get("value").form(&forms::LABEL_VALUE);
        taint.get("effect").required().choice(scheduling::EFFECTS);
    }
    object.at("spec.podCIDR").form(&forms::CIDR);
}

pub(super) fn priority_class(object: Field) {
    let name = object.at("metadata.name");
    match name.text() {
        "system-cluster-critical" | "system-node-critical" => {}
        text if text.starts_with("system-") => name.fault(Rule::Name, "must not start with `system-`"),
        _ => _ = object.get("value").within(i32::MIN.into()..=MAX_USER_PRIORITY),
    }
    object.get("preemptionPolicy").not_empty().choice("PreemptLowerPriority Never");
}

pub(super) fn runtime_class(object: Field) {
    object.get("handler").required().form(&forms::DNS_LABEL);
    resources::list(object.at("overhead.podFixed"));
    metadata::labels(object.at("scheduling.nodeSelector"));
    let tolerations = object.at("scheduling.tolerations").each(scheduling::toleration);
    tolerations.unique_in("key, operator, value and effect", |it| {
        Some(["key", "operator", "value", "effect"].map(|key| it.get(key).text()))
    });
}

pub(super) fn lease(object: Field) {
    object.at("spec.leaseDurationSeconds").at_least(1);
    object.at("spec.leaseTransitions").at_least(0);
}

pub(super) fn api_service(object: Field) {
    let spec = object.get("spec");
    let version = spec.get("version").required().form(&forms::LETTER_LABEL);
    let group = spec.get("group").form(&forms::SUBDOMAIN);
    if version.text() != "v1" {
        group.required();
    }
    let name = object.at("metadata.name").required();
    if name.text() != format!("{}.{}", version.text(), group.text()) {
        name.conflict(&[version, group], "must be `spec.version`, a dot and `spec.group`");
    }
    spec.get("groupPriorityMinimum").required().within(1..=20000);
    spec.get("versionPriority").required().within(1..=1000);
    let service = spec.get("service").if_set(|service| service.requires("name namespace").get("port").port());
    let skips_verifying = spec.get("insecureSkipTLSVerify");
    if !service.is_set() && !spec.holds_unreadable() {
        spec.get("caBundle").forbidden("without a `service`");
        if skips_verifying.is_true() {
            skips_verifying.forbidden("without a `service`");
        }
    } else if skips_verifying.is_true() {
        spec.get("caBundle").forbidden("together with `insecureSkipTLSVerify`");
    }
}

pub(super) fn signing_request(object: Field) {
    let spec = object.get("spec").requires("request signerName usages");
    spec.get("signerName").form(&forms::DOMAIN_PATH);
    spec.get("expirationSeconds").at_least(600);
    for usage in spec.get("usages").unique().children().filter(|usage| !USAGES.contains(&usage.text())) {
        usage.report(Rule::Choice, "is not a known usage").help(base::did_you_mean(usage.text(), USAGES)).send();
    }
}
