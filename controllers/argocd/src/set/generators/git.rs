//! The generator `git`, which lists a repository's folders or reads its files.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use base::{At, Result, Secrecy, Source, Span, bail};
use go::glob::{Dialect, Glob};
use gotemplate::{List, Map, Text};
use k8s::Identity;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sources::is_same_url;
use stage::{Entry, File, RelPath, Tree};
use yaml::{Node, Spanned};

use super::Generators;
use crate::logins::Logins;
use crate::repository::{Location, Repository};
use crate::set::functions::normalize;
use crate::set::parameters::{Parameters, Values};
use crate::set::uses;

const NEW_GLOBBING: &str = "applicationsetcontroller.enable.new.git.file.globbing";
const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Git {
    #[serde(rename = "repoURL")]
    repo_url: Spanned<String>,
    #[serde(default)]
    revision: String,
    #[serde(default)]
    directories: Vec<Pattern>,
    #[serde(default)]
    files: Vec<Pattern>,
    #[serde(default)]
    path_param_prefix: String,
    #[serde(default)]
    values: Values,
    #[serde(default)]
    _requeue_after_seconds: IgnoredAny,
    #[serde(default)]
    _template: IgnoredAny,
}

#[derive(Deserialize)]
struct Pattern {
    path: Spanned<String>,
    #[serde(default)]
    exclude: bool,
}

/// The repositories that have been opened, by URL and revision.
pub type Repositories = RefCell<HashMap<(String, String), Rc<Listings>>>;
/// Files, with their paths from the repository's top.
type Listing = Rc<Vec<(String, File)>>;

/// A repository, with the folders that have been walked.
pub struct Listings {
    tree: Tree,
    listings: RefCell<HashMap<RelPath, Listing>>,
}

impl Generators<'_> {
    pub(super) fn git(&self, fields: &Node) -> Result<Vec<Parameters>> {
        let git: Git = self.view.read(fields)?;
        if git.directories.is_empty() && git.files.is_empty() {
            bail!("a `git` generator needs `directories` or `files`");
        }
        let repository = self.repository(&git).at(&git.repo_url.span)?;
        let mut all = Vec::new();
        for folder in repository.folders(&git.directories)? {
            let name = repository.tree.name_of(&RelPath::new(&folder)?);
            let place = Source::new(name, "", Secrecy::Public).span(0..0);
            let parameters = Parameters::new(Map::default(), place.clone());
            self.add_path(
                &parameters.map,
                &git.path_param_prefix,
                &folder,
                None,
                &place,
            );
            all.push(parameters.with_values(&git.values, self.dialect)?);
        }
        if !git.directories.is_empty() {
            return Ok(all);
        }
        for (path, file) in repository.files(&git.files, self.has_new_globbing()?)? {
            let (folder, name) = path.rsplit_once('/').unwrap_or((".", &path));
            let text = file.text()?;
            let whole = text.span(0..0);
            let root = yaml::parse_first(&text)?.unwrap_or_else(|| yaml::edit::null(&whole));
            for element in root.items().unwrap_or(std::slice::from_ref(&root)) {
                let map = self.dialect.templates.map_of(element)?;
                let parameters = Parameters::of_document(map, element.span.clone(), self.dialect)?;
                self.add_path(
                    &parameters.map,
                    &git.path_param_prefix,
                    folder,
                    Some(name),
                    &whole,
                );
                all.push(parameters.with_values(&git.values, self.dialect)?);
            }
        }
        Ok(all)
    }

    fn repository(&self, git: &Git) -> Result<Rc<Listings>> {
        let key = (git.repo_url.value.clone(), git.revision.clone());
        if let Some(known) = self.repositories.borrow().get(&key) {
            return Ok(known.clone());
        }
        let project = self
            .set
            .node
            .text_at(&["spec", "template", "spec", "project"]);
        let is_main =
            uses::main_url(self.set).is_some_and(|main| is_same_url(&main, &git.repo_url));
        let source = Repository {
            location: Location {
                url: key.0.clone(),
                revision: key.1.clone(),
                ..Location::default()
            },
            logins: Logins {
                namespace: self.settings.namespace.clone(),
                project: if project.contains("{{") { "" } else { project }.into(),
            },
            name: if is_main {
                self.set.id.clone()
            } else {
                self.set.id.only_kind()
            },
        };
        let tree = source.open(self.argocd, self.view)?.tree;
        let repository = Rc::new(Listings {
            tree,
            listings: RefCell::default(),
        });
        self.repositories
            .borrow_mut()
            .insert(key, repository.clone());
        Ok(repository)
    }

    fn has_new_globbing(&self) -> Result<bool> {
        if let Some(given) = self.settings.get(NEW_GLOBBING) {
            return Ok(given.value == "true");
        }
        for namespace in [&self.settings.namespace, self.view.default_namespace()] {
            if let Some(map) = self.view.known(&Identity::new(
                "v1",
                "ConfigMap",
                namespace,
                "argocd-cmd-params-cm",
            ))? {
                return Ok(map.node.text_at(&["data", NEW_GLOBBING]) == "true");
            }
        }
        Ok(false)
    }

    /// The parameters under `path`.
    fn add_path(
        &self,
        parameters: &Map,
        prefix: &str,
        folder: &str,
        file: Option<&str>,
        place: &Span,
    ) {
        let insert = |map: &Map, key: &str, text: &str| {
            self.dialect.templates.insert(map, key, text.into(), place)
        };
        let basename = folder.rsplit('/').next().unwrap_or_default();
        let mut names = Vec::new();
        for (key, name) in [("basename", basename)]
            .into_iter()
            .chain(file.map(|name| ("filename", name)))
        {
            names.push((key.to_owned(), name.to_owned()));
            names.push((format!("{key}Normalized"), normalize(name)));
        }
        if !self.dialect.is_go {
            let stem = if prefix.is_empty() {
                "path".into()
            } else {
                format!("{prefix}.path")
            };
            insert(parameters, &stem, folder);
            for (key, name) in names {
                insert(parameters, &format!("{stem}.{key}"), &name);
            }
            for (index, segment) in folder.split('/').enumerate() {
                insert(parameters, &format!("{stem}[{index}]"), segment);
            }
            return;
        }
        let path = Map::from_iter([("segments", List::of_strings(folder.split('/')).into())]);
        insert(&path, "path", folder);
        for (key, name) in names {
            insert(&path, &key, &name);
        }
        let (key, value) = match prefix {
            "" => ("path", path),
            _ => (prefix, Map::from_iter([("path", path.into())])),
        };
        parameters.remove(&Text::from(key));
        parameters.insert(key, value);
    }
}

impl Listings {
    /// Those that fit a pattern and no excluding one, less the hidden. git keeps no folder without a file.
    fn folders(&self, patterns: &[Pattern]) -> Result<Vec<String>> {
        // By their names, which is the order of a walk.
        let mut found = BTreeSet::<Vec<_>>::new();
        for pattern in patterns.iter().filter(|pattern| !pattern.exclude) {
            let glob = pattern.glob(&pattern.path, Dialect::Standard)?;
            let depth = pattern.path.matches('/').count();
            for (path, _) in self.below(&pattern.path).at(&pattern.path.span)?.iter() {
                if let Some((end, _)) = path.match_indices('/').nth(depth)
                    && let folder = &path[..end]
                    && !folder.split('/').any(|name| name.starts_with('.'))
                    && glob.matches(folder)
                {
                    found.insert(folder.split('/').map(String::from).collect());
                }
            }
        }
        let mut folders: Vec<_> = found.into_iter().map(|names| names.join("/")).collect();
        for pattern in patterns.iter().filter(|pattern| pattern.exclude) {
            let glob = pattern.glob(&pattern.path, Dialect::Standard)?;
            folders.retain(|folder| !glob.matches(folder));
        }
        Ok(folders)
    }

    fn files(
        &self,
        patterns: &[Pattern],
        has_new_globbing: bool,
    ) -> Result<BTreeMap<String, File>> {
        let mut found = BTreeMap::new();
        for excludes in [false, true] {
            for pattern in patterns
                .iter()
                .filter(|pattern| pattern.exclude == excludes)
            {
                let text = RelPath::new(&pattern.path)
                    .at(&pattern.path.span)?
                    .as_str()
                    .to_owned();
                let glob = if has_new_globbing {
                    pattern.glob(&text, Dialect::Doublestar)?
                } else {
                    pattern.glob(&pathspec_as_glob(&text), Dialect::Extended)?
                };
                // A matrix may ask for one file after another of a large folder, and this test is cheap.
                let ending = text
                    .rsplit_once(['*', '?', ']', '}', '\\'])
                    .map_or("", |(_, rest)| rest.trim_start_matches('/'));
                let fits = |path: &str| path.ends_with(ending) && glob.matches(path);
                if excludes {
                    found.retain(|path: &String, _| !fits(path));
                } else {
                    let listing = self.below(&text).at(&pattern.path.span)?;
                    found.extend(listing.iter().filter(|(path, _)| fits(path)).cloned());
                }
            }
        }
        Ok(found)
    }

    /// The files at or below the part of a pattern that has no wildcard. git follows no link to a folder.
    fn below(&self, pattern: &str) -> Result<Listing> {
        let fixed = match pattern.find(WILDCARDS) {
            Some(at) => pattern[..at]
                .rsplit_once('/')
                .map_or("", |(folder, _)| folder),
            None => pattern,
        };
        let top = RelPath::new(fixed)?;
        if let Some(known) = self.listings.borrow().get(&top) {
            return Ok(known.clone());
        }
        let is_link = |path: &RelPath| self.tree.is_link(path);
        let files = match self.tree.entry(&top)? {
            Some(Entry::File(file)) => vec![(top.as_str().to_owned(), file)],
            Some(Entry::Folder) if self.tree.without_links(&top)? == top => {
                let skips = |path: &str, is_folder| {
                    is_folder && top.join(path).is_ok_and(|path| is_link(&path))
                };
                let inside = self.tree.walk(&top, &skips)?.into_iter();
                inside
                    .map(|(path, file)| (top.start_of_children().as_str().to_owned() + &path, file))
                    .collect()
            }
            _ => Vec::new(),
        };
        Ok(self
            .listings
            .borrow_mut()
            .entry(top)
            .or_insert(files.into())
            .clone())
    }
}

impl Pattern {
    fn glob(&self, text: &str, dialect: Dialect) -> Result<Glob> {
        Glob::new(text, dialect)
            .ok_or("this pattern is malformed")
            .at(&self.path.span)
    }
}

/// In git's pathspecs `*` also matches `/`, braces are plain, and a folder stands for all that is in it.
fn pathspec_as_glob(pathspec: &str) -> String {
    if pathspec.is_empty() {
        return "**".into();
    }
    let glob = pathspec
        .replace('{', "\\{")
        .replace("[^", "[!")
        .replace('*', "**");
    if pathspec.contains(['*', '?', '[']) {
        glob
    } else {
        glob + "{,/**}"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pathspec_matches_as_in_git() {
        let fits = |pathspec, path| {
            Glob::new(&pathspec_as_glob(pathspec), Dialect::Extended)
                .unwrap()
                .matches(path)
        };
        assert!(fits("envs/*.yaml", "envs/eu/prod.yaml"));
        assert!(fits("envs/**/a.yaml", "envs/eu/prod/a.yaml"));
        assert!(!fits("envs/**/a.yaml", "envs/a.yaml"));
        assert!(fits("envs", "envs/eu/prod.yaml"));
        assert!(!fits("envs", "envs-old/prod.yaml"));
        assert!(!fits("*.{json,yaml}", "a.json"));
    }
}
