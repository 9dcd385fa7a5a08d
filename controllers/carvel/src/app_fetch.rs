//! An App's `spec.fetch`: which source lands in which folder of the root.

use std::path::{Path, PathBuf};

use base::{At, Diagnostic, Result, Span};
use engine::{Declaration, Input, View};
use k8s::{Identity, Object};
use sources::{Access, Address, Artifact, Request, SourceUse};
use stage::{Inline, RelPath, Remote, Tree};
use yaml::{Node, Spanned};

use crate::fetch_fields::{Content, Entry, USE_SOURCE};
use crate::{APP, PACKAGE_REPOSITORY};

const LOCAL_FETCH: &str = "kctrl.carvel.dev/local-fetch-";

/// `origins` are the objects whose annotations may put folders in the place of entries.
pub fn plan(
    entries: &[Node],
    spec: &Span,
    app: &Identity,
    origins: &[&Object],
    view: &View,
) -> Result<Vec<Input>> {
    let is_inline = |entry: &Node| entry.get("inline").is_some();
    let fetched_count = entries.iter().filter(|entry| !is_inline(entry)).count();
    let mut given = view.source_folder(Some(app), None);
    match given {
        Some(folder) if fetched_count == entries.len() => {
            return Ok(vec![given_folder(RelPath::default(), folder, app, None)]);
        }
        Some(_) if fetched_count == 0 => {
            view.warn(
                Diagnostic::new("`--source` has no effect on an App whose sources are all inline")
                    .at(spec.clone()),
            );
            given = None;
        }
        None if entries.is_empty() => {
            return Err(Diagnostic::new("the App has nothing in `spec.fetch`")
                .at(spec.clone())
                .with_help(USE_SOURCE));
        }
        _ => {}
    }
    let mut inputs = Vec::new();
    for (index, (entry, folder)) in entries.iter().zip(folders(entries)?).enumerate() {
        let annotation = origins
            .iter()
            .find_map(|object| object.annotations()?.get(&format!("{LOCAL_FETCH}{index}")));
        inputs.push(match (given, annotation) {
            (Some(path), _) if !is_inline(entry) => given_folder(
                folder.clone(),
                path,
                app,
                Some(Part {
                    folder,
                    is_only: fetched_count == 1,
                }),
            ),
            (_, Some(path)) if view.config().local => annotated_folder(folder, path, view)?,
            _ => match yaml::from_node::<Entry>(entry)?
                .into_content(&app.namespace)
                .at(&entry.span)?
            {
                Content::Inline(inline, span) => inline_files(folder, inline, span, app),
                Content::Remote(remote, span) => fetched(folder, remote, span, app),
            },
        });
    }
    Ok(inputs)
}

/// The folder that holds the paths of `--chart`, `-k` and `--ytt`.
pub fn implied(root: &Path) -> Input {
    let root = root.to_owned();
    Input::new(RelPath::default(), describe_folder(&root), move |view| {
        Ok(Artifact::of_folder(
            view.disk()
                .folder_around(&root, &view.config().tools.paths())?,
        ))
    })
}

/// An App's repository is known only if it fetches from one place.
pub fn source_use(app: &Object) -> SourceUse {
    let mut source = SourceUse::unplaced(app.id.clone());
    let entries = app.spec("fetch").and_then(Node::items).unwrap_or_default();
    let mut fetched = entries.iter().filter(|entry| entry.get("inline").is_none());
    if let (Some(entry), None) = (fetched.next(), fetched.next())
        && let Ok(Content::Remote(remote, _)) =
            yaml::from_node(entry).and_then(|entry: Entry| entry.into_content(""))
    {
        source.url = Address::Remote(&remote).url();
        if entry.get("git").is_some() {
            let stages = app
                .spec("template")
                .and_then(Node::items)
                .unwrap_or_default();
            let paths = stages
                .iter()
                .filter_map(|stage| stage.get("ytt")?.get("paths")?.items())
                .flatten()
                .filter_map(Node::text);
            source.paths = paths
                .chain([""])
                .map(|path| format!("{}/{path}", remote.sub_path))
                .collect();
        }
    }
    source
}

/// A single entry without a `path` is the root. Otherwise each lands in its `path`, or under its number.
fn folders(entries: &[Node]) -> Result<Vec<RelPath>> {
    let mut folders: Vec<RelPath> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let path = entry
            .get("path")
            .map(yaml::from_node::<Spanned<String>>)
            .transpose()?
            .filter(|path| !path.is_empty());
        let span = path.as_ref().map_or(&entry.span, |path| &path.span);
        let folder = match &path {
            Some(path) => RelPath::new(path).at(span)?,
            None if entries.len() == 1 => RelPath::default(),
            None => RelPath::new(&index.to_string())?,
        };
        if path.is_some() && folder.is_root() {
            return Err("a source's `path` cannot be the root").at(span);
        } else if let Some(other) = folders.iter().find(|other| other.overlaps(&folder)) {
            return Err(format!("the paths `{other}` and `{folder}` overlap")).at(span);
        }
        folders.push(folder);
    }
    Ok(folders)
}

/// The share of `--source` that one entry gets, in an App that has inline entries too.
struct Part {
    folder: RelPath,
    /// The only entry that is fetched may also get all of it.
    is_only: bool,
}

fn given_folder(folder: RelPath, path: &Path, app: &Identity, part: Option<Part>) -> Input {
    let app = app.clone();
    Input::new(folder, describe_folder(path), move |view| {
        let request = Request {
            name: Some(&app),
            address: Address::Folder {
                is_repository: false,
            },
        };
        let whole = view.resolve(&request, None, || Ok(Access::default()))?;
        match &part {
            Some(part) if !part.is_only || whole.tree.entry(&part.folder)?.is_some() => {
                Ok(Artifact::of_folder(whole.tree.subtree(&part.folder)?))
            }
            _ => Ok(whole),
        }
    })
}

/// The annotation is content, so the folder must lie where content may read.
fn annotated_folder(folder: RelPath, annotation: &Node, view: &View) -> Result<Input> {
    let span = annotation.span.clone();
    if view.has_fetched() && !view.config().is_from_cluster() {
        return Err("fetched content names this folder, and `--local` covers only your own files")
            .at(&span);
    }
    let path = PathBuf::from(yaml::from_node::<String>(annotation)?);
    Ok(Input::new(folder, describe_folder(&path), move |view| {
        let mut typed: Vec<_> = view.config().files.iter().map(PathBuf::as_path).collect();
        if typed.is_empty() {
            typed.push(Path::new("."));
        }
        let disk = view.disk();
        disk.check_named(&path, &disk.regions(&typed)).at(&span)?;
        disk.folder(&path).map(Artifact::of_folder).at(&span)
    }))
}

fn inline_files(folder: RelPath, inline: Inline, span: Span, app: &Identity) -> Input {
    let app = app.clone();
    Input::new(folder.clone(), "inline files".into(), move |view| {
        let files = inline.files(&folder, view, &app)?;
        if files.is_empty() {
            return Err("this source holds no file").at(&span);
        }
        let mut tree = Tree::default();
        for (path, file) in files {
            tree.insert(RelPath::new(path.below(&folder).unwrap_or_default())?, file);
        }
        Ok(Artifact::of_folder(tree))
    })
}

/// kapp-controller makes an App of the same name for a PackageInstall.
fn fetched(folder: RelPath, remote: Remote, span: Span, app: &Identity) -> Input {
    let kind = if PACKAGE_REPOSITORY.is_kind_of(app) {
        &PACKAGE_REPOSITORY
    } else {
        &APP
    };
    let declaration = Declaration {
        kind,
        id: kind.identity(&app.namespace, &app.name),
        switches: Vec::new(),
    };
    Input::new(folder, fetch::describe(&remote.location), move |view| {
        let request = Request {
            name: None,
            address: Address::Remote(&remote),
        };
        let access = || {
            let url = request.address.url().unwrap_or_default();
            let [login] = view.logins(&declaration, &url, [remote.secret.clone()])?;
            Ok(Access {
                login: login.unwrap_or_default(),
                policy: None,
            })
        };
        view.resolve(&request, Some(&declaration), access).at(&span)
    })
}

fn describe_folder(path: &Path) -> String {
    let inner = path
        .strip_prefix(".")
        .ok()
        .filter(|inner| !inner.as_os_str().is_empty());
    format!("the folder `{}`", inner.unwrap_or(path).display())
}
