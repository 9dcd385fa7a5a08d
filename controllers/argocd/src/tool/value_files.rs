//! Finds the files that `valueFiles` and `fileParameters` name.

use std::cmp::Ordering;
use std::collections::HashSet;

use base::{At, Diagnostic, Result, Source, bail};
use engine::View;
use go::glob::{Dialect, Glob};
use sources::{Access, Address, Request, is_same_url};
use stage::{Entry, File, RelPath, Tree};
use yaml::Spanned;

use super::Opened;
use crate::Version;
use crate::application::{self, Application};
use crate::spec::Text;
use crate::variables::Variables;

const WILDCARDS: [char; 3] = ['*', '?', '['];
const FIRST_WITH_GLOBS: Version = Version(3, 4);

enum Place {
    /// A path in the repository with this URL.
    Local {
        url: String,
        tree: Tree,
        path: RelPath,
    },
    Url(String),
}

/// The values files in their order. One that is named twice counts only at its first place.
pub(super) fn listed(
    names: &[Text],
    ignores_missing: bool,
    opened: &Opened,
) -> Result<Vec<Source>> {
    let has_globs = opened.application.settings.version >= FIRST_WITH_GLOBS;
    let locate = |name: &Text| Place::of(name, opened).at(&name.span);
    let places = names.iter().map(locate).collect::<Result<Vec<_>>>()?;
    let outright: HashSet<_> = places.iter().map(Place::key).collect();
    let mut seen = HashSet::new();
    let mut sources = Vec::new();
    for (name, place) in names.iter().zip(places) {
        let mut found = vec![place];
        if has_globs && found[0].is_glob() {
            found = found[0].matches().at(&name.span)?;
            if found.is_empty() && !ignores_missing {
                return Err(format!("no values file fits `{}`", name.value)).at(&name.span);
            }
            found.retain(|place| !outright.contains(&place.key()));
        }
        for place in found {
            if has_globs && !seen.insert(place.key()) {
                continue;
            }
            match place.read(opened.view).at(&name.span)? {
                Some(file) => sources.push(values_text(&file, opened.view).at(&name.span)?),
                None if ignores_missing => {}
                None => {
                    return Err(format!("there is no values file `{}`", place.key().1))
                        .at(&name.span);
                }
            }
        }
    }
    Ok(sources)
}

/// The text of a file parameter.
pub(super) fn named(name: &Text, opened: &Opened) -> Result<Source> {
    let read = || {
        let place = Place::of(name, opened)?;
        place
            .read(opened.view)?
            .ok_or_else(|| format!("there is no file `{}`", place.key().1))?
            .text()
    };
    read().at(&name.span)
}

/// The files of those of these names that lie in another source, if that is local.
pub fn read_referred<'n>(
    names: impl Iterator<Item = &'n Text>,
    application: &Application,
    variables: &Variables,
    view: &View,
) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for name in names {
        if let Some((source, rest)) = referred(name, application)?
            && source.repository.is_local(view)
        {
            let named = Place::in_source(source, &variables.expand(&rest)?, application, view)?;
            let matches = if named.is_glob() {
                named.matches()?
            } else {
                Vec::new()
            };
            for place in matches.iter().chain([&named]) {
                files.extend(place.read(view)?);
            }
        }
    }
    Ok(files)
}

/// The source of `$ref/path`, and that path.
fn referred<'a>(
    name: &Text,
    application: &'a Application,
) -> Result<Option<(&'a application::Source, Text)>> {
    if !application.has_several_sources {
        return Ok(None);
    }
    let Some(rest) = name.strip_prefix('$') else {
        return Ok(None);
    };
    let (key, path) = rest.split_once('/').unwrap_or((rest, ""));
    let path = Spanned {
        value: path.to_owned(),
        span: name.span.clone(),
    };
    Ok(Some((application.referred(key)?, path)))
}

fn values_text(file: &File, view: &View) -> Result<Source> {
    let text = file.text()?;
    if engine::is_encrypted(&text, view) {
        bail!(
            "`{}` is encrypted, and Argo CD does not decrypt values files",
            file.name
        );
    }
    Ok(text)
}

impl Place {
    fn of(name: &Text, opened: &Opened) -> Result<Self> {
        let Opened {
            application,
            variables,
            ..
        } = opened;
        if let Some((source, path)) = referred(name, application)? {
            return Self::in_source(source, &variables.expand(&path)?, application, opened.view);
        }
        let name = variables.expand(name)?.value;
        if let Some((scheme, _)) = name.split_once("://") {
            let setting = application.settings.get("helm.valuesFileSchemes");
            let mut allowed = setting.map_or("http,https", |text| text).split(',');
            if !matches!(scheme, "http" | "https") {
                bail!("`{scheme}://` needs a plugin of Helm's, which is not supported");
            } else if !allowed.any(|allowed| allowed.trim() == scheme) {
                bail!("argocd-cm's `helm.valuesFileSchemes` does not allow `{scheme}://`");
            }
            return Ok(Self::Url(name));
        }
        let start = if name.starts_with('/') {
            ""
        } else {
            opened.folder.as_str()
        };
        Self::local(opened.source, opened.tree.clone(), start, &name)
    }

    /// The path counts from the repository's root, whatever the source's own `path` is.
    fn in_source(
        source: &application::Source,
        path: &str,
        application: &Application,
        view: &View,
    ) -> Result<Self> {
        let artifact = source
            .repository
            .open(&application.argocd, view)
            .at(&source.fields.repo_url.span)?;
        check_one_commit(source, &artifact.revision, application, view)?;
        Self::local(source, artifact.tree, "", path)
    }

    fn local(source: &application::Source, tree: Tree, start: &str, name: &str) -> Result<Self> {
        let path = RelPath::new(&format!("{start}/{name}"));
        let path = path.map_err(|_| format!("the path `{name}` leads outside the repository"))?;
        Ok(Self::Local {
            url: source.fields.repo_url.value.clone(),
            tree,
            path,
        })
    }

    fn key(&self) -> (String, String) {
        match self {
            Self::Local { url, path, .. } => (url.clone(), path.to_string()),
            Self::Url(url) => (String::new(), url.clone()),
        }
    }

    fn is_glob(&self) -> bool {
        matches!(self, Self::Local { path, .. } if path.as_str().contains(WILDCARDS))
    }

    fn matches(&self) -> Result<Vec<Self>> {
        let Self::Local { url, tree, path } = self else {
            return Ok(Vec::new());
        };
        let pattern = path.as_str();
        let wildcard = pattern.find(['*', '?', '[', '{']).unwrap_or_default();
        let (fixed, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |at| at + 1));
        let glob = Glob::new(rest, Dialect::Doublestar).ok_or("this is not a valid glob")?;
        let top = RelPath::new(fixed)?;
        let mut found = tree.walk(&top, &|inner, is_folder| !is_folder && !glob.matches(inner))?;
        found.sort_by(|(one, _), (other, _)| files_first(one, other));
        let place = |(inner, _): (String, File)| {
            Ok(Self::Local {
                url: url.clone(),
                tree: tree.clone(),
                path: top.join(&inner)?,
            })
        };
        found.into_iter().map(place).collect()
    }

    fn read(&self, view: &View) -> Result<Option<File>> {
        match self {
            Self::Local { tree, path, .. } => match tree.entry(path)? {
                Some(Entry::File(file)) => Ok(Some(file)),
                Some(Entry::Folder) => bail!("`{path}` is a folder, not a file"),
                None => Ok(None),
            },
            Self::Url(url) => {
                let url = url.clone();
                let artifact = view.watch(move |view| {
                    let request = Request {
                        name: None,
                        address: Address::File(&url),
                    };
                    view.resolve(&request, None, || Ok(Access::default()))
                });
                artifact?.tree.only_file().map(Some)
            }
        }
    }
}

/// A folder's files come by name, and then those of its subfolders.
fn files_first(one: &str, other: &str) -> Ordering {
    fn key(path: &str) -> (Vec<&str>, Option<&str>) {
        let mut names: Vec<_> = path.split('/').collect();
        let file = names.pop();
        (names, file)
    }
    key(one).cmp(&key(other))
}

/// Argo CD has one clone of each repository, so it cannot read a chart and its values at two commits.
fn check_one_commit(
    source: &application::Source,
    revision: &Option<String>,
    application: &Application,
    view: &View,
) -> Result<()> {
    let commit_of =
        |revision: &Option<String>| Some(revision.as_ref()?.rsplit(':').next()?.to_owned());
    let own = &source.fields;
    for other in &application.sources {
        let takes_values = other.node.get("helm").is_some() && other.repository.location.is_git();
        if !takes_values
            || other.fields.target_revision == own.target_revision
            || !is_same_url(&other.fields.repo_url, &own.repo_url)
        {
            continue;
        }
        let artifact = other.repository.open(&application.argocd, view)?;
        if commit_of(revision)
            .zip(commit_of(&artifact.revision))
            .is_some_and(|(one, other)| one != other)
        {
            return Err(Diagnostic::new(
                "Argo CD cannot take a chart and its values from two commits of one repository",
            )
            .with_note_at("the chart's source is", other.fields.repo_url.span.clone()));
        }
    }
    Ok(())
}
