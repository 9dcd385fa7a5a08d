//! A local checkout. Its working tree is read as the commit that `git add -A` would make of it.

mod address;
mod members;
mod revision;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Diagnostic, Memo, Result, bail};
use gix::remote::Direction;
use gix::{Repository, ThreadSafeRepository};
use vfs::{Entry, FileSystem, RelPath, Tree};

pub use address::Address;
use members::Members;
pub use revision::Revision;

/// The first of these that exists is the branch that work is merged into. In a fork, that is `upstream`'s.
const DEFAULT_BRANCHES: [&str; 6] = [
    "refs/remotes/upstream/HEAD",
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
];

const SHALLOW_HELP: &str =
    "the clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`";

pub struct Checkout {
    files: FileSystem,
    repository: ThreadSafeRepository,
    /// From the working directory, since messages name files by it.
    top: PathBuf,
    remotes: Vec<Address>,
    /// The trees that have been read, by commit, folder, and whether they have submodules.
    trees: Memo<(Option<String>, RelPath, bool), Result<Tree>>,
}

impl Checkout {
    pub fn around(files: &FileSystem, inputs: &[PathBuf]) -> Option<Self> {
        let (repository, top) = repository_around(inputs)?;
        Some(Self {
            files: files.clone(),
            top: from_working_directory(&top),
            remotes: remotes(&repository),
            repository: repository.into_sync(),
            trees: Memo::default(),
        })
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Takes this URL for one more name of the repository.
    pub fn add_remote(&mut self, url: &str) {
        self.remotes.extend(Address::parse(url));
    }

    /// The commit that a tag or a commit's name stands for, if the local git has it.
    pub fn commit(&self, name: &str) -> Option<String> {
        let repository = self.repository.to_thread_local();
        let tag = format!("refs/tags/{}", name.trim_start_matches("refs/tags/"));
        let id = match repository.find_reference(&tag) {
            Ok(reference) => reference.into_fully_peeled_id().ok()?,
            Err(_) if looks_like_commit(name) => repository.rev_parse_single(name).ok()?,
            Err(_) => return None,
        };
        Some(id.object().ok()?.peel_to_commit().ok()?.id.to_string())
    }

    pub fn head(&self) -> Option<String> {
        if let Some(commit) = self.files.commit_at(&self.top) {
            return Some(commit);
        }
        let repository = self.repository.to_thread_local();
        Some(repository.head_id().ok()?.to_string())
    }

    /// The default branch, and the commit at which the checkout has left it.
    pub fn merge_base(&self) -> Result<(String, String)> {
        let repository = self.repository.to_thread_local();
        let tip = |name: &str| {
            let reference = repository.find_reference(name).ok()?;
            let target = reference
                .target()
                .try_name()
                .map(|name| name.shorten().to_string());
            let shown = target.unwrap_or_else(|| reference.name().shorten().to_string());
            Some((shown, reference.into_fully_peeled_id().ok()?.detach()))
        };
        let Some((branch, tip)) = DEFAULT_BRANCHES.into_iter().find_map(tip) else {
            let error = Diagnostic::new("the checkout has no default branch to compare with");
            return Err(error.with_help(
                "run `git fetch origin main:refs/remotes/origin/main`, with your branch's name, \
                 or pass `--base REV`",
            ));
        };
        let shared = repository
            .head_id()
            .ok()
            .and_then(|head| repository.merge_base(head, tip).ok()?);
        let Some(shared) = shared else {
            let is_shallow = repository.is_shallow().unwrap_or(false);
            let help = if is_shallow {
                SHALLOW_HELP
            } else {
                "pass `--base REV`"
            };
            return Err(
                Diagnostic::new(format!("the checkout shares no commit with `{branch}`"))
                    .with_help(help),
            );
        };
        Ok((branch, shared.to_string()))
    }

    /// A shallow clone has only some of the tags, so it gives none.
    pub fn tags(&self) -> Vec<String> {
        let repository = self.repository.to_thread_local();
        let list = || {
            let references = repository.references().ok()?;
            let tags = references.tags().ok()?.filter_map(Result::ok);
            Some(tags.map(|tag| tag.name().shorten().to_string()).collect())
        };
        if repository.is_shallow().unwrap_or(true) {
            Vec::new()
        } else {
            list().unwrap_or_default()
        }
    }

    pub fn has_remote(&self, url: &str) -> bool {
        Address::parse(url)
            .is_some_and(|address| self.remotes.iter().any(|remote| remote.is_same(&address)))
    }

    /// The name could also be that of a tag or a commit. As for `git checkout`, a tag goes first.
    pub fn is_branch(&self, name: &str) -> bool {
        let repository = self.repository.to_thread_local();
        let has = |prefix: &str| {
            repository
                .find_reference(&format!("refs/{prefix}/{name}"))
                .is_ok()
        };
        let is_fetched = || {
            repository
                .remote_names()
                .iter()
                .any(|remote| has(&format!("remotes/{remote}")))
        };

        name == "HEAD"
            || ["origin/", "refs/heads/"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
            || !has("tags") && (has("heads") || is_fetched() || is_checked_out(&repository, name))
    }

    /// Whether a branch of `origin` has work of its own, of which the checkout has none. The default branch never has.
    pub fn is_apart_from(&self, branch: &str) -> bool {
        let repository = self.repository.to_thread_local();
        let tip = |name: &str| repository.rev_parse_single(name).ok().map(|id| id.detach());
        let base = |one, other| {
            repository
                .merge_base(one, other)
                .ok()
                .flatten()
                .map(|id| id.detach())
        };
        let tips = (
            tip("HEAD"),
            tip("refs/remotes/origin/HEAD"),
            tip(&format!("refs/remotes/origin/{branch}")),
        );
        let (Some(head), Some(default), Some(named)) = tips else {
            return false;
        };

        let is_before_its_work = |shared| shared != named && base(shared, default) == Some(shared);
        !is_checked_out(&repository, branch)
            && base(named, default) != Some(named)
            && base(head, named).is_none_or(is_before_its_work)
    }

    /// The files of a commit, or else of the working tree. No link leads out of `folder`, or to a file that no
    /// commit would hold.
    pub fn files(
        &self,
        commit: Option<&str>,
        folder: &RelPath,
        has_submodules: bool,
    ) -> Result<Tree> {
        let key = (commit.map(str::to_owned), folder.clone(), has_submodules);
        self.trees.get(key, || {
            let repository = self.repository.to_thread_local();
            let files = match commit {
                Some(commit) => {
                    let top = self.files.real_path(&self.top)?;
                    self.files
                        .at(Arc::new(Revision::of(repository.clone(), top, commit)?))
                }
                None => self.files.clone(),
            };
            let whole = files.folder(&self.top)?;
            let real = whole.without_links(folder)?;
            let members = Members::read(
                &files,
                repository,
                &self.top,
                has_submodules.then_some(&real),
            )?;
            if !matches!(whole.entry(&real)?, Some(Entry::Folder)) || members.lack(&real, true) {
                bail!("it has no folder `{folder}` that git would commit");
            }
            let skips = |path: &str, is_folder| {
                real.join(path)
                    .map_or(true, |path| members.lack(&path, is_folder))
            };
            let mut tree = Tree::of_repository(&files, &self.top.join(real.as_str()), &skips)?;
            members.add_absent(&real, &mut tree)?;
            Ok(tree)
        })
    }
}

/// The repository of the first of `inputs` to lie in a checkout, and the top of that checkout.
fn repository_around(inputs: &[PathBuf]) -> Option<(Repository, PathBuf)> {
    inputs.iter().find_map(|path| {
        let real = path.canonicalize().ok()?;
        // The nearest checkout counts, even if it is a submodule. git's own search would also take a bare
        // repository that was committed.
        let top = real
            .ancestors()
            .find(|folder| folder.join(".git").exists())?;
        Some((gix::open(top.join(".git")).ok()?, top.to_owned()))
    })
}

/// The URLs of the remotes: as they are written, which gix keeps back if another user owns the checkout, and as `insteadOf` spells them out.
fn remotes(repository: &Repository) -> Vec<Address> {
    let config = repository.config_snapshot();
    let sections = config
        .plumbing()
        .sections_by_name("remote")
        .into_iter()
        .flatten();
    let written =
        sections.flat_map(|section| [section.values("url"), section.values("pushurl")].concat());
    let names = repository.remote_names();
    let spelt_out = names.iter().filter_map(|name| {
        Some(
            repository
                .find_remote(name.to_string().as_str())
                .ok()?
                .url(Direction::Fetch)?
                .to_bstring(),
        )
    });
    written
        .chain(spelt_out)
        .filter_map(|url| Address::parse(&url.to_string()))
        .collect()
}

fn from_working_directory(path: &Path) -> PathBuf {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    match (path.strip_prefix(&here), here.strip_prefix(path)) {
        (Ok(_), Ok(_)) => ".".into(),
        (Ok(below), _) => below.into(),
        (_, Ok(above)) => above.iter().map(|_| "..").collect(),
        _ => path.into(),
    }
}

/// Whether it could be the id of a commit, whole or abbreviated.
pub fn looks_like_commit(name: &str) -> bool {
    name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_checked_out(repository: &Repository, branch: &str) -> bool {
    matches!(repository.head_name(), Ok(Some(head)) if head.shorten() == branch)
}
