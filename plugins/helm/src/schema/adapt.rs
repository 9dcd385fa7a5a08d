//! Rewrites a schema so that our validator reads it as Helm's does.

use std::collections::BTreeSet;

use base::Result;
use go::regexp::Translation;
use jsonschema::{Draft, Uri, uri};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Map, Value as Json};

/// Where Helm takes the schema to be.
pub const BASE: &str = "file:///values.schema.json";

/// What generated schemas have in the names of definitions, and a URI may not.
const NOT_IN_URIS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

type Keywords = Map<String, Json>;

/// Takes out the `$ref`s that only the network could answer, and gives the documents that they name.
/// One that the schema holds itself, under its `$id`, stays.
pub fn adapt(schema: &mut Json, draft: Draft) -> Result<BTreeSet<String>> {
    let base = uri::from_str(BASE).map_err(|error| error.to_string())?;
    let id_keyword = if draft == Draft::Draft4 { "id" } else { "$id" };
    let (mut embedded, mut dropped) = (BTreeSet::new(), BTreeSet::new());
    visit(schema, &base, id_keyword, &mut |keywords, base| {
        if keywords.contains_key(id_keyword) {
            embedded.insert(document_of(base).to_owned());
        }
        if let Some(Json::String(reference)) = keywords.get_mut("$ref") {
            *reference = utf8_percent_encode(reference, NOT_IN_URIS).to_string();
        }
        // Helm does not look inside encoded strings.
        keywords.retain(|keyword, _| keyword != "contentEncoding" && keyword != "contentMediaType");
        translate_patterns(keywords)
    })?;
    visit(schema, &base, id_keyword, &mut |keywords, base| {
        let target = resolve(keywords, "$ref", base);
        let is_remote = |document: &&str| {
            !embedded.contains(*document)
                && !document.starts_with("file:")
                && !document.contains("//json-schema.org/")
        };
        if let Some(document) = target.as_ref().map(document_of).filter(is_remote) {
            keywords.shift_remove("$ref");
            dropped.insert(document.to_owned());
        }
        Ok(())
    })?;
    Ok(dropped)
}

/// The standard has JavaScript's patterns, but Helm's are Go's.
fn translate_patterns(keywords: &mut Keywords) -> Result<()> {
    if let Some(Json::String(pattern)) = keywords.get_mut("pattern") {
        *pattern = Translation::of(pattern)?.pattern;
    }
    if let Some(Json::Object(by_pattern)) = keywords.get_mut("patternProperties") {
        let entries = std::mem::take(by_pattern).into_iter();
        *by_pattern = entries
            .map(|(pattern, schema)| Ok((Translation::of(&pattern)?.pattern, schema)))
            .collect::<Result<_>>()?;
    }
    Ok(())
}

/// `None` also for a bare fragment, which stays in its document.
fn resolve(keywords: &Keywords, keyword: &str, base: &Uri<String>) -> Option<Uri<String>> {
    let reference = keywords
        .get(keyword)?
        .as_str()
        .filter(|reference| !reference.starts_with('#'))?;
    uri::resolve_against(&base.borrow(), reference).ok()
}

fn document_of(address: &Uri<String>) -> &str {
    address.as_str().split('#').next().unwrap_or_default()
}

type Visitor<'a> = dyn FnMut(&mut Keywords, &Uri<String>) -> Result<()> + 'a;

/// Visits each subschema, but not the data inside one, whose keys may look like keywords.
fn visit(
    schema: &mut Json,
    base: &Uri<String>,
    id_keyword: &str,
    visitor: &mut Visitor,
) -> Result<()> {
    let keywords = match schema {
        Json::Array(items) => {
            return items
                .iter_mut()
                .try_for_each(|item| visit(item, base, id_keyword, visitor));
        }
        Json::Object(keywords) => keywords,
        _ => return Ok(()),
    };
    let own = resolve(keywords, id_keyword, base);
    let base = own.as_ref().unwrap_or(base);
    visitor(keywords, base)?;
    keywords
        .iter_mut()
        .try_for_each(|(keyword, inner)| match (keyword.as_str(), inner) {
            (
                "properties" | "patternProperties" | "definitions" | "$defs" | "dependencies"
                | "dependentSchemas",
                Json::Object(named),
            ) => named
                .values_mut()
                .try_for_each(|inner| visit(inner, base, id_keyword, visitor)),
            (
                "items"
                | "prefixItems"
                | "additionalItems"
                | "unevaluatedItems"
                | "contains"
                | "additionalProperties"
                | "unevaluatedProperties"
                | "propertyNames"
                | "allOf"
                | "anyOf"
                | "oneOf"
                | "not"
                | "if"
                | "then"
                | "else",
                inner,
            ) => visit(inner, base, id_keyword, visitor),
            _ => Ok(()),
        })
}
