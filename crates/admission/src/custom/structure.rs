//! The first step with a custom object: unknown fields and wrong types are reported, nulls dropped, and defaults added.

use super::schema::{Origin, Schema};
use crate::rules::metadata;
use crate::{forms, shape};
use crate::tree::{Tree, Value};

/// `has_status`: the server drops the status, but only after it has looked for unknown fields.
pub(super) fn check<'a>(tree: &mut Tree<'a>, schema: Schema<'a>, has_status: bool) {
    let status = tree.root().get("status");
    if has_status && !status.is_absent() {
        let index = status.index;
        match schema.of_key("status") {
            Some(inner) => unknown_fields(tree, index, inner),
            None if schema.is_closed() => report_unknown(tree, index, schema),
            None => {}
        }
        tree.remove(Tree::ROOT, |field| field.index == index);
    }
    check_map(tree, Tree::ROOT, schema, false);
    if has_status {
        tree.remove(Tree::ROOT, |field| field.key() == "status");
    }
}

fn unknown_fields<'a>(tree: &mut Tree<'a>, index: usize, schema: Schema<'a>) {
    let is_map = tree.entries[index].value == Value::Map;
    for at in 0..tree.entries[index].children.len() {
        let child = tree.entries[index].children[at];
        match schema.of_child(tree.field(child)) {
            Some(inner) => unknown_fields(tree, child, inner),
            None if is_map && schema.is_closed() => report_unknown(tree, child, schema),
            None => {}
        }
    }
}

fn report_unknown<'a>(tree: &mut Tree<'a>, index: usize, owner: Schema<'a>) {
    let known = owner.properties().map(|(name, _)| name);
    shape::report_unknown(tree, index, known, owner.origin == Origin::BuiltIn);
}

/// `is_open`: this is an item of a list that keeps unknown fields.
fn check_value<'a>(tree: &mut Tree<'a>, index: usize, schema: Schema<'a>, is_open: bool) {
    let entry = &tree.entries[index];
    if entry.is_unreadable {
        return;
    }
    if !schema.allows(&entry.value) {
        let wanted: Vec<_> = schema.types().filter_map(type_name).collect();
        return shape::report_type(tree, index, &wanted.join(" or "));
    }
    match entry.value {
        Value::Map => check_map(tree, index, schema, is_open),
        Value::List => {
            let Some(items) = schema.items() else {
                return;
            };
            for at in 0..tree.entries[index].children.len() {
                let item = tree.entries[index].children[at];
                replace_null(tree, item, items);
                check_value(tree, item, items, is_open || schema.preserves_unknown_fields());
            }
        }
        _ => {}
    }
}

fn replace_null<'a>(tree: &mut Tree<'a>, index: usize, schema: Schema<'a>) {
    if tree.entries[index].value == Value::Null
        && !schema.has("nullable")
        && let Some(default) = schema.json.get("default")
    {
        tree.set_default(index, default);
    }
}

fn check_map<'a>(tree: &mut Tree<'a>, map: usize, schema: Schema<'a>, is_open: bool) {
    let is_resource = map == Tree::ROOT || schema.is_resource();
    if is_resource && map != Tree::ROOT {
        shape::check_metadata(tree, map);
        let resource = tree.field(map).requires("apiVersion kind");
        resource.get("kind").form(&forms::KIND);
        resource.at("metadata.name").form(&forms::PATH_SEGMENT);
        metadata::labels_and_annotations(resource.get("metadata"));
    }
    let mut nulls = Vec::new();
    for at in 0..tree.entries[map].children.len() {
        let index = tree.entries[map].children[at];
        let key = tree.field(index).key();
        if is_resource && matches!(key, "apiVersion" | "kind" | "metadata") {
            continue;
        }
        let Some(inner) = schema.of_key(key) else {
            if schema.is_closed() && !is_open {
                report_unknown(tree, index, schema);
            }
            continue;
        };
        replace_null(tree, index, inner);
        if tree.entries[index].value == Value::Null && !inner.has("nullable") && !inner.types().any(|name| name == "null") {
            nulls.push(index);
        } else {
            check_value(tree, index, inner, false);
        }
    }
    if !nulls.is_empty() {
        nulls.sort_unstable();
        tree.remove(map, |field| nulls.binary_search(&field.index).is_ok());
    }
    add_defaults(tree, map, schema);
}

/// A default gets defaults of its own, but is not checked: the server did that when it took the definition.
fn add_defaults<'a>(tree: &mut Tree<'a>, map: usize, schema: Schema<'a>) {
    for (name, inner) in schema.properties() {
        if let Some(default) = inner.json.get("default").filter(|default| !default.is_null())
            && tree.field(map).get(name).is_absent()
        {
            let first = tree.entries.len();
            tree.add_default(map, name, default);
            // With `$ref`s, a default could hold itself without end.
            if schema.origin != Origin::JsonSchema {
                complete_default(tree, first, inner);
            }
        }
    }
}

fn complete_default<'a>(tree: &mut Tree<'a>, index: usize, schema: Schema<'a>) {
    let is_map = tree.entries[index].value == Value::Map;
    for at in 0..tree.entries[index].children.len() {
        let child = tree.entries[index].children[at];
        if let Some(inner) = schema.of_child(tree.field(child)) {
            complete_default(tree, child, inner);
        }
    }
    if is_map {
        add_defaults(tree, index, schema);
    }
}

fn type_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "boolean" => "a boolean",
        "integer" => "a whole number",
        "number" => "a number",
        "string" => "a string",
        "array" => "a list",
        "object" => "a map",
        _ => return None,
    })
}
