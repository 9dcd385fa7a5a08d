//! Sends requests to the cluster.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use base::{Diagnostic, causes, locked};
use jiff::Timestamp;
use kube::{Client, Config};
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::{Fault, Options, client_keys, config, credentials};

pub struct Connection {
    pub namespace: String,
    server: String,
    timeout: Duration,
    config: Config,
    /// With the time at which its login runs out.
    client: Mutex<(Client, Option<Timestamp>)>,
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
        let config = config::load(options)?;
        let (namespace, server) = (
            config.default_namespace.clone(),
            config.cluster_url.to_string(),
        );
        let server = server.trim_end_matches('/').to_owned();
        let client = Mutex::new(log_in(config.clone(), &runtime, &server)?);
        let timeout = if options.timeout.is_zero() {
            Duration::MAX
        } else {
            options.timeout
        };
        Ok(Self {
            namespace,
            server,
            timeout,
            config,
            client,
            runtime,
            unreachable: OnceLock::new(),
        })
    }

    fn client(&self) -> Result<Client, Fault> {
        let mut current = locked(&self.client);
        if current.1.is_some_and(|end| end <= Timestamp::now()) {
            *current = log_in(self.config.clone(), &self.runtime, &self.server)?;
        }
        Ok(current.0.clone())
    }

    pub fn get(&self, path: &str) -> Result<Value, Fault> {
        if let Some(fault) = self.unreachable.get() {
            return Err(fault.clone());
        }
        let request = http::Request::get(path)
            .body(Vec::new())
            .map_err(|error| failed(error.to_string()))?;
        let server = &self.server;
        let client = self
            .client()
            .map_err(|fault| self.unreachable.get_or_init(|| fault).clone())?;
        let fault = match self
            .runtime
            .block_on(async { tokio::time::timeout(self.timeout, client.request(request)).await })
        {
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

fn log_in(
    mut config: Config,
    runtime: &Runtime,
    server: &str,
) -> Result<(Client, Option<Timestamp>), Fault> {
    let end = credentials::run_program(&mut config.auth_info).map_err(Fault::Failed)?;
    client_keys::install();
    let client = runtime.block_on(async { Client::try_from(config) });
    Ok((client.map_err(|error| describe(error, server))?, end))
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
        kube::Error::Auth(cause) => format!("cannot log in to the cluster at {server}: {cause}"),
        kube::Error::RustlsTls(cause) => {
            format!("cannot use the kubeconfig's certificates: {cause}")
        }
        other => {
            let cause = std::error::Error::source(&other).map_or_else(|| other.to_string(), causes);
            format!(
                "the cluster at {server} is unreachable: {}",
                cause.trim_start_matches("client error (Connect): ")
            )
        }
    })
}

pub fn failed(message: String) -> Fault {
    Fault::Failed(Diagnostic::new(message))
}
