//! Which URLs name one repository.

use gix::url::Scheme;

pub struct Address {
    host: String,
    is_ssh: bool,
    /// `None` for the scheme's default.
    port: Option<u16>,
    path: String,
}

impl Address {
    pub fn parse(text: &str) -> Option<Self> {
        let url = gix::url::parse(&*fetch::with_ssh_scheme(text)).ok()?;
        let host = url.host().unwrap_or_default().to_lowercase();
        let path = url.path.to_string().to_lowercase();
        // Forges answer SSH under such further names.
        let host = ["ssh.", "altssh."]
            .iter()
            .find_map(|prefix| host.strip_prefix(prefix))
            .unwrap_or(&host);
        let path = path
            .trim_matches('/')
            .trim_end_matches(".git")
            .trim_end_matches('/');
        let path = if host == "dev.azure.com" {
            &path.trim_start_matches("v3/").replace("/_git/", "/")
        } else {
            path
        };
        let port = url
            .port
            .filter(|port| Some(*port) != url.scheme.default_port());
        Some(Self {
            host: host.into(),
            is_ssh: url.scheme == Scheme::Ssh,
            port,
            path: path.into(),
        })
    }

    /// A server's SSH port says nothing of its port for HTTP.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.host, &self.path) == (&other.host, &other.path)
            && (self.is_ssh != other.is_ssh || self.port == other.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_same(one: &str, other: &str) -> bool {
        Address::parse(one)
            .unwrap()
            .is_same(&Address::parse(other).unwrap())
    }

    #[test]
    fn spellings_of_one_repository() {
        for url in [
            "git@git.example:team/fleet.git",
            "git.example:/team/fleet",
            "git@git.example/team/fleet",
            "ssh://git@git.example/team/fleet",
            "ssh://git@git.example:2222/team/fleet.git",
            "ssh://git@ssh.git.example:443/team/fleet",
            "https://user:word@Git.Example:443/Team/fleet.git/",
            "http://git.example:80/team/fleet/",
        ] {
            assert!(are_same(url, "https://git.example/team/fleet"), "{url}");
        }
        assert!(are_same("ssh://git.example:22/a", "git@git.example:a"));
        assert!(are_same(
            "git@ssh.dev.azure.com:v3/a/b/c",
            "https://a@dev.azure.com/a/b/_git/c"
        ));
    }

    #[test]
    fn other_repositories() {
        for url in [
            "https://git.example/team/fleet2",
            "https://git.example/team/fleet/sub",
            "https://git.example/fork/fleet",
            "https://git.example:8443/team/fleet",
            "https://git.example.org/team/fleet",
            "/team/fleet",
        ] {
            assert!(!are_same(url, "https://git.example/team/fleet"), "{url}");
        }
        assert!(!are_same("ssh://git.example:2222/a", "git@git.example:a"));
    }
}
