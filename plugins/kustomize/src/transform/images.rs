//! `images`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use base::{At, Diagnostic, Result, Span};
use go::regexp::Regexp;
use schemars::JsonSchema;
use serde::Deserialize;
use stage::Context;
use yaml::{Node, Spanned};

use crate::config::{FieldSpec, Leaf, visit_all};
use crate::node::{self, Edit};
use crate::resource::Resource;
use crate::roster::Roster;
use crate::select::Name;

type Matcher = dyn Fn(&str) -> bool;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Image {
    /// A regular expression.
    name: String,
    new_name: String,
    new_tag: String,
    tag_suffix: String,
    digest: String,
}

/// The places of the objects that hold each image, by its [`last_name`], so that an entry need not search them all.
/// The first entry fills it. It holds while only images change.
#[derive(Default)]
pub struct ImageHolders(Option<HashMap<String, BTreeSet<usize>>>);

impl Image {
    /// Flux's way to add one to a kustomization.
    pub fn replace_in(image: Spanned<Self>, list: &mut Vec<Spanned<Self>>) {
        match list.iter_mut().find(|listed| listed.name == image.name) {
            Some(listed) => *listed = image,
            None => list.push(image),
        }
    }

    /// As `kustomize edit set image`, of whose arguments each is `[OLD=]NAME[:TAG][@DIGEST]`.
    ///
    /// An argument replaces the whole entry of its name, but for the parts that it gives as `*`.
    pub fn set_in(arguments: &[Spanned<String>], list: &mut Vec<Spanned<Self>>) -> Result<()> {
        if arguments.is_empty() {
            return Ok(());
        }
        let mut by_name = BTreeMap::new();
        for listed in list.drain(..) {
            by_name.insert(listed.name.clone(), listed);
        }
        let mut given = Vec::new();
        for Spanned { value, span } in arguments {
            let (old, new) = value.split_once('=').unwrap_or(("", value));
            let (name, tag, digest) = split(new);
            if old.is_empty() && tag.is_empty() && digest.is_empty() {
                return Err("expected `NAME:TAG`, `NAME@DIGEST` or `OLD=NEW`").at(span);
            }
            let (name, new_name) = if old.is_empty() {
                (name, "")
            } else {
                (old, name)
            };
            let listed = by_name.get(name);
            let or_listed = |part: &str, of: fn(&Self) -> &String| match part {
                "*" => listed.map(|listed| of(listed).clone()).unwrap_or_default(),
                _ => part.to_owned(),
            };
            let value = Self {
                name: name.into(),
                new_name: or_listed(new_name, |image| &image.new_name),
                new_tag: or_listed(tag, |image| &image.new_tag),
                digest: or_listed(digest, |image| &image.digest),
                tag_suffix: String::new(),
            };
            given.push((
                name.to_owned(),
                Spanned {
                    value,
                    span: span.clone(),
                },
            ));
        }
        by_name.extend(given);
        list.extend(by_name.into_values());
        Ok(())
    }

    pub fn apply(
        &self,
        span: &Span,
        specs: &[FieldSpec],
        all: &mut Roster,
        holders: &mut ImageHolders,
        cx: &Context,
    ) -> Result<()> {
        let mut is_doubled = false;
        let is_meant = self.matcher().at(span)?;
        let places: Vec<_> = match (&holders.0, self.literal_last_name()) {
            (Some(holders), Some(name)) => {
                holders.get(name).into_iter().flatten().copied().collect()
            }
            _ => (0..all.len()).collect(),
        };
        let holders = holders.0.get_or_insert_default();
        for place in places {
            if all[place].node.text_of("kind") == "CustomResourceDefinition" {
                continue;
            }
            let mut update = |field: &mut Node| {
                let old = field.text().ok_or_else(|| field.expected("an image"))?;
                if is_meant(old) {
                    let new = self.rewrite(old);
                    if field.span == *span {
                        // kustomize adds a `tagSuffix` twice where both ways lead to one field.
                        is_doubled |= new != old && !self.tag_suffix.is_empty();
                    } else {
                        field.set_string(new, span)?;
                    }
                }
                let name = last_name(field.text().unwrap_or_default());
                holders.entry(name.into()).or_default().insert(place);
                Ok(())
            };
            all.change(place, |resource| visit_images(resource, specs, &mut update))?;
        }
        if is_doubled {
            let warning = Diagnostic::new(
                "kustomize adds this `tagSuffix` twice, so your controller will deploy another image",
            );
            cx.warn(
                warning
                    .at(span.clone())
                    .with_help("write the whole tag as `newTag`"),
            );
        }
        Ok(())
    }

    /// `None` if the name is a pattern that images of several last names may fit.
    fn literal_last_name(&self) -> Option<&str> {
        let last_part = self.name.rsplit('/').next()?;
        (Name::new(&self.name).is_some() && !last_part.contains('.')).then(|| last_name(last_part))
    }

    fn matcher(&self) -> Result<Box<Matcher>> {
        const WORD: &str = "[a-zA-Z0-9_.{}-]*";
        fn skip<'a>(text: &'a str, opener: &str) -> &'a str {
            let in_word = |c: char| c.is_ascii_alphanumeric() || "_.{}-".contains(c);
            text.strip_prefix(opener)
                .map_or(text, |rest| rest.trim_start_matches(in_word))
        }
        if let Some(name) = Name::new(&self.name) {
            let is_version = |rest: &str| skip(skip(rest, ":"), "@sha256:").is_empty();
            return Ok(Box::new(move |image| {
                name.strip_from(image).is_some_and(is_version)
            }));
        }
        let regexp = Regexp::new(&format!("^{}(:{WORD})?(@sha256:{WORD})?$", self.name))?;
        Ok(Box::new(move |image| regexp.is_match(image.as_bytes())))
    }

    fn rewrite(&self, image: &str) -> String {
        let (name, tag, digest) = split(image);
        let (tag, digest) = match (&*self.new_tag, &*self.digest, &*self.tag_suffix) {
            ("", "", "") => (tag.to_owned(), digest),
            ("", "", suffix) => ([tag, suffix].concat(), ""),
            (tag, digest, _) => (tag.to_owned(), digest),
        };
        let part = |opener, text: &str| {
            if text.is_empty() {
                String::new()
            } else {
                format!("{opener}{text}")
            }
        };
        [
            if self.new_name.is_empty() {
                name
            } else {
                &self.new_name
            },
            &part(':', &tag),
            &part('@', digest),
        ]
        .concat()
    }
}

/// Besides `specs`, this finds `containers` and `initContainers` at any depth.
fn visit_images(
    resource: &mut Resource,
    specs: &[FieldSpec],
    visit: &mut impl FnMut(&mut Node) -> Result<()>,
) -> Result<()> {
    let mut in_containers = |map: &mut Node| {
        for list in ["containers", "initContainers"] {
            let Some(list) = map.field_mut(list).filter(|list| list.items().is_some()) else {
                continue;
            };
            for container in list.items_mut()? {
                if let Some(image) = container.field_mut("image") {
                    visit(image)?;
                }
            }
        }
        Ok(())
    };
    node::walk(&mut resource.node, &mut in_containers).map_err(|error| resource.blame(error))?;
    visit_all(specs, resource, Leaf::Existing, visit)
}

/// `web` of `registry.example/shop/web:1`.
fn last_name(image: &str) -> &str {
    let last_part = image.rsplit('/').next().unwrap_or(image);
    last_part.split([':', '@']).next().unwrap_or(last_part)
}

/// The name, the tag and the digest.
fn split(image: &str) -> (&str, &str, &str) {
    let (rest, digest) = image.split_once('@').unwrap_or((image, ""));
    let after_host = rest.find('/').unwrap_or(0);
    match rest[after_host..].find(':') {
        Some(at) => (
            &rest[..after_host + at],
            &rest[after_host + at + 1..],
            digest,
        ),
        None => (rest, "", digest),
    }
}
