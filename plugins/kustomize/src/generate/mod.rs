//! Makes objects, and puts them among the others.

mod chart;
mod data;

use base::{Diagnostic, Result};
use sha2::{Digest, Sha256};
use yaml::Node;

use crate::node::{self, Edit};
use crate::resource::Resource;
use crate::roster::Roster;
use crate::write;
pub use chart::{Chart, ChartGlobals, OldChart};
pub use data::{Generator, GeneratorOptions};

/// What to do about an object of the same name.
#[derive(Clone, Copy, PartialEq)]
pub enum Behavior {
    Create,
    Merge,
    Replace,
}

pub fn absorb(all: &mut Roster, made: Vec<Resource>, behavior: Behavior) -> Result<()> {
    for new in made {
        let id = new.id();
        let error = |message: &str| Diagnostic::new(format!("{id} {message}")).at(new.span());
        match (&all.bearers(id)[..], behavior) {
            ([], Behavior::Create) => all.push(new),
            ([], _) => return Err(error("is in no base, so it cannot be merged or replaced")),
            (&[old, ..], Behavior::Create) => {
                let error = error("exists already").with_note_at("it comes from", all[old].span());
                return Err(
                    error.with_help("a generator may say `behavior: merge` or `behavior: replace`")
                );
            }
            (&[only], _) => all.change(only, |old| {
                succeed(old, new, behavior).map(|new| *old = new)
            })?,
            (&[one, other, ..], _) => {
                return Err(error(&format!(
                    "could be {} or {}",
                    all[one].id(),
                    all[other].id()
                )));
            }
        }
    }
    Ok(())
}

fn succeed(old: &Resource, mut new: Resource, behavior: Behavior) -> Result<Resource> {
    let metadata = new.metadata_mut()?;
    for key in ["name", "namespace"] {
        metadata.remove(key);
        old.metadata(key)
            .filter(|it| !it.text_or_empty().is_empty())
            .map_or(Ok(()), |it| metadata.set(key, it.clone()))?;
    }
    for section in ["labels", "annotations"] {
        inherit(metadata, section, old.metadata(section), |value| {
            value.text().unwrap_or_default()
        })?;
    }
    let mut history = old.history.clone();
    history.needs_hash &= new.history.needs_hash;
    if behavior == Behavior::Merge {
        for section in ["data", "binaryData"] {
            inherit(
                &mut new.node,
                section,
                old.node.field(section),
                Edit::text_or_empty,
            )?;
            if let Some(merged) = new.node.field_mut(section) {
                for (key, _) in merged.pairs_mut()? {
                    *key = data::data_key(key.text_or_empty().to_owned(), &key.span);
                }
            }
        }
    } else if let Some((origin, newer)) = history
        .provenance
        .first_mut()
        .zip(new.history.provenance.pop())
    {
        *origin = newer;
    }
    Ok(Resource {
        history,
        vars: old.vars.clone(),
        ..new
    })
}

/// Adds, as strings, the old entries that the section lacks.
fn inherit(
    parent: &mut Node,
    section: &str,
    old: Option<&Node>,
    text: fn(&Node) -> &str,
) -> Result<()> {
    for (key, value) in old.map_or(&[][..], Edit::pairs) {
        let map = parent.field_or(section, || node::empty_map(&key.span))?;
        map.field_or(key.text_or_empty(), || {
            node::string(text(value), &value.span)
        })?;
    }
    if parent.field(section).is_some_and(Edit::is_blank) {
        parent.remove(section);
    }
    Ok(())
}

pub fn add_hashes(all: &mut [Resource]) -> Result<()> {
    for resource in all
        .iter_mut()
        .filter(|resource| resource.history.needs_hash)
    {
        let (name, span) = (
            format!("{}-{}", resource.id().name, hash(resource)?),
            resource.span(),
        );
        resource.remember_id();
        resource
            .metadata_mut()?
            .set("name", node::string(name, &span))?;
    }
    Ok(())
}

/// Of the content alone: the `name` that is hashed is always empty.
fn hash(resource: &Resource) -> Result<String> {
    let (object, span) = (&resource.node, &resource.span());
    let (always, if_map): (&[_], _) = match resource.id().kind {
        "ConfigMap" => (&["kind", "data"], "binaryData"),
        "Secret" => (&["kind", "data", "type"], "stringData"),
        _ => {
            return Err(
                resource.blame("only a ConfigMap or a Secret can get a hash in its name".into())
            );
        }
    };
    let mut content = node::empty_map(span);
    content.set("name", node::string("", span))?;
    for key in always {
        let text = || {
            node::string(
                object.field(key).and_then(Node::text).unwrap_or_default(),
                span,
            )
        };
        content.set(
            key,
            object
                .field(key)
                .filter(|it| it.is_map())
                .cloned()
                .unwrap_or_else(text),
        )?;
    }
    object
        .field(if_map)
        .filter(|it| it.is_map())
        .map_or(Ok(()), |map| content.set(if_map, map.clone()))?;
    let json = go::json::write(&write::to_json(&content)?, None);
    // Hexadecimal, without the characters that could spell a word.
    let digit = |value: u8| char::from(b"gh2k456789mbcdtf"[usize::from(value)]);
    Ok(Sha256::digest(json)[..5]
        .iter()
        .flat_map(|byte| [digit(byte >> 4), digit(byte & 15)])
        .collect())
}
