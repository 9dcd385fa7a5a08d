//! Gets a repository's index. One that has not changed is neither downloaded nor read from the cache as a whole.
//!
//! The cache holds how to ask the server for a change, the whole index, and the part of each chart that was wanted.
//! Each entry starts with the index's digest, so entries of different downloads are never mixed.

use std::sync::Arc;

use base::{Result, Secrecy, Source};
use bytes::Bytes;
use reqwest::{StatusCode, Url};

use super::Index;
use crate::download::Route;
use crate::http::Response;
use crate::{ByLogin, Session, digest_of};

/// What a run has learnt of indexes, by their URLs.
#[derive(Default)]
pub struct Known {
    states: ByLogin<Url, State>,
    wholes: ByLogin<Url, Arc<Index>>,
    parts: ByLogin<(Url, String), Arc<Index>>,
}

#[derive(Clone)]
struct State {
    digest: String,
    /// `None` if the server says that the cache's copy still holds.
    download: Option<Bytes>,
}

/// An index that has all the releases of the chart `name`, and perhaps no other chart.
pub fn with_chart(session: Session, url: Url, home: &Url, name: &str) -> Result<Arc<Index>> {
    let known = &session.fetcher.indexes;
    session.once(&known.parts, (url.clone(), name.into()), || {
        let route = Route::new(session, url.clone(), home, false)?;
        let remote = Remote { session, route };
        let state = session.once(&known.states, url.clone(), || remote.revalidate())?;
        let entry = format!("chart {name}");
        if let Some(part) = remote.kept_of(&entry, &state.digest) {
            return read(part);
        }
        let whole = session.once(&known.wholes, url.clone(), || read(remote.content(&state)?))?;
        if let Some(part) = whole.text_of(name) {
            remote.keep(&entry, &state.digest, &part);
        }
        Ok(whole)
    })
}

fn read(bytes: Bytes) -> Result<Arc<Index>> {
    Index::read(&Source::decode("index.yaml", bytes, Secrecy::Public)?).map(Arc::new)
}

struct Remote<'a> {
    session: Session<'a>,
    route: Route<'a>,
}

impl Remote<'_> {
    fn revalidate(&self) -> Result<State> {
        let kept = self.kept("condition");
        let header = kept.iter().filter_map(|(_, line)| {
            let (name, value) = str::from_utf8(line).ok()?.split_once(": ")?;
            Some((name.to_owned(), value.to_owned()))
        });
        let response = self.route.send(header.collect())?;
        match kept {
            Some((digest, _)) if response.status == StatusCode::NOT_MODIFIED => Ok(State {
                digest,
                download: None,
            }),
            _ => {
                let response = response.ok()?;
                Ok(State {
                    digest: self.keep_download(&response),
                    download: Some(response.body),
                })
            }
        }
    }

    fn content(&self, state: &State) -> Result<Bytes> {
        let kept = || self.kept_of("whole", &state.digest);
        if let Some(content) = state.download.clone().or_else(kept) {
            return Ok(content);
        }
        let response = self.route.send(Vec::new())?.ok()?;
        self.keep_download(&response);
        Ok(response.body)
    }

    /// Gives its digest.
    fn keep_download(&self, response: &Response) -> String {
        let digest = digest_of(&response.body);
        if let Some(condition) = condition(response) {
            self.keep("whole", &digest, &response.body);
            self.keep("condition", &digest, condition.as_bytes());
        }
        digest
    }

    fn keep(&self, entry: &str, digest: &str, content: &[u8]) {
        let stored = [digest.as_bytes(), b"\n", content].concat();
        self.session.options().cache.put(&self.key(entry), &stored);
    }

    /// The digest of the index that it is from, and its content.
    fn kept(&self, entry: &str) -> Option<(String, Bytes)> {
        let stored = self.session.options().cache.get(&self.key(entry))?;
        let end = memchr::memchr(b'\n', &stored)?;
        Some((
            str::from_utf8(&stored[..end]).ok()?.into(),
            stored.slice(end + 1..),
        ))
    }

    fn kept_of(&self, entry: &str, digest: &str) -> Option<Bytes> {
        let (own, content) = self.kept(entry)?;
        (own == digest).then_some(content)
    }

    fn key(&self, entry: &str) -> String {
        format!("index {} {entry}", self.route.url)
    }
}

/// The header that asks for the index only if it has changed.
fn condition(response: &Response) -> Option<String> {
    let [tag, modified, now] = ["etag", "last-modified", "date"].map(|name| response.header(name));
    if !tag.is_empty() {
        return Some(format!("If-None-Match: {tag}"));
    }
    // A date counts whole seconds, so it cannot tell of a second change within this one.
    let is_settled = !modified.is_empty() && !now.is_empty() && modified != now;
    is_settled.then(|| format!("If-Modified-Since: {modified}"))
}
