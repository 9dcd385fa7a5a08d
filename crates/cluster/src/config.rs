//! Finds the cluster and its user as kubectl does.
//!
//! kube's own loader is not used, since it fails on values of `NO_PROXY` and `server` that kubectl takes.

use std::path::PathBuf;

use base::causes;
use http::Uri;
use kube::Config;
use kube::config::{ExecAuthCluster, Kubeconfig};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::connection::failed;
use crate::{Fault, Options, credentials, proxy};

pub fn load(options: &Options) -> Result<Config, Fault> {
    let file = read_kubeconfig(options)?;
    let current = file.current_context.as_ref().filter(|it| !it.is_empty());
    let config = match options.context.as_ref().or(current) {
        Some(name) => of_context(&file, name),
        None if options.kubeconfig.is_some() => Err("it has no current context".into()),
        None => return Config::incluster().map_err(|_| Fault::NoCluster),
    };
    config.map_err(|cause| failed(format!("cannot use the kubeconfig: {cause}")))
}

fn of_context(file: &Kubeconfig, name: &str) -> Result<Config, String> {
    let context = file.contexts.iter().find(|it| it.name == name);
    let context = context
        .and_then(|it| it.context.as_ref())
        .ok_or_else(|| format!("it has no context `{name}`"))?;
    let cluster = file.clusters.iter().find(|it| it.name == context.cluster);
    let mut cluster = cluster
        .and_then(|it| it.cluster.clone())
        .ok_or_else(|| format!("it has no cluster `{}`", context.cluster))?;
    for field in [
        &mut cluster.certificate_authority,
        &mut cluster.certificate_authority_data,
        &mut cluster.proxy_url,
        &mut cluster.tls_server_name,
    ] {
        field.take_if(|text| text.is_empty());
    }
    let server = cluster.server.as_deref().unwrap_or_default();
    let url = server_url(server).ok_or_else(|| {
        format!(
            "the `server` of the cluster `{}` is not an HTTP or HTTPS URL",
            context.cluster
        )
    })?;
    let details = ExecAuthCluster::try_from(&cluster).map_err(|error| causes(&error))?;

    let mut config = Config::new(url);
    if let Some(namespace) = context.namespace.as_ref().filter(|it| !it.is_empty()) {
        config.default_namespace.clone_from(namespace);
    }
    config.root_cert = details
        .certificate_authority_data
        .as_deref()
        .map(certificates)
        .transpose()?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
    config.tls_server_name.clone_from(&cluster.tls_server_name);
    config.proxy_url = proxy::choose(cluster.proxy_url.clone(), &config.cluster_url, |name| {
        std::env::var(name).ok()
    })?;
    // The user did not ask for plain HTTP, so as in kubectl no login is sent over it.
    if server.contains("://") {
        let user = file
            .auth_infos
            .iter()
            .find(|it| Some(&it.name) == context.user.as_ref());
        config.auth_info = user.and_then(|it| it.auth_info.clone()).unwrap_or_default();
        credentials::prepare(&mut config.auth_info, details)?;
    }
    Ok(config)
}

/// Without a scheme, kubectl speaks plain HTTP.
fn server_url(server: &str) -> Option<Uri> {
    let scheme = if server.contains("://") {
        ""
    } else {
        "http://"
    };
    let url: Uri = format!("{scheme}{server}").parse().ok()?;
    let has_host = url.host().is_some_and(|host| !host.is_empty());
    (has_host && matches!(url.scheme_str(), Some("http" | "https"))).then_some(url)
}

fn certificates(pem: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    CertificateDer::pem_slice_iter(pem)
        .map(|certificate| certificate.map(|it| it.to_vec()))
        .collect::<Result<_, _>>()
        .map_err(|_| "its certificate authority is not valid PEM".into())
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
