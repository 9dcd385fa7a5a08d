//! What the YAML files of a checkout hold, as far as that tells where its clusters start.

use std::collections::{BTreeMap, BTreeSet};

use base::{Result, cores, parallel_map};
use engine::{Registry, Role};
use k8s::{Identity, Object};
use vfs::{File, RelPath, Tree};
use yaml::Node;

/// Where a template starts in a path, or a glob.
const NOT_LITERAL: [char; 4] = ['{', '<', '$', '*'];

#[derive(Default)]
pub struct Documents {
    pub files: BTreeMap<RelPath, Content>,
    /// The folders that are built, each with the paths that it takes in.
    pub builds: BTreeMap<RelPath, Vec<RelPath>>,
}

#[derive(Default)]
pub struct Content {
    pub has_objects: bool,
    /// The objects that may print further objects to render.
    pub producers: Vec<Identity>,
    /// The folders that those name.
    pub named: Vec<NamedFolder>,
    /// The folders that a controller is installed from.
    pub root_folders: Vec<RelPath>,
    /// What it takes in, if it says how its folder is built.
    built_of: Option<Vec<String>>,
}

pub struct NamedFolder {
    pub path: RelPath,
    /// Whether a template or a glob follows, so that any folder below may be meant.
    pub is_prefix: bool,
}

impl Documents {
    /// Hidden folders hold the settings of tools, and a chart holds templates.
    pub fn read(tree: &Tree, registry: &Registry) -> Result<Self> {
        let top = RelPath::default();
        let is_hidden = |path: &str| {
            path.rsplit('/')
                .next()
                .is_some_and(|name| name.starts_with('.'))
        };
        let mut files = tree.walk(&top, &|path, is_folder| is_folder && is_hidden(path))?;
        let charts: BTreeSet<_> = files
            .iter()
            .filter_map(|(path, _)| Some(path.strip_suffix("Chart.yaml")?.to_owned()))
            .collect();
        let is_template = |path: &str| {
            path.match_indices("templates/")
                .any(|(at, _)| charts.contains(&path[..at]))
        };
        let is_yaml = |path: &str| {
            [".yaml", ".yml", "Kustomization"]
                .iter()
                .any(|end| path.ends_with(end))
        };
        files.retain(|(path, _)| is_yaml(path) && !is_template(path));

        let contents = parallel_map(&files, cores(), |(path, file)| {
            Content::read(path, file, registry)
        });
        let mut documents = Self::default();
        for ((path, _), content) in files.iter().zip(contents) {
            let Some(mut content) = content else { continue };
            let path = RelPath::new(path)?;
            if let Some(listed) = content.built_of.take() {
                let folder = parent(&path);
                let listed = listed
                    .iter()
                    .filter_map(|inner| RelPath::new(&format!("{folder}/{inner}")).ok());
                documents.builds.insert(folder.clone(), listed.collect());
            } else {
                documents.files.insert(path, content);
            }
        }
        Ok(documents)
    }
}

impl Content {
    /// `None` for what is no plain YAML. If a cluster needs such a file, its render will say what is wrong.
    fn read(path: &str, file: &File, registry: &Registry) -> Option<Self> {
        let text = file.text().ok()?;
        let has = |word: &str| memchr::memmem::find(text.bytes(), word.as_bytes()).is_some();
        let name = path.rsplit('/').next()?;
        let controllers = || registry.controllers.iter();
        let is_build = controllers().any(|it| {
            it.built_of(name, &yaml::edit::null(&text.span(0..0)))
                .is_some()
        });
        let mut content = Self {
            has_objects: has("apiVersion") && has("kind") && has("metadata"),
            ..Self::default()
        };
        let may_matter = has("sync")
            || registry
                .kinds()
                .any(|kind| kind.is_followed && has(kind.group()));
        if has("#@") {
            return None;
        } else if !is_build && !may_matter {
            content.has_objects &= !has("{{");
            return Some(content);
        }
        for document in yaml::parse(&text).ok()? {
            let root = document.root;
            content.built_of = content
                .built_of
                .or_else(|| controllers().find_map(|it| it.built_of(name, &root)));
            let folders = controllers().filter_map(|it| it.root_folder(&root));
            content
                .root_folders
                .extend(folders.filter_map(|folder| RelPath::new(folder).ok()));
            for object in k8s::flatten_lists(root)
                .into_iter()
                .map(Object::read_loosely)
            {
                let kind = registry.kind_of(&object.id);
                if kind.is_some_and(|kind| kind.is_followed && kind.role == Role::Producer)
                    && let Some(spec) = object.node.get("spec")
                {
                    add_named_folders(spec, &mut content.named);
                    content.producers.push(object.id);
                }
            }
        }
        Some(content)
    }
}

/// Every controller calls a folder of its source `path`, `paths` or `subPath`.
fn add_named_folders(node: &Node, named: &mut Vec<NamedFolder>) {
    for item in node.items().unwrap_or_default() {
        add_named_folders(item, named);
    }
    for (key, value) in node.entries().unwrap_or_default() {
        if !matches!(key.text(), Some("path" | "paths" | "subPath")) {
            add_named_folders(value, named);
            continue;
        }
        for text in value
            .items()
            .unwrap_or(std::slice::from_ref(value))
            .iter()
            .filter_map(Node::text)
        {
            let fixed = text
                .find(NOT_LITERAL)
                .map(|at| text[..at].rsplit_once('/').map_or("", |(folder, _)| folder));
            let path = RelPath::new(fixed.unwrap_or(text));
            named.extend(path.map(|path| NamedFolder {
                path,
                is_prefix: fixed.is_some(),
            }));
        }
    }
}

pub fn parent(path: &RelPath) -> RelPath {
    let folder = path
        .as_str()
        .rsplit_once('/')
        .map_or("", |(folder, _)| folder);
    RelPath::new(folder).unwrap_or_default()
}
