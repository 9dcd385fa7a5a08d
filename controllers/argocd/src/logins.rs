//! The logins that Argo CD's repository Secrets give.
//!
//! Invariant: such a Secret names the URL that it is for, and goes to no other server.

use base::Result;
use cluster::{Cluster, Fault};
use engine::View;
use fetch::{BEARER_TOKEN, Connection, Credentials, KNOWN_HOSTS, Proxy, SSH_KEY};
use k8s::{Identity, Object};

const TYPE_LABEL: &str = "argocd.argoproj.io/secret-type";
/// Each is the value of that label, and its tag. The first is for one URL, and the second for all with a prefix.
const REPOSITORY: (&str, &str) = ("repository", "argocd-repository");
const TEMPLATE: (&str, &str) = ("repo-creds", "argocd-repo-creds");
/// Argo CD's names for the keys of a login, and the fetcher's.
const KEYS: [(&str, &str); 6] = [
    ("username", "username"),
    ("password", "password"),
    ("bearerToken", BEARER_TOKEN),
    ("sshPrivateKey", SSH_KEY),
    ("tlsClientCertData", "tls.crt"),
    ("tlsClientCertKey", "tls.key"),
];

/// Whose logins are looked for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Logins {
    /// Argo CD's own namespace.
    pub namespace: String,
    pub project: String,
}

pub fn tag(object: &Object) -> Option<&'static str> {
    let mut types = [REPOSITORY, TEMPLATE].into_iter();
    types
        .find(|(secret_type, _)| has_secret_type(object, secret_type))
        .map(|(_, tag)| tag)
}

pub fn has_secret_type(object: &Object, secret_type: &str) -> bool {
    object.id.is_secret() && object.node.text_at(&["metadata", "labels", TYPE_LABEL]) == secret_type
}

pub fn stored_secrets(
    cluster: &Cluster,
    namespace: &str,
    secret_type: &str,
) -> Result<Vec<Object>, Fault> {
    let like = Identity::new("v1", "Secret", namespace, "");
    cluster.select("v1", &like, &format!("{TYPE_LABEL}={secret_type}"))
}

impl Logins {
    /// If no Secret fits the URL, the login is empty, and the user's own are used.
    pub fn for_url(&self, url: &str, view: &View) -> Result<Credentials> {
        let wanted = comparable(url);
        let url_of = |secret: &Credentials| comparable(&secret.get("url").unwrap_or_default());
        let mut own = self.secrets(REPOSITORY, view)?;
        own.retain(|secret| url_of(secret) == wanted);
        let of_project = |project: &str| {
            own.iter()
                .find(|secret| secret.get("project").unwrap_or_default() == project)
        };
        let own = of_project(&self.project).or_else(|| of_project(""));
        if let Some(secret) = own.filter(|secret| has_credentials(secret)) {
            return self.login(secret, url, view);
        }
        let mut templates = self.secrets(TEMPLATE, view)?;
        templates.retain(|secret| covers(&url_of(secret), &wanted));
        match templates
            .iter()
            .min_by_key(|secret| std::cmp::Reverse(url_of(secret).len()))
            .or(own)
        {
            Some(secret) => self.login(secret, url, view),
            None => Ok(Credentials::default()),
        }
    }

    /// The URL of the repository that a chart's dependency calls `@name`.
    pub fn url_of(&self, name: &str, view: &View) -> Result<Option<String>> {
        let secrets = self.secrets(REPOSITORY, view)?;
        let named = secrets
            .iter()
            .find(|secret| secret.get("name").is_some_and(|own| own == name));
        Ok(named.and_then(|secret| secret.get("url")))
    }

    fn secrets(&self, (secret_type, tag): (&str, &str), view: &View) -> Result<Vec<Credentials>> {
        view.tagged_logins(tag, |cluster| {
            stored_secrets(cluster, &self.namespace, secret_type)
        })
    }

    fn login(&self, secret: &Credentials, url: &str, view: &View) -> Result<Credentials> {
        if secret.data.contains_key("githubAppPrivateKey") {
            let name = &secret.name;
            let message = format!(
                "fetching with your own logins, \
                 because {name} is for a GitHub App, which is not supported"
            );
            view.warn(message.into());
        }
        let mut login = Credentials {
            name: secret.name.clone(),
            ..Credentials::default()
        };
        for (own, common) in KEYS {
            if let Some(value) = secret.data.get(own).filter(|value| !value.is_empty()) {
                login.data.insert(common.into(), value.clone());
            }
        }
        let is_on = |key| secret.get(key).is_some_and(|value| value == "true");
        if login.data.contains_key(SSH_KEY)
            && let Some(hosts) =
                self.setting("argocd-ssh-known-hosts-cm", "ssh_known_hosts", view)?
        {
            login.data.insert(KNOWN_HOSTS.into(), hosts);
        }
        let host = fetch::host_of(url);
        let proxy = secret.get("proxy").filter(|address| !address.is_empty());
        login.connection = Connection {
            authorities: self.setting(
                "argocd-tls-certs-cm",
                host.split(':').next().unwrap_or(&host),
                view,
            )?,
            proxy: proxy.map(|address| Proxy {
                address,
                user_and_password: None,
            }),
            plain_host: is_on("insecureOCIForceHttp").then_some(host),
            needs_known_host: !is_on("insecure"),
            ..Connection::of_secret(&login, url)?
        };
        Ok(login)
    }

    /// A key of one of the ConfigMaps that say which servers Argo CD trusts.
    ///
    /// A run that reads Secrets from the cluster takes the cluster's own, since a stranger's files could vouch for an
    /// impostor.
    fn setting(&self, name: &str, key: &str, view: &View) -> Result<Option<Vec<u8>>> {
        let id = Identity::new("v1", "ConfigMap", &self.namespace, name);
        let found = if view.config().uses_cluster() {
            view.ask_cluster(|cluster| cluster.object("v1", &id)).ok()
        } else {
            view.known(&id)?
        };
        Ok(found
            .map(|object| object.data())
            .transpose()?
            .and_then(|mut data| data.remove(key)))
    }
}

fn has_credentials(secret: &Credentials) -> bool {
    let mut keys = KEYS
        .iter()
        .map(|(own, _)| *own)
        .chain(["githubAppPrivateKey"]);
    keys.any(|key| secret.data.get(key).is_some_and(|value| !value.is_empty()))
}

fn comparable(url: &str) -> String {
    let url = url.trim().to_lowercase();
    url.trim_start_matches("oci://")
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .into()
}

/// Argo CD compares only the text, by which `https://git.example` would cover `https://git.example.evil.example`.
fn covers(prefix: &str, url: &str) -> bool {
    let server = |url: &str| {
        if url.contains('@') && !url.contains("://") {
            url.split([':', '/']).next().unwrap_or(url).to_owned()
        } else {
            fetch::host_of(url)
        }
    };
    !prefix.is_empty() && url.starts_with(prefix) && server(prefix) == server(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_covers_only_its_own_server() {
        assert!(covers(
            "https://git.example",
            "https://git.example/team/shop"
        ));
        assert!(covers("git@git.example:", "git@git.example:team/shop"));
        assert!(covers(
            "registry.example/charts",
            "registry.example/charts/web"
        ));
        for (prefix, url) in [
            ("https://git.example", "https://git.example.other.example/a"),
            ("https://git.example", "https://git.example@other.example/a"),
            ("https://git.example", "https://git.example:8443/a"),
            ("git@git.example", "git@git.example.other.example:a"),
            ("https://", "https://other.example/a"),
            ("", "https://other.example/a"),
        ] {
            assert!(!covers(prefix, url), "{url}");
        }
    }
}
