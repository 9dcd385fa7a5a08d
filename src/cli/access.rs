//! The flags that say how the cluster, the network and keys are reached.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use cluster::Cluster;
use fetch::{Cache, Fetcher, Lock};
use indicatif::MultiProgress;

use super::watchdog::parse_duration;

#[derive(Args, Clone)]
pub struct AccessFlags {
    /// The kubeconfig, instead of those that kubectl finds
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context, instead of its current one
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    context: Option<String>,

    /// Use no network and no cluster, only files and the cache
    #[arg(long, help_heading = "Network")]
    pub offline: bool,
    /// Trust the certificate authorities in this PEM file too
    #[arg(long = "ca-file", value_name = "FILE", help_heading = "Network")]
    ca_files: Vec<PathBuf>,
    /// Allow this registry or git server to be reached without TLS
    #[arg(long, value_name = "HOST", help_heading = "Network")]
    plain_http: Vec<String>,
    /// How long a server may stay silent; 0 means for ever
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = parse_duration, help_heading = "Network")]
    request_timeout: Duration,

    /// Armored PGP private keys for sops, for when the App's Secret cannot be found
    #[arg(long = "pgp-key", value_name = "FILE", help_heading = "Input")]
    pub pgp_keys: Vec<PathBuf>,
}

impl AccessFlags {
    pub fn cluster(&self) -> Option<Cluster> {
        let (kubeconfig, context) = (self.kubeconfig.clone(), self.context.clone());
        (!self.offline).then(|| {
            Cluster::new(cluster::Options {
                kubeconfig,
                context,
                timeout: self.request_timeout,
            })
        })
    }

    pub fn fetcher(
        &self,
        files: &vfs::FileSystem,
        lock: Option<Lock>,
        progress: MultiProgress,
    ) -> base::Result<Fetcher> {
        Ok(Fetcher::new(fetch::Options {
            offline: self.offline,
            lock,
            cache: Cache::locate(),
            ca_files: self
                .ca_files
                .iter()
                .map(|path| files.file(path, base::Secrecy::Public))
                .collect::<base::Result<_>>()?,
            plain_http: self.plain_http.clone(),
            timeout: self.request_timeout,
            progress,
        }))
    }
}
