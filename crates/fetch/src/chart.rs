//! Helm charts, from a repository's index or from a registry.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{Diagnostic, Result, Secrecy, Source, bail, did_you_mean};
use go::semver::{Range, Version};
use k8s::ImageName;
use reqwest::Url;
use serde::Deserialize;
use yaml::Node;

use crate::http::parse_url;
use crate::pins::{Kind, Pin, Request};
use crate::registry::Registry;
use crate::snapshot::Snapshot;
use crate::{Session, archive, download};

/// The second is what Helm wrote before 3.7.
const LAYER_TYPES: [&str; 2] = ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Index {
    entries: BTreeMap<String, Node>,
}

struct Release<'a> {
    version: &'a str,
    url: &'a str,
    digest: Option<String>,
}

pub fn fetch(session: Session, repository: &str, name: &str, version: &str) -> Result<Snapshot> {
    let repository = repository.trim_end_matches('/');
    let request = Request::new(Kind::Chart, repository, format!("{name} {version}").trim_end());
    let packed = match repository.strip_prefix("oci://") {
        Some(path) => from_registry(session, request, &format!("{path}/{name}"), version)?,
        None => from_index(session, request, &parse_url(repository)?, name, version)?,
    };
    let mut snapshot = Snapshot::default();
    archive::untar(&packed, &mut snapshot, |snapshot, path, member| {
        match path.replace('\\', "/").trim_start_matches("./").split_once('/') {
            Some((_, inner)) => snapshot.add(inner, member),
            None => bail!("it holds `{path}`, which is outside the chart's folder"),
        }
    })?;
    Ok(snapshot)
}

fn from_index(session: Session, request: Request, home: &Url, name: &str, wanted: &str) -> Result<bytes::Bytes> {
    // A repository's query, which may hold a token, goes with each request to it.
    let locate = |relative: &str| -> Result<Url> {
        let mut folder = home.clone();
        folder.set_path(&format!("{}/", home.path().trim_end_matches('/')));
        let mut url = folder.join(relative).map_err(|cause| format!("its index has an invalid URL: {cause}"))?;
        if url.origin() == home.origin() && url.query().is_none() {
            url.set_query(home.query());
        }
        Ok(url)
    };
    let index = || {
        session.once(&session.fetcher.indexes, home.to_string(), || {
            let text =
                Source::decode("index.yaml", download::get(session, locate("index.yaml")?, home)?, Secrecy::Public)?;
            Ok(Arc::new(yaml::parse_first(&text)?.as_ref().map_or(Ok(Index::default()), yaml::from_node)?))
        })
    };
    let get = |release: &Release| download::get(session, locate(release.url)?, home);
    let pin = session.pin(request, None, || {
        let index = index()?;
        let release = index.find(name, wanted)?;
        let digest = release.digest.clone().map_or_else(|| session.keep(get(&release)?), Ok)?;
        Ok(Pin { version: Some(release.version.into()), ..Pin::to(digest) })
    })?;
    session.content(&pin.digest, || get(&index()?.find(name, pin.version.as_deref().unwrap_or(wanted))?))
}

impl Index {
    fn find(&self, name: &str, wanted: &str) -> Result<Release<'_>> {
        let listed = self.entries.get(name).ok_or_else(|| {
            Diagnostic::new("the index lists no such chart").with_optional_help(did_you_mean(name, self.entries.keys()))
        })?;
        let mut releases: Vec<_> = listed.items().into_iter().flatten().filter_map(Release::read).collect();
        let chosen = choose(releases.iter().map(|release| release.version), wanted)?;
        Ok(releases.swap_remove(chosen))
    }
}

impl<'a> Release<'a> {
    fn read(entry: &'a Node) -> Option<Self> {
        let hex = entry.get("digest").and_then(Node::text).unwrap_or_default().trim_start_matches("sha256:");
        Some(Self {
            version: entry.get("version")?.text()?,
            url: entry.get("urls")?.items()?.first()?.text()?,
            digest: Some(format!("sha256:{}", hex.to_lowercase())).filter(|digest| k8s::is_digest(digest)),
        })
    }
}

/// A tag cannot hold `+`, so `_` stands for it.
fn from_registry(session: Session, request: Request, name: &str, wanted: &str) -> Result<bytes::Bytes> {
    let repository = ImageName::parse(name)?.repository;
    let registry = Registry { session, repository: &repository };
    let pin = session.pin(request, None, || {
        let version = match Version::parse(wanted).filter(|exact| exact.to_string() == wanted.trim_start_matches('v')) {
            Some(_) => wanted.to_owned(),
            None => {
                let mut tags: Vec<_> = registry.tags()?.iter().map(|tag| tag.replace('_', "+")).collect();
                tags.retain(|tag| Version::parse(tag).is_some_and(|version| version.to_string() == *tag));
                tags.swap_remove(choose(tags.iter().map(String::as_str), wanted)?)
            }
        };
        Ok(Pin { digest: registry.digest_of_tag(&version.replace('+', "_"))?, version: Some(version), copied: false })
    })?;
    let manifest = registry.manifest(&pin.digest)?;
    let layer = manifest.layers.iter().flatten().find(|layer| LAYER_TYPES.contains(&layer.media_type.as_str()));
    registry.blob(&layer.ok_or("it has no layer that is a Helm chart")?.digest)
}

/// The place of the version that is spelled as `wanted`, or else of the highest in that range.
fn choose<'a>(versions: impl Iterator<Item = &'a str>, wanted: &str) -> Result<usize> {
    let mut parsed: Vec<_> =
        versions.enumerate().filter_map(|(place, text)| Some((place, text, Version::parse(text)?))).collect();
    parsed.sort_by(|(.., a), (.., b)| b.compare(a));
    let range = Range::parse(if wanted.is_empty() { "*" } else { wanted });
    let range = range.ok_or_else(|| format!("`{wanted}` is not a version or a range of versions"))?;
    let exact = parsed.iter().find(|(_, text, _)| *text == wanted);
    exact.or_else(|| parsed.iter().find(|(.., version)| range.contains(version))).map(|(place, ..)| *place).ok_or_else(
        || {
            let highest: Vec<_> = parsed.iter().take(5).map(|(_, text, _)| *text).collect();
            Diagnostic::new(format!("no version fits `{wanted}`"))
                .with_help(format!("the highest are: {}", highest.join(", ")))
        },
    )
}
