//! The `http` source: an archive, or one file.

use std::io::Read;

use base::{Diagnostic, Result, bail};
use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use reqwest::Url;

use crate::http::{Authorization, MAX_DOWNLOAD_BYTES, Request, Response, parse_url};
use crate::mirror::Transport;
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
            Route::new(session, url.clone(), &url, false)?
                .send(Vec::new())?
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

/// The source's login goes along if `url` has the origin of `home`, or with `passes_login`.
pub fn get(session: Session, url: Url, home: &Url, passes_login: bool) -> Result<Bytes> {
    let route = Route::new(session, url, home, passes_login)?;
    Ok(route.send(Vec::new())?.ok()?.body)
}

/// Where a download goes, and with whose login.
pub struct Route<'a> {
    session: Session<'a>,
    pub url: Url,
    /// A URL of the origin that may see the login.
    trusted: Url,
    is_mirrored: bool,
}

impl<'a> Route<'a> {
    pub fn new(session: Session<'a>, url: Url, home: &Url, passes_login: bool) -> Result<Self> {
        let to_mirror = |session, url: Url| Self {
            session,
            trusted: url.clone(),
            url,
            is_mirrored: true,
        };
        if let Some((session, url)) = session.mirror(&url, Transport::Http)? {
            return Ok(to_mirror(session, url));
        }
        // A mirror's index may name the mirror's own copies. It must not choose who gets the source's login.
        let trusted = match session.mirror(home, Transport::Http)? {
            Some((session, there)) if there.origin() == url.origin() => {
                return Ok(to_mirror(session, url));
            }
            None if passes_login => url.clone(),
            _ => home.clone(),
        };
        Ok(Self {
            session,
            url,
            trusted,
            is_mirrored: false,
        })
    }

    pub fn send(&self, headers: Vec<(String, String)>) -> Result<Response> {
        let login = self.session.login.basic_or_bearer();
        let response = self.session.http().send(&Request {
            headers,
            authorization: login.map(|value| Authorization(value, self.trusted.clone())),
            ..Request::get(self.url.clone())
        })?;
        if self.is_mirrored && response.is_denied() {
            let url = crate::public_url(response.url.as_str());
            return Err(Diagnostic::new(format!("the mirror {url} answered {}", response.status))
                .with_help("a mirror's login goes into its address, as in `https://USER:PASSWORD@HOST`"));
        }
        Ok(response)
    }
}
