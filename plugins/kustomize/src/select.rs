//! Picks the objects that a patch or a replacement is for.

use base::{At, Result};
use go::regexp::Regexp;
use k8s::Identity;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use yaml::Spanned;

use crate::node::Edit;
use crate::resource::{Id, Resource};

/// The first five are regular expressions.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Target {
    group: String,
    version: String,
    kind: String,
    pub name: String,
    namespace: String,
    label_selector: String,
    annotation_selector: String,
}

pub struct Selection {
    /// Group, version, kind, name and namespace.
    patterns: [Option<Pattern>; 5],
    labels: k8s::Selector,
    annotations: k8s::Selector,
}

impl Selection {
    pub fn new(target: &Spanned<Target>) -> Result<Self> {
        let Target {
            group,
            version,
            kind,
            name,
            namespace,
            label_selector,
            annotation_selector,
        } = &target.value;
        let pattern = |text: &str| {
            (!text.is_empty())
                .then(|| Pattern::whole(text))
                .transpose()
                .at(&target.span)
        };
        Ok(Self {
            patterns: [
                pattern(group)?,
                pattern(version)?,
                pattern(kind)?,
                pattern(name)?,
                pattern(namespace)?,
            ],
            labels: label_selector.parse::<k8s::Selector>().at(&target.span)?,
            annotations: annotation_selector
                .parse::<k8s::Selector>()
                .at(&target.span)?,
        })
    }

    /// For a patch, the name and the namespace may each be the first or the present one.
    pub(crate) fn has(&self, resource: &Resource) -> bool {
        let (id, first) = (resource.id(), resource.first_id());
        let [group, version, kind, name, namespace] = &self.patterns;
        fits(kind, id.kind)
            && fits(group, id.group)
            && fits(version, id.version)
            && (fits(name, id.name) || fits(name, first.name))
            && (fits(namespace, id.home) || fits(namespace, first.home))
            && self.has_labels_of(resource)
    }

    /// For an object that is no part of a build.
    pub fn has_object(&self, api_version: &str, id: &Identity, metadata: &Value) -> bool {
        let version = api_version.rsplit('/').next().unwrap_or_default();
        let texts = [&id.group, version, &id.kind, &id.name, &id.namespace];
        self.patterns
            .iter()
            .zip(texts)
            .all(|(pattern, text)| fits(pattern, text))
            && self.labels.matches(|key| metadata["labels"][key].as_str())
            && self
                .annotations
                .matches(|key| metadata["annotations"][key].as_str())
    }

    /// For a replacement, any one identity that the object has had must fit as a whole.
    pub(crate) fn has_an_id_of(&self, resource: &Resource) -> bool {
        resource.ids().any(
            |Id {
                 group,
                 version,
                 kind,
                 name,
                 namespace,
                 ..
             }| {
                self.patterns
                    .iter()
                    .zip([group, version, kind, name, namespace])
                    .all(|(pattern, text)| fits(pattern, text))
            },
        )
    }

    pub(crate) fn has_labels_of(&self, resource: &Resource) -> bool {
        self.labels
            .matches(|key| resource.metadata("labels")?.field(key)?.text())
            && self.annotations.matches(|key| resource.annotation(key))
    }

    /// As an entry of `reject`, where either half is enough.
    pub(crate) fn rejects(&self, resource: &Resource) -> bool {
        self.patterns.iter().any(Option::is_some) && self.has_an_id_of(resource)
            || !(self.labels.is_empty() && self.annotations.is_empty())
                && self.has_labels_of(resource)
    }
}

fn fits(pattern: &Option<Pattern>, text: &str) -> bool {
    pattern
        .as_ref()
        .is_none_or(|pattern| pattern.is_match(text))
}

/// Most of these are plain names, and compiling each would take longer than the rest of a build.
pub enum Pattern {
    Whole(Name),
    Anywhere(Name),
    Compiled(Regexp),
}

/// A regular expression with no special character but `.`.
pub struct Name(String);

impl Pattern {
    pub fn whole(text: &str) -> Result<Self> {
        Ok(Name::new(text).map_or_else(
            || Regexp::new(&format!("^(?:{text})$")).map(Self::Compiled),
            |name| Ok(Self::Whole(name)),
        )?)
    }

    pub fn anywhere(text: &str) -> Result<Self> {
        Ok(Name::new(text).map_or_else(
            || Regexp::new(text).map(Self::Compiled),
            |name| Ok(Self::Anywhere(name)),
        )?)
    }

    pub fn is_match(&self, text: &str) -> bool {
        match self {
            Self::Whole(name) => name.strip_from(text) == Some(""),
            Self::Anywhere(name) => (0..=text.len())
                .any(|at| text.get(at..).and_then(|at| name.strip_from(at)).is_some()),
            Self::Compiled(regexp) => regexp.is_match(text.as_bytes()),
        }
    }
}

impl Name {
    pub fn new(text: &str) -> Option<Self> {
        (!text.contains(|c| r"\+*?()|[]{}^$".contains(c))).then(|| Self(text.into()))
    }

    /// What follows the name, if the text starts with it.
    pub fn strip_from<'a>(&self, text: &'a str) -> Option<&'a str> {
        let mut rest = text.chars();
        let fits = |wanted| {
            rest.next()
                .is_some_and(|found| found == wanted || wanted == '.' && found != '\n')
        };
        self.0.chars().all(fits).then_some(rest.as_str())
    }
}
