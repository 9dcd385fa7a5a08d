//! Finds the cluster as kubectl does, and sends it requests.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use base::{Diagnostic, causes};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::{Fault, Options};

pub struct Connection {
    pub namespace: String,
    server: String,
    timeout: Duration,
    client: Client,
    runtime: Runtime,
    /// Set by the first request that gets no answer, so that the others do not each wait too.
    unreachable: OnceLock<Fault>,
}

impl Connection {
    pub fn open(options: &Options) -> Result<Self, Fault> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        let runtime = runtime.map_err(|error| failed(format!("cannot start a client: {error}")))?;
        let unusable = |error: &(dyn std::error::Error + 'static)| {
            failed(format!("cannot use the kubeconfig: {}", causes(error)))
        };
        let names_context = |config: &Kubeconfig| {
            config
                .current_context
                .as_ref()
                .is_some_and(|name| !name.is_empty())
        };
        let config = match read_kubeconfig(options)? {
            config
                if options.context.is_some()
                    || options.kubeconfig.is_some()
                    || names_context(&config) =>
            {
                let chosen = KubeConfigOptions {
                    context: options.context.clone(),
                    ..Default::default()
                };
                runtime
                    .block_on(Config::from_custom_kubeconfig(config, &chosen))
                    .map_err(|error| unusable(&error))?
            }
            _ => Config::incluster().map_err(|_| Fault::NoCluster)?,
        };
        let (namespace, server) = (
            config.default_namespace.clone(),
            config.cluster_url.to_string(),
        );
        let server = server.trim_end_matches('/').to_owned();
        let client = runtime
            .block_on(async { Client::try_from(config) })
            .map_err(|error| describe(error, &server))?;
        let timeout = if options.timeout.is_zero() {
            Duration::MAX
        } else {
            options.timeout
        };
        Ok(Self {
            namespace,
            server,
            timeout,
            client,
            runtime,
            unreachable: OnceLock::new(),
        })
    }

    pub fn get(&self, path: &str) -> Result<Value, Fault> {
        if let Some(fault) = self.unreachable.get() {
            return Err(fault.clone());
        }
        let request = http::Request::get(path)
            .body(Vec::new())
            .map_err(|error| failed(error.to_string()))?;
        let server = &self.server;
        let fault = match self.runtime.block_on(async {
            tokio::time::timeout(self.timeout, self.client.request(request)).await
        }) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error @ kube::Error::Api(_))) => return Err(describe(error, server)),
            Ok(Err(error)) => describe(error, server),
            Err(_) => failed(format!(
                "the cluster at {server} is unreachable: no answer in {:?}",
                self.timeout
            )),
        };
        Err(self.unreachable.get_or_init(|| fault).clone())
    }
}

/// The namespace of the kubeconfig's context, if it has one. No request is made, and no credential program is run.
pub fn context_namespace(options: &Options) -> Result<Option<String>, Fault> {
    let config = read_kubeconfig(options)?;
    let Some(name) = options.context.as_ref().or(config.current_context.as_ref()) else {
        return Ok(None);
    };
    match config.contexts.iter().find(|context| context.name == *name) {
        Some(found) => Ok(found
            .context
            .as_ref()
            .and_then(|context| context.namespace.clone())
            .filter(|name| !name.is_empty())),
        None if options.context.is_some() => {
            Err(failed(format!("the kubeconfig has no context `{name}`")))
        }
        None => Ok(None),
    }
}

/// As in kubectl, the files in KUBECONFIG are merged, and those that do not exist are passed over.
fn read_kubeconfig(options: &Options) -> Result<Kubeconfig, Fault> {
    let listed = std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty());
    let usual: Vec<PathBuf> = match listed {
        Some(list) => std::env::split_paths(&list).collect(),
        None => std::env::home_dir()
            .map(|home| home.join(".kube/config"))
            .into_iter()
            .collect(),
    };
    let paths = options.kubeconfig.clone().map_or_else(
        || usual.into_iter().filter(|path| path.exists()).collect(),
        |path| vec![path],
    );
    paths
        .iter()
        .try_fold(Kubeconfig::default(), |merged, path| {
            Kubeconfig::read_from(path)
                .and_then(|config| merged.merge(config))
                .map_err(|error| {
                    // A parser's message may quote a line, and with it a token.
                    let cause = match error {
                        kube::config::KubeconfigError::ReadConfig(cause, _) => cause.to_string(),
                        _ => "it is not a valid kubeconfig".into(),
                    };
                    failed(format!("cannot read `{}`: {cause}", path.display()))
                })
        })
}

fn describe(error: kube::Error, server: &str) -> Fault {
    failed(match error {
        kube::Error::Api(status) if status.code == 404 => return Fault::NotFound,
        kube::Error::Api(status) if status.code == 403 => {
            format!("reading it is forbidden: {}", status.message)
        }
        kube::Error::Api(status) if status.code == 401 => {
            format!("the cluster at {server} does not accept your login")
        }
        kube::Error::Api(status) => format!(
            "the cluster at {server} answered {}: {}",
            status.code, status.message
        ),
        // What a credential program printed is left out.
        kube::Error::Auth(kube::client::AuthError::AuthExecRun { .. }) => {
            "the kubeconfig's credential program failed".into()
        }
        kube::Error::Auth(kube::client::AuthError::AuthExecParse(_)) => {
            "what the kubeconfig's credential program printed is not an ExecCredential".into()
        }
        kube::Error::Auth(cause) => format!("cannot log in to the cluster at {server}: {cause}"),
        other => {
            let cause = std::error::Error::source(&other).map_or_else(|| other.to_string(), causes);
            format!(
                "the cluster at {server} is unreachable: {}",
                cause.trim_start_matches("client error (Connect): ")
            )
        }
    })
}

fn failed(message: String) -> Fault {
    Fault::Failed(Diagnostic::new(message))
}
