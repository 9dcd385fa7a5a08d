//! How one source's server is reached: whom we trust, who we are, and through which proxy.

use base::{Result, causes};
use reqwest::blocking;

use crate::{Options, tls};

/// The default is what the flags and the environment say.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Connection {
    /// In PEM, and trusted beside the system's.
    pub authorities: Option<Vec<u8>>,
    pub identity: Option<ClientIdentity>,
    pub proxy: Option<Proxy>,
    /// A host that may be spoken to without TLS.
    pub plain_host: Option<String>,
    /// Whether an SSH host must be among the user's known hosts, if a login has a key and names no hosts.
    pub needs_known_host: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ClientIdentity {
    /// No other host is shown the certificate.
    pub host: String,
    /// The certificate and its key.
    pub pem: Vec<u8>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Proxy {
    pub address: String,
    pub user_and_password: Option<(String, String)>,
}

impl Connection {
    /// The certificates that a Secret holds for `url`. The second name of each key is the one that older Secrets have.
    pub fn of_secret(secret: &crate::Credentials, url: &str) -> Result<Self> {
        let get = |names: [&str; 2]| {
            names
                .iter()
                .find_map(|name| secret.data.get(*name))
                .filter(|it| !it.is_empty())
        };
        let identity = match (get(["tls.crt", "certFile"]), get(["tls.key", "keyFile"])) {
            (Some(chain), Some(key)) => Some(ClientIdentity {
                host: crate::host_of(url),
                pem: [&chain[..], key].join(&b'\n'),
            }),
            (None, None) => None,
            _ => base::bail!(
                "{} must have both `tls.crt` and `tls.key`, or neither",
                secret.name
            ),
        };
        Ok(Self {
            authorities: get(["ca.crt", "caFile"]).cloned(),
            identity,
            ..Self::default()
        })
    }

    pub(crate) fn client(
        &self,
        options: &Options,
        identity: Option<&ClientIdentity>,
        is_loopback: bool,
    ) -> Result<blocking::Client> {
        let mut trusted = Vec::new();
        for file in &options.ca_files {
            let text = file.text()?;
            trusted.extend(tls::certificates(text.bytes(), text.name())?);
        }
        if let Some(pem) = &self.authorities {
            trusted.extend(tls::certificates(pem, "ca.crt")?);
        }
        let mut builder = blocking::Client::builder()
            .user_agent(concat!("kubectl-apptemplate/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .timeout(Some(options.timeout).filter(|timeout| !timeout.is_zero()))
            .tls_backend_preconfigured(tls::config(trusted, identity.map(|it| &it.pem[..]))?);
        // As in Go, the environment's proxy is not for this machine's own servers.
        if is_loopback {
            builder = builder.no_proxy();
        }
        if let Some(Proxy {
            address,
            user_and_password,
        }) = &self.proxy
        {
            let is_http = address
                .split_once("://")
                .is_some_and(|(scheme, _)| matches!(scheme, "http" | "https"));
            let proxy = reqwest::Proxy::all(address).ok().filter(|_| is_http);
            let proxy = proxy.ok_or(
                "the proxy's `address` must be a URL that starts with http:// or https://",
            )?;
            builder = builder.proxy(
                user_and_password
                    .iter()
                    .fold(proxy, |it, (user, word)| it.basic_auth(user, word)),
            );
        }
        builder
            .build()
            .map_err(|error| format!("cannot set up TLS: {}", causes(&error)).into())
    }
}
