//! What the user's git configuration says about reaching a server.
//!
//! The checkout's own configuration is not read, as it is not by a `git clone` in another folder.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use reqwest::Url;

use crate::{login, tls};

const KEYS: &str = r"^(url\..*\.insteadof|http\.(.*\.)?(extraheader|sslcainfo)|core\.sshcommand)$";

/// Keys and values, in git's order.
pub struct OwnConfig(Vec<(String, String)>);

impl OwnConfig {
    /// It is empty if git is not installed.
    pub fn read() -> Self {
        let output = Command::new("git")
            .args(["config", "--null", "--get-regexp", KEYS])
            .env("GIT_DIR", if cfg!(windows) { "NUL" } else { "/dev/null" })
            .stdin(Stdio::null())
            .output();
        Self::parse(&String::from_utf8_lossy(
            &output.map(|it| it.stdout).unwrap_or_default(),
        ))
    }

    fn parse(listing: &str) -> Self {
        let entries = listing
            .split('\0')
            .filter_map(|entry| entry.split_once('\n'));
        Self(
            entries
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
        )
    }

    /// The URL after the longest `insteadOf` that fits, and whether that rule put a login into it.
    pub fn rewrite(&self, url: &str) -> Option<(String, bool)> {
        let rules = self.0.iter().filter_map(|(key, start)| {
            let base = key.strip_prefix("url.")?.strip_suffix(".insteadof")?;
            Some((base, url.strip_prefix(start)?))
        });
        let (base, rest) = rules.min_by_key(|(_, rest)| rest.len())?;
        let rewritten = format!("{base}{rest}");
        let has_login = login::public(base) != base;
        // A rule for `https://git.example` also fits `https://git.example.other.example`, which must not get its login.
        if has_login && login::host_of(base) != login::host_of(&rewritten) {
            return None;
        }
        Some((rewritten, has_login))
    }

    /// Only those that are set for a URL count. One for all hosts would go to any that content names.
    pub fn extra_headers(&self, url: &Url) -> Vec<(String, String)> {
        let mut headers = Vec::new();
        for (_, line) in self
            .for_url("extraheader", url)
            .filter(|(scope, _)| !scope.is_empty())
        {
            match line.split_once(':') {
                Some((name, value)) => headers.push((name.trim().into(), value.trim().into())),
                None => headers.clear(),
            }
        }
        headers
    }

    /// The certificates of `http.sslCAInfo`, in PEM. A file that cannot be used must not bar the system's.
    pub fn authorities(&self, url: &Url) -> Option<Vec<u8>> {
        let configured = || {
            let (_, path) = self
                .for_url("sslcainfo", url)
                .max_by_key(|(scope, _)| scope.len())?;
            match path.strip_prefix("~/") {
                Some(rest) => Some(std::env::home_dir()?.join(rest)),
                None => Some(path.into()),
            }
        };
        let path = std::env::var_os("GIT_SSL_CAINFO").map(PathBuf::from);
        let pem = std::fs::read(path.or_else(configured)?).ok()?;
        tls::certificates(&pem, "").is_ok().then_some(pem)
    }

    pub fn ssh_command(&self) -> Option<String> {
        let configured = self.0.iter().rfind(|(key, _)| key == "core.sshcommand");
        let commands = [
            std::env::var("GIT_SSH_COMMAND").ok(),
            configured.map(|(_, command)| command.clone()),
        ];
        commands
            .into_iter()
            .flatten()
            .find(|command| !command.is_empty())
    }

    /// Each `http.NAME` and `http.URL.NAME` that applies, with its URL as written.
    fn for_url<'a>(
        &'a self,
        name: &'a str,
        url: &'a Url,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(key, value)| {
            let scope = key
                .strip_prefix("http.")?
                .strip_suffix(name)?
                .trim_end_matches('.');
            let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
            let covers = |scope: Url| {
                scope.origin() == url.origin() && folder(url).starts_with(&folder(&scope))
            };
            (scope.is_empty() || Url::parse(scope).is_ok_and(covers))
                .then_some((scope, value.as_str()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_rule_rewrites_and_its_login_stays_with_its_host() {
        let config = OwnConfig::parse(
            "url.https://me:word@git.example.insteadof\nhttps://git.example\0\
             url.git@git.example:team/.insteadof\nhttps://git.example/team/\0",
        );
        assert_eq!(
            config.rewrite("https://git.example/a"),
            Some(("https://me:word@git.example/a".into(), true))
        );
        assert_eq!(
            config.rewrite("https://git.example/team/a"),
            Some(("git@git.example:team/a".into(), false))
        );
        for other in [".other.example/a", "@other.example/a", ":8443/a"] {
            assert_eq!(config.rewrite(&format!("https://git.example{other}")), None);
        }
    }

    #[test]
    fn a_header_is_only_for_its_url() {
        let config = OwnConfig::parse(
            "http.extraheader\nAll: 1\0http.https://git.example/team.extraheader\nToken: 2\0",
        );
        let headers = |url: &str| config.extra_headers(&url.parse().unwrap());
        assert_eq!(
            headers("https://git.example/team/a"),
            [("Token".into(), "2".into())]
        );
        assert_eq!(headers("https://git.example/teams/a"), []);
        assert_eq!(headers("http://git.example/team/a"), []);
    }
}
