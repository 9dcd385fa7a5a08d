//! Speaks to one git server, with an empty repository in a temporary folder for gix to fill.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use base::{Diagnostic, Result, causes};
use bytes::Bytes;
use gix::progress::Discard;
use gix::protocol::transport::Protocol;
use gix::protocol::transport::client::blocking_io::{Transport, http};
use gix::remote::Direction;
use gix::remote::fetch::{Shallow, Tags};
use gix::url::Scheme;
use tempfile::TempDir;

use super::smart_http::SmartHttp;
use super::{OwnConfig, checkout, ssh};
use crate::http::{Authorization, Client, parse_url};
use crate::mirror;
use crate::{Credentials, Session, login};

const HISTORY: [&str; 2] = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];

pub struct Remote<'a> {
    /// The source as content names it. The next three fields are those of its mirror, if it has one.
    pub named: Named<'a>,
    pub session: Session<'a>,
    pub url: gix::Url,
    /// The URL as it was written.
    pub text: String,
    /// What went wrong in our own transport, which says more than gix's words for it.
    pub fault: RefCell<Option<Diagnostic>>,
    /// The one that the server took, once it has asked for a login that no Secret gives.
    pub accepted_login: OnceCell<Authorization>,
}

pub struct Named<'a> {
    session: Session<'a>,
    url: gix::Url,
    pub text: String,
}

struct Scratch {
    repository: gix::Repository,
    _folder: TempDir,
}

impl<'a> Remote<'a> {
    /// A URL that names a folder or a program is refused: a submodule must not read this machine.
    pub fn new(session: Session<'a>, text: &str) -> Result<Self> {
        let named = Named {
            session,
            url: checked(text)?,
            text: text.into(),
        };
        let mirrored = named
            .address()
            .map(|url| session.mirror(&url, mirror::Transport::Git));
        let (session, text) = match mirrored.transpose()?.flatten() {
            Some((session, url)) => (session, url.into()),
            None => (session, named.text.clone()),
        };
        Ok(Self {
            named,
            session,
            url: checked(&text)?,
            text,
            fault: RefCell::default(),
            accepted_login: OnceCell::new(),
        })
    }

    /// Sets the user of an SSH URL that names none.
    pub fn with_ssh_user(mut self, user: &str) -> Self {
        if self.url.scheme == Scheme::Ssh && self.url.user().is_none() {
            self.url.set_user(Some(user.into()));
        }
        self
    }

    pub(super) fn own_config(&self) -> &'a OwnConfig {
        self.session.fetcher.git_config.get_or_init(OwnConfig::read)
    }

    /// The source's client, which also trusts the authorities that the user's git trusts for this URL.
    pub(super) fn http(&self, url: &reqwest::Url) -> Arc<Client> {
        let mut connection = self.session.login.connection.clone();
        if url.scheme() == "https" && connection.authorities.is_none() {
            connection.authorities = self.own_config().authorities(url);
        }
        self.session.http_over(&connection)
    }

    /// The URL to contact, and its text. `insteadOf` must not take a Secret to another host, nor lay its own login open.
    fn destination(&self) -> (gix::Url, String) {
        let rewritten = || {
            let (text, has_login) = self.own_config().rewrite(&self.text)?;
            let url = parse(&text)?;
            let is_allowed = if url.scheme == Scheme::Ssh {
                self.session.login.connection.proxy.is_none()
            } else {
                let home = parse_url(&login::public(&text)).ok()?;
                !has_login || self.http(&home).guards_own_login(&home)
            };
            is_allowed.then_some((url, text))
        };
        let has_secret = self.session.login.has_git_login() || self.url.password().is_some();
        let rewritten = if has_secret { None } else { rewritten() };
        rewritten.unwrap_or_else(|| (self.url.clone(), self.text.clone()))
    }

    /// The commit of HEAD and of each branch and tag, by its full name.
    pub fn refs(&self) -> Result<BTreeMap<String, String>> {
        self.refs_with("HEAD")
    }

    /// Each branch and tag, and one further reference.
    pub fn refs_with(&self, name: &str) -> Result<BTreeMap<String, String>> {
        let scratch = Scratch::new()?;
        self.connected(&scratch, &[HISTORY[0], HISTORY[1], name], |connection| {
            let (map, _) = connection
                .ref_map(Discard, Default::default())
                .map_err(failed)?;
            let listed = map.remote_refs.iter().map(|entry| entry.unpack());
            Ok(listed
                .filter_map(|(name, direct, peeled)| {
                    Some((name.to_string(), peeled.or(direct)?.to_string()))
                })
                .collect())
        })
    }

    /// The whole name of the commit that starts with these digits.
    pub fn complete_commit(&self, start: &str) -> Result<Option<String>> {
        let Ok(prefix) = gix::hash::Prefix::from_hex(start) else {
            return Ok(None);
        };
        let scratch = self.receive(&HISTORY, Shallow::NoChange)??;
        let found = scratch
            .repository
            .objects
            .lookup_prefix(prefix, None)
            .map_err(failed)?;
        Ok(found
            .transpose()
            .map_err(|()| format!("several objects start with `{start}`"))?
            .map(|id| id.to_string()))
    }

    /// Only that commit, unless the server does not allow it.
    pub fn download(&self, commit: &str) -> Result<Bytes> {
        let id = gix::ObjectId::from_hex(commit.as_bytes()).map_err(failed)?;
        let scratch = match self.receive(
            &[&format!("+{commit}:refs/wanted")],
            Shallow::DepthAtRemote(NonZeroU32::MIN),
        )? {
            Ok(scratch) if scratch.repository.has_object(id) => scratch,
            _ => self.receive(&HISTORY, Shallow::NoChange)??,
        };
        if !scratch.repository.has_object(id) {
            return Err(format!("it has no commit {commit}").into());
        }
        checkout::pack(&scratch.repository, id)
    }

    /// The inner error is a refusal by a server that could be spoken to.
    fn receive(&self, refspecs: &[&str], shallow: Shallow) -> Result<Result<Scratch>> {
        let scratch = Scratch::new()?;
        let received = self.connected(&scratch, refspecs, |connection| {
            let prepared = connection
                .prepare_fetch(Discard, Default::default())
                .map_err(failed)?;
            let outcome = prepared
                .with_shallow(shallow)
                .receive(Discard, &AtomicBool::new(false));
            let outcome = outcome.map(drop).map_err(failed);
            if self.fault.borrow().is_some() {
                outcome.map(Ok)
            } else {
                Ok(outcome)
            }
        })?;
        Ok(received.map(|()| scratch))
    }

    fn connected<T>(
        &self,
        scratch: &Scratch,
        refspecs: &[&str],
        work: impl FnOnce(gix::remote::Connection<'_, '_, '_, Box<dyn Transport + '_>>) -> Result<T>,
    ) -> Result<T> {
        let remote = scratch
            .repository
            .remote_at_without_url_rewrite(self.url.clone())
            .map_err(failed)?;
        let remote = remote
            .with_refspecs(refspecs, Direction::Fetch)
            .map_err(failed)?
            .with_fetch_tags(Tags::None);
        let run = |transport| {
            work(
                remote
                    .to_connection_with_transport(transport)
                    .with_credentials(|_| Ok(None)),
            )
        };
        let (url, text) = self.destination();
        let result = if url.scheme == Scheme::Ssh {
            ssh::with_connection(self, &url, run)
        } else {
            let mut public = url.clone();
            public.set_user(None);
            public.set_password(None);
            run(Box::new(http::Transport::new_http(
                SmartHttp::new(self, &url, &text)?,
                public,
                Protocol::V2,
                false,
            )))
        };
        result.map_err(|error| self.fault.take().unwrap_or(error))
    }
}

impl<'a> Named<'a> {
    /// The source's connection, without its Secret.
    pub fn without_secret(&self) -> Credentials {
        Credentials {
            connection: self.session.login.connection.clone(),
            ..Credentials::default()
        }
    }

    /// A submodule on another server gets the login `elsewhere`.
    pub fn submodule(&self, text: &str, elsewhere: &'a Credentials) -> Result<Remote<'a>> {
        let url = checked(text)?;
        let mut session = self.session;
        if url.host() != self.url.host() || url.port != self.url.port {
            session.login = elsewhere;
        }
        Remote::new(session, text)
    }

    /// git's short form, `user@host:path`, is spelt out.
    fn address(&self) -> Option<reqwest::Url> {
        let text = login::public(&self.text);
        if text.contains("://") {
            return text.parse().ok();
        }
        let path = self.url.path.to_string();
        let host = text.strip_suffix(&path)?.strip_suffix(':')?;
        format!("ssh://{host}/{}", path.trim_start_matches('/'))
            .parse()
            .ok()
    }
}

impl Scratch {
    fn new() -> Result<Self> {
        let folder = TempDir::with_prefix("apptemplate-git-")
            .map_err(|error| format!("cannot make a temporary folder: {error}"))?;
        let options = gix::open::Options::isolated();
        let made = gix::ThreadSafeRepository::init_opts(
            folder.path(),
            gix::create::Kind::Bare,
            Default::default(),
            options,
        );
        Ok(Self {
            repository: made.map_err(failed)?.to_thread_local(),
            _folder: folder,
        })
    }
}

fn checked(text: &str) -> Result<gix::Url> {
    parse(text).ok_or_else(|| {
        Diagnostic::new("only HTTP and SSH URLs are fetched")
            .with_help("`--source DIR` takes a local folder")
    })
}

fn parse(text: &str) -> Option<gix::Url> {
    let url = gix::url::parse(text).ok()?;
    matches!(url.scheme, Scheme::Https | Scheme::Http | Scheme::Ssh).then_some(url)
}

pub fn failed(error: impl std::error::Error + 'static) -> Diagnostic {
    Diagnostic::new(causes(&error))
}
