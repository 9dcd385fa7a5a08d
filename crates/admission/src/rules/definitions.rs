//! CustomResourceDefinitions: their names and versions, and that their schemas are structural.

use go::regexp::Translation;

use super::{policies, webhooks};
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;
use crate::tree::Value;

const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const UNSUPPORTED: [&str; 7] = ["$ref", "$schema", "id", "additionalItems", "patternProperties", "definitions", "dependencies"];

pub(super) fn definition(object: Field) {
    let spec = object.get("spec");
    let group = spec.get("group").required().form(&forms::SUBDOMAIN);
    if !group.text().contains('.') {
        group.fault(Rule::Name, "must be a domain with a dot in it");
    }
    let is_reserved = |domain| format!(".{}", group.text()).ends_with(domain);
    if is_reserved(".k8s.io") || is_reserved(".kubernetes.io") {
        object.at("metadata.annotations").get("api-approved.kubernetes.io").required();
    }
    let plural = names(spec.get("names"));
    let name = object.at("metadata.name").required();
    if name.text() != format!("{}.{}", plural.text(), group.text()) && plural.is_filled() && group.is_filled() {
        name.conflict(&[plural, group], "must be `spec.names.plural`, a dot and `spec.group`");
    }
    spec.get("scope").required().choice("Namespaced Cluster");
    if spec.get("preserveUnknownFields").is_true() {
        spec.get("preserveUnknownFields").fault(Rule::Definition, &format!("cannot be true; a schema can have `{PRESERVES}`"));
    }
    let versions = spec.get("versions").required().unique_by("name").each(version);
    if versions.children().filter(|version| version.get("storage").is_true()).count() != 1 {
        versions.conflict(&[versions], "must have `storage: true` in exactly one version");
    }
    spec.get("conversion").if_set(conversion);
}

/// Gives the plural.
fn names(names: Field) -> Field {
    let kind = names.get("kind").required().form(&forms::KIND);
    let list_kind = names.get("listKind").form(&forms::KIND);
    if list_kind.is_filled() && list_kind.text() == kind.text() {
        list_kind.conflict(&[], "must differ from `kind`");
    }
    names.get("singular").form(&forms::LETTER_LABEL);
    names.get("shortNames").each_form(&forms::LETTER_LABEL);
    names.get("categories").each_form(&forms::LETTER_LABEL);
    names.get("plural").required().form(&forms::LETTER_LABEL)
}

fn conversion(conversion: Field) {
    let strategy = conversion.get("strategy").required().choice("None Webhook");
    let webhook = conversion.get("webhook");
    webhook.each(|setting| setting.only_with(strategy, "", "Webhook"));
    if strategy.text() == "Webhook" {
        webhooks::client(webhook.get("clientConfig"));
        webhooks::review_versions(webhook.get("conversionReviewVersions"));
    }
}

fn version(version: Field) {
    version.get("name").required().form(&forms::LETTER_LABEL);
    if !version.get("deprecated").is_true() && version.get("deprecated").is_certain() {
        version.get("deprecationWarning").forbidden("unless `deprecated` is true");
    }
    for column in version.get("additionalPrinterColumns").children() {
        column.requires("name type").get("type").choice("integer number string boolean date");
        column.get("format").choice("int32 int64 float double byte date date-time password");
        starts_with(column.get("jsonPath").required(), ".");
    }
    version.at("subresources.scale").if_set(|scale| {
        starts_with(scale.get("specReplicasPath").required(), ".spec.");
        starts_with(scale.get("statusReplicasPath").required(), ".status.");
    });
    let root = version.at("schema.openAPIV3Schema").required();
    root.get("type").choice("object");
    for setting in root.at("properties.metadata.properties").children() {
        if !matches!(setting.key(), "name" | "generateName") {
            setting.fault(Rule::Definition, "cannot be described: of `metadata`, only `name` and `generateName` can");
        }
    }
    root.if_set(structural);
}

fn starts_with(path: Field, start: &str) {
    if !path.text().starts_with(start) {
        path.fault(Rule::Format, &format!("must start with `{start}`"));
    }
}

/// A schema outside `allOf`, `anyOf`, `oneOf` and `not`.
fn structural(schema: Field) {
    keywords(schema);
    let kind = schema.get("type");
    if !schema.get(PRESERVES).is_true() && !schema.get(INT_OR_STRING).is_true() && !schema.holds_unreadable() {
        kind.required();
    }
    if schema.get("x-kubernetes-embedded-resource").is_true() {
        kind.required().choice("object");
        if !schema.get(PRESERVES).is_true() {
            schema.requires("properties");
        }
    }
    let items = schema.get("items");
    if kind.text() == "array" {
        items.required();
    }
    let properties = schema.get("properties").each(structural);
    let others = schema.get("additionalProperties");
    if properties.len() > 0 && !others.is_true() {
        others.forbidden("together with `properties`");
    }
    for inner in [items, others].into_iter().filter(|inner| *inner.value() == Value::Map) {
        structural(inner);
    }
    list_type(schema);
    default(schema);
    for rule in schema.get("x-kubernetes-validations").children() {
        policies::expression(rule.get("rule").required());
        policies::expression(rule.get("messageExpression"));
        policies::one_line(rule.get("message"));
        rule.get("reason").choice("FieldValueInvalid FieldValueForbidden FieldValueRequired FieldValueDuplicate");
    }
}

fn keywords(schema: Field) {
    for keyword in schema.children().filter(|keyword| keyword.is_filled()) {
        match keyword.key() {
            "type" => _ = keyword.choice("object array string integer number boolean"),
            "items" if *keyword.value() == Value::List => keyword.fault(Rule::Definition, "must be one schema"),
            "uniqueItems" if keyword.is_true() => {
                keyword.fault(Rule::Definition, "cannot be true; use `x-kubernetes-list-type: set`");
            }
            PRESERVES if keyword.is_false() => keyword.fault(Rule::Definition, "must be true or absent"),
            "pattern" if Translation::of(keyword.text()).is_err() => {
                keyword.fault(Rule::Definition, "is not a regular expression in Go's syntax");
            }
            "x-kubernetes-map-type" => _ = keyword.choice("granular atomic").only_with(schema.get("type"), "", "object"),
            "allOf" | "anyOf" | "oneOf" => _ = keyword.each(constraint),
            "not" => constraint(keyword),
            key if UNSUPPORTED.contains(&key) && (keyword.is_text() || keyword.len() > 0) => {
                keyword.fault(Rule::Definition, "is not supported in a definition");
            }
            _ => {}
        }
    }
}

/// A schema inside `allOf`, `anyOf`, `oneOf` or `not`, which may only narrow what is described outside.
fn constraint(schema: Field) {
    keywords(schema);
    let is_int_or_string = matches!(schema.get("type").text(), "integer" | "string") && schema.parent().key() == "anyOf";
    if !is_int_or_string {
        schema.get("type").forbidden("inside `allOf`, `anyOf`, `oneOf` or `not`");
    }
    for key in ["description", "title", "default", "x-kubernetes-list-type", "x-kubernetes-validations"] {
        schema.get(key).forbidden("inside `allOf`, `anyOf`, `oneOf` or `not`");
    }
    schema.get("properties").each(constraint);
}

fn list_type(schema: Field) {
    let kind = schema.get("x-kubernetes-list-type").not_empty().choice("atomic set map");
    kind.only_with(schema.get("type"), "", "array");
    let keys = schema.get("x-kubernetes-list-map-keys").only_with(kind, "", "map").unique();
    if kind.text() != "map" {
        return;
    }
    let items = schema.get("items");
    for key in keys.required().children() {
        let property = items.get("properties").get(key.text());
        if property.is_absent() || matches!(property.get("type").text(), "object" | "array") {
            key.conflict(&[items], "must name a scalar property of the items");
        } else if !items.get("required").contains(key.text()) && !property.get("default").is_set() {
            key.conflict(&[items], "must name a property that is required or has a default");
        }
    }
}

fn default(schema: Field) {
    let default = schema.get("default");
    let kind = schema.get("type");
    let choices = schema.get("enum");
    if default.is_filled() && kind.is_filled() && !crate::custom::has_type(default.value(), kind.text()) {
        default.conflict(&[kind], "is not of the schema's `type`");
    } else if default.is_text() && choices.is_filled() && !choices.contains(default.text()) {
        default.conflict(&[choices], "is not in the schema's `enum`");
    }
}
