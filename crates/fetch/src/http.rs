//! The one HTTP client, with the retries, time-outs, limits and redirects that all sources share.
//!
//! Invariant: a login is sent only to the origin that it is for, wherever redirects lead.

use std::error::Error;
use std::io::{self, ErrorKind, Read};
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use base::{Diagnostic, Kind, Result, bail, causes};
use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, LOCATION, RETRY_AFTER};
use reqwest::{Method, StatusCode, Url, blocking};

use crate::hosts::{Hosts, retry_after};
use crate::{Connection, Options, login};

pub const MAX_DOWNLOAD_BYTES: u64 = 512 << 20;
const MAX_REDIRECTS: usize = 10;
const MAX_ATTEMPTS: u32 = 4;
/// Each of these takes a whole time-out.
const MAX_STALLS: u32 = 2;
/// It doubles with each attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A server that asks for more is not asked again.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Client {
    options: Arc<Options>,
    hosts: Arc<Hosts>,
    connection: Connection,
    /// Without and with the client certificate, each for other hosts and for loopback. Each is made on
    /// first use, since that starts a thread and loads the system's certificates.
    inner: [[OnceLock<Result<blocking::Client>>; 2]; 2],
}

#[derive(Clone)]
pub struct Request {
    pub url: Url,
    pub method: Method,
    pub headers: Vec<(String, String)>,
    /// Headers that may hold a login, and so do not follow a redirect to another origin.
    pub private_headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub authorization: Option<Authorization>,
    pub max_bytes: u64,
}

/// The header's value, and a URL of the origin that may see it.
#[derive(Clone, PartialEq)]
pub struct Authorization(pub String, pub Url);

pub struct Response {
    /// After redirects.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// Why an attempt gave no response, which decides whether another is made.
enum Fault {
    Final(Diagnostic),
    Broken(String),
    Stalled,
}

impl Request {
    pub fn get(url: Url) -> Self {
        let (headers, body) = (Vec::new(), Vec::new());
        Self {
            url,
            method: Method::GET,
            headers,
            private_headers: Vec::new(),
            body,
            authorization: None,
            max_bytes: MAX_DOWNLOAD_BYTES,
        }
    }
}

impl Response {
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    }

    pub fn is_denied(&self) -> bool {
        matches!(
            self.status,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
        )
    }

    /// Whether another attempt might get another answer.
    pub fn is_transient(&self) -> bool {
        match self.status {
            StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS => true,
            StatusCode::NOT_IMPLEMENTED => false,
            other => other.is_server_error(),
        }
    }

    fn wanted_pause(&self) -> Option<Duration> {
        retry_after(self.header(RETRY_AFTER.as_str()), jiff::Timestamp::now())
    }

    /// What the server says of a failure is left out: it might repeat a credential.
    pub fn ok(self) -> Result<Self> {
        if self.status == StatusCode::OK {
            return Ok(self);
        }
        let attempts = match self.wanted_pause() {
            _ if !self.is_transient() => String::new(),
            Some(pause) if pause > LONGEST_PAUSE => {
                format!(", and asks to wait {} seconds", pause.as_secs())
            }
            _ => format!(", {MAX_ATTEMPTS} times"),
        };
        let error = Diagnostic::new(format!(
            "{} answered {}{attempts}",
            login::public(self.url.as_str()),
            self.status
        ));
        Err(error.with_optional_help(
            self.is_denied()
                .then(|| "check the login in the source's `secretRef`".into()),
        ))
    }
}

impl Client {
    pub fn new(options: Arc<Options>, hosts: Arc<Hosts>, connection: Connection) -> Self {
        Self {
            options,
            hosts,
            connection,
            inner: Default::default(),
        }
    }

    /// Whether a registry, or a login for git, may be reached at this URL.
    pub fn is_safe(&self, url: &Url) -> bool {
        self.is_open_to_all(url) || is_loopback(url)
    }

    /// Whether the user's own login may be sent to this URL. A source's own settings must not lay it open: neither by
    /// doing without TLS, nor with a proxy that can read it.
    pub fn guards_own_login(&self, url: &Url) -> bool {
        let is_proxied = self.connection.proxy.is_some();
        if url.scheme() == "https" {
            return !(is_proxied && self.connection.authorities.is_some());
        }
        let mut plain = self.options.plain_http.iter();
        !is_proxied && (is_loopback(url) || plain.any(|host| is_at(url, host)))
    }

    /// Whether a server may send us on to this URL: not from TLS to none, nor from afar to a plain port of this machine.
    pub fn may_lead(&self, from: &Url, to: &Url) -> bool {
        self.is_open_to_all(to)
            || is_loopback(from) == is_loopback(to) && (is_loopback(to) || from.scheme() == "http")
    }

    fn is_open_to_all(&self, url: &Url) -> bool {
        let mut plain = self
            .options
            .plain_http
            .iter()
            .chain(&self.connection.plain_host);
        url.scheme() == "https" || plain.any(|host| is_at(url, host))
    }

    /// Any status is a response.
    pub fn send(&self, request: &Request) -> Result<Response> {
        let (host, mut stalls) = (address(&request.url), 0);
        let mut attempt = 0;
        loop {
            attempt += 1;
            let is_last = attempt == MAX_ATTEMPTS;
            match self.follow(request) {
                Ok(response) if is_last || !response.is_transient() => return Ok(response),
                Ok(response) => match response.wanted_pause() {
                    Some(pause) if pause > LONGEST_PAUSE => return Ok(response),
                    Some(pause) => {
                        self.hosts.of(&response.url).pause(pause);
                        continue;
                    }
                    None => {}
                },
                Err(Fault::Final(error)) => return Err(error),
                Err(Fault::Broken(cause)) if is_last => {
                    bail!("{host} cut the connection, {MAX_ATTEMPTS} times: {cause}")
                }
                Err(Fault::Broken(_)) => {}
                Err(Fault::Stalled) if is_last || stalls + 1 == MAX_STALLS => {
                    return Err(Diagnostic::new(format!(
                        "{host} timed out: it sent nothing for {:?}",
                        self.options.timeout
                    ))
                    .of_kind(Kind::Stalled)
                    .with_help("`--request-timeout` gives it longer"));
                }
                Err(Fault::Stalled) => stalls += 1,
            }
            std::thread::sleep(FIRST_PAUSE * (1 << (attempt - 1)));
        }
    }

    fn follow(&self, request: &Request) -> Result<Response, Fault> {
        let refused = |message: String| Err(Fault::Final(message.into()));
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.exchange(request, &url)?;
            let target = Some(response.header(LOCATION.as_str()))
                .filter(|_| response.status.is_redirection());
            let Some(next) = target
                .filter(|target| !target.is_empty())
                .and_then(|target| url.join(target).ok())
            else {
                return Ok(response);
            };
            if !self.may_lead(&url, &next) {
                return refused(format!(
                    "{} redirects to {} without TLS",
                    address(&url),
                    address(&next)
                ));
            } else if !request.body.is_empty() && next.origin() != url.origin() {
                return refused(format!(
                    "{} redirects a request with a body to {}",
                    address(&url),
                    address(&next)
                ));
            }
            url = next;
        }
        refused(format!(
            "{} redirects more than {MAX_REDIRECTS} times",
            address(&request.url)
        ))
    }

    fn exchange(&self, request: &Request, url: &Url) -> Result<Response, Fault> {
        let identity = self
            .connection
            .identity
            .as_ref()
            .filter(|identity| is_at(url, &identity.host));
        let build = || {
            self.connection
                .client(&self.options, identity, is_loopback(url))
        };
        let client = self.inner[usize::from(identity.is_some())][usize::from(is_loopback(url))]
            .get_or_init(build)
            .clone()
            .map_err(Fault::Final)?;
        let mut builder = client.request(request.method.clone(), url.clone());
        builder = request
            .headers
            .iter()
            .fold(builder, |builder, (name, value)| {
                builder.header(name, value)
            });
        if url.origin() == request.url.origin() {
            for (name, value) in &request.private_headers {
                builder = builder.header(name, value);
            }
        }
        if let Some(Authorization(value, _)) = request
            .authorization
            .as_ref()
            .filter(|it| it.1.origin() == url.origin())
        {
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| Fault::Final("the token holds a line end".into()))?;
            value.set_sensitive(true);
            builder = builder.headers(HeaderMap::from_iter([(AUTHORIZATION, value)]));
        }
        if !request.body.is_empty() {
            builder = builder.body(request.body.clone());
        }
        let host = self.hosts.of(url);
        let _turn = host.wait_for_turn();
        let response = builder
            .send()
            .map_err(|error| classify(error.without_url(), url))?;
        let (status, headers, size) = (
            response.status(),
            response.headers().clone(),
            response.content_length(),
        );
        let too_large = || {
            Fault::Final(
                format!(
                    "the download is larger than {} MiB",
                    request.max_bytes >> 20
                )
                .into(),
            )
        };
        if size.is_some_and(|size| size > request.max_bytes) {
            return Err(too_large());
        }
        let template = if size.is_some() {
            "{wide_msg} {bar:30} {bytes}/{total_bytes}"
        } else {
            "{wide_msg} {bytes}"
        };
        let (bar, mut body) = (
            self.options
                .bar(template, login::public(url.as_str()), size.unwrap_or(0)),
            Vec::new(),
        );
        bar.wrap_read(response)
            .take(request.max_bytes + 1)
            .read_to_end(&mut body)
            .map_err(|error| {
                error.downcast::<reqwest::Error>().map_or_else(
                    |other| Fault::Broken(causes(&other)),
                    |inner| classify(inner.without_url(), url),
                )
            })?;
        if body.len() as u64 > request.max_bytes {
            return Err(too_large());
        }
        Ok(Response {
            url: url.clone(),
            status,
            headers,
            body: body.into(),
        })
    }
}

/// `host` may have a port.
fn is_at(url: &Url, host: &str) -> bool {
    let name = url.host_str().unwrap_or_default();
    host == name
        || url
            .port_or_known_default()
            .is_some_and(|port| host == format!("{name}:{port}"))
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Whether the other side ended a connection that it had accepted.
fn is_cut(error: &(dyn Error + 'static)) -> bool {
    let Some(error) = error.downcast_ref::<io::Error>() else {
        return error.source().is_some_and(is_cut);
    };
    let kinds = [
        ErrorKind::ConnectionReset,
        ErrorKind::ConnectionAborted,
        ErrorKind::BrokenPipe,
        ErrorKind::UnexpectedEof,
    ];
    kinds.contains(&error.kind()) || error.get_ref().is_some_and(|inner| is_cut(inner))
}

fn classify(error: reqwest::Error, url: &Url) -> Fault {
    let cause = error.source().map_or_else(|| error.to_string(), causes);
    if error.is_timeout() {
        Fault::Stalled
    } else if error.is_connect() && !is_cut(&error) || error.is_builder() {
        let cause = cause.trim_start_matches("client error (Connect): ");
        let mut failure = Diagnostic::new(format!("{} is unreachable: {cause}", address(url)));
        if cause.contains("certificate") {
            failure = failure
                .of_kind(Kind::Untrusted)
                .with_help("`--ca-file FILE` trusts a private certificate authority");
        }
        Fault::Final(failure)
    } else {
        Fault::Broken(cause)
    }
}

fn address(url: &Url) -> String {
    url.origin().ascii_serialization()
}

pub fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).map_err(|cause| format!("its URL is not valid: {cause}"))?;
    if matches!(url.scheme(), "http" | "https") {
        Ok(url)
    } else {
        bail!("its URL must start with https:// or http://")
    }
}
