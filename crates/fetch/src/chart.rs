//! Helm charts, from a repository's index or from a registry.

use std::sync::Arc;

use base::{Result, bail};
use bytes::Bytes;
use go::semver::Version;
use k8s::ImageName;
use reqwest::Url;
use signatures::Policy;

use crate::http::parse_url;
use crate::index::{Index, Release};
use crate::login::{host_of, without_scheme};
use crate::pins::{Kind, Pin, Request};
use crate::registry::Registry;
use crate::snapshot::Snapshot;
use crate::{Credentials, Session, archive, download, index};

/// The second is what Helm wrote before 3.7.
pub const LAYER_TYPES: [&str; 2] = [
    "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
    "application/tar+gzip",
];

pub fn request(repository: &str, name: &str, version: &str) -> Request {
    Request::new(
        Kind::Chart,
        repository.trim_end_matches('/'),
        spell(name, version),
    )
}

pub fn fetch(session: Session, repository: &str, name: &str, version: &str) -> Result<Snapshot> {
    let repository = repository.trim_end_matches('/');
    let request = request(repository, name, version);
    let packed = match repository.starts_with("oci://") {
        true => {
            from_registry(
                session,
                request,
                &format!("{}/{name}", without_scheme(repository)?),
                version,
                None,
            )?
            .1
        }
        false => from_index(session, repository, name, version, false)?.1,
    };
    let mut snapshot = Snapshot::default();
    archive::untar(&packed, &mut snapshot, |snapshot, path, member| match path
        .replace('\\', "/")
        .trim_start_matches("./")
        .split_once('/')
    {
        Some((_, inner)) => snapshot.add(inner, member),
        None => bail!("it holds `{path}`, which is outside the chart's folder"),
    })?;
    Ok(snapshot)
}

/// As lock files hold it.
pub fn spell(name: &str, version: &str) -> String {
    format!("{name} {version}").trim_end().to_owned()
}

/// With `passes_login`, the login goes to whichever host the index names.
pub fn from_index(
    session: Session,
    repository: &str,
    name: &str,
    wanted: &str,
    passes_login: bool,
) -> Result<(Pin, Bytes)> {
    let request = request(repository, name, wanted);
    let home = &parse_url(repository)?;
    let get = |release: &Release| {
        if is_in_registry(release) {
            with_layer(session, home, release, |registry, layer| {
                registry.download_blob(layer)
            })
        } else {
            let url = locate(home, &release.url)?;
            download::get(session, url, home, passes_login)
        }
    };
    let pin = session.pin(request, None, || {
        let index = index(session, home, name)?;
        let release = find(&index, name, wanted)?;
        let digest = if is_in_registry(release) {
            with_layer(session, home, release, |_, layer| Ok(layer.to_owned()))?
        } else if let Some(listed) = listed_digest(release) {
            listed
        } else {
            session.keep(get(release)?)?
        };
        Ok(Pin {
            version: Some(release.version.clone()),
            ..Pin::to(digest)
        })
    })?;
    let packed = session.content(&pin.digest, || {
        get(find(
            &*index(session, home, name)?,
            name,
            pin.version.as_deref().unwrap_or(wanted),
        )?)
    })?;
    Ok((pin, packed))
}

pub fn is_in_registry(release: &Release) -> bool {
    release.url.starts_with("oci://")
}

fn listed_digest(release: &Release) -> Option<String> {
    let digits = release.digest.trim_start_matches("sha256:").to_lowercase();
    Some(format!("sha256:{digits}")).filter(|digest| k8s::is_digest(digest))
}

/// Follows an index's `oci://` URL, and gives `work` the digest of the chart's layer.
fn with_layer<T>(
    session: Session,
    home: &Url,
    release: &Release,
    work: impl FnOnce(Registry, &str) -> Result<T>,
) -> Result<T> {
    let ImageName {
        repository,
        tag,
        digest,
    } = ImageName::parse(&without_scheme(&release.url)?.replace('+', "_"))?;
    // The Secret is for the index's host alone.
    let without_secret = Credentials {
        connection: session.login.connection.clone(),
        ..Credentials::default()
    };
    let is_at_home = repository.registry == host_of(home.as_str());
    let login = if is_at_home {
        session.login
    } else {
        &without_secret
    };
    let registry = Registry {
        session: Session { login, ..session },
        repository: &repository,
    };
    let tag = tag.unwrap_or_else(|| release.version.replace('+', "_"));
    let manifest = digest.map_or_else(|| registry.digest_of_tag(&tag), Ok)?;
    let layer = chart_layer(registry, &manifest)?;
    match listed_digest(release) {
        Some(listed) if listed != layer && listed != manifest => {
            bail!(
                "the checksum does not match: the index has {listed}, but {repository} has {layer}"
            )
        }
        _ => work(registry, &layer),
    }
}

pub fn index(session: Session, home: &Url, name: &str) -> Result<Arc<Index>> {
    index::remote::with_chart(session, locate(home, "index.yaml")?, home, name)
}

/// A repository's query, which may hold a token, goes with each request to it.
pub fn locate(home: &Url, relative: &str) -> Result<Url> {
    let mut folder = home.clone();
    folder.set_path(&format!("{}/", home.path().trim_end_matches('/')));
    let mut url = folder
        .join(relative)
        .map_err(|cause| format!("its index has an invalid URL: {cause}"))?;
    if url.origin() == home.origin() && url.query().is_none() {
        url.set_query(home.query());
    }
    Ok(url)
}

fn find<'a>(index: &'a Index, name: &str, wanted: &str) -> Result<&'a Release> {
    index.choose(name, wanted, |mut releases| {
        releases.retain(|release| !release.url.is_empty());
        let versions = releases.iter().map(|release| release.version.as_str());
        Ok(releases[choose(versions, wanted)?])
    })
}

/// A tag cannot hold `+`, so `_` stands for it.
pub fn from_registry(
    session: Session,
    request: Request,
    name: &str,
    wanted: &str,
    policy: Option<&Policy>,
) -> Result<(Pin, Bytes)> {
    let repository = ImageName::parse(name)?.repository;
    let registry = Registry {
        session,
        repository: &repository,
    };
    let pin = session.pin(request, None, || {
        let version = match index::full_version(wanted) {
            Some(_) => wanted.to_owned(),
            None => {
                let mut tags: Vec<_> = registry
                    .tags()?
                    .iter()
                    .map(|tag| tag.replace('_', "+"))
                    .collect();
                tags.retain(|tag| {
                    Version::parse(tag).is_some_and(|version| version.to_string() == *tag)
                });
                tags.swap_remove(choose(tags.iter().map(String::as_str), wanted)?)
            }
        };
        Ok(Pin {
            digest: registry.digest_of_tag(&version.replace('+', "_"))?,
            version: Some(version),
            copied: false,
        })
    })?;
    policy
        .map(|policy| registry.verify(&pin.digest, policy))
        .transpose()?;
    let packed = registry.blob(&chart_layer(registry, &pin.digest)?)?;
    Ok((pin, packed))
}

fn chart_layer(registry: Registry, manifest: &str) -> Result<String> {
    let mut layers = registry.manifest(manifest)?.layers.into_iter().flatten();
    let layer = layers.find(|layer| LAYER_TYPES.contains(&layer.media_type.as_str()));
    Ok(layer.ok_or("it has no layer that is a Helm chart")?.digest)
}

/// The place of the version that is spelled as `wanted`, or else of the highest in that range.
fn choose<'a>(versions: impl Iterator<Item = &'a str>, wanted: &str) -> Result<usize> {
    let mut parsed: Vec<_> = versions
        .enumerate()
        .filter_map(|(place, text)| Some((place, text, Version::parse(text)?)))
        .collect();
    parsed.sort_by(|(.., a), (.., b)| b.compare(a));
    let range = index::range(wanted)?;
    let exact = parsed.iter().find(|(_, text, _)| *text == wanted);
    let found = exact.or_else(|| parsed.iter().find(|(.., version)| range.contains(version)));
    found
        .map(|(place, ..)| *place)
        .ok_or_else(|| index::none_fits(wanted, parsed.iter().map(|(_, text, _)| text)))
}
