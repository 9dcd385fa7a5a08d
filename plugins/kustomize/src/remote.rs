//! What a kustomization takes from the network: files, bases in git repositories, and charts.

use base::Result;
use stage::{Context, File, Location, RelPath, Remote, Tree, Wanted};

/// A remote base, such as `https://example.com/org/repo//config/default?ref=v1`.
#[derive(Debug, PartialEq)]
pub struct Repository {
    pub url: String,
    pub folder: String,
    /// Empty for the default branch.
    pub reference: String,
    /// False if the same text could be the URL of a file.
    pub is_certain: bool,
}

impl Repository {
    pub fn parse(entry: &str) -> Option<Self> {
        let (address, query) = entry.split_once('?').unwrap_or((entry, ""));
        let (host, path) = split_host(address.strip_prefix("git::").unwrap_or(address))?;
        let next_slash = |from: usize| path[from..].find('/').map_or(path.len(), |at| from + at);
        let marked = (path.find("_git/").map(|at| next_slash(at + "_git/".len())))
            .or_else(|| path.find("//"))
            .or_else(|| path.find(".git").map(|at| at + ".git".len()));
        let end = match marked {
            Some(end) => end,
            None if host == "file://" => path.len(),
            None => next_slash(path.find('/')? + 1),
        };
        let parameter = |name: &str| {
            let value = query
                .split('&')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
            String::from_utf8(go::url::decode(&value.replace('+', " ")).ok()?)
                .ok()
                .filter(|value| !value.is_empty())
        };
        let reference = parameter("ref")
            .or_else(|| parameter("version"))
            .unwrap_or_default();
        let names_file = [".yaml", ".yml", ".json"]
            .iter()
            .any(|extension| path.ends_with(extension));
        (end > 0).then(|| Self {
            url: format!("{host}{}", &path[..end]),
            folder: path[end..].trim_start_matches('/').to_owned(),
            is_certain: !is_url(entry)
                || !names_file && (marked.is_some() || !reference.is_empty()),
            reference,
        })
    }

    /// The whole repository, since a base may refer to the folders beside it.
    pub fn fetch(&self, cx: &Context) -> Result<Tree> {
        let reference = Wanted::Named(
            if self.reference.is_empty() {
                "HEAD"
            } else {
                &self.reference
            }
            .into(),
        );
        fetch(
            Location::Git {
                url: self.url.clone(),
                reference,
                skips_lfs: false,
            },
            cx,
        )
    }
}

/// The first part ends with the separator before the path.
fn split_host(address: &str) -> Option<(String, &str)> {
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    let scheme = scheme.to_ascii_lowercase();
    let is_user = |user: &str| {
        user.starts_with(char::is_alphabetic)
            && user.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let (user, after_user) = rest.split_at(
        rest.find('@')
            .filter(|&at| is_user(&rest[..at]))
            .map_or(0, |at| at + 1),
    );
    let on_github = after_user
        .get(..11)
        .is_some_and(|host| matches!(&*host.to_lowercase(), "github.com/" | "github.com:"));
    match &*scheme {
        "file" => Some(("file://".into(), rest)),
        "" | "ssh" if on_github && !user.is_empty() => {
            Some((format!("{user}github.com:"), &after_user[11..]))
        }
        "" | "http" | "https" if on_github => {
            Some(("https://github.com/".into(), &after_user[11..]))
        }
        "" if !user.is_empty() => rest
            .find([':', '/'])
            .map(|at| (rest[..=at].to_owned(), &rest[at + 1..])),
        "ssh" | "http" | "https" => rest
            .split_once('/')
            .map(|(host, path)| (format!("{scheme}://{host}/"), path)),
        _ => None,
    }
}

pub fn is_url(entry: &str) -> bool {
    entry.starts_with("https://") || entry.starts_with("http://")
}

pub fn download(url: &str, cx: &Context) -> Result<File> {
    let files = fetch(
        Location::Http {
            url: url.into(),
            sha256: None,
        },
        cx,
    )?
    .sorted(&RelPath::default())?;
    let [(_, file)] =
        <[_; 1]>::try_from(files).map_err(|_| "expected one file at this URL, found an archive")?;
    Ok(file)
}

/// What a forge answers at a repository's URL.
pub fn is_web_page(file: &File) -> Result<bool> {
    Ok(file.bytes()?.trim_ascii_start().starts_with(b"<"))
}

/// The chart's files are at the top of the tree.
pub fn chart(repository: &str, name: &str, version: &str, cx: &Context) -> Result<Tree> {
    fetch(
        Location::Chart {
            repository: repository.into(),
            name: name.into(),
            version: version.into(),
        },
        cx,
    )
}

fn fetch(location: Location, cx: &Context) -> Result<Tree> {
    cx.world.fetch(&Remote {
        location,
        sub_path: RelPath::default(),
        secret: None,
        is_source: false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_repository_is_told_from_the_folder() {
        for (entry, url, folder, reference) in [
            (
                "https://example.com/a/b/c//d/e?ref=v1%2B2",
                "https://example.com/a/b/c",
                "d/e",
                "v1+2",
            ),
            (
                "https://example.com/a/b/c/d?version=v1&timeout=9",
                "https://example.com/a/b",
                "c/d",
                "v1",
            ),
            (
                "git::https://example.com/a.git/b",
                "https://example.com/a.git",
                "b",
                "",
            ),
            (
                "https://example.com/a/b/_git/c/d",
                "https://example.com/a/b/_git/c",
                "d",
                "",
            ),
            (
                "github.com/a/b/c?ref=main",
                "https://github.com/a/b",
                "c",
                "main",
            ),
            ("ssh://git@github.com/a/b", "git@github.com:a/b", "", ""),
            (
                "git@example.com:a/b.git//c",
                "git@example.com:a/b.git",
                "c",
                "",
            ),
            (
                "ssh://git@example.com:22/a/b/c",
                "ssh://git@example.com:22/a/b",
                "c",
                "",
            ),
            ("file:///srv/a/b//c", "file:///srv/a/b", "c", ""),
        ] {
            let found = Repository::parse(entry).unwrap();
            assert_eq!(
                (&*found.url, &*found.folder, &*found.reference),
                (url, folder, reference)
            );
        }
    }

    #[test]
    fn paths_are_no_repositories() {
        for entry in [
            "../base",
            "example.com/a/b",
            "a@b.yaml",
            "https://example.com/all.yaml",
        ] {
            assert_eq!(Repository::parse(entry), None);
        }
    }
}
