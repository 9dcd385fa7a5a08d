//! Takes out of a schema the `$ref`s that only the network could answer.

use std::collections::BTreeSet;

use jsonschema::{Draft, Uri, uri};
use serde_json::{Map, Value as Json};

/// Where Helm takes the schema to be.
pub const BASE: &str = "file:///values.schema.json";

/// Gives the documents that were referred to. One that the schema holds itself, under its `$id`, stays.
pub fn drop_remote(schema: &mut Json, draft: Draft) -> BTreeSet<String> {
    let Ok(base) = uri::from_str(BASE) else { return BTreeSet::new() };
    let id_keyword = if draft == Draft::Draft4 { "id" } else { "$id" };
    let mut embedded = BTreeSet::new();
    visit(schema, &base, id_keyword, &mut |keywords, base| {
        if keywords.contains_key(id_keyword) {
            embedded.insert(document_of(base).to_owned());
        }
    });
    let mut dropped = BTreeSet::new();
    visit(schema, &base, id_keyword, &mut |keywords, base| {
        let Some(target) = resolve(keywords, "$ref", base) else { return };
        let document = document_of(&target);
        if !embedded.contains(document) && !document.starts_with("file:") && !document.contains("//json-schema.org/") {
            keywords.shift_remove("$ref");
            dropped.insert(document.to_owned());
        }
    });
    dropped
}

/// `None` also for a bare fragment, which stays in its document.
fn resolve(keywords: &Map<String, Json>, keyword: &str, base: &Uri<String>) -> Option<Uri<String>> {
    let reference = keywords.get(keyword)?.as_str().filter(|reference| !reference.starts_with('#'))?;
    uri::resolve_against(&base.borrow(), reference).ok()
}

fn document_of(address: &Uri<String>) -> &str {
    address.as_str().split('#').next().unwrap_or_default()
}

type Visitor<'a> = dyn FnMut(&mut Map<String, Json>, &Uri<String>) + 'a;

fn visit(schema: &mut Json, base: &Uri<String>, id_keyword: &str, visitor: &mut Visitor) {
    match schema {
        Json::Array(items) => items.iter_mut().for_each(|item| visit(item, base, id_keyword, visitor)),
        Json::Object(keywords) => {
            let own = resolve(keywords, id_keyword, base);
            let base = own.as_ref().unwrap_or(base);
            visitor(keywords, base);
            keywords.values_mut().for_each(|inner| visit(inner, base, id_keyword, visitor));
        }
        _ => {}
    }
}
