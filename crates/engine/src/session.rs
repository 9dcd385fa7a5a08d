//! What all renders of one command share.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use base::{CancelFlag, Result, Secrecy, Semaphore, cores, locked, parallel_map};
use cluster::{Cluster, Fault};
use fetch::{Cache, Fetcher, Lock};
use go::time::{Time, Zone};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use k8s::Object;
use sources::Overrides;
use stage::{ClusterFacts, KeyAgent};
use vfs::FileSystem;

use crate::inputs::{self, Files};
use crate::scheduler::Scheduler;
use crate::side::{Purpose, Side};
use crate::{Config, Registry, Results, Shared};

const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Session {
    pub config: Config,
    pub registry: Registry,
    pub disk: FileSystem,
    pub(crate) cancel: CancelFlag,
    cluster: Option<Cluster>,
    progress: MultiProgress,
    /// Many renders may wait for their sources, but few run their stages at a time, since those take the memory.
    pub(crate) running_stages: Semaphore,
    /// Every secret value that a render has read.
    secrets: Arc<Mutex<BTreeSet<Vec<u8>>>>,
    /// One for each lock file, so that all sides and clusters share what they fetch.
    fetchers: Arc<Mutex<Vec<Arc<Fetcher>>>>,
    /// The decrypted objects of the input files, by a digest of their ciphertext.
    pub(crate) decrypted: Shared<[u8; 32], Arc<[Object]>>,
    pub(crate) key_agent: Option<Arc<dyn KeyAgent>>,
    now: OnceLock<Time>,
    seed: OnceLock<[u8; 32]>,
    scrambling_seed: OnceLock<[u8; 32]>,
}

/// This many threads keep two hosts busy.
const WAITING_THREADS: usize = 2 * fetch::REQUESTS_PER_HOST;

impl Session {
    /// `sibling` is the session of another cluster of the same command.
    pub fn new(
        config: Config,
        registry: Registry,
        cancel: CancelFlag,
        sibling: Option<&Self>,
    ) -> Result<Arc<Self>> {
        if config.stdin_readers() > 1 {
            return Err("`-` is named twice, but stdin can be read only once".into());
        }
        // Standard input and pipes can be read only once, and every cluster needs them.
        let disk = match sibling {
            Some(sibling) => sibling.disk.clone(),
            None => FileSystem::disk(&config.allow_read)?,
        };
        Ok(Arc::new(Self {
            disk,
            cluster: (!config.offline).then(|| Cluster::new(cluster_options(&config))),
            running_stages: Semaphore::new(
                config
                    .jobs
                    .map_or_else(|| cores().max(fetch::CONCURRENCY), NonZeroUsize::get),
            ),
            key_agent: sibling
                .map_or_else(|| registry.decryptor.key_agent(), |it| it.key_agent.clone()),
            config,
            registry,
            cancel,
            progress: sibling.map(|it| it.progress.clone()).unwrap_or_default(),
            secrets: sibling.map(|it| it.secrets.clone()).unwrap_or_default(),
            fetchers: sibling.map(|it| it.fetchers.clone()).unwrap_or_default(),
            decrypted: Shared::default(),
            now: OnceLock::new(),
            seed: OnceLock::new(),
            scrambling_seed: OnceLock::new(),
        }))
    }

    /// The calling thread must have a stack of [`base::STACK_BYTES`].
    pub fn render(self: &Arc<Self>) -> Result<Results> {
        let (side, files) = Side::open(self, self.disk.clone(), Purpose::Alone)?;
        let mut scheduler = Scheduler::new(side.clone(), inputs::load(&side, files)?, false);
        scheduler.settle(None)?;
        Ok(scheduler.finish())
    }

    /// There is no cluster when the run is offline.
    pub fn cluster(&self) -> Option<&Cluster> {
        self.cluster.as_ref()
    }

    pub(crate) fn ask_cluster<T>(
        &self,
        question: impl FnOnce(&Cluster) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.cluster
            .as_ref()
            .map_or(Err(Fault::NoCluster), question)
    }

    /// The secret values that renders have read so far.
    pub fn secrets(&self) -> Vec<Vec<u8>> {
        locked(&self.secrets).iter().cloned().collect()
    }

    /// The namespace of objects that name none. A chart takes that of the kubeconfig's context, as in Helm.
    pub fn namespace(&self) -> Result<String> {
        let config = &self.config;
        let mut namespace = config.namespace.clone();
        if namespace.is_none() && config.tools.has_chart() && config.is_deployed() {
            namespace = match cluster::context_namespace(&cluster_options(config)) {
                Err(Fault::Failed(cause)) => {
                    return Err(cause.with_help("`-n NAMESPACE` gives the release's namespace"));
                }
                found => found.unwrap_or_default(),
            };
        }
        Ok(namespace.unwrap_or_else(|| "default".into()))
    }

    /// What the flags say about the cluster.
    pub fn facts(&self, files: &FileSystem) -> Result<ClusterFacts> {
        let config = &self.config;
        let mut api_versions = Vec::new();
        for given in config.api_versions.iter().flatten() {
            let list = match given.strip_prefix('@').map(Path::new) {
                Some(path) => {
                    let file = self.holder_of(path, files).file(path, Secrecy::Public)?;
                    String::from_utf8_lossy(file.text()?.bytes()).into_owned()
                }
                None => given.clone(),
            };
            let words = list.split(|c: char| c == ',' || c.is_whitespace());
            api_versions.extend(words.filter(|api| !api.is_empty()).map(str::to_owned));
        }
        Ok(ClusterFacts {
            kube_version: config.kube_version.clone(),
            helm_version: config.helm_version.unwrap_or_default(),
            api_versions: config.api_versions.is_some().then_some(api_versions),
            kapp_controller_version: config
                .kapp_controller_version
                .as_ref()
                .map(|version| version.trim_start_matches('v').into()),
        })
    }

    /// The `-f` files that hold values.
    pub fn values_among_files(&self) -> Vec<PathBuf> {
        Files::read(self, &self.disk)
            .values
            .iter()
            .map(|file| file.name().into())
            .collect()
    }

    /// Works on items side by side, and gives the results in their order. Work that `may_wait` for the network gets
    /// more threads than there are cores.
    pub fn parallel_map<I: Sync, T: Send>(
        &self,
        items: &[I],
        may_wait: bool,
        work: impl Fn(&I) -> T + Sync,
    ) -> Vec<T> {
        if items.len() <= 1 {
            return items.iter().map(work).collect();
        }
        let least = if may_wait && !self.config.offline {
            WAITING_THREADS
        } else {
            1
        };
        let threads = self
            .config
            .jobs
            .map_or_else(|| cores().max(least), NonZeroUsize::get);
        let bar = self.progress.add(progress_bar(items.len()));
        parallel_map(items, threads, |item| {
            let result = work(item);
            bar.inc(1);
            result
        })
    }

    pub(crate) fn add_secret(&self, value: Vec<u8>) {
        locked(&self.secrets).insert(value);
    }

    pub(crate) fn now(&self) -> Time {
        let zone = || jiff::tz::TimeZone::try_system().unwrap_or(jiff::tz::TimeZone::UTC);
        self.now
            .get_or_init(|| Time::at(jiff::Timestamp::now(), Zone::Rules(zone())))
            .clone()
    }

    pub(crate) fn seed(&self) -> [u8; 32] {
        *self.seed.get_or_init(rand::random)
    }

    /// Templates can learn of the seed of their passwords, so scrambling has one of its own.
    pub(crate) fn scrambling_seed(&self) -> [u8; 32] {
        *self.scrambling_seed.get_or_init(rand::random)
    }

    pub(crate) fn overrides(&self) -> Result<Overrides> {
        let kind_of = |word: &str| Some(self.registry.kind_called(word)?.identity("", ""));
        Overrides::new(&self.config.sources, &kind_of)
    }

    /// A file of facts that a revision lacks describes the same cluster, so both sides read it from the disk.
    fn holder_of<'f>(&'f self, path: &Path, files: &'f FileSystem) -> &'f FileSystem {
        if files.is_new(path) {
            &self.disk
        } else {
            files
        }
    }

    pub(crate) fn fetcher(&self, files: &FileSystem) -> Result<Arc<Fetcher>> {
        let config = &self.config;
        let lock = config
            .lock_file
            .as_ref()
            .map(|path| Lock::read(self.holder_of(path, files), path))
            .transpose()?;
        let mut fetchers = locked(&self.fetchers);
        if let Some(shared) = fetchers.iter().find(|fetcher| fetcher.has_lock(&lock)) {
            return Ok(shared.clone());
        }
        let ca_file = |path: &PathBuf| self.disk.file(path, Secrecy::Public);
        let fetcher = Arc::new(Fetcher::new(fetch::Options {
            offline: config.offline,
            lock,
            cache: Cache::locate(),
            ca_files: config.ca_files.iter().map(ca_file).collect::<Result<_>>()?,
            plain_http: config.plain_http.clone(),
            mirrors: config.mirrors.clone(),
            timeout: config.request_timeout.unwrap_or(DEFAULT_REQUEST_TIMEOUT),
            progress: self.progress.clone(),
        }));
        fetchers.push(fetcher.clone());
        Ok(fetcher)
    }
}

fn cluster_options(config: &Config) -> cluster::Options {
    cluster::Options {
        kubeconfig: config.kubeconfig.clone(),
        context: config.context.clone(),
        timeout: config.request_timeout.unwrap_or(DEFAULT_REQUEST_TIMEOUT),
        reads_secrets: !config.placeholder_secrets,
    }
}

/// The bar shows on a terminal only, and goes when it is dropped.
fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("rendering {bar:30} {pos}/{len}");
    let bar =
        ProgressBar::hidden().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.set_length(length as u64);
    bar.with_finish(ProgressFinish::AndClear)
}
