//! Roles and their bindings.

use super::selectors;
use crate::field::Field;
use crate::forms;

const GROUP: &str = "rbac.authorization.k8s.io";

pub(super) fn role(object: Field) {
    for it in object.get("rules").children() {
        it.get("nonResourceURLs").forbidden("in a Role");
        rule(it);
    }
}

pub(super) fn cluster_role(object: Field) {
    object.get("rules").each(rule);
    object.get("aggregationRule").if_set(|it| it.get("clusterRoleSelectors").required().each(selectors::labels));
}

fn rule(rule: Field) {
    rule.requires("verbs");
    if rule.get("nonResourceURLs").is_filled() {
        for key in ["apiGroups", "resources", "resourceNames"] {
            rule.get(key).forbidden("together with `nonResourceURLs`");
        }
    } else {
        rule.requires("apiGroups resources");
    }
}

pub(super) fn role_binding(object: Field) {
    binding(object, "Role ClusterRole");
}

pub(super) fn cluster_role_binding(object: Field) {
    binding(object, "ClusterRole");
    for subject in object.get("subjects").children() {
        if subject.get("kind").text() == "ServiceAccount" {
            subject.requires("namespace");
        }
    }
}

fn binding(object: Field, kinds: &str) {
    let role = object.get("roleRef");
    role.get("apiGroup").choice(GROUP);
    role.get("kind").required().choice(kinds);
    role.get("name").required().form(&forms::PATH_SEGMENT);
    for subject in object.get("subjects").children() {
        let name = subject.get("name").required();
        match subject.get("kind").required().choice("ServiceAccount User Group").text() {
            "ServiceAccount" => {
                name.form(&forms::SUBDOMAIN);
                subject.get("apiGroup").forbidden("for a ServiceAccount");
            }
            "User" | "Group" => _ = subject.get("apiGroup").choice(GROUP),
            _ => {}
        }
    }
}
