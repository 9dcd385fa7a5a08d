//! The `http` source: an archive, or one file.

use base::{Result, bail};
use bytes::Bytes;
use reqwest::Url;

use crate::http::{Authorization, Request, parse_url};
use crate::pins::{self, Kind, Pin};
use crate::snapshot::{Member, Snapshot};
use crate::{Session, archive};

pub fn fetch(session: Session, url: &str, sha256: Option<&str>) -> Result<Snapshot> {
    let (request, url) = (pins::Request::new(Kind::Http, url, ""), parse_url(url)?);
    let known = sha256.map(|hex| Pin::to(format!("sha256:{hex}")));
    if known.as_ref().is_some_and(|pin| !k8s::is_digest(&pin.digest)) {
        bail!("`sha256` must be 64 lower-case hexadecimal digits");
    }
    let download = || get(session, url.clone(), &url);
    let pin = session.pin(request, known, || session.keep(download()?).map(Pin::to))?;
    let (content, mut snapshot) = (session.content(&pin.digest, download)?, Snapshot::default());
    if !archive::unpack_any(&content, &mut snapshot)? {
        let path = go::url::decode(url.path())?;
        let name = String::from_utf8_lossy(path.rsplit(|&byte| byte == b'/').next().unwrap_or_default());
        snapshot.add(if name.is_empty() { "content" } else { &name }, Member::File(content))?;
    }
    Ok(snapshot)
}

/// The source's user and password go along if `url` has the origin of `home`.
pub fn get(session: Session, url: Url, home: &Url) -> Result<Bytes> {
    let authorization = session.login.basic().map(|value| Authorization(value, home.clone()));
    Ok(session.fetcher.http.send(&Request { authorization, ..Request::get(url) })?.ok()?.body)
}
