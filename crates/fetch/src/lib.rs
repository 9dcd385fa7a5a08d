//! Everything that comes from the network, but for the cluster: git, HTTP, registries and charts.
//!
//! A fetch has two steps. What is wanted, which may move, is [`pins`]ned to a commit or digest: by
//! the server, the lock file, or offline by the [`cache`]. Then that content is taken from the cache
//! or downloaded, and checked. It is unpacked into a [`snapshot`] in memory, never onto a disk.

mod cache;
mod chart;
mod connection;
mod download;
mod flux;
mod git;
mod helm_repositories;
mod hosts;
mod http;
mod ignore;
mod image;
mod index;
mod lock_file;
mod login;
mod mirror;
mod pins;
mod registry;
mod tls;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use base::{Diagnostic, Memo, Result, bail, locked};
use bytes::Bytes;
use data_encoding::HEXLOWER;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use sha2::{Digest, Sha256};
use stage::{File, Image, ImageAnswer, ImageQuery, Location, Remote, Tree, Wanted};
use vfs::{archive, snapshot};

pub use cache::Cache;
pub use connection::{ClientIdentity, Connection, Proxy};
pub use flux::{Bucket, Fetched, Flux, GitRef, OciArtifact, OciRef};
pub use git::{LFS_POINTER, is_commit};
pub use helm_repositories::HelmRepository;
pub use hosts::REQUESTS_PER_HOST;
pub use ignore::{IGNORE_FILE, Ignore};
pub use index::{Index, highest};
pub use lock_file::Lock;
pub use login::{
    BEARER_TOKEN, Credentials, KNOWN_HOSTS, SSH_KEY, SSH_PASSPHRASE, host_of, public as public_url,
    with_ssh_scheme,
};
pub use mirror::Mirror;
use pins::{Kind, Pin, Request};

/// How many of one App's sources, or of one source's parts, are fetched at a time.
pub const CONCURRENCY: usize = 8;

pub struct Options {
    pub offline: bool,
    /// If there is one, it alone says what a reference stands for.
    pub lock: Option<Lock>,
    pub cache: Cache,
    /// Trusted beside the system's.
    pub ca_files: Vec<File>,
    /// The hosts, beside loopback, that may be spoken to without TLS.
    pub plain_http: Vec<String>,
    pub mirrors: Vec<Mirror>,
    /// How long a server may stay silent.
    pub timeout: Duration,
    pub progress: MultiProgress,
}

/// An answer belongs to the login that got it, so that one App's wrong Secret cannot fail another App.
type ByLogin<K, V> = Memo<(Credentials, K), Result<V>>;

/// One for a run. It asks for each thing once.
pub struct Fetcher {
    options: Arc<Options>,
    clients: Memo<Connection, Arc<http::Client>>,
    hosts: Arc<hosts::Hosts>,
    registries: registry::Known,
    git_config: OnceLock<git::OwnConfig>,
    pins: ByLogin<Request, Pin>,
    contents: ByLogin<String, Bytes>,
    commits: ByLogin<String, Arc<snapshot::Snapshot>>,
    indexes: index::remote::Known,
    buckets: ByLogin<Request, (Bytes, String)>,
    used: Mutex<BTreeMap<Request, Pin>>,
}

/// The fetcher, with the login of one source.
#[derive(Clone, Copy)]
struct Session<'a> {
    fetcher: &'a Fetcher,
    login: &'a Credentials,
}

impl Fetcher {
    pub fn new(options: Options) -> Self {
        Self {
            options: Arc::new(options),
            clients: Memo::default(),
            hosts: Arc::default(),
            registries: Default::default(),
            git_config: OnceLock::new(),
            pins: Memo::default(),
            contents: Memo::default(),
            commits: Memo::default(),
            indexes: Default::default(),
            buckets: Memo::default(),
            used: Mutex::default(),
        }
    }

    pub fn fetch(&self, remote: &Remote, login: &Credentials) -> Result<Tree> {
        let session = Session {
            fetcher: self,
            login,
        };
        let fetch = || {
            login.check_keys(&remote.location)?;
            let snapshot = match &remote.location {
                Location::Git {
                    url,
                    reference,
                    skips_lfs,
                } => git::fetch(session, url, reference, &remote.sub_path, *skips_lfs)?,
                Location::Http { url, sha256 } => download::fetch(session, url, sha256.as_deref())?,
                Location::Image(image) => image::fetch_image(session, image)?,
                Location::Bundle(image) => image::fetch_bundle(session, image)?,
                Location::Chart {
                    repository,
                    name,
                    version,
                } => chart::fetch(session, repository, name, version)?,
            };
            // A stage reads only a part of what it fetches for itself, such as a remote base.
            if !remote.is_source && remote.sub_path.is_root() {
                return snapshot.into_whole_tree();
            }
            snapshot.into_tree(&remote.sub_path)
        };
        fetch()
            .map_err(|error| error.prefixed(format!("cannot fetch {}", describe(&remote.location))))
    }

    pub fn flux<'a>(&'a self, login: &'a Credentials) -> Flux<'a> {
        Flux(Session {
            fetcher: self,
            login,
        })
    }

    /// With the user's own logins.
    pub fn resolve_images(&self, queries: &[ImageQuery]) -> Vec<Result<ImageAnswer>> {
        let session = Session {
            fetcher: self,
            login: &Credentials::default(),
        };
        let bar = self.options.bar(
            "{msg} {wide_bar} {pos}/{len}",
            "resolving images".into(),
            queries.len() as u64,
        );
        base::parallel_map(queries, REQUESTS_PER_HOST, |query| {
            let answer = image::resolve(session, query);
            bar.inc(1);
            answer
        })
    }

    pub fn has_lock(&self, lock: &Option<Lock>) -> bool {
        self.options.lock == *lock
    }

    /// Whether this run reads a lock file that pins this source of an App.
    pub fn locks_git(&self, url: &str, wanted: &Wanted) -> bool {
        self.locks(&Request::for_wanted(Kind::Git, url, wanted))
    }

    pub fn locks_git_repository(&self, url: &str, reference: GitRef) -> bool {
        self.locks(&reference.request(url))
    }

    pub fn locks_artifact(&self, url: &str, tag: &str) -> bool {
        self.locks(&Request::new(
            Kind::OciRepository,
            url,
            format!("tag {tag}"),
        ))
    }

    fn locks(&self, request: &Request) -> bool {
        self.options
            .lock
            .as_ref()
            .is_some_and(|lock| lock.get(request, None).is_ok())
    }

    /// The commit or digest that this run has fetched for it, after its tag or version if one was chosen.
    pub fn revision(&self, location: &Location) -> Option<String> {
        let of_image = |kind, image: &Image| {
            Request::for_wanted(kind, &image.repository.to_string(), &image.reference)
        };
        let request = match location {
            Location::Git { url, reference, .. } => Request::for_wanted(Kind::Git, url, reference),
            Location::Http { url, .. } => Request::new(Kind::Http, url, ""),
            Location::Image(image) => of_image(Kind::Image, image),
            Location::Bundle(image) => of_image(Kind::Bundle, image),
            Location::Chart {
                repository,
                name,
                version,
            } => chart::request(repository, name, version),
        };
        let Pin {
            digest, version, ..
        } = locked(&self.used).get(&request)?.clone();
        Some(version.map(|version| version + "@").unwrap_or_default() + &digest)
    }

    /// What this run has pinned.
    pub fn lock(&self) -> Lock {
        Lock::of(locked(&self.used).clone())
    }

    /// Why something could not be put into the cache, if that has happened.
    pub fn cache_fault(&self) -> Option<Diagnostic> {
        self.options.cache.fault()
    }
}

impl Options {
    /// It shows on a terminal only, and goes when it is dropped.
    fn bar(&self, template: &str, message: String, length: u64) -> ProgressBar {
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::hidden()
            .with_style(style)
            .with_message(message)
            .with_finish(ProgressFinish::AndClear);
        bar.set_length(length);
        self.progress.add(bar)
    }
}

impl<'a> Session<'a> {
    fn options(self) -> &'a Options {
        &self.fetcher.options
    }

    fn http(self) -> Arc<http::Client> {
        self.http_over(&self.login.connection)
    }

    fn http_over(self, connection: &Connection) -> Arc<http::Client> {
        let fetcher = self.fetcher;
        fetcher.clients.get(connection.clone(), || {
            http::Client::new(
                fetcher.options.clone(),
                fetcher.hosts.clone(),
                connection.clone(),
            )
            .into()
        })
    }

    fn once<K: std::hash::Hash + Eq, V: Clone>(
        self,
        memo: &ByLogin<K, V>,
        key: K,
        work: impl FnOnce() -> Result<V>,
    ) -> Result<V> {
        memo.get((self.login.clone(), key), work)
    }

    /// The bytes that have this digest.
    fn content(self, digest: &str, download: impl FnOnce() -> Result<Bytes>) -> Result<Bytes> {
        self.once(&self.fetcher.contents, digest.to_owned(), || {
            self.unshared_content(digest, download)
        })
    }

    /// For a `download` that keeps other content, which could wait for this very digest.
    fn unshared_content(
        self,
        digest: &str,
        download: impl FnOnce() -> Result<Bytes>,
    ) -> Result<Bytes> {
        let cache = &self.options().cache;
        if let Some(bytes) = cache.get(digest).filter(|bytes| digest_of(bytes) == digest) {
            return Ok(bytes);
        }
        self.need_network()?;
        let bytes = download()?;
        match digest_of(&bytes) {
            found if found == digest => cache.put(digest, &bytes),
            found => bail!(
                "the checksum does not match: expected {digest}, but the download has {found}"
            ),
        }
        Ok(bytes)
    }

    /// Keeps a download whose digest was not known before, and gives that.
    fn keep(self, bytes: Bytes) -> Result<String> {
        let digest = digest_of(&bytes);
        self.content(&digest, || Ok(bytes)).map(|_| digest)
    }

    fn need_network(self) -> Result<()> {
        if self.options().offline {
            return Err(Diagnostic::new(
                "it is not in the cache, and `--offline` forbids the network",
            )
            .with_help("a render without `--offline` fills the cache"));
        }
        Ok(())
    }
}

fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", HEXLOWER.encode(&Sha256::digest(bytes)))
}

/// It holds no credential.
pub fn describe(location: &Location) -> String {
    match location {
        Location::Git { url, .. } => format!("the git repository {}", login::public(url)),
        Location::Http { url, .. } => login::public(url),
        Location::Image(image) => format!("the image {}", image.repository),
        Location::Bundle(image) => format!("the bundle {}", image.repository),
        Location::Chart {
            repository, name, ..
        } => format!("the chart `{name}` of {}", login::public(repository)),
    }
}
