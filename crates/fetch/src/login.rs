//! The credentials of a source, and keeping them out of what is shown or stored.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base::{Diagnostic, Result, bail};
use data_encoding::BASE64;
use stage::Location;

use crate::Connection;

pub const DOCKER_CONFIG: &str = ".dockerconfigjson";
pub const SSH_KEY: &str = "ssh-privatekey";
pub const KNOWN_HOSTS: &str = "ssh-knownhosts";
/// An App's Secret cannot have these two.
pub const SSH_PASSPHRASE: &str = "ssh-passphrase";
pub const BEARER_TOKEN: &str = "bearerToken";

/// The data of a source's Secret. The default is none, and then the user's own logins serve.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Credentials {
    /// The Secret's, for messages.
    pub name: String,
    pub data: BTreeMap<String, Vec<u8>>,
    pub connection: Connection,
}

impl Credentials {
    pub fn get(&self, key: &str) -> Option<String> {
        self.data
            .get(key)
            .map(|value| String::from_utf8_lossy(value).into_owned())
    }

    /// The value of an `Authorization` header.
    pub(crate) fn basic(&self) -> Option<String> {
        Some(basic(&self.get("username")?, &self.get("password")?))
    }

    pub(crate) fn basic_or_bearer(&self) -> Option<String> {
        self.basic()
            .or_else(|| Some(format!("Bearer {}", self.get(BEARER_TOKEN)?.trim())))
    }

    pub(crate) fn has_git_login(&self) -> bool {
        ["password", BEARER_TOKEN, SSH_KEY]
            .iter()
            .any(|key| self.data.contains_key(*key))
    }

    /// A misspelt key would look like a wrong password.
    pub(crate) fn check_keys(&self, location: &Location) -> Result<()> {
        let further: &[&str] = match location {
            Location::Git { .. } => &[SSH_KEY, KNOWN_HOSTS],
            Location::Http { .. } => &[],
            Location::Image(_) | Location::Bundle(_) => {
                &["token", "hostname", "identity-token", DOCKER_CONFIG]
            }
            Location::Chart { .. } => &[DOCKER_CONFIG],
        };
        let known = [&["username", "password"], further].concat();
        match self.data.keys().find(|key| !known.contains(&key.as_str())) {
            Some(key)
                if !self.data.contains_key(DOCKER_CONFIG) || !known.contains(&DOCKER_CONFIG) =>
            {
                Err(
                    Diagnostic::new(format!("{} has the unknown key `{key}`", self.name))
                        .with_help(format!(
                            "the keys for this source are: {}",
                            known.join(", ")
                        )),
                )
            }
            _ => Ok(()),
        }
    }
}

pub fn basic(user: &str, password: &str) -> String {
    format!(
        "Basic {}",
        BASE64.encode(format!("{user}:{password}").as_bytes())
    )
}

/// A URL without its login and its query. An SSH user's name is part of the address.
pub fn public(url: &str) -> String {
    let without_login = url.split_once("://").and_then(|(scheme, rest)| {
        let end = login_end(rest).filter(|&end| scheme != "ssh" || rest[..end].contains(':'))?;
        Some(format!("{scheme}://{}", &rest[end + 1..]))
    });
    without_login
        .as_deref()
        .unwrap_or(url)
        .split(['?', '#'])
        .next()
        .unwrap_or_default()
        .to_owned()
}

/// Argo CD takes `user@host/path` for an SSH address, where git wants a colon or a scheme.
pub fn with_ssh_scheme(url: &str) -> Cow<'_, str> {
    match url.split_once('/') {
        Some((host, _)) if host.contains('@') && !host.contains(':') => {
            format!("ssh://{url}").into()
        }
        _ => url.into(),
    }
}

/// With its port.
pub fn host_of(url: &str) -> String {
    let url = public(url);
    let rest = url.split_once("://").map_or(&*url, |(_, rest)| rest);
    rest.split('/').next().unwrap_or(rest).to_lowercase()
}

/// The place of the `@` after a login, in what follows a URL's scheme.
fn login_end(rest: &str) -> Option<usize> {
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    // What is no port is the start of a password in which one of those marks was not escaped.
    let is_cut_short = !authority.starts_with('[')
        && authority
            .split_once(':')
            .is_some_and(|(_, port)| !port.bytes().all(|byte| byte.is_ascii_digit()));
    authority
        .rfind('@')
        .or_else(|| rest.rfind('@').filter(|_| is_cut_short))
}

pub fn without_scheme(url: &str) -> Result<&str> {
    let name = url
        .strip_prefix("oci://")
        .ok_or("its URL must start with oci://")?;
    if login_end(name).is_some() {
        bail!("its URL may hold no login, which goes in `secretRef`");
    }
    Ok(name.trim_end_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logins_and_queries_are_cut() {
        assert_eq!(
            public("https://me:p@ss@git.example/a@b.git?token=1"),
            "https://git.example/a@b.git"
        );
        assert_eq!(
            public("https://token@git.example/a"),
            "https://git.example/a"
        );
        for password in ["ab/cd", "ab#cd", "ab?cd"] {
            assert_eq!(
                public(&format!("https://me:{password}@git.example/a")),
                "https://git.example/a"
            );
        }
        assert_eq!(
            public("https://git.example:8443/a@b"),
            "https://git.example:8443/a@b"
        );
        assert_eq!(public("ssh://git@git.example/a"), "ssh://git@git.example/a");
        assert_eq!(public("git@git.example:a.git"), "git@git.example:a.git");
    }
}
