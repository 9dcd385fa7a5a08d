//! Flux's kinds of source. They share the transports with an App's, and differ in what a reference means.

mod bucket;
mod git;
mod oci;

use base::{Diagnostic, Result, Secrecy};
use bytes::Bytes;
use signatures::Policy;
use stage::{File, Tree};

use crate::http::parse_url;
use crate::pins::{Kind, Pin, Request};
use crate::{Session, chart, download};
pub use bucket::Bucket;
pub use git::GitRef;
pub use oci::{OciArtifact, OciRef};

/// The fetcher, with the login of one source.
#[derive(Clone, Copy)]
pub struct Flux<'a>(pub(crate) Session<'a>);

pub struct Fetched {
    pub tree: Tree,
    /// As Flux spells it.
    pub revision: String,
}

impl Flux<'_> {
    /// A chart's archive, as it is stored.
    pub fn file(self, url: &str) -> Result<Bytes> {
        download::bytes(self.0, url, None, |response| Ok(response.body))
    }

    /// Flux does not check the index's digest, so what is pinned is that of the download.
    /// With `passes_login`, the login goes to whichever host the index names.
    pub fn chart_of_index(
        self,
        url: &str,
        name: &str,
        wanted: &str,
        passes_login: bool,
    ) -> Result<File> {
        let (session, url) = (self.0, url.trim_end_matches('/'));
        let home = parse_url(url)?;
        let get = |wanted: &str| {
            let index = chart::index(session, &home, name)?;
            let release = index.choose_as_flux(name, wanted)?;
            if chart::is_in_registry(release) {
                let folder = release
                    .url
                    .rsplit_once('/')
                    .map_or("", |(folder, _)| folder);
                let message = format!(
                    "the index has version {} in a registry, and Flux does not follow it there",
                    release.version
                );
                let help = format!(
                    "give the HelmRepository `type: oci` and `url: {}`",
                    crate::public_url(folder)
                );
                return Err(Diagnostic::new(message).with_help(help));
            }
            let url = chart::locate(&home, &release.url)?;
            let download = || download::get(session, url.clone(), &home, passes_login);
            let key = format!("{url} of {home} {passes_login}");
            session
                .once(&session.fetcher.contents, key, download)
                .map(|bytes| (release.version.clone(), bytes))
        };
        let pin = session.pin(
            Request::new(Kind::HelmRepository, url, chart::spell(name, wanted)),
            None,
            || {
                let (version, bytes) = get(wanted)?;
                Ok(Pin {
                    version: Some(version),
                    ..Pin::to(session.keep(bytes)?)
                })
            },
        )?;
        let bytes = session.content(&pin.digest, || {
            Ok(get(pin.version.as_deref().unwrap_or(wanted))?.1)
        })?;
        Ok(archive(name, pin, bytes))
    }

    /// As `helm pull` gets it, which checks the index's digest and follows the index into a registry.
    pub fn chart_as_helm(
        self,
        url: &str,
        name: &str,
        wanted: &str,
        passes_login: bool,
    ) -> Result<File> {
        let (pin, bytes) = chart::from_index(
            self.0,
            url.trim_end_matches('/'),
            name,
            wanted,
            passes_login,
        )?;
        Ok(archive(name, pin, bytes))
    }

    pub fn chart_of_registry(
        self,
        url: &str,
        name: &str,
        wanted: &str,
        policy: Option<&Policy>,
    ) -> Result<File> {
        let url = url.trim_end_matches('/');
        let request = Request::new(Kind::Chart, url, chart::spell(name, wanted));
        let repository = format!("{}/{name}", crate::login::without_scheme(url)?);
        chart::from_registry(self.0, request, &repository, wanted, policy)
            .map(|(pin, bytes)| archive(name, pin, bytes))
    }
}

/// Parsed charts are shared by their archive's name, so that must tell the versions apart.
fn archive(chart: &str, pin: Pin, bytes: Bytes) -> File {
    File::in_memory(
        format!("{chart}-{}.tgz", pin.version.unwrap_or(pin.digest)),
        bytes,
        Secrecy::Public,
    )
}
