//! The `http` source: an archive, or one file.

use std::io::Read;

use base::{Result, bail};
use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use reqwest::{StatusCode, Url};

use crate::http::{Authorization, MAX_DOWNLOAD_BYTES, Request, Response, parse_url};
use crate::pins::{self, Kind, Pin};
use crate::snapshot::{Member, Snapshot};
use crate::{Session, archive};

pub fn fetch(session: Session, url: &str, sha256: Option<&str>) -> Result<Snapshot> {
    let (content, mut snapshot) = (bytes(session, url, sha256, decoded)?, Snapshot::default());
    if !archive::unpack_any(&content, &mut snapshot)? {
        let path = go::url::decode(parse_url(url)?.path())?;
        let name =
            String::from_utf8_lossy(path.rsplit(|&byte| byte == b'/').next().unwrap_or_default());
        snapshot.add(
            if name.is_empty() { "content" } else { &name },
            Member::File(content),
        )?;
    }
    Ok(snapshot)
}

/// `content` takes the bytes from a response.
pub fn bytes(
    session: Session,
    url: &str,
    sha256: Option<&str>,
    content: fn(Response) -> Result<Bytes>,
) -> Result<Bytes> {
    let (request, url) = (pins::Request::new(Kind::Http, url, ""), parse_url(url)?);
    let known = sha256.map(|hex| Pin::to(format!("sha256:{hex}")));
    if known
        .as_ref()
        .is_some_and(|pin| !k8s::is_digest(&pin.digest))
    {
        bail!("`sha256` must be 64 lower-case hexadecimal digits");
    }
    let download = || {
        content(
            session
                .http()
                .send(&request_for(session, url.clone(), &url))?
                .ok()?,
        )
    };
    let pin = session.pin(request, known.clone(), || {
        session.keep(download()?).map(Pin::to)
    })?;
    // The pin may be that of another source with this URL.
    session.content(&known.unwrap_or(pin).digest, download)
}

/// Go's client undoes this encoding, which an object store sends unasked. Helm turns that off, so charts do not come here.
fn decoded(response: Response) -> Result<Bytes> {
    if !response
        .header("content-encoding")
        .eq_ignore_ascii_case("gzip")
    {
        return Ok(response.body);
    }
    let mut content = Vec::new();
    MultiGzDecoder::new(&response.body[..])
        .take(MAX_DOWNLOAD_BYTES + 1)
        .read_to_end(&mut content)
        .map_err(|cause| {
            format!("its `Content-Encoding` is gzip, but it cannot be decoded: {cause}")
        })?;
    if content.len() as u64 > MAX_DOWNLOAD_BYTES {
        bail!(
            "the download is larger than {} MiB",
            MAX_DOWNLOAD_BYTES >> 20
        );
    }
    Ok(content.into())
}

/// The source's login goes along if `url` has the origin of `home`.
pub fn get(session: Session, url: Url, home: &Url) -> Result<Bytes> {
    Ok(session
        .http()
        .send(&request_for(session, url, home))?
        .ok()?
        .body)
}

/// For a large file that has no digest: the server is asked whether the cache's copy still holds.
pub fn get_if_changed(session: Session, url: Url, home: &Url) -> Result<Bytes> {
    let (cache, key) = (&session.options().cache, format!("tagged {url}"));
    // The entry's first line is the ETag.
    let kept = cache.get(&key).and_then(|entry| {
        let end = memchr::memchr(b'\n', &entry)?;
        Some((
            String::from_utf8_lossy(&entry[..end]).into_owned(),
            entry.slice(end + 1..),
        ))
    });
    let headers = kept
        .iter()
        .map(|(tag, _)| ("If-None-Match".into(), tag.clone()))
        .collect();
    let response = session.http().send(&Request {
        headers,
        ..request_for(session, url, home)
    })?;
    if let Some((_, content)) = kept.filter(|_| response.status == StatusCode::NOT_MODIFIED) {
        return Ok(content);
    }
    let response = response.ok()?;
    if let tag @ [_, ..] = response.header("etag").as_bytes() {
        cache.put(&key, &[tag, b"\n", &response.body].concat());
    }
    Ok(response.body)
}

fn request_for(session: Session, url: Url, home: &Url) -> Request {
    let authorization = session
        .login
        .basic_or_bearer()
        .map(|value| Authorization(value, home.clone()));
    Request {
        authorization,
        ..Request::get(url)
    }
}
