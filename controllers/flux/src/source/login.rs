//! A source's Secrets, as the fetcher takes them.

use base::{Result, bail};
use engine::{Declaration, KindInfo};
use fetch::{Connection, Credentials, KNOWN_HOSTS, Proxy, SSH_KEY, SSH_PASSPHRASE};
use k8s::Identity;
use signatures::Policy;
use sources::{Access, Address, Artifact, Request};

use super::spec::LocalRef;
use super::{Sources, folder_hint};

/// The fields that say how a source's server is reached.
pub struct Server<'a> {
    pub kind: &'static KindInfo,
    /// It has no name if no object declares the source.
    pub id: &'a Identity,
    /// The source's URL, or a bucket's endpoint.
    pub url: &'a str,
    pub secret: Option<&'a LocalRef>,
    pub certificates: Option<&'a LocalRef>,
    pub proxy: Option<&'a LocalRef>,
    pub is_insecure: bool,
    pub passes_login: bool,
}

impl<'a> Server<'a> {
    pub fn new(kind: &'static KindInfo, id: &'a Identity, url: &'a str) -> Self {
        Self {
            kind,
            id,
            url,
            secret: None,
            certificates: None,
            proxy: None,
            is_insecure: false,
            passes_login: false,
        }
    }

    fn declaration(&self) -> Declaration {
        let switches = [
            ("insecure", self.is_insecure),
            ("passCredentials", self.passes_login),
        ];
        let on = switches
            .into_iter()
            .filter(|(_, is_on)| *is_on)
            .map(|(name, _)| name);
        Declaration {
            kind: self.kind,
            id: self.id.clone(),
            switches: on.collect(),
        }
    }
}

impl Sources<'_> {
    /// `policy` is called only if the source is fetched.
    pub(super) fn resolve(
        &self,
        address: Address,
        server: &Server,
        policy: impl FnOnce() -> Result<Option<Policy>>,
    ) -> Result<Artifact> {
        let is_declared = !server.id.name.is_empty();
        let request = Request {
            name: is_declared.then_some(server.id),
            address,
        };
        let declaration = server.declaration();
        let mut is_fetched = false;
        let artifact = self
            .view
            .resolve(&request, is_declared.then_some(&declaration), || {
                let access = Access {
                    policy: policy()?,
                    login: self.login(server, &declaration)?,
                };
                is_fetched = true;
                Ok(access)
            });
        artifact.map_err(|error| {
            error.with_optional_help((is_fetched && is_declared).then(|| folder_hint(server.id)))
        })
    }

    fn login(&self, server: &Server, declaration: &Declaration) -> Result<Credentials> {
        let in_namespace = |name: Option<&LocalRef>| {
            name.map(|it| Identity::new("v1", "Secret", &server.id.namespace, &it.name))
        };
        let secrets = [server.secret, server.certificates, server.proxy].map(in_namespace);
        let [login, certificates, proxy] = self.view.logins(declaration, server.url, secrets)?;
        let mut login = with_ssh_keys(login.unwrap_or_default())?;
        login.connection = Connection {
            proxy: proxy.as_ref().map(proxy_of).transpose()?,
            plain_host: server.is_insecure.then(|| fetch::host_of(server.url)),
            ..Connection::of_secret(certificates.as_ref().unwrap_or(&login), server.url)?
        };
        Ok(login)
    }
}

/// Gives the SSH keys the names that they have in an App's Secret.
fn with_ssh_keys(mut login: Credentials) -> Result<Credentials> {
    if login.data.contains_key("identity") {
        if !login.data.contains_key("known_hosts") {
            bail!(
                "{} has an `identity`, and so needs `known_hosts`",
                login.name
            );
        }
        for (own, common) in [
            ("identity", SSH_KEY),
            ("known_hosts", KNOWN_HOSTS),
            ("password", SSH_PASSPHRASE),
        ] {
            let value = login.data.remove(own);
            login.data.extend(value.map(|value| (common.into(), value)));
        }
    }
    Ok(login)
}

fn proxy_of(secret: &Credentials) -> Result<Proxy> {
    let address = secret
        .get("address")
        .ok_or_else(|| format!("{} has no `address` of a proxy", secret.name))?;
    let with_password = |user| (user, secret.get("password").unwrap_or_default());
    Ok(Proxy {
        address: address.trim().into(),
        user_and_password: secret.get("username").map(with_password),
    })
}
