//! kbld's `Config` and imgpkg's `ImagesLock`. As in Go, the case of a field's name does not matter.

use std::collections::BTreeMap;

use base::{At, Diagnostic, Result, Source};
use go::semver::Version;
use k8s::{ImageName, Platform, SemverField};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use yaml::{Matching, Node, Spanned};

use crate::origins::Origin;
use crate::search::Rule;

const VERSION: &str = "0.42.0";
const KINDS: [&str; 5] = [
    "Config",
    "Sources",
    "ImageOverrides",
    "ImageDestinations",
    "ImageKeys",
];
const ID: &str = "kbld.carvel.dev/id";
const ORIGINS: &str = "kbld.carvel.dev/origins";

/// Several documents' lists are joined in their order.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub overrides: Vec<Spanned<Override>>,
    pub sources: Vec<Spanned<Pattern>>,
    keys: Vec<String>,
    search_rules: Vec<Spanned<Rule>>,
    minimum_required_version: Option<Node>,
    #[serde(skip)]
    pub ignores_required_version: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Override {
    image: Option<String>,
    image_repo: Option<String>,
    pub new_image: String,
    pub preresolved: bool,
    pub tag_selection: Option<SemverField>,
    #[serde(rename = "platformSelection")]
    pub platform: Option<Platform>,
    pub origins: Vec<Origin>,
}

/// Compares text: no name is normalised for it.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Pattern {
    image: Option<String>,
    #[serde(rename = "imageRepo")]
    repository: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lock {
    #[serde(rename = "apiVersion")]
    _api_version: IgnoredAny,
    #[serde(rename = "kind")]
    _kind: IgnoredAny,
    #[serde(default)]
    images: Vec<Spanned<Locked>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Locked {
    image: String,
    annotations: BTreeMap<String, String>,
}

impl Config {
    /// False if the document is no configuration.
    pub fn take(&mut self, document: &Node) -> Result<bool> {
        match (
            document.text_at(&["apiVersion"]),
            document.text_at(&["kind"]),
        ) {
            ("kbld.k14s.io/v1alpha1", kind) if KINDS.contains(&kind) => {
                self.join(read_in_any_case(document)?)?
            }
            ("imgpkg.carvel.dev/v1alpha1", "ImagesLock") => {
                for Spanned { value, span } in yaml::from_node::<Lock>(document)?.images {
                    let value = value.into_override(&span.source).at(&span)?;
                    self.overrides.push(Spanned { value, span });
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn join(&mut self, other: Self) -> Result<()> {
        other
            .minimum_required_version
            .iter()
            .filter(|_| !self.ignores_required_version)
            .try_for_each(|node| check_version(node.text().unwrap_or_default()).at(&node.span))?;
        other
            .sources
            .iter()
            .try_for_each(|source| source.check().at(&source.span))?;
        other
            .search_rules
            .iter()
            .try_for_each(|rule| rule.check().at(&rule.span))?;
        for entry in &other.overrides {
            entry.pattern().check().at(&entry.span)?;
            if entry.new_image.is_empty() {
                return Err("an override needs `newImage`").at(&entry.span);
            }
        }
        self.overrides.extend(other.overrides);
        self.sources.extend(other.sources);
        self.keys.extend(other.keys);
        self.search_rules.extend(other.search_rules);
        Ok(())
    }

    pub fn search_rules(&self) -> Vec<Rule> {
        let given = self.search_rules.iter().map(|rule| rule.value.clone());
        self.keys
            .iter()
            .map(|key| Rule::for_key(key))
            .chain(given)
            .chain([Rule::for_key("image")])
            .collect()
    }
}

impl Override {
    pub fn pattern(&self) -> Pattern {
        Pattern {
            image: self.image.clone(),
            repository: self.image_repo.clone(),
        }
    }
}

impl Locked {
    fn into_override(mut self, lock: &Source) -> Result<Override> {
        let name = ImageName::parse(&self.image)?;
        let digest = name
            .digest
            .ok_or_else(|| format!("the locked image `{}` has no digest", self.image))?;
        let id = self.annotations.remove(ID).filter(|id| !id.is_empty());
        let id = id.ok_or_else(|| {
            format!(
                "the locked image `{}` lacks the annotation `{ID}`",
                self.image
            )
        })?;
        let listed = self.annotations.remove(ORIGINS).unwrap_or_default();
        let origins = yaml::parse_first(&Source::new(
            format!("{}[{ORIGINS}]", lock.name()),
            listed,
            lock.secrecy(),
        ))?;
        Ok(Override {
            image: Some(id),
            new_image: format!("{}@{digest}", name.repository),
            preresolved: true,
            origins: origins.as_ref().map_or(Ok(Vec::new()), read_in_any_case)?,
            ..Override::default()
        })
    }
}

impl Pattern {
    pub fn check(&self) -> Result<()> {
        let is_set = [&self.image, &self.repository]
            .into_iter()
            .flatten()
            .any(|text| !text.is_empty());
        if is_set {
            Ok(())
        } else {
            Err("this needs `image` or `imageRepo`".into())
        }
    }

    pub fn fits(&self, reference: &str) -> bool {
        match self.image.as_deref().filter(|image| !image.is_empty()) {
            Some(image) => image == reference,
            None => self.repository.as_deref() == Some(without_tag_and_digest(reference)),
        }
    }
}

fn without_tag_and_digest(reference: &str) -> &str {
    let name = reference
        .split_once('@')
        .filter(|(_, digest)| digest.contains(':'))
        .map_or(reference, |(name, _)| name);
    let is_tag = |tag: &str| {
        !tag.is_empty()
            && tag
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
    };
    name.rsplit_once(':')
        .filter(|(_, tag)| is_tag(tag))
        .map_or(name, |(name, _)| name)
}

fn check_version(wanted: &str) -> Result<()> {
    match Version::parse(wanted)
        .filter(|_| !wanted.starts_with('v'))
        .zip(Version::parse(VERSION))
    {
        _ if wanted.is_empty() => Ok(()),
        Some((minimum, ours)) if minimum.compare(&ours).is_le() => Ok(()),
        Some(_) => {
            let message = format!("this needs kbld {wanted}, and the stage follows kbld {VERSION}");
            Err(Diagnostic::new(message)
                .with_help("`--ignore-required-versions` renders it anyway"))
        }
        None => Err(Diagnostic::new(
            "expected a version such as 0.31.0, without a `v`",
        )),
    }
}

fn read_in_any_case<T: DeserializeOwned>(node: &Node) -> Result<T> {
    yaml::from_node_as(node, Matching::Loose)
}
