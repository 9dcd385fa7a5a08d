//! A source's Secrets, as the fetcher takes them.

use base::{Result, bail};
use fetch::{ClientIdentity, Connection, KNOWN_HOSTS, Login, Proxy, SSH_KEY, SSH_PASSPHRASE};
use k8s::Identity;

use super::FluxSources;
use super::spec::LocalRef;

/// The fields that say how a source's server is reached.
#[derive(Default)]
pub struct Access<'a> {
    /// Or a bucket's endpoint.
    pub url: &'a str,
    pub secret: Option<&'a LocalRef>,
    pub certificates: Option<&'a LocalRef>,
    pub proxy: Option<&'a LocalRef>,
    pub is_insecure: bool,
}

impl FluxSources {
    pub(super) fn login(&self, namespace: &str, access: Access) -> Result<Login> {
        let secret = |name: Option<&LocalRef>| {
            let found = name.map(|it| {
                self.world
                    .login(&Identity::new("v1", "Secret", namespace, &it.name))
            });
            found
                .transpose()
                .map(|login| login.filter(|login| !login.name.is_empty()))
        };
        let mut login = with_ssh_keys(secret(access.secret)?.unwrap_or_default())?;
        login.connection = Connection {
            proxy: secret(access.proxy)?.as_ref().map(proxy_of).transpose()?,
            plain_host: access.is_insecure.then(|| host_of(access.url)),
            ..tls_of(
                secret(access.certificates)?.as_ref().unwrap_or(&login),
                access.url,
            )?
        };
        Ok(login)
    }
}

/// The second name of each key is the one that older Secrets have.
pub fn tls_of(secret: &Login, url: &str) -> Result<Connection> {
    let get = |names: [&str; 2]| {
        names
            .iter()
            .find_map(|name| secret.data.get(*name))
            .filter(|it| !it.is_empty())
    };
    let identity = match (get(["tls.crt", "certFile"]), get(["tls.key", "keyFile"])) {
        (Some(chain), Some(key)) => Some(ClientIdentity {
            host: host_of(url),
            pem: [&chain[..], key].join(&b'\n'),
        }),
        (None, None) => None,
        _ => bail!(
            "{} must have both `tls.crt` and `tls.key`, or neither",
            secret.name
        ),
    };
    Ok(Connection {
        authorities: get(["ca.crt", "caFile"]).cloned(),
        identity,
        ..Connection::default()
    })
}

/// Gives them the names that they have in an App's Secret.
fn with_ssh_keys(mut login: Login) -> Result<Login> {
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

fn proxy_of(secret: &Login) -> Result<Proxy> {
    let address = secret
        .get("address")
        .ok_or_else(|| format!("{} has no `address` of a proxy", secret.name))?;
    let with_password = |user| (user, secret.get("password").unwrap_or_default());
    Ok(Proxy {
        address: address.trim().into(),
        user_and_password: secret.get("username").map(with_password),
    })
}

/// With its port.
fn host_of(url: &str) -> String {
    let url = fetch::public_url(url);
    let rest = url.split_once("://").map_or(&*url, |(_, rest)| rest);
    rest.split('/').next().unwrap_or(rest).to_lowercase()
}
