//! The `git` source. The cache holds one commit's files at a time, and no repository.

mod checkout;
mod own_config;
mod remote;
mod smart_http;
mod ssh;

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{Diagnostic, Result, bail, did_you_mean};
use stage::{RelPath, Wanted};

use crate::pins::{Kind, Pin, Request};
use crate::snapshot::{Member, Snapshot};
use crate::{Session, archive, login};
pub use own_config::OwnConfig;
pub use remote::Remote;

const MAX_SUBMODULE_DEPTH: usize = 10;
pub const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub fn fetch(
    session: Session,
    url: &str,
    wanted: &Wanted,
    needed: &RelPath,
    skips_lfs: bool,
) -> Result<Snapshot> {
    let remote = Remote::new(session, url)?;
    let request = Request::for_wanted(Kind::Git, url, wanted);
    let known = is_commit(&request.wanted).then(|| Pin::to(request.wanted.to_lowercase()));
    let commit = session.pin(request, known, || ask(&remote, wanted))?.digest;
    let mut snapshot = Snapshot::default();
    add_commit(
        &mut snapshot,
        &remote,
        &commit,
        &RelPath::default(),
        Some(needed),
        0,
    )?;
    for (path, member) in snapshot.members.iter_mut().filter(|_| !skips_lfs) {
        if matches!(member, Member::File(content) if content.starts_with(LFS_POINTER)) {
            let error = Diagnostic::new(format!(
                "`{path}` is stored in Git LFS, which is not fetched"
            ));
            *member = Member::Refused(error.with_help("`--source DIR` takes a checkout instead"));
        }
    }
    Ok(snapshot)
}

pub fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// As for `git checkout`, a tag goes before a branch of the same name.
pub fn ask(remote: &Remote, wanted: &Wanted) -> Result<Pin> {
    let refs: BTreeMap<String, String> = remote.refs()?;
    let named = |prefix: &'static str| {
        refs.keys()
            .filter_map(move |name| name.strip_prefix(prefix))
    };
    let name = match wanted {
        Wanted::Named(name) => name,
        Wanted::Highest(selection) => {
            let tag = selection.highest(named("refs/tags/"))?;
            return Ok(Pin {
                version: Some(tag.into()),
                ..Pin::to(&refs[&format!("refs/tags/{tag}")])
            });
        }
    };
    let (short, kinds) = name
        .strip_prefix("origin/")
        .map_or((&**name, ["tags", "heads"]), |short| {
            (short, ["heads", "tags"])
        });
    let mut spellings = kinds
        .map(|kind| format!("refs/{kind}/{short}"))
        .into_iter()
        .chain([short.into(), format!("refs/{short}")]);
    if let Some(commit) = spellings.find_map(|spelling| refs.get(&spelling)) {
        return Ok(Pin::to(commit));
    }
    remote.complete_commit(name)?.map(Pin::to).ok_or_else(|| {
        Diagnostic::new(format!("it has no branch, tag or commit `{name}`")).with_optional_help(
            did_you_mean(short, named("refs/heads/").chain(named("refs/tags/"))),
        )
    })
}

/// Puts a commit's files at `place`, with those submodules that have to do with the folder `needed`, if any.
pub fn add_commit(
    snapshot: &mut Snapshot,
    remote: &Remote,
    commit: &str,
    place: &RelPath,
    needed: Option<&RelPath>,
    depth: usize,
) -> Result<()> {
    let files = files_of(remote, commit)?;
    for (path, member) in &files.members {
        snapshot.charge(if let Member::File(content) = member {
            content.len() as u64
        } else {
            0
        })?;
        let (Some(path), Member::File(commit)) =
            (path.as_str().strip_prefix(checkout::SUBMODULES), member)
        else {
            snapshot
                .members
                .insert(place.join(path.as_str())?, member.clone());
            continue;
        };
        let inner_place = place.join(path)?;
        let is_needed = needed.is_some_and(|needed| inner_place.overlaps(needed));
        let mut add = || {
            let Some(url) = submodule_url(&files, path, &remote.named.text)? else {
                return Ok(());
            };
            if depth == MAX_SUBMODULE_DEPTH {
                bail!("submodules nest more than {MAX_SUBMODULE_DEPTH} deep");
            }
            let elsewhere = remote.named.without_secret();
            let inner = remote.named.submodule(&url, &elsewhere)?;
            add_commit(
                snapshot,
                &inner,
                &String::from_utf8_lossy(commit),
                &inner_place,
                needed,
                depth + 1,
            )
            .map_err(|error| error.prefixed(login::public(&url)))
        };
        if is_needed {
            add().map_err(|error| error.prefixed(format!("in the submodule `{path}`")))?;
        }
    }
    Ok(())
}

fn files_of(remote: &Remote, commit: &str) -> Result<Arc<Snapshot>> {
    let (session, key) = (remote.session, format!("git {commit}"));
    session.once(&session.fetcher.commits, key.clone(), || {
        let cache = &session.options().cache;
        let packed = cache.get(&key).map(Ok).unwrap_or_else(|| {
            session.need_network()?;
            remote
                .download(commit)
                .inspect(|packed| cache.put(&key, packed))
        })?;
        let mut snapshot = Snapshot::default();
        archive::untar(&packed, &mut snapshot, |snapshot, name, member| {
            snapshot.add(name, member)
        })?;
        Ok(Arc::new(snapshot))
    })
}

/// `None` if `.gitmodules` says not to fetch it.
fn submodule_url(files: &Snapshot, path: &str, parent: &str) -> Result<Option<String>> {
    let Some(Member::File(text)) = files.members.get(&RelPath::new(".gitmodules")?) else {
        bail!("there is no `.gitmodules`")
    };
    let modules = gix::submodule::File::from_bytes(text, None, &Default::default())
        .map_err(|_| "`.gitmodules` is not valid")?;
    let name = modules
        .name_by_path(path.into())
        .ok()
        .flatten()
        .ok_or("`.gitmodules` does not list it")?;
    let field = |key: &str| {
        modules
            .config()
            .string(format!("submodule.{name}.{key}").as_str())
            .map(|text| text.to_string())
    };
    let url = field("url").ok_or("`.gitmodules` gives it no URL")?;
    Ok(field("update")
        .is_none_or(|update| update != "none")
        .then(|| join_url(parent, &url)))
}

/// A relative URL counts from the parent's as from a folder.
fn join_url(parent: &str, mut url: &str) -> String {
    let (mut base, mut separator) = (parent.trim_end_matches('/'), "/");
    if !url.starts_with("./") && !url.starts_with("../") {
        return url.to_owned();
    }
    while let Some((step @ ("." | ".."), rest)) = url.split_once('/') {
        if let Some(at) = base.rfind('/').or(base.rfind(':')).filter(|_| step == "..") {
            (base, separator) = (&base[..at], &base[at..=at]);
        }
        url = rest;
    }
    format!("{base}{separator}{url}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_submodules_count_from_the_parent() {
        assert_eq!(
            join_url("https://git.example/team/app.git", "../lib.git"),
            "https://git.example/team/lib.git"
        );
        assert_eq!(
            join_url("git@git.example:team/app", "../../other/lib"),
            "git@git.example:other/lib"
        );
        assert_eq!(
            join_url("https://git.example/app/", "./lib"),
            "https://git.example/app/lib"
        );
    }
}
