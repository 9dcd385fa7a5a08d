//! A Bucket, through the S3 API.
//!
//! A bucket has no digest of its own. What is pinned is that of a JSON map from each key to its
//! content's digest, in order and without spaces; lock files rest on that form.

use std::collections::BTreeMap;
use std::time::Duration;

use base::{Diagnostic, Result, bail, parallel_map};
use bytes::Bytes;
use reqwest::{StatusCode, Url};
use rusty_s3::actions::ListObjectsV2;
use rusty_s3::{S3Action, UrlStyle};
use stage::RelPath;

use super::{Fetched, Flux};
use crate::http::{self, Response, parse_url};
use crate::mirror::Transport;
use crate::pins::{Kind, Pin, Request};
use crate::snapshot::{Member, Snapshot, member_path};
use crate::{CONCURRENCY, IGNORE_FILE, Ignore, Session, digest_of};

const MAX_PAGES: usize = 1000;
const SIGNED_FOR: Duration = Duration::from_secs(15 * 60);

pub struct Bucket<'a> {
    /// A host, perhaps with a port.
    pub endpoint: &'a str,
    pub is_plain: bool,
    pub name: &'a str,
    /// If empty, the server says it.
    pub region: &'a str,
    pub prefix: &'a str,
    pub ignore: &'a str,
    /// Whether the `AWS_…` variables serve, when the login has no keys.
    pub is_aws: bool,
}

struct Server<'a> {
    session: Session<'a>,
    bucket: rusty_s3::Bucket,
    credentials: Option<rusty_s3::Credentials>,
}

impl Flux<'_> {
    /// Without the ignored objects, which are not downloaded.
    pub fn bucket(self, bucket: &Bucket) -> Result<Fetched> {
        let session = self.0;
        if bucket.endpoint.contains(['/', '@']) || bucket.name.is_empty() {
            bail!("it needs a `bucketName`, and an `endpoint` that is only a host and a port");
        }
        let home = parse_url(&format!(
            "{}://{}",
            if bucket.is_plain { "http" } else { "https" },
            bucket.endpoint
        ))?;
        let ignoring = (!bucket.ignore.is_empty())
            .then(|| format!(" ignoring {}", digest_of(bucket.ignore.as_bytes())));
        let wanted = format!("/{}{}", bucket.prefix, ignoring.unwrap_or_default());
        let opened = std::cell::OnceCell::new();
        let server = || {
            opened
                .get_or_init(|| Server::reach(session, bucket, &home))
                .as_ref()
                .map_err(Clone::clone)
        };
        let request = Request::new(Kind::Bucket, &format!("{home}{}", bucket.name), wanted);
        let download = || {
            let download = || server().and_then(|(server, ignore)| server.download(bucket, ignore));
            session.once(&session.fetcher.buckets, request.clone(), download)
        };
        let pin = session.pin(request.clone(), None, || {
            let (digests, revision) = download()?;
            Ok(Pin {
                version: Some(revision),
                ..Pin::to(session.keep(digests)?)
            })
        })?;
        let digests = session.unshared_content(&pin.digest, || Ok(download()?.0))?;
        let digests: BTreeMap<String, String> = serde_json::from_slice(&digests)
            .map_err(|_| "what is pinned is not a bucket's content")?;
        let mut snapshot = Snapshot::default();
        for (key, digest) in &digests {
            let content = session.content(digest, || {
                Ok(server()?.0.get(key, http::MAX_DOWNLOAD_BYTES)?.ok()?.body)
            })?;
            snapshot.add(key, Member::File(content))?;
        }
        Ok(Fetched {
            tree: snapshot.into_whole_tree()?,
            revision: pin.version.unwrap_or(pin.digest),
        })
    }
}

impl<'a> Server<'a> {
    /// At a mirror, the last step of the address is the bucket's name.
    fn reach(session: Session<'a>, bucket: &Bucket, home: &Url) -> Result<(Self, Ignore)> {
        let mut url = home.clone();
        url.set_path(bucket.name);
        let Some((session, mut home)) = session.mirror(&url, Transport::Http)? else {
            return Self::open(session, bucket, home);
        };
        let path = home.path().to_owned();
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        home.set_path(&format!("{folder}/"));
        let copy = Bucket {
            name,
            is_aws: bucket.is_aws && own_credentials(&home, false).is_ok(),
            ..*bucket
        };
        Self::open(session, &copy, &home)
    }

    /// With the ignore rules. The answer to that first request also tells the bucket's region.
    fn open(session: Session<'a>, bucket: &Bucket, home: &Url) -> Result<(Self, Ignore)> {
        let is_amazon = home.host_str().is_some_and(|host| {
            [".amazonaws.com", ".amazonaws.com.cn"]
                .iter()
                .any(|end| host.ends_with(end))
        });
        let style = if is_amazon && !bucket.name.contains('.') {
            UrlStyle::VirtualHost
        } else {
            UrlStyle::Path
        };
        let credentials = match (
            session.login.get("accesskey"),
            session.login.get("secretkey"),
        ) {
            (Some(key), Some(secret)) => Some(rusty_s3::Credentials::new(key, secret)),
            _ if !session.login.name.is_empty() => {
                bail!("{} needs `accesskey` and `secretkey`", session.login.name)
            }
            _ => bucket
                .is_aws
                .then(|| own_credentials(home, is_amazon))
                .transpose()?,
        };
        let ask = |region: &str| -> Result<_> {
            let named = rusty_s3::Bucket::new(
                home.clone(),
                style,
                bucket.name.to_owned(),
                region.to_owned(),
            );
            let named =
                named.map_err(|_| format!("`{}` is not the name of a bucket", bucket.name))?;
            let server = Self {
                session,
                bucket: named,
                credentials: credentials.clone(),
            };
            server
                .get(IGNORE_FILE, http::MAX_DOWNLOAD_BYTES)
                .map(|response| (server, response))
        };
        let (mut server, mut response) = ask(if bucket.region.is_empty() {
            "us-east-1"
        } else {
            bucket.region
        })?;
        let region = response.header("x-amz-bucket-region");
        if bucket.region.is_empty() && !region.is_empty() && region != server.bucket.region() {
            (server, response) = ask(region)?;
        }
        let mut ignore = Ignore::default();
        if response.status != StatusCode::NOT_FOUND {
            ignore.add(&RelPath::default(), &response.ok()?.body);
        }
        ignore.add(&RelPath::default(), bucket.ignore.as_bytes());
        Ok((server, ignore))
    }

    /// Puts the objects into the cache. Gives the map of their digests, and Flux's revision, which rests on ETags.
    fn download(&self, bucket: &Bucket, ignore: &Ignore) -> Result<(Bytes, String)> {
        let listed: Vec<_> = self.list(bucket.prefix, ignore)?.into_iter().collect();
        let kept = parallel_map(&listed, CONCURRENCY, |(key, (_, size))| {
            self.session
                .keep(self.get(key, size + (1 << 20))?.ok()?.body)
                .map(|digest| (key.clone(), digest))
        });
        let digests = kept.into_iter().collect::<Result<BTreeMap<_, _>>>()?;
        let tags: String = listed
            .iter()
            .map(|(key, (tag, _))| format!("{key} {tag}\n"))
            .collect();
        Ok((
            serde_json::json!(digests).to_string().into(),
            digest_of(tags.as_bytes()),
        ))
    }

    /// The ETag and size of each key.
    fn list(&self, prefix: &str, ignore: &Ignore) -> Result<BTreeMap<String, (String, u64)>> {
        let (mut listed, mut limits) = (BTreeMap::new(), Snapshot::default());
        let mut action = self.bucket.list_objects_v2(self.credentials.as_ref());
        action.with_prefix(prefix.to_owned());
        for _ in 0..MAX_PAGES {
            let body = self
                .session
                .http()
                .send(&http::Request::get(action.sign(SIGNED_FOR)))?
                .ok()?
                .body;
            let page = ListObjectsV2::parse_response(&String::from_utf8_lossy(&body));
            let page =
                page.map_err(|_| "what the server sent is not a list of a bucket's objects")?;
            for object in page
                .contents
                .into_iter()
                .filter(|object| !object.key.ends_with('/'))
            {
                if ignore.hides(&member_path(&object.key)?) != Some(true) {
                    let size = object.size.ok_or("the bucket's list gives no sizes")?;
                    limits.charge(size)?;
                    listed.insert(
                        object.key,
                        (
                            object.etag.unwrap_or_default().trim_matches('"').to_owned(),
                            size,
                        ),
                    );
                }
            }
            match page.next_continuation_token {
                Some(token) => action.with_continuation_token(token),
                None => return Ok(listed),
            }
        }
        bail!("the bucket's list has more than {MAX_PAGES} pages")
    }

    fn get(&self, key: &str, max_bytes: u64) -> Result<Response> {
        let url = self
            .bucket
            .get_object(self.credentials.as_ref(), key)
            .sign(SIGNED_FOR);
        self.session.http().send(&http::Request {
            max_bytes,
            ..http::Request::get(url)
        })
    }
}

/// They go only to Amazon, or to the server that the variables themselves name.
fn own_credentials(home: &Url, is_amazon: bool) -> Result<rusty_s3::Credentials> {
    let names_it = |name| {
        std::env::var(name)
            .is_ok_and(|url| parse_url(&url).is_ok_and(|it| it.origin() == home.origin()))
    };
    let is_theirs = is_amazon && home.scheme() == "https"
        || ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"]
            .into_iter()
            .any(names_it);
    rusty_s3::Credentials::from_env().filter(|_| is_theirs).ok_or_else(|| {
        Diagnostic::new("`provider: aws` logs in as a workload, and no keys of yours stand in for that").with_help(
            "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and for a server other than Amazon's, AWS_ENDPOINT_URL",
        )
    })
}
