//! Mirrors: where a request goes in the place of the address that content names.
//!
//! Each transport asks here just before it connects, so pins, lock files and output keep the original names.
//!
//! Invariant: a mirror's address comes only together with a session of its own, which has nothing of the
//! source's Secret, certificates or proxy. The user's logins are then looked up for the mirror's host.

use std::str::FromStr;

use base::{Result, bail};
use k8s::Repository;
use reqwest::Url;

use crate::registry::canonical_host;
use crate::{Credentials, Session, host_of};

/// The scheme of an address that was written without one.
const ANY: &str = "any";

#[derive(Clone)]
pub struct Mirror {
    from: Url,
    /// Without its login.
    to: Url,
    login: Credentials,
}

#[derive(Clone, Copy)]
pub(crate) enum Transport {
    Http,
    Git,
    Registry,
}

impl FromStr for Mirror {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text.split_once('=').ok_or("expected FROM=TO")?;
        Self::new(from, to)
    }
}

impl Mirror {
    /// The error quotes neither, since `to` may hold a password.
    pub fn new(from: &str, to: &str) -> Result<Self, String> {
        let from = prefix(from).map_err(|cause| format!("the address to replace {cause}"))?;
        let mut to = prefix(to).map_err(|cause| format!("the mirror's address {cause}"))?;
        let mut login = Credentials::default();
        if to.scheme() == "ssh" {
            if to.password().is_some() {
                return Err("the mirror's SSH address may hold no password".into());
            }
        } else if !to.username().is_empty() || to.password().is_some() {
            let decoded = |text| {
                go::url::decode(text).map_err(|_| "the mirror's login has a `%` that is not `%25`")
            };
            let user = decoded(to.username())?;
            let password = decoded(to.password().unwrap_or_default())?;
            login.name = "the mirror's address".into();
            login.data.extend([
                ("accesskey".into(), user.clone()),
                ("secretkey".into(), password.clone()),
                ("username".into(), user),
                ("password".into(), password),
            ]);
            let _has_a_host = (to.set_username(""), to.set_password(None));
        }
        if to.scheme() == "http" {
            login.connection.plain_host = Some(host_of(to.as_str()));
        }
        if !Transport::ALL.iter().any(|it| it.joins(&from, &to)) {
            return Err("a registry and an SSH server cannot stand for each other".into());
        }
        Ok(Self { from, to, login })
    }

    /// What follows the prefix in the path of `url`, if this mirror is for it.
    fn rest<'u>(&self, url: &'u Url, transport: Transport) -> Option<&'u str> {
        let has_scheme = match transport {
            Transport::Registry => true,
            _ => [ANY, url.scheme()].contains(&self.from.scheme()),
        };
        if !has_scheme || !transport.joins(&self.from, &self.to) {
            return None;
        }
        if server(url) != server(&self.from) {
            return None;
        }
        let rest = url.path().strip_prefix(folder(&self.from))?;
        let is_git_suffix = matches!(transport, Transport::Git) && matches!(rest, ".git" | ".git/");
        (rest.is_empty() || rest.starts_with('/') || is_git_suffix).then_some(rest)
    }

    fn address(&self, url: &Url, rest: &str) -> Result<Url> {
        // The mirror's login must not open more of the mirror than the prefix.
        let decoded = go::url::decode(rest)?;
        let mut steps = decoded.split(|byte| b"/\\;".contains(byte));
        if steps.any(|step| step == b"..") {
            bail!("its path has `..`, which could lead out of the mirror");
        }
        let like = if self.to.scheme() == ANY {
            url
        } else {
            &self.to
        };
        let user = match (like.scheme(), like.username()) {
            ("ssh", user) if !user.is_empty() => format!("{user}@"),
            _ => String::new(),
        };
        let host = self.to.authority().rsplit('@').next().unwrap_or_default();
        let mut address = Url::parse(&format!("{}://{user}{host}", like.scheme()))
            .map_err(|cause| format!("its address at the mirror is not valid: {cause}"))?;
        address.set_path(&format!("{}{rest}", folder(&self.to)));
        address.set_query(url.query());
        Ok(address)
    }
}

impl Transport {
    const ALL: [Self; 3] = [Self::Http, Self::Git, Self::Registry];

    /// Whether it speaks the schemes of both addresses.
    fn joins(self, from: &Url, to: &Url) -> bool {
        [from, to].iter().all(|url| match url.scheme() {
            "ssh" => matches!(self, Self::Git),
            "oci" => matches!(self, Self::Registry),
            _ => true,
        })
    }
}

impl<'a> Session<'a> {
    /// The session and the address to use, if a mirror is for `url`.
    pub(crate) fn mirror(self, url: &Url, transport: Transport) -> Result<Option<(Self, Url)>> {
        let mirrors = self.options().mirrors.iter();
        let fitting = mirrors.filter_map(|mirror| Some((mirror, mirror.rest(url, transport)?)));
        let best = fitting
            .max_by_key(|(mirror, _)| (folder(&mirror.from).len(), mirror.from.scheme() != ANY));
        let Some((mirror, rest)) = best else {
            return Ok(None);
        };
        let session = Self {
            login: &mirror.login,
            ..self
        };
        Ok(Some((session, mirror.address(url, rest)?)))
    }

    pub(crate) fn mirror_of_repository(
        self,
        repository: &Repository,
    ) -> Result<Option<(Self, Repository)>> {
        let Ok(url) = Url::parse(&format!("oci://{repository}")) else {
            return Ok(None);
        };
        let found = self.mirror(&url, Transport::Registry)?;
        Ok(found.map(|(session, url)| {
            let repository = Repository {
                registry: canonical_host(url.authority()).into(),
                path: url.path().trim_start_matches('/').into(),
            };
            (session, repository)
        }))
    }
}

fn prefix(text: &str) -> Result<Url, &'static str> {
    let url = match text.split_once("://") {
        Some(("https" | "http" | "ssh" | "oci", _)) => Url::parse(text),
        Some(_) => return Err("must start with https://, http://, ssh://, oci:// or a host"),
        None => Url::parse(&format!("{ANY}://{text}")),
    };
    let is_plain = |url: &Url| {
        url.host_str()
            .is_some_and(|host| !host.is_empty() && !host.contains('*'))
            && url.query().is_none()
            && url.fragment().is_none()
    };
    url.ok()
        .filter(is_plain)
        .ok_or("must have the form [SCHEME://]HOST[:PORT][/PATH]")
}

/// The usual ports of HTTPS, HTTP and SSH count as none.
fn server(url: &Url) -> (String, Option<u16>) {
    let host = url.host_str().unwrap_or_default().to_lowercase();
    let port = url.port().filter(|port| ![443, 80, 22].contains(port));
    (canonical_host(&host).into(), port)
}

fn folder(url: &Url) -> &str {
    url.path().trim_end_matches('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(mirror: &str, url: &str, transport: Transport) -> Option<String> {
        let mirror: Mirror = mirror.parse().unwrap();
        let url = Url::parse(url).unwrap();
        let address = mirror.address(&url, mirror.rest(&url, transport)?);
        Some(address.map_or_else(|error| error.message.clone(), String::from))
    }

    #[test]
    fn a_prefix_ends_where_a_host_or_a_folder_ends() {
        let sent = |url| sent("a.example/team/=m.example/a", url, Transport::Git);
        for (url, expected) in [
            (
                "https://me:word@A.example:443/team/x",
                "https://m.example/a/x",
            ),
            ("https://a.example/team.git", "https://m.example/a.git"),
            ("ssh://git@a.example/team/x", "ssh://git@m.example/a/x"),
        ] {
            assert_eq!(sent(url).as_deref(), Some(expected));
        }
        for url in [
            "https://a.example/teams/x",
            "https://a.example:8443/team/x",
            "https://a.example.other.example/team/x",
            "https://a.example@other.example/team/x",
            "https://a.example/team/../x",
        ] {
            assert_eq!(sent(url), None, "{url}");
        }
        assert!(
            sent("https://a.example/team/..%2fx")
                .unwrap()
                .contains("`..`")
        );
    }

    #[test]
    fn a_scheme_narrows_a_mirror() {
        let url = "https://a.example/x";
        assert_eq!(sent("ssh://a.example=m.example", url, Transport::Git), None);
        assert_eq!(
            sent("a.example=oci://m.example", url, Transport::Http),
            None
        );
        assert_eq!(
            sent("a.example=ssh://git@m.example:2222", url, Transport::Git).unwrap(),
            "ssh://git@m.example:2222/x"
        );
        let nginx = "oci://index.docker.io/library/nginx";
        assert_eq!(
            sent("docker.io=m.example/hub", nginx, Transport::Registry).unwrap(),
            "oci://m.example/hub/library/nginx"
        );
    }

    #[test]
    fn what_is_no_prefix_is_refused() {
        for text in [
            "a.example",
            "=m.example",
            "a.example=",
            "*.example=m.example",
            "a.example=file:///tmp",
            "a.example=git@m.example:team",
            "oci://a.example=ssh://m.example",
        ] {
            assert!(text.parse::<Mirror>().is_err(), "{text}");
        }
    }
}
